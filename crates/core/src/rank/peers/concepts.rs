//! Which concepts are chosen, and after which.

use nearlore_protocol::{Condition, Counts, Destination, Snapshot, Table};

use super::places::Places;
use super::{FIRM, bounded_log};
use crate::catalog::{Catalog, Tree};
use crate::rank::taste::Taste;

/// What the concept tables of a snapshot imply.
#[derive(Debug)]
pub(super) struct Concepts {
    /// For each destination.
    popularity: Vec<Estimate>,
    /// For each condition, for each destination.
    lifts: Vec<Vec<Estimate>>,
}

/// How many times likelier something is than chance, drawn towards 1 as far as it is uncertain.
#[derive(Debug, Clone, Copy)]
struct Estimate {
    ratio: f32,
    firm: bool,
}

/// The user's recent conditions, with weights that add up to 1.
pub(super) struct Mix(Vec<(Condition, f32)>);

impl Concepts {
    /// `None` if no concept is published.
    pub fn new(places: &Places, snapshot: &Snapshot) -> Option<Self> {
        let vocabulary = &snapshot.vocabulary;
        if snapshot.destinations.is_empty() {
            return None;
        }
        let dense = |table, counts: &Counts| {
            let mut cells = vec![None; vocabulary.cells(table)];
            let within = counts.iter().take_while(|&(cell, _)| cell < vocabulary.cells(table));
            within.for_each(|(cell, count)| cells[cell] = Some(count as f32));
            cells
        };
        let sizes = places.shares();
        let Snapshot { destinations, transitions, .. } = snapshot;
        let popularity = estimates(destinations, &dense(Table::Destinations, destinations), &sizes);
        let shares: Vec<f32> =
            popularity.iter().zip(&sizes).map(|(estimate, size)| estimate.ratio * size).collect();
        let rows = dense(Table::Transitions, transitions);
        let lifts = rows.chunks(sizes.len()).map(|row| estimates(transitions, row, &shares));
        Some(Self { popularity, lifts: lifts.collect() })
    }

    /// The log of how much more often the destination is chosen than its size would suggest.
    pub fn popularity(&self, destination: Destination) -> f32 {
        bounded_log(self.popularity[destination.0 as usize].ratio)
    }

    /// The log of how much more often it is chosen after the user's conditions than overall.
    pub fn lift(&self, mix: &Mix, destination: Destination) -> f32 {
        bounded_log(
            mix.0
                .iter()
                .map(|&(condition, weight)| weight * self.cell(condition, destination).ratio)
                .sum(),
        )
    }

    /// Whether the destination's popularity stands well clear of the noise.
    pub fn is_firmly_popular(&self, destination: Destination) -> bool {
        self.popularity[destination.0 as usize].firm
    }

    /// The condition that lifts the destination most, and whether that stands clear of the noise.
    pub fn leading_condition(
        &self,
        mix: &Mix,
        destination: Destination,
    ) -> Option<(Condition, bool)> {
        let gain = |&&(condition, weight): &&(Condition, f32)| {
            weight * (self.cell(condition, destination).ratio - 1.0)
        };
        let &(condition, _) = mix.0.iter().max_by(|a, b| gain(a).total_cmp(&gain(b)))?;
        Some((condition, self.cell(condition, destination).firm))
    }

    fn cell(&self, condition: Condition, destination: Destination) -> Estimate {
        self.lifts[condition.0 as usize][destination.0 as usize]
    }
}

/// Compares one row of counts with the `shares` that chance would give its cells.
fn estimates(counts: &Counts, row: &[Option<f32>], shares: &[f32]) -> Vec<Estimate> {
    let (noise, floor) = (counts.noise(), counts.floor() as f32);
    // A withheld cell holds what chance gives it, up to about half the floor. That depends on the
    // row's total, which depends on the withheld cells; a few rounds settle both.
    let count = |cell: Option<f32>, expected: f32| cell.unwrap_or(expected.min(floor / 2.0));
    let scale = 1.0 / shares.iter().sum::<f32>();
    let mut total = 0.0;
    for _ in 0..3 {
        total =
            row.iter().zip(shares).map(|(&cell, share)| count(cell, total * scale * share)).sum();
    }
    let estimate = |(&cell, share): (&Option<f32>, &f32)| {
        let expected = total * scale * share;
        let count = count(cell, expected);
        let doubt = 1.0 + noise;
        Estimate {
            ratio: (count + doubt) / (expected + doubt),
            firm: count - expected > FIRM * (noise * noise + expected).sqrt(),
        }
    };
    row.iter().zip(shares).map(estimate).collect()
}

impl Mix {
    pub fn new(catalog: &Catalog, places: &Places, taste: &Taste) -> Self {
        let mut mix: Vec<(Condition, f32)> = Vec::new();
        for (met, [lasting, _, latest]) in
            taste.recent.iter().filter(|(met, _)| met.standing.weight() > 0.0)
        {
            let condition = places.condition(catalog, met.item);
            match mix.iter_mut().find(|(held, _)| *held == condition) {
                Some((_, weight)) => *weight += lasting + latest,
                None => mix.push((condition, lasting + latest)),
            }
        }
        if mix.is_empty() {
            mix.push((Tree::FRESH_START, 1.0));
        }
        let total: f32 = mix.iter().map(|(_, weight)| weight).sum();
        Self(mix.into_iter().map(|(condition, weight)| (condition, weight / total)).collect())
    }
}
