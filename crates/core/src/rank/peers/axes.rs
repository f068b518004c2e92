//! The taste vectors and the popularity that a federation has learned.

use nearlore_protocol::{AXES, Detail, Row, Target, Tastes};
use nearlore_text::dot;

use super::Vector;
use super::density::{self, Spot};
use super::likeness::predict;
use super::names::names;
use super::places::Places;
use super::popularity::{self, Popularity};
use crate::catalog::{Catalog, ItemIndex};
use crate::rank::taste::add;

/// A vector much shorter than this is too slight to point anywhere.
const SLIGHT: f32 = 0.3;
/// An axis that foretells choices perfectly counts as if they scattered this much.
const LEAST_SCATTER: f32 = 0.2;
/// Even axes that the words foretell keep this share of their worth, since they also say which
/// words go together.
const LEAST_NEWS: f32 = 0.35;
/// No neighbour of a choice counts as longer than this.
const LONGEST: f32 = 3.0;

#[derive(Debug)]
pub(crate) struct Axes {
    rows: Vec<Row>,
    /// How many of the rows are items'.
    listed: usize,
    /// Each item's vector, from which a device tells its leanings.
    vectors: Vec<Vector>,
    /// One for each item and then for each destination, or none until something has been learned.
    profiles: Vec<Profile>,
    /// How much the snapshot counts beside a log that the pack has learned, from 0 to 1.
    pub(super) share: f32,
    /// How much a match of directions says that the items' words do not, from 0 to 1.
    pub(super) worth: f32,
    /// What each axis is about, at its negative end and its positive one.
    names: [[String; 2]; AXES],
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Profile {
    /// Of at most unit length.
    pub direction: Vector,
    pub spot: Spot,
    /// Whether its vector stands well clear of the noise.
    pub is_firm: bool,
    pub popularity: Popularity,
}

impl Axes {
    pub fn new(catalog: &Catalog, places: &Places, tastes: &Tastes, listed: usize) -> Self {
        let items = 0..catalog.items().len();
        let own = |item| places.listed(item).map(|at| &tastes.rows[at as usize]);
        let position = |item| {
            let trusted = own(item).filter(|row| row.trust > 0);
            let row =
                trusted.or_else(|| Some(target(&tastes.rows, listed, catalog, places, item)?.1));
            row.map_or([0.0; AXES], Row::position)
        };
        let vectors = Vec::from_iter(items.clone().map(position));
        let people =
            Vec::from_iter(items.clone().map(|item| Some(own(item)?.people as f32 / 10.0)));
        let counts = Vec::from_iter(people.iter().map(|people| people.unwrap_or(0.0)));
        let weights = Vec::from_iter(counts.iter().map(|count| count + 1.0));
        let (rows, names) = (tastes.rows.clone(), names(catalog, &vectors, &weights));
        let mut axes =
            Self { rows, listed, vectors, profiles: Vec::new(), share: 1.0, worth: 0.0, names };

        let reported: f32 = counts.iter().sum();
        if reported > 0.0 {
            let logged: f32 = catalog.tastes.receptions.iter().map(|it| it.people as f32).sum();
            axes.share = reported / (reported + logged);
            let popularity = popularity::of(catalog, &people, tastes.noise);
            let trust = items.map(|item| own(item).map_or(0.0, |row| f32::from(row.trust) / 255.0));
            axes.learn(catalog, tastes, &Vec::from_iter(trust), &counts, &popularity);
            axes.profile_concepts(catalog, places);
        }
        axes
    }

