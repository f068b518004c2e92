//! Where this catalogue's items lie in a federation, whose own catalogue may be another edition.

use foldhash::HashMap;
use nearlore_protocol::{Condition, Destination, ItemKey, Snapshot, Topic, Vocabulary};

use crate::catalog::{Catalog, ItemIndex, Tree};

/// What a concept is called if none of its items is in this catalogue.
const ELSEWHERE: &str = "something that is not in this catalogue";

#[derive(Debug)]
pub(crate) struct Places {
    /// The federation's vocabulary in this catalogue's words, so that no peer's text is ever shown.
    pub vocabulary: Vocabulary,
    /// Each item's position in the federation's layout, and the other way round.
    listed: Vec<Option<u32>>,
    items: Vec<Option<u32>>,
    destinations: Vec<Destination>,
    /// Where most items of each of the catalogue's own destinations lie.
    usual: Vec<Destination>,
    /// For each of the federation's destinations: its condition, and how many items lie in it.
    conditions: Vec<Condition>,
    pub sizes: Vec<usize>,
    /// Each topic's tag in this catalogue.
    pub tags: Vec<Option<u32>>,
}

impl Places {
    /// `None` if the two catalogues have under a quarter of the smaller one's items in common.
    pub fn new(catalog: &Catalog, snapshot: &Snapshot) -> Option<Self> {
        let (Snapshot { vocabulary, layout, .. }, tree) = (snapshot, &catalog.tree);
        let (count, is_same) = (catalog.items().len(), vocabulary == catalog.vocabulary());
        let positions: HashMap<&ItemKey, u32> = layout.keys.iter().zip(0..).collect();
        let position = |item: ItemIndex| match layout.keys.is_empty() {
            true => (is_same && item < layout.items.len()).then_some(item as u32),
            false => positions.get(&catalog.key(item)).copied(),
        };
        let listed: Vec<Option<u32>> = (0..count).map(position).collect();
        let known = || (0..count).filter_map(|item| Some((item, listed[item]? as usize)));
        (is_same || 4 * known().count() >= count.min(layout.items.len()).max(1)).then_some(())?;
        let mut items = vec![None; layout.items.len()];
        known().for_each(|(item, at)| items[at] = Some(item as u32));

        let own = catalog.vocabulary();
        let (usual, conditions, vocabulary): (Vec<u32>, _, _) = if is_same {
            let within = |leaf| tree.members(leaf).first().map(|&item| tree.condition(item));
            let conditions =
                tree.all_leaves().map(|leaf| within(leaf).unwrap_or(Tree::FRESH_START));
            ((0..own.destinations().len() as u32).collect(), conditions.collect(), own.clone())
        } else {
            let narrow =
                || known().map(|(item, at)| (layout.items[at].0, tree.destination(item).0));
            let theirs = |at: usize| layout.destinations[layout.items[at].0 as usize].0;
            let broad = known().map(|(item, at)| (theirs(at), tree.condition(item).0));
            let rename = |names: &[String], own: &[String], nearest: HashMap<u32, u32>| {
                let name = |at| nearest.get(&at).map_or(ELSEWHERE, |&at| &own[at as usize]);
                Vec::from_iter((0..names.len() as u32).map(|at| name(at).to_owned()))
            };
            let topic =
                |name: &String| catalog.tags.find(name).map_or(ELSEWHERE, |_| name).to_owned();
            let renamed = Vocabulary::new(
                vocabulary.id().0,
                rename(vocabulary.conditions(), own.conditions(), commonest(broad.chain([(0, 0)]))),
                rename(vocabulary.destinations(), own.destinations(), commonest(narrow())),
                vocabulary.topics().iter().map(topic).collect(),
            )?;
            // A concept of only new items goes with the broad concept that it is part of.
            let by_narrow = commonest(narrow().map(|(theirs, ours)| (ours, theirs)));
            let by_broad =
                commonest(known().map(|(item, at)| (tree.condition(item).0, layout.items[at].0)));
            let usual = |(leaf, at): (u32, u32)| {
                let broad = || by_broad.get(&tree.condition(*tree.members(leaf).first()?).0);
                by_narrow.get(&at).or_else(broad).copied().unwrap_or(0)
            };
            (tree.all_leaves().zip(0..).map(usual).collect(), layout.destinations.clone(), renamed)
        };
        let usual: Vec<Destination> = usual.into_iter().map(Destination).collect();
        let destination = |item: ItemIndex| match listed[item].filter(|_| !is_same) {
            Some(at) => layout.items[at as usize],
            None => usual[tree.destination(item).0 as usize],
        };
        let destinations: Vec<Destination> = (0..count).map(destination).collect();
        let mut sizes = vec![0; vocabulary.destinations().len()];
        destinations.iter().for_each(|within| sizes[within.0 as usize] += 1);
        let tags = vocabulary.topics().iter().map(|topic| catalog.tags.find(topic)).collect();
        Some(Self { vocabulary, listed, items, destinations, usual, conditions, sizes, tags })
    }

    /// The item's position in the federation's layout.
    pub fn listed(&self, item: ItemIndex) -> Option<u32> {
        *self.listed.get(item)?
    }

    /// The item at that position.
    pub fn item(&self, listed: u32) -> Option<ItemIndex> {
        Some((*self.items.get(listed as usize)?)? as usize)
    }

    /// `catalog` may have grown since, as it does by the user's own items.
    pub fn destination(&self, catalog: &Catalog, item: ItemIndex) -> Destination {
        let usual = || self.usual[catalog.tree.destination(item).0 as usize];
        self.destinations.get(item).copied().unwrap_or_else(usual)
    }

    pub fn condition(&self, catalog: &Catalog, item: ItemIndex) -> Condition {
        self.within(self.destination(catalog, item))
    }

    pub fn within(&self, destination: Destination) -> Condition {
        self.conditions[destination.0 as usize]
    }

    pub fn topic(&self, tag: u32) -> Option<Topic> {
        self.tags.iter().position(|&own| own == Some(tag)).map(|at| Topic(at as u32))
    }

    /// The share of the catalogue's items that each destination holds.
    pub fn shares(&self) -> Vec<f32> {
        self.sizes.iter().map(|&size| size as f32 / self.destinations.len().max(1) as f32).collect()
    }
}

/// For each first number of these pairs, the second that it most often comes with.
fn commonest(pairs: impl Iterator<Item = (u32, u32)>) -> HashMap<u32, u32> {
    let mut pairs = Vec::from_iter(pairs);
    pairs.sort_unstable();
    let best =
        |own: &[(u32, u32)]| Some(own.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?[0]);
    pairs.chunk_by(|a, b| a.0 == b.0).filter_map(best).collect()
}
