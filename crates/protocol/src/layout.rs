use serde::{Deserialize, Serialize};

use crate::{Cohorts, Condition, Topic, Vocabulary};

/// How the things that a [`Vocabulary`] names are related. It is all that a coordinator needs to
/// know of a catalogue. The default knows of no relations and no items.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Layout {
    /// The condition that each destination lies within.
    pub destinations: Vec<Condition>,
    /// The condition that each item lies within. These are the items that can be shared.
    pub items: Vec<Condition>,
    /// Pairs of topics that mean much the same.
    pub synonyms: Vec<[Topic; 2]>,
}

impl Layout {
    /// The most items that can be shared.
    pub const MAX_ITEMS: usize = 1_000_000;

    /// Whether everything that it mentions is in `vocabulary`.
    pub fn fits(&self, vocabulary: &Vocabulary) -> bool {
        let mut conditions = self.destinations.iter().chain(&self.items);
        let seeds = vocabulary.conditions().len() - 1;
        [0, vocabulary.destinations().len()].contains(&self.destinations.len())
            && conditions.all(|&within| within.0 > 0 && vocabulary.has_condition(within))
            && self.synonyms.iter().flatten().all(|&topic| vocabulary.has_topic(topic))
            && self.items.len() <= Self::MAX_ITEMS
            && (self.items.is_empty() || seeds <= Cohorts::MAX)
    }
}
