use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use crate::catalog::{Catalog, ItemIndex, TasteSum};
use crate::converse::DialogueHistory;
use crate::rhythm::Rhythm;
use crate::{Action, Content, Event, EventId, Folded, Position, Rating, Source, Timestamp};

/// Where the user stands with each item, and what they met most recently.
///
/// It follows from the events at once, with no maintenance, which is how an event affects the
/// very next recommendation.
#[derive(Debug, Clone, Default)]
pub struct Experience {
    standings: HashMap<ItemIndex, Standing>,
    /// The items that were finished in events which are no longer kept.
    finished: HashSet<ItemIndex>,
    /// Newest first, each item once.
    recent: VecDeque<Encounter>,
    pub(crate) taste: TasteSum,
    pub(crate) exposure: Exposure,
    pub(crate) talk: DialogueHistory,
}

/// How many items count as recent. Older ones act through beliefs.
const WINDOW: usize = 128;
/// What each impression counts after one more. About the last 200 matter.
const IMPRESSION_DECAY: f32 = 0.995;
/// An impression with this many after it is lost in rounding.
const IMPRESSIONS: usize = 4096;

/// How much of each broad concept the user has been shown lately, and has ever chosen.
#[derive(Debug, Clone, Default)]
pub(crate) struct Exposure {
    pub shown: Vec<f32>,
    pub chosen: Vec<f32>,
}

/// An item that said something of the user's taste, and the event that said it.
#[derive(Debug, Clone)]
pub(crate) struct Encounter {
    pub item: ItemIndex,
    pub event: EventId,
    pub at: Timestamp,
    position: Position,
    pub standing: Standing,
}

/// Everything that the user has done with one item.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Standing {
    /// The latest rating or dislike. What the user says outranks what their actions imply.
    pub verdict: Option<Verdict>,
    /// The most telling action.
    pub action: Option<Action>,
    pub consumed: u32,
    pub rhythm: Rhythm,
    pub wished: bool,
    pub hidden: bool,
    /// Times shown or skipped since the user last took it up.
    pub shown: u32,
    pub skipped: u32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    Rated(Rating),
    Disliked,
}

/// What one event adds to what was known.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Signal {
    pub item: ItemIndex,
    /// For the item and its like if positive, against if negative. A purchase is 1.
    pub weight: f32,
    /// Where the user stood with the item before.
    pub before: Standing,
}

impl Experience {
    /// The experience of these events, oldest first.
    pub fn of(catalog: &Catalog, events: &[Event]) -> Self {
        Self::after_folded(catalog, &Folded::default(), events)
    }

    /// The same, when earlier events have been summarised.
    pub fn after_folded(catalog: &Catalog, folded: &Folded, events: &[Event]) -> Self {
        let finished =
            |&item: &_| catalog.descriptions_at(item).any(|it| folded.has_finished(&it.id));
        let mut experience = Self::default();
        if !folded.finished.is_empty() {
            experience.finished.extend((0..catalog.items().len()).filter(finished));
        }
        for &item in &experience.finished {
            experience.taste.reweigh(&catalog.tastes, item, 0.0, implied(Action::Finish));
        }
        events.iter().for_each(|event| experience.observe(catalog, event));
        experience
    }

    /// Takes in an event that is no older than any before it.
    pub fn observe(&mut self, catalog: &Catalog, event: &Event) {
        if let Some(turn) = event.turn() {
            self.talk.observe(catalog, turn, &event.id);
        }
        let Some((item, standing)) = self.after(catalog, event) else { return };
        if standing.shown > self.standing(item).shown {
            self.exposure.show(catalog, item);
        }
        if let Some(signal) = self.signal(catalog, event) {
            if signal.weight > 0.0 && signal.before.action.is_none() {
                *concept_count(&mut self.exposure.chosen, catalog, item) += 1.0;
            }
            if self.standing(item).action.is_some() {
                self.recent.retain(|encounter| encounter.item != item);
            }
            let (at, position) = (event.at, event.position());
            self.recent.push_front(Encounter {
                item,
                event: event.id.clone(),
                at,
                position,
                standing,
            });
            self.recent.truncate(WINDOW);
        }
        self.set_standing(catalog, item, standing);
    }

    fn set_standing(&mut self, catalog: &Catalog, item: ItemIndex, standing: Standing) {
        self.taste.reweigh(&catalog.tastes, item, self.standing(item).weight(), standing.weight());
        self.standings.insert(item, standing);
    }

