//! The discrete Gaussian mechanism, accounted in zero-concentrated differential privacy.
//!
//! Each server adds the whole of it to its own sum, so the guarantee holds if either is honest.

use nearlore_protocol::{Entry, Terms, vdaf};
use prio::dp::{Rational, distributions::DiscreteGaussian};
use prio::field::{Field64, FieldElement};
use rand::distr::Distribution;

/// Deviations are whole numbers of this fraction.
const STEPS: u32 = 64;

/// One server's noise for each cell. Every cell gets some, since which ones were reported is
/// itself private.
pub(crate) fn draw(terms: &Terms) -> Vec<Field64> {
    let Some(steps) = steps(terms) else { return vec![Field64::zero(); terms.cells as usize] };
    let deviation = Rational::from_unsigned(steps, STEPS).expect("the divisor is not zero");
    let sampler = DiscreteGaussian::new(deviation).expect("the divisor is not zero");
    let draws = sampler.sample_iter(rand::rng()).take(terms.cells as usize);
    draws.map(|draw| vdaf::element(draw.try_into().expect("no draw is that far out"))).collect()
}

/// The variance of a [`count`] with both servers' noise.
pub(crate) fn total_variance(terms: &Terms) -> f32 {
    steps(terms)
        .map_or(0.0, |steps| 2.0 * (steps as f32 / STEPS as f32 / f32::from(Entry::ONE)).powi(2))
}

/// What a cell of a sum holds, in devices. It may be negative.
pub(crate) fn count(element: Field64) -> f32 {
    vdaf::value(element) as f32 / f32::from(Entry::ONE)
}

/// An upload moves the sum by a length of at most √bound, so noise of deviation σ gives ρ-zCDP with
/// ρ = bound / 2σ². It is rounded up, so there is never less than is needed.
fn steps(terms: &Terms) -> Option<u32> {
    let deviation = (f64::from(Entry::BOUND) / (2.0 * terms.epsilon?.rho())).sqrt();
    Some((deviation * f64::from(STEPS)).ceil() as u32)
}
