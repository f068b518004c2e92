use nearlore_protocol::{Layout, Topic};

use crate::catalog::{Catalog, Tree};

/// Two tags mean much the same if they share this much of all the items that have either.
const SYNONYMOUS: f32 = 0.5;

impl Catalog {
    /// What a coordinator needs to know of this catalogue, beside its vocabulary.
    ///
    /// Only the items that the concepts were derived from are in it, since the vocabulary's id
    /// fixes the positions of no others.
    pub fn layout(&self) -> Layout {
        if self.built_from() < Tree::MIN_ITEMS {
            return Layout::default();
        }
        let (tree, tags, items) = (&self.tree, &self.tags, 0..self.built_from());
        let names = (0..).map(Topic).zip(self.vocabulary().topics());
        let topics: Vec<(Topic, u32)> =
            names.filter_map(|(topic, name)| Some((topic, tags.find(name)?))).collect();
        let mut synonyms = Vec::new();
        for (at, &(first, a)) in topics.iter().enumerate() {
            let holders: Vec<_> =
                (0..self.items().len()).filter(|&item| tags.has(item, a)).collect();
            for &(second, b) in &topics[at + 1..] {
                let both = holders.iter().filter(|&&item| tags.has(item, b)).count();
                if both as f32 >= SYNONYMOUS * (holders.len() + tags.frequency(b) - both) as f32 {
                    synonyms.push([first, second]);
                }
            }
        }
        let within = |leaf| tree.members(leaf).first().map(|&item| tree.condition(item));
        Layout {
            destinations: tree.all_leaves().map(within).collect::<Option<_>>().unwrap_or_default(),
            items: items.map(|item| tree.condition(item)).collect(),
            synonyms,
        }
    }
}
