//! A small layer over redb, and the part of a coordinator's state that outlasts an epoch.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use nearlore_protocol::codec::Format;
use nearlore_protocol::{Epoch, Epsilon, Layout, Vocabulary};
use redb::backends::{FileBackend, InMemoryBackend};
use redb::{
    Database, ReadTransaction, ReadableDatabase, ReadableTable, TableDefinition, WriteTransaction,
};
use serde::{Deserialize, Serialize};

use crate::release::Evidence;
use crate::{Error, Result, Settings};

const RECORDS: TableDefinition<&str, &[u8]> = TableDefinition::new("records");
const SETTINGS: Format<{ 64 << 20 }> = Format::new("coordinator's settings", *b"NLcs", 1);
const STATE: Format<{ 1 << 30 }> = Format::new("coordinator state", *b"NLco", 2);
const CACHE_BYTES: usize = 64 << 20;

/// What changes only when an epoch closes. It holds nothing that could not be published.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct State {
    pub open: Epoch,
    /// When it opened, in seconds since 1970.
    pub opened: u64,
    pub evidence: Evidence,
    /// The last release as it was first published; empty before the first.
    #[serde(with = "serde_bytes")]
    pub snapshot: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct StoredSettings {
    layout: Layout,
    epsilon: Option<Epsilon>,
    items: bool,
    prose: bool,
    consolidate: bool,
}

/// Opens a database on a file. Tests inject faults here.
pub type Disk =
    Arc<dyn Fn(&redb::Builder, File) -> Result<Database, redb::DatabaseError> + Send + Sync>;

pub(crate) struct Store(Database);

impl Store {
    /// Opens or creates the database, in memory if there is no `path`.
    pub fn open(path: Option<&Path>, disk: Option<&Disk>) -> Result<Self> {
        let mut builder = Database::builder();
        builder.set_cache_size(CACHE_BYTES);
        let Some(path) = path else {
            return Ok(Self(
                builder.create_with_backend(InMemoryBackend::new()).map_err(Error::storage)?,
            ));
        };
        // A new one is made aside, since redb cannot open a file whose creation was cut short.
        let new = (!path.exists()).then(|| path.with_added_extension("new"));
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(new.is_some())
            .open(new.as_deref().unwrap_or(path));
        let file = file.map_err(Error::io(path))?;
        let database = match disk {
            Some(disk) => disk(&builder, file),
            None => builder.create_with_backend(FileBackend::new(file)),
        };
        let database = database.map_err(Error::storage)?;
        new.map_or(Ok(()), |new| nearlore_files::rename(&new, path)).map_err(Error::io(path))?;
        Ok(Self(database))
    }

    pub fn read<T>(
        &self,
        look: impl FnOnce(&ReadTransaction) -> Result<T, redb::Error>,
    ) -> Result<T> {
        look(&self.0.begin_read().map_err(Error::storage)?).map_err(Error::storage)
    }

    /// Makes a change durably, or not at all.
    pub fn write<T>(
        &self,
        change: impl FnOnce(&WriteTransaction) -> Result<T, redb::Error>,
    ) -> Result<T> {
        let transaction = self.0.begin_write().map_err(Error::storage)?;
        let result = change(&transaction).map_err(Error::storage)?;
        transaction.commit().map(|()| result).map_err(Error::storage)
    }

    /// The named record; empty if there is none.
    pub fn record(&self, name: &str) -> Result<Vec<u8>> {
        self.read(|transaction| {
            let records = transaction.open_table(RECORDS)?;
            Ok(records.get(name)?.map(|bytes| bytes.value().to_vec()).unwrap_or_default())
        })
    }

    pub fn put_record(
        transaction: &WriteTransaction,
        name: &str,
        bytes: &[u8],
    ) -> Result<(), redb::Error> {
        transaction.open_table(RECORDS)?.insert(name, bytes)?;
        Ok(())
    }

    pub fn initialise(&self, settings: &Settings, state: &State) -> Result<()> {
        let Settings { vocabulary, layout, epsilon, items, prose, consolidate } = settings.clone();
        let stored = StoredSettings { layout, epsilon, items, prose, consolidate };
        self.write(|transaction| {
            Self::put_record(transaction, "vocabulary", &vocabulary.to_bytes())?;
            Self::put_record(transaction, "settings", &SETTINGS.encode(&stored))?;
            Self::put_record(transaction, "state", &STATE.encode(state))
        })
    }

    pub fn load(&self) -> Result<(Settings, State)> {
        let state = STATE.decode(&self.record("state")?)?;
        let vocabulary = Vocabulary::from_bytes(&self.record("vocabulary")?)?;
        let StoredSettings { layout, epsilon, items, prose, consolidate } =
            SETTINGS.decode(&self.record("settings")?)?;
        if !layout.fits(&vocabulary) {
            return Err(SETTINGS.damaged().into());
        }
        Ok((Settings { vocabulary, layout, epsilon, items, prose, consolidate }, state))
    }

    pub fn save(&self, state: &State) -> Result<()> {
        self.write(|transaction| Self::put_record(transaction, "state", &STATE.encode(state)))
    }
}
