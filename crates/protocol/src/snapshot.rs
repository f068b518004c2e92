use serde::{Deserialize, Serialize};

use crate::codec::{DecodeError, Format};
use crate::{Branch, Cohorts, Counts, Epoch, Node, Vocabulary, VocabularyId, WireResponse};

const FORMAT: Format<{ WireResponse::MAX_BYTES }> = Format::new("snapshot", *b"NLsn", 2);

/// Everything that a coordinator has learned and may publish. Every device gets the same one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The vocabulary that numbers the cells.
    pub vocabulary: VocabularyId,
    /// The newest epoch that it covers.
    pub epoch: Epoch,
    /// The counts of [`Table::Destinations`](crate::Table).
    pub destinations: Counts,
    /// The counts of [`Table::Transitions`](crate::Table).
    pub transitions: Counts,
    /// The hierarchy, by condition and then by direction.
    pub branches: Vec<Branch>,
    /// What `items` sharing has taught, if the coordinator takes it.
    pub items: Option<ItemCounts>,
}

/// How often each cohort chose each item.
///
/// A choice counts in one cell only: that of its cohort, or of a node above it where the cohort's
/// own cell would have been too small or too noisy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ItemCounts {
    /// The tree that names the nodes, and from which devices choose in the next epoch.
    pub cohorts: Cohorts,
    /// How many epochs' worth the counts hold, older ones having faded.
    pub epochs: f32,
    /// Numbered by [`Self::cell`].
    pub counts: Counts,
}

impl Snapshot {
    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        FORMAT.decode(bytes)
    }

    /// The snapshot as it is sent and stored.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(self)
    }

    /// Whether this is a well-formed snapshot over `vocabulary`.
    pub fn fits(&self, vocabulary: &Vocabulary) -> bool {
        let items_fit = |items: &ItemCounts| {
            items.cohorts.fits(vocabulary.conditions().len())
                && (1.0..1e6).contains(&items.epochs)
                && items.counts.is_sound()
        };
        self.vocabulary == vocabulary.id()
            && self.destinations.is_sound()
            && self.transitions.is_sound()
            && self
                .branches
                .is_sorted_by(|a, b| (a.condition, a.direction) < (b.condition, b.direction))
            && self.branches.iter().all(|branch| branch.fits(vocabulary))
            && self.items.as_ref().is_none_or(items_fit)
    }
}

impl ItemCounts {
    /// The cell of an item, by its position in the catalogue, and a node.
    pub fn cell(item: usize, node: Node) -> usize {
        item * Node::LIMIT + usize::from(node.0)
    }

    /// Each published item, node and count, by item.
    pub fn iter(&self) -> impl Iterator<Item = (usize, Node, u32)> {
        let parts = |(cell, count)| (cell / Node::LIMIT, Node((cell % Node::LIMIT) as u8), count);
        self.counts.iter().map(parts)
    }
}
