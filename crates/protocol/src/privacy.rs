use std::fmt;
use std::sync::LazyLock;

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
        rho_of(self.0)
    }
}

/// What one upload costs its device in privacy.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Loss {
    /// It goes into a sum that gets Gaussian noise.
    Gaussian(Epsilon),
    /// The device randomises it, which is pure epsilon-differential privacy. Such losses add up in
    /// full, where Gaussian ones grow about as their square root.
    Pure(Epsilon),
    /// It gets no noise, so there is no formal guarantee.
    Unbounded,
}

impl Loss {
    /// Its epsilon, if it has one.
    pub fn epsilon(self) -> Option<Epsilon> {
        match self {
            Self::Gaussian(epsilon) | Self::Pure(epsilon) => Some(epsilon),
            Self::Unbounded => None,
        }
    }

    /// The epsilon of several uploads together, at [`Epsilon::DELTA`]. It is infinite if any has
    /// no bound.
    pub fn total(uploads: impl IntoIterator<Item = Self>) -> f64 {
        let (mut rho, mut pure) = (0.0, 0.0);
        for upload in uploads {
            match upload {
                Self::Gaussian(epsilon) => rho += epsilon.rho(),
                Self::Pure(epsilon) => pure += epsilon.0,
                Self::Unbounded => return f64::INFINITY,
            }
        }
        epsilon_of(rho) + pure
    }

    /// The part of a `total` epsilon that it takes, among uploads like itself.
    pub fn part_of(self, total: f64) -> f64 {
        match self {
            Self::Gaussian(epsilon) => epsilon.rho() / rho_of(total),
            Self::Pure(epsilon) => epsilon.0 / total,
            Self::Unbounded => f64::INFINITY,
        }
    }
}

/// The conversion of Canonne, Kamath and Steinke (2020): at each Rényi order, ρ-zCDP implies an
/// epsilon of `order * ρ + offset`. It holds at every order, so trying only some can only overstate
/// the loss.
static ORDERS_AND_OFFSETS: LazyLock<Vec<(f64, f64)>> = LazyLock::new(|| {
    let offset =
        |order: f64| (1.0 - 1.0 / order).ln() - (Epsilon::DELTA.ln() + order.ln()) / (order - 1.0);
    let orders = (-100..=250).map(|step| 1.0 + (f64::from(step) / 25.0).exp());
    orders.map(|order| (order, offset(order))).collect()
});

fn epsilon_of(rho: f64) -> f64 {
    let bounds = ORDERS_AND_OFFSETS.iter().map(|(order, offset)| order * rho + offset);
    if rho > 0.0 { bounds.fold(f64::INFINITY, f64::min).max(0.0) } else { 0.0 }
}

fn rho_of(epsilon: f64) -> f64 {
    ORDERS_AND_OFFSETS.iter().map(|(order, offset)| (epsilon - offset) / order).fold(0.0, f64::max)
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
        let total = |epochs| Loss::total(vec![Loss::Gaussian(Epsilon::DEFAULT); epochs]);
        assert_eq!(total(0), 0.0);
        assert!((total(1) - 4.0).abs() < 1e-6);
        assert!((8.0..9.5).contains(&total(4)), "{}", total(4));
    }

    #[test]
    fn pure_losses_add_up_in_full() {
        let (pure, gaussian) = (Loss::Pure(Epsilon::DEFAULT), Loss::Gaussian(Epsilon::DEFAULT));
        assert_eq!(Loss::total([pure; 4]), 16.0);
        assert!((Loss::total([pure, gaussian]) - 8.0).abs() < 1e-6);
        assert_eq!(Loss::total([pure, Loss::Unbounded]), f64::INFINITY);
    }

    #[test]
    fn nonsense_is_not_an_epsilon() {
        for value in [0.0, -1.0, f64::NAN, f64::INFINITY] {
            assert_eq!(Epsilon::try_from(value), Err(InvalidEpsilon));
        }
    }
}
