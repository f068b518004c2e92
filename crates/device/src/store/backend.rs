//! The seam under redb, at which a store is encrypted and tests inject faults.

use std::fs::File;
use std::ops::Bound;
use std::sync::Arc;

use redb::{BackendError, Database, StorageBackend};

use super::cipher::Cipher;
use crate::Result;

/// redb's own default is a gigabyte. Events are read once and then kept in memory.
const CACHE_BYTES: usize = 2 << 20;

/// Turns an open file into what redb reads and writes.
pub type Disk = Arc<dyn Fn(File) -> Box<dyn StorageBackend> + Send + Sync>;

#[derive(Debug)]
struct Backend {
    file: Box<dyn StorageBackend>,
    cipher: Option<Cipher>,
}

/// Opens the database in `file`, or starts one if that is empty.
pub(super) fn open(file: Box<dyn StorageBackend>, cipher: Option<Cipher>) -> Result<Database> {
    let backend = Backend { file, cipher };
    Ok(Database::builder().set_cache_size(CACHE_BYTES).create_with_backend(backend)?)
}

/// The calls that go through the cipher if there is one, and then those that never do.
macro_rules! forward {
    ($($name:ident as $sealed:ident($($arg:ident: $type:ty),*) -> $out:ty;)* --- $($lock:ident -> $held:ty;)*) => {
        $(fn $name(&self, $($arg: $type),*) -> Result<$out, BackendError> {
            match &self.cipher {
                Some(cipher) => cipher.$sealed(&*self.file, $($arg),*),
                None => self.file.$name($($arg),*),
            }
        })*
        $(fn $lock(&self, start: Bound<u64>, end: Bound<u64>) -> Result<$held, BackendError> {
            self.file.$lock(start, end)
        })*
    };
}

impl StorageBackend for Backend {
    forward! {
        len as len() -> u64;
        read as read(offset: u64, out: &mut [u8]) -> ();
        write as write(offset: u64, data: &[u8]) -> ();
        set_len as set_len(length: u64) -> ();
        sync_data as sync() -> ();
        ---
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
