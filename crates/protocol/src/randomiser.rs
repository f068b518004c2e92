//! Local differential privacy, for a device that has no relay.

use rand::RngExt;
use rand::seq::index;

use crate::entry::{are_ones, are_within};
use crate::{Entry, Terms};

/// Subset selection: a report is a set of cells of one fixed size, and a set with the true cell in
/// it is exactly e^ε times as likely as one without.
///
/// The size can be checked, so a dishonest device adds no more than an honest one. One further
/// cell stands for having nothing to report.
#[derive(Debug, Clone, Copy)]
pub struct Randomiser {
    /// The terms' local cells, and that further one.
    domain: u32,
    size: u32,
    /// The chance that the true cell is in the set.
    keep: f64,
}

impl Randomiser {
    /// `None` if the terms have no noise.
    pub fn new(terms: &Terms) -> Option<Self> {
        // With libm, every platform comes to the same size. Past e^30, `keep` would round to 1.
        let odds = libm::exp(terms.epsilon?.get().min(30.0));
        let domain = f64::from(terms.local_cells) + 1.0;
        let size = (domain / (odds + 1.0)).round().max(1.0);
        let keep = size * odds / (size * odds + domain - size);
        Some(Self { domain: domain as u32, size: size as u32, keep })
    }

    /// Whether `entries` could be a report.
    pub fn admits(&self, entries: &[Entry]) -> bool {
        entries.len() == self.size as usize && are_within(entries, self.domain) && are_ones(entries)
    }

    /// How many devices truly had a cell that `named` of all `reports` name. It has no bias.
    pub fn estimate(&self, named: u64, reports: u64) -> f64 {
        (named as f64 - reports as f64 * self.decoy()) / (self.keep - self.decoy())
    }

    /// The variance of that estimate, for a cell that few devices had.
    pub fn variance(&self, reports: u64) -> f64 {
        let decoy = self.decoy();
        reports as f64 * decoy * (1.0 - decoy) / (self.keep - decoy).powi(2)
    }

    pub(crate) fn randomise(&self, cell: Option<u32>) -> Vec<Entry> {
        let (cell, mut random) = (cell.unwrap_or(self.domain - 1), rand::rng());
        let kept = random.random_bool(self.keep).then_some(cell);
        let decoys = self.size as usize - usize::from(kept.is_some());
        let others = index::sample(&mut random, self.domain as usize - 1, decoys).into_iter();
        let others = others.map(|other| other as u32 + u32::from(other as u32 >= cell));
        let mut cells: Vec<u32> = others.chain(kept).collect();
        cells.sort_unstable();
        cells.into_iter().map(Entry::one).collect()
    }

    /// The chance that a given other cell is in the set.
    fn decoy(&self) -> f64 {
        (f64::from(self.size) - self.keep) / f64::from(self.domain - 1)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn randomiser(epsilon: f64, local_cells: u32) -> Randomiser {
        let epsilon = Some(epsilon.try_into().unwrap());
        let (cells, count_cells) = (local_cells, local_cells);
        Randomiser::new(&Terms { epsilon, cells, local_cells, count_cells }).unwrap()
    }

    #[test]
    fn no_report_is_more_than_epsilon_likelier_for_one_cell_than_for_another() {
        let randomiser = randomiser(0.7, 5);
        let frequencies = |cell| {
            let mut seen: BTreeMap<Vec<Entry>, f64> = BTreeMap::new();
            (0..60_000).for_each(|_| *seen.entry(randomiser.randomise(cell)).or_default() += 1.0);
            seen
        };
        let first = frequencies(Some(0));
        assert!(first.len() == 15 && first.keys().all(|report| randomiser.admits(report)));
        for other in [frequencies(Some(4)), frequencies(None)] {
            let losses = first.iter().map(|(report, count)| (count / other[report]).ln().abs());
            let largest = losses.fold(0.0, f64::max);
            // Each loss is measured to within 0.023.
            assert!((0.6..0.85).contains(&largest), "{largest}");
        }
    }

    #[test]
    fn estimates_have_no_bias_and_the_stated_variance() {
        for epsilon in [0.5, 4.0, 8.0] {
            let (randomiser, mut named) = (randomiser(epsilon, 1000), vec![0; 1001]);
            for device in 0..4000 {
                let report = randomiser.randomise((device % 4 > 0).then_some(7));
                report.into_iter().for_each(|entry| named[entry.cell as usize] += 1);
            }
            let estimate = |cell: usize| randomiser.estimate(named[cell], 4000);
            let variance = randomiser.variance(4000);
            assert!((estimate(7) - 3000.0).abs() < 6.0 * (variance + 3000.0).sqrt());
            let measured = (8..1000).map(|cell| estimate(cell).powi(2)).sum::<f64>() / 992.0;
            assert!((0.7..1.35).contains(&(measured / variance)), "{measured} {variance}");
        }
    }

    #[test]
    fn the_extremes_of_epsilon_and_size_give_valid_reports() {
        for (epsilon, cells) in [(0.01, 1), (100.0, 1), (0.01, 160_000), (100.0, 160_000)] {
            let randomiser = randomiser(epsilon, cells);
            assert!(randomiser.keep < 1.0 && randomiser.variance(10).is_finite());
            assert!([Some(0), None].iter().all(|&it| randomiser.admits(&randomiser.randomise(it))));
        }
    }
}
