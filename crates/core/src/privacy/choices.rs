//! Which items a device reports, and on which sides of the taste axes.

use nearlore_protocol::{AXES, Detail, Share, Side};

use crate::catalog::{Catalog, ItemIndex};
use crate::rank::PeerModel;

/// A choice's side is told from this many on either side of it in the history, each counting this
/// much less than the nearer one.
const NEIGHBOURS: usize = 12;
const NEIGHBOUR_DECAY: f32 = 0.9;
/// A side is left out if it has less than this share of the leaning, even where there is room. Two
/// groups with the same signs can then still be told apart.
const UNDECIDED: f32 = 0.15;
/// Newer choices have not been reported before, so each older one counts this much less.
const RECENCY: f32 = 0.99;
/// The fewest of the newest choices that are counted before any side is given. A long history can
/// say little of each choice's sides anyway, and has about half of its choices counted.
const COUNTED: usize = 2;

/// The shares of `choices`, which are newest first, in the order in which they deserve room: the
/// counts of the newest, then the most decided sides, and then the other counts.
pub(super) fn shares(catalog: &Catalog, peers: &PeerModel, choices: &[ItemIndex]) -> Vec<Share> {
    let Some(axes) = &peers.axes else { return Vec::new() };
    let positions = Vec::from_iter(choices.iter().map(|&item| axes.vector(item)));
    let (mut counts, mut sides) = (Vec::new(), Vec::new());
    for (at, &item) in choices.iter().enumerate() {
        let Some((target, row)) = axes.target(catalog, &peers.places, item) else { continue };
        counts.push(Share::Choice { target, side: None });
        // The item itself is left out, or it would only confirm its own vector.
        let near = (at.saturating_sub(NEIGHBOURS)..choices.len().min(at + NEIGHBOURS + 1))
            .filter(|&other| other != at && row.detail == Detail::Sides);
        let mut lean = [0.0; AXES];
        for other in near {
            let weight = NEIGHBOUR_DECAY.powi(other.abs_diff(at) as i32);
            lean.iter_mut().zip(positions[other]).for_each(|(sum, place)| *sum += weight * place);
        }
        let length = nearlore_text::dot(&lean, &lean).sqrt();
        for (axis, lean) in (0..).zip(lean).filter(|&(_, lean)| lean.abs() > UNDECIDED * length) {
            let side = Some(Side { axis, positive: lean > 0.0 });
            sides.push((
                RECENCY.powi(at as i32) * lean.abs() / length,
                Share::Choice { target, side },
            ));
        }
    }
    sides.sort_by(|a, b| b.0.total_cmp(&a.0));
    let first = COUNTED.max(counts.len().saturating_sub(AXES) / 2).min(counts.len());
    counts.splice(first..first, sides.into_iter().map(|(_, share)| share));
    counts
}
