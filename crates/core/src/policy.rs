//! The one learner: a score for each possible move, and one rule for improving it.

/// Scores moves by a weighted sum of their features.
///
/// What is learned is a multiplier for each weight of a prior. A weight therefore keeps its sign,
/// so a reason shown to the user cannot turn into its opposite; features need no common scale;
/// and the distance from the prior is easy to bound.
#[derive(Debug, Clone, PartialEq)]
pub struct Policy<const N: usize> {
    prior: [f32; N],
    /// The natural logarithm of each multiplier.
    shifts: [f32; N],
    weights: [f32; N],
}

/// How far one outcome may move a [`Policy`].
#[derive(Debug, Clone, Copy)]
pub struct Pace {
    /// The size of a step.
    pub rate: f32,
    /// The share of a shift that is given back at every step in which its feature has a part.
    pub pull: f32,
    /// The largest shift, either way.
    pub bound: f32,
}

impl Pace {
    /// Slow, and never more than about threefold from the prior: one user gives few examples.
    pub const ON_DEVICE: Self = Self { rate: 0.02, pull: 0.005, bound: 1.1 };
}

impl<const N: usize> Policy<N> {
    /// The policy that is `shifts` away from `prior`.
    pub fn new(prior: [f32; N], shifts: [f32; N]) -> Self {
        let weights = std::array::from_fn(|at| prior[at] * libm::expf(shifts[at]));
        Self { prior, shifts, weights }
    }

    /// The policy with some weights of its prior replaced, and the same shifts.
    #[must_use]
    pub fn with_prior(mut self, weights: impl IntoIterator<Item = (usize, f32)>) -> Self {
        for (at, weight) in weights {
            (self.prior[at], self.weights[at]) = (weight, weight * libm::expf(self.shifts[at]));
        }
        self
    }

    /// What has been learned.
    pub fn shifts(&self) -> &[f32; N] {
        &self.shifts
    }

    /// The weight of each feature.
    pub fn weights(&self) -> &[f32; N] {
        &self.weights
    }

    /// How good a move looks.
    pub fn score(&self, features: &[f32; N]) -> f32 {
        // In lanes, which the compiler can keep in one register.
        let mut sums = [0.0; 8];
        for (weights, features) in self.weights.chunks(8).zip(features.chunks(8)) {
            for ((sum, weight), feature) in sums.iter_mut().zip(weights).zip(features) {
                *sum += weight * feature;
            }
        }
        sums.iter().sum()
    }

    /// Makes `chosen` likelier than the `others` if `reward` is positive, and less likely if it
    /// is negative: one step along the gradient of its softmax probability.
    pub fn learn(&mut self, chosen: &[f32; N], others: &[[f32; N]], reward: f32, pace: Pace) {
        let moves = || others.iter().chain([chosen]);
        let best = moves().map(|features| self.score(features)).fold(f32::MIN, f32::max);
        let (mut expected, mut total) = ([0.0; N], 0.0);
        for features in moves() {
            let odds = libm::expf(self.score(features) - best);
            total += odds;
            expected.iter_mut().zip(features).for_each(|(sum, feature)| *sum += odds * feature);
        }
        let shifts = std::array::from_fn(|at| {
            if chosen[at] == 0.0 && expected[at] == 0.0 {
                return self.shifts[at];
            }
            let gradient = reward * self.weights[at] * (chosen[at] - expected[at] / total);
            let shift = self.shifts[at] * (1.0 - pace.pull) + pace.rate * gradient.clamp(-4.0, 4.0);
            shift.clamp(-pace.bound, pace.bound)
        });
        *self = Self::new(self.prior, shifts);
    }
}

/// Turns scores into probabilities.
pub fn softmax(scores: impl IntoIterator<Item = f32>) -> Vec<f32> {
    let mut scores = Vec::from_iter(scores);
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    scores.iter_mut().for_each(|score| *score = libm::expf(*score - best));
    let total: f32 = scores.iter().sum();
    scores.into_iter().map(|odds| odds / total).collect()
}

/// Numbers of 31 bits that look random, and are the same for the same `seed`.
pub(crate) fn draws(seed: u64) -> impl Iterator<Item = usize> {
    let next = |state: &u64| {
        Some(state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407))
    };
    std::iter::successors(Some(seed), next).map(|state| (state >> 33) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_feature_that_predicts_choices_gains_weight_within_the_bound() {
        let mut policy = Policy::new([1.0, 1.0, -1.0], [0.0; 3]);
        for _ in 0..5000 {
            policy.learn(&[1.0, 0.0, 0.0], &[[0.0, 1.0, 0.0]], 1.0, Pace::ON_DEVICE);
        }
        let [helpful, misleading, unused] = *policy.weights();
        assert!(helpful > 1.5 && helpful <= Pace::ON_DEVICE.bound.exp(), "{helpful}");
        assert!(misleading > 0.0 && misleading < 0.8, "{misleading}");
        assert_eq!(unused, -1.0);
    }

    #[test]
    fn a_bad_outcome_lowers_the_move_that_led_to_it() {
        let mut policy = Policy::new([1.0, 1.0], [0.0; 2]);
        policy.learn(&[1.0, 0.0], &[[0.0, 1.0]], -1.0, Pace::ON_DEVICE);
        assert!(policy.score(&[1.0, 0.0]) < policy.score(&[0.0, 1.0]));
    }
}