    /// Takes in the event that has just been put at `place`, having taken in all other `events`.
    /// For a late action it goes through only that item's events again.
    pub fn insert(&mut self, catalog: &Catalog, events: &[Event], place: usize) {
        let event = &events[place];
        if place + 1 == events.len() {
            return self.observe(catalog, event);
        }
        if event.turn().is_some() {
            self.talk = DialogueHistory::default();
            let turns = events.iter().filter_map(|event| Some((event.turn()?, &event.id)));
            turns.for_each(|(turn, id)| self.talk.observe(catalog, turn, id));
        }
        let Some((item, standing)) = self.after(catalog, event) else { return };
        if standing.shown > self.standing(item).shown {
            self.exposure.show_again(catalog, events);
        }
        let mut with = Self::default();
        with.finished.extend(self.finished.get(&item));
        let mut without = with.clone();
        let ids: Vec<_> = catalog.descriptions_at(item).map(|it| &it.id).collect();
        let is_about = |event: &Event| event.item().is_some_and(|id| ids.contains(&id));
        for (at, own) in events.iter().enumerate().filter(|(_, it)| is_about(it)) {
            with.observe(catalog, own);
            if at != place {
                without.observe(catalog, own);
            }
        }
        self.set_standing(catalog, item, with.standing(item));
        let [added, removed] = [&with, &without].map(|it| it.exposure.chosen.iter().sum::<f32>());
        if added != removed {
            *concept_count(&mut self.exposure.chosen, catalog, item) += added - removed;
        }
        let Some(met) = with.recent.pop_front() else { return };
        if let Some(same) = self.recent.iter_mut().find(|other| other.event == met.event) {
            return *same = met;
        }
        self.recent.retain(|other| other.item != item);
        self.recent.insert(self.recent.partition_point(|other| other.position > met.position), met);
        self.recent.truncate(WINDOW);
    }

    /// What the event would add. Finishing a film and then rating it is one piece of evidence,
    /// adjusted; only a repeatable item can count again.
    pub(crate) fn signal(&self, catalog: &Catalog, event: &Event) -> Option<Signal> {
        let (item, after) = self.after(catalog, event)?;
        let before = self.standing(item);
        let repeated = catalog.items()[item].repeatable
            && before.consumed > 0
            && after.consumed > before.consumed;
        let change = after.weight() - before.weight();
        let weight = if repeated && change == 0.0 { after.weight().max(0.0) / 2.0 } else { change };
        (weight != 0.0).then_some(Signal { item, weight, before })
    }

    pub(crate) fn standing(&self, item: ItemIndex) -> Standing {
        let standing = self.standings.get(&item).copied();
        standing.unwrap_or_else(|| match self.finished.contains(&item) {
            true => Standing::default().after(Action::Finish, None),
            false => Standing::default(),
        })
    }

    /// Of the `events` that it has taken in, the newest to hide, dislike or poorly rate each item
    /// that is still kept out for that. The newest comes first.
    pub fn hidden<'a>(
        &self,
        catalog: &Catalog,
        events: &'a [Event],
    ) -> impl Iterator<Item = &'a Event> {
        let mut seen = HashSet::default();
        events.iter().rev().filter(move |event| {
            self.is_rejected_by(catalog, event)
                && seen.insert(event.item().and_then(|id| catalog.position(id)))
        })
    }

    /// Whether the event hid its item, which is still hidden, or disliked or poorly rated one that
    /// is still disliked.
    pub(crate) fn is_rejected_by(&self, catalog: &Catalog, event: &Event) -> bool {
        let Content::Action { item, action, rating } = &event.content else { return false };
        let dislikes = *action == Action::Dislike || rating.is_some_and(Rating::is_poor);
        let hides = *action == Action::Hide;
        event.source == Source::User
            && (hides || dislikes)
            && catalog.position(item).map(|item| self.standing(item)).is_some_and(|standing| {
                hides && standing.hidden || dislikes && standing.is_disliked()
            })
    }

    /// Newest first.
    pub(crate) fn recent(&self) -> impl Iterator<Item = &Encounter> + Clone {
        self.recent.iter()
    }

    /// The recent items that the user took to, newest first.
    pub(crate) fn liked(&self) -> impl Iterator<Item = ItemIndex> {
        self.recent().filter(|met| met.standing.weight() > 0.0).map(|met| met.item)
    }

    fn after(&self, catalog: &Catalog, event: &Event) -> Option<(ItemIndex, Standing)> {
        let Content::Action { item, action, rating } = &event.content else { return None };
        let item = catalog.position(item)?;
        // Whoever shows an item, the user has seen it. Anything else must be their own doing.
        let is_own = event.source == Source::User;
        let mut standing = self.standing(item).after(*action, rating.filter(|_| is_own));
        if matches!(action, Action::Finish | Action::Purchase) {
            standing.rhythm = standing.rhythm.after(event.at);
        }
        (is_own || *action == Action::Impression).then_some((item, standing))
    }
}

