//! Events in bulk: in from a history or another device, and out.

use std::collections::{HashMap, HashSet};

use nearlore_core::catalog::Supplement;
use nearlore_core::{Content, Event, Folded, History, merge};

use super::erase::{ErasureReport, Plan};
use super::linking::Linking;
use super::personal::Personal;
use super::{Device, State, record};
use crate::store::{Erased, Ledger, Reported};
use crate::{Archive, Error, Item, Result, Warning};

/// What [`Device::merge`] did, or would do.
#[derive(Debug, Clone, PartialEq, Default)]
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
    /// Those events, and what their erasure does.
    pub erasure: ErasureReport,
    /// Items that no catalogue had, and that were added for this user.
    pub items: usize,
    /// How the archive's actions join the app's catalogue, new or not.
    pub linking: Linking,
    /// Events and items in which a secret was blanked.
    pub blanked: usize,
}

/// A merge that has been worked out, and has changed nothing yet.
struct Merge {
    merged: Merged,
    marks: Erased,
    work: Work,
    ledger: Ledger,
    reported: Reported,
}

enum Work {
    /// The new events, the user's own items if they change, and what the archive had folded.
    Append(Vec<Event>, Option<Vec<Item>>, Folded),
    Erase(Box<Plan>),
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
    /// events afterwards, and neither holds any that the other erased. While the memory is
    /// paused, it fails with [`Error::Paused`].
    pub fn merge(&self, mut archive: Archive) -> Result<Merged> {
        let blanked = self.read_words(&mut archive)?;
        let merged = self.write(|state| state.merge(state.plan_merge(archive, false)?))?;
        if merged.erased > 0 {
            self.drop_caches();
        }
        Ok(Merged { blanked, ..merged })
    }

    /// What [`Self::merge`] would add and erase. It changes nothing.
    pub fn preview_merge(&self, mut archive: Archive) -> Result<Merged> {
        let blanked = self.read_words(&mut archive)?;
        self.read(|state| Ok(Merged { blanked, ..state.plan_merge(archive, true)?.merged }))
    }

    /// What a history file is compared with: the actions, and the marks of erased events.
    #[cfg(feature = "import")]
    pub(crate) fn actions_and_erasures(&self) -> Result<(Vec<Event>, Erased)> {
        self.read(|state| {
            let actions = state.history()?.events().iter().filter(|event| event.item().is_some());
            Ok((actions.cloned().collect(), state.erased()?.clone()))
        })
    }

    /// Blanks secrets and reads plain words. Says in how many events and items it found a secret.
    fn read_words(&self, archive: &mut Archive) -> Result<usize> {
        let in_items = archive.items.iter_mut().map(Item::blank_secrets);
        let found = archive.events.iter_mut().map(Event::blank_secrets).chain(in_items);
        let mut blanked = found.filter(|&found| found).count();
        archive.events.iter().try_for_each(record::check)?;
        let said = archive.events.iter().filter(|it| matches!(it.content, Content::Said { .. }));
        let said = History::new(said.cloned().collect());
        let places: HashMap<_, _> = said.events().iter().map(|event| &event.id).zip(0..).collect();
        for event in archive.events.iter_mut().filter(|event| event.words().is_some()) {
            let question = said.question_before(places[&event.id], event);
            blanked +=
                usize::from(self.read_plainly(event, Some(question))? == Some(Warning::Secret));
        }
        Ok(blanked)
    }

    /// The events, the user's own items, a mark for each erased event and the privacy ledger, as
    /// JSON Lines that [`Archive::from_export`] reads. Beliefs follow from them.
    pub fn export(&self) -> Result<String> {
        self.read(|state| {
            let mut archive = Archive::of(state.history()?.events().to_vec());
            archive.items = state.store.local_items()?;
            archive.erased = state.erased()?.clone();
            archive.folded = state.folded()?.clone();
            (archive.ledger, archive.reported) = (state.ledger()?, state.store.get_or_default()?);
            archive.erased.revive(&archive.events);
            Ok(archive.to_export())
        })
    }
}

