//! One event for each viewing, however many files mention it and in whichever order they come.
//!
//! Letterboxd, Netflix and Trakt each tell of one viewing in several files: one has its date,
//! another its rating, and a third only says that it happened.
//!
//! | the store has | a later file has | the result |
//! | --- | --- | --- |
//! | a viewing | the same viewing, or only that the film was seen | nothing is added |
//! | a viewing without its date or rating | the date or the rating | one event with both takes its place |
//! | a rated viewing | another rating | a `like` or a `dislike` with the new rating |
//! | a plain row without a date | the same row with one | the dated event takes its place |

use std::collections::{BTreeSet, HashMap};

use jiff::tz::TimeZone;
use nearlore_core::{Action, Content, Event, EventId, ItemId, Rating, Source, merge::Erased};

use crate::{
    convert::Ids,
    time::{self, DAY},
};

/// What a row tells of a viewing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mention {
    /// When it was.
    Dated,
    /// The same, and that it was not the first.
    Rewatch,
    /// The same, for one of a series' episodes, of which a day can have several.
    Episode,
    /// Only that there was one, and perhaps the rating. The row's date is that of saying so.
    Undated,
}

/// A row's event. `order` is its place among all the rows of an import.
pub(crate) struct Sighting {
    pub event: Event,
    pub mention: Mention,
    pub order: usize,
}

/// The viewings that the user's store has, and those that an import adds.
pub(crate) struct Viewings<'a> {
    stored: HashMap<&'a ItemId, Vec<&'a Event>>,
    erased: &'a Erased,
    zone: &'a TimeZone,
    items: HashMap<ItemId, Vec<Viewing>>,
    replaced: Vec<EventId>,
}

struct Viewing {
    event: Event,
    is_stored: bool,
    is_undated: bool,
    /// That of the first row to mention it.
    order: Option<usize>,
}

impl<'a> Viewings<'a> {
    pub fn new(events: &'a [Event], erased: &'a Erased, zone: &'a TimeZone) -> Self {
        let mut stored: HashMap<_, Vec<_>> = HashMap::new();
        for event in events.iter().filter(|event| event.source == Source::User) {
            if let Some(item) = event.item().filter(|_| is_finish(event) || rating(event).is_some())
            {
                stored.entry(item).or_default().push(event);
            }
        }
        Self { stored, erased, zone, items: HashMap::new(), replaced: Vec::new() }
    }

    /// Takes in one file's finishes.
    pub fn add(&mut self, mut rows: Vec<Sighting>) {
        rows.sort_by_key(|row| row.event.at);
        let mut by_item: HashMap<ItemId, Vec<Sighting>> = HashMap::new();
        for row in rows {
            if let Some(item) = row.event.item() {
                by_item.entry(item.clone()).or_default().push(row);
            }
        }
        for (item, rows) in by_item {
            let stored = self.stored.remove(&item).into_iter().flatten().map(Viewing::stored);
            let mut viewings = self.items.remove(&item).unwrap_or_else(|| stored.collect());
            let (undated, dated): (Vec<_>, _) =
                rows.into_iter().partition(|row| row.mention == Mention::Undated);
            self.add_dated(&mut viewings, dated);
            // A title's last rating is the one that holds.
            if let Some(row) = undated.into_iter().max_by_key(|row| rating(&row.event).is_some()) {
                self.add_undated(&mut viewings, row);
            }
            self.items.insert(item, viewings);
        }
    }

    /// The viewings that the rows mention, new or stored, each with its order; and the stored
    /// events that say less than a new one of the same viewing.
    pub fn finish(self) -> (Vec<(usize, Event)>, Vec<EventId>) {
        let viewings = self.items.into_values().flatten();
        (viewings.filter_map(|it| Some((it.order?, it.event))).collect(), self.replaced)
    }

    fn add_dated(&mut self, viewings: &mut Vec<Viewing>, mut rows: Vec<Sighting>) {
        // Each earlier viewing can stand for one row. They are kept apart by whether they have a time.
        let key = |event: &Event| (self.is_day(event), event.at.0);
        let mut free: BTreeSet<_> = (viewings.iter().enumerate())
            .filter(|(_, it)| is_finish(&it.event))
            .map(|(place, it)| (key(&it.event), place))
            .collect();
        let places: HashMap<_, _> =
            viewings.iter().map(|it| it.event.id.clone()).zip(0..).collect();
        rows.retain(|row| {
            let Some(&place) = places.get(&row.event.id) else { return true };
            free.remove(&(key(&viewings[place].event), place));
            viewings[place].mention(row);
            false
        });

        let mut first_new = None;
        for row in rows {
            if let Some(found) = self.same_viewing(&row, viewings, &free) {
                free.remove(&found);
                let viewing = &mut viewings[found.1];
                // An undated rating is the current one, and a diary's may be older.
                let holds = viewing.is_undated && rating(&viewing.event).is_some();
                viewing.mention(&row);
                viewing.is_undated = false;
                if !holds {
                    self.rate(viewings, found.1, row);
                }
            } else {
                if !self.erased.refuses(&row.event.id) {
                    first_new.get_or_insert((row.event.at.0, row.mention));
                }
                viewings.push(Viewing::new(row));
            }
        }

        // One viewing was known only to have happened, and now it has a date.
        if let (Some((at, mention)), Some(&(_, place)), 1) = (first_new, free.first(), free.len())
            && viewings[place].is_undated
            && (mention != Mention::Rewatch || viewings[place].event.at.0 >= at)
        {
            let undated = viewings.remove(place);
            let last = viewings.iter_mut().rfind(|it| !self.erased.refuses(&it.event.id));
            if let Some((last, rating)) = last.zip(rating(&undated.event)) {
                set_rating(&mut last.event, rating);
            }
            self.replaced.extend(undated.is_stored.then_some(undated.event.id));
        }
    }

