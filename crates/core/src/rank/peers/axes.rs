//! The taste vectors and the popularity that a federation has learned.

use foldhash::HashMap;
use nearlore_protocol::{AXES, Detail, Row, Side, Target, Tastes};

use super::likeness::predict;
use super::places::Places;
use super::{BOUND, FIRM, how_often};
use crate::catalog::{Catalog, ItemIndex};
use crate::rank::taste::{Taste, add};
use crate::rank::{Feature, Features};

pub(crate) type Vector = [f32; AXES];

/// A vector much shorter than this is too slight to point anywhere.
const SLIGHT: f32 = 0.3;
/// How far the logarithm of an item's people may be trusted to lie above what its words, tags and
/// year suggest. It bounds what a minority of devices can do for an obscure item.
const SURPRISE: f32 = 2.0;
/// The variance of that logarithm, before the item has been counted.
const SPREAD: f32 = 0.5;
/// Beside a pack that has learned a log, which says much the same, the most that vectors count.
const BESIDE_A_LOG: f32 = 0.25;
/// A tag or a concept names an end of an axis if its items lie this many deviations toward it.
const TELLING: f32 = 0.5;
const HORIZONS: [Feature; 3] = [Feature::TasteLasting, Feature::TasteSitting, Feature::TasteLatest];

#[derive(Debug)]
pub(crate) struct Axes {
    rows: Vec<Row>,
    /// How many of the rows are items'.
    listed: usize,
    /// One for each item and then for each destination, or none until something has been learned.
    profiles: Vec<Profile>,
    items: usize,
    /// How much the snapshot counts beside the pack, from 0 to 1.
    share: f32,
    /// What each axis is about, at its negative end and its positive one.
    names: [[String; 2]; AXES],
}

#[derive(Debug, Clone, Copy, Default)]
struct Profile {
    vector: Vector,
    /// The logarithm of its people, less that of a typical item.
    popularity: f32,
    /// Whether its popularity, and its vector, stand well clear of the noise.
    is_firm: [bool; 2],
}

impl Axes {
    pub fn new(catalog: &Catalog, places: &Places, tastes: &Tastes, listed: usize) -> Self {
        let (rows, items) = (tastes.rows.clone(), catalog.items().len());
        let mut axes = Self {
            rows,
            listed,
            profiles: Vec::new(),
            items,
            share: 1.0,
            names: Default::default(),
        };
        let own: Vec<Option<&Row>> = (0..items)
            .map(|item| places.listed(item).map(|at| &tastes.rows[at as usize]))
            .collect();
        let people = |row: &Option<&Row>| row.map_or(0.0, |row| row.people as f32 / 10.0);
        let reported: f32 = own.iter().map(people).sum();
        let placed: Vec<Vector> =
            (0..items).map(|item| axes.position(catalog, places, item)).collect();
        axes.names =
            names(catalog, &placed, &Vec::from_iter(own.iter().map(|row| people(row) + 1.0)));
        if reported == 0.0 {
            return axes;
        }
        let logged: f32 = catalog.tastes.receptions.iter().map(|it| it.people as f32).sum();
        axes.share = reported / (reported + logged);

        let trust: Vec<f32> =
            own.iter().map(|row| row.map_or(0.0, |row| f32::from(row.trust) / 255.0)).collect();
        let mean =
            |(at, &trust): (&Vector, &f32)| at.map(|at| if trust > 0.0 { at / trust } else { 0.0 });
        let likely = predict(catalog, &Vec::from_iter(placed.iter().zip(&trust).map(mean)), &trust);
        let strength = (tastes.strengths.iter().sum::<f32>() / AXES as f32).sqrt().sqrt();

        // An item that seems to have had no choices has had a few.
        let counts: Vec<f32> =
            own.iter().map(|row| people(row) + 0.7 * tastes.noise + 0.5).collect();
        let is_listed: Vec<f32> = own.iter().map(|row| f32::from(row.is_some())).collect();
        let logs = || counts.iter().map(|&count| libm::logf(count));
        let typical = logs().zip(&is_listed).map(|(log, is)| log * is).sum::<f32>()
            / is_listed.iter().sum::<f32>();
        let logs: Vec<[f32; 1]> = logs().map(|log| [log - typical]).collect();
        let usual = predict(catalog, &logs, &is_listed);

        let profile = |item: ItemIndex| {
            let mut vector =
                if trust[item] > 0.0 || own[item].is_some_and(|row| row.detail == Detail::None) {
                    placed[item]
                } else {
                    [0.0; AXES]
                };
            add(&mut vector, &likely[item], 1.0 - trust[item]);
            let length = nearlore_text::dot(&vector, &vector).sqrt() + SLIGHT;
            let doubt = (tastes.noise / counts[item]).powi(2);
            let ([own], [usual]) = (logs[item], usual[item]);
            let surprise = is_listed[item] * SPREAD / (SPREAD + doubt) * (own - usual);
            let stands_out = counts[item] > FIRM * tastes.noise + 2.0 * libm::expf(typical);
            Profile {
                vector: vector.map(|part| strength * part / length),
                popularity: (usual + surprise.min(SURPRISE)).clamp(-BOUND, BOUND),
                is_firm: [stands_out, trust[item] > 0.8],
            }
        };
        axes.profiles = (0..items).map(profile).collect();
        axes.profiles.resize(items + places.sizes.len(), Profile::default());
        for item in 0..items {
            let (own, within) = (axes.profiles[item], places.destination(catalog, item).0 as usize);
            let (concept, share) =
                (&mut axes.profiles[items + within], 1.0 / places.sizes[within] as f32);
            add(&mut concept.vector, &own.vector, share);
            concept.popularity += share * own.popularity;
        }
        axes
    }

