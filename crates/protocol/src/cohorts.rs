use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Condition;

/// Groups of devices that choose alike, as a binary tree.
///
/// Each of the vocabulary's conditions, after the first, seeds one leaf. A cohort is a node that
/// is not split, under nodes that all are; on the wire it goes by its first seed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cohorts {
    /// A node's seeds are the first or the second half of its parent's.
    seeds: Vec<Condition>,
    /// One bit for each node.
    split: u64,
}

/// A place in a tree of [`Cohorts`]: the root is 1, and the children of `n` are `2n` and `2n + 1`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Node(pub u8);

impl Node {
    /// Everyone.
    pub const ROOT: Self = Self(1);
    /// Every node's number is under this.
    pub const LIMIT: usize = 2 * Cohorts::MAX;

    /// How far it lies below the root.
    pub fn depth(self) -> u32 {
        self.0.max(1).ilog2()
    }

    /// The node above it at `depth`, or itself if it is no deeper.
    pub fn at_depth(self, depth: u32) -> Self {
        Self(self.0 >> self.depth().saturating_sub(depth))
    }

    /// Its two halves.
    pub fn children(self) -> [Self; 2] {
        [Self(self.0 << 1), Self(self.0 << 1 | 1)]
    }
}

impl Cohorts {
    /// The most cohorts.
    pub const MAX: usize = 32;

    /// The tree over `seeds` in this order, in which a node is split if its ancestors are and
    /// `may_split` allows it for the seeds of its two halves.
    ///
    /// # Panics
    /// With more than [`Self::MAX`] seeds.
    pub fn new(seeds: Vec<Condition>, may_split: impl Fn([&[Condition]; 2]) -> bool) -> Self {
        assert!(seeds.len() <= Self::MAX);
        let mut tree = Self { seeds, split: 0 };
        let mut pending = vec![Node::ROOT];
        while let Some(node) = pending.pop() {
            if tree.seeds(node).len() > 1 && may_split(node.children().map(|half| tree.seeds(half)))
            {
                tree.split |= 1 << node.0;
                pending.extend(node.children());
            }
        }
        tree
    }

    /// The tree before anything is learned: a cohort for each of `conditions` but the first.
    pub fn unlearned(conditions: usize) -> Self {
        Self::new((1..conditions.min(Self::MAX + 1) as u32).map(Condition).collect(), |_| true)
    }

    /// The seeds at or under a node.
    pub fn seeds(&self, node: Node) -> &[Condition] {
        &self.seeds[self.span(node)]
    }

    /// Whether the node's halves are told apart.
    pub fn is_split(&self, node: Node) -> bool {
        usize::from(node.0) < Self::MAX && self.split >> node.0 & 1 == 1
    }

    /// Every node, parents before their children.
    pub fn nodes(&self) -> Vec<Node> {
        let (mut nodes, mut next) = (vec![Node::ROOT], 0);
        while let Some(&node) = nodes.get(next) {
            nodes.extend(node.children().into_iter().filter(|_| self.is_split(node)));
            next += 1;
        }
        nodes
    }

    /// The cohorts themselves.
    pub fn leaves(&self) -> Vec<Node> {
        self.nodes().into_iter().filter(|&node| !self.is_split(node)).collect()
    }

    /// The deepest node that has all of `seeds`. The root, for anything that is no seed.
    pub fn home(&self, seeds: &[Condition]) -> Node {
        let has_all = |&half: &Node| seeds.iter().all(|seed| self.seeds(half).contains(seed));
        let deeper = |node: &Node| node.children().into_iter().find(has_all);
        std::iter::successors(Some(Node::ROOT), |node| {
            deeper(node).filter(|_| self.is_split(*node))
        })
        .last()
        .unwrap_or(Node::ROOT)
    }

    /// Whether this is a well-formed tree for a vocabulary of this many conditions.
    pub(crate) fn fits(&self, conditions: usize) -> bool {
        let mut seeds = self.seeds.clone();
        seeds.sort_unstable();
        let divisible = |node: Node| !self.is_split(node) || self.seeds(node).len() > 1;
        (1..=Self::MAX).contains(&seeds.len())
            && seeds.into_iter().eq((1..conditions as u32).map(Condition))
            && self.nodes().into_iter().all(divisible)
    }

    fn span(&self, node: Node) -> Range<usize> {
        (0..node.depth()).rev().fold(0..self.seeds.len(), |span, bit| {
            let middle = span.start + span.len() / 2;
            if node.0 >> bit & 1 == 0 { span.start..middle } else { middle..span.end }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_seed_has_a_cohort_of_its_own_until_some_are_merged() {
        for conditions in 2..=33 {
            let tree = Cohorts::unlearned(conditions);
            assert!(tree.fits(conditions));
            assert_eq!(tree.leaves().len(), conditions - 1);
            assert!(tree.leaves().iter().all(|&leaf| tree.home(tree.seeds(leaf)) == leaf));
        }
        let tree = Cohorts::new((1..=8).map(Condition).collect(), |[left, _]| left.len() > 1);
        assert_eq!(tree.seeds(tree.home(&[Condition(4)])), [Condition(3), Condition(4)]);
        assert_eq!(tree.home(&[Condition(1), Condition(4)]), Node(2));
        assert_eq!(tree.home(&[Condition(0)]), Node::ROOT);
    }
}