    fn same_viewing(
        &self,
        row: &Sighting,
        viewings: &[Viewing],
        free: &BTreeSet<((bool, i64), usize)>,
    ) -> Option<((bool, i64), usize)> {
        /// A file of dates has the day on which a viewing ended, in a zone that it does not name.
        const SLACK: i64 = 5 * DAY / 2;
        /// More episodes than a day holds, which bounds the search.
        const MOST: usize = 100;
        let (is_day, at) = (self.is_day(&row.event), row.event.at.0);
        let between =
            |is_day, from, to| free.range(((is_day, from), 0)..((is_day, to), 0)).take(MOST);
        let (from, length) = if is_day { (at - at.rem_euclid(DAY), DAY) } else { (at, 1) };
        // An episode with another id is another episode, unless its event was replaced to rate it.
        let same_time = between(is_day, from, from + length).find(|(_, place)| {
            row.mention != Mention::Episode || rating(&viewings[*place].event).is_some()
        });
        let near =
            || between(!is_day, at - SLACK, at + SLACK).find(|it| !viewings[it.1].is_undated);
        same_time.or_else(near).copied()
    }

    fn add_undated(&mut self, viewings: &mut Vec<Viewing>, row: Sighting) {
        let places = || 0..viewings.len();
        let at = |place: &usize| viewings[*place].event.at.0;
        let given = rating(&row.event);
        let rated = places().filter(|&place| rating(&viewings[place].event).is_some());
        let in_force = rated.filter(|place| at(place) <= row.event.at.0 + DAY).max_by_key(at);
        let same = places().find(|&place| viewings[place].event.id == row.event.id);
        let same = same.or(in_force.filter(|&place| rating(&viewings[place].event) == given));
        let last = places().filter(|&place| is_finish(&viewings[place].event)).max_by_key(at);
        match (same, last) {
            (Some(place), _) => viewings[place].mention(&row),
            (None, Some(place)) => {
                viewings[place].mention(&row);
                self.rate(viewings, place, row);
            }
            (None, None) => viewings.push(Viewing::new(row)),
        }
    }

    /// Gives a viewing the row's rating, if it has one.
    fn rate(&mut self, viewings: &mut Vec<Viewing>, place: usize, mut row: Sighting) {
        let Some(given) = rating(&row.event) else { return };
        let viewing = &mut viewings[place];
        match rating(&viewing.event) {
            Some(held) if held == given || viewing.event.at.0 > row.event.at.0 + DAY => {}
            _ if self.erased.refuses(&row.event.id) => viewings.push(Viewing::new(row)),
            _ if !viewing.is_stored => set_rating(&mut viewing.event, given),
            None => {
                if !viewing.is_undated {
                    (row.event.at, row.mention) = (viewing.event.at, Mention::Dated);
                }
                self.replaced.push(std::mem::replace(viewing, Viewing::new(row)).event.id);
            }
            // The earlier rating stays in the history, and a change of mind is no second viewing.
            Some(_) => {
                if let Content::Action { action, .. } = &mut row.event.content {
                    *action = if given.get() < 0.45 { Action::Dislike } else { Action::Like };
                }
                row.event.at = row.event.at.max(viewing.event.at);
                viewings.push(Viewing::new(row));
            }
        }
    }

    fn is_day(&self, event: &Event) -> bool {
        let midnight = event.at.0 - event.at.0.rem_euclid(DAY);
        event.at.0 == midnight || event.at.0 == time::start_of_day(midnight, self.zone)
    }
}

impl Viewing {
    fn new(Sighting { event, mention, order }: Sighting) -> Self {
        Self {
            event,
            is_stored: false,
            is_undated: mention == Mention::Undated,
            order: Some(order),
        }
    }

    /// Only an undated row's id is made of just what its event says, so no event that an app
    /// recorded is taken for one.
    fn stored(event: &Event) -> Self {
        let (at, share) = (event.at.0, rating(event).map(Rating::get));
        let item = event.item().map_or("", ItemId::as_str);
        let is_undated = [at, at - at.rem_euclid(DAY)].into_iter().any(|at| {
            Ids::default().next(Some(at), share, Action::Finish, item) == event.id.as_str()
        });
        Self { event: event.clone(), is_stored: true, is_undated, order: None }
    }

    fn mention(&mut self, row: &Sighting) {
        self.order.get_or_insert(row.order);
    }
}

fn is_finish(event: &Event) -> bool {
    matches!(event.content, Content::Action { action: Action::Finish, .. })
}

fn rating(event: &Event) -> Option<Rating> {
    match event.content {
        Content::Action { rating, .. } => rating,
        _ => None,
    }
}

fn set_rating(event: &mut Event, given: Rating) {
    if let Content::Action { rating, .. } = &mut event.content {
        *rating = Some(given);
    }
}
