use std::time::{Duration, Instant};
use std::{io, net::SocketAddr, path::PathBuf};

use nearlore_protocol::{Conflict, Refusal, TransportError, codec::DecodeError};
use parking_lot::Mutex;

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
    Format(DecodeError),
    #[error("the saved state cannot be read or written: {0}")]
    Storage(String),
    #[error("the layout does not fit the vocabulary")]
    Layout,
    #[error("items can be shared only from a catalogue that was built from at least eight")]
    TooFewItems,
    #[error("the server is still running; stop each of its processes first")]
    Running,
    #[error(
        "the database already holds a server, and {} holds one that was not moved there; name another database, or use another folder", .0.display()
    )]
    TwoServers(PathBuf),
    #[error("the server of {} has moved to a database; name that database", .0.display())]
    InDatabase(PathBuf),
    #[error("the database cannot be used: {0}")]
    Database(String),
    #[error("line {line} of revoked.txt is not a token id; correct or remove it")]
    BadRevocation { line: usize },
    #[error(
        "no invitation has that id, since its check digits do not fit; look for a typing mistake"
    )]
    MistypedId,
    #[error("the enrolment key is not this coordinator's")]
    WrongIssuer,
    #[error("the invitation is a device's; a relay needs a relay's")]
    NotARelay,
    #[error(
        "the coordinator knows another sum of this relay, which was lost or belongs to a second relay with this invitation; uploads resume in the next epoch"
    )]
    SumLost,
    #[error("the coordinator cannot be followed: {0}")]
    Conflict(Conflict),
    #[error(transparent)]
    Transport(#[from] TransportError),
    #[error("the coordinator refused: {0}")]
    Refused(Refusal),
    #[error("the coordinator cannot be followed: {0}")]
    Upstream(&'static str),
    #[error("cannot access {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("the certificate or its key cannot be used: {0}")]
    Identity(String),
    #[error("“{0}” is not a host name or an IP address; leave out any scheme, port or brackets")]
    BadHost(String),
    #[error("cannot listen on {address}: {cause}; choose another address or port")]
    Listen { address: SocketAddr, cause: io::Error },
}

/// With `#[from]` the cause would also be the source, and a report would give it twice.
macro_rules! caused_by {
    ($($cause:ty => $variant:ident),*) => {$(
        impl From<$cause> for Error {
            fn from(cause: $cause) -> Self {
                Self::$variant(cause)
            }
        }
    )*};
}

caused_by!(DecodeError => Format, Conflict => Conflict, Refusal => Refused);

/// An outage fails every request, which must not fill the log.
const LOG_INTERVAL: Duration = Duration::from_secs(10);
static LOGGED: Mutex<Option<Instant>> = Mutex::new(None);

/// What a peer is told. The cause of a failure on this side is for the operator.
impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(refusal) => refusal,
            other => {
                let mut logged = LOGGED.lock();
                if logged.is_none_or(|at| at.elapsed() >= LOG_INTERVAL) {
                    *logged = Some(Instant::now());
                    tracing::warn!("Requests are failing: {other}");
                }
                Self::Unavailable
            }
        }
    }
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
