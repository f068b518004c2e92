//! Moving what is readable from a damaged copy into the store, and keeping a report of it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use nearlore_core::lifecycle::Memory;
use nearlore_core::{Event, EventId, Folded, TrustedTime};
use redb::ReadableTableMetadata;

use super::records::{Recoveries, Recovery};
use super::salvage::Salvage;
use super::{
    Domains, EVENTS, Erased, Latest, Ledger, LocalItems, PersonalPack, Record, Reported, Sent,
    Settings, Store, StoredSnapshot, Writer,
};
use crate::{Error, Result};

impl Store {
    /// The damaged copies of this store, the newest first.
    pub fn set_aside(&self) -> Result<Vec<PathBuf>> {
        self.file.damaged_copies()
    }

    /// Removes the damaged copies that were set aside. Opening the store recovered them, so nothing
    /// readable is lost. If one has appeared since, this fails, and the next opening recovers it.
    pub fn discard_set_aside(&self) -> Result<()> {
        let (copies, mut recoveries) = (self.set_aside()?, self.get_or_default::<Recoveries>()?);
        if copies.is_empty() {
            return Ok(());
        } else if !copies.iter().all(|copy| recoveries.covers(copy)) {
            return Err(Error::DAMAGED);
        }
        self.writable()?;
        self.file.discard(&copies)?;
        // The user has yet to hear of a loss.
        recoveries.0.retain(|recovery| !recovery.acknowledged && recovery.lost != Some(0));
        recoveries.0.iter_mut().for_each(|recovery| recovery.copy = None);
        self.put(&recoveries)
    }

    /// The recoveries that the user has not acknowledged.
    pub fn recoveries(&self) -> Result<Vec<Recovery>> {
        let all = self.get_or_default::<Recoveries>()?.0;
        Ok(all.into_iter().filter(|recovery| !recovery.acknowledged).collect())
    }

    /// Acknowledges them, and returns them.
    pub fn acknowledge_recoveries(&self) -> Result<Vec<Recovery>> {
        let (new, mut all) = (self.recoveries()?, self.get_or_default::<Recoveries>()?);
        if !new.is_empty() {
            all.0.iter_mut().for_each(|recovery| recovery.acknowledged = true);
            self.put(&all)?;
        }
        Ok(new)
    }

    /// Recovers each damaged copy that has not been recovered, in one transaction for each.
    pub(super) fn recover_copies(&self) -> Result<()> {
        for copy in self.set_aside()? {
            let recoveries: Recoveries = self.get_or_default()?;
            if !recoveries.covers(&copy) {
                let salvage = Salvage::of(&self.file.read_damaged(&copy)?);
                self.write(|writer| self.take_in(salvage, &copy, recoveries, writer))?;
            }
        }
        Ok(())
    }

    /// Whatever the store has erased stays out, and its own records win over the copy's.
    fn take_in(
        &self,
        mut salvage: Salvage,
        copy: &Path,
        mut recoveries: Recoveries,
        writer: &Writer,
    ) -> Result<()> {
        let (mut marks, memory) = (self.get_or_default::<Erased>()?, salvage.get::<Memory>());
        let was_empty = self.is_empty()?;
        let mut events = std::mem::take(&mut salvage.events);
        let mut folded: Folded = self.get_or_default()?;
        events.retain(|event| !marks.contains(event) && !folded.has_event(&event.id));
        let (recovered, lost) = (events.len() as u64, salvage.lost);
        match memory {
            Some(memory) if lost != Some(0) => events.extend(lost_rules(&memory, &events, &marks)),
            Some(memory) if was_empty && marks.0.is_empty() => writer.put(&memory)?,
            _ => {}
        }
        let events = writer.append(events)?;
        writer.remove::<Latest>()?;

        if let Some(theirs) = salvage.get() {
            folded.extend(theirs);
            writer.put(&folded)?;
        }
        if let Some(theirs) = salvage.get() {
            marks.extend(&theirs);
            writer.put(&marks)?;
        }
        if let Some(LocalItems(mut theirs)) = salvage.get() {
            let LocalItems(mut items) = self.get_or_default()?;
            let known: HashSet<_> = items.iter().map(|item| item.id.clone()).collect();
            let named: HashSet<_> = events.iter().flat_map(Event::items).collect();
            theirs.retain(|item| named.contains(&item.id) && !known.contains(&item.id));
            items.extend(theirs);
            writer.put(&LocalItems(items))?;
            writer.remove::<PersonalPack>()?;
        }
        if was_empty {
            self.adopt::<Domains>(&salvage, writer)?;
            self.adopt::<Ledger>(&salvage, writer)?;
            self.adopt::<Reported>(&salvage, writer)?;
            self.adopt::<Sent>(&salvage, writer)?;
            self.adopt::<Settings>(&salvage, writer)?;
            self.adopt::<StoredSnapshot>(&salvage, writer)?;
            self.adopt::<TrustedTime>(&salvage, writer)?;
        }

        let copy = Some(file_name(copy));
        let earlier = salvage.get::<Recoveries>().unwrap_or_default().0;
        recoveries.0.extend(earlier.into_iter().filter(|earlier| earlier.copy != copy));
        recoveries.0.push(Recovery { copy, recovered, lost, acknowledged: false });
        writer.put(&recoveries)
    }

    fn adopt<R: Record>(&self, salvage: &Salvage, writer: &Writer) -> Result<()> {
        match (self.get::<R>()?, salvage.get::<R>()) {
            (None, Some(record)) => writer.put(&record),
            _ => Ok(()),
        }
    }

    /// Whether there are no events.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.read()?.open_table(EVENTS)?.is_empty()?)
    }
}

/// An event for each rule or allergy that was believed, and whose own events are all lost.
fn lost_rules(memory: &Memory, events: &[Event], marks: &Erased) -> Vec<Event> {
    let ids: HashSet<&EventId> = events.iter().map(|event| &event.id).collect();
    let is_lost = |id: &EventId| !ids.contains(id) && !marks.0.contains_key(&Erased::mark(id));
    let rules = memory.beliefs.iter().filter(|belief| belief.claim.is_rule());
    let lost = rules.filter(|rule| rule.evidence.iter().all(is_lost));
    lost.filter_map(|rule| Some(rule.summary(rule.evidence.last()?, rule.since))).collect()
}

impl Recoveries {
    fn covers(&self, copy: &Path) -> bool {
        self.0.iter().any(|recovery| recovery.copy == Some(file_name(copy)))
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
