//! Counts of items by cohort, each item divided only as finely as its count can bear.

use nearlore_protocol::{Cohorts, Condition, Counts, ItemCounts, Node};
use serde::{Deserialize, Serialize};

use super::MIN_DEVICES;
use super::cohorts::Flows;
use super::noise::{Budget, Noise};
use crate::{Cell, Settings, Tallies};

/// The tree is arranged anew when the population has grown by this factor.
const REGROUP_GROWTH: f32 = 2.0;
/// An item is halved for as long as each part can expect this many deviations of the noise.
const CLEARANCE: f32 = 1.0;
/// The floor rises until at most this share of the items above it could be there by chance.
const FALSE_SHARE: f32 = 0.15;

/// One item's count at each node, by the node's number.
type Row = [f32; Node::LIMIT];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct ItemEvidence {
    cohorts: Cohorts,
    /// The population for which the tree was last arranged.
    arranged_for: f32,
    /// For each item, its noisy count at each node that has one.
    cells: Vec<Vec<(Node, f32)>>,
    epochs: f32,
    /// The variance of the noise in a cell that every epoch added to.
    variance: f32,
}

impl ItemEvidence {
    pub fn new(settings: &Settings) -> Self {
        Self {
            cohorts: Cohorts::unlearned(settings.vocabulary.conditions().len()),
            arranged_for: 0.0,
            cells: vec![Vec::new(); settings.layout.items.len()],
            epochs: 0.0,
            variance: 0.0,
        }
    }

    pub fn release(&mut self, settings: &Settings, fade: f32, tallies: &Tallies) -> ItemCounts {
        let choices = tallies.iter().filter_map(|(cell, &count)| match *cell {
            Cell::Choice(item, cohort) => Some((item, cohort, count)),
            _ => None,
        });
        let old = self.cohorts.clone();
        self.reshape(&Flows::release(settings, &old, choices.clone()));
        // Where each node of the old tree, and each cohort that devices chose from it, now lies.
        let moved: [Node; Node::LIMIT] =
            std::array::from_fn(|node| self.cohorts.home(old.seeds(Node(node as u8))));
        let homes: Vec<Node> = (0..settings.vocabulary.conditions().len() as u32)
            .map(|cohort| moved[usize::from(old.home(&[Condition(cohort)]).0)])
            .collect();

        // A device adds 1 to one cell of each item that it chose.
        let sensitivity = (settings.terms().choices() as f64).sqrt();
        let noise = Noise::new(settings.epsilon, Budget::ITEMS, sensitivity);
        let mut choices = choices.peekable();
        for (cells, item) in self.cells.iter_mut().zip(0..) {
            let depth = depth(total(cells) / self.epochs.max(1.0), noise.deviation());
            let place = |home: Node| usize::from(home.at_depth(depth).0);
            // The cells that get noise follow from earlier releases, never from these tallies.
            let mut tallied = [None; Node::LIMIT];
            homes.iter().for_each(|&home| tallied[place(home)] = Some(0u32));
            while let Some((_, cohort, count)) = choices.next_if(|choice| choice.0 == item) {
                let tally = &mut tallied[place(homes[cohort.0 as usize])];
                *tally = tally.map(|tally| tally.saturating_add(count));
            }
            let mut row: Row = tallied.map(|tally| tally.map_or(0.0, |tally| noise.add(tally)));
            if settings.epsilon.is_none() {
                pool(&mut row, MIN_DEVICES as f32);
            }
            for &(node, count) in cells.iter() {
                row[usize::from(moved[usize::from(node.0)].0)] += fade * count;
            }
            *cells = (0..).map(Node).zip(row).filter(|&(_, count)| count.abs() > 0.01).collect();
        }
        self.epochs = fade * self.epochs + 1.0;
        self.variance = fade * fade * self.variance + noise.deviation().powi(2);
        self.publish()
    }

    fn reshape(&mut self, flows: &Flows) {
        let mut seeds = self.cohorts.seeds(Node::ROOT).to_vec();
        if flows.population() > REGROUP_GROWTH * self.arranged_for {
            (seeds, self.arranged_for) = (flows.arrangement(), flows.population());
        }
        self.cohorts = flows.tree(seeds);
    }

    fn publish(&self) -> ItemCounts {
        let floor = self.floor();
        let cells = self.cells.iter().enumerate().flat_map(|(item, cells)| {
            let mut row: Row = [0.0; Node::LIMIT];
            cells.iter().for_each(|&(node, count)| row[usize::from(node.0)] = count);
            pool(&mut row, floor);
            let cell = move |(node, count): (u8, f32)| {
                (ItemCounts::cell(item, Node(node)), count.round() as u32)
            };
            (0..).zip(row).map(cell)
        });
        let counts = Counts::new(cells, self.variance.sqrt(), floor as u32);
        ItemCounts { cohorts: self.cohorts.clone(), epochs: self.epochs, counts }
    }

    /// Noise is as likely to fall below zero as above, so the items under minus the floor tell how
    /// many of those over it are there by chance.
    fn floor(&self) -> f32 {
        let (deviation, totals) =
            (self.variance.sqrt(), self.cells.iter().map(|cells| total(cells)).collect::<Vec<_>>());
        let beyond = |floor: f32, sign: f32| {
            totals.iter().filter(|&&total| sign * total >= floor).count() as f32
        };
        let mut floors = (6..=20)
            .map(|quarters| (quarters as f32 / 4.0 * deviation).ceil().max(MIN_DEVICES as f32));
        let highest = floors.next_back().expect("the range is not empty");
        floors
            .find(|&floor| beyond(floor, -1.0) <= FALSE_SHARE * beyond(floor, 1.0))
            .unwrap_or(highest)
    }
}

fn total(cells: &[(Node, f32)]) -> f32 {
    cells.iter().map(|&(_, count)| count).sum()
}

/// How many times to halve an item that can expect this count in an epoch. Each cell gets its own
/// noise, so halving a rare item would only drown it.
fn depth(expected: f32, deviation: f32) -> u32 {
    if deviation == 0.0 {
        u32::MAX
    } else {
        (expected / (CLEARANCE * deviation)).max(1.0).log2() as u32
    }
}

/// Moves each count under the floor up to its parent. One still under it at the root is dropped.
fn pool(row: &mut Row, floor: f32) {
    for node in (1..Node::LIMIT).rev() {
        if row[node] < floor {
            row[node / 2] += std::mem::take(&mut row[node]);
        }
    }
    row[0] = 0.0;
}
