//! The open epoch's tallies: summed in memory, and on disk before anything is acknowledged.
//!
//! Each epoch has a database of its own, so that deleting the file leaves no raw count behind in
//! free pages.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use nearlore_protocol::Epoch;
use nearlore_protocol::codec::Format;
use parking_lot::Mutex;
use redb::{ReadableTable, TableDefinition};
use serde::{Deserialize, Serialize};

use crate::store::{Disk, Store};
use crate::{Cell, Error, Result, Tallies};

/// Each cell's count.
const TALLIES: TableDefinition<&[u8], u32> = TableDefinition::new("tallies");
/// The receipts of each commit, which are only ever read all together.
const RECEIPTS: TableDefinition<u64, &[u8]> = TableDefinition::new("receipts");

const CELL: Format<256> = Format::new("tally", *b"NLce", 1);
const RECEIPT_LIST: Format<{ 1 << 30 }> = Format::new("list of receipts", *b"NLre", 1);
const EXPORT: Format<{ 1 << 30 }> = Format::new("file of tallies", *b"NLta", 1);
const FILE_PREFIX: &str = "epoch-";

/// Proof that something has been counted, so that it never is again. It says nothing of what.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Receipt {
    /// From a digest of the id of a device that uploaded directly.
    Device([u8; 12]),
    /// From the serial of a sealed envelope.
    Envelope([u8; 8]),
}

pub(crate) struct Intake {
    pub epoch: Epoch,
    sums: Mutex<Sums>,
    /// Held during a commit. Those who wait for it find their changes made along with others'.
    journal: Option<Mutex<Store>>,
}

#[derive(Default)]
struct Sums {
    tallies: Tallies,
    receipts: HashSet<Receipt>,
    devices: u64,
    unsaved_cells: BTreeSet<Cell>,
    unsaved_receipts: Vec<Receipt>,
}

impl Intake {
    /// The epoch's tallies as they were left, or with no `folder`, new ones in memory.
    pub fn open(folder: Option<&Path>, epoch: Epoch, disk: Option<&Disk>) -> Result<Self> {
        let mut sums = Sums::default();
        let Some(folder) = folder else {
            return Ok(Self { epoch, sums: sums.into(), journal: None });
        };
        let store = Store::open(Some(&folder.join(file_name(epoch))), disk)?;
        let (cells, receipts) = store.write(|transaction| {
            let (cells, receipts) =
                (transaction.open_table(TALLIES)?, transaction.open_table(RECEIPTS)?);
            let cells = cells.iter()?.map(|row| row.map(|(k, v)| (k.value().to_vec(), v.value())));
            let receipts = receipts.iter()?.map(|row| row.map(|(_, list)| list.value().to_vec()));
            Ok((cells.collect::<Result<Vec<_>, _>>()?, receipts.collect::<Result<Vec<_>, _>>()?))
        })?;
        for (cell, count) in cells {
            sums.tallies.insert(CELL.decode(&cell)?, count);
        }
        for list in receipts {
            for receipt in RECEIPT_LIST.decode::<Vec<Receipt>>(&list)? {
                sums.receive(receipt);
            }
        }
        Ok(Self { epoch, sums: sums.into(), journal: Some(store.into()) })
    }

