use nearlore_protocol::{Condition, Destination};

use super::ItemIndex;

/// The concepts of a catalogue: a binary tree whose leaves hold the items.
///
/// The leaves are the destinations of shared units, and a cut near the root gives their conditions.
#[derive(Debug, Clone)]
pub(crate) struct Tree {
    /// In preorder, so a concept's descendants directly follow it.
    pub(super) nodes: Vec<Node>,
    /// Each item's leaf.
    pub(super) leaves: Vec<u32>,
    pub(super) built_from: usize,
    places: Vec<Place>,
    /// The items, ordered by leaf, so that those of any concept stand together.
    by_leaf: Vec<ItemIndex>,
}

#[derive(Debug, Clone)]
pub(super) struct Node {
    /// The root is its own parent.
    pub parent: u32,
    pub name: String,
    /// Whether this is one of the broad concepts that serve as conditions.
    pub coarse: bool,
}

/// What follows from a node's position.
#[derive(Debug, Clone, Copy)]
struct Place {
    /// One past its last descendant.
    end: u32,
    items: usize,
    /// That of the coarse concept at or above it.
    condition: Option<Condition>,
    /// For a leaf, its number among the leaves.
    destination: Destination,
}

impl Tree {
    /// The fewest items in a concept, so that naming a concept never names an item.
    pub const MIN_ITEMS: usize = 8;
    /// The condition of a user's first choice. Coarse concepts are numbered after it.
    pub const FRESH_START: Condition = Condition(0);

    /// `None` unless the nodes are in preorder and every item is in a leaf under a coarse concept.
    pub(super) fn new(nodes: Vec<Node>, leaves: Vec<u32>, built_from: usize) -> Option<Self> {
        let mut places: Vec<Place> = Vec::new();
        let mut path: Vec<u32> = Vec::new();
        let mut conditions = 0;
        for (node, id) in nodes.iter().zip(0..) {
            let inherited = if id == 0 {
                (node.parent == 0).then_some(None)?
            } else {
                path.truncate(path.iter().position(|&ancestor| ancestor == node.parent)? + 1);
                places[node.parent as usize].condition
            };
            conditions += u32::from(node.coarse);
            let condition = if node.coarse { Some(Condition(conditions)) } else { inherited };
            places.push(Place { end: id + 1, items: 0, condition, destination: Destination(0) });
            path.push(id);
        }
        for &leaf in &leaves {
            places.get_mut(leaf as usize)?.items += 1;
        }
        for (id, node) in nodes.iter().enumerate().skip(1).rev() {
            let Place { end, items, .. } = places[id];
            let parent = &mut places[node.parent as usize];
            parent.end = parent.end.max(end);
            parent.items += items;
        }
        let mut by_leaf: Vec<ItemIndex> = (0..leaves.len()).collect();
        by_leaf.sort_by_key(|&item| leaves[item]);
        let mut tree = Self { nodes, leaves, built_from, places, by_leaf };
        for (leaf, number) in tree.all_leaves().collect::<Vec<_>>().into_iter().zip(0..) {
            tree.places[leaf as usize].destination = Destination(number);
        }
        let placed =
            |&leaf: &u32| tree.is_leaf(leaf) && tree.places[leaf as usize].condition.is_some();
        let is_sound = !tree.nodes.is_empty() && built_from <= tree.leaves.len();
        (is_sound && tree.leaves.iter().all(placed)).then_some(tree)
    }

    pub fn leaf(&self, item: ItemIndex) -> u32 {
        self.leaves[item]
    }

    /// Every leaf, in the order of their destinations.
    pub fn all_leaves(&self) -> impl Iterator<Item = u32> {
        (0..self.nodes.len() as u32).filter(|&node| self.is_leaf(node))
    }

    /// The item's concepts, from its leaf up to its coarse concept.
    pub fn concepts_of(&self, item: ItemIndex) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(self.leaf(item)), |&concept| self.parent(concept))
    }

    /// The next wider concept. A coarse one has none: anything wider is too vague to mean much.
    pub fn parent(&self, concept: u32) -> Option<u32> {
        let node = &self.nodes[concept as usize];
        (!node.coarse).then_some(node.parent)
    }

    pub fn is_concept(&self, node: u32) -> bool {
        self.places.get(node as usize).is_some_and(|place| place.condition.is_some())
    }

    /// Whether `inner` is `concept` or lies within it.
    pub fn contains(&self, concept: u32, inner: u32) -> bool {
        self.nodes_of(concept).contains(&inner)
    }

    /// The concept and its descendants.
    pub fn nodes_of(&self, concept: u32) -> std::ops::Range<u32> {
        concept..self.places[concept as usize].end
    }

    pub fn members(&self, concept: u32) -> &[ItemIndex] {
        let first = self.by_leaf.partition_point(|&item| self.leaves[item] < concept);
        &self.by_leaf[first..][..self.size(concept)]
    }

    pub fn size(&self, concept: u32) -> usize {
        self.places[concept as usize].items
    }

    pub fn name(&self, concept: u32) -> &str {
        &self.nodes[concept as usize].name
    }

    pub fn condition(&self, item: ItemIndex) -> Condition {
        self.places[self.leaf(item) as usize].condition.expect("checked on construction")
    }

    pub fn destination(&self, item: ItemIndex) -> Destination {
        self.places[self.leaf(item) as usize].destination
    }

    fn is_leaf(&self, node: u32) -> bool {
        self.places[node as usize].end == node + 1
    }
}
