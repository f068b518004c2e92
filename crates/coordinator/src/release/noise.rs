//! The discrete Gaussian mechanism, accounted in zero-concentrated differential privacy.

use nearlore_protocol::Epsilon;
use prio::dp::{Rational, distributions::DiscreteGaussian};
use rand::distr::Distribution;

use super::MIN_DEVICES;

/// A table's share of an epoch's ρ.
///
/// A device that shares concepts touches the destinations, the transitions and the reasons. One
/// that shares items touches the items, the flows and the reasons. Either way they add up to 1.
#[derive(Debug, Clone, Copy)]
pub(super) struct Budget(f64);

impl Budget {
    pub const DESTINATIONS: Self = Self(0.35);
    pub const TRANSITIONS: Self = Self(0.6);
    pub const REASONS: Self = Self(0.05);
    pub const ITEMS: Self = Self(0.9);
    pub const FLOWS: Self = Self(0.05);
}

/// The noise for one table, or none.
pub(super) struct Noise(Option<(DiscreteGaussian, f32)>);

impl Noise {
    /// `sensitivity` is the Euclidean length of the most that one device can add to the table.
    /// Noise of deviation σ then gives ρ-zCDP with ρ = sensitivity² / 2σ².
    pub fn new(epsilon: Option<Epsilon>, Budget(share): Budget, sensitivity: f64) -> Self {
        Self(epsilon.map(|epsilon| {
            let deviation = sensitivity / (2.0 * share * epsilon.rho()).sqrt();
            // Rounded up, so never less noise than is needed.
            let steps = (deviation * 64.0).ceil() as u32;
            let rational = Rational::from_unsigned(steps, 64).expect("64 is not zero");
            (DiscreteGaussian::new(rational).expect("64 is not zero"), steps as f32 / 64.0)
        }))
    }

    pub fn deviation(&self) -> f32 {
        self.0.as_ref().map_or(0.0, |&(_, deviation)| deviation)
    }

    /// The tally with noise. Call this for every cell, reported or not: which cells were reported
    /// is itself private.
    pub fn add(&self, tally: u32) -> f32 {
        let draw = |(sampler, _): &(DiscreteGaussian, _)| {
            i64::try_from(sampler.sample(&mut rand::rng())).unwrap_or(0)
        };
        (i64::from(tally) + self.0.as_ref().map_or(0, draw)) as f32
    }

    /// As [`Self::add`], but where there is no noise, a tally of only a few devices is dropped.
    pub fn guard(&self, tally: u32) -> f32 {
        if self.0.is_none() && tally < MIN_DEVICES { 0.0 } else { self.add(tally) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn either_kind_of_device_spends_the_budget_and_no_more() {
        let epsilon = Epsilon::DEFAULT;
        let spent = |(budget, sensitivity): (Budget, f64)| {
            let deviation = f64::from(Noise::new(Some(epsilon), budget, sensitivity).deviation());
            sensitivity.powi(2) / (2.0 * deviation.powi(2))
        };
        let root = 8f64.sqrt();
        for tables in [
            [(Budget::DESTINATIONS, root), (Budget::TRANSITIONS, root), (Budget::REASONS, root)],
            [(Budget::ITEMS, root), (Budget::FLOWS, 8.0), (Budget::REASONS, root)],
        ] {
            let share = tables.map(spent).iter().sum::<f64>() / epsilon.rho();
            assert!((0.99..=1.0).contains(&share), "{share}");
        }
    }

    #[test]
    fn cells_that_nobody_reported_get_noise_of_the_declared_size() {
        let noise = Noise::new(Some(Epsilon::DEFAULT), Budget::ITEMS, 8f64.sqrt());
        let variance = (0..10_000).map(|_| noise.guard(0).powi(2)).sum::<f32>() / 10_000.0;
        // The estimate's own deviation is 1.4%, so this is seven of them.
        assert!((variance / noise.deviation().powi(2) - 1.0).abs() < 0.1, "{variance}");
    }
}
