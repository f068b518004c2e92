//! File operations that must survive a crash, and keep other accounts out.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

/// Creates a folder, and any above it, that only its owner can enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Puts `new` in the place of `path`, atomically and durably.
pub(crate) fn replace(new: &Path, path: &Path) -> io::Result<()> {
    fs::rename(new, path)?;
    sync_folder_of(path)
}

/// Makes a file's name as durable as its contents.
pub(crate) fn sync_folder_of(path: &Path) -> io::Result<()> {
    // Only Unix can sync a folder, and only Unix needs to.
    match path.parent().filter(|_| cfg!(unix)) {
        Some(folder) => File::open(Path::new(".").join(folder))?.sync_all(),
        None => Ok(()),
    }
}

/// Removes a file that may not exist.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// Opens, or creates, a file that exists only to be locked.
pub(crate) fn open_lock(path: &Path) -> io::Result<File> {
    File::options().create(true).truncate(false).write(true).open(path)
}

/// A whole file, unless it is over `limit` bytes.
pub fn read_within(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    // A pipe or a device has no length to go by.
    if file.metadata()?.len() > limit
        || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit
    {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is over its limit of {} MiB", limit >> 20),
        ));
    }
    Ok(bytes)
}
