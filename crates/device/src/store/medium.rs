//! Where a store's bytes live.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use nearlore_protocol::codec;
use redb::backends::{FileBackend, InMemoryBackend};
use redb::{Database, StorageBackend};

use crate::{Error, Result, files};

/// redb's own default is a gigabyte. Events are read once and then kept in memory.
const CACHE_BYTES: usize = 2 << 20;

pub(crate) enum Medium {
    File {
        path: PathBuf,
        /// Held on a file of its own, because a rewrite replaces the store's.
        _lock: File,
    },
    Memory,
}

impl Medium {
    /// Takes the lock on `user`'s file in `folder`.
    ///
    /// The file is named by a hash, so no name can reach outside the folder, or reach another
    /// user's file on a disk that ignores case.
    pub fn file(folder: &Path, user: &str) -> Result<Self> {
        files::create_private_folder(folder).map_err(Error::io(folder))?;
        let name = codec::hex(&codec::digest::<16>([user]));
        let lock_path = folder.join(format!("{name}.lock"));
        let lock = files::open_lock(&lock_path).map_err(Error::io(&lock_path))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Busy,
            TryLockError::Error(cause) => Error::io(lock_path)(cause),
        })?;
        Ok(Self::File { path: folder.join(format!("{name}.redb")), _lock: lock })
    }

    /// The existing database, if there is one.
    pub(super) fn open(&self) -> Result<Option<Database>> {
        let Self::File { path, .. } = self else { return Ok(None) };
        // What an interrupted rewrite left behind may hold events that are erased later.
        let unfinished = path.with_added_extension("new");
        files::remove(&unfinished).map_err(Error::io(unfinished))?;
        match File::options().read(true).write(true).open(path) {
            Ok(file) => database(FileBackend::new(file)).map(Some),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::io(path)(cause)),
        }
    }

    /// A new database, which takes the place of the existing one once `fill` has succeeded.
    pub(super) fn replace(&self, fill: impl FnOnce(&Database) -> Result<()>) -> Result<Database> {
        let Self::File { path, .. } = self else {
            let database = database(InMemoryBackend::new())?;
            return fill(&database).map(|()| database);
        };
        let new = path.with_added_extension("new");
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(true)
            .open(&new)
            .map_err(Error::io(&new))?;
        let database = database(FileBackend::new(file))?;
        fill(&database)?;
        files::replace(&new, path).map_err(Error::io(path))?;
        Ok(database)
    }

    /// Moves a damaged database out of the way, and says where to.
    pub(super) fn set_aside(&self) -> Result<Option<PathBuf>> {
        let Self::File { path, .. } = self else { return Ok(None) };
        let free = (1..)
            .map(|number| path.with_added_extension(format!("damaged-{number}")))
            .find(|aside| !aside.exists());
        let aside = free.expect("numbers do not run out");
        files::replace(path, &aside).map_err(Error::io(path))?;
        Ok(Some(aside))
    }

    pub(super) fn discard_set_aside(&self) -> Result<()> {
        let Self::File { path, .. } = self else { return Ok(()) };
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

/// Every database is made here, so this is the seam at which a back end can be wrapped, to
/// encrypt it or to inject faults.
fn database(backend: impl StorageBackend) -> Result<Database> {
    Ok(Database::builder().set_cache_size(CACHE_BYTES).create_with_backend(backend)?)
}
