//! The files in a server's folder, other than its databases.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use nearlore_protocol::Issuer;

use crate::{Error, Result};

pub(crate) const ISSUER: &str = "enrolment.key";

/// The issuer of a coordinator's invitations, from `enrolment.key` in `folder`.
///
/// A coordinator does not read that file, so it can be moved to the app's back end.
pub fn load_issuer(folder: &Path) -> Result<Issuer> {
    let path = folder.join(ISSUER);
    Ok(Issuer::from_bytes(&fs::read(&path).map_err(Error::io(path))?)?)
}

/// Writes what [`load_issuer`] reads.
pub fn save_issuer(folder: &Path, issuer: &Issuer) -> Result<()> {
    write_secret(&folder.join(ISSUER), issuer.to_bytes())
}

pub(crate) fn read_or_empty(path: &Path) -> Result<Vec<u8>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        bytes => bytes.map_err(Error::io(path)),
    }
}

pub(crate) fn write_secret(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    nearlore_files::write_private(path, bytes).map_err(Error::io(path))
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    nearlore_files::remove(path).map_err(Error::io(path))
}

pub(crate) fn create_folder(path: &Path) -> Result<()> {
    nearlore_files::create_private_folder(path).map_err(Error::io(path))
}