    /// What a choice of the item counts toward in the next epoch, and how finely.
    pub fn target(
        &self,
        catalog: &Catalog,
        places: &Places,
        item: ItemIndex,
    ) -> Option<(Target, &Row)> {
        let concept = places.destination(catalog, item);
        let own = places.listed(item).map(|at| (Target::Item(at), self.rows.get(at as usize)));
        let wider = (Target::Concept(concept), self.rows.get(self.listed + concept.0 as usize));
        let mut rows =
            own.into_iter().chain([wider]).filter_map(|(target, row)| Some((target, row?)));
        rows.find(|(_, row)| row.detail != Detail::None)
    }

    /// The item's place as published, which is the same on every device.
    pub fn position(&self, catalog: &Catalog, places: &Places, item: ItemIndex) -> Vector {
        let own = places
            .listed(item)
            .and_then(|at| self.rows.get(at as usize))
            .filter(|row| row.trust > 0);
        own.or_else(|| Some(self.target(catalog, places, item)?.1))
            .map_or([0.0; AXES], Row::position)
    }

    /// One end of an axis, as in "leans toward …".
    pub fn leaning(&self, Side { axis, positive }: Side) -> Option<String> {
        let ends = self.names.get(usize::from(axis))?;
        Some(format!(
            "toward {} rather than {}",
            ends[usize::from(positive)],
            ends[usize::from(!positive)]
        ))
    }

    /// Each axis as a sentence, once it has been learned.
    pub fn sentences(&self) -> impl Iterator<Item = String> {
        let is_learned = self.rows.iter().any(|row| row.trust > 0);
        let sentence = |[low, high]: &[String; 2]| {
            format!("Some people lean toward {low}, and others toward {high}.")
        };
        self.names.iter().filter(move |_| is_learned).map(sentence)
    }

    /// Where one user stands, if anything has been learned.
    pub(super) fn stance<'a>(
        &'a self,
        catalog: &'a Catalog,
        places: &'a Places,
        taste: &Taste,
    ) -> Option<Stance<'a>> {
        (!self.profiles.is_empty()).then_some(())?;
        let mut stance = Stance { axes: self, catalog, places, horizons: [[0.0; AXES]; 3] };
        let scale = if catalog.is_learned() { BESIDE_A_LOG * self.share } else { 1.0 };
        for (met, weights) in &taste.recent {
            let vector = stance.profile(met.item).vector;
            stance
                .horizons
                .iter_mut()
                .zip(weights)
                .for_each(|(sum, it)| add(sum, &vector, scale * it));
        }
        Some(stance)
    }
}

