//! What many people's choices say of each item.
//!
//! A rare item's vector is a weighted mean over the items that share its words. Ridge regression
//! measured no better, and a device could not afford it for its user's own items.

use nearlore_text::Vector;

use super::{Catalog, ItemIndex, Lexicon, TermSums, Vectors};
use crate::ItemId;
use crate::rank::Feature;

/// How many numbers a taste vector has.
pub(crate) const AXES: usize = 64;
/// Nothing is kept of an item that fewer people chose, so that a pack shows nobody's history.
pub const MIN_PEOPLE: u32 = 5;
/// The length of a vector that only words predict. One that people's choices give has length 1.
const PREDICTED: f32 = 0.7;

/// A taste vector and a [`Reception`] for each item, or nothing if no log has been learned. Two
/// items' vectors point the same way if the same people like both.
#[derive(Debug, Default, Clone)]
pub(crate) struct Tastes {
    pub vectors: Vectors,
    pub receptions: Vec<Reception>,
    /// The mean of all ratings in the log, or 0 if it has none.
    pub mean_rating: f32,
    /// The weights that suit this log, by the name of each feature.
    pub weights: Vec<(String, f32)>,
    /// The logarithm of each item's people, less that of a typical choice.
    pub popularity: Vec<f32>,
}

/// How the people in a log took an item.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Reception {
    /// How many chose it, or 0 if fewer than [`MIN_PEOPLE`] did.
    pub people: u32,
    /// Their mean rating from 0 to 1, drawn toward the log's mean where ratings are few.
    pub rating: Option<f32>,
    /// From -1 if it was chosen only at the start of the log, to 1 if only at the end.
    pub trend: f32,
}

impl Catalog {
    /// Whether a log has been learned.
    pub fn is_learned(&self) -> bool {
        !self.tastes.is_empty()
    }

    /// How people took the item, if a log has been learned.
    pub fn reception(&self, id: &ItemId) -> Option<Reception> {
        self.tastes.receptions.get(self.position(id)?).copied()
    }
}

impl Tastes {
    pub fn new(vectors: Vectors, receptions: Vec<Reception>, mean_rating: f32) -> Self {
        // An item with no count had a few people at most.
        let log = |it: &Reception| libm::logf(it.people.max(2) as f32);
        let total: f64 = receptions.iter().map(|it| f64::from(it.people)).sum();
        let sum: f64 = receptions.iter().map(|it| f64::from(it.people as f32 * log(it))).sum();
        let typical = (sum / total.max(1.0)) as f32;
        let popularity = receptions.iter().map(|it| log(it) - typical).collect();
        Self { vectors, receptions, mean_rating, weights: Vec::new(), popularity }
    }

    /// The weights that replace those of the shipped prior. A pack may also name a feature that
    /// this release does not have.
    pub fn prior(&self) -> impl Iterator<Item = (Feature, f32)> {
        let feature = |name: &str| Feature::ALL.into_iter().find(|it| it.name() == name);
        self.weights.iter().filter_map(move |(name, weight)| Some((feature(name)?, *weight)))
    }

    pub fn is_empty(&self) -> bool {
        self.receptions.is_empty()
    }

    /// How far the same people like both items, from -1 to 1.
    pub fn similarity(&self, a: ItemIndex, b: ItemIndex) -> f32 {
        if self.is_empty() { 0.0 } else { self.vectors.dot(a, &self.vectors.query(b)) }
    }

    /// The vectors of items with these `fitted` directions, each with the share of its vector that
    /// it makes up. Words and tags predict the rest.
    pub fn blend(fitted: &[([f32; AXES], f32)], lexicons: [&Lexicon; 2]) -> Vectors {
        let predict = predictor(lexicons, 0..fitted.len(), fitted.iter().copied());
        let mut vectors = Vectors::with_dimensions(AXES);
        for (item, (own, share)) in fitted.iter().enumerate() {
            let predicted = predict(item);
            let mixed: [f32; AXES] =
                std::array::from_fn(|axis| share * own[axis] + (1.0 - share) * predicted[axis]);
            vectors.push(Vector::new(&mixed), if *share > 0.0 { 1.0 } else { PREDICTED });
        }
        vectors
    }

