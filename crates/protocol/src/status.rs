//! What the open epoch takes, and what the one before it published.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::codec::{self, Format};
use crate::{Cells, Epoch, Epsilon, Loss, VocabularyId};

pub(crate) const STATUS: Format<1024> = Format::new("status", *b"NLss", 2);

/// Where a coordinator stands. An epoch has one status.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// The vocabulary of the snapshot.
    pub vocabulary: VocabularyId,
    /// The epoch that takes uploads.
    pub open: Epoch,
    /// What that epoch takes, and promises.
    pub terms: Terms,
    /// The latest snapshot, which numbers the open epoch's cells.
    pub published: Fingerprint,
    /// A digest of the key with which the servers verify this epoch's uploads. It keeps either
    /// from choosing that key after it has seen an upload.
    pub commitment: [u8; 32],
}

impl Status {
    /// What an upload is bound to. One that was made for any other epoch, epsilon, snapshot or
    /// verification key fails at both servers.
    pub fn digest(&self) -> [u8; 32] {
        codec::digest([STATUS.encode(self)])
    }
}

/// What an epoch takes, and what it promises in return.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// The privacy of one upload. `None` is a threshold alone, with no formal guarantee.
    pub epsilon: Option<Epsilon>,
    /// The length of the vector that is summed.
    pub cells: u32,
    /// How many of its cells, from the first, a device with no relay can name.
    pub local_cells: u32,
}

impl Terms {
    /// The most cells in one upload, with a relay or without.
    pub fn most_cells(&self, relayed: bool) -> usize {
        if relayed || self.epsilon.is_none() { Cells::ONES } else { 1 }
    }

    /// What one upload costs its device, with a relay or without.
    pub fn loss(&self, relayed: bool) -> Loss {
        self.epsilon.map_or(Loss::Unbounded, if relayed { Loss::Gaussian } else { Loss::Pure })
    }

    /// Whether `cells` are in order, each once, and within what one upload may name.
    pub fn admits(&self, cells: &[u32], relayed: bool) -> bool {
        let end = if relayed { self.cells } else { self.local_cells };
        cells.len() <= self.most_cells(relayed) && is_set_within(cells, end)
    }

    pub(crate) fn is_sound(&self) -> bool {
        (1..=self.cells).contains(&self.local_cells) && self.cells as usize <= Cells::MAX
    }
}

pub(crate) fn is_set_within(cells: &[u32], end: u32) -> bool {
    cells.is_sorted_by(|a, b| a < b) && cells.last().is_none_or(|&last| last < end)
}

/// The SHA-256 that identifies a snapshot. Devices with equal ones hold the same snapshot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    /// The fingerprint of an encoded snapshot.
    pub fn of(snapshot: &[u8]) -> Self {
        Self(codec::digest([snapshot]))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}
