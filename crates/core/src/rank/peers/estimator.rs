//! From an item's few published cells to its share in every cohort.

use nearlore_protocol::{Cohorts, Condition, ItemCounts, Node};

use super::FIRM;
use crate::catalog::{Catalog, ItemIndex};
use crate::rank::taste::add;

/// A value for each cohort. Those past the last are zero.
pub(super) type Lanes = [f32; Cohorts::MAX];
/// For each node that is split, how many choices went to each of its halves.
pub(super) type Halves = [[f32; 2]; Cohorts::MAX];

/// Before there is any evidence, this share of an item's choices is taken to come from the cohort
/// that its own concept seeded.
const SEED_PULL: f32 = 0.6;
/// How many times the doubt in an item's own counts each wider estimate weighs: that of its broad
/// concept, and that of its narrow one.
const PRIORS: [f32; 2] = [4.0, 2.0];

/// One item's published cells.
pub(super) struct Published {
    pub item: ItemIndex,
    pub total: f32,
    pub halves: Halves,
    /// A bit for each node whose count stands clear of the noise.
    pub firm_nodes: u64,
}

/// Estimates how an item's choices divide at each split, from its own counts as far as they go,
/// and beyond that from those of its narrow concept, its broad one, and the seeds.
pub(super) struct Estimator {
    splits: Vec<Node>,
    cohorts: Vec<Node>,
    /// The cohort that each condition seeded.
    homes: Vec<Node>,
    pub published: Vec<Published>,
    /// How many choices' worth of evidence an estimate starts with.
    doubt: f32,
    everyone: Halves,
    /// By condition, and by destination.
    concepts: [Vec<Halves>; 2],
}

impl Estimator {
    pub fn new(catalog: &Catalog, counts: &ItemCounts) -> Self {
        let (tree, vocabulary) = (&counts.cohorts, catalog.vocabulary());
        let conditions = vocabulary.conditions().len();
        let mut estimator = Self {
            splits: tree.nodes().into_iter().filter(|&node| tree.is_split(node)).collect(),
            cohorts: tree.leaves(),
            homes: (0..conditions as u32).map(|seed| tree.home(&[Condition(seed)])).collect(),
            published: published(counts, catalog.built_from()),
            doubt: 2.0 * counts.epochs + 0.5 * counts.counts.noise(),
            everyone: Halves::default(),
            concepts: [conditions, vocabulary.destinations().len()]
                .map(|count| vec![Halves::default(); count]),
        };
        for cells in &estimator.published {
            for node in estimator.splits.iter().map(|node| usize::from(node.0)) {
                let damped = damp(cells.halves[node], estimator.doubt);
                add(&mut estimator.everyone[node], &cells.halves[node], 1.0);
                for (sums, concept) in
                    estimator.concepts.iter_mut().zip(concepts_of(catalog, cells.item))
                {
                    add(&mut sums[concept][node], &damped, 1.0);
                }
            }
        }
        estimator
    }

    /// The share of the item's choices that each cohort makes.
    pub fn shares(&self, catalog: &Catalog, item: ItemIndex, own: &Halves) -> Lanes {
        let concepts = concepts_of(catalog, item);
        let mut shares = [1.0; Node::LIMIT];
        for split in &self.splits {
            let (node, [left, right]) = (usize::from(split.0), split.children());
            let blend =
                |[a, b]: [f32; 2], prior: f32, weight: f32| (a + weight * prior) / (a + b + weight);
            let mut to_left = blend(self.everyone[node], 0.5, 100.0);
            let seeded = self.homes[concepts[0]].at_depth(left.depth());
            if seeded == left || seeded == right {
                to_left += SEED_PULL * (f32::from(seeded == left) - to_left);
            }
            let damped = damp(own[node], self.doubt);
            for ((sums, concept), weight) in self.concepts.iter().zip(concepts).zip(PRIORS) {
                let others = [0, 1].map(|half| (sums[concept][node][half] - damped[half]).max(0.0));
                to_left = blend(others, to_left, weight * self.doubt);
            }
            to_left = blend(own[node], to_left, self.doubt).clamp(0.0, 1.0);
            shares[usize::from(left.0)] = shares[node] * to_left;
            shares[usize::from(right.0)] = shares[node] * (1.0 - to_left);
        }
        std::array::from_fn(|at| {
            self.cohorts.get(at).map_or(0.0, |cohort| shares[usize::from(cohort.0)])
        })
    }
}

fn published(counts: &ItemCounts, items: usize) -> Vec<Published> {
    let (noise, floor) = (counts.counts.noise(), counts.counts.floor() as f32);
    let mut cells = counts.iter().take_while(|&(item, ..)| item < items).peekable();
    let mut published = Vec::new();
    while let Some(&(item, ..)) = cells.peek() {
        let (mut sums, mut halves, mut firm_nodes) = ([0.0; Node::LIMIT], Halves::default(), 0);
        while let Some((_, node, count)) = cells.next_if(|cell| cell.0 == item) {
            sums[usize::from(node.0)] = count as f32;
            firm_nodes |= u64::from(count as f32 >= FIRM * noise) << node.0;
        }
        for node in (1..Cohorts::MAX).rev() {
            let (pooled, [a, b]) = (sums[node], [sums[2 * node], sums[2 * node + 1]]);
            // What was pooled at a node is likely to be from the half that has no cell of its own.
            let guess = |own: f32, other: f32| {
                if own == 0.0 && other > 0.0 { pooled.min(floor) / 2.0 } else { own }
            };
            halves[node] = [guess(a, b), guess(b, a)];
            sums[node] += a + b;
        }
        published.push(Published { item, total: sums[1], halves, firm_nodes });
    }
    published
}

fn concepts_of(catalog: &Catalog, item: ItemIndex) -> [usize; 2] {
    [catalog.tree.condition(item).0 as usize, catalog.tree.destination(item).0 as usize]
}

/// Scales an item's counts down, so that no one popular item speaks for its whole concept.
fn damp([a, b]: [f32; 2], doubt: f32) -> [f32; 2] {
    [a, b].map(|count| count / (1.0 + (a + b) / (4.0 * doubt)))
}
