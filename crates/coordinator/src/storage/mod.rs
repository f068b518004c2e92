//! Where a server keeps things: in a folder, in PostgreSQL, or in memory.
//!
//! A few *records* outlast epochs. Each epoch has *rows* of its own, which are deleted together.
//! Writers take turns, so a server's logic is the same for one process as for many.

mod folder;
mod memory;
mod postgres;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nearlore_protocol::codec;
use parking_lot::RwLock;

pub use self::folder::Disk;
pub(crate) use self::folder::Folder;
pub(crate) use self::memory::Memory;
use self::postgres::Postgres;
use crate::{Error, Result, files};

/// The record of where a server stands.
pub(crate) const STATE: &str = "state";
/// The record of a coordinator's secret keys.
pub(crate) const KEYS: &str = "coordinator.key";
/// The record of revoked tokens.
pub(crate) const REVOKED: &str = "revoked.txt";
/// In a database, the digest of the records that were moved there.
const MOVED: &str = "moved";
/// Marks a folder whose server lives in a database, so that the folder cannot start a second one.
const IN_DATABASE: &str = "in-database";

/// A server's folder, and the database that it uses instead of the files there, if any.
#[derive(Clone)]
#[must_use]
pub struct Location {
    pub(crate) folder: PathBuf,
    database: Option<String>,
    disk: Option<Disk>,
}

/// Which server's storage it is.
#[derive(Clone, Copy)]
pub(crate) enum Owner {
    Coordinator,
    Relay,
}

pub(crate) trait Storage: Send + Sync {
    /// Changes whenever a record does. It is cheap to read.
    fn stamp(&self) -> Result<Vec<u8>>;
    /// Runs `work` while no other process can read or write a record. It may use the epochs.
    fn lock(&self, work: &mut dyn FnMut(&mut dyn Records) -> Result<()>) -> Result<()>;
    /// Makes all of `work`'s changes durably, or none. Only with `create` does an epoch that is
    /// not there get files.
    fn transact(
        &self,
        epoch: u32,
        create: bool,
        work: &mut dyn FnMut(&mut dyn Rows) -> Result<()>,
    ) -> Result<()>;
    /// One row, without waiting for a writer.
    fn row(&self, epoch: u32, key: &[u8]) -> Result<Option<Vec<u8>>>;
    /// The epochs that it holds.
    fn epochs(&self) -> Result<Vec<u32>>;
    fn discard(&self, epoch: u32) -> Result<()>;
    /// Fails with [`Error::Running`] if a server has it open.
    fn check_stopped(&self) -> Result<()>;
}

/// Each record is replaced whole. One that is missing is empty.
pub(crate) trait Records {
    fn get(&mut self, name: &str) -> Result<Vec<u8>>;
    fn put(&mut self, name: &str, bytes: &[u8]) -> Result<()>;
}

pub(crate) trait Rows {
    fn get(&mut self, key: &[u8]) -> Result<Option<Vec<u8>>>;
    fn put(&mut self, key: &[u8], bytes: &[u8]) -> Result<()>;
    fn delete(&mut self, key: &[u8]) -> Result<()>;
    /// The first keys and values from `start`, and before `end`.
    fn range(&mut self, start: &[u8], end: &[u8], most: u32) -> Result<Vec<(Vec<u8>, Vec<u8>)>>;
}

/// What a process has made of the records, kept until any process changes them.
pub(crate) struct Cached<T>(RwLock<(Vec<u8>, Arc<T>)>);

impl Location {
    /// Keeps the server's state in the PostgreSQL database at this URL, where any number of
    /// processes can share it. A server that the folder holds is moved there, and the database
    /// must then have none.
    pub fn database(self, url: Option<String>) -> Self {
        Self { database: url, ..self }
    }

    /// Whether it has one.
    pub fn has_database(&self) -> bool {
        self.database.is_some()
    }

    /// Puts something between redb and its files. No part of the API.
    #[doc(hidden)]
    pub fn disk(self, disk: Disk) -> Self {
        Self { disk: Some(disk), ..self }
    }

    pub(crate) fn local(&self, owner: Owner) -> Folder {
        Folder::new(&self.folder, owner, self.disk.clone())
    }

    pub(crate) fn is_in_database(&self) -> bool {
        self.folder.join(IN_DATABASE).exists()
    }