/// One user's place on the axes.
pub(super) struct Stance<'a> {
    axes: &'a Axes,
    catalog: &'a Catalog,
    places: &'a Places,
    /// The vectors of their recent items, summed over each horizon.
    horizons: [Vector; 3],
}

impl<'a> Stance<'a> {
    /// The user's own items take the mean of their concept.
    fn profile(&self, item: ItemIndex) -> &'a Profile {
        let Axes { items, profiles, .. } = self.axes;
        let concept = || items + self.places.destination(self.catalog, item).0 as usize;
        &profiles[if item < *items { item } else { concept() }]
    }

    /// What the snapshot adds to the features that a learned pack also gives.
    pub fn describe(&self, item: ItemIndex, popularity: f32, features: &mut Features) {
        let profile = self.profile(item);
        let logged = self.catalog.tastes.popularity.get(item).copied().unwrap_or(0.0);
        let correction = (profile.popularity - logged).clamp(-BOUND, BOUND);
        features[Feature::People as usize] = popularity * self.axes.share * correction;
        for (feature, horizon) in HORIZONS.into_iter().zip(&self.horizons) {
            features[feature as usize] =
                horizon.iter().zip(profile.vector).map(|(a, b)| a * b).sum();
        }
    }

    pub fn causes(&self, item: ItemIndex, part: impl Fn(Feature) -> f32) -> [(f32, String); 2] {
        let (profile, chosen) = (self.profile(item), part(Feature::People));
        let suits = HORIZONS.into_iter().map(&part).sum::<f32>();
        let own = |axis: usize| self.horizons.iter().map(|horizon| horizon[axis]).sum::<f32>();
        let gain = |axis: &usize| suits.signum() * own(*axis) * profile.vector[*axis];
        let axis = (0..AXES).max_by(|a, b| gain(a).total_cmp(&gain(b))).unwrap_or(0);
        let side = self.axes.leaning(Side { axis: axis as u8, positive: own(axis) > 0.0 });
        let (side, often) = (side.unwrap_or_default(), how_often(suits, profile.is_firm[1]));
        [
            (chosen, format!("other people {} choose it", how_often(chosen, profile.is_firm[0]))),
            (suits, format!("people who lean {side}, as you do, {often} choose it")),
        ]
    }
}

/// Names each end of each axis for the tag that lies furthest toward it, or else for such a concept,
/// or else for a well-known item there. Each item counts by its weight.
fn names(catalog: &Catalog, placed: &[Vector], weights: &[f32]) -> [[String; 2]; AXES] {
    let Catalog { tags, tree, .. } = catalog;
    let mut groups: [HashMap<&str, (Vector, f32, f32)>; 2] = Default::default();
    for (item, (vector, &weight)) in placed.iter().zip(weights).enumerate() {
        let concepts = tree.concepts_of(item).last().map(|concept| (1, tree.name(concept)));
        for (kind, name) in tags.themes_of(item).map(|tag| (0, tags.label(tag))).chain(concepts) {
            let (sum, total, members) = groups[kind].entry(name).or_default();
            add(sum, vector, weight);
            (*total, *members) = (*total + weight, *members + 1.0);
        }
    }
    let name = |axis: usize, sign: f32| {
        let best = |group: &HashMap<&str, (Vector, f32, f32)>| {
            let telling = group.iter().filter(|(_, (sum, total, members))| {
                *members >= 8.0 && sign * sum[axis] > TELLING * total
            });
            let scored =
                telling.map(|(&name, (sum, total, _))| (sign * sum[axis] / total.sqrt(), name));
            scored
                .max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(b.1)))
                .map(|(_, name)| format!("“{name}”"))
        };
        let known = |item: &ItemIndex| sign * placed[*item][axis] * weights[*item].sqrt();
        let example = || {
            let item = (0..placed.len()).max_by(|a, b| known(a).total_cmp(&known(b)))?;
            Some(format!("things like “{}”", catalog.items()[item].label()))
        };
        groups.iter().find_map(best).or_else(example).unwrap_or_default()
    };
    std::array::from_fn(|axis| [-1.0, 1.0].map(|sign| name(axis, sign)))
}