impl State {
    fn plan_merge(&self, archive: Archive, is_preview: bool) -> Result<Merge> {
        if self.settings.paused {
            return Err(Error::Paused);
        }
        let Archive { mut events, items, erased: theirs, folded, ledger, reported, revives, token } =
            archive;
        let (offered, mut marks) = (events.len(), self.erased()?.clone());
        if revives {
            marks.revive(&events);
        }
        marks.extend(&theirs);
        events.retain(|event| !marks.refuses(&event.id));
        let mut merged = Merged { refused: offered - events.len(), ..Merged::default() };
        self.admit(&mut events, revives)?;

        // An app's own events name only its own items, and need no look at the user's.
        let is_listed = |id| self.shipped.item(id).is_some();
        let is_plain = events.iter().flat_map(Event::items).all(is_listed);
        let mut local = if is_plain { Vec::new() } else { self.store.local_items()? };
        let before = local.len();
        let changed = merge::add_items(&mut local, items, &events, &self.shipped);
        let supplement = Supplement::new(&self.shipped, &local);
        merged.items = supplement.links().skip(before).filter(Option::is_none).count();
        merged.linking = Linking::of(&events, &self.shipped, &local, &supplement);
        // The user's own items, if the archive changes them.
        let own = changed.then_some(local);

        // Appending leaves out known events by itself, without loading the history.
        let mut old: &[Event] = &[];
        if is_preview || !theirs.0.is_empty() {
            old = self.history()?.events();
            let mut ids: HashSet<_> = old.iter().map(|event| event.id.clone()).collect();
            events.retain(|event| ids.insert(event.id.clone()));
        }
        (merged.added, merged.known) = (events.len(), offered - merged.refused - events.len());

        let work = if old.iter().any(|event| theirs.contains(event)) {
            let mut kept = self.remainder()?;
            kept.events.retain(|event| !theirs.contains(event));
            kept.folded.extend(folded);
            let local = own.map_or_else(|| self.store.local_items(), Ok)?;
            let plan = self.plan_keeping(&self.caught_up()?, kept, events, local)?;
            (merged.erased, merged.erasure) = (plan.report.events.len(), plan.report.clone());
            Work::Erase(plan.into())
        } else {
            merged.erasure = merged.erasure.sealed();
            Work::Append(events, own, folded)
        };
        merged.erasure.check(token.as_deref())?;
        Ok(Merge { merged, marks, work, ledger, reported })
    }

    /// The ledger comes first, so that no failure can leave the events here without what they cost.
    fn merge(&mut self, Merge { merged, marks, work, ledger, reported }: Merge) -> Result<Merged> {
        self.merge_ledger(ledger)?;
        let merged = self.merge_events(merged, marks, work)?;
        self.merge_reported(reported).map(|()| merged)
    }

    fn merge_events(&mut self, merged: Merged, marks: Erased, work: Work) -> Result<Merged> {
        let (events, own, folded) = match work {
            Work::Erase(plan) => return self.carry_out(*plan, marks).map(|_| merged),
            Work::Append(events, own, folded) => (events, own, folded),
        };
        let derive = |items| {
            let embedder = self.store.local_embedder()?;
            Personal::derive(&self.store, &self.shipped, items, embedder.as_deref())
        };
        let personal = own.map(derive).transpose()?;
        let marks_changed = marks != *self.erased()?;
        let added = self.append(events, |writer| {
            personal.iter().try_for_each(|personal| personal.write(writer))?;
            if marks_changed { writer.put(&marks) } else { Ok(()) }
        })?;
        let merged = Merged { added, known: merged.known + merged.added - added, ..merged };
        if marks_changed || personal.is_some() {
            self.catalog = personal.map_or(self.catalog.clone(), |personal| personal.catalog);
            self.invalidate();
        }
        self.change_folded(|own| own.extend(folded)).map(|()| merged)
    }
}
