mod upgrade;

use serde::{Deserialize, Serialize};

pub use self::upgrade::SnapshotV2;
use crate::codec::{DecodeError, Format};
use crate::transport::MAX_RESPONSE_BYTES;
use crate::{Branch, Cells, Counts, Epoch, Layout, Tastes, Vocabulary};

const FORMAT: Format<MAX_RESPONSE_BYTES> = Format::new("snapshot", *b"NLsn", 3);

/// Everything that a coordinator has learned and may publish. Every device gets the same one.
///
/// It says what its own numbers mean, so a device's catalogue may be older or newer than the
/// coordinator's, and a new vocabulary arrives with the snapshot that first uses it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The vocabulary that numbers the cells.
    pub vocabulary: Vocabulary,
    /// Where the items and the concepts lie.
    pub layout: Layout,
    /// The newest epoch that it covers. A federation opens with a snapshot of epoch 0.
    pub epoch: Epoch,
    /// How many epochs have been released.
    pub releases: u32,
    /// The counts of [`Table::Destinations`](crate::Table).
    pub destinations: Counts,
    /// The counts of [`Table::Transitions`](crate::Table).
    pub transitions: Counts,
    /// The hierarchy, by condition and then by direction.
    pub branches: Vec<Branch>,
    /// What `items` sharing has taught, if the coordinator takes it.
    pub tastes: Option<Tastes>,
}

impl Snapshot {
    /// A snapshot that has learned nothing, and takes no items.
    pub fn blank(vocabulary: Vocabulary, layout: Layout) -> Self {
        Self {
            vocabulary,
            layout,
            epoch: Epoch { coordinator: [0; 8], number: 0 },
            releases: 0,
            destinations: Counts::default(),
            transitions: Counts::default(),
            branches: Vec::new(),
            tastes: None,
        }
    }

    /// Reads what [`Self::to_bytes`] wrote, if it [is sound](Self::is_sound).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        Some(FORMAT.decode(bytes)?).filter(Self::is_sound).ok_or(FORMAT.damaged())
    }

    /// The snapshot as it is sent and stored.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(self)
    }

    /// The cells of the next epoch.
    pub fn cells(&self) -> Cells {
        Cells::new(&self.vocabulary, self.layout.items.len(), self.tastes.as_ref(), self.releases)
    }

    /// See [`Tastes::generation`]. It is 0 where no items are taken.
    pub fn generation(&self) -> u32 {
        self.tastes.as_ref().map_or(0, |tastes| tastes.generation)
    }

    /// Whether its parts fit each other, and its cells are within the limit.
    pub fn is_sound(&self) -> bool {
        self.layout.fits(&self.vocabulary)
            && self.destinations.is_sound()
            && self.transitions.is_sound()
            && self
                .branches
                .is_sorted_by(|a, b| (a.condition, a.direction) < (b.condition, b.direction))
            && self.branches.iter().all(|branch| branch.fits(&self.vocabulary))
            && self.tastes.as_ref().is_none_or(|tastes| tastes.fits(&self.layout))
            && self.cells().len() <= Cells::MAX
    }
}
