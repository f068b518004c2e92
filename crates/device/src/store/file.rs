//! A store's file and its lock, or memory in their place.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use nearlore_files as files;
use nearlore_protocol::codec;
use redb::backends::{FileBackend, InMemoryBackend};
use redb::{Database, StorageBackend};

use super::backend::{self, Disk};
use super::cipher::{Cipher, Key};
use crate::{Error, Result};

/// The default is a store in memory.
#[derive(Default)]
pub(crate) struct StoreFile {
    /// The store's file, and a lock on another, because a rewrite replaces the store's. `None`
    /// for a store in memory.
    place: Option<(PathBuf, File)>,
    /// What the file in place is encrypted with.
    key: Option<Key>,
    disk: Option<Disk>,
}

impl StoreFile {
    /// Takes the lock on `user`'s file in `folder`.
    ///
    /// The file is named by a hash, so no name can reach outside the folder, or reach another
    /// user's file on a disk that ignores case.
    pub fn lock(folder: &Path, user: &str, key: Option<Key>, disk: Option<Disk>) -> Result<Self> {
        files::create_private_folder(folder).map_err(Error::io(folder))?;
        let name = hex::encode(codec::digest::<16>([user]));
        let lock_path = folder.join(format!("{name}.lock"));
        let lock = files::open_lock(&lock_path).map_err(Error::io(&lock_path))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Busy,
            TryLockError::Error(cause) => Error::io(lock_path)(cause),
        })?;
        Ok(Self { place: Some((folder.join(format!("{name}.redb")), lock)), key, disk })
    }

    pub(super) fn key(&self) -> Option<Key> {
        self.key.clone()
    }

    pub(super) fn is_on_disk(&self) -> bool {
        self.place.is_some()
    }

    /// The existing database, if there is one.
    pub(super) fn open(&self) -> Result<Option<Database>> {
        let Some((path, _)) = &self.place else { return Ok(None) };
        // What an interrupted rewrite left behind may hold events that are erased later.
        let unfinished = path.with_added_extension("new");
        files::remove(&unfinished).map_err(Error::io(unfinished))?;
        let file = match File::options().read(true).write(true).open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => self.backend(opened.map_err(Error::io(path))?),
        };
        let cipher = Cipher::open(&*file, self.key.as_ref())?;
        backend::open(file, cipher).map(Some)
    }

    /// A new database under `key`, which takes the place of the existing one once `fill` has
    /// succeeded.
    pub(super) fn replace(
        &mut self,
        key: Option<Key>,
        fill: impl FnOnce(&Database) -> Result<()>,
    ) -> Result<Database> {
        let Some((path, _)) = &self.place else {
            let database = backend::open(Box::new(InMemoryBackend::new()), None)?;
            return fill(&database).map(|()| database);
        };
        let new = path.with_added_extension("new");
        let build = || {
            let file =
                File::options().read(true).write(true).create(true).truncate(true).open(&new);
            let file = self.backend(file.map_err(Error::io(&new))?);
            let cipher = key.as_ref().map(|key| Cipher::create(&*file, key)).transpose()?;
            let database = backend::open(file, cipher)?;
            fill(&database)?;
            std::fs::rename(&new, path).map_err(Error::io(path))?;
            Ok(database)
        };
        // On a full disk, the room that a failed copy takes is needed.
        let database = build().inspect_err(|_: &Error| drop(files::remove(&new)))?;
        self.key = key;
        files::sync_folder_of(path).map_err(Error::io(path))?;
        Ok(database)
    }

    fn backend(&self, file: File) -> Box<dyn StorageBackend> {
        match &self.disk {
            Some(disk) => disk(file),
            None => Box::new(FileBackend::new(file)),
        }
    }

    /// Moves a damaged database out of the way, and says where to.
    pub(super) fn set_aside(&self) -> Result<Option<PathBuf>> {
        let Some((path, _)) = &self.place else { return Ok(None) };
        let mut names = (1..).map(|number| path.with_added_extension(format!("damaged-{number}")));
        let aside = names.find(|aside| !aside.exists()).expect("numbers do not run out");
        files::rename(path, &aside).map_err(Error::io(path))?;
        Ok(Some(aside))
    }

    pub(super) fn discard_set_aside(&self) -> Result<()> {
        let Some((path, _)) = &self.place else { return Ok(()) };
        let folder = path.parent().expect("the path was made by joining");
        for entry in folder.read_dir().map_err(Error::io(folder))? {
            let other = entry.map_err(Error::io(folder))?.path();
            if other.file_stem() == path.file_name() {
                files::remove(&other).map_err(Error::io(&other))?;
            }
        }
        Ok(())
    }
}

impl Drop for StoreFile {
    /// Closing the file would leave the lock with any process that the host has forked.
    fn drop(&mut self) {
        self.place.iter().for_each(|(_, lock)| drop(lock.unlock()));
    }
}
