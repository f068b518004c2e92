//! The fading counts of one of the vocabulary's tables.

use nearlore_protocol::Counts;
use serde::{Deserialize, Serialize};

use super::{MIN_DEVICES, Pooled};

/// The least share of the earlier counts that outlasts an epoch.
const FADE: f32 = 0.75;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct TableEvidence {
    pub counts: Vec<f32>,
    /// The variance of the noise in each count.
    pub variance: f32,
}

impl TableEvidence {
    pub fn new(cells: usize) -> Self {
        Self { counts: vec![0.0; cells], variance: 0.0 }
    }

    /// Adds a sum of the cells from `first`. Old counts fade only as far as new ones replace them,
    /// so that a quiet month forgets nothing.
    pub fn add(&mut self, consolidate: bool, first: usize, sum: &Pooled) {
        let counts = &mut self.counts[first..][..sum.values.len()];
        let held = counts.iter().sum::<f32>().max(1.0);
        let fade = if consolidate { (1.0 - sum.volume / held).max(FADE) } else { 0.0 };
        for (count, &new) in counts.iter_mut().zip(&sum.values) {
            let is_withheld = sum.variance == 0.0 && new < MIN_DEVICES;
            *count = fade * *count + if is_withheld { 0.0 } else { new };
        }
        self.variance = fade * fade * self.variance + sum.variance;
    }

    /// The least count that stands this many deviations clear of the noise in a sum of `cells`.
    pub fn floor(&self, deviations: f32, cells: usize) -> f32 {
        (deviations * (self.variance * cells as f32).sqrt()).ceil().max(MIN_DEVICES)
    }

    pub fn publish(&self) -> Counts {
        let counts = self.counts.iter().map(|count| count.round() as u32).enumerate();
        Counts::new(counts, self.variance.sqrt(), self.floor(2.0, 1) as u32)
    }
}
