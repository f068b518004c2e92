use std::fmt;

use serde::{Deserialize, Serialize};

/// The differential-privacy loss of one epoch's release, at [`Epsilon::DELTA`].
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Epsilon(f64);

/// A number that cannot be an [`Epsilon`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("epsilon must be between 0.01 and 100")]
pub struct InvalidEpsilon;

impl Epsilon {
    /// The probability with which the bound may fail.
    pub const DELTA: f64 = 1e-6;
    /// What a coordinator uses unless told otherwise.
    pub const DEFAULT: Self = Self(4.0);

    /// The number.
    pub fn get(self) -> f64 {
        self.0
    }

    /// The largest ρ for which ρ-zCDP implies this epsilon. Unlike epsilon, ρ adds up over the
    /// tables of a release and over epochs.
    pub fn rho(self) -> f64 {
        let (mut low, mut high) = (0.0, self.0);
        for _ in 0..50 {
            let middle = (low + high) / 2.0;
            if epsilon_of(middle) <= self.0 {
                low = middle;
            } else {
                high = middle;
            }
        }
        low
    }

    /// The loss of several releases together.
    pub fn total(releases: impl IntoIterator<Item = Self>) -> f64 {
        epsilon_of(releases.into_iter().map(Self::rho).sum())
    }
}

/// The conversion of Canonne, Kamath and Steinke (2020). It holds at every Rényi order, so a
/// coarse search can only overstate the loss.
fn epsilon_of(rho: f64) -> f64 {
    let at_order = |order: f64| {
        order * rho + (1.0 - 1.0 / order).ln() - (Epsilon::DELTA.ln() + order.ln()) / (order - 1.0)
    };
    let orders = (-100..=250).map(|step| 1.0 + (f64::from(step) / 25.0).exp());
    if rho > 0.0 { orders.map(at_order).fold(f64::INFINITY, f64::min).max(0.0) } else { 0.0 }
}

impl TryFrom<f64> for Epsilon {
    type Error = InvalidEpsilon;

    fn try_from(value: f64) -> Result<Self, InvalidEpsilon> {
        (0.01..=100.0).contains(&value).then_some(Self(value)).ok_or(InvalidEpsilon)
    }
}

impl fmt::Display for Epsilon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_lies_between_the_exact_gaussian_bound_and_the_textbook_one() {
        let sigma = (0.5 / Epsilon::DEFAULT.rho()).sqrt();
        // At epsilon 4 and delta 1e-6, a continuous Gaussian needs 1.19, and
        // rho + 2 sqrt(rho ln(1/delta)) asks for 1.40.
        assert!((1.19..1.40).contains(&sigma), "{sigma}");
    }

    #[test]
    fn losses_grow_more_slowly_than_their_sum() {
        let total = |epochs| Epsilon::total(vec![Epsilon::DEFAULT; epochs]);
        assert_eq!(total(0), 0.0);
        assert!((total(1) - 4.0).abs() < 1e-6);
        assert!((8.0..9.5).contains(&total(4)), "{}", total(4));
    }

    #[test]
    fn nonsense_is_not_an_epsilon() {
        for value in [0.0, -1.0, f64::NAN, f64::INFINITY] {
            assert_eq!(Epsilon::try_from(value), Err(InvalidEpsilon));
        }
    }
}
