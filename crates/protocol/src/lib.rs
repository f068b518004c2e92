//! What nearlore devices, relays and coordinators say to each other.
//!
//! A [`Vocabulary`] names everything that a [`Unit`] can mention. A device with an [`Invitation`]
//! sends a few [`Share`]s, in an [`Upload`] or each in its own [`Envelope`], and gets back a
//! [`Snapshot`] of what everyone sent. This crate knows nothing of events or beliefs, so no
//! message can hold one.

mod branch;
mod cells;
pub mod codec;
mod counts;
mod enrolment;
mod epoch;
mod keys;
mod layout;
mod message;
mod privacy;
mod share;
mod snapshot;
mod tastes;
mod transport;
mod unit;
mod vocabulary;

pub use branch::{Branch, Reason};
pub use cells::Cells;
pub use counts::Counts;
pub use enrolment::{Invitation, Issuer, Role, Token, TokenId};
pub use epoch::{Epoch, Fingerprint, Slot, Status, Terms};
pub use keys::{Envelope, PublicKeys, SecretKeys, SignedStatus};
pub use layout::{ItemKey, Layout, Seed};
pub use message::{Batch, Refusal, Sealed, Upload, WireRequest, WireResponse};
pub use privacy::{Epsilon, InvalidEpsilon, Loss};
pub use share::{Share, Side, Target};
pub use snapshot::Snapshot;
pub use tastes::{AXES, Detail, Row, Tastes};
pub use transport::{ALPN, Transport, TransportError};
pub use unit::{Condition, Destination, Direction, ReasonKind, Reasoning, Topic, Transition, Unit};
pub use vocabulary::{Table, Vocabulary, VocabularyId};
