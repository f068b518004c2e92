//! What other devices' units say about where people go, and how much of it fits this user.

mod branches;
mod cohorts;
mod concepts;
mod estimator;

use std::sync::OnceLock;

use nearlore_protocol::{Condition, Snapshot};

use self::branches::{Hierarchy, Leaning};
pub(crate) use self::cohorts::choose_cohort;
use self::cohorts::{Affinities, Belonging};
use self::concepts::{Concepts, Mix};
use super::taste::Taste;
use super::{Feature, Features};
use crate::Experience;
use crate::catalog::{Catalog, Facet, ItemIndex, Tree};

/// No shared feature leaves this range, whatever a coordinator publishes.
const BOUND: f32 = 4.0;
/// A count this many deviations above what chance gives is firm enough to tell a person.
const FIRM: f32 = 4.0;

/// A [`Snapshot`], read against a catalogue. It holds nothing of any one user.
#[derive(Debug)]
pub struct PeerModel {
    concepts: Option<Concepts>,
    affinities: Option<Affinities>,
    hierarchy: Hierarchy,
}

/// What the snapshot implies for one user now.
pub(super) struct View<'a> {
    catalog: &'a Catalog,
    concepts: Option<(&'a Concepts, Mix)>,
    /// For each destination, its lift and its popularity, worked out for the first of its items.
    by_destination: Vec<OnceLock<[f32; 2]>>,
    cohorts: Option<Belonging<'a>>,
    branches: Option<Leaning<'a>>,
}

impl PeerModel {
    /// `None` if the snapshot is not over this catalogue's vocabulary.
    pub fn new(catalog: &Catalog, snapshot: &Snapshot) -> Option<Self> {
        snapshot.fits(catalog.vocabulary()).then(|| Self {
            concepts: Concepts::new(catalog, snapshot),
            affinities: snapshot.items.as_ref().map(|items| Affinities::new(catalog, items)),
            hierarchy: Hierarchy::new(catalog, &snapshot.branches),
        })
    }

    /// What the cohort with this seed has come to be about.
    pub(crate) fn cohort_name(&self, seed: Condition) -> Option<&str> {
        self.affinities.as_ref()?.name(seed)
    }

    /// `liking` is the user's semantic memory: how strongly they are believed to like a facet.
    pub(super) fn view<'a>(
        &'a self,
        catalog: &'a Catalog,
        experience: &Experience,
        taste: &Taste,
        liking: impl Fn(Facet) -> f32,
    ) -> View<'a> {
        let informed = self.affinities.as_ref().filter(|affinities| affinities.is_informed());
        View {
            catalog,
            concepts: self.concepts.as_ref().map(|concepts| (concepts, Mix::new(catalog, taste))),
            by_destination: vec![OnceLock::new(); catalog.vocabulary().destinations().len()],
            cohorts: informed.map(|affinities| Belonging::new(catalog, affinities, taste)),
            branches: self.hierarchy.leaning(catalog, experience, liking),
        }
    }
}

impl View<'_> {
    /// Fills in the shared features of an item. `popularity` scales those that are the same for
    /// every user.
    pub fn describe(&self, item: ItemIndex, popularity: f32, features: &mut Features) {
        if let Some((concepts, mix)) = &self.concepts {
            let destination = self.catalog.tree.destination(item);
            let &[lift, popular] = self.by_destination[destination.0 as usize].get_or_init(|| {
                [concepts.lift(mix, destination), concepts.popularity(destination)]
            });
            features[Feature::Follows as usize] = lift;
            // An item's own count says all that its concept's would.
            if self.cohorts.is_none() {
                features[Feature::Popular as usize] = popularity * popular;
            }
        }
        if let Some(cohorts) = &self.cohorts {
            cohorts.describe(self.catalog, item, features);
            features[Feature::Chosen as usize] *= popularity;
        }
        if let Some(branches) = &self.branches {
            branches.describe(self.catalog, item, features);
        }
    }

    /// What the shared features add to an item's score, each part with the unit behind it in words.
    pub fn causes(&self, item: ItemIndex, part: impl Fn(Feature) -> f32) -> Vec<(f32, String)> {
        let mut causes = Vec::new();
        if let Some((concepts, mix)) = &self.concepts {
            let tree = &self.catalog.tree;
            let (destination, group) = (tree.destination(item), tree.name(tree.leaf(item)));
            let (popular, follows) = (part(Feature::Popular), part(Feature::Follows));
            let often = how_often(popular, concepts.is_firmly_popular(destination));
            causes.push((popular, format!("other people {often} choose the “{group}” group")));
            if let Some((condition, firm)) = concepts.leading_condition(mix, destination) {
                let often = how_often(follows, firm);
                let from = &self.catalog.vocabulary().conditions()[condition.0 as usize];
                let text = match condition {
                    Tree::FRESH_START => {
                        format!("other people {often} start with the “{group}” group")
                    }
                    _ => format!("people who like “{from}” {often} go on to the “{group}” group"),
                };
                causes.push((follows, text));
            }
        }
        causes.extend(self.cohorts.iter().flat_map(|view| view.causes(self.catalog, item, &part)));
        causes.extend(self.branches.iter().flat_map(|view| view.causes(self.catalog, item, &part)));
        causes
    }
}

/// A count near the noise still moves the score, but is no fact to state.
fn how_often(contribution: f32, firm: bool) -> &'static str {
    match (contribution > 0.0, firm) {
        (true, true) => "often",
        (true, false) => "may often",
        (false, _) => "seem less likely to",
    }
}

fn bounded_log(ratio: f32) -> f32 {
    libm::logf(ratio).clamp(-BOUND, BOUND)
}