    /// The same for a catalogue that has grown to `count` items, with these lexicons. A new item
    /// takes the vector that its words and tags predict.
    pub fn extended(&self, count: usize, lexicons: [&Lexicon; 2]) -> Self {
        let old = self.receptions.len();
        if self.is_empty() || old == count {
            return self.clone();
        }
        let known = self.receptions.iter().enumerate().map(|(item, reception)| {
            let mut vector = [0.0; AXES];
            self.vectors.add_to(&mut vector, item, 1.0);
            (vector, own_share(reception.people))
        });
        let predict = predictor(lexicons, old..count, known);
        let (mut vectors, mut receptions) = (self.vectors.clone(), self.receptions.clone());
        (old..count).for_each(|item| vectors.push(Vector::new(&predict(item)), PREDICTED));
        receptions.resize(count, Reception::default());
        Self { weights: self.weights.clone(), ..Self::new(vectors, receptions, self.mean_rating) }
    }
}

/// How much of an item's vector comes from the choices of this many people, and not from words.
pub(crate) fn own_share(people: u32) -> f32 {
    if people < MIN_PEOPLE { 0.0 } else { people as f32 / (people + MIN_PEOPLE) as f32 }
}

/// Predicts the vector of each `wanted` item from those of the items that share its terms. `known`
/// has the vector of each item from the first, and how far to trust it.
fn predictor(
    lexicons: [&Lexicon; 2],
    wanted: std::ops::Range<ItemIndex>,
    known: impl Iterator<Item = ([f32; AXES], f32)>,
) -> impl Fn(ItemIndex) -> [f32; AXES] {
    // For each term: the weighted sum of its items' vectors, and then the sum's own weight.
    let mut terms = lexicons.map(|lexicon| {
        let mut sums = TermSums::<{ AXES + 1 }>::new(lexicon);
        for &(term, _) in wanted.clone().flat_map(|item| lexicon.vector(item)) {
            sums.of(term)[AXES] = 1.0;
        }
        (lexicon, sums)
    });
    for (item, (vector, trust)) in known.enumerate().filter(|(_, (_, trust))| *trust > 0.0) {
        for (lexicon, sums) in &mut terms {
            for &(term, weight) in lexicon.vector(item) {
                let Some(sum) = sums.existing(term) else { continue };
                sum.iter_mut().zip(vector).for_each(|(sum, part)| *sum += trust * weight * part);
                sum[AXES] += trust * weight * weight;
            }
        }
    }
    for sum in terms.iter_mut().flat_map(|(_, sums)| sums.all()) {
        *sum = sum.map(|part| part / sum[AXES]);
    }
    move |item| {
        let [words, tags] = terms.each_ref().map(|(lexicon, sums)| sums.project(lexicon, item));
        let sum: [f32; AXES] = std::array::from_fn(|axis| words[axis] + tags[axis]);
        let length = nearlore_text::dot(&sum, &sum).sqrt().max(1e-9);
        sum.map(|part| PREDICTED * part / length)
    }
}

/// The vectors of everything that one user has met, summed by weight. It is kept in integers, so
/// that it does not depend on the order in which events came.
#[derive(Debug, Clone, Default)]
pub(crate) struct TasteSum(Vec<i64>);

impl TasteSum {
    const UNIT: f32 = (1 << 24) as f32;

    /// Changes the weight of an item.
    pub fn reweigh(&mut self, tastes: &Tastes, item: ItemIndex, before: f32, after: f32) {
        if tastes.is_empty() || before == after {
            return;
        }
        let Vector { values, scale } = tastes.vectors.row(item);
        let [before, after] = [before, after].map(|weight| (weight * scale * Self::UNIT) as i64);
        self.0.resize(AXES, 0);
        for (sum, &value) in self.0.iter_mut().zip(values) {
            *sum += (after - before) * i64::from(value);
        }
    }

    /// Its direction. A short sum stays short, so that a lone skip counts less than a purchase.
    pub fn direction(&self) -> Vec<f32> {
        let sum: Vec<f32> = self.0.iter().map(|&part| part as f32 / Self::UNIT).collect();
        let length = nearlore_text::dot(&sum, &sum).sqrt() + 0.5;
        sum.iter().map(|part| part / length).collect()
    }
}
