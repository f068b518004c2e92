//! Each item's affinity to the cohorts, and each user's.

use nearlore_protocol::{Cohorts, Condition, ItemCounts, Node};

use super::estimator::{Estimator, Halves, Lanes};
use super::{FIRM, PeerModel, bounded_log, how_often};
use crate::catalog::{Catalog, ItemIndex, Tree};
use crate::rank::taste::{Taste, add};
use crate::rank::{Feature, Features};

/// An event's cohort is told from this many on either side, each counting this much less than the
/// nearer one.
const NEIGHBOURS: usize = 8;
const NEIGHBOUR_DECAY: f32 = 0.7;
/// An affinity much shorter than this is too slight to point anywhere.
const SLIGHT: f32 = 0.2;
/// How strongly a user is taken to belong to their nearest cohort rather than the others.
const SHARPNESS: f32 = 3.0;
/// With this many published choices for each item of the catalogue, cohorts count half.
const TELLING: f32 = 0.25;
const HORIZONS: [Feature; 3] =
    [Feature::CohortLasting, Feature::CohortSitting, Feature::CohortLatest];

/// What the item counts of a snapshot imply.
#[derive(Debug)]
pub(super) struct Affinities {
    tree: Cohorts,
    cohorts: Vec<Node>,
    names: Vec<String>,
    /// The square root of each cohort's share of all choices.
    roots: Lanes,
    /// One for each destination, which its unpublished items take, and then one for each published
    /// item.
    profiles: Vec<Profile>,
    /// Where in `profiles` each shareable item is.
    places: Vec<u32>,
    /// From 0 to 1: how far the counts, and not the seeds and the noise, shape the affinities.
    confidence: f32,
}

#[derive(Debug, Clone)]
struct Profile {
    /// Half the log of how much more often it is chosen than a typical item.
    popularity: f32,
    is_firm: bool,
    /// For each cohort, how many times likelier it is to choose this than everyone is.
    lifts: Lanes,
    /// The centred square roots of its shares of the cohorts, of at most unit length.
    affinity: Lanes,
    /// A bit for each cohort whose count, or that of a node above it, stands clear of the noise.
    firm_cohorts: u32,
}

impl Affinities {
    pub fn new(catalog: &Catalog, counts: &ItemCounts) -> Self {
        let (concepts, tree) = (&catalog.tree, &counts.cohorts);
        let (noise, floor) = (counts.counts.noise(), counts.counts.floor() as f32);
        let estimator = Estimator::new(catalog, counts);
        let cohorts = tree.leaves();
        let unseen = concepts.all_leaves().map(|leaf| {
            let item = concepts.members(leaf).first().copied();
            item.map_or([0.0; Cohorts::MAX], |item| {
                estimator.shares(catalog, item, &Halves::default())
            })
        });
        let seen = estimator
            .published
            .iter()
            .map(|cells| estimator.shares(catalog, cells.item, &cells.halves));
        let shares: Vec<Lanes> = unseen.chain(seen).collect();
        let destinations = shares.len() - estimator.published.len();
        let own = |place: usize| place.checked_sub(destinations).map(|at| &estimator.published[at]);
        let total = |place: usize| own(place).map_or(0.0, |cells| cells.total);

        let mut places: Vec<u32> =
            (0..catalog.built_from()).map(|item| concepts.destination(item).0).collect();
        for (cells, place) in estimator.published.iter().zip(destinations as u32..) {
            places[cells.item] = place;
        }
        // A withheld item has had a few choices, not none.
        let log_count = |place| libm::logf(total(place) + counts.epochs + 0.3 * (noise + floor));
        let (mut sizes, mut typical) = ([0.0; Cohorts::MAX], 0.0);
        let mut chosen = vec![[0.0; Cohorts::MAX]; destinations];
        for (item, place) in places.iter().map(|&place| place as usize).enumerate() {
            let weight = total(place) + counts.epochs;
            add(&mut sizes, &shares[place], weight);
            add(&mut chosen[concepts.destination(item).0 as usize], &shares[place], weight);
            typical += log_count(place) / places.len() as f32;
        }
        let all: f32 = sizes.iter().sum();
        let sizes = sizes.map(|size| (size / all).max(1e-12));
        let roots = sizes.map(f32::sqrt);

        let profile = |(place, shares): (usize, &Lanes)| {
            let affinity: Lanes = std::array::from_fn(|at| shares[at].sqrt() - roots[at]);
            let length = dot(&affinity, &affinity).sqrt() + SLIGHT;
            let firm_nodes = own(place).map_or(0, |cells| cells.firm_nodes);
            let is_firm = |cohort: &Node| {
                (1..=cohort.depth()).any(|up| firm_nodes >> cohort.at_depth(up).0 & 1 == 1)
            };
            Profile {
                popularity: bounded_log(libm::expf((log_count(place) - typical) / 2.0)),
                is_firm: total(place) > FIRM * noise + 2.0 * libm::expf(typical),
                lifts: std::array::from_fn(|at| shares[at] / sizes[at]),
                affinity: affinity.map(|value| value / length),
                firm_cohorts: cohorts
                    .iter()
                    .rev()
                    .fold(0, |bits, cohort| bits << 1 | u32::from(is_firm(cohort))),
            }
        };
        // A cohort is named for the concept that it chooses most in excess of everyone.
        let name = |at: usize| {
            let excess = |lanes: &Lanes| lanes[at] - sizes[at] * lanes.iter().sum::<f32>();
            let named = chosen.iter().map(excess).zip(catalog.vocabulary().destinations());
            named
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .map(|(_, name)| name.clone())
                .unwrap_or_default()
        };
        let profiles = shares.iter().enumerate().map(profile).collect();
        let published: f32 = estimator.published.iter().map(|cells| cells.total).sum();
        let confidence = published / (published + TELLING * places.len() as f32).max(1.0);
        let names = (0..cohorts.len()).map(name).collect();
        Self { tree: tree.clone(), cohorts, names, roots, profiles, places, confidence }
    }

