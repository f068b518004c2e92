//! Reading all of a store, to see that it is whole.

use redb::{Database, ReadableTable, ReadableTableMetadata};

use super::records::READERS;
use super::{EVENT_IDS, EVENTS, RECORDS, Store, TASKS, checksum, events, read_event};
use crate::{Error, Result};

impl Store {
    /// Checks every page's checksum, reads every event, record and vector, and holds the indexes
    /// against the events. Says what is wrong.
    pub fn check(&mut self) -> Result<Vec<String>> {
        let repaired = (!self.check_pages()?).then(|| "the file needed repair".to_owned());
        Ok(repaired.into_iter().chain(self.check_contents()?).collect())
    }

    /// False if redb had to repair its own bookkeeping.
    pub(super) fn check_pages(&mut self) -> Result<bool> {
        self.database()?;
        Ok(self.database.as_mut().map_or(Ok(true), Database::check_integrity)?)
    }

    pub(super) fn check_contents(&self) -> Result<Vec<String>> {
        let mut faults = Vec::new();
        let transaction = self.read()?;
        let (log, ids) = (transaction.open_table(EVENTS)?, transaction.open_table(EVENT_IDS)?);
        let tasks = transaction.open_table(TASKS)?;
        let (mut unreadable, mut unindexed, mut of_tasks) = (0, 0, 0);
        for entry in log.iter()? {
            let (place, bytes) = entry?;
            let event = match read_event(place.value(), bytes.value()) {
                Err(Error::Damaged { .. }) => {
                    unreadable += 1;
                    continue;
                }
                event => event?,
            };
            let indexed = ids.get(event.id.as_str())?.map(|found| found.value());
            unindexed += u64::from(indexed != Some(place.value()));
            if let Some((task, _)) = event.task() {
                of_tasks += 1;
                unindexed += u64::from(tasks.get((task.as_str(), place.value()))?.is_none());
            }
        }
        faults.extend((unreadable > 0).then(|| format!("{unreadable} events cannot be read")));
        let disagrees = unindexed > 0 || ids.len()? != log.len()? || tasks.len()? != of_tasks;
        if unreadable == 0 && disagrees {
            faults.push("an index disagrees with the events".to_owned());
        }
        let records = transaction.open_table(RECORDS)?;
        for (name, read) in READERS {
            let Some(stored) = records.get(name)? else { continue };
            if let Err(error) = read(checksum::strip(name.as_bytes(), stored.value())) {
                faults.push(error.to_string());
                if let newer @ Error::NewerStore = error.into() {
                    return Err(newer);
                }
            }
        }
        self.vectors(&Vec::from_iter(self.vector_keys()?))?;
        Ok(faults)
    }
}

/// How many of the stored formats `bytes` can be read as. For fuzzing.
pub fn read_stored(bytes: &[u8]) -> usize {
    let records = READERS.iter().filter(|(_, read)| read(bytes).is_ok());
    records.count() + usize::from(events::decode(bytes).is_ok())
}
