use std::{io, path::PathBuf};

use nearlore_core::{InvalidInput, catalog::FilterError};
use nearlore_protocol::{Refusal, TransportError, codec::DecodeError};

/// The result of a call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. No error holds the user's text, so all are safe to log.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] InvalidInput),
    #[error("the item is not in the catalogue; add it there first")]
    UnknownItem,
    #[error("no current belief has this id; list the beliefs to find it")]
    UnknownBelief,
    #[error("the memory is paused, so this was not recorded; resume it first")]
    Paused,
    #[error("the memory has changed since that preview, so nothing was done; preview it again")]
    StalePreview,
    #[error(transparent)]
    Filter(#[from] FilterError),
    #[error("line {line} of the export {problem}; nothing was imported")]
    BadExport { line: usize, problem: String },
    #[error("cannot use {}: {cause}", path.display())]
    BadPack { path: PathBuf, cause: DecodeError },
    #[error("cannot access {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },

    #[error("this user's store is open elsewhere; close it there and try again")]
    Busy,
    #[error("the device has been closed")]
    Closed,
    #[error("the store is encrypted, and this is not its key; nothing was changed")]
    WrongKey,
    #[error("the store is not encrypted; open it without a key, and then give it one")]
    NotEncrypted,
    #[error("this needs a tracker; open the device with one")]
    NoTracker,
    #[error("the store was written by a newer nearlore; upgrade to open it")]
    NewerStore,
    #[error("the store is damaged{}", set_aside.as_ref().map_or(String::new(), |path| format!(" and has been set aside as {}; what was readable has been recovered, so try again", path.display())))]
    Damaged { set_aside: Option<PathBuf> },
    #[error("the store cannot be read or written ({0}); check the disk's space and permissions")]
    Storage(String),

    #[error(transparent)]
    Model(#[from] nearlore_model::Error),

    #[error("sharing is off; turn it on first")]
    SharingOff,
    #[error("sharing needs a device's invitation; get one from the app's back end")]
    NotInvited,
    #[error(
        "items are shared only through a relay that the app declares independent, with an invitation made for a relay; nothing was sent"
    )]
    NoRelay,
    #[error(
        "the coordinator has signed two versions of one epoch, so devices may be treated differently; stop sharing with it"
    )]
    Equivocation,
    #[error("the coordinator serves another catalogue or task; check the address and the pack")]
    OtherCatalog,
    #[error(transparent)]
    Transport(#[from] TransportError),
    #[error("the server refused: {0}")]
    Refused(#[from] Refusal),
    #[error("the server's answer cannot be used: {0}")]
    BadAnswer(String),
}

/// The call succeeded, but did without a model that failed, or left out a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Warning {
    #[error("the model could not plan the maintenance, so the default rules were used: {0}")]
    Planner(String),
    #[error(
        "the model did not read the message, so only its plainly worded statements count so far: {0}"
    )]
    Reader(String),
    #[error("the embedder failed, so only words were used: {0}")]
    Embedder(String),
    #[error("the model could not weigh the stages, so only past attempts were used: {0}")]
    Stages(String),
    #[error("the list was not reranked: {0}")]
    Reranker(String),
    #[error(
        "a key, token, password or card number was replaced by “[redacted]”, and was not stored"
    )]
    Secret,
    #[error("{0} of the protections and standing instructions did not fit; allow more tokens")]
    ContextCut(usize),
}

impl Error {
    /// Damage that was found with the store still in its place.
    pub(crate) const DAMAGED: Self = Self::Damaged { set_aside: None };

    /// For `map_err` on an operation with a file.
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { path: path.into(), cause }
    }
}
