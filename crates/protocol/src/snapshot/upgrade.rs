//! Reading the snapshots of version 2, which devices and relays have stored.

use serde::{Deserialize, Serialize};

use crate::codec::Format;
use crate::transport::MAX_RESPONSE_BYTES;
use crate::{
    AXES, Branch, Condition, Counts, Destination, Direction, Epoch, Layout, Reason, Row, Snapshot,
    Tastes, Vocabulary, VocabularyId,
};

const FORMAT: Format<MAX_RESPONSE_BYTES> = Format::new("snapshot", *b"NLsn", 2);
/// How many cells each item had, one for each node of a tree of cohorts.
const NODES: usize = 64;

/// A snapshot of version 2, for reading the records that hold one. See [`Snapshot::upgrade`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SnapshotV2 {
    vocabulary: VocabularyId,
    epoch: Epoch,
    destinations: Counts,
    transitions: Counts,
    /// The last part of each is a reason in words.
    branches: Vec<StoredBranch>,
    /// The tree, how many epochs' worth the counts hold, and the counts.
    items: Option<((Vec<Condition>, u64), f32, Counts)>,
}

type StoredBranch = (Condition, Direction, Vec<Destination>, Vec<Reason>, Option<String>);

impl SnapshotV2 {
    /// The snapshot as it was stored by itself.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(self)
    }
}

impl Snapshot {
    /// The snapshot that `bytes` held in version 2, if it is over this vocabulary. An item's counts
    /// in all cohorts become its popularity.
    pub fn upgrade(bytes: &[u8], vocabulary: &Vocabulary, layout: &Layout) -> Option<Self> {
        let stored: SnapshotV2 = FORMAT.decode(bytes).ok()?;
        let branch = |(condition, direction, destinations, reasons, _): StoredBranch| Branch {
            condition,
            direction,
            destinations,
            reasons,
        };
        let tastes = |(_, epochs, counts): (_, f32, Counts)| {
            let mut rows = vec![Row::default(); layout.items.len() + layout.destinations.len()];
            for (cell, count) in counts.iter().filter(|it| it.0 / NODES < layout.items.len()) {
                let people = &mut rows[cell / NODES].people;
                *people = people.saturating_add((10.0 * count as f32 / epochs) as u32);
            }
            Tastes { generation: 0, noise: counts.noise() / epochs, strengths: [0.0; AXES], rows }
        };
        let snapshot = Self {
            vocabulary: vocabulary.clone(),
            layout: layout.published(),
            epoch: stored.epoch,
            releases: stored.epoch.number,
            destinations: stored.destinations,
            transitions: stored.transitions,
            branches: stored.branches.into_iter().map(branch).collect(),
            tastes: stored.items.map(tastes),
        };
        (stored.vocabulary == vocabulary.id() && snapshot.is_sound()).then_some(snapshot)
    }
}
