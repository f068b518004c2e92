//! The discrete Gaussian mechanism, accounted in zero-concentrated differential privacy.
//!
//! Each server adds the whole of it to its own sum, so the guarantee holds if either is honest.

use nearlore_protocol::{Cells, Terms};
use prio::dp::{Rational, distributions::DiscreteGaussian};
use prio::field::{Field64, FieldElement, FieldElementWithInteger};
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
    let element = |draw: i64| {
        let magnitude = Field64::from(draw.unsigned_abs());
        if draw < 0 { -magnitude } else { magnitude }
    };
    draws.map(|draw| element(draw.try_into().expect("no draw is that far out"))).collect()
}

/// The variance of a cell with both servers' noise.
pub(crate) fn total_variance(terms: &Terms) -> f32 {
    steps(terms).map_or(0.0, |steps| 2.0 * (steps as f32 / STEPS as f32).powi(2))
}

/// A noisy count, which may be negative.
pub(crate) fn count(element: Field64) -> f32 {
    let value = u64::from(element);
    if value > Field64::modulus() / 2 { -(u64::from(-element) as f32) } else { value as f32 }
}

/// An upload moves the sum by a length of at most √ones, so noise of deviation σ gives ρ-zCDP with
/// ρ = ones / 2σ². It is rounded up, so there is never less than is needed.
fn steps(terms: &Terms) -> Option<u32> {
    let deviation = (Cells::ONES as f64 / (2.0 * terms.epsilon?.rho())).sqrt();
    Some((deviation * f64::from(STEPS)).ceil() as u32)
}