    pub(crate) fn open(&self, owner: Owner) -> Result<Arc<dyn Storage>> {
        let folder = self.local(owner);
        let Some(url) = &self.database else {
            let refusal = self.is_in_database().then(|| Error::InDatabase(self.folder.clone()));
            return refusal.map_or(Ok(Arc::new(folder)), Err);
        };
        let database = Postgres::connect(url, owner)?;
        if folder.has_records() && !self.is_in_database() {
            folder.lock(&mut |records| self.move_out(&folder, records, &database))?;
        }
        Ok(Arc::new(database))
    }

    pub(crate) fn mark_if_in_database(&self) -> Result<()> {
        let mark = |_| files::write_secret(&self.folder.join(IN_DATABASE), []);
        self.database.as_ref().map_or(Ok(()), mark)
    }

    /// A kill at any point leaves the server whole in one of the two.
    fn move_out(&self, folder: &Folder, old: &mut dyn Records, new: &dyn Storage) -> Result<()> {
        if self.is_in_database() {
            return Ok(());
        }
        let names = [KEYS, REVOKED, STATE];
        let moving = names.iter().map(|name| old.get(name)).collect::<Result<Vec<_>>>()?;
        let digest = codec::digest::<32>(&moving);
        new.locked(|records| {
            if records.get(MOVED)? == digest {
                // An earlier move was cut short before it could mark the folder.
                return Ok(());
            } else if !records.get(STATE)?.is_empty() {
                return Err(Error::TwoServers(self.folder.clone()));
            }
            for epoch in folder.epochs()? {
                let rows = folder.write(epoch, |rows| rows.range(&[], &[u8::MAX], u32::MAX))?;
                new.discard(epoch)?;
                new.transact(epoch, true, &mut |copy| {
                    rows.iter().try_for_each(|(key, bytes)| copy.put(key, bytes))
                })?;
            }
            names.iter().zip(&moving).try_for_each(|(name, bytes)| records.put(name, bytes))?;
            records.put(MOVED, &digest)
        })?;
        self.mark_if_in_database()?;
        folder.clear()
    }
}

impl<P: AsRef<Path> + ?Sized> From<&P> for Location {
    fn from(folder: &P) -> Self {
        Self { folder: folder.as_ref().into(), database: None, disk: None }
    }
}

/// Leaves out the URL, which may hold a password.
impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Location").field("folder", &self.folder).finish_non_exhaustive()
    }
}

/// The same calls, for work that gives a value.
pub(crate) trait StorageExt: Storage {
    fn locked<T>(&self, work: impl FnOnce(&mut dyn Records) -> Result<T>) -> Result<T> {
        let (mut work, mut value) = (Some(work), None);
        self.lock(&mut |records| {
            value = work.take().map(|work| work(records)).transpose()?;
            Ok(())
        })?;
        Ok(value.expect("work that succeeded has run"))
    }

    fn write<T>(&self, epoch: u32, work: impl FnOnce(&mut dyn Rows) -> Result<T>) -> Result<T> {
        let (mut work, mut value) = (Some(work), None);
        self.transact(epoch, false, &mut |rows| {
            value = work.take().map(|work| work(rows)).transpose()?;
            Ok(())
        })?;
        Ok(value.expect("work that succeeded has run"))
    }

    fn discard_before(&self, open: u32) -> Result<()> {
        let mut closed = self.epochs()?.into_iter().filter(|&epoch| epoch < open);
        closed.try_for_each(|epoch| self.discard(epoch))
    }
}

impl<S: Storage + ?Sized> StorageExt for S {}

impl<T> Cached<T> {
    pub fn load(
        storage: &dyn Storage,
        read: impl FnOnce(&mut dyn Records) -> Result<T>,
    ) -> Result<Self> {
        storage.locked(|records| Ok(Self((storage.stamp()?, read(records)?.into()).into())))
    }

    /// As of now.
    pub fn fresh(
        &self,
        storage: &dyn Storage,
        read: impl FnOnce(&mut dyn Records) -> Result<T>,
    ) -> Result<Arc<T>> {
        let stamp = storage.stamp()?;
        if stamp != self.0.read().0 {
            storage.locked(|records| {
                let stamp = storage.stamp()?;
                // Another thread may have read them while this one waited.
                if stamp != self.0.read().0 {
                    let value = read(records)?.into();
                    *self.0.write() = (stamp, value);
                }
                Ok(())
            })?;
        }
        Ok(self.held())
    }

    /// As of the last look.
    pub fn held(&self) -> Arc<T> {
        self.0.read().1.clone()
    }
}
