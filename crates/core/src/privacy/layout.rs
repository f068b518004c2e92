use nearlore_protocol::{ItemKey, Layout, Snapshot, Tastes, Topic};

use crate::catalog::{Catalog, ItemIndex, Tree};

/// Two tags mean much the same if they share this much of all the items that have either.
const SYNONYMOUS: f32 = 0.5;

impl Catalog {
    /// What a coordinator needs to know of this catalogue, beside its vocabulary.
    pub fn layout(&self) -> Layout {
        let complete = |places| Layout { synonyms: self.synonyms(), ..places };
        self.places().map(complete).unwrap_or_default()
    }

    fn synonyms(&self) -> Vec<[Topic; 2]> {
        let tags = &self.tags;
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
        synonyms
    }

    /// The layout but for its synonyms, unless there are too few items for one.
    fn places(&self) -> Option<Layout> {
        let (tree, items) = (&self.tree, 0..self.items().len());
        let within = |leaf| tree.members(leaf).first().map(|&item| tree.condition(item));
        (self.built_from() >= Tree::MIN_ITEMS).then(|| Layout {
            destinations: tree.all_leaves().map(within).collect::<Option<_>>().unwrap_or_default(),
            items: items.clone().map(|item| tree.destination(item)).collect(),
            keys: items.map(|item| self.key(item)).collect(),
            synonyms: Vec::new(),
            seeds: super::seeds::seeds(self),
        })
    }

    /// What a new federation over this catalogue would open with, for showing what would be shared
    /// before any snapshot has been downloaded.
    pub fn blank_snapshot(&self) -> Snapshot {
        let layout = self.places().unwrap_or_default();
        let tastes = (!layout.items.is_empty()).then(|| Tastes::opening(&layout));
        Snapshot { tastes, ..Snapshot::blank(self.vocabulary().clone(), layout.published()) }
    }

    pub(crate) fn key(&self, item: ItemIndex) -> ItemKey {
        ItemKey::of(self.items()[item].id.as_str())
    }
}
