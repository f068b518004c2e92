//! File operations that survive a crash, keep other accounts out, and bound what they read.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

/// Replaces a whole file, atomically and durably: a crash leaves the old contents or the new.
///
/// The bytes go first to `PATH.new`, so that the next write clears up after a crash. Writers that
/// may race for one path must therefore hold a lock, such as one on [`open_lock`]'s file.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    write_with(path, |file| file.write_all(bytes.as_ref()))
}

/// Like [`write()`], for contents that `fill` produces piece by piece.
pub fn write_with(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> io::Result<()> {
    write_then_rename(path, File::options(), fill)
}

/// Like [`write()`], for a file that only its owner can read.
pub fn write_private(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    #[allow(unused_mut, reason = "only Unix has a mode to set")]
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    write_then_rename(path, options, |file| file.write_all(bytes.as_ref()))
}

fn write_then_rename(
    path: &Path,
    mut options: OpenOptions,
    fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> io::Result<()> {
    let new = path.with_added_extension("new");
    // A file left by a crash would keep its old permissions.
    remove(&new)?;
    let mut file = BufWriter::new(options.write(true).create_new(true).open(&new)?);
    let written = fill(&mut file).and_then(|()| file.into_inner()?.sync_all());
    // On a full disk, the room that a failed copy takes is needed.
    written.and_then(|()| rename(&new, path)).inspect_err(|_| drop(remove(&new)))
}

/// Moves a file within its folder, atomically and durably. It replaces any file at `to`.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)?;
    sync_folder_of(to)
}

/// Makes a file's name as durable as its contents.
pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    // Only Unix can sync a folder, and only Unix needs to.
    match path.parent().filter(|_| cfg!(unix)) {
        Some(folder) => File::open(Path::new(".").join(folder))?.sync_all(),
        None => Ok(()),
    }
}

/// Creates a folder, and any above it, that only its owner can enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Removes a file that may not exist.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// Opens, or creates, a file that exists only to be locked.
pub fn open_lock(path: &Path) -> io::Result<File> {
    File::options().create(true).truncate(false).write(true).open(path)
}

/// Reads a whole file. One over `limit` bytes fails with [`io::ErrorKind::FileTooLarge`].
pub fn read_within(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    if length <= limit {
        let mut bytes = Vec::with_capacity(length as usize);
        // A pipe or a device has no length to go by, so the read is bounded too.
        if file.take(limit.saturating_add(1)).read_to_end(&mut bytes)? as u64 <= limit {
            return Ok(bytes);
        }
    }
    let message = format!("it is over its limit of {} MiB", limit >> 20);
    Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
}
