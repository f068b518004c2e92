//! Storage that ends with the process.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use parking_lot::Mutex;

use super::{Records, Rows, Storage};
use crate::{Error, Result};

type Map = BTreeMap<Vec<u8>, Vec<u8>>;

#[derive(Default)]
pub(crate) struct Memory {
    stamp: AtomicU64,
    records: Mutex<Map>,
    epochs: Mutex<BTreeMap<u32, Map>>,
}

struct Locked<'a>(&'a mut Map, &'a AtomicU64);

struct Transaction<'a> {
    rows: &'a mut Map,
    /// What each changed row held, oldest change first.
    undo: Vec<(Vec<u8>, Option<Vec<u8>>)>,
}

impl Storage for Memory {
    fn stamp(&self) -> Result<Vec<u8>> {
        Ok(self.stamp.load(SeqCst).to_le_bytes().into())
    }

    fn lock(&self, work: &mut dyn FnMut(&mut dyn Records) -> Result<()>) -> Result<()> {
        work(&mut Locked(&mut self.records.lock(), &self.stamp))
    }

    fn transact(
        &self,
        epoch: u32,
        _: bool,
        work: &mut dyn FnMut(&mut dyn Rows) -> Result<()>,
    ) -> Result<()> {
        let mut epochs = self.epochs.lock();
        let mut changes = Transaction { rows: epochs.entry(epoch).or_default(), undo: Vec::new() };
        work(&mut changes).inspect_err(|_| {
            for (key, old) in changes.undo.into_iter().rev() {
                changes.rows.remove(&key);
                changes.rows.extend(old.map(|old| (key, old)));
            }
        })
    }

    fn row(&self, epoch: u32, key: &[u8]) -> Result<Option<Vec<u8>>> {
        Ok(self.epochs.lock().get(&epoch).and_then(|rows| rows.get(key)).cloned())
    }

    fn epochs(&self) -> Result<Vec<u32>> {
        Ok(self.epochs.lock().keys().copied().collect())
    }

    fn discard(&self, epoch: u32) -> Result<()> {
        self.epochs.lock().remove(&epoch);
        Ok(())
    }

    /// Only the server that made it can have it.
    fn check_stopped(&self) -> Result<()> {
        Err(Error::Running)
    }
}

impl Records for Locked<'_> {
    fn get(&mut self, name: &str) -> Result<Vec<u8>> {
        Ok(self.0.get(name.as_bytes()).cloned().unwrap_or_default())
    }

    fn put(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        self.0.insert(name.into(), bytes.into());
        self.1.fetch_add(1, SeqCst);
        Ok(())
    }
}

impl Rows for Transaction<'_> {
    fn get(&mut self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        Ok(self.rows.get(key).cloned())
    }

    fn put(&mut self, key: &[u8], bytes: &[u8]) -> Result<()> {
        self.undo.push((key.into(), self.rows.insert(key.into(), bytes.into())));
        Ok(())
    }

    fn delete(&mut self, key: &[u8]) -> Result<()> {
        self.undo.push((key.into(), self.rows.remove(key)));
        Ok(())
    }

    fn range(&mut self, start: &[u8], end: &[u8], most: u32) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        let rows = self.rows.range(start.to_vec()..end.to_vec()).take(most as usize);
        Ok(rows.map(|(key, bytes)| (key.clone(), bytes.clone())).collect())
    }
}