    /// Whether any item is published.
    pub fn is_informed(&self) -> bool {
        self.confidence > 0.0
    }

    pub fn name(&self, seed: Condition) -> Option<&str> {
        let at = self.cohorts.iter().position(|&cohort| self.tree.seeds(cohort).contains(&seed))?;
        Some(if self.cohorts.len() == 1 { "everyone" } else { &self.names[at] })
    }

    fn profile(&self, catalog: &Catalog, item: ItemIndex) -> &Profile {
        let place = self.places.get(item).copied();
        &self.profiles[place.unwrap_or_else(|| catalog.tree.destination(item).0) as usize]
    }
}

/// The cohort of the choice at `at`, told from the choices around it and never from itself.
pub(crate) fn choose_cohort(
    catalog: &Catalog,
    peers: Option<&PeerModel>,
    choices: &[ItemIndex],
    at: usize,
) -> Condition {
    let neighbours = (at.saturating_sub(NEIGHBOURS)..choices.len().min(at + NEIGHBOURS + 1))
        .filter(|&other| other != at)
        .map(|other| (choices[other], NEIGHBOUR_DECAY.powi(other.abs_diff(at) as i32)));
    let mut votes = [0.0; Cohorts::MAX];
    match peers.and_then(|peers| peers.affinities.as_ref()) {
        _ if choices.len() < 2 => Tree::FRESH_START,
        Some(learned) => {
            for (item, weight) in neighbours {
                let lifts = &learned.profile(catalog, item).lifts;
                let centred: Lanes =
                    std::array::from_fn(|at| (lifts[at].sqrt() - 1.0) * learned.roots[at]);
                add(&mut votes, &centred, weight);
            }
            learned.tree.seeds(learned.cohorts[best(&votes[..learned.cohorts.len()])])[0]
        }
        None => {
            for (item, weight) in neighbours {
                votes[(catalog.tree.condition(item).0 as usize - 1) % Cohorts::MAX] += weight;
            }
            Condition(best(&votes) as u32 + 1)
        }
    }
}

/// Where one user stands among the cohorts.
pub(super) struct Belonging<'a> {
    affinities: &'a Affinities,
    /// The affinities of their recent items, summed over each horizon.
    horizons: [Lanes; 3],
    /// Their share in each cohort.
    mix: Lanes,
}

impl<'a> Belonging<'a> {
    pub fn new(catalog: &Catalog, affinities: &'a Affinities, taste: &Taste) -> Self {
        let mut horizons = [[0.0; Cohorts::MAX]; 3];
        for (met, weights) in &taste.recent {
            let affinity = &affinities.profile(catalog, met.item).affinity;
            horizons.iter_mut().zip(weights).for_each(|(sum, &weight)| add(sum, affinity, weight));
        }
        let lean: Lanes = std::array::from_fn(|at| horizons[0][at] + horizons[2][at]);
        let strongest = lean.iter().fold(0.0, |most: f32, lean| most.max(lean.abs()));
        let mut mix = affinities.roots.map(|root| root * root);
        if strongest > 0.0 {
            let odds = lean.map(|lean| libm::expf(SHARPNESS * lean / strongest));
            let total: f32 = odds[..affinities.cohorts.len()].iter().sum();
            mix = odds.map(|odds| odds / total);
        }
        Self { affinities, horizons, mix }
    }

    pub fn describe(&self, catalog: &Catalog, item: ItemIndex, features: &mut Features) {
        let profile = self.affinities.profile(catalog, item);
        let confidence = self.affinities.confidence;
        features[Feature::Chosen as usize] = profile.popularity;
        features[Feature::CohortLift as usize] =
            confidence * bounded_log(dot(&self.mix, &profile.lifts));
        for (feature, horizon) in HORIZONS.into_iter().zip(&self.horizons) {
            features[feature as usize] = confidence * dot(horizon, &profile.affinity);
        }
    }

    pub fn causes(
        &self,
        catalog: &Catalog,
        item: ItemIndex,
        part: impl Fn(Feature) -> f32,
    ) -> [(f32, String); 2] {
        let (profile, chosen) = (self.affinities.profile(catalog, item), part(Feature::Chosen));
        let alike = HORIZONS.into_iter().map(&part).sum::<f32>() + part(Feature::CohortLift);
        let gain = |at: usize| self.mix[at] * (profile.lifts[at] - 1.0) * alike.signum();
        let leading = best(&(0..self.affinities.cohorts.len()).map(gain).collect::<Vec<_>>());
        let often = how_often(alike, profile.firm_cohorts >> leading & 1 == 1);
        let cohort = &self.affinities.names[leading];
        [
            (chosen, format!("other people {} choose it", how_often(chosen, profile.is_firm))),
            (
                alike,
                format!("people in the “{cohort}” cohort, who choose as you do, {often} choose it"),
            ),
        ]
    }
}

/// In eight lanes, which the compiler can keep in one register.
fn dot(a: &Lanes, b: &Lanes) -> f32 {
    let mut sums = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum()
}

/// The position of the largest value; the first of equals.
fn best(values: &[f32]) -> usize {
    (0..values.len()).rev().max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(0)
}
