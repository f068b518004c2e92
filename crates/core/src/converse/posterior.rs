//! The chance that each item is the one wanted, and the information gain of each question.

use foldhash::HashMap;

use super::Aim;
use super::likelihood::{QuestionKind, sharpness, with_error};
use crate::catalog::{Blend, Catalog, Facet, ItemIndex};

/// How many draws stand for all the items.
const SAMPLE: usize = 256;
/// How many items are tried as sides of a choice, when finding and when introducing, and how many
/// of those are tried in pairs.
const TRIED: [usize; 2] = [12, 96];
const PAIRED: usize = 12;
/// An item this far under the best score has no chance worth computing.
const NEGLIGIBLE: f32 = 16.0;

/// Items, each with its chance of being the one that is wanted.
pub(super) struct Posterior(pub Vec<(ItemIndex, f32)>);

impl Posterior {
    /// From scores, which are the logarithms of odds.
    pub fn of(scores: &[(ItemIndex, f32)]) -> Self {
        let best = scores.iter().map(|&(_, score)| score).fold(f32::MIN, f32::max);
        let likely = scores.iter().copied().filter(|&(_, score)| score > best - NEGLIGIBLE);
        let mut odds: Vec<_> =
            likely.map(|(item, score)| (item, libm::expf(score - best))).collect();
        let total: f32 = odds.iter().map(|(_, odds)| odds).sum();
        odds.iter_mut().for_each(|(_, odds)| *odds /= total);
        Self(odds)
    }

    /// The few items that stand for these when questions are weighed.
    pub fn sample(&self) -> Self {
        self.draw(SAMPLE)
    }

    /// Items worth offering as one side of a choice.
    pub fn sides(&self, aim: Aim) -> Vec<ItemIndex> {
        let drawn = self.draw(TRIED[usize::from(aim == Aim::Introduce)]);
        drawn.0.into_iter().map(|(item, _)| item).collect()
    }

    /// Draws at even steps, which needs no random source.
    fn draw(&self, count: usize) -> Self {
        let (mut reached, mut drawn) = (0.5, Vec::new());
        for &(item, chance) in &self.0 {
            reached += chance * count as f32;
            let times = reached as u32 as f32;
            if times > 0.0 {
                drawn.push((item, times / count as f32));
                reached -= times;
            }
        }
        Self(drawn)
    }

    /// The facets of these items, with the bits that an answer about each would give, most first.
    pub fn facets(&self, catalog: &Catalog, aim: Aim) -> Vec<(Facet, f32)> {
        let mut shares: HashMap<Facet, f32> = HashMap::default();
        for &(item, chance) in &self.0 {
            catalog.facets(item).for_each(|facet| *shares.entry(facet).or_default() += chance);
        }
        let gain = |(facet, share): (Facet, f32)| {
            let error = QuestionKind::of(facet).error(aim);
            (facet, entropy(with_error(share.min(1.0), error)) - entropy(error))
        };
        let mut gains: Vec<_> = shares.into_iter().map(gain).collect();
        gains.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        gains
    }

    /// Each pair of `sides`, with the bits that a choice between them would give, most first.
    pub fn pairs(
        &self,
        catalog: &Catalog,
        sides: &[ItemIndex],
        aim: Aim,
    ) -> Vec<([ItemIndex; 2], f32)> {
        // A side tells most if these items differ widely in their likeness to it.
        let likenesses = |&side: &ItemIndex| {
            let blend = Blend::new(catalog, [(side, 1.0)]);
            let likenesses: Vec<f32> =
                self.0.iter().map(|&(item, _)| blend.of(catalog, item)).collect();
            let others = || self.0.iter().zip(&likenesses).filter(|((item, _), _)| *item != side);
            let moment =
                |power| others().map(|((_, chance), like)| chance * like.powi(power)).sum::<f32>();
            (moment(2) - moment(1).powi(2), side, likenesses)
        };
        let mut tried: Vec<_> = sides.iter().map(likenesses).collect();
        tried.sort_by(|a, b| b.0.total_cmp(&a.0));
        let appeal = |(_, side, likenesses): (f32, ItemIndex, Vec<f32>)| {
            (side, likenesses.iter().map(|like| libm::expf(sharpness(aim) * like)).collect())
        };
        let (sides, appeals): (Vec<ItemIndex>, Vec<Vec<f32>>) =
            tried.into_iter().take(PAIRED).map(appeal).unzip();
        let (error, mut gains) = (QuestionKind::Choice.error(aim), Vec::new());
        for (a, b) in (0..sides.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let (mut first, mut noise) = (0.0, 0.0);
            for ((&(_, chance), to_a), to_b) in self.0.iter().zip(&appeals[a]).zip(&appeals[b]) {
                let picks = with_error(to_a / (to_a + to_b), error);
                first += chance * picks;
                noise += chance * entropy(picks);
            }
            gains.push(([sides[a], sides[b]], entropy(first) - noise));
        }
        gains.sort_by(|a, b| b.1.total_cmp(&a.1));
        gains
    }
}

/// The entropy of a yes or no, to within 0.02 bits and without a logarithm.
fn entropy(chance: f32) -> f32 {
    let root = (4.0 * chance * (1.0 - chance)).max(0.0).sqrt();
    root * root.sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_entropy_is_near_the_true_one() {
        for chance in (1..100).map(|percent| percent as f32 / 100.0) {
            let exact = -chance * chance.log2() - (1.0 - chance) * (1.0 - chance).log2();
            assert!((entropy(chance) - exact).abs() < 0.02, "{chance}");
        }
    }

    #[test]
    fn a_sample_keeps_each_items_share() {
        let sample = Posterior::of(&[(7, 0.0), (8, 3f32.ln()), (9, -50.0)]).sample();
        assert_eq!(sample.0, [(7, 0.25), (8, 0.75)]);
    }
}
