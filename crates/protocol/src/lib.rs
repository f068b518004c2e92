//! What nearlore devices and coordinators say to each other.
//!
//! A [`Vocabulary`] names everything that a [`Unit`] can mention. Devices send units in an
//! [`Upload`], and get back a [`Snapshot`] of what everyone sent. This crate knows nothing of
//! events or beliefs, so no message can hold one.

pub mod codec;
mod message;
mod privacy;
mod snapshot;
mod transport;
mod unit;
mod vocabulary;

pub use message::{Epoch, Refusal, Request, Response, Status, Ticket, Upload};
pub use privacy::{Epsilon, InvalidEpsilon};
pub use snapshot::{Counts, Snapshot, Table};
pub use transport::{ALPN, Transport, TransportError};
pub use unit::{Condition, Destination, Direction, ReasonKind, Reasoning, Topic, Transition, Unit};
pub use vocabulary::{Vocabulary, VocabularyId};
