//! Which items a device reports, and which way it leans beside each.

use nearlore_protocol::{AXES, Detail, Entry, Share, Target};

use crate::catalog::{Catalog, ItemIndex};
use crate::rank::PeerModel;
use crate::rank::taste::add;

/// A choice's leaning is told from this many on either side of it in the history, each counting
/// this much less than the nearer one.
const NEIGHBOURS: usize = 12;
const NEIGHBOUR_DECAY: f32 = 0.9;
/// Newer choices have not been reported before, so each older one counts this much less.
const RECENCY: f32 = 0.96;
/// A choice's count, beside a leaning of length 1.
const COUNT: f32 = 0.6;

/// A choice before it is scaled to fit the upload.
struct Choice {
    target: Target,
    weight: f32,
    /// Of length 1, or 0 if there is none to give.
    leaning: [f32; AXES],
}

/// The shares of `choices`, which are newest first, as large as their squares fit in `room`.
///
/// The noise is the same however little a device says, so a short history is given more weight
/// if it may be `weighted`.
pub(super) fn shares(
    catalog: &Catalog,
    peers: &PeerModel,
    choices: &[ItemIndex],
    room: u32,
    weighted: bool,
) -> Vec<Share> {
    let choices = unscaled(catalog, peers, choices);
    let scaled = |scale: f32| choices.iter().map(move |choice| choice.share(scale));
    let fits = |scale| Entry::squares(scaled(scale).flat_map(|share| share.values())) <= room;
    let largest_count = if weighted { Entry::LARGEST } else { Entry::ONE };
    let (mut scale, mut step) = (0.0, f32::from(largest_count) / COUNT);
    for _ in 0..12 {
        step /= 2.0;
        scale += if fits(scale + step) { step } else { 0.0 };
    }
    scaled(scale).collect()
}

/// The newest choice of each target.
fn unscaled(catalog: &Catalog, peers: &PeerModel, choices: &[ItemIndex]) -> Vec<Choice> {
    let Some(axes) = &peers.axes else { return Vec::new() };
    let positions = Vec::from_iter(choices.iter().map(|&item| axes.vector(item)));
    let mut kept: Vec<Choice> = Vec::new();
    for (at, &item) in choices.iter().enumerate() {
        let is_new = |(target, _): &(Target, _)| kept.iter().all(|it| it.target != *target);
        let Some((target, row)) = axes.target(catalog, &peers.places, item).filter(is_new) else {
            continue;
        };
        // The item itself is left out, or it would only confirm its own vector.
        let near = (at.saturating_sub(NEIGHBOURS)..choices.len().min(at + NEIGHBOURS + 1))
            .filter(|&other| other != at && row.detail == Detail::Leaning);
        let mut sum = [0.0; AXES];
        near.for_each(|it| {
            add(&mut sum, &positions[it], NEIGHBOUR_DECAY.powi(it.abs_diff(at) as i32))
        });
        let length = nearlore_text::dot(&sum, &sum).sqrt() + 1e-9;
        let leaning = sum.map(|part| part / length);
        kept.push(Choice { target, weight: RECENCY.powi(at as i32), leaning });
    }
    kept
}

impl Choice {
    fn share(&self, scale: f32) -> Share {
        let largest = f32::from(Entry::LARGEST);
        let value = |part: f32| (scale * self.weight * part).clamp(-largest, largest).round() as i8;
        let (count, leaning) = (value(COUNT).max(1), self.leaning.map(value));
        Share::Choice { target: self.target, count, leaning }
    }
}
