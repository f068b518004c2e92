//! Storage in redb, for one serving process.
//!
//! Each epoch has a file, so that deleting it leaves no sum behind in free pages. The file of
//! records is open only under the lock, so an operator's commands work beside a running server.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::ops::Bound::Unbounded;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use redb::backends::FileBackend;
use redb::{
    Database, ReadableDatabase, ReadableTable, StorageBackend, Table, TableDefinition, TableError,
};

use super::{KEYS, Owner, REVOKED, Records, Rows, Storage};
use crate::{Error, Result, files};

const RECORDS: TableDefinition<&str, &[u8]> = TableDefinition::new("records");
const ROWS: TableDefinition<&[u8], &[u8]> = TableDefinition::new("rows");
/// These records are files of their own, which an operator can read and replace.
const PLAIN: [&str; 2] = [KEYS, REVOKED];
const LOCK_FILE: &str = "lock";
const STAMP_FILE: &str = "stamp";
const CACHE_BYTES: usize = 64 << 20;

/// Opens a database on a file. Tests inject faults here.
pub type Disk =
    Arc<dyn Fn(&redb::Builder, File) -> Result<Database, redb::DatabaseError> + Send + Sync>;

pub(crate) struct Folder {
    path: PathBuf,
    records: PathBuf,
    disk: Option<Disk>,
    epochs: Mutex<BTreeMap<u32, Arc<Database>>>,
}

struct Locked<'a>(&'a Folder);

struct Changes<'a> {
    table: Table<'a, &'static [u8], &'static [u8]>,
    /// Work that only reads need not wait for the disk.
    is_empty: bool,
}

impl Folder {
    pub fn new(path: &Path, owner: Owner, disk: Option<Disk>) -> Self {
        let records = path.join(match owner {
            Owner::Coordinator => "state.redb",
            Owner::Relay => "relay.redb",
        });
        Self { path: path.into(), records, disk, epochs: Mutex::default() }
    }

    pub fn has_records(&self) -> bool {
        self.records.exists() || self.path.join(REVOKED).exists()
    }

    /// Deletes every record and epoch.
    pub fn clear(&self) -> Result<()> {
        self.epochs()?.into_iter().try_for_each(|epoch| self.discard(epoch))?;
        PLAIN.iter().try_for_each(|name| files::remove(&self.path.join(name)))?;
        files::remove(&self.records)
    }

    /// The file of records. The caller must hold the lock.
    pub fn records(&self) -> Result<Database> {
        self.open(&self.records)
    }

    pub fn epoch(&self, epoch: u32, create: bool) -> Result<Option<Arc<Database>>> {
        let (mut epochs, path) = (self.epochs.lock(), self.epoch_path(epoch));
        if !epochs.contains_key(&epoch) && (create || path.exists()) {
            epochs.insert(epoch, self.open(&path)?.into());
        }
        Ok(epochs.get(&epoch).cloned())
    }

    fn epoch_path(&self, epoch: u32) -> PathBuf {
        self.path.join(format!("epoch-{epoch}.redb"))
    }

    fn open(&self, path: &Path) -> Result<Database> {
        let mut builder = Database::builder();
        builder.set_cache_size(CACHE_BYTES);
        // A new one is made aside, since redb cannot open a file whose creation was cut short.
        let new = (!path.exists()).then(|| path.with_added_extension("new"));
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(new.is_some())
            .open(new.as_deref().unwrap_or(path));
        let file = file.map_err(Error::io(path))?;
        let database = match &self.disk {
            Some(disk) => disk(&builder, file),
            None => builder.create_with_backend(FileBackend::new(file)),
        };
        let database = database.map_err(Error::storage)?;
        new.map_or(Ok(()), |new| nearlore_files::rename(&new, path)).map_err(Error::io(path))?;
        Ok(database)
    }
}

impl Storage for Folder {
    fn stamp(&self) -> Result<Vec<u8>> {
        files::read_or_empty(&self.path.join(STAMP_FILE))
    }

    fn lock(&self, work: &mut dyn FnMut(&mut dyn Records) -> Result<()>) -> Result<()> {
        let path = self.path.join(LOCK_FILE);
        let lock = nearlore_files::open_lock(&path).map_err(Error::io(&path))?;
        lock.lock().map_err(Error::io(&path))?;
        work(&mut Locked(self))
    }

