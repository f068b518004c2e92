use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::codec::{DecodeError, Format};
use crate::{Counted, Entry, SignedStatus, Token, TokenId, transport};

const REQUEST: Format<{ WireRequest::MAX_BYTES }> = Format::new("request", *b"NLrq", 3);
const RESPONSE: Format<{ WireResponse::MAX_BYTES }> = Format::new("response", *b"NLrs", 3);

/// Everything that a device or a relay can send.
///
/// Each but the first two begins with its sender's token, for [`WireRequest::sender`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum WireRequest {
    /// Asks for the [`Status`](crate::Status).
    Status,
    /// Asks for the whole of the latest snapshot, so that no request shows an interest.
    Snapshot,
    /// From a device to the coordinator.
    Report(Report),
    /// From a device to a relay.
    Upload(Upload),
    /// From a relay to the coordinator.
    Relay {
        /// The relay's own.
        token: Token,
        /// The [digest](crate::Status::digest) of the status that the request is for.
        status: [u8; 32],
        /// What it asks.
        request: RelayRequest,
    },
}

/// One device's contribution to one epoch, as two shares. Either alone is random.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Upload {
    /// Whose it is.
    pub token: Token,
    /// The [digest](crate::Status::digest) of the status that it was made for.
    pub status: [u8; 32],
    /// New for each try.
    pub nonce: [u8; 16],
    /// What both servers need to check the proofs.
    pub public_share: ByteBuf,
    /// The coordinator's share, which is a seed, sealed to its keys.
    pub helper_share: ByteBuf,
    /// The relay's share, of eight bytes a cell.
    pub leader_share: ByteBuf,
}

/// The contribution of a device that has no relay.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Whose it is.
    pub token: Token,
    /// The [digest](crate::Status::digest) of the status that it was made for.
    pub status: [u8; 32],
    /// What the [`Randomiser`](crate::Randomiser) gave. Only where the terms have no noise are they the
    /// true ones.
    pub entries: Vec<Entry>,
}

impl Upload {
    /// Which try of which device it is.
    pub fn id(&self) -> ReportId {
        ReportId { device: self.token.id, nonce: self.nonce }
    }

    /// What the helper's share is sealed with, so that it cannot be moved to another upload.
    pub fn binding(&self) -> Vec<u8> {
        [&self.status[..], &self.token.id.0, &self.nonce, &self.public_share].concat()
    }
}

/// What a relay asks of its coordinator in one epoch, in this order. Each can be repeated safely.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum RelayRequest {
    /// Takes part in the epoch, and asks for its [`Phase`]. `sum` is a random name for the relay's
    /// sum, so that the coordinator can tell when that was lost. `latest` is the newest status
    /// that the relay has seen, so that a coordinator can tell when it has itself been set back.
    Join { sum: [u8; 16], latest: SignedStatus },
    /// Asks the coordinator to verify an upload with it. The upload's `leader_share` is replaced
    /// by the relay's verifier share.
    Verify(Upload),
    /// Says that these verified uploads are in the relay's sum, so that they go into the other.
    Confirm(Vec<ReportId>),
    /// Gives up the relay's sum with its noise. `checksum` is the exclusive or of the SHA-256 of
    /// each upload's id.
    Collect { uploads: u64, checksum: [u8; 32], noisy_sum: ByteBuf },
}

impl RelayRequest {
    /// The most uploads in one confirmation. Each takes a vector's worth of the coordinator's memory.
    pub const MAX_CONFIRMED: usize = 32;
}

/// One try of one device to upload.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReportId {
    /// The device.
    pub device: TokenId,
    /// The upload's nonce.
    pub nonce: [u8; 16],
}

/// What the coordinator wants of one relay in the open epoch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// It takes uploads, which are verified with this key. No device may learn it.
    Open([u8; 32]),
    /// It is closing, and waits for the relay's sum.
    Collecting,
    /// It has the relay's sum, or is closing without one.
    Done,
    /// It knows another sum of this relay, which must therefore have lost its own.
    Lost,
}

/// Everything that a coordinator or a relay can answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "only one is held at a time")]
pub enum WireResponse {
    /// The request changed no sum.
    Refused(Refusal),
    /// The answer to [`WireRequest::Status`].
    Status {
        /// The coordinator's word.
        signed: SignedStatus,
        /// Whether it is a relay that answers.
        relayed: bool,
        /// Whether this server takes no more uploads in the open epoch.
        closed: bool,
        /// The earlier epochs in which this server's uploads counted.
        counted: Counted,
    },
    /// The answer to [`WireRequest::Snapshot`]: the bytes that the status has the fingerprint of.
    Snapshot(ByteBuf),
    /// The upload is verified, and durably in the epoch's sum; or the relay's request is done.
    Accepted,
    /// The answer to [`RelayRequest::Join`].
    Joined {
        /// What the relay is to do.
        phase: Phase,
        /// The earlier epochs in which its sum counted.
        counted: Counted,
    },
    /// The answer to [`RelayRequest::Verify`]: Prio3's verifier message.
    Verified(ByteBuf),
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
    #[error("the upload failed verification; sync again")]
    Invalid,
    #[error("the epoch closed before the upload arrived; sync again")]
    EpochClosed,
    #[error("the two servers' sums are not over the same uploads")]
    Mismatch,
    #[error("it cannot take requests just now; try again later")]
    Unavailable,
    #[error("the request is too large")]
    TooLarge,
    #[error("the invitation is not one of its own, or has been revoked; ask for a new one")]
    NotEnrolled,
    #[error("the invitation is for another server; use the address that came with it")]
    WrongWayIn,
    #[error("this epoch already has an upload with that invitation")]
    AlreadyCounted,
    #[error("it has had too many requests from this address; try again later")]
    RateLimited,
}

impl WireRequest {
    /// The largest request.
    pub const MAX_BYTES: usize = 2_000_000;
    /// How much of a request a server reads before it checks the [sender](Self::sender).
    pub const HEAD_BYTES: usize = 8000;

    /// Reads a peer's request.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Refusal> {
        REQUEST.decode(bytes).map_err(|error| match error {
            DecodeError::Version { .. } => Refusal::Version,
            DecodeError::TooLarge { .. } => Refusal::TooLarge,
            _ => Refusal::Malformed,
        })
    }

    /// The token in the request that `head` is the start of, so that a server can decide whether
    /// to read the rest.
    pub fn sender(head: &[u8]) -> Option<Token> {
        let (variant, token): (u32, _) = REQUEST.decode_start(head)?;
        (variant >= 2).then_some(token)
    }

    /// The request on the wire.
    pub fn to_bytes(&self) -> Vec<u8> {
        REQUEST.encode(self)
    }
}

impl WireResponse {
    /// The largest encoded response.
    pub const MAX_BYTES: usize = transport::MAX_RESPONSE_BYTES;

    /// Reads a peer's response.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        RESPONSE.decode(bytes)
    }

    /// The response on the wire.
    pub fn to_bytes(&self) -> Vec<u8> {
        RESPONSE.encode(self)
    }
}
