use nearlore_api::{self as api, Code};
use nearlore_device as lore;

/// The result of a call into this crate.
pub type Result<T, E = NearloreError> = std::result::Result<T, E>;

/// Why a call failed: an [`api::Error`] as the kinds of exception that an app can act on. The
/// message names the cause and holds no user text, so it is safe to log.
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
    /// An erasure would no longer do what its preview said. Nothing was changed.
    #[error("{0}")]
    StalePreview(String),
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

impl From<api::Error> for NearloreError {
    fn from(error: api::Error) -> Self {
        let kind = match error.code {
            Code::InvalidInput | Code::TooLarge => Self::InvalidInput,
            Code::NotFound | Code::NoCatalog => Self::NotFound,
            Code::Paused => Self::Paused,
            Code::StalePreview => Self::StalePreview,
            Code::Busy => Self::Busy,
            Code::Closed => Self::Closed,
            Code::WrongKey => Self::WrongKey,
            Code::NewerStore => Self::NewerStore,
            Code::Damaged => Self::Damaged,
            Code::BadFile | Code::NotAHistory => Self::BadFile,
            Code::Storage => Self::Storage,
            Code::Model => Self::Model,
            Code::SharingOff | Code::NotAllowed => Self::NotAllowed,
            Code::Unreachable => Self::Unreachable,
            Code::Refused => Self::Refused,
            _ => Self::Internal,
        };
        kind(error.redacted())
    }
}

impl From<lore::Error> for NearloreError {
    fn from(error: lore::Error) -> Self {
        api::Error::from(error).into()
    }
}

impl From<lore::InvalidInput> for NearloreError {
    fn from(error: lore::InvalidInput) -> Self {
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
