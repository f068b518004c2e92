//! How an item suits the user by what other people chose, as the pack has learned it.

use super::taste::Taste;
use super::{Feature, Features};
use crate::Experience;
use crate::catalog::{AXES, ItemIndex, Query, Tastes};
use crate::experience::Encounter;

const TASTE: usize = Feature::TasteLasting as usize;
/// A tenth of the rating scale, which is about how far items' means lie apart.
const RATING_UNIT: f32 = 0.1;

/// The user's taste vector over each horizon. The lasting one takes in the whole history.
pub(super) struct Learned<'a> {
    pub tastes: &'a Tastes,
    pub sums: [Vec<f32>; 3],
    queries: [Query; 3],
}

impl<'a> Learned<'a> {
    /// `None` if the pack has learned nothing.
    pub fn new(tastes: &'a Tastes, experience: &Experience, taste: &Taste) -> Option<Self> {
        (!tastes.is_empty()).then_some(())?;
        let mut sums = [experience.taste.direction(), vec![0.0; AXES], vec![0.0; AXES]];
        for (met, weights) in &taste.recent {
            for (sum, &weight) in sums.iter_mut().zip(weights).skip(1).filter(|it| *it.1 != 0.0) {
                tastes.vectors.add_to(sum, met.item, weight);
            }
        }
        Some(Self { tastes, queries: sums.each_ref().map(|sum| Query::new(sum)), sums })
    }

    /// Adds the learned features of an item. `popularity` scales its count of people.
    pub fn describe(&self, item: ItemIndex, popularity: f32, features: &mut Features) {
        for (feature, query) in features[TASTE..].iter_mut().zip(&self.queries) {
            *feature += self.tastes.vectors.dot(item, query);
        }
        let [people, rating, trend] = self.reception(item);
        features[Feature::People as usize] += popularity * people;
        features[Feature::Rating as usize] = rating;
        features[Feature::Trend as usize] = trend;
    }

    /// The features that are the same for every user: `People`, `Rating` and `Trend`.
    pub fn reception(&self, item: ItemIndex) -> [f32; 3] {
        let Tastes { receptions, mean_rating, popularity, .. } = self.tastes;
        let above = receptions[item].rating.map_or(0.0, |rating| rating - mean_rating);
        [popularity[item], above / RATING_UNIT, receptions[item].trend]
    }

    /// The recent item that does most to make the vectors count for `item`, or with a negative
    /// `sign` against it. People must really have chosen both, and the two must be near.
    pub fn evidence<'b>(
        &self,
        item: ItemIndex,
        sign: f32,
        taste: &Taste<'b>,
    ) -> Option<&'b Encounter> {
        const NEAR: f32 = 0.3;
        let is_chosen = |item: ItemIndex| self.tastes.receptions[item].people > 0;
        let query = is_chosen(item).then(|| self.tastes.vectors.query(item))?;
        let parts = taste.recent.iter().filter_map(|&(met, _)| {
            let (near, weight) = (self.tastes.vectors.dot(met.item, &query), met.standing.weight());
            let counts = met.item != item && is_chosen(met.item) && sign * weight > 0.0;
            (counts && near > NEAR).then_some((met, near * near * near * weight.abs()))
        });
        parts.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(met, _)| met)
    }
}
