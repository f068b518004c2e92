//! The one error that every route, tool and command gives.

use std::fmt::Display;
use std::path::Path;

use nearlore_device::InvalidInput;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The result of a call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// For programs. A code keeps its meaning; new ones may be added.
    pub code: Code,
    /// For the person who asked. It may quote their input, so it is not for logs.
    pub message: String,
}

/// A kind of failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// A value is missing, malformed or out of range.
    InvalidInput,
    /// A file cannot be read as it is.
    BadFile,
    /// The token is missing or wrong.
    Unauthorized,
    /// The token is another user's, or the request came from another site.
    Forbidden,
    /// There is no such route, item or belief.
    NotFound,
    /// The route takes another method.
    WrongMethod,
    /// The memory is paused.
    Paused,
    /// There are no items yet.
    NoCatalog,
    /// Sharing is off.
    SharingOff,
    /// The request is over a limit, which the message names.
    TooLarge,
    /// The configuration or a file in the home folder needs attention.
    Setup,
    /// The store or the disk failed.
    Storage,
    /// The coordinator, the relay or the daemon cannot be reached, or refused.
    Unreachable,
    /// Another process holds the store. Try again.
    Busy,
    /// A fault in nearlore.
    #[serde(other)]
    Internal,
}

impl Code {
    pub(crate) fn status(self) -> u16 {
        match self {
            Self::InvalidInput | Self::BadFile => 400,
            Self::Unauthorized => 401,
            Self::Forbidden => 403,
            Self::NotFound => 404,
            Self::WrongMethod => 405,
            Self::Paused | Self::NoCatalog | Self::SharingOff => 409,
            Self::TooLarge => 413,
            Self::Setup | Self::Storage | Self::Internal => 500,
            Self::Unreachable => 502,
            Self::Busy => 503,
        }
    }

    pub(crate) fn because(self, message: impl Display) -> Error {
        Error { code: self, message: message.to_string() }
    }
}

impl Error {
    /// For `map_err` on an operation with a file of the home folder.
    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Code::Storage.because(format!("cannot access {}: {cause}", path.display()))
    }
}

impl From<InvalidInput> for Error {
    fn from(error: InvalidInput) -> Self {
        let too_large = matches!(error, InvalidInput::TooLarge { .. });
        if too_large { Code::TooLarge } else { Code::InvalidInput }.because(error)
    }
}

impl From<nearlore_import::Error> for Error {
    fn from(error: nearlore_import::Error) -> Self {
        match error {
            nearlore_import::Error::TooLarge => Code::TooLarge,
            nearlore_import::Error::Value(_) => Code::InvalidInput,
            _ => Code::BadFile,
        }
        .because(error)
    }
}

impl From<nearlore_device::Error> for Error {
    fn from(error: nearlore_device::Error) -> Self {
        use nearlore_device::Error as Device;
        let code = match error {
            Device::Invalid(invalid) => return invalid.into(),
            Device::BadPack { .. } => {
                let remedy = "move it away and run `nearlore catalog import FILE` again, which loses no events";
                return Code::Setup.because(format!("{error}; {remedy}"));
            }
            Device::UnknownItem | Device::UnknownBelief | Device::UnknownCandidate(_) => {
                Code::NotFound
            }
            Device::BadExport { .. } => Code::BadFile,
            Device::Paused => Code::Paused,
            Device::SharingOff => Code::SharingOff,
            Device::NotInvited | Device::NoRelay => Code::Setup,
            Device::Busy | Device::Closed => Code::Busy,
            Device::Model(_) | Device::NewerStore | Device::NoTracker => Code::Setup,
            Device::WrongKey | Device::NotEncrypted => Code::Setup,
            Device::Io { .. } | Device::Damaged { .. } | Device::Storage(_) => Code::Storage,
            _ => Code::Unreachable,
        };
        code.because(error)
    }
}
