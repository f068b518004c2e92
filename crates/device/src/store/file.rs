//! A store's file and its lock, or memory in their place.

use std::cmp::Reverse;
use std::fs::{self, File, TryLockError};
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
    /// `None` for a store in memory.
    path: Option<PathBuf>,
    /// On another file, because a rewrite replaces the store's.
    lock: Option<File>,
    /// What the file in place is encrypted with.
    key: Option<Key>,
    disk: Option<Disk>,
}

impl StoreFile {
    /// Where `user`'s store is in `folder`.
    ///
    /// The file is named by a hash, so no name can reach outside the folder, or reach another
    /// user's file on a disk that ignores case.
    pub fn path(folder: &Path, user: &str) -> PathBuf {
        folder.join(hex::encode(codec::digest::<16>([user]))).with_extension("redb")
    }

    /// Whether there is a store at `path`, or a damaged copy to recover one from.
    pub fn exists(path: &Path) -> Result<bool> {
        let exists = |path: &Path| path.try_exists().map_err(Error::io(path));
        Ok(exists(path)? || exists(&damaged_copy(path, 1))?)
    }

    /// The path of every store that [exists](Self::exists) in `folder`.
    pub fn all(folder: &Path) -> Result<Vec<PathBuf>> {
        let mut stores: Vec<_> =
            list(folder)?.into_iter().map(|path| original(&path).unwrap_or(path)).collect();
        stores.retain(|path| path.extension() == Some("redb".as_ref()));
        stores.sort();
        stores.dedup();
        Ok(stores)
    }

    /// Takes the lock on the store at `path`.
    pub fn lock(path: &Path, key: Option<Key>, disk: Option<Disk>) -> Result<Self> {
        let (folder, lock_path) = (folder_of(path), path.with_extension("lock"));
        files::create_private_folder(folder).map_err(Error::io(folder))?;
        let read_only = [ErrorKind::PermissionDenied, ErrorKind::ReadOnlyFilesystem];
        let lock = match files::open_lock(&lock_path) {
            // Where no lock file can be made, no store can be replaced either.
            Err(error) if read_only.contains(&error.kind()) => File::open(&lock_path).ok(),
            lock => Some(lock.map_err(Error::io(&lock_path))?),
        };
        lock.iter().try_for_each(File::try_lock).map_err(|error| match error {
            TryLockError::WouldBlock => Error::Busy,
            TryLockError::Error(cause) => Error::io(lock_path)(cause),
        })?;
        Ok(Self { path: Some(path.into()), lock, key, disk })
    }

    pub(super) fn key(&self) -> Option<Key> {
        self.key.clone()
    }

    pub(super) fn is_on_disk(&self) -> bool {
        self.path.is_some()
    }

    /// The existing database, if there is one.
    pub(super) fn open(&self) -> Result<Option<Database>> {
        let Some(path) = &self.path else { return Ok(None) };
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

    /// A copy in memory of the existing database, for when the disk refuses the writes that
    /// opening makes.
    pub(super) fn open_copy(&self) -> Result<Option<Database>> {
        let Some(bytes) = self.path.as_ref().and_then(|path| fs::read(path).ok()) else {
            return Ok(None);
        };
        let copy = Box::new(InMemoryBackend::new());
        let filled = copy.set_len(bytes.len() as u64).and_then(|()| copy.write(0, &bytes));
        filled.map_err(|error| Error::Storage(error.to_string()))?;
        let cipher = Cipher::open(&*copy, self.key.as_ref())?;
        backend::open(copy, cipher).map(Some)
    }

    /// A new database under `key`, which takes the place of the existing one once `fill` has
    /// succeeded.
    pub(super) fn replace(
        &mut self,
        key: Option<Key>,
        fill: impl FnOnce(&Database) -> Result<()>,
    ) -> Result<Database> {
        let Some(path) = &self.path else {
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
            fs::rename(&new, path).map_err(Error::io(path))?;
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
        let Some(path) = &self.path else { return Ok(None) };
        let mut names = (1..).map(|number| damaged_copy(path, number));
        let aside = names.find(|aside| !aside.exists()).expect("numbers do not run out");
        files::rename(path, &aside).map_err(Error::io(path))?;
        Ok(Some(aside))
    }

    /// Whether one has been set aside. It costs the same however many users the folder has.
    pub(super) fn has_damaged_copy(&self) -> bool {
        self.path.as_ref().is_some_and(|path| damaged_copy(path, 1).exists())
    }

    /// The newest first.
    pub(super) fn damaged_copies(&self) -> Result<Vec<PathBuf>> {
        let Some(path) = &self.path else { return Ok(Vec::new()) };
        let mut copies = list(folder_of(path))?;
        copies.retain(|copy| original(copy).is_some_and(|it| it.file_name() == path.file_name()));
        let modified = |copy: &Path| copy.metadata().and_then(|file| file.modified()).ok();
        copies.sort_by_cached_key(|copy| Reverse((modified(copy), copy.clone())));
        Ok(copies)
    }

    /// The pages of a damaged copy. An encrypted store takes nothing that its key does not vouch for.
    pub(super) fn read_damaged(&self, copy: &Path) -> Result<Vec<u8>> {
        let bytes = fs::read(copy).map_err(Error::io(copy))?;
        Ok(if let Some(key) = &self.key { Cipher::salvage(bytes, key) } else { bytes })
    }

    pub(super) fn discard(&self, copies: &[PathBuf]) -> Result<()> {
        let remove = |copy| files::remove(copy).and_then(|()| files::sync_folder_of(copy));
        copies.iter().try_for_each(|copy| remove(copy).map_err(Error::io(copy)))
    }
}

fn damaged_copy(store: &Path, number: u32) -> PathBuf {
    store.with_added_extension(format!("damaged-{number}"))
}

/// The store that this is a damaged copy of, if it is one.
fn original(copy: &Path) -> Option<PathBuf> {
    copy.extension()?.to_str()?.starts_with("damaged-").then(|| copy.with_extension(""))
}

fn folder_of(store: &Path) -> &Path {
    store.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref())
}

fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    match folder.read_dir().and_then(|entries| entries.map(|it| Ok(it?.path())).collect()) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        paths => paths.map_err(Error::io(folder)),
    }
}

impl Drop for StoreFile {
    /// Closing the file would leave the lock with any process that the host has forked.
    fn drop(&mut self) {
        self.lock.iter().for_each(|lock| drop(lock.unlock()));
    }
}
