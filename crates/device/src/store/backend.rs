//! The seam under redb, at which a store is verified and encrypted, and tests inject faults.

use std::fs::File;
use std::ops::Bound;
use std::sync::Arc;

use redb::{BackendError, Database, StorageBackend};

use super::cipher::Cipher;
use super::pages::{self, HEADER};
use super::verifier::Verifier;
use crate::Result;

/// redb's own default is a gigabyte. Events are read once and then kept in memory.
const CACHE_BYTES: usize = 2 << 20;

/// Turns an open file into what redb reads and writes.
pub type Disk = Arc<dyn Fn(File) -> Box<dyn StorageBackend> + Send + Sync>;

#[derive(Debug)]
struct Backend {
    file: Box<dyn StorageBackend>,
    cipher: Option<Cipher>,
    verifier: Verifier,
}

/// Opens the database in `file`, or starts one if that is empty.
pub(super) fn open(file: Box<dyn StorageBackend>, cipher: Option<Cipher>) -> Result<Database> {
    let (backend, mut header) =
        (Backend { file, cipher, verifier: Verifier::default() }, [0; HEADER]);
    // After a kill, redb takes the file's length on trust, though the file may have been cut since.
    let is_short = backend.len().is_ok_and(|length| {
        length > 0
            && backend.read(0, &mut header).is_ok()
            && pages::stated_length(&header).is_none_or(|stated| length < stated)
    });
    let mut builder = Database::builder();
    builder.set_cache_size(CACHE_BYTES).set_check_integrity_on_open(is_short);
    Ok(builder.create_with_backend(backend)?)
}

/// A call that goes through the cipher if there is one.
macro_rules! through_cipher {
    ($backend:ident.$name:ident($($arg:ident),*)) => {
        match &$backend.cipher {
            Some(cipher) => cipher.$name(&*$backend.file, $($arg),*),
            None => $backend.file.$name($($arg),*),
        }
    };
}

macro_rules! forward_locks {
    ($($lock:ident -> $held:ty;)*) => {
        $(fn $lock(&self, start: Bound<u64>, end: Bound<u64>) -> Result<$held, BackendError> {
            self.file.$lock(start, end)
        })*
    };
}

impl StorageBackend for Backend {
    fn len(&self) -> Result<u64, BackendError> {
        through_cipher!(self.len())
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        through_cipher!(self.read(offset, out))?;
        Ok(self.verifier.after_read(offset, out)?)
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.verifier.before_write(offset, data);
        through_cipher!(self.write(offset, data))
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        through_cipher!(self.set_len(length))
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        through_cipher!(self.sync_data())
    }

    forward_locks! {
        try_lock_range -> bool;
        try_lock_shared_range -> bool;
        lock_range -> ();
        lock_shared_range -> ();
        unlock_range -> ();
        query_lock_range -> bool;
    }

    fn close(&self) -> Result<(), BackendError> {
        self.file.close()
    }
}
