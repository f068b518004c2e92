use serde::{Deserialize, Serialize};

use crate::{Condition, Destination, Topic, Vocabulary, codec};

/// How many taste axes a federation has. Under noise, more would only spread the budget.
pub const AXES: usize = 6;

/// How the things that a [`Vocabulary`] names are related. It is all that a coordinator needs to
/// know of a catalogue. The default knows of no relations and no items.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Layout {
    /// The condition that each destination lies within.
    pub destinations: Vec<Condition>,
    /// The destination that each item lies within. These are the items that can be shared.
    pub items: Vec<Destination>,
    /// Each item's key, by which a device finds it in any edition of the catalogue. A layout that
    /// was stored without keys names the items of its vocabulary's own pack, by their positions.
    pub keys: Vec<ItemKey>,
    /// Pairs of topics that mean much the same.
    pub synonyms: Vec<[Topic; 2]>,
    /// What the pack knows of each item, or nothing. A snapshot leaves this out.
    pub seeds: Vec<Seed>,
}

/// A short digest of an item's id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ItemKey(pub [u8; 6]);

/// Where a federation's estimates for an item start.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct Seed {
    /// Its taste vector, on any scale.
    pub vector: [f32; AXES],
    /// How many people chose it in a log that the pack has learned, or 0.
    pub people: u32,
}

impl ItemKey {
    /// The key of the item with this id.
    pub fn of(id: &str) -> Self {
        Self(codec::digest([id]))
    }
}

impl Layout {
    /// The most items that can be shared.
    pub const MAX_ITEMS: usize = 1_000_000;

    /// Whether everything that it mentions is in `vocabulary`.
    pub fn fits(&self, vocabulary: &Vocabulary) -> bool {
        let has_each = |count: usize| [0, self.items.len()].contains(&count);
        [0, vocabulary.destinations().len()].contains(&self.destinations.len())
            && self.destinations.iter().all(|&it| it.0 > 0 && vocabulary.has_condition(it))
            && self.items.iter().all(|within| (within.0 as usize) < self.destinations.len())
            && self.synonyms.iter().flatten().all(|&topic| vocabulary.has_topic(topic))
            && self.items.len() <= Self::MAX_ITEMS
            && has_each(self.keys.len())
            && has_each(self.seeds.len())
            && self.seeds.iter().flat_map(|seed| seed.vector).all(f32::is_finite)
    }

    /// The layout as a snapshot carries it.
    pub fn published(&self) -> Self {
        Self { seeds: Vec::new(), synonyms: Vec::new(), ..self.clone() }
    }
}
