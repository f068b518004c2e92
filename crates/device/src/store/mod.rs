//! One user's store: a log of events, and a few named records derived from it.

mod attempts;
mod backend;
mod check;
mod cipher;
mod claims;
mod errors;
mod events;
mod file;
mod items;
mod memory;
mod records;
mod sharing;
mod tasks;
mod turns;
mod vectors;

pub(crate) use nearlore_core::merge::Erased;
use nearlore_core::{Event, TaskId};
use redb::{
    Database, ReadTransaction, ReadableDatabase, ReadableTable, TableDefinition, WriteTransaction,
};

pub(crate) use self::attempts::{OpenAttempt, OpenAttempts};
pub use self::backend::Disk;
pub use self::check::read_stored;
pub use self::cipher::Key;
pub(crate) use self::claims::StoredClaim;
pub(crate) use self::events::StoredStatus;
pub(crate) use self::file::StoreFile;
pub(crate) use self::items::{LocalItems, PersonalPack, StoredItem};
pub(crate) use self::records::{Embedded, Record, Settings, Worded};
pub use self::sharing::LedgerEntry;
pub(crate) use self::sharing::{Domain, Domains, Ledger, Outbox, Reflection, Sent};
pub(crate) use self::tasks::StoredTaskEntry;
pub(crate) use self::turns::{StoredMove, StoredTurn};
pub(crate) use self::vectors::VectorKey;
use crate::{Error, Result};

/// Events by order of arrival.
const EVENTS: TableDefinition<u64, &[u8]> = TableDefinition::new("events");
/// Each event's place in [`EVENTS`], by id.
const EVENT_IDS: TableDefinition<&str, u64> = TableDefinition::new("event_ids");
/// The place of each event of each task, so that reading one task costs the same however many
/// others there are.
const TASKS: TableDefinition<(&str, u64), ()> = TableDefinition::new("tasks");
/// Each [`Record`] by its name, and the layout's version under [`VERSION_KEY`].
const RECORDS: TableDefinition<&str, &[u8]> = TableDefinition::new("records");

const VERSION_KEY: &str = "version";
const VERSION: u8 = 3;

pub(crate) struct Store {
    /// `None` after a failure, until it can be opened again. Declared first so that it closes
    /// before the file gives up its lock.
    database: Option<Database>,
    file: StoreFile,
}

/// Changes that take effect together, durably, or not at all.
pub(crate) struct Writer(WriteTransaction);

impl Store {
    /// Opens the store, or creates it. An older one is migrated, and a damaged one is set aside.
    pub fn open(mut file: StoreFile) -> Result<Self> {
        let opened = match file.open() {
            Ok(Some(database)) => migrate(&database).map(|()| database),
            Ok(None) => create(file.key(), &mut file, |_| Ok(())),
            Err(error) => Err(error),
        };
        match opened {
            Ok(database) => Ok(Self { database: Some(database), file }),
            Err(Error::Damaged { .. }) => Err(Error::Damaged { set_aside: file.set_aside()? }),
            Err(error) => Err(error),
        }
    }

    /// Opens the file again. After any failure of the disk, redb refuses all work until then.
    pub fn reopen(&mut self) -> Result<()> {
        if self.file.is_on_disk() {
            self.database = None;
            self.database = self.file.open()?;
        }
        self.database().map(drop)
    }

    /// Every event, in order of arrival.
    pub fn events(&self) -> Result<Vec<Event>> {
        let table = self.read()?.open_table(EVENTS)?;
        table.iter()?.map(|entry| Ok(events::decode(entry?.1.value())?)).collect()
    }

    /// A task's events from the place `from` on, in order of arrival, and the place after them.
    pub fn task_events(&self, task: &TaskId, from: u64) -> Result<(Vec<Event>, u64)> {
        let transaction = self.read()?;
        let (log, index) = (transaction.open_table(EVENTS)?, transaction.open_table(TASKS)?);
        let (mut found, mut next) = (Vec::new(), from);
        for entry in index.range((task.as_str(), from)..=(task.as_str(), u64::MAX))? {
            let place = entry?.0.value().1;
            found.push(events::decode(log.get(place)?.ok_or(Error::DAMAGED)?.value())?);
            next = place + 1;
        }
        Ok((found, next))
    }

    /// The tasks that have events, by name.
    pub fn tasks(&self) -> Result<Vec<TaskId>> {
        let mut tasks: Vec<TaskId> = Vec::new();
        for entry in self.read()?.open_table(TASKS)?.iter()? {
            let key = entry?.0;
            if tasks.last().is_none_or(|last| last.as_str() != key.value().0) {
                tasks.push(key.value().0.parse()?);
            }
        }
        Ok(tasks)
    }

