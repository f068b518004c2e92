//! A coordinator's state in redb. An acknowledged upload survives a kill.

use std::path::Path;

use nearlore_protocol::codec::Format;
use nearlore_protocol::{Epoch, Epsilon, Table, Ticket, Vocabulary};
use redb::backends::InMemoryBackend;
use redb::{Database, ReadableDatabase, ReadableTable, ReadableTableMetadata, TableDefinition};
use serde::{Deserialize, Serialize};

use crate::release::Evidence;
use crate::{Error, Result, Tallies};

/// The open epoch's count for each table and cell. Uploads themselves are not kept.
const TALLIES: TableDefinition<(u8, u32), u32> = TableDefinition::new("tallies");
/// The open epoch's tickets, so that a retry counts once.
const TICKETS: TableDefinition<[u8; 16], ()> = TableDefinition::new("tickets");
/// The vocabulary and the [`State`].
const RECORDS: TableDefinition<&str, &[u8]> = TableDefinition::new("records");

const STATE: Format<{ 256 << 20 }> = Format::new("coordinator state", *b"NLco", 1);
const CACHE_BYTES: usize = 64 << 20;

/// What changes only when an epoch closes.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct State {
    pub open: Epoch,
    /// When it opened, in seconds since 1970.
    pub opened: u64,
    pub epsilon: Option<Epsilon>,
    pub evidence: [Evidence; 3],
}

pub(crate) struct Store(Database);

impl Store {
    /// A new store, in memory if there is no `path`.
    pub fn create(path: Option<&Path>, vocabulary: &Vocabulary, state: &State) -> Result<Self> {
        let mut builder = Database::builder();
        builder.set_cache_size(CACHE_BYTES);
        let database = path.map_or_else(
            || builder.create_with_backend(InMemoryBackend::new()),
            |path| builder.create(path),
        );
        let store = Self(database.map_err(Error::storage)?);
        store.write(|transaction| {
            transaction
                .open_table(RECORDS)?
                .insert("vocabulary", vocabulary.to_bytes().as_slice())?;
            start_epoch(transaction, state)
        })?;
        Ok(store)
    }

    pub fn open(path: &Path) -> Result<(Self, Vocabulary, State)> {
        let store = Self(
            Database::builder().set_cache_size(CACHE_BYTES).open(path).map_err(Error::storage)?,
        );
        let record = |name| {
            store.read(|transaction| {
                Ok(transaction
                    .open_table(RECORDS)?
                    .get(name)?
                    .map(|bytes| bytes.value().to_vec())
                    .unwrap_or_default())
            })
        };
        let (vocabulary, state) =
            (Vocabulary::from_bytes(&record("vocabulary")?)?, STATE.decode(&record("state")?)?);
        Ok((store, vocabulary, state))
    }

    /// Adds 1 to each of `cells`, unless the ticket has been seen.
    pub fn count(
        &self,
        ticket: Ticket,
        cells: impl IntoIterator<Item = (Table, usize)>,
    ) -> Result<()> {
        self.write(|transaction| {
            if transaction.open_table(TICKETS)?.insert(ticket.0, ())?.is_none() {
                let mut tallies = transaction.open_table(TALLIES)?;
                for (table, cell) in cells {
                    let key = (table as u8, cell as u32);
                    let count = tallies.get(key)?.map_or(0, |count| count.value());
                    tallies.insert(key, count.saturating_add(1))?;
                }
            }
            Ok(())
        })
    }

    pub fn uploads(&self) -> Result<u64> {
        self.read(|transaction| Ok(transaction.open_table(TICKETS)?.len()?))
    }

    pub fn tallies(&self, vocabulary: &Vocabulary) -> Result<Tallies> {
        let mut tallies = Table::ALL.map(|table| vec![0; vocabulary.cells(table)]);
        self.read(|transaction| {
            for entry in transaction.open_table(TALLIES)?.iter()? {
                let (key, count) = entry?;
                let (table, cell) = key.value();
                let slot = tallies
                    .get_mut(usize::from(table))
                    .and_then(|table| table.get_mut(cell as usize));
                *slot.ok_or_else(|| {
                    redb::Error::Corrupted("a tally lies outside the vocabulary".to_owned())
                })? = count.value();
            }
            Ok(())
        })?;
        Ok(Tallies(tallies))
    }

    /// Saves `state` and drops the raw tallies in one step, so that no epoch is released twice.
    pub fn start_epoch(&self, state: &State) -> Result<()> {
        self.write(|transaction| start_epoch(transaction, state))
    }

    fn read<T>(
        &self,
        look: impl FnOnce(&redb::ReadTransaction) -> Result<T, redb::Error>,
    ) -> Result<T> {
        look(&self.0.begin_read().map_err(Error::storage)?).map_err(Error::storage)
    }

    fn write(
        &self,
        change: impl FnOnce(&redb::WriteTransaction) -> Result<(), redb::Error>,
    ) -> Result<()> {
        let transaction = self.0.begin_write().map_err(Error::storage)?;
        change(&transaction).map_err(Error::storage)?;
        transaction.commit().map_err(Error::storage)
    }
}

fn start_epoch(transaction: &redb::WriteTransaction, state: &State) -> Result<(), redb::Error> {
    transaction.delete_table(TALLIES)?;
    transaction.delete_table(TICKETS)?;
    transaction.open_table(TALLIES)?;
    transaction.open_table(TICKETS)?;
    transaction.open_table(RECORDS)?.insert("state", STATE.encode(state).as_slice())?;
    Ok(())
}
