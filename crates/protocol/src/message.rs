use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::codec::{DecodeError, Format};
use crate::{Envelope, Epoch, Share, SignedStatus, Token, VocabularyId};

const REQUEST: Format<{ WireRequest::MAX_BATCH_BYTES }> = Format::new("request", *b"NLrq", 2);
const RESPONSE: Format<{ WireResponse::MAX_BYTES }> = Format::new("response", *b"NLrs", 2);

/// Everything that a device or a relay can send.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum WireRequest {
    /// From a relay to the coordinator. It comes first so that [`WireRequest::batch_token`] can tell.
    Batch(Batch),
    /// Asks for the [`Status`](crate::Status).
    Status,
    /// Asks for the whole of the latest snapshot, so that no request shows an interest.
    Snapshot,
    /// From a device to the coordinator.
    Upload(Upload),
    /// From a device to a relay.
    Sealed(Sealed),
}

/// One device's contribution to one epoch, for the coordinator to read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Upload {
    /// Whose it is.
    pub token: Token,
    /// The vocabulary of the shares.
    pub vocabulary: VocabularyId,
    /// The epoch that they are meant for.
    pub epoch: Epoch,
    /// At most [`Terms::UNITS`](crate::Terms::UNITS) whole units and one piece of prose, sorted so
    /// that their order tells nothing.
    pub shares: Vec<Share>,
}

/// One device's contribution to one epoch, for a relay to pass on unread.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sealed {
    /// Whose it is.
    pub token: Token,
    /// The vocabulary of the shares.
    pub vocabulary: VocabularyId,
    /// The epoch that they are meant for.
    pub epoch: Epoch,
    /// One for each of [`Terms::slots`](crate::Terms::slots), in order, so that all uploads look
    /// alike.
    pub envelopes: Vec<Envelope>,
}

/// Part of a shuffle of many devices' envelopes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    /// The relay's.
    pub token: Token,
    /// The epoch that they were sealed for.
    pub epoch: Epoch,
    /// At most [`Batch::MAX_ENVELOPES`].
    pub envelopes: Vec<Envelope>,
}

impl Batch {
    /// The most envelopes in one request.
    pub const MAX_ENVELOPES: usize = 1024;
}

/// Everything that a coordinator or a relay can answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum WireResponse {
    /// The request changed nothing.
    Refused(Refusal),
    /// The answer to [`WireRequest::Status`].
    Status {
        /// The coordinator's word.
        signed: SignedStatus,
        /// Whether it is a relay that answers.
        relayed: bool,
    },
    /// The answer to [`WireRequest::Snapshot`]: the bytes that the status has the fingerprint of.
    Snapshot(ByteBuf),
    /// The upload or the batch is stored durably.
    Accepted,
}

/// Why a coordinator or a relay refused a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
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
    #[error("it cannot take requests just now; try again later")]
    Unavailable,
    #[error("the request is too large")]
    TooLarge,
    #[error("the invitation is not one of its own, or has been revoked; ask for a new one")]
    NotEnrolled,
    #[error("the invitation is for another relay or node; use the address that came with it")]
    WrongWayIn,
    #[error("this epoch already has an upload with that invitation")]
    AlreadyCounted,
    #[error("it has had too many requests from this address; try again later")]
    RateLimited,
}

impl WireRequest {
    /// The largest request from a device.
    pub const MAX_BYTES: usize = 8000;
    /// The largest [`Batch`].
    pub const MAX_BATCH_BYTES: usize = 256 << 10;

    /// Reads a peer's request.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Refusal> {
        if bytes.len() > Self::MAX_BYTES && Self::batch_token(bytes).is_none() {
            return Err(Refusal::TooLarge);
        }
        REQUEST.decode(bytes).map_err(|error| match error {
            DecodeError::Version { .. } => Refusal::Version,
            DecodeError::TooLarge { .. } => Refusal::TooLarge,
            _ => Refusal::Malformed,
        })
    }

    /// The token of the batch that `start` is the start of, so that a server can decide whether
    /// to read the rest.
    pub fn batch_token(start: &[u8]) -> Option<Token> {
        REQUEST
            .decode_start(start)
            .filter(|&(variant, _): &(u32, _)| variant == 0)
            .map(|(_, token)| token)
    }

    /// The request on the wire.
    pub fn to_bytes(&self) -> Vec<u8> {
        REQUEST.encode(self)
    }
}

impl WireResponse {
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
