//! One user's store: a log of events, and a few named records derived from it.
//!
//! A store is one redb file, `DIGEST.redb`, named by a digest of the user's name. `DIGEST.lock` is
//! locked while it is open, and `DIGEST.redb.damaged-N` is a damaged copy that was set aside.
//!
//! | table | key | value |
//! | --- | --- | --- |
//! | `events` | order of arrival | an event, as `events.rs` lays it out |
//! | `event_ids` | the event's id | its place in `events` |
//! | `tasks` | a task's name, and a place in `events` | nothing |
//! | `records` | a name | one of those in `records.rs`; under `version`, the layout's version as one byte |
//! | `vectors` | a digest of an embedder's id and a text | the text's vector, one signed byte a dimension |
//!
//! To change the layout, raise its version and add a step to `migrate`. A new kind of event needs
//! that too, so that an older build refuses the store as newer and does not take it for damaged.
//! Actions, sources, features and other kinds are stored by name, so adding one needs no migration.
//! A migration writes the store anew and renames it into place. The golden files are in
//! `tests/device/golden`.

mod attempts;
mod backend;
mod check;
mod checksum;
mod cipher;
mod claims;
mod errors;
mod events;
mod file;
mod items;
mod memory;
mod pages;
mod records;
mod recovery;
mod salvage;
mod scan;
mod sharing;
mod tasks;
mod time;
mod turns;
mod vectors;
mod verifier;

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
use self::records::Recoveries;
pub(crate) use self::records::{Embedded, Record, Recovery, Settings, Worded};
pub(crate) use self::sharing::{Domain, Domains, Ledger, Outbox, Reported, Sent, StoredSnapshot};
pub use self::sharing::{LedgerEntry, SentShare, UploadOutcome};
pub(crate) use self::tasks::StoredTaskEntry;
pub(crate) use self::time::{Latest, Replay};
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
const VERSION: u8 = 6;

pub(crate) struct Store {
    /// `None` after a failure, until it can be opened again. Declared first so that it closes
    /// before the file gives up its lock.
    database: Option<Database>,
    file: StoreFile,
    /// Why the disk refused writes at opening. The database is then a copy in memory, only to be read.
    refusal: Option<String>,
}

/// Changes that take effect together, durably, or not at all.
pub(crate) struct Writer(WriteTransaction);

impl Store {
    /// Opens the store, or creates it. An older one is migrated. A damaged one is set aside and
    /// recovered, and the error says so.
    pub fn open(file: StoreFile) -> Result<Self> {
        let mut store = Self { database: None, file, refusal: None };
        store.load(false).map(|()| store)
    }

    /// Opens the file again, and checks all of it. After any failure of the disk or any damage, redb
    /// refuses all work until then.
    pub fn reopen(&mut self) -> Result<()> {
        if self.file.is_on_disk() { self.load(true) } else { Ok(()) }
    }

    fn load(&mut self, checks: bool) -> Result<()> {
        (self.database, self.refusal) = (None, None);
        let loaded = match self.load_from_disk(checks) {
            Err(error @ (Error::Storage(_) | Error::Io { .. })) => self.load_read_only(error),
            loaded => loaded,
        };
        loaded.inspect_err(|_| self.database = None)
    }

    fn load_from_disk(&mut self, checks: bool) -> Result<()> {
        match self.open_or_create(checks) {
            Err(Error::Damaged { .. }) => {
                self.database = None;
                let set_aside = self.file.set_aside()?;
                self.open_or_create(false).and(Err(Error::Damaged { set_aside }))
            }
            opened => opened,
        }
    }

    fn open_or_create(&mut self, checks: bool) -> Result<()> {
        self.database = Some(match self.file.open()? {
            Some(database) => database,
            None => create(self.file.key(), &mut self.file, |_| Ok(()))?,
        });
        if self.migrate()? {
            // The copy has this layout's version and tables, and a checksum on each event and record.
            self.copy_under(self.file.key())?;
        }
        if checks && !self.check_pages().and_then(|_| self.check_contents())?.is_empty() {
            return Err(Error::DAMAGED);
        }
        if checks || self.file.has_damaged_copy() { self.recover_copies() } else { Ok(()) }
    }

    fn load_read_only(&mut self, refusal: Error) -> Result<()> {
        self.database = None;
        let Some(database) = self.file.open_copy()? else { return Err(refusal) };
        self.database = Some(database);
        self.migrate()?;
        self.recover_copies()?;
        self.refusal = Some(match refusal {
            Error::Storage(cause) => cause,
            other => other.to_string(),
        });
        Ok(())
    }

