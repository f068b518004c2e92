//! From one epoch's tallies to what may be published.

use nearlore_protocol::{Counts, Epsilon, Table, Upload};
use prio::dp::{Rational, distributions::DiscreteGaussian};
use rand::distr::Distribution;
use serde::{Deserialize, Serialize};

/// No count under this is published, so that none rests on a few devices.
const MIN_DEVICES: u32 = 5;
/// What earlier epochs' evidence is multiplied by at each release.
const FADE: f32 = 0.75;

/// The fading sum of one table's releases. It holds noisy counts only, so keeping it, and
/// publishing from it again, costs no privacy.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Evidence {
    counts: Vec<f32>,
    /// The variance of the noise in each count.
    variance: f32,
}

impl Evidence {
    /// Adds one epoch. Every cell gets noise, reported or not: which cells were reported is itself
    /// private. With no `epsilon`, small cells are dropped instead.
    pub fn add(&mut self, table: Table, tallies: &[u32], epsilon: Option<Epsilon>) {
        let deviation = epsilon.map_or(0.0, |epsilon| deviation(table, epsilon));
        let noise = epsilon.map(|_| {
            // Rounded up, so never less noise than is needed.
            let deviation = Rational::from_unsigned((deviation * 64.0).ceil() as u32, 64)
                .expect("64 is not zero");
            DiscreteGaussian::new(deviation).expect("64 is not zero")
        });
        let mut random = rand::rng();
        self.counts.resize(tallies.len(), 0.0);
        for (count, &tally) in self.counts.iter_mut().zip(tallies) {
            let released = match &noise {
                Some(noise) => {
                    i64::from(tally) + i64::try_from(noise.sample(&mut random)).unwrap_or(0)
                }
                None if tally >= MIN_DEVICES => tally.into(),
                None => 0,
            };
            *count = FADE * *count + released as f32;
        }
        self.variance = FADE * FADE * self.variance + (deviation * deviation) as f32;
    }

    /// The counts that stand at least two deviations clear of the noise.
    pub fn publish(&self) -> Counts {
        let noise = self.variance.sqrt();
        let floor = MIN_DEVICES.max((2.0 * noise).ceil() as u32);
        Counts::new(self.counts.iter().map(|count| count.round() as u32), noise, floor)
    }
}

/// A device adds 1 to at most `MAX_UNITS` cells of a table, so that is the square of the table's
/// sensitivity. The discrete Gaussian then gives ρ-zCDP with ρ = sensitivity² / 2σ².
fn deviation(table: Table, epsilon: Epsilon) -> f64 {
    let share = match table {
        Table::Destinations => 0.35,
        Table::Transitions => 0.6,
        Table::Reasons => 0.05,
    };
    (Upload::MAX_UNITS as f64 / (2.0 * share * epsilon.rho())).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_together_spend_exactly_the_budget() {
        let spent =
            |table| Upload::MAX_UNITS as f64 / (2.0 * deviation(table, Epsilon::DEFAULT).powi(2));
        let total: f64 = Table::ALL.into_iter().map(spent).sum();
        assert!((total - Epsilon::DEFAULT.rho()).abs() < 1e-9);
    }

    #[test]
    fn cells_that_nobody_reported_get_noise_of_the_declared_size() {
        let mut evidence = Evidence::default();
        evidence.add(Table::Transitions, &[0; 10_000], Some(Epsilon::DEFAULT));
        let variance = evidence.counts.iter().map(|count| count * count).sum::<f32>() / 10_000.0;
        // The estimate's own deviation is 1.4%, so this is seven of them.
        assert!((variance / evidence.variance - 1.0).abs() < 0.1, "{variance}");
    }

    #[test]
    fn without_noise_a_few_devices_never_add_up_to_a_published_cell() {
        let mut evidence = Evidence::default();
        for _ in 0..10 {
            evidence.add(Table::Destinations, &[4, 5], None);
        }
        assert_eq!(evidence.publish().iter().map(|(cell, _)| cell).collect::<Vec<_>>(), [1]);
    }
}