impl Exposure {
    fn show(&mut self, catalog: &Catalog, item: ItemIndex) {
        self.shown.iter_mut().for_each(|count| *count *= IMPRESSION_DECAY);
        *concept_count(&mut self.shown, catalog, item) += 1.0;
    }

    /// Counts the newest impressions anew.
    fn show_again(&mut self, catalog: &Catalog, events: &[Event]) {
        let shown = events.iter().rev().filter_map(|event| match &event.content {
            Content::Action { item, action: Action::Impression, .. } => catalog.position(item),
            _ => None,
        });
        let shown: Vec<ItemIndex> = shown.take(IMPRESSIONS).collect();
        self.shown.clear();
        shown.into_iter().rev().for_each(|item| self.show(catalog, item));
    }
}

impl Standing {
    /// From -1, disliked, to a little over 1, loved.
    pub fn weight(&self) -> f32 {
        match self.verdict {
            Some(Verdict::Disliked) => -1.0,
            Some(Verdict::Rated(rating)) if !rating.is_poor() => 0.4 + 1.6 * (rating.get() - 0.5),
            Some(Verdict::Rated(rating)) => (3.3 * (rating.get() - 0.5)).max(-1.0),
            None => self.action.map_or(0.0, implied),
        }
    }

    /// Whether the item may be recommended.
    pub fn is_open(&self, repeatable: bool) -> bool {
        !self.hidden && !self.is_disliked() && (repeatable || self.wished || self.consumed == 0)
    }

    fn is_disliked(&self) -> bool {
        self.verdict.is_some() && self.weight() < 0.0
    }

    fn after(mut self, action: Action, rating: Option<Rating>) -> Self {
        match action {
            Action::Impression => self.shown = self.shown.saturating_add(1),
            Action::Skip => self.skipped = self.skipped.saturating_add(1),
            Action::Open => (self.shown, self.skipped) = (0, 0),
            Action::Wish => {
                // Wishing for something is how a user takes back a dislike.
                self.verdict = self.verdict.filter(|_| self.weight() > 0.0);
                (self.wished, self.hidden, self.shown, self.skipped) = (true, false, 0, 0);
            }
            Action::Finish | Action::Purchase => {
                self.consumed = self.consumed.saturating_add(1);
                (self.wished, self.shown, self.skipped) = (false, 0, 0);
            }
            Action::Like => {
                self.verdict = self.verdict.filter(|_| self.weight() > 0.0);
                (self.consumed, self.wished) = (self.consumed.max(1), false);
                (self.shown, self.skipped) = (0, 0);
            }
            Action::Dislike => self.verdict = Some(Verdict::Disliked),
            Action::Hide => self.hidden = true,
        }
        let strongest = self.action.map_or(f32::MIN, implied);
        let overrules = implied(action) > strongest
            || (action == Action::Skip && self.action == Some(Action::Open));
        if overrules && !matches!(action, Action::Impression | Action::Hide) {
            self.action = Some(action);
        }
        if let Some(rating) = rating {
            self.verdict = Some(Verdict::Rated(rating));
            self.action.get_or_insert(Action::Open);
        }
        self
    }
}

fn concept_count<'a>(counts: &'a mut Vec<f32>, catalog: &Catalog, item: ItemIndex) -> &'a mut f32 {
    counts.resize(catalog.vocabulary().conditions().len(), 0.0);
    &mut counts[catalog.tree.condition(item).0 as usize]
}

fn implied(action: Action) -> f32 {
    match action {
        Action::Dislike => -1.0,
        Action::Skip => -0.25,
        Action::Impression | Action::Hide => 0.0,
        Action::Open => 0.3,
        Action::Wish => 0.6,
        Action::Finish => 0.9,
        Action::Purchase => 1.0,
        Action::Like => 1.1,
    }
}