    fn transact(
        &self,
        epoch: u32,
        create: bool,
        work: &mut dyn FnMut(&mut dyn Rows) -> Result<()>,
    ) -> Result<()> {
        let Some(database) = self.epoch(epoch, create)? else {
            return super::Memory::default().transact(epoch, false, work);
        };
        let mut commit = || {
            let transaction = database.begin_write().map_err(Error::storage)?;
            let table = transaction.open_table(ROWS).map_err(Error::storage)?;
            let mut changes = Changes { table, is_empty: true };
            work(&mut changes)?;
            let is_empty = changes.is_empty;
            drop(changes);
            if is_empty { Ok(()) } else { transaction.commit().map_err(Error::storage) }
        };
        commit().inspect_err(|error| {
            // After a failed write redb takes no more until the file is opened again.
            if matches!(error, Error::Storage(_)) {
                self.epochs.lock().remove(&epoch);
            }
        })
    }

    fn row(&self, epoch: u32, key: &[u8]) -> Result<Option<Vec<u8>>> {
        let Some(database) = self.epoch(epoch, false)? else { return Ok(None) };
        let read = || match database.begin_read()?.open_table(ROWS) {
            Err(TableError::TableDoesNotExist(_)) => Ok(None),
            rows => Ok::<_, redb::Error>(rows?.get(key)?.map(|bytes| bytes.value().to_vec())),
        };
        read().map_err(Error::storage)
    }

    fn epochs(&self) -> Result<Vec<u32>> {
        let entries = fs::read_dir(&self.path).map_err(Error::io(&self.path))?.flatten();
        let number = |name: &str| name.strip_prefix("epoch-")?.strip_suffix(".redb")?.parse().ok();
        Ok(entries.filter_map(|entry| number(entry.file_name().to_str()?)).collect())
    }

    fn discard(&self, epoch: u32) -> Result<()> {
        let mut epochs = self.epochs.lock();
        epochs.remove(&epoch);
        files::remove(&self.epoch_path(epoch))
    }

    /// A server keeps the open epoch's file locked. None is read, since a backup's may be torn.
    fn check_stopped(&self) -> Result<()> {
        for path in self.epochs()?.into_iter().map(|epoch| self.epoch_path(epoch)) {
            let file = File::options().read(true).write(true).open(&path);
            let file = FileBackend::new(file.map_err(Error::io(&path))?);
            let is_free = file.try_lock_range(Unbounded, Unbounded);
            let is_free = file.close().and(is_free).map_err(|it| Error::Storage(it.to_string()))?;
            is_free.then_some(()).ok_or(Error::Running)?;
        }
        Ok(())
    }
}

impl Records for Locked<'_> {
    fn get(&mut self, name: &str) -> Result<Vec<u8>> {
        if PLAIN.contains(&name) {
            return files::read_or_empty(&self.0.path.join(name));
        } else if !self.0.records.exists() {
            return Ok(Vec::new());
        }
        let database = self.0.records()?;
        let read = || match database.begin_read()?.open_table(RECORDS) {
            Err(TableError::TableDoesNotExist(_)) => Ok(None),
            records => Ok::<_, redb::Error>(records?.get(name)?.map(|it| it.value().to_vec())),
        };
        Ok(read().map_err(Error::storage)?.unwrap_or_default())
    }

    fn put(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        // First, so that no kill can leave a changed record under an old stamp.
        let stamp = self.0.path.join(STAMP_FILE);
        fs::write(&stamp, rand::random::<[u8; 16]>()).map_err(Error::io(&stamp))?;
        if PLAIN.contains(&name) {
            return files::write_secret(&self.0.path.join(name), bytes);
        }
        let database = self.0.records()?;
        let write = || {
            let transaction = database.begin_write()?;
            let mut records = transaction.open_table(RECORDS)?;
            if bytes.is_empty() { records.remove(name) } else { records.insert(name, bytes) }?;
            drop(records);
            Ok::<_, redb::Error>(transaction.commit()?)
        };
        write().map_err(Error::storage)
    }
}

impl Rows for Changes<'_> {
    fn get(&mut self, key: &[u8]) -> Result<Option<Vec<u8>>> {
        let found = self.table.get(key).map_err(Error::storage)?;
        Ok(found.map(|bytes| bytes.value().to_vec()))
    }

    fn put(&mut self, key: &[u8], bytes: &[u8]) -> Result<()> {
        self.is_empty = false;
        self.table.insert(key, bytes).map(drop).map_err(Error::storage)
    }

    fn delete(&mut self, key: &[u8]) -> Result<()> {
        self.is_empty = false;
        self.table.remove(key).map(drop).map_err(Error::storage)
    }

    fn range(&mut self, start: &[u8], end: &[u8], most: u32) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        let rows = self.table.range(start..end).map_err(Error::storage)?;
        let rows = rows.map(|row| row.map(|(k, v)| (k.value().to_vec(), v.value().to_vec())));
        rows.take(most as usize).collect::<Result<_, _>>().map_err(Error::storage)
    }
}
