//! Combining epochs of which some are much fuller than others.

use serde::{Deserialize, Serialize};

/// A least-squares estimate of what some cells hold for each one that an epoch has in all. The
/// noise is the same in every epoch, so a full one counts for far more than a quiet one.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(bound = "[f32; N]: Serialize + for<'a> Deserialize<'a>")]
pub(super) struct Estimate<const N: usize> {
    sum: [f32; N],
    weight: f32,
    /// That of the noise in `sum`.
    variance: f32,
}

impl<const N: usize> Default for Estimate<N> {
    fn default() -> Self {
        Self { sum: [0.0; N], weight: 0.0, variance: 0.0 }
    }
}

impl<const N: usize> Estimate<N> {
    /// Faded, and with the `values` of an epoch of `volume` ones, whose noise has this variance.
    pub fn plus(self, fade: f32, values: [f32; N], variance: f32, volume: f32) -> Self {
        Self {
            sum: std::array::from_fn(|at| fade * self.sum[at] + volume * values[at]),
            weight: fade * self.weight + volume * volume,
            variance: fade * fade * self.variance + volume * volume * variance,
        }
    }

    /// What an epoch of `volume` ones would give, and its variance, if there has been any epoch.
    pub fn at(&self, volume: f32) -> Option<([f32; N], f32)> {
        let scale = (self.weight > 0.0).then(|| volume / self.weight)?;
        Some((self.sum.map(|sum| sum * scale), self.variance * scale * scale))
    }
}
