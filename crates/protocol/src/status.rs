//! What the open epoch takes, and what the one before it published.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::codec::{self, Format};
use crate::entry::{are_ones, are_within};
use crate::{Cells, Entry, Epoch, Epsilon, Loss, VocabularyId};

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
    /// How many of them, from the first, are counts. The others are leanings, and have a sign.
    pub count_cells: u32,
}

impl Terms {
    /// The terms of the epoch that has these cells.
    pub fn new(epsilon: Option<Epsilon>, cells: &Cells) -> Self {
        let [cells, local_cells, count_cells] =
            [cells.len(), cells.local_len(), cells.counts().end].map(|len| len as u32);
        Self { epsilon, cells, local_cells, count_cells }
    }

    /// What one upload costs its device, with a relay or without.
    pub fn loss(&self, relayed: bool) -> Loss {
        self.epsilon.map_or(Loss::Unbounded, if relayed { Loss::Gaussian } else { Loss::Pure })
    }

    /// Whether `entries` are in order, each in a cell of its own, and within what one upload may
    /// hold. A device that randomises its own upload has one entry at most.
    pub fn admits(&self, entries: &[Entry], relayed: bool) -> bool {
        let is_in_range = |&Entry { cell, value }: &Entry| {
            let least = if cell < self.count_cells { 0 } else { -Entry::LARGEST };
            (least..=Entry::LARGEST).contains(&value)
        };
        let fits = match relayed {
            true => are_within(entries, self.cells) && entries.iter().all(is_in_range),
            false => are_within(entries, self.local_cells) && are_ones(entries),
        };
        fits && Entry::squares(entries.iter().map(|entry| entry.value)) <= Entry::BOUND
            && (relayed || self.epsilon.is_none() || entries.len() <= 1)
    }

    pub(crate) fn is_sound(&self) -> bool {
        [1, self.local_cells, self.count_cells, self.cells, Cells::MAX as u32].is_sorted()
    }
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
