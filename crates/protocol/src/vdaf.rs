//! The secure sum: Prio3, of draft-irtf-cfrg-vdaf-18, from the `prio` crate.
//!
//! The relay is the leader, and the coordinator is both the helper and the collector. Either can
//! check that an upload has only zeros and at most [`Cells::ONES`] ones, and neither can tell where.
//!
//! The VDAF draft's rules are kept as follows.
//!
//! - The circuit is `Prio3MultihotCountVec`'s. Over Field64 it needs three proofs, and the upload
//!   is then half the size of Field128's. That variant has no registered id, so it has a private one.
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

use prio::field::Field64;
use prio::flp::gadgets::{Mul, ParallelSum};
use prio::flp::types::MultihotCountVec;
use prio::vdaf::prio3::{Prio3, optimal_chunk_length};
use prio::vdaf::xof::XofTurboShake128;

use crate::{Cells, Terms, codec};

/// Prio3 for a vector of zeros and a few ones.
pub type Vdaf = Prio3<MultihotCountVec<Field64, ParallelSum<Field64, Mul>>, XofTurboShake128, 32>;

/// From the range for private use.
const ALGORITHM: u32 = 0xffff_4e4c;
const SERVERS: u8 = 2;
const PROOFS: u8 = 3;

/// The instance for an epoch. `None` if the terms have no cells.
pub fn new(terms: &Terms) -> Option<Vdaf> {
    let cells = terms.cells as usize;
    // The circuit also checks the bits of the number of ones.
    let chunk = optimal_chunk_length(cells + Cells::ONES.ilog2() as usize + 1);
    let circuit = MultihotCountVec::new(cells, Cells::ONES, chunk).ok()?;
    Prio3::new(SERVERS, PROOFS, ALGORITHM, circuit).ok()
}

/// What a [`Status`](crate::Status) says of the epoch's verification key.
pub fn commitment(key: &[u8; 32]) -> [u8; 32] {
    codec::digest([b"nearlore verification key".as_slice(), key])
}
