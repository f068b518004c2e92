//! What other devices' units say about where people go, and how much of it fits this user.

mod axes;
mod branches;
mod concepts;
mod density;
mod likeness;
mod names;
mod places;
mod popularity;
mod stance;

use std::sync::OnceLock;

use nearlore_protocol::{AXES, Cells, Snapshot};

use self::axes::Axes;
use self::branches::{Hierarchy, Leaning};
use self::concepts::{Concepts, Mix};
pub(crate) use self::places::Places;
use self::stance::Stance;
use super::taste::Taste;
use super::{FEATURES, Feature, Features};
use crate::Experience;
use crate::catalog::{Catalog, Facet, ItemIndex, Tree};

/// A place on the taste axes.
type Vector = [f32; AXES];

/// No logarithm in a shared feature leaves this range, whatever a coordinator publishes.
const BOUND: f32 = 4.0;
/// A count this many deviations above what chance gives is firm enough to tell a person.
const FIRM: f32 = 4.0;

/// A [`Snapshot`], read against a catalogue. It holds nothing of any one user.
#[derive(Debug)]
pub struct PeerModel {
    pub(crate) places: Places,
    pub(crate) cells: Cells,
    pub(crate) axes: Option<Axes>,
    concepts: Option<Concepts>,
    hierarchy: Hierarchy,
}

/// What the snapshot implies for one user now.
pub(super) struct View<'a> {
    catalog: &'a Catalog,
    places: &'a Places,
    concepts: Option<(&'a Concepts, Mix)>,
    /// For each destination, its lift and its popularity, worked out for the first of its items.
    by_destination: Vec<OnceLock<[f32; 2]>>,
    pub stance: Option<Stance<'a>>,
    branches: Option<Leaning<'a>>,
}

impl PeerModel {
    /// `None` if the snapshot is of another catalogue, and not of an edition of this one. It must
    /// [be sound](Snapshot::is_sound), as one that was read from bytes is.
    pub fn new(catalog: &Catalog, snapshot: &Snapshot) -> Option<Self> {
        let (places, listed) = (Places::new(catalog, snapshot)?, snapshot.layout.items.len());
        Some(Self {
            cells: snapshot.cells(),
            axes: snapshot.tastes.as_ref().map(|it| Axes::new(catalog, &places, it, listed)),
            concepts: Concepts::new(&places, snapshot),
            hierarchy: Hierarchy::new(&places, &snapshot.branches),
            places,
        })
    }

    /// Each taste axis and each branch of the hierarchy, as a sentence in this catalogue's words.
    pub fn sentences(&self) -> Vec<String> {
        let branches = self.hierarchy.branches.iter();
        let branches = branches.filter_map(|branch| branch.sentence(&self.places.vocabulary));
        self.axes.iter().flat_map(Axes::sentences).chain(branches).collect()
    }

    /// `liking` is the user's semantic memory: how strongly they are believed to like a facet.
    pub(super) fn view<'a>(
        &'a self,
        catalog: &'a Catalog,
        experience: &Experience,
        taste: &Taste,
        liking: impl Fn(Facet) -> f32,
    ) -> View<'a> {
        let places = &self.places;
        View {
            catalog,
            places,
            concepts: self.concepts.as_ref().map(|it| (it, Mix::new(catalog, places, taste))),
            by_destination: vec![OnceLock::new(); places.sizes.len()],
            stance: self.axes.as_ref().and_then(|axes| Stance::new(axes, catalog, places, taste)),
            branches: self.hierarchy.leaning(catalog, places, experience, liking),
        }
    }
}

impl View<'_> {
    /// Fills in the shared features of an item. `popularity` scales those that are the same for
    /// every user.
    pub fn describe(&self, item: ItemIndex, popularity: f32, features: &mut Features) {
        if let Some((concepts, mix)) = &self.concepts {
            let destination = self.places.destination(self.catalog, item);
            let &[lift, popular] = self.by_destination[destination.0 as usize].get_or_init(|| {
                [concepts.lift(mix, destination), concepts.popularity(destination)]
            });
            features[Feature::Follows as usize] = lift;
            // An item's own count says all that its concept's would.
            if self.stance.is_none() {
                features[Feature::Popular as usize] = popularity * popular;
            }
        }
        if let Some(stance) = &self.stance {
            stance.describe(item, popularity, features);
        }
        if let Some(branches) = &self.branches {
            branches.describe(self.catalog, item, features);
        }
    }

    /// The features of an item that come from the snapshot, and no others.
    pub fn features(&self, item: ItemIndex, popularity: f32) -> Features {
        let mut features = [0.0; FEATURES];
        self.describe(item, popularity, &mut features);
        features
    }

    /// What the shared features add to an item's score, each part with the unit behind it in words.
    pub fn causes(&self, item: ItemIndex, part: impl Fn(Feature) -> f32) -> Vec<(f32, String)> {
        let mut causes = Vec::new();
        if let Some((concepts, mix)) = &self.concepts {
            let vocabulary = &self.places.vocabulary;
            let destination = self.places.destination(self.catalog, item);
            let group = &vocabulary.destinations()[destination.0 as usize];
            let (popular, follows) = (part(Feature::Popular), part(Feature::Follows));
            let often = how_often(popular, concepts.is_firmly_popular(destination));
            causes.push((popular, format!("other people {often} choose the “{group}” group")));
            if let Some((condition, firm)) = concepts.leading_condition(mix, destination) {
                let often = how_often(follows, firm);
                let from = &vocabulary.conditions()[condition.0 as usize];
                let text = match condition {
                    Tree::FRESH_START => {
                        format!("other people {often} start with the “{group}” group")
                    }
                    _ => format!("people who like “{from}” {often} go on to the “{group}” group"),
                };
                causes.push((follows, text));
            }
        }
        causes.extend(self.stance.iter().flat_map(|stance| stance.causes(item, &part)));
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
