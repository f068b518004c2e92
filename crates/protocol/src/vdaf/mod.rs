//! The secure sum: Prio3, of draft-irtf-cfrg-vdaf-18, from the `prio` crate.
//!
//! The relay is the leader, and the coordinator is both the helper and the collector. Together
//! they check that an upload is within its [bound](crate::Entry::BOUND), and neither can read it.
//!
//! The VDAF draft's rules are kept as follows.
//!
//! - The [circuit](BoundedVector) is our own, so it has a private id. It has joint randomness, and so
//!   needs three proofs over Field64. The upload is then half the size of Field128's.
//! - Each try has a nonce from a secure generator.
//! - The coordinator draws a verification key for each epoch, and commits to it in the status. The
//!   application context is the status's digest, so it also binds the length and the epsilon.
//! - The helper's share opens only with the status, the device's id, the nonce and the public
//!   share that it was sealed with, so both servers hold the same ones.
//!
//! We follow DAP (draft-ietf-ppm-dap) in agreeing on the uploads by their count and checksum, and
//! in giving up a sum once, with the same bytes for a repeated request. We differ from it in this.
//!
//! - The messages are our own, so no DAP server can stand in for either of ours.
//! - An epoch is a task with one batch. There is no minimum batch size, since the noise protects
//!   even a lone upload, and a threshold would itself show whether one device took part.
//! - Replay is refused by the device's token, and not by the nonce alone. Otherwise a relay could
//!   make a device try many times, and count every try.
//! - The relay verifies each upload as it arrives, and confirms it to the helper once it is in its
//!   own sum. So a crash between the two cannot make the sums differ.
//! - The leader's share is protected by TLS alone, since it is never stored. The leader's sum is
//!   not sealed either, since the helper is the collector.

mod circuit;
mod gadget;

use prio::field::{Field64, FieldElementWithInteger};
use prio::vdaf::prio3::Prio3;
use prio::vdaf::xof::XofTurboShake128;

pub use self::circuit::BoundedVector;
use crate::{Terms, codec};

/// Prio3 for a vector of small numbers with a bound on its length.
pub type Vdaf = Prio3<BoundedVector, XofTurboShake128, 32>;

/// From the range for private use.
const ALGORITHM: u32 = 0xffff_4e4c;
const SERVERS: u8 = 2;
const PROOFS: u8 = 3;

/// The instance for an epoch. `None` if the terms are not sound.
pub fn new(terms: &Terms) -> Option<Vdaf> {
    Prio3::new(SERVERS, PROOFS, ALGORITHM, BoundedVector::new(terms)?).ok()
}

/// A whole number as an element of the field.
pub fn element(value: i64) -> Field64 {
    let magnitude = Field64::from(value.unsigned_abs());
    if value < 0 { -magnitude } else { magnitude }
}

/// The number nearest zero that an element stands for.
pub fn value(element: Field64) -> i64 {
    let is_negative = u64::from(element) > Field64::modulus() / 2;
    if is_negative { -(u64::from(-element) as i64) } else { u64::from(element) as i64 }
}

/// What a [`Status`](crate::Status) says of the epoch's verification key.
pub fn commitment(key: &[u8; 32]) -> [u8; 32] {
    codec::digest([b"nearlore verification key".as_slice(), key])
}
