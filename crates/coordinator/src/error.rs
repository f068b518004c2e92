use std::{io, net::SocketAddr, path::PathBuf};

use nearlore_protocol::codec::DecodeError;

/// The result of a call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a coordinator could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Error {
    #[error("{} already holds a coordinator; choose another folder", .0.display())]
    Exists(PathBuf),
    #[error("{} holds no coordinator; create one first", .0.display())]
    Missing(PathBuf),
    #[error("the coordinator is in use by another process; stop that first")]
    Busy,
    #[error("the coordinator's state cannot be used: {0}")]
    Format(#[from] DecodeError),
    #[error("the coordinator's state cannot be read or written: {0}")]
    Storage(String),
    #[error("cannot access {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("the certificate or its key cannot be used: {0}")]
    Identity(String),
    #[error("cannot listen on {address}: {cause}; choose another address or port")]
    Listen { address: SocketAddr, cause: io::Error },
}

impl Error {
    /// For `map_err` on an operation with a file.
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }

    pub(crate) fn storage(error: impl Into<redb::Error>) -> Self {
        match error.into() {
            redb::Error::DatabaseAlreadyOpen => Self::Busy,
            other => Self::Storage(other.to_string()),
        }
    }
}
