//! Reading what can be read of a damaged store, without redb.
//!
//! A table is followed down from the header as far as the checksums agree. If some of it is out of
//! reach, every page of the file is searched. That finds no erased event, because an erasure starts
//! a new file, but it does find older copies of what has since been overwritten.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use nearlore_core::{Event, EventId, ReadStatus};
use redb::TableHandle;

use super::pages::{Commit, Link, Node, PAGE, Shape};
use super::records::{READERS, Record};
use super::{EVENTS, RECORDS, checksum, events};

const EVENT_LEAF: Shape = Shape { key: Some(8), value: None, holds_tables: false };
const RECORD_LEAF: Shape = Shape { key: None, ..EVENT_LEAF };

/// What a damaged store still holds.
pub(super) struct Salvage {
    /// In order of arrival.
    pub events: Vec<Event>,
    /// How many events are missing, if that can be told.
    pub lost: Option<u64>,
    records: BTreeMap<&'static str, Vec<u8>>,
}

type Entry<'a> = (&'a [u8], &'a [u8]);

/// What was reached of one tree.
#[derive(Default)]
struct Reached<'a> {
    entries: Vec<Entry<'a>>,
    /// How many entries there should be.
    length: Option<u64>,
}

struct Damaged<'a> {
    bytes: &'a [u8],
    /// The offsets of the pages that are not what their parents say.
    altered: BTreeSet<u64>,
}

impl Salvage {
    pub fn of(bytes: &[u8]) -> Self {
        let mut file = Damaged { bytes, altered: BTreeSet::new() };
        let mut tables = Vec::new();
        file.walk(Commit::newest(bytes).and_then(|commit| commit.roots[0]), &mut tables);
        let [log, named] = [EVENTS.name(), RECORDS.name()].map(|name| file.table(&tables, name));
        let (stray_events, stray_records) = (
            file.search(&log, EVENT_LEAF, |key, value| read_event(key, value).is_some()),
            file.search(&named, RECORD_LEAF, |key, value| read_record(key, value).is_some()),
        );

        let events = newest_events(log.values(), stray_events);
        let lost = log.length.map(|length| length.saturating_sub(events.len() as u64));
        // What a record lists only grows, and `true` follows `false`, so the greatest is the safest.
        let mut stray = Vec::from_iter(stray_records);
        stray.sort_by_key(|&(_, value)| (value.len(), value));
        let records = stray.into_iter().chain(named.values());
        let records = records.filter_map(|(key, value)| read_record(key, value)).collect();
        Self { events, lost, records }
    }

    pub fn get<R: Record>(&self) -> Option<R> {
        R::decode(self.records.get(R::NAME)?).ok()
    }
}

impl<'a> Reached<'a> {
    fn values(&self) -> impl Iterator<Item = Entry<'a>> {
        self.entries.iter().map(|&(key, stored)| (key, checksum::strip(key, stored)))
    }
}

impl<'a> Damaged<'a> {
    fn table(&mut self, tables: &[Entry], name: &str) -> Reached<'a> {
        let table = tables.iter().find(|(key, _)| *key == name.as_bytes());
        let mut reached = Reached::default();
        if let Some((length, root)) = table.and_then(|(_, table)| Link::of_table(table)) {
            reached.length = Some(length);
            self.walk(root, &mut reached.entries);
        }
        reached
    }

    fn walk(&mut self, root: Option<Link>, entries: &mut Vec<Entry<'a>>) {
        let mut links = Vec::from_iter(root);
        while let Some(link) = links.pop() {
            let bytes = usize::try_from(link.offset).ok().and_then(|at| self.bytes.get(at..));
            match bytes.and_then(|bytes| link.verify(bytes)) {
                Some(node) => {
                    entries.extend(node.entries().flatten());
                    links.extend(node.children());
                }
                None => _ = self.altered.insert(link.offset),
            }
        }
    }

    /// The intact entries of every page that looks like a leaf of this table, unless all of the
    /// table was reached.
    fn search(
        &self,
        table: &Reached,
        shape: Shape,
        decodes: impl Fn(&[u8], &[u8]) -> bool,
    ) -> Vec<Entry<'a>> {
        if table.length == Some(table.entries.len() as u64) {
            return Vec::new();
        }
        let leaves = || {
            let offsets = (0..self.bytes.len()).step_by(PAGE);
            offsets.filter_map(|at| Some((at as u64, Node::new(&self.bytes[at..], shape)?)))
        };
        let mut found = Vec::new();
        for (_, leaf) in leaves() {
            let tagged = leaf.entries().flatten().filter(|(_, value)| value.starts_with(b"NL"));
            found.extend(tagged.filter_map(|(key, it)| Some((key, checksum::verify(key, it)?))));
        }
        if found.is_empty() {
            // Before layout 4 only a page's parent had its checksum, so a page that has lost its
            // parent is taken if all of it makes sense.
            for (_, leaf) in leaves().filter(|(offset, _)| !self.altered.contains(offset)) {
                let is_sound = |&(key, value): &Entry| {
                    key == super::VERSION_KEY.as_bytes() || decodes(key, value)
                };
                let entries = leaf.entries().map(|entry| entry.filter(is_sound));
                found.extend(entries.collect::<Option<Vec<_>>>().unwrap_or_default());
            }
        }
        found
    }
}

/// Each event once: the `live` copy if there is one, and otherwise the one that was read furthest.
fn newest_events<'a>(live: impl Iterator<Item = Entry<'a>>, stray: Vec<Entry>) -> Vec<Event> {
    let mut events = Vec::from_iter(live.filter_map(|(key, value)| read_event(key, value)));
    let known: HashSet<&EventId> = events.iter().map(|(_, event)| &event.id).collect();
    let mut found: HashMap<EventId, (u64, Event)> = HashMap::new();
    for (place, event) in stray.into_iter().filter_map(|(key, value)| read_event(key, value)) {
        let is_newer = |(_, other): &(u64, Event)| progress(event.status) > progress(other.status);
        if !known.contains(&event.id) && found.get(&event.id).is_none_or(is_newer) {
            found.insert(event.id.clone(), (place, event));
        }
    }
    events.extend(found.into_values().map(|(place, mut event)| {
        // A later reading may be lost, so maintenance is to check this one.
        if let ReadStatus::Read { reader, context } = event.status {
            event.status = ReadStatus::Outdated { reader, context };
        }
        (place, event)
    }));
    events.sort_by(|(a, first), (b, second)| (a, first.id.as_str()).cmp(&(b, second.id.as_str())));
    events.into_iter().map(|(_, event)| event).collect()
}

/// The reader's version, and how far it got.
fn progress(status: ReadStatus) -> (u32, u32) {
    match status {
        ReadStatus::Partly { reader, passages } => (reader, passages),
        ReadStatus::Outdated { reader, .. } => (reader, u32::MAX - 2),
        ReadStatus::Read { reader, .. } => (reader, u32::MAX - 1),
        ReadStatus::Final => (u32::MAX, u32::MAX),
        _ => (0, 0),
    }
}

fn read_event(key: &[u8], value: &[u8]) -> Option<(u64, Event)> {
    Some((u64::from_le_bytes(key.try_into().ok()?), events::decode(value).ok()?))
}

fn read_record(key: &[u8], value: &[u8]) -> Option<(&'static str, Vec<u8>)> {
    let (name, read) = READERS.iter().find(|(name, _)| name.as_bytes() == key)?;
    read(value).ok().map(|()| (*name, value.to_vec()))
}
