use serde::{Deserialize, Serialize};

use crate::codec::{DecodeError, Format};
use crate::{Epsilon, Snapshot, Unit, VocabularyId};

const REQUEST: Format<{ Request::MAX_BYTES }> = Format::new("request", *b"NLrq", 1);
const RESPONSE: Format<{ Response::MAX_BYTES }> = Format::new("response", *b"NLrs", 1);

/// Everything that a device can send.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Request {
    /// Asks for the [`Status`].
    Status(VocabularyId),
    /// Asks for the whole of the latest [`Snapshot`], so that no request shows an interest.
    Snapshot(VocabularyId),
    /// Contributes to the open epoch.
    Upload(Upload),
}

/// One device's contribution to one epoch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Upload {
    /// The vocabulary of the units.
    pub vocabulary: VocabularyId,
    /// The epoch that they are meant for.
    pub epoch: Epoch,
    /// Lets a retry count once.
    pub ticket: Ticket,
    /// At most [`Upload::MAX_UNITS`], sorted so that their order tells nothing.
    pub units: Vec<Unit>,
}

impl Upload {
    /// The bound on one device's contribution to an epoch, to which the noise is calibrated.
    pub const MAX_UNITS: usize = 8;
}

/// Random bytes, drawn afresh for each upload and repeated only in its retries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket(pub [u8; 16]);

/// A period whose uploads are released together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Epoch {
    /// Random bytes that tell one coordinator's epochs from another's.
    pub coordinator: [u8; 8],
    /// Counts up from 1.
    pub number: u32,
}

/// Everything that a coordinator can answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Response {
    /// The request changed nothing.
    Refused(Refusal),
    /// The answer to [`Request::Status`].
    Status(Status),
    /// The answer to [`Request::Snapshot`].
    Snapshot(Snapshot),
    /// The upload is counted, now or by an earlier try.
    Accepted,
}

/// Where a coordinator stands.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// The epoch that takes uploads.
    pub open: Epoch,
    /// The privacy of its release. `None` is a threshold alone, with no formal guarantee.
    pub epsilon: Option<Epsilon>,
    /// The epoch of the latest snapshot.
    pub published: Option<Epoch>,
}

/// Why a coordinator refused a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Refusal {
    #[error("it speaks another version of the protocol; upgrade the older side")]
    Version,
    #[error("it could not read the request")]
    Malformed,
    #[error("it serves another catalogue; give both sides the same pack")]
    Vocabulary,
    #[error("the epoch closed before the upload arrived; sync again")]
    EpochClosed,
    #[error("it has not published a snapshot yet")]
    NothingPublished,
    #[error("its storage failed; try again later")]
    Unavailable,
}

impl Request {
    /// The largest encoded request.
    pub const MAX_BYTES: usize = 1024;

    /// Reads a peer's request.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        REQUEST.decode(bytes)
    }

    /// The request on the wire.
    pub fn to_bytes(&self) -> Vec<u8> {
        REQUEST.encode(self)
    }

    /// The vocabulary that the sender speaks.
    pub fn vocabulary(&self) -> VocabularyId {
        match self {
            Self::Status(id) | Self::Snapshot(id) => *id,
            Self::Upload(upload) => upload.vocabulary,
        }
    }
}

impl Response {
    /// The largest encoded response.
    pub const MAX_BYTES: usize = 32 << 20;

    /// Reads a peer's response.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        RESPONSE.decode(bytes)
    }

    /// The response on the wire.
    pub fn to_bytes(&self) -> Vec<u8> {
        RESPONSE.encode(self)
    }
}
