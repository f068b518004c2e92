use std::{io, net::SocketAddr, path::PathBuf};

use nearlore_protocol::{Refusal, TransportError, codec::DecodeError};

/// The result of a call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a coordinator or a relay could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Error {
    #[error("{} already holds a coordinator; choose another folder", .0.display())]
    Exists(PathBuf),
    #[error("{} holds no coordinator; create one first", .0.display())]
    Missing(PathBuf),
    #[error("the folder is in use by another process; stop that first")]
    Busy,
    #[error("the saved state cannot be used: {0}")]
    Format(#[from] DecodeError),
    #[error("the saved state cannot be read or written: {0}")]
    Storage(String),
    #[error("the layout does not fit the vocabulary, or has no items to share")]
    Layout,
    #[error("only node 0 closes an epoch; export this node's tallies and merge them there")]
    IngestNode,
    #[error("the tallies cannot be merged: {0}")]
    Merge(String),
    #[error("line {line} of {} is not a token id; correct or remove it", path.display())]
    BadRevocation { path: PathBuf, line: usize },
    #[error("the invitation is a device's; a relay needs a relay's")]
    NotARelay,
    #[error("a relay's batches must hold at least {smallest} uploads")]
    SmallBatch { smallest: usize },
    #[error(transparent)]
    Transport(#[from] TransportError),
    #[error("the coordinator refused: {0}")]
    Refused(#[from] Refusal),
    #[error("the coordinator cannot be followed: {0}")]
    Upstream(&'static str),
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
