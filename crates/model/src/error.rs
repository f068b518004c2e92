//! The one error type. No variant holds a prompt or a reply, so errors are safe to log.

use std::path::PathBuf;

/// The result of a call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be obtained or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The call's [`Interrupt`](crate::Interrupt) was raised.
    #[error("the model was interrupted")]
    Interrupted,

    /// The call's deadline passed.
    #[error("the model ran out of time")]
    OutOfTime,

    /// The prompt and the longest answer asked for do not fit in the model's context.
    #[error("the request needs {tokens} tokens and the context holds {context}; shorten it")]
    TooLong {
        /// Tokens in the prompt and the answer.
        tokens: usize,
        /// Tokens that the model can hold.
        context: usize,
    },

    /// The model, or this request to it, would pass the host's memory cap.
    #[error(
        "the model needs {} MB and the memory cap is {} MB; raise the cap or choose a smaller model",
        needed.div_ceil(1_000_000),
        cap / 1_000_000
    )]
    OverMemoryCap {
        /// Bytes needed.
        needed: u64,
        /// Bytes allowed.
        cap: u64,
    },

    /// The request is malformed, or asks for something that this model cannot do.
    #[error("the model cannot serve this request: {0}")]
    Request(String),

    /// The model is unknown, or is not on this device and could not be fetched.
    #[error("model {name} is not available: {reason}")]
    Unavailable {
        /// The name or path asked for.
        name: String,
        /// The cause and the way out.
        reason: String,
    },

    /// A model file is damaged, or of a kind that this build cannot run.
    #[error("cannot use {}: {reason}", path.display())]
    BadFile {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },

    /// An [`Adapter`](crate::Adapter) is damaged, or was made for another model.
    #[error("cannot use the adapter: {0}")]
    BadAdapter(String),

    /// A file could not be read or written.
    #[error("cannot access {}: {cause}", path.display())]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The system's error.
        cause: std::io::Error,
    },

    /// An endpoint, an accelerator or a host's own model failed.
    #[error("the model failed: {0}")]
    Failed(String),
}

#[cfg(feature = "engine")]
impl Error {
    /// For `map_err`: attaches the path to a system error.
    pub(crate) fn io(path: &std::path::Path) -> impl FnOnce(std::io::Error) -> Self {
        let path = path.to_owned();
        |cause| Self::Io { path, cause }
    }

    pub(crate) fn damaged_weights() -> Self {
        Self::Failed("its weights are damaged; download or copy the file again".into())
    }

    /// Keeps only the first line of `reason`, since candle may append a backtrace.
    pub(crate) fn bad_file(path: &std::path::Path, reason: impl std::fmt::Display) -> Self {
        Self::BadFile {
            path: path.to_owned(),
            reason: reason.to_string().lines().next().unwrap_or_default().into(),
        }
    }
}
