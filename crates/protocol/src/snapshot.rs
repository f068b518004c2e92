use serde::{Deserialize, Serialize};

use crate::codec::{DecodeError, Format};
use crate::{Epoch, Response, Vocabulary, VocabularyId};

const FORMAT: Format<{ Response::MAX_BYTES }> = Format::new("snapshot", *b"NLsn", 1);

/// Everything that a coordinator has learned and may publish. Every device gets the same one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The vocabulary that numbers the cells.
    pub vocabulary: VocabularyId,
    /// The newest epoch that it covers.
    pub epoch: Epoch,
    /// The counts of each [`Table`], in the order of [`Table::ALL`].
    pub tables: [Counts; 3],
}

/// The ways in which units are tallied. A device counts at most once in a cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Table {
    /// By destination alone: what is widely chosen.
    Destinations,
    /// By condition and destination: what follows what.
    Transitions,
    /// By condition, direction and reason, apart so that reasons do not thin out the other counts.
    Reasons,
}

impl Table {
    /// Every table, in stored order.
    pub const ALL: [Self; 3] = [Self::Destinations, Self::Transitions, Self::Reasons];
}

/// One table's noisy counts. Cells under the floor are withheld.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    noise: f32,
    floor: u32,
    /// Each published cell: how many were withheld since the last one, and its count.
    cells: Vec<(u32, u32)>,
}

impl Snapshot {
    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        FORMAT.decode(bytes)
    }

    /// The snapshot as it is stored.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(self)
    }

    /// One table.
    pub fn counts(&self, table: Table) -> &Counts {
        &self.tables[table as usize]
    }

    /// Whether this is a well-formed snapshot over `vocabulary`.
    pub fn fits(&self, vocabulary: &Vocabulary) -> bool {
        self.vocabulary == vocabulary.id()
            && Table::ALL.into_iter().all(|table| {
                let counts = self.counts(table);
                let span: u64 = counts.cells.iter().map(|&(gap, _)| u64::from(gap) + 1).sum();
                (0.0..1e9).contains(&counts.noise) && span <= vocabulary.cells(table) as u64
            })
    }
}

impl Counts {
    /// Keeps those of `all` cells that reach `floor`.
    pub fn new(all: impl IntoIterator<Item = u32>, noise: f32, floor: u32) -> Self {
        let mut cells = Vec::new();
        let mut gap = 0;
        for count in all {
            if count >= floor {
                cells.push((std::mem::take(&mut gap), count));
            } else {
                gap += 1;
            }
        }
        Self { noise, floor, cells }
    }

    /// The standard deviation of the noise in each count.
    pub fn noise(&self) -> f32 {
        self.noise
    }

    /// The smallest count that is published.
    pub fn floor(&self) -> u32 {
        self.floor
    }

    /// Each published cell and its count, in order.
    pub fn iter(&self) -> impl Iterator<Item = (usize, u32)> {
        self.cells.iter().scan(0usize, |next, &(gap, count)| {
            let cell = next.saturating_add(gap as usize);
            *next = cell.saturating_add(1);
            Some((cell, count))
        })
    }
}
