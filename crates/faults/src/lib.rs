//! A disk that fails on cue, under redb, and what else the tests of durability share.
//!
//! The sweep fails the Nth write, resize or sync, for every N. It also fills the disk there, tears
//! the write, or drops the unsynced writes before it. It covers creating, recording, importing,
//! maintaining, erasing, rekeying, recovering and migrating, plain and encrypted. Since it works
//! under redb, it cannot reorder a rename against the writes before it; the code syncs the file
//! before a rename and the folder after.

#[cfg(unix)]
mod postgres;

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use redb::backends::FileBackend;
use redb::{BackendError, StorageBackend};

#[cfg(unix)]
pub use self::postgres::Postgres;

/// What happens at the chosen write, resize or sync.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// It fails, and the next one works.
    Fail,
    /// The disk fills up partway through it, and stays full until [`Faults::heal`].
    Full,
    /// The power goes partway through it.
    Tear,
    /// The power goes, and of the writes since the last sync some are lost and some torn.
    Drop,
}

impl Fault {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::Fail, Self::Full, Self::Tear, Self::Drop];

    /// Whether the process lives on.
    pub fn is_survived(self) -> bool {
        matches!(self, Self::Fail | Self::Full)
    }
}

/// The cue, which all files of one test share.
#[derive(Debug, Clone, Default)]
pub struct Faults(Arc<Mutex<Cue>>);

#[derive(Debug, Default)]
struct Cue {
    /// The fault, and how many operations are still to succeed before it.
    next: Option<(Fault, u64)>,
    struck: Option<Fault>,
    random: Seeded,
}

/// Where, what was there, and what was written.
type Write = (u64, Vec<u8>, Vec<u8>);

/// One file on that disk.
#[derive(Debug)]
pub struct Faulty {
    file: FileBackend,
    faults: Faults,
    unsynced: Mutex<Vec<Write>>,
}

impl Faults {
    /// Lets `after` operations succeed, and then strikes.
    pub fn arm(&self, fault: Fault, after: u64) {
        *self.0.lock() = Cue { next: Some((fault, after)), struck: None, random: Seeded(after) };
    }

    /// Ends any fault that the process survives, and says whether one has struck.
    pub fn heal(&self) -> bool {
        let mut cue = self.0.lock();
        let struck = cue.next.take().is_none();
        cue.struck.take_if(|fault| fault.is_survived());
        struck
    }

    /// Puts a file on this disk.
    pub fn file(&self, file: File) -> Faulty {
        Faulty { file: FileBackend::new(file), faults: self.clone(), unsynced: Mutex::default() }
    }
}

impl Faulty {
    /// Fails if it is time to, leaving the disk as the fault would.
    fn operate(&self, write: Option<(u64, &[u8])>) -> Result<(), BackendError> {
        let cue = &mut *self.faults.0.lock();
        let fault = match &mut cue.next {
            _ if cue.struck.is_some() => return Err(failure()),
            Some((fault, 0)) => *fault,
            next => {
                next.iter_mut().for_each(|(_, left)| *left -= 1);
                return Ok(());
            }
        };
        (cue.next, cue.struck) = (None, Some(fault).filter(|&fault| fault != Fault::Fail));
        if let Some((offset, data)) = write.filter(|_| matches!(fault, Fault::Full | Fault::Tear)) {
            self.file.write(offset, &data[..cue.random.below(data.len())])?;
        } else if fault == Fault::Drop {
            let (unsynced, length) = (self.unsynced.lock(), self.file.len()?);
            let kept =
                || unsynced.iter().filter(|(offset, old, _)| offset + old.len() as u64 <= length);
            kept().rev().try_for_each(|(offset, old, _)| self.file.write(*offset, old))?;
            for (offset, _, new) in kept() {
                let arrived = [0, new.len(), cue.random.below(new.len())][cue.random.below(3)];
                self.file.write(*offset, &new[..arrived])?;
            }
        }
        Err(failure())
    }
}

impl StorageBackend for Faulty {
    fn len(&self) -> Result<u64, BackendError> {
        self.file.len()
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        self.file.read(offset, out)
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        self.operate(None)?;
        self.file.set_len(length)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        self.operate(None)?;
        self.unsynced.lock().clear();
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        self.operate(Some((offset, data)))?;
        let mut old = vec![0; data.len()];
        self.file.read(offset, &mut old)?;
        self.unsynced.lock().push((offset, old, data.to_vec()));
        self.file.write(offset, data)
    }
}

fn failure() -> BackendError {
    io::Error::new(io::ErrorKind::StorageFull, "an injected fault").into()
}

/// The same numbers from the same seed, everywhere and for good: golden files are made with them.
#[derive(Debug, Default)]
pub struct Seeded(pub u64);

impl Seeded {
    /// A number under `bound`, or 0.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (((self.0 >> 32) * bound as u64) >> 32) as usize
    }
}

/// Tries each fault at each operation, or with a `stride` at about one in that many, until `trial`
/// says that the fault came too late to strike. Says how many struck.
pub fn sweep(stride: usize, mut trial: impl FnMut(Fault, u64) -> bool) -> usize {
    let mut random = Seeded(1);
    let points = Fault::ALL.map(|fault| {
        let places = (0..).filter(|_| random.below(stride) == 0);
        places.take_while(|&after| trial(fault, after)).count()
    });
    points.iter().sum()
}

/// Copies a folder's files into another. Nothing may write to it meanwhile.
pub fn copy_files(from: &Path, to: &Path) {
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        fs::write(to.join(entry.file_name()), fs::read(entry.path()).unwrap()).unwrap();
    }
}

/// Copies a server's folder as a backup does, without the open epoch's sums. The server may be running.
pub fn back_up(from: &Path, to: &Path) {
    // While this is held, the server writes no record.
    let lock = File::open(from.join("lock")).unwrap();
    lock.lock().unwrap();
    fs::create_dir_all(to).unwrap();
    for name in fs::read_dir(from).unwrap().map(|entry| entry.unwrap().file_name()) {
        let name = name.to_str().unwrap();
        // A file that ends in `.new` is being written, and is about to be renamed.
        if !(name.starts_with("epoch-") || name.ends_with("lock") || name.ends_with(".new")) {
            fs::copy(from.join(name), to.join(name)).unwrap();
        }
    }
    lock.unlock().unwrap();
}
