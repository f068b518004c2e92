//! What nearlore devices, relays and coordinators say to each other.
//!
//! A [`Vocabulary`] names everything that a [`Unit`] can mention. A device with an [`Invitation`]
//! sends a few [`Share`]s, split between two servers in an [`Upload`] or randomised in a
//! [`Report`], and gets back a [`Snapshot`] of what everyone sent. This crate knows nothing of
//! events or beliefs, so no message can hold one.

mod branch;
mod cells;
pub mod codec;
mod counts;
mod enrolment;
mod entry;
mod epoch;
mod keys;
mod layout;
mod message;
mod privacy;
mod randomiser;
mod share;
mod snapshot;
mod status;
mod tastes;
mod transport;
mod unit;
mod upload;
pub mod vdaf;
mod vocabulary;

pub use branch::{Branch, Reason};
pub use cells::Cells;
pub use counts::Counts;
pub use enrolment::{Invitation, Issuer, Role, Token, TokenId};
pub use entry::Entry;
pub use epoch::{Counted, Epoch};
pub use keys::{Conflict, PublicKeys, SecretKeys, SignedStatus, VerifiedStatus};
pub use layout::{AXES, ItemKey, Layout, Seed};
pub use message::{
    Phase, Refusal, RelayRequest, Report, ReportId, Upload, WireRequest, WireResponse,
};
pub use privacy::{Epsilon, InvalidEpsilon, Loss};
pub use randomiser::Randomiser;
pub use share::{Share, Target};
pub use snapshot::{Snapshot, SnapshotV2};
pub use status::{Fingerprint, Status, Terms};
pub use tastes::{Detail, Row, Tastes};
pub use transport::{ALPN, Transport, TransportError};
pub use unit::{Condition, Destination, Direction, ReasonKind, Reasoning, Topic, Transition, Unit};
pub use upload::InvalidUpload;
pub use vocabulary::{Table, Vocabulary, VocabularyId};