    /// Deletes the raw tallies of every epoch in `folder` but the `open` one.
    pub fn discard_closed(folder: &Path, open: Epoch) -> Result<()> {
        for entry in fs::read_dir(folder).map_err(Error::io(folder))?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(FILE_PREFIX) && name.ends_with(".redb") && name != file_name(open) {
                fs::remove_file(entry.path()).map_err(Error::io(entry.path()))?;
            }
        }
        Ok(())
    }

    /// Adds 1 to the cells of each entry whose receipt is new, and says how many those were.
    pub fn count(&self, entries: impl IntoIterator<Item = (Receipt, Vec<Cell>)>) -> Result<usize> {
        let (mut sums, mut counted) = (self.sums.lock(), 0);
        for (receipt, cells) in entries {
            if !sums.receipts.contains(&receipt) {
                self.add(&mut sums, [receipt], cells.into_iter().map(|cell| (cell, 1)));
                counted += 1;
            }
        }
        drop(sums);
        // Even a repeat waits for the disk: its first try may not have got there.
        self.commit().map(|()| counted)
    }

    pub fn tallies(&self) -> Tallies {
        self.sums.lock().tallies.clone()
    }

    /// How many direct uploads, and how many sealed shares, it has counted.
    pub fn received(&self) -> (u64, u64) {
        let sums = self.sums.lock();
        (sums.devices, sums.receipts.len() as u64 - sums.devices)
    }

    pub fn export(&self) -> Vec<u8> {
        let sums = self.sums.lock();
        EXPORT.encode(&(self.epoch, &sums.tallies, sums.receipts.iter().collect::<BTreeSet<_>>()))
    }

    /// Adds what another node exported, all or nothing.
    pub fn merge(&self, export: &[u8], fits: impl Fn(&Cell) -> bool) -> Result<()> {
        let (epoch, tallies, receipts): (Epoch, Tallies, Vec<Receipt>) =
            EXPORT.decode(export).map_err(|error| Error::Merge(error.to_string()))?;
        let mut sums = self.sums.lock();
        if epoch != self.epoch {
            return Err(Error::Merge("they are of another epoch or another coordinator".into()));
        } else if !tallies.keys().all(fits) {
            return Err(Error::Merge(EXPORT.damaged().to_string()));
        } else if receipts.iter().any(|receipt| sums.receipts.contains(receipt)) {
            return Err(Error::Merge("some of them have been counted here already".into()));
        }
        self.add(&mut sums, receipts, tallies);
        drop(sums);
        self.commit()
    }

    fn add(
        &self,
        sums: &mut Sums,
        receipts: impl IntoIterator<Item = Receipt>,
        counts: impl IntoIterator<Item = (Cell, u32)>,
    ) {
        let durable = self.journal.is_some();
        for receipt in receipts {
            sums.receive(receipt);
            sums.unsaved_receipts.extend(durable.then_some(receipt));
        }
        for (cell, count) in counts {
            sums.unsaved_cells.extend(durable.then(|| cell.clone()));
            let tally = sums.tallies.entry(cell).or_default();
            *tally = tally.saturating_add(count);
        }
    }

    fn commit(&self) -> Result<()> {
        let Some(journal) = &self.journal else { return Ok(()) };
        let store = journal.lock();
        let mut sums = self.sums.lock();
        let receipts = std::mem::take(&mut sums.unsaved_receipts);
        let cells: Vec<(u32, Cell)> = std::mem::take(&mut sums.unsaved_cells)
            .into_iter()
            .map(|cell| (sums.tallies[&cell], cell))
            .collect();
        drop(sums);
        if receipts.is_empty() && cells.is_empty() {
            return Ok(());
        }
        let saved = store.write(|transaction| {
            let mut tallies = transaction.open_table(TALLIES)?;
            for (count, cell) in &cells {
                tallies.insert(CELL.encode(cell).as_slice(), count)?;
            }
            let mut lists = transaction.open_table(RECEIPTS)?;
            let next = lists.last()?.map_or(0, |(last, _)| last.value() + 1);
            lists.insert(next, RECEIPT_LIST.encode(&receipts).as_slice())?;
            Ok(())
        });
        saved.inspect_err(|_| {
            let mut sums = self.sums.lock();
            sums.unsaved_receipts.extend(receipts);
            sums.unsaved_cells.extend(cells.into_iter().map(|(_, cell)| cell));
        })
    }
}

impl Sums {
    fn receive(&mut self, receipt: Receipt) {
        let is_new = self.receipts.insert(receipt);
        self.devices += u64::from(is_new && matches!(receipt, Receipt::Device(_)));
    }
}

fn file_name(epoch: Epoch) -> String {
    format!("{FILE_PREFIX}{}.redb", epoch.number)
}
