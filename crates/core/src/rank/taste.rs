//! How an item resembles what the user met recently.

use foldhash::HashMap;

use super::{Feature, Features};
use crate::catalog::{Catalog, ERA, ItemIndex, Query, TermSums, nearness};
use crate::experience::Encounter;
use crate::{Experience, Timestamp};

/// Lasting, sitting and latest.
const HORIZONS: usize = 3;
/// What an item's weight is multiplied by for each newer item, in each horizon.
const DECAY: [f32; HORIZONS] = [0.98, 0.5, 0.7];
/// A longer pause than this, in milliseconds, ends a sitting. After it, that horizon is empty.
const PAUSE: u64 = 3_600_000;
/// How many of the newest items are searched for a near twin, such as the film before a sequel.
/// With the horizons, they fill sixteen vector lanes.
pub(super) const TWINS: usize = 13;

/// More items than this at one moment were imported, and their order may mean nothing. The sitting
/// then counts for less.
const BASKET: f32 = 12.0;

const WORDS: usize = Feature::WordsLasting as usize;
const TAGS: usize = Feature::TagsLasting as usize;
const MEANING: usize = Feature::MeaningLasting as usize;

/// The recent items summed into one vector for each horizon, so that scoring an item costs the
/// same however long the history is.
pub(super) struct Taste<'a> {
    catalog: &'a Catalog,
    /// Newest first, each with its weight in each horizon.
    pub recent: Vec<(&'a Encounter, [f32; HORIZONS])>,
    /// How many of them share the newest one's moment, as a basket's do.
    pub together: usize,
    words: TermSums<{ HORIZONS + TWINS }>,
    tags: TermSums<HORIZONS>,
    meaning: [Query; HORIZONS],
    /// For each year, how near it is to those of recent items, over the lasting horizon.
    eras: HashMap<u16, f32>,
}

impl<'a> Taste<'a> {
    pub fn new(catalog: &'a Catalog, experience: &'a Experience, now: Timestamp) -> Self {
        let mut recent: Vec<(&Encounter, _)> = Vec::new();
        let mut share = [1.0; HORIZONS];
        // A lone skip must not count as much as a lone purchase, so no total starts at zero.
        let mut totals = [0.5; HORIZONS];
        let mut newer = now.0;
        for met in experience.recent() {
            if std::mem::replace(&mut newer, met.at.0).abs_diff(met.at.0) > PAUSE {
                share[1] = 0.0;
            }
            let weights = share.map(|share| share * met.standing.weight());
            totals = std::array::from_fn(|horizon| totals[horizon] + weights[horizon].abs());
            // Cut off before the weights become denormal, which is slow.
            share = std::array::from_fn(|horizon| {
                Some(share[horizon] * DECAY[horizon]).filter(|&share| share > 1e-3).unwrap_or(0.0)
            });
            recent.push((met, weights));
        }

        let together = recent.iter().take_while(|(met, _)| met.at == recent[0].0.at).count();
        totals[1] *= (together as f32 / BASKET).max(1.0);

        let (mut words, mut tags) = (TermSums::new(&catalog.words), TermSums::new(&catalog.tags));
        let mut meaning: [Vec<f32>; HORIZONS] =
            std::array::from_fn(|_| vec![0.0; catalog.vectors.dimensions()]);
        let mut eras: HashMap<u16, f32> = HashMap::default();
        for (age, (met, weights)) in recent.iter_mut().enumerate() {
            *weights = std::array::from_fn(|horizon| weights[horizon] / totals[horizon]);
            for &(term, value) in catalog.words.vector(met.item) {
                let lanes = words.of(term);
                add(lanes, weights, value);
                if age < TWINS && met.standing.weight() > 0.0 {
                    lanes[HORIZONS + age] = value;
                }
            }
            for &(term, value) in catalog.tags.vector(met.item) {
                add(tags.of(term), weights, value);
            }
            if let Some(year) = catalog.years[met.item] {
                (year - ERA..=year + ERA).for_each(|near| {
                    *eras.entry(near).or_default() += weights[0] * nearness(year, near)
                });
            }
            for (sum, &weight) in
                meaning.iter_mut().zip(&*weights).filter(|&(_, &weight)| weight != 0.0)
            {
                catalog.vectors.add_to(sum, met.item, weight);
            }
        }
        Self {
            catalog,
            recent,
            together,
            words,
            tags,
            eras,
            meaning: meaning.map(|sum| Query::new(&sum)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.recent.is_empty()
    }

    /// Fills in the features that compare `item` with recent ones.
    pub fn describe(&self, item: ItemIndex, features: &mut Features) {
        let words = self.words.project(&self.catalog.words, item);
        features[WORDS..][..HORIZONS].copy_from_slice(&words[..HORIZONS]);
        features[TAGS..][..HORIZONS].copy_from_slice(&self.tags.project(&self.catalog.tags, item));
        for (feature, query) in features[MEANING..].iter_mut().zip(&self.meaning) {
            *feature = self.catalog.vectors.dot(item, query);
        }
        features[Feature::Era as usize] =
            self.catalog.years[item].and_then(|year| self.eras.get(&year).copied()).unwrap_or(0.0);
        features[Feature::Closest as usize] = words[HORIZONS..].iter().copied().fold(0.0, f32::max);
    }

    /// The recent item that does most to make `item`'s era count for it, or against it.
    pub fn contemporary(&self, item: ItemIndex, sign: f32) -> Option<&'a Encounter> {
        let years = &self.catalog.years;
        let near = self.recent.iter().filter_map(|&(met, [lasting, ..])| {
            Some((met, sign * lasting * nearness(years[item]?, years[met.item]?)))
        });
        near.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(met, _)| met)
    }

    /// What each recent item's words, tags and meaning add to the score of `item`: the same sum
    /// as [`Self::describe`] gives, taken apart.
    pub fn contributions(&self, item: ItemIndex, weights: &Features) -> Vec<(&'a Encounter, f32)> {
        let Catalog { words, tags, vectors, .. } = self.catalog;
        let query = vectors.query(item);
        let each = self.recent.iter().map(|&(met, shares)| {
            let kinds = [
                (WORDS, words.similarity(item, met.item)),
                (TAGS, tags.similarity(item, met.item)),
                (MEANING, vectors.dot(met.item, &query)),
            ];
            let weighted = |first: usize| -> f32 {
                weights[first..].iter().zip(shares).map(|(weight, share)| weight * share).sum()
            };
            (met, kinds.into_iter().map(|(first, similarity)| similarity * weighted(first)).sum())
        });
        let mut contributions: Vec<(&Encounter, f32)> = each.collect();
        let twins =
            self.words.project(words, item).into_iter().skip(HORIZONS).zip(&mut contributions);
        if let Some((similarity, (_, contribution))) = twins.max_by(|a, b| a.0.total_cmp(&b.0)) {
            *contribution += weights[Feature::Closest as usize] * similarity;
        }
        contributions
    }
}

pub(crate) fn add<const N: usize, const M: usize>(
    sum: &mut [f32; N],
    lanes: &[f32; M],
    times: f32,
) {
    sum.iter_mut().zip(lanes).for_each(|(sum, lane)| *sum += times * lane);
}
