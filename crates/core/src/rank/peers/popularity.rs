//! How popular each item is, from noisy counts that a minority of devices may have pushed.
//!
//! Nobody can read an upload, so a pushed item is known only by how unlikely its count is. An
//! item's *surprise* is how far the logarithm of its count lies above what its year, tags, words
//! and concept suggest. It is believed only as far as a good many other items go.

use super::likeness::predict;
use super::{BOUND, FIRM};
use crate::catalog::Catalog;

/// The variance of a surprise, before the item has been counted.
const SPREAD: f32 = 1.5;
/// A surprise is believed as far as this share of the items reach, and at least this many.
const PRECEDENTS: (f32, usize) = (0.002, 10);
/// That limit is kept within this range.
const LIMITS: (f32, f32) = (1.5, 3.5);
/// A surprise that passes the limit by more than this counts against the item by the rest,
/// and against its vector.
const TOLERANCE: f32 = 1.0;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Popularity {
    /// The logarithm of its people, less that of a typical item.
    pub log: f32,
    /// How far its vector is believed, from 0 to 1.
    pub believed: f32,
    /// Whether it stands well clear of the noise.
    pub is_firm: bool,
}

/// `people` has `None` for an item that the federation does not list, and `noise` is their deviation.
pub(super) fn of(catalog: &Catalog, people: &[Option<f32>], noise: f32) -> Vec<Popularity> {
    // An item that seems to have had no choices has had a few.
    let counts = Vec::from_iter(people.iter().map(|it| it.unwrap_or(0.0) + noise + 0.5));
    let is_listed = Vec::from_iter(people.iter().map(|it| f32::from(it.is_some())));
    let logs = || counts.iter().map(|&count| libm::logf(count));
    let typical = logs().zip(&is_listed).map(|(log, is)| log * is).sum::<f32>()
        / is_listed.iter().sum::<f32>();
    let logs = Vec::from_iter(logs().map(|log| [log - typical]));
    let usual = predict(catalog, &logs, &is_listed);
    let surprise = |item: usize| {
        let doubt = (noise / counts[item]).powi(2);
        is_listed[item] * SPREAD / (SPREAD + doubt) * (logs[item][0] - usual[item][0])
    };
    let mut surprises = Vec::from_iter((0..people.len()).map(surprise));
    let rank =
        ((PRECEDENTS.0 * people.len() as f32) as usize).max(PRECEDENTS.1).min(people.len() - 1);
    let limit =
        surprises.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1.clamp(LIMITS.0, LIMITS.1);
    let popularity = |item: usize| {
        let beyond = (surprise(item) - limit - TOLERANCE).max(0.0);
        let kept = surprise(item).min(limit) - beyond.min(limit / 2.0);
        Popularity {
            log: (usual[item][0] + kept).clamp(-BOUND, BOUND),
            believed: libm::expf(-2.0 * beyond),
            is_firm: counts[item] > FIRM * noise + 2.0 * libm::expf(typical),
        }
    };
    (0..people.len()).map(popularity).collect()
}
