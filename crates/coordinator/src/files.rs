//! The files in a server's folder, other than its databases.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use nearlore_protocol::{Issuer, TokenId};

use crate::{Error, Result};

pub(crate) const SECRET_KEYS: &str = "coordinator.key";
pub(crate) const ISSUER: &str = "enrolment.key";
/// One token id a line. A text file, so that it can be changed while a server holds its database.
const REVOKED: &str = "revoked.txt";

/// The issuer of a coordinator's invitations, from `enrolment.key` in `folder`.
///
/// A coordinator does not read that file, so it can be moved to the app's back end.
pub fn load_issuer(folder: &Path) -> Result<Issuer> {
    Ok(Issuer::from_bytes(&read(&folder.join(ISSUER))?)?)
}

/// Adds a token to those that the coordinator or the relay in `folder` refuses. One that is
/// serving does so from its next [`Service::reload`](crate::Service::reload).
pub fn revoke(folder: &Path, token: TokenId) -> Result<()> {
    let path = folder.join(REVOKED);
    let append = || {
        let mut file = File::options().create(true).append(true).open(&path)?;
        file.write_all(format!("\n{token}\n").as_bytes())?;
        file.sync_all()
    };
    append().map_err(Error::io(&path))
}

pub(crate) fn revoked(folder: &Path) -> Result<HashSet<TokenId>> {
    let path = folder.join(REVOKED);
    let text = match fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        text => text.map_err(Error::io(&path))?,
    };
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    lines
        .map(|(line, id)| id.parse().map_err(|_| Error::BadRevocation { path: path.clone(), line }))
        .collect()
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(Error::io(path))
}

pub(crate) fn write_secret(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    nearlore_files::write_private(path, bytes).map_err(Error::io(path))
}

pub(crate) fn create_folder(path: &Path) -> Result<()> {
    nearlore_files::create_private_folder(path).map_err(Error::io(path))
}
