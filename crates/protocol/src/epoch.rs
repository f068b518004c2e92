//! An epoch: what it takes, and what the one before it published.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Epsilon, VocabularyId, codec};

/// A period whose uploads are released together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Epoch {
    /// Random bytes that tell one coordinator's epochs from another's.
    pub coordinator: [u8; 8],
    /// Counts up from 1.
    pub number: u32,
}

/// Where a coordinator stands.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// The vocabulary that it serves.
    pub vocabulary: VocabularyId,
    /// The epoch that takes uploads.
    pub open: Epoch,
    /// What that epoch takes, and promises.
    pub terms: Terms,
    /// The snapshot of the epoch before, if there was one.
    pub published: Option<Fingerprint>,
}

/// What an epoch takes, and what it promises in return.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// The privacy of its release. `None` is a threshold alone, with no formal guarantee.
    pub epsilon: Option<Epsilon>,
    /// How many of the catalogue's items, from the first, can be shared. 0 is `concepts` only.
    pub items: u32,
    /// Whether it takes prose.
    pub prose: bool,
}

impl Terms {
    /// The most units in one upload, and the most steps and the most reasons in a sealed one.
    /// The noise is calibrated to this.
    pub const UNITS: usize = 8;

    /// The most items in one upload. Each one more calls for more noise, if there is any.
    pub fn choices(&self) -> usize {
        if self.epsilon.is_some() { Self::UNITS } else { 2 * Self::UNITS }
    }

    /// The slots of a sealed upload, in order.
    pub fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        (0..self.coded_slots() as u8).map(Slot).chain(self.prose.then_some(Slot::PROSE))
    }

    /// Several times more than there are shares, so that few collide.
    pub(crate) fn coded_slots(&self) -> usize {
        4 * (self.choices() + Self::UNITS)
    }
}

/// A place in a sealed upload. A share can go in only one, and an upload has one envelope for
/// each, so a device cannot count twice for anything although nobody can see what it sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot(pub u8);

impl Slot {
    /// The larger slot that prose goes in.
    pub const PROSE: Self = Self(u8::MAX);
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
