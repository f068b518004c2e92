//! File operations that must survive a crash, and keep other accounts out.

use std::fs::{self, File};
use std::io;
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
