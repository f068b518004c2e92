//! Where one user stands on the taste axes, and how an item suits them there.

use nearlore_protocol::AXES;

use super::axes::{Axes, Profile};
use super::places::Places;
use super::{BOUND, Vector, how_often};
use crate::catalog::{Catalog, ItemIndex};
use crate::rank::taste::{Taste, add};
use crate::rank::{Feature, Features};

/// The features that a match gives, and what brings it to the scale of a learned pack's.
const HORIZONS: [(Feature, f32); 3] =
    [(Feature::TasteLasting, 7.0), (Feature::TasteSitting, 3.5), (Feature::TasteLatest, 6.7)];
/// The same for popularity, whose range the noise has narrowed.
const POPULARITY: f32 = 1.45;
/// The axes say some of what these features do, which then keep this share of their weight.
const OVERLAPS: [(Feature, f32); 5] = [
    (Feature::Era, 0.55),
    (Feature::TagBelief, 0.5),
    (Feature::Closest, 0.75),
    (Feature::WordsSitting, 0.4),
    (Feature::MeaningSitting, 0.4),
];
/// Axes that are worth this much overlap in full.
const SUBSTANTIAL: f32 = 0.05;
/// No axes count as worth more than this, whatever a coordinator says of them.
const MOST_WORTH: f32 = 0.35;
/// Beside a pack that has learned a log, which says much the same, the most that a match counts.
const BESIDE_A_LOG: f32 = 0.25;
/// How many of the newest liked items are matched one by one. Someone with two tastes is then not
/// taken for someone in the middle.
const NEWEST: usize = 16;

pub(in crate::rank) struct Stance<'a> {
    axes: &'a Axes,
    catalog: &'a Catalog,
    places: &'a Places,
    /// The newest items' directions, by axis, and their weights in each horizon.
    newest: [[f32; NEWEST]; AXES],
    weights: [[f32; NEWEST]; 3],
    /// The directions of the other recent items, summed over each horizon.
    others: [Vector; 3],
    /// The sum of them all.
    overall: Vector,
}

impl<'a> Stance<'a> {
    /// `None` until something has been learned.
    pub(super) fn new(
        axes: &'a Axes,
        catalog: &'a Catalog,
        places: &'a Places,
        taste: &Taste,
    ) -> Option<Self> {
        axes.is_informed().then_some(())?;
        let (newest, weights, others, overall) = Default::default();
        let (mut stance, mut lanes) =
            (Self { axes, catalog, places, newest, weights, others, overall }, 0..NEWEST);
        let share = if catalog.is_learned() { BESIDE_A_LOG * axes.share } else { 1.0 };
        let worth = share * axes.worth.min(MOST_WORTH);
        for (met, weights) in &taste.recent {
            let direction = stance.profile(met.item).direction;
            let lane = (met.standing.weight() > 0.0).then(|| lanes.next()).flatten();
            for (horizon, (_, scale)) in HORIZONS.into_iter().enumerate() {
                let weight = worth * scale * weights[horizon];
                add(&mut stance.overall, &direction, weight);
                match lane {
                    Some(lane) => stance.weights[horizon][lane] = weight,
                    None => add(&mut stance.others[horizon], &direction, weight),
                }
            }
            if let Some(lane) = lane {
                (0..AXES).for_each(|axis| stance.newest[axis][lane] = direction[axis]);
            }
        }
        Some(stance)
    }

    /// The weights of the prior that change beside the axes. A pack that has learned a log has
    /// already fitted its own.
    pub fn prior(&self) -> impl Iterator<Item = (Feature, f32)> {
        let (shipped, share) =
            (crate::rank::policy(|_| 0.0), (self.axes.worth / SUBSTANTIAL).min(1.0));
        let lowered = move |(feature, kept): (Feature, f32)| {
            (feature, shipped.weights()[feature as usize] * (1.0 - share * (1.0 - kept)))
        };
        OVERLAPS.into_iter().filter(|_| !self.catalog.is_learned()).map(lowered)
    }

    fn profile(&self, item: ItemIndex) -> &'a Profile {
        self.axes.profile(self.catalog, self.places, item)
    }

    /// What the snapshot adds to the features that a learned pack also gives.
    pub fn describe(&self, item: ItemIndex, popularity: f32, features: &mut Features) {
        let profile = self.profile(item);
        let logged = self.catalog.tastes.popularity.get(item).copied().unwrap_or(0.0);
        let correction = POPULARITY * profile.popularity.log - logged;
        features[Feature::People as usize] = popularity
            * self.axes.share
            * correction.clamp(-POPULARITY * BOUND, POPULARITY * BOUND);

        // The mean of the fourth powers of one more than each cosine, which favours the nearest.
        let mut nearness = [1.0; NEWEST];
        self.newest
            .iter()
            .zip(profile.direction)
            .for_each(|(lanes, at)| add(&mut nearness, lanes, at));
        let powers = nearness.map(|near| near * near * near * near);
        for (((feature, _), weights), others) in
            HORIZONS.iter().zip(&self.weights).zip(&self.others)
        {
            let total = weights.iter().sum::<f32>();
            let mean = nearlore_text::dot(weights, &powers) / total.max(1e-20);
            let rest: f32 = others.iter().zip(profile.direction).map(|(a, b)| a * b).sum();
            features[*feature as usize] =
                profile.popularity.believed * (total * (mean.sqrt().sqrt() - 1.0) + rest);
        }
    }

    pub fn causes(&self, item: ItemIndex, part: impl Fn(Feature) -> f32) -> [(f32, String); 2] {
        let (profile, chosen) = (self.profile(item), part(Feature::People));
        let suits = HORIZONS.into_iter().map(|(feature, _)| part(feature)).sum::<f32>();
        let gain = |&axis: &usize| suits.signum() * self.overall[axis] * profile.direction[axis];
        let axis = (0..AXES).max_by(|a, b| gain(a).total_cmp(&gain(b))).unwrap_or(0);
        let side = self.axes.leaning(axis, self.overall[axis] > 0.0);
        let often = how_often(suits, profile.is_firm);
        let usually = how_often(chosen, profile.popularity.is_firm);
        [
            (chosen, format!("other people {usually} choose it")),
            (suits, format!("people who lean {side}, as you do, {often} choose it")),
        ]
    }
}