    pub fn get<R: Record>(&self) -> Result<Option<R>> {
        let table = self.read()?.open_table(RECORDS)?;
        Ok(table.get(R::NAME)?.map(|bytes| R::decode(bytes.value())).transpose()?)
    }

    /// A record, or its default if the store has none.
    pub fn get_or_default<R: Record + Default>(&self) -> Result<R> {
        Ok(self.get()?.unwrap_or_default())
    }

    /// Stores one record in a transaction of its own.
    pub fn put<R: Record>(&self, record: &R) -> Result<()> {
        self.write(|writer| writer.put(record))
    }

    pub fn write<T>(&self, change: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
        write(self.database()?, change)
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
        self.rewrite_under(self.file.key(), keeps, vectors, fill)
    }

    /// Writes the whole store anew under another key, or under none.
    pub fn rekey(&mut self, key: Option<Key>) -> Result<()> {
        let (events, vectors) = (self.events()?, Vec::from_iter(self.vector_keys()?));
        self.rewrite_under(key, |_| true, &vectors, |writer| writer.append(events).map(drop))
    }

    fn rewrite_under(
        &mut self,
        key: Option<Key>,
        keeps: impl Fn(&str) -> bool,
        vectors: &[VectorKey],
        fill: impl FnOnce(&Writer) -> Result<()>,
    ) -> Result<()> {
        let (records, kept) = (self.read()?.open_table(RECORDS)?, self.vectors(vectors)?);
        let database = create(key, &mut self.file, move |writer| {
            for entry in records.iter()? {
                let (name, bytes) = entry?;
                if keeps(name.value()) {
                    writer.0.open_table(RECORDS)?.insert(name.value(), bytes.value())?;
                }
            }
            let kept = vectors.iter().zip(kept).filter_map(|(&key, vector)| Some((key, vector?)));
            writer.put_vectors(kept)?;
            fill(writer)
        })?;
        self.database = Some(database);
        Ok(())
    }

    fn database(&self) -> Result<&Database> {
        let closed = || Error::Storage("it could not be opened again after a failure".to_owned());
        self.database.as_ref().ok_or_else(closed)
    }

    fn read(&self) -> Result<ReadTransaction> {
        Ok(self.database()?.begin_read()?)
    }

    /// Removes the damaged copies that were set aside.
    pub fn discard_set_aside(&self) -> Result<()> {
        self.file.discard_set_aside()
    }
}

impl Writer {
    /// Makes the tables that are missing, and marks the store as of this version.
    fn lay_out(&self) -> Result<()> {
        self.0.open_table(RECORDS)?.insert(VERSION_KEY, [VERSION].as_slice())?;
        self.0.open_table(TASKS)?;
        self.append([]).map(drop)
    }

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
                if let Some((task, _)) = event.task() {
                    self.0.open_table(TASKS)?.insert((task.as_str(), place), ())?;
                }
                added.push(event);
            }
        }
        Ok(added)
    }

    /// Overwrites the stored event that has this one's id.
    pub fn replace(&self, event: &Event) -> Result<()> {
        let place = self.0.open_table(EVENT_IDS)?.get(event.id.as_str())?.map(|it| it.value());
        let place = place.ok_or(Error::DAMAGED)?;
        self.0.open_table(EVENTS)?.insert(place, events::encode(event).as_slice())?;
        Ok(())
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
fn create(
    key: Option<Key>,
    file: &mut StoreFile,
    fill: impl FnOnce(&Writer) -> Result<()>,
) -> Result<Database> {
    file.replace(key, |database| {
        write(database, |writer| writer.lay_out().and_then(|()| fill(writer)))
    })
}

/// Brings an older store up to date, in one transaction.
fn migrate(database: &Database) -> Result<()> {
    let records = database.begin_read()?.open_table(RECORDS)?;
    let version = records.get(VERSION_KEY)?.map(|version| version.value().to_vec());
    match version.as_deref() {
        Some(&[VERSION]) => Ok(()),
        // Layout 1 lacks the table of tasks. Layout 3 only adds kinds of claims and of events.
        Some(&[1 | 2]) => write(database, Writer::lay_out),
        Some(&[newer]) if newer > VERSION => Err(Error::NewerStore),
        _ => Err(Error::DAMAGED),
    }
}
