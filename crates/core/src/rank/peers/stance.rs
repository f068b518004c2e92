//! Where one user stands on the taste axes, and how an item suits them there.
//!
//! A lasting taste is a direction. The last few choices are better taken as places, near which the
//! next is likely to lie.

use nearlore_protocol::AXES;
use nearlore_text::dot;

use super::axes::{Axes, Profile};
use super::density::Spots;
use super::places::Places;
use super::{BOUND, Vector, how_often};
use crate::catalog::{Catalog, ItemIndex};
use crate::rank::taste::{Taste, add};
use crate::rank::{Feature, Features};

/// The features that a match gives, and what brings each to the scale of a learned pack's.
const HORIZONS: [(Feature, f32); 3] =
    [(Feature::TasteLasting, 5.5), (Feature::TasteSitting, 0.33), (Feature::TasteLatest, 1.33)];
/// The same for popularity, whose range the noise has narrowed.
const POPULARITY: f32 = 1.45;
/// A choice may have nothing to do with the last few. This is added to how near an item is to them.
const ELSEWHERE: f32 = 0.3;
/// The axes say some of what these features do, which then keep this share of their weight.
const OVERLAPS: [(Feature, f32); 5] = [
    (Feature::Era, 0.3),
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
    /// The newest liked items' directions, by axis, their spots, and their weights in each horizon.
    newest: [[f32; NEWEST]; AXES],
    spots: Spots<NEWEST>,
    weights: [[f32; NEWEST]; 3],
    /// The directions of the other recent items, summed over the lasting horizon.
    others: Vector,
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
        let share = if catalog.is_learned() { BESIDE_A_LOG * axes.share } else { 1.0 };
        // Within a basket no item is later than another, so the lasting horizon takes over.
        let (worth, order) =
            (axes.worth.min(MOST_WORTH), (taste.together.max(1) as f32).sqrt().recip());
        let worths = [worth * (2.0 - order), worth.sqrt() * order, worth.sqrt() * order];
        let (mut newest, mut weights) = ([[0.0; NEWEST]; AXES], [[0.0; NEWEST]; 3]);
        let (mut spots, mut others, mut overall) = (Vec::new(), [0.0; AXES], [0.0; AXES]);
        for (met, shares) in &taste.recent {
            let &Profile { direction, spot, .. } = axes.profile(catalog, places, met.item);
            let own: [f32; 3] =
                std::array::from_fn(|at| share * worths[at] * HORIZONS[at].1 * shares[at]);
            add(&mut overall, &direction, own.iter().sum());
            let lane = spots.len();
            if met.standing.weight() > 0.0 && lane < NEWEST {
                (0..AXES).for_each(|axis| newest[axis][lane] = direction[axis]);
                weights.iter_mut().zip(own).for_each(|(lanes, own)| lanes[lane] = own);
                spots.push(spot);
            } else {
                add(&mut others, &direction, own[0]);
            }
        }
        let spots = Spots::new(spots);
        Some(Self { axes, catalog, places, newest, spots, weights, others, overall })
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

        let [lasting, sitting, latest] = &self.weights;
        let nearness = self.spots.nearness(&profile.spot);
        let near = |weights| {
            let (total, mean) = mean(weights, &nearness);
            if total > 0.0 {
                total * libm::logf((ELSEWHERE + mean) / (ELSEWHERE + 1.0))
            } else {
                0.0
            }
        };
        let matches = [self.agreement(lasting, profile.direction), near(sitting), near(latest)];
        for ((feature, _), value) in HORIZONS.into_iter().zip(matches) {
            features[feature as usize] = profile.popularity.believed * value;
        }
    }

    /// The mean of the fourth powers of one more than each cosine, which favours the nearest.
    fn agreement(&self, weights: &[f32; NEWEST], direction: Vector) -> f32 {
        let mut cosines = [1.0; NEWEST];
        self.newest.iter().zip(direction).for_each(|(lanes, at)| add(&mut cosines, lanes, at));
        let (total, mean) = mean(weights, &cosines.map(|it| (it * it) * (it * it)));
        total * (mean.sqrt().sqrt() - 1.0) + dot(&self.others, &direction)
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

/// The total of `weights`, and the mean of `values` under them.
fn mean(weights: &[f32; NEWEST], values: &[f32; NEWEST]) -> (f32, f32) {
    let total = weights.iter().sum::<f32>();
    (total, dot(weights, values) / total.max(1e-20))
}
