//! Epochs, and which of them counted.

use serde::{Deserialize, Serialize};

/// A period whose uploads are released together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Epoch {
    /// Random bytes that tell one coordinator's epochs from another's.
    pub coordinator: [u8; 8],
    /// Counts up from 1, and jumps ahead when a backup is restored.
    pub number: u32,
}

/// The past epochs in which every upload that one server acknowledged went into the snapshot.
///
/// An epoch is missing if that server's sum was late or lost, or if a restore undid it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counted(Vec<(u32, u32)>);

impl Counted {
    /// The most unbroken runs of epochs that are remembered.
    const MAX_RUNS: usize = 64;

    /// Every epoch before `open`.
    pub fn before(open: Epoch) -> Self {
        Self(vec![(0, open.number.saturating_sub(1))])
    }

    /// Whether the uploads to this epoch counted.
    pub fn contains(&self, epoch: Epoch) -> bool {
        self.0.iter().any(|&(first, last)| (first..=last).contains(&epoch.number))
    }

    /// Adds the epoch that has just been published.
    pub fn push(&mut self, Epoch { number, .. }: Epoch) {
        match self.0.last_mut() {
            Some((_, last)) if last.checked_add(1) == Some(number) => *last = number,
            _ => self.0.push((number, number)),
        }
        self.0.drain(..self.0.len().saturating_sub(Self::MAX_RUNS));
    }
}
