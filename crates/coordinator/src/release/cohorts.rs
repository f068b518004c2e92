//! Arranging cohorts in a tree, and merging those that are small.

use nearlore_protocol::{Cohorts, Condition};

use super::noise::{Budget, Noise};
use crate::Settings;

/// A cohort is kept apart only if at least this many devices must have chosen it.
const MIN_COHORT: f32 = 20.0;

/// How often each cohort chose from each condition's items, with noise. It shapes the tree and is
/// not itself published.
pub(super) struct Flows<'a> {
    /// Each cohort's seeds, and its count for each seed's items.
    rows: Vec<(&'a [Condition], Vec<f32>)>,
    deviation: f32,
    /// The most that one device adds.
    choices: f32,
}

impl<'a> Flows<'a> {
    /// `choices` are items, the cohorts that chose them, and how often.
    pub fn release(
        settings: &Settings,
        cohorts: &'a Cohorts,
        choices: impl Iterator<Item = (u32, Condition, u32)>,
    ) -> Self {
        let (leaves, conditions) = (cohorts.leaves(), settings.vocabulary.conditions().len());
        let row_of: Vec<Option<usize>> = (0..conditions as u32)
            .map(|seed| {
                leaves.iter().position(|&leaf| cohorts.seeds(leaf).contains(&Condition(seed)))
            })
            .collect();
        let mut tallies = vec![vec![0u32; conditions - 1]; leaves.len()];
        for (item, cohort, count) in choices {
            if let Some(row) = row_of[cohort.0 as usize] {
                let tally = &mut tallies[row][position(settings.layout.items[item as usize])];
                *tally = tally.saturating_add(count);
            }
        }
        // All of a device's choices may fall in one cell.
        let choices = settings.terms().choices();
        let noise = Noise::new(settings.epsilon, Budget::FLOWS, choices as f64);
        let rows = leaves.into_iter().zip(tallies).map(|(leaf, row)| {
            (cohorts.seeds(leaf), row.into_iter().map(|tally| noise.add(tally)).collect())
        });
        Self { rows: rows.collect(), deviation: noise.deviation(), choices: choices as f32 }
    }

    /// The fewest devices that could have made all of these choices.
    pub fn population(&self) -> f32 {
        self.rows.iter().flat_map(|(_, row)| row).sum::<f32>() / self.choices
    }

    /// The tree over `seeds`, split wherever both halves are large enough.
    pub fn tree(&self, seeds: Vec<Condition>) -> Cohorts {
        Cohorts::new(seeds, |halves| halves.iter().all(|half| self.devices(half) >= MIN_COHORT))
    }

    /// The seeds in an order that keeps together those whose cohorts choose from each other, so
    /// that a count pooled up the tree loses little.
    pub fn arrangement(&self) -> Vec<Condition> {
        let count = self.rows[0].1.len();
        let mut links = vec![vec![0.0; count]; count];
        for (seeds, row) in &self.rows {
            for from in seeds.iter().map(|&seed| position(seed)) {
                for (to, flow) in row.iter().map(|flow| flow / seeds.len() as f32).enumerate() {
                    links[from][to] += flow;
                    links[to][from] += flow;
                }
            }
        }
        let sizes: Vec<f32> = links.iter().map(|row| row.iter().sum::<f32>().max(1.0)).collect();
        let total: f32 = sizes.iter().sum();
        let surprise = |a: usize, b: usize| {
            let expected = sizes[a] * sizes[b] / total;
            if a == b { 0.0 } else { (links[a][b] - expected) / (expected + 1.0).sqrt() }
        };
        let mut order: Vec<usize> = (0..count).collect();
        bisect(&mut order, &surprise);
        order.into_iter().map(|position| Condition(position as u32 + 1)).collect()
    }

    /// A cautious count of the devices in the cohorts with these seeds.
    fn devices(&self, seeds: &[Condition]) -> f32 {
        let each = self.rows.iter().map(|(members, row)| {
            let doubt = 2.0 * self.deviation * (row.len() as f32).sqrt();
            let devices = (row.iter().sum::<f32>() - doubt).max(0.0) / self.choices;
            let within = members.iter().filter(|seed| seeds.contains(seed)).count();
            // How a merged cohort would divide is a guess, so it must be twice as large to be tried.
            let share = within as f32 / members.len() as f32;
            devices * if within == members.len() { 1.0 } else { share / 2.0 }
        });
        each.sum()
    }
}

/// The first condition seeds no cohort and holds no items.
fn position(seed: Condition) -> usize {
    seed.0 as usize - 1
}

/// Sorts `group` along the leading eigenvector of its links, and then each half likewise.
fn bisect(group: &mut [usize], link: &impl Fn(usize, usize) -> f32) {
    if group.len() < 3 {
        return;
    }
    let matrix: Vec<Vec<f32>> =
        group.iter().map(|&a| group.iter().map(|&b| link(a, b)).collect()).collect();
    // With this added to the diagonal, no eigenvalue is negative.
    let shift = matrix.iter().flatten().map(|link| link * link).sum::<f32>().sqrt() + 1e-6;
    let mut vector: Vec<f32> = (0..group.len()).map(|at| at as f32).collect();
    for _ in 0..300 {
        let mean = vector.iter().sum::<f32>() / vector.len() as f32;
        let length = vector.iter().map(|value| (value - mean).powi(2)).sum::<f32>().sqrt();
        let unit: Vec<f32> =
            vector.iter().map(|value| (value - mean) / length.max(1e-12)).collect();
        for ((value, row), own) in vector.iter_mut().zip(&matrix).zip(&unit) {
            *value = shift * own + row.iter().zip(&unit).map(|(a, b)| a * b).sum::<f32>();
        }
    }
    let mut along: Vec<(f32, usize)> = vector.into_iter().zip(group.iter().copied()).collect();
    along.sort_by(|a, b| a.0.total_cmp(&b.0));
    group.iter_mut().zip(along).for_each(|(slot, (_, member))| *slot = member);
    let (first, second) = group.split_at_mut(group.len() / 2);
    bisect(first, link);
    bisect(second, link);
}
