use nearlore_device::{self as lore, InvalidInput};

/// The result of a call into this crate.
pub type Result<T, E = NearloreError> = std::result::Result<T, E>;

/// Why a call failed. The message names the cause and holds no user text, so it is safe to log.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, uniffi::Error)]
#[uniffi(flat_error)]
pub enum NearloreError {
    /// A value is malformed or over a limit, or something that the call needs has not been set.
    #[error("{0}")]
    InvalidInput(String),
    /// There is no such item, belief or pack.
    #[error("{0}")]
    NotFound(String),
    /// Recording is paused.
    #[error("{0}")]
    Paused(String),
    /// The store is open elsewhere.
    #[error("{0}")]
    Busy(String),
    /// The device has been closed.
    #[error("{0}")]
    Closed(String),
    /// The store has another key, or none. Nothing was changed.
    #[error("{0}")]
    WrongKey(String),
    /// A newer nearlore wrote the store. Nothing was changed.
    #[error("{0}")]
    NewerStore(String),
    /// The store is damaged.
    #[error("{0}")]
    Damaged(String),
    /// A pack, an export or a tracker cannot be read.
    #[error("{0}")]
    BadFile(String),
    /// The disk failed or is full. The next call tries again.
    #[error("{0}")]
    Storage(String),
    /// A model is missing, too large or failed.
    #[error("{0}")]
    Model(String),
    /// The consent does not allow it.
    #[error("{0}")]
    NotAllowed(String),
    /// The server cannot be reached. Nothing is lost; try again later.
    #[error("{0}")]
    Unreachable(String),
    /// The server refused, or cannot be trusted.
    #[error("{0}")]
    Refused(String),
    /// A fault in nearlore.
    #[error("{0}")]
    Internal(String),
}

impl From<lore::Error> for NearloreError {
    fn from(error: lore::Error) -> Self {
        use lore::Error::*;
        let kind = match error {
            Invalid(_) | NoTracker => Self::InvalidInput,
            UnknownItem | UnknownBelief | UnknownCandidate(_) => Self::NotFound,
            Paused => Self::Paused,
            Busy => Self::Busy,
            Closed => Self::Closed,
            WrongKey | NotEncrypted => Self::WrongKey,
            NewerStore => Self::NewerStore,
            Damaged { .. } => Self::Damaged,
            BadExport { .. } | BadPack { .. } => Self::BadFile,
            Io { .. } | Storage(_) => Self::Storage,
            Model(_) => Self::Model,
            SharingOff | NotInvited | NoRelay => Self::NotAllowed,
            Transport(lore::TransportError::Unreachable(_)) => Self::Unreachable,
            Transport(_) | Equivocation | Refused(_) | BadAnswer(_) => Self::Refused,
            _ => Self::Internal,
        };
        kind(error.to_string())
    }
}

impl From<InvalidInput> for NearloreError {
    fn from(error: InvalidInput) -> Self {
        lore::Error::from(error).into()
    }
}

impl From<lore::model::Error> for NearloreError {
    fn from(error: lore::model::Error) -> Self {
        lore::Error::from(error).into()
    }
}

/// What a host's callback throws. Any other exception is taken for one of these.
#[derive(Debug, Clone, thiserror::Error, uniffi::Error)]
pub enum HostError {
    /// It failed.
    #[error("{reason}")]
    Failed {
        /// Why. It ends up in errors, so it should hold no user text.
        reason: String,
    },
}

impl From<uniffi::UnexpectedUniFFICallbackError> for HostError {
    fn from(_: uniffi::UnexpectedUniFFICallbackError) -> Self {
        // An exception's own message might quote the prompt.
        Self::Failed {
            reason: "the host's callback threw an exception other than HostError".to_owned(),
        }
    }
}
