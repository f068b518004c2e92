//! Events in bulk: in from a history or another device, and out.

use std::collections::{HashMap, HashSet};

use nearlore_core::{Content, Event, History, merge};

use super::personal::Personal;
use super::{Device, State, record};
use crate::{Archive, Item, Result, Warning};

/// What [`Device::merge`] did.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Merged {
    /// Events that were new.
    pub added: usize,
    /// Events that were here already.
    pub known: usize,
    /// Events that were left out because they had been erased.
    pub refused: usize,
    /// Events here that were erased, because the archive's device had erased them.
    pub erased: usize,
    /// Items that no catalogue had, and that were added for this user.
    pub items: usize,
    /// Events and items in which a secret was blanked.
    pub blanked: usize,
}

impl Device {
    /// Stores many events, all or none, and says how many were new.
    ///
    /// Unlike [`Self::record`], this keeps an event whose item the catalogue lacks, which takes
    /// effect once the catalogue has the item. Words that come with no claims are read like any others.
    pub fn import(&self, events: Vec<Event>) -> Result<usize> {
        Ok(self.merge(Archive::of(events))?.added)
    }

    /// Takes in an archive, all or none. Two devices that merge each other's exports hold the same
    /// events afterwards, and neither holds any that the other erased.
    pub fn merge(&self, mut archive: Archive) -> Result<Merged> {
        let in_items = archive.items.iter_mut().map(Item::blank_secrets);
        let found = archive.events.iter_mut().map(Event::blank_secrets).chain(in_items);
        let mut blanked = found.filter(|&found| found).count();
        archive.events.iter().try_for_each(record::check)?;
        let said = archive.events.iter().filter(|it| matches!(it.content, Content::Said { .. }));
        let said = History::new(said.cloned().collect());
        let places: HashMap<_, _> = said.events().iter().map(|event| &event.id).zip(0..).collect();
        for event in archive.events.iter_mut().filter(|event| event.words().is_some()) {
            let question = said.question_before(places[&event.id], event.at);
            blanked +=
                usize::from(self.read_plainly(event, Some(question))? == Some(Warning::Secret));
        }
        let merged = self.write(|state| state.merge(archive))?;
        if merged.erased > 0 {
            self.drop_caches();
        }
        Ok(Merged { blanked, ..merged })
    }

    /// The events, the user's own items and a mark for each erased event, as JSON Lines that
    /// [`Archive::from_export`] reads. Beliefs follow from them.
    pub fn export(&self) -> Result<String> {
        self.read(|state| {
            let mut archive = Archive::of(state.history()?.events().to_vec());
            archive.items = state.store.local_items()?;
            archive.erased = state.erased()?.clone();
            archive.erased.revive(&archive.events);
            Ok(archive.to_export())
        })
    }
}

impl State {
    fn merge(&mut self, archive: Archive) -> Result<Merged> {
        let Archive { mut events, items, erased: theirs, revives } = archive;
        let (offered, mut marks) = (events.len(), self.erased()?.clone());
        if revives {
            marks.revive(&events);
        }
        marks.extend(&theirs);
        events.retain(|event| !marks.refuses(&event.id));
        let mut merged = Merged { refused: offered - events.len(), ..Merged::default() };

        // The user's own items, if the archive changes them.
        let mut own = None;
        if !items.is_empty() {
            let mut local = self.store.local_items()?;
            let before = local.len();
            let changed = merge::add_items(&mut local, items, &events, &self.shipped);
            (merged.items, own) = (local.len() - before, changed.then_some(local));
        }

        if !theirs.0.is_empty() && self.history()?.events().iter().any(|it| theirs.contains(it)) {
            let mut kept = self.store.events()?;
            merged.erased = kept.extract_if(.., |event| theirs.contains(event)).count();
            let mut ids: HashSet<_> = kept.iter().map(|event| event.id.clone()).collect();
            events.retain(|event| ids.insert(event.id.clone()));
            merged.added = events.len();
            kept.extend(events);
            self.keep_only(kept, own.map_or_else(|| self.store.local_items(), Ok)?, Some(&marks))?;
        } else {
            let derive = |items| {
                let embedder = self.store.local_embedder()?;
                Personal::derive(&self.store, &self.shipped, items, embedder.as_deref())
            };
            let personal = own.map(derive).transpose()?;
            let marks_changed = marks != *self.erased()?;
            merged.added = self.append(events, |writer| {
                personal.iter().try_for_each(|personal| personal.write(writer))?;
                if marks_changed { writer.put(&marks) } else { Ok(()) }
            })?;
            if marks_changed || personal.is_some() {
                self.catalog = personal.map_or(self.catalog.clone(), |personal| personal.catalog);
                self.invalidate();
            }
        }
        merged.known = offered - merged.refused - merged.added;
        Ok(merged)
    }
}
