//! One user's store: a log of events, and a few named records derived from it.

mod claims;
mod events;
mod items;
mod medium;
mod memory;
mod records;
mod sharing;
mod turns;
mod vectors;

use nearlore_core::Event;
use nearlore_protocol::codec::DecodeError;
use redb::{Database, ReadableDatabase, ReadableTable, TableDefinition, WriteTransaction};

pub(crate) use self::claims::StoredClaim;
pub(crate) use self::items::{LocalItems, PersonalPack, StoredItem};
pub(crate) use self::medium::Medium;
pub(crate) use self::records::{Embedded, Erased, Record, Settings, Worded};
pub(crate) use self::sharing::{Ledger, Outbox, Reflection, Sent};
pub(crate) use self::turns::{StoredMove, StoredTurn};
pub(crate) use self::vectors::VectorKey;
use crate::{Error, Result};

/// Events by order of arrival.
const EVENTS: TableDefinition<u64, &[u8]> = TableDefinition::new("events");
/// Each event's place in [`EVENTS`], by id.
const EVENT_IDS: TableDefinition<&str, u64> = TableDefinition::new("event_ids");
/// Each [`Record`] by its name, and the layout's version under [`VERSION_KEY`].
const RECORDS: TableDefinition<&str, &[u8]> = TableDefinition::new("records");

const VERSION_KEY: &str = "version";
const VERSION: u8 = 1;

pub(crate) struct Store {
    // Declared first so that it closes before the medium gives up its lock.
    database: Database,
    medium: Medium,
}

/// Changes that take effect together, durably, or not at all.
pub(crate) struct Writer(WriteTransaction);

impl Store {
    /// Opens the store, or creates it. A damaged one is set aside.
    pub fn open(medium: Medium) -> Result<Self> {
        let opened = match medium.open() {
            Ok(Some(database)) => check_version(&database).map(|()| database),
            Ok(None) => create(&medium, |_| Ok(())),
            Err(error) => Err(error),
        };
        match opened {
            Ok(database) => Ok(Self { database, medium }),
            Err(Error::Damaged { .. }) => Err(Error::Damaged { set_aside: medium.set_aside()? }),
            Err(error) => Err(error),
        }
    }

    /// Every event, in order of arrival.
    pub fn events(&self) -> Result<Vec<Event>> {
        let table = self.database.begin_read()?.open_table(EVENTS)?;
        table.iter()?.map(|entry| Ok(events::decode(entry?.1.value())?)).collect()
    }

    pub fn get<R: Record>(&self) -> Result<Option<R>> {
        let table = self.database.begin_read()?.open_table(RECORDS)?;
        Ok(table.get(R::NAME)?.map(|bytes| R::decode(bytes.value())).transpose()?)
    }

    pub fn write<T>(&self, change: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
        write(&self.database, change)
    }

    /// Replaces the whole store with the records whose names it `keeps`, these `vectors`, and what
    /// `fill` writes. Deleting would leave the old bytes in free pages; this leaves none, and a
    /// crash leaves either the old store or the new.
    pub fn rewrite(
        &mut self,
        keeps: impl Fn(&str) -> bool,
        vectors: &[VectorKey],
        fill: impl FnOnce(&Writer) -> Result<()>,
    ) -> Result<()> {
        self.database = create(&self.medium, |writer| {
            for entry in self.database.begin_read()?.open_table(RECORDS)?.iter()? {
                let (name, bytes) = entry?;
                if keeps(name.value()) {
                    writer.0.open_table(RECORDS)?.insert(name.value(), bytes.value())?;
                }
            }
            let kept = vectors.iter().zip(self.vectors(vectors)?);
            writer.put_vectors(kept.filter_map(|(&key, vector)| Some((key, vector?))))?;
            fill(writer)
        })?;
        Ok(())
    }

    /// Removes the damaged copies that were set aside.
    pub fn discard_set_aside(&self) -> Result<()> {
        self.medium.discard_set_aside()
    }
}

impl Writer {
    /// Appends the events whose ids are new, and returns them.
    pub fn append(&self, events: impl IntoIterator<Item = Event>) -> Result<Vec<Event>> {
        let (mut log, mut ids) = (self.0.open_table(EVENTS)?, self.0.open_table(EVENT_IDS)?);
        let first = log.last()?.map_or(0, |(last, _)| last.value() + 1);
        let mut added = Vec::new();
        for event in events {
            if ids.get(event.id.as_str())?.is_none() {
                let place = first + added.len() as u64;
                ids.insert(event.id.as_str(), place)?;
                log.insert(place, events::encode(&event).as_slice())?;
                added.push(event);
            }
        }
        Ok(added)
    }

    pub fn put<R: Record>(&self, record: &R) -> Result<()> {
        self.0.open_table(RECORDS)?.insert(R::NAME, record.encode().as_slice())?;
        Ok(())
    }

    pub fn remove<R: Record>(&self) -> Result<()> {
        self.0.open_table(RECORDS)?.remove(R::NAME)?;
        Ok(())
    }
}

fn write<T>(database: &Database, change: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
    let mut transaction = database.begin_write()?;
    // Phones kill apps without warning. Without this, the next open would walk the whole file.
    transaction.set_quick_repair(true);
    let writer = Writer(transaction);
    let result = change(&writer)?;
    writer.0.commit()?;
    Ok(result)
}

/// Builds a store aside and then moves it into place, so that one in place is always whole.
fn create(medium: &Medium, fill: impl FnOnce(&Writer) -> Result<()>) -> Result<Database> {
    medium.replace(|database| {
        write(database, |writer| {
            writer.0.open_table(RECORDS)?.insert(VERSION_KEY, [VERSION].as_slice())?;
            writer.append([])?;
            fill(writer)
        })
    })
}

/// A change of layout adds its migration here, as a [`Store::rewrite`] from the older version.
fn check_version(database: &Database) -> Result<()> {
    let table = database.begin_read()?.open_table(RECORDS)?;
    match table.get(VERSION_KEY)?.as_ref().map(|version| version.value()) {
        Some(&[VERSION]) => Ok(()),
        Some(&[newer]) if newer > VERSION => Err(Error::NewerStore),
        _ => Err(Error::Damaged { set_aside: None }),
    }
}

impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        match error {
            DecodeError::Version { found, supported, .. } if found > supported => Self::NewerStore,
            _ => Self::Damaged { set_aside: None },
        }
    }
}

fn from_redb(error: redb::Error) -> Error {
    use std::io::ErrorKind::{InvalidData, UnexpectedEof};

    use redb::Error::{Corrupted, DatabaseAlreadyOpen, Io, TableDoesNotExist, TableTypeMismatch};
    match error {
        DatabaseAlreadyOpen => Error::Busy,
        Corrupted(_) | TableDoesNotExist(_) | TableTypeMismatch(_) => {
            Error::Damaged { set_aside: None }
        }
        Io(cause) if matches!(cause.kind(), InvalidData | UnexpectedEof) => {
            Error::Damaged { set_aside: None }
        }
        other => Error::Storage(other.to_string()),
    }
}

macro_rules! from_redb {
    ($($error:ident),*) => {$(
        #[doc(hidden)]
        impl From<redb::$error> for Error {
            fn from(error: redb::$error) -> Self {
                from_redb(error.into())
            }
        }
    )*};
}

from_redb!(CommitError, DatabaseError, StorageError, TableError, TransactionError);
