//! Reading all of a store, to see that it is whole.

use redb::{Database, ReadableTable, ReadableTableMetadata};

use super::records::READERS;
use super::{EVENT_IDS, EVENTS, RECORDS, Store, TASKS, events};
use crate::Result;

impl Store {
    /// Checks every page's checksum, reads every event, record and vector, and holds the indexes
    /// against the events. Says what is wrong.
    pub fn check(&mut self) -> Result<Vec<String>> {
        let mut faults = Vec::new();
        self.database()?;
        if !self.database.as_mut().map_or(Ok(true), Database::check_integrity)? {
            faults.push("the file needed repair".to_owned());
        }
        let transaction = self.read()?;
        let (log, ids) = (transaction.open_table(EVENTS)?, transaction.open_table(EVENT_IDS)?);
        let tasks = transaction.open_table(TASKS)?;
        let (mut unreadable, mut unindexed, mut of_tasks) = (0, 0, 0);
        for entry in log.iter()? {
            let (place, bytes) = entry?;
            let Ok(event) = events::decode(bytes.value()) else {
                unreadable += 1;
                continue;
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
            let error = records.get(name)?.and_then(|bytes| read(bytes.value()).err());
            faults.extend(error.map(|error| error.to_string()));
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
