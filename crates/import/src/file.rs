//! From a path to bytes.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

use crate::{Error, MAX_FILE_BYTES};

/// Reads a whole file, unless it is over [`MAX_FILE_BYTES`].
pub fn read_file(path: impl AsRef<Path>) -> Result<Vec<u8>, Error> {
    let path = path.as_ref();
    let failed = |cause: io::Error| match cause.kind() {
        io::ErrorKind::NotFound => Error::NotFound(path.to_owned()),
        _ => Error::Io { path: path.to_owned(), cause },
    };
    let metadata = fs::metadata(path).map_err(failed)?;
    if metadata.is_dir() {
        return Err(Error::Folder(path.to_owned()));
    }
    check_size(metadata.len())?;

    // A pipe reports no size, so the read is bounded too.
    let mut file = File::open(path).map_err(failed)?.take(MAX_FILE_BYTES + 1);
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.read_to_end(&mut bytes).map_err(failed)?;
    check_size(bytes.len() as u64)?;
    Ok(bytes)
}

pub(crate) fn check_size(bytes: u64) -> Result<(), Error> {
    if bytes > MAX_FILE_BYTES { Err(Error::TooLarge) } else { Ok(()) }
}
