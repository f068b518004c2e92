//! From the rows of an import's files to its events and items.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::tz::TimeZone;
use nearlore_core::{
    Action, Content, Event, EventId, ItemId, Timestamp, catalog::Item, merge::Erased,
};

use crate::{
    Error, FileKind, Skipped, Table,
    conventions::Resolved,
    convert::{self, Ids},
    error::Quoted,
    kinds::{Activity, Row},
    subject::{self, Subject},
    time,
    viewings::{Sighting, Viewings},
};

/// How many rows were left out, by reason.
type LeftOut = BTreeMap<&'static str, usize>;

/// What the files that have been read so far come to.
pub(crate) struct Batch<'a> {
    now: Timestamp,
    zone: &'a TimeZone,
    catalog: HashSet<&'a ItemId>,
    stored: HashMap<&'a str, &'a EventId>,
    erased: &'a Erased,
    viewings: Viewings<'a>,
    /// Each item's position in `items`.
    places: HashMap<ItemId, usize>,
    items: Vec<Item>,
    /// Each with its row's place among all `rows`.
    events: Vec<(usize, Event)>,
    rows: usize,
    replaced: Vec<EventId>,
    left_out: LeftOut,
}

/// What is kept while one file is read.
#[derive(Default)]
struct File {
    ids: Ids,
    former_ids: Ids,
    sightings: Vec<Sighting>,
}

impl<'a> Batch<'a> {
    pub fn new(
        now: Timestamp,
        zone: &'a TimeZone,
        catalog: &'a [Item],
        stored: &'a [Event],
        erased: &'a Erased,
    ) -> Self {
        Self {
            now,
            zone,
            catalog: catalog.iter().map(|item| &item.id).collect(),
            stored: stored.iter().map(|event| (event.id.as_str(), &event.id)).collect(),
            erased,
            viewings: Viewings::new(stored, erased, zone),
            places: HashMap::new(),
            items: Vec::new(),
            events: Vec::new(),
            rows: 0,
            replaced: Vec::new(),
            left_out: LeftOut::new(),
        }
    }

    /// Takes in `person`'s rows of one file, and gives back its notes and skipped rows.
    pub fn add(
        &mut self,
        kind: FileKind,
        mut table: Table<Resolved<Row>>,
        person: Option<&str>,
    ) -> Result<Table<()>, Error> {
        let count = table.rows.len();
        table.rows.retain(|it| it.row.person.is_none() || it.row.person.as_deref() == person);
        self.leave_out("other people's", count - table.rows.len());
        kind.review(&mut table.rows);
        let mut file = File::default();
        let table = table.refine(|row| {
            let line = row.line;
            self.add_row(kind, row, &mut file).map_err(|reason| Skipped { line, reason })
        })?;
        self.viewings.add(file.sightings);
        Ok(table)
    }

    /// The events, oldest first; their items; the stored events that they replace; and the rest.
    pub fn finish(self, has_several_files: bool) -> (Vec<Event>, Vec<Item>, Vec<EventId>, LeftOut) {
        let Self { viewings, items, mut events, mut replaced, mut left_out, rows, .. } = self;
        let (viewings, outdone) = viewings.finish();
        events.extend(viewings);
        replaced.extend(outdone);
        events.sort_unstable_by_key(|(order, event)| (event.at, *order));
        if has_several_files {
            // Of two events with one id, a skip says more, since only one of Spotify's files flags them.
            let is_skip =
                |it: &Event| matches!(it.content, Content::Action { action: Action::Skip, .. });
            let skips: HashSet<_> =
                events.iter().filter(|it| is_skip(&it.1)).map(|it| it.1.id.clone()).collect();
            let mut seen = HashSet::new();
            events.retain(|(_, it)| {
                (is_skip(it) || !skips.contains(&it.id)) && seen.insert(it.id.clone())
            });
        }
        if !replaced.is_empty() {
            let kept: HashSet<_> = events.iter().map(|(_, event)| &event.id).collect();
            replaced.retain(|id| !kept.contains(id));
        }
        if rows > events.len() {
            left_out.insert("further mentions of one viewing", rows - events.len());
        }
        (events.into_iter().map(|(_, event)| event).collect(), items, replaced, left_out)
    }

    fn add_row(
        &mut self,
        kind: FileKind,
        resolved: Resolved<Row>,
        file: &mut File,
    ) -> Result<(), String> {
        let time_in_id = kind.time_in_id(&resolved);
        let Resolved { row, at, is_day, rating, .. } = resolved;
        let Ok(activity) = row.activity.inspect_err(|reason| self.leave_out(reason, 1)) else {
            return Ok(());
        };
        let Activity { subject, action, identity, id, action_in_id, mention, former, .. } =
            activity;
        let item = self.item(subject)?;
        let id = id.unwrap_or_else(|| file.ids.next(time_in_id, rating, action_in_id, &identity));
        if kind.repeats_rows() && file.ids.last_was_a_repeat {
            self.leave_out("repeated rows", 1);
            return Ok(());
        }
        let local =
            at.map(|at| Timestamp(if is_day { time::start_of_day(at, self.zone) } else { at }));
        let mut event = convert::event(&id, local.unwrap_or(self.now), item, action, rating)
            .map_err(|error| error.to_string())?;
        if let Some(former) = former.filter(|it| it.time_unit.is_some() || !self.stored.is_empty())
            && !self.stored.contains_key(&*id)
            && !self.erased.refuses(&event.id)
        {
            let at = at.zip(former.time_unit).map(|(at, unit)| at.div_euclid(unit));
            let rating = rating.filter(|_| former.is_rated);
            let identity = former.identity.as_deref().unwrap_or(&identity);
            let id = file.former_ids.next(at, rating, former.action, identity);
            self.replaced.extend(self.stored.get(&*id).copied().cloned());
            // What was erased stays out under either id.
            let id = EventId::new(&id).map_err(|error| error.to_string())?;
            if former.time_unit.is_some() && self.erased.refuses(&id) {
                event.id = id;
            }
        }
        match mention {
            Some(mention) => file.sightings.push(Sighting { event, mention, order: self.rows }),
            None => self.events.push((self.rows, event)),
        }
        self.rows += 1;
        Ok(())
    }

    fn item(&mut self, Subject { item }: Subject) -> Result<ItemId, String> {
        let id = item.id.clone();
        if let Some(&place) = self.places.get(&id) {
            subject::add_tags(&mut self.items[place], item.tags.iter().map(String::as_str));
            self.items[place].attributes.extend(item.attributes);
        } else if !item.title.is_empty() {
            self.places.insert(id.clone(), self.items.len());
            self.items.push(item);
        } else if !self.catalog.contains(&id) {
            let id = Quoted(id.as_str());
            return Err(format!(
                "the catalogue has no item {id}; add it there, or give the row a title"
            ));
        }
        Ok(id)
    }

    fn leave_out(&mut self, reason: &'static str, rows: usize) {
        if rows > 0 {
            *self.left_out.entry(reason).or_default() += rows;
        }
    }
}
