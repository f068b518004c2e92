//! Events in bulk: in from a history or another device, and out.

use std::collections::{HashMap, HashSet};

use nearlore_core::{Content, Event, History, ItemId};

use super::personal::Personal;
use super::{Device, State, record};
use crate::store::Erased;
use crate::{Archive, Item, Result};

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
        archive.events.iter().try_for_each(record::check)?;
        let said = archive.events.iter().filter(|it| matches!(it.content, Content::Said { .. }));
        let said = History::new(said.cloned().collect());
        let places: HashMap<_, _> = said.events().iter().map(|event| &event.id).zip(0..).collect();
        for event in archive.events.iter_mut().filter(|event| event.words().is_some()) {
            self.read_plainly(event, Some(said.question_before(places[&event.id], event.at)))?;
        }
        let merged = self.write(|state| state.merge(archive))?;
        if merged.erased > 0 {
            self.drop_caches();
        }
        Ok(merged)
    }

    /// The events, the user's own items and a mark for each erased event, as JSON Lines that
    /// [`Archive::from_export`] reads. Beliefs follow from them.
    pub fn export(&self) -> Result<String> {
        self.read(|state| {
            let mut archive = Archive::of(state.history()?.events().to_vec());
            archive.items = state.store.local_items()?;
            archive.erased = state.erased()?.clone();
            if !archive.erased.0.is_empty() {
                // An event that has come back is no longer erased.
                archive
                    .events
                    .iter()
                    .for_each(|event| _ = archive.erased.0.remove(&Erased::mark(&event.id)));
            }
            Ok(archive.to_export())
        })
    }
}

impl State {
    fn merge(&mut self, archive: Archive) -> Result<Merged> {
        let Archive { mut events, items, erased: theirs, revives } = archive;
        let (offered, mut marks) = (events.len(), self.erased()?.clone());
        if revives {
            events.iter().for_each(|event| _ = marks.0.remove(&Erased::mark(&event.id)));
        }
        theirs.0.iter().for_each(|(&mark, refuse)| *marks.0.entry(mark).or_default() |= refuse);
        events.retain(|event| !marks.refuses(&event.id));
        let mut merged = Merged { refused: offered - events.len(), ..Merged::default() };
        let local = self.with_items(items, &events, &mut merged.items)?;

        let is_erased = |event: &Event| theirs.0.contains_key(&Erased::mark(&event.id));
        if !theirs.0.is_empty() && self.history()?.events().iter().any(is_erased) {
            let (erased, mut kept): (Vec<Event>, Vec<_>) =
                self.store.events()?.into_iter().partition(is_erased);
            let mut ids: HashSet<_> = kept.iter().map(|event| event.id.clone()).collect();
            events.retain(|event| ids.insert(event.id.clone()));
            (merged.added, merged.erased) = (events.len(), erased.len());
            kept.extend(events);
            self.keep_only(
                kept,
                local.map_or_else(|| self.store.local_items(), Ok)?,
                Some(&marks),
            )?;
        } else {
            let derive = |items| {
                Personal::derive(
                    &self.store,
                    &self.shipped,
                    items,
                    self.store.local_embedder()?.as_deref(),
                )
            };
            let personal = local.map(derive).transpose()?;
            let marks_changed = marks.0 != self.erased()?.0;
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

    /// The user's own items with those of `offered` that `events` name and the app's catalogue
    /// lacks, if that changes them. Counts the new ones in `added`.
    fn with_items(
        &self,
        offered: Vec<Item>,
        events: &[Event],
        added: &mut usize,
    ) -> Result<Option<Vec<Item>>> {
        if offered.is_empty() {
            return Ok(None);
        }
        let named: HashSet<&ItemId> = events.iter().flat_map(Event::items).collect();
        let mut local = self.store.local_items()?;
        let mut places: HashMap<ItemId, usize> =
            local.iter().map(|item| item.id.clone()).zip(0..).collect();
        let (before, mut changed) = (local.len(), false);
        for item in offered {
            if named.contains(&item.id) && self.shipped.item(&item.id).is_none() {
                let place = *places.entry(item.id.clone()).or_insert(local.len());
                changed |= local.get(place) != Some(&item);
                if place < local.len() { local[place] = item } else { local.push(item) }
            }
        }
        *added = local.len() - before;
        Ok(changed.then_some(local))
    }
}