    /// Fills in each vector with what the items like it suggest, as far as it is not trusted.
    fn learn(
        &mut self,
        catalog: &Catalog,
        tastes: &Tastes,
        trust: &[f32],
        people: &[f32],
        popularity: &[Popularity],
    ) {
        // A published vector has been drawn toward zero by its trust.
        let mean =
            |(at, &trust): (&Vector, &f32)| at.map(|at| if trust > 0.0 { at / trust } else { 0.0 });
        let means = Vec::from_iter(self.vectors.iter().zip(trust).map(mean));
        // An axis is measured in units of how widely one person's choices scatter along it.
        let scatters = tastes.strengths.map(|it| (1.0 - it * it).sqrt().max(LEAST_SCATTER));
        // A weak axis may yet grow while the axes settle. After that it would only waste uploads.
        let is_settled = tastes.generation >= Tastes::SETTLING;
        let emphasis = tastes.strengths.map(|it| if is_settled { (it + 0.05).sqrt() } else { 1.0 });
        let mut all_scaled = Vec::new();
        let (mut foreseen, likely) = (0.0, predict(catalog, &means, trust));
        for (item, (vector, likely)) in self.vectors.iter_mut().zip(likely).enumerate() {
            foreseen +=
                trust[item] * dot(vector, &likely) / (length(vector) * length(&likely) + 1e-6);
            add(vector, &likely, 1.0 - trust[item]);
            let scaled: Vector = std::array::from_fn(|axis| vector[axis] / scatters[axis]);
            let direction = scaled.map(|part| part / (length(&scaled) + SLIGHT));
            self.profiles.push(Profile {
                direction,
                spot: Spot::default(),
                is_firm: trust[item] > 0.8,
                popularity: popularity[item],
            });
            all_scaled.push(scaled);
            let cut = (length(vector) / LONGEST).max(1.0);
            *vector = std::array::from_fn(|axis| vector[axis] * emphasis[axis] / cut);
        }
        let spots = density::spots(&all_scaled, people);
        self.profiles.iter_mut().zip(spots).for_each(|(profile, spot)| profile.spot = spot);
        let strength = tastes.strengths.iter().sum::<f32>() / AXES as f32;
        self.worth =
            strength * (1.0 - foreseen / (trust.iter().sum::<f32>() + 1e-6)).clamp(LEAST_NEWS, 1.0);
    }

    fn profile_concepts(&mut self, catalog: &Catalog, places: &Places) {
        let items = self.vectors.len();
        self.profiles.resize(items + places.sizes.len(), Profile::default());
        for item in 0..items {
            let (own, within) = (self.profiles[item], places.destination(catalog, item).0 as usize);
            let (concept, share) =
                (&mut self.profiles[items + within], 1.0 / places.sizes[within] as f32);
            add(&mut concept.direction, &own.direction, share);
            add(&mut concept.spot.place, &own.spot.place, share);
            concept.spot.rarity += share * own.spot.rarity;
            concept.popularity.believed = 1.0;
            concept.popularity.log += share * own.popularity.log;
        }
    }

    pub(super) fn is_informed(&self) -> bool {
        !self.profiles.is_empty()
    }

    /// The user's own items take the mean of their concept.
    pub(super) fn profile(&self, catalog: &Catalog, places: &Places, item: ItemIndex) -> &Profile {
        let items = self.vectors.len();
        let concept = || items + places.destination(catalog, item).0 as usize;
        &self.profiles[if item < items { item } else { concept() }]
    }

    /// The item's place on the axes.
    pub fn vector(&self, item: ItemIndex) -> Vector {
        self.vectors.get(item).copied().unwrap_or_default()
    }

    /// What a choice of the item counts toward in the next epoch, and how finely.
    pub fn target(
        &self,
        catalog: &Catalog,
        places: &Places,
        item: ItemIndex,
    ) -> Option<(Target, &Row)> {
        target(&self.rows, self.listed, catalog, places, item)
    }

    /// One end of an axis, as in "leans toward …".
    pub fn leaning(&self, axis: usize, is_positive: bool) -> String {
        let [own, other] =
            [is_positive, !is_positive].map(|end| &self.names[axis][usize::from(end)]);
        format!("toward {own} rather than {other}")
    }

    /// Each axis as a sentence, once the axes have been learned.
    pub fn sentences(&self) -> impl Iterator<Item = String> {
        let sentence = |[low, high]: &[String; 2]| {
            format!("Some people lean toward {low}, and others toward {high}.")
        };
        self.names.iter().filter(|_| self.worth > 0.0).map(sentence)
    }
}

/// The item's own row if it has cells, or else its concept's. The first `listed` rows are items'.
fn target<'a>(
    rows: &'a [Row],
    listed: usize,
    catalog: &Catalog,
    places: &Places,
    item: ItemIndex,
) -> Option<(Target, &'a Row)> {
    let concept = places.destination(catalog, item);
    let own = places.listed(item).map(|at| (Target::Item(at), rows.get(at as usize)));
    let wider = (Target::Concept(concept), rows.get(listed + concept.0 as usize));
    let mut rows = own.into_iter().chain([wider]).filter_map(|(target, row)| Some((target, row?)));
    rows.find(|(_, row)| row.detail != Detail::None)
}

fn length(vector: &Vector) -> f32 {
    dot(vector, vector).sqrt()
}