    /// Makes an older store readable, and says whether it is one.
    fn migrate(&self) -> Result<bool> {
        let version =
            self.read()?.open_table(RECORDS)?.get(VERSION_KEY)?.map(|it| it.value().to_vec());
        match version.as_deref() {
            Some(&[VERSION]) => return Ok(false),
            // Layout 1 lacks the table of tasks. Layouts 3 and 5 only add kinds of what is stored.
            Some(&[1]) => self.write(Writer::add_tables)?,
            Some(&[2..=5]) => {}
            Some(&[newer]) if newer > VERSION => return Err(Error::NewerStore),
            _ => return Err(Error::DAMAGED),
        }
        self.upgrade_sharing().map(|()| true)
    }

    /// Every event, in order of arrival.
    pub fn events(&self) -> Result<Vec<Event>> {
        self.scan(Some)
    }

    /// The event that arrived last.
    pub fn last_event(&self) -> Result<Option<Event>> {
        let table = self.read()?.open_table(EVENTS)?;
        table.last()?.map(|(place, stored)| read_event(place.value(), stored.value())).transpose()
    }

    /// A task's events from the place `from` on, in order of arrival, and the place after them.
    pub fn task_events(&self, task: &TaskId, from: u64) -> Result<(Vec<Event>, u64)> {
        let transaction = self.read()?;
        let (log, index) = (transaction.open_table(EVENTS)?, transaction.open_table(TASKS)?);
        let (mut found, mut next) = (Vec::new(), from);
        for entry in index.range((task.as_str(), from)..=(task.as_str(), u64::MAX))? {
            let place = entry?.0.value().1;
            found.push(read_event(place, log.get(place)?.ok_or(Error::DAMAGED)?.value())?);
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
        let Some(stored) = table.get(R::NAME)? else { return Ok(None) };
        Ok(Some(R::decode(checksum::strip(R::NAME.as_bytes(), stored.value()))?))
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
        self.writable()?;
        write(self.database()?, change)
    }

    /// Fails if the store is open only for reading.
    pub fn writable(&self) -> Result<()> {
        self.refusal.clone().map_or(Ok(()), |cause| Err(Error::Storage(cause)))
    }

    /// Replaces the whole store with the records whose names it `keeps`, these `vectors`, and what
    /// `fill` writes. Deleting would leave the old bytes in free pages; this leaves none, and a
    /// crash leaves either the old store or the new. Damaged copies have old bytes too, and go.
    pub fn rewrite(
        &mut self,
        keeps: impl Fn(&str) -> bool,
        vectors: &[VectorKey],
        fill: impl FnOnce(&Writer) -> Result<()>,
    ) -> Result<()> {
        self.discard_set_aside()?;
        self.rewrite_under(self.file.key(), keeps, vectors, fill)
    }

    /// Writes the whole store anew under another key, or under none.
    pub fn rekey(&mut self, key: Option<Key>) -> Result<()> {
        self.discard_set_aside()?;
        self.copy_under(key)
    }

    fn copy_under(&mut self, key: Option<Key>) -> Result<()> {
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
        self.writable()?;
        let (records, kept) = (self.read()?.open_table(RECORDS)?, self.vectors(vectors)?);
        let old = &mut self.database;
        let database = create(key, &mut self.file, move |writer| {
            for entry in records.iter()? {
                let (name, stored) = entry?;
                let name = name.value();
                if name != VERSION_KEY && (keeps(name) || name == Recoveries::NAME) {
                    let value = checksum::strip(name.as_bytes(), stored.value());
                    writer.put_bytes(name, value.to_vec())?;
                }
            }
            let kept = vectors.iter().zip(kept).filter_map(|(&key, vector)| Some((key, vector?)));
            writer.put_vectors(kept)?;
            fill(writer)?;
            // On Windows, not every file system can rename over an open file.
            drop((records, old.take()));
            Ok(())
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
}

impl Writer {
    /// Makes the tables that are missing.
    fn add_tables(&self) -> Result<()> {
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
                log.insert(place, stored_event(place, &event).as_slice())?;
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
        self.0.open_table(EVENTS)?.insert(place, stored_event(place, event).as_slice())?;
        Ok(())
    }

    pub fn put<R: Record>(&self, record: &R) -> Result<()> {
        self.put_bytes(R::NAME, record.encode())
    }

    fn put_bytes(&self, name: &str, value: Vec<u8>) -> Result<()> {
        let stored = checksum::append(name.as_bytes(), value);
        self.0.open_table(RECORDS)?.insert(name, stored.as_slice())?;
        Ok(())
    }

    pub fn remove<R: Record>(&self) -> Result<()> {
        self.0.open_table(RECORDS)?.remove(R::NAME)?;
        Ok(())
    }
}

fn stored_event(place: u64, event: &Event) -> Vec<u8> {
    checksum::append(&place.to_le_bytes(), events::encode(event))
}

fn read_event(place: u64, stored: &[u8]) -> Result<Event> {
    Ok(events::decode(checksum::strip(&place.to_le_bytes(), stored))?)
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
        write(database, |writer| {
            writer.0.open_table(RECORDS)?.insert(VERSION_KEY, [VERSION].as_slice())?;
            writer.add_tables().and_then(|()| fill(writer))
        })
    })
}
