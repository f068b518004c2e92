//! The moves that are open in a turn, and what the policy sees of each.

use super::likelihood::QuestionKind;
use super::posterior::Posterior;
use super::{Aim, Dialogue, INTRODUCTION, Move, ROUND};
use crate::Basis;
use crate::catalog::{Facet, ItemIndex};
use crate::rank::{FEATURES, Feature, Features};

/// How many questions of each kind are put to the policy.
const PER_KIND: usize = 2;
/// A question that would give fewer bits than this is not worth anyone's time.
const MIN_GAIN: f32 = 0.02;

/// A move that could be made now.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CandidateMove {
    /// The move.
    pub made: Move,
    /// What the policy scores it by.
    pub features: Features,
}

impl CandidateMove {
    fn new(made: Move, values: &[(Feature, f32)]) -> Self {
        let mut features = [0.0; FEATURES];
        values.iter().for_each(|&(feature, value)| features[feature as usize] = value);
        Self { made, features }
    }
}

impl Dialogue<'_> {
    /// The move that the user's policy scores highest; the first of equals. `None` if no item is
    /// left.
    pub fn next_move(&self) -> Option<Move> {
        let score = |candidate: &CandidateMove| self.ranker.policy.score(&candidate.features);
        let candidates = self.candidates().into_iter().rev();
        candidates.max_by(|a, b| score(a).total_cmp(&score(b))).map(|best| best.made)
    }

    /// The few best moves of each kind. Empty only if no item is left.
    pub fn candidates(&self) -> Vec<CandidateMove> {
        let posterior = Posterior::of(&self.scores);
        let (must_ask, must_offer) = match self.aim {
            Aim::Find => (false, (self.turns + 1).is_multiple_of(ROUND)),
            Aim::Introduce => (self.turns < INTRODUCTION, self.turns >= INTRODUCTION),
        };
        let mut candidates = Vec::new();
        if !must_offer {
            let sample = posterior.sample();
            candidates.extend(self.questions(&sample));
            candidates.extend(self.choices(&sample));
        }
        if !must_ask || candidates.is_empty() {
            candidates.extend(self.offer(&posterior));
        }
        candidates
    }

    fn questions(&self, sample: &Posterior) -> Vec<CandidateMove> {
        let (catalog, mut taken) = (self.ranker.catalog, [0; QuestionKind::COUNT]);
        let facets = sample.facets(catalog, self.aim).into_iter();
        let question = |(facet, gain): (Facet, f32)| {
            let kind = QuestionKind::of(facet);
            let subject = (taken[kind as usize] < PER_KIND).then(|| catalog.subject(facet))?;
            let belief = self.ranker.belief_about(facet);
            let is_told = belief.is_some_and(|belief| belief.claim.basis != Basis::Observed);
            // Concepts can share a name, and the user would hear the same question again.
            let is_asked = self.asked.iter().any(|name| name.eq_ignore_ascii_case(subject.name()));
            if is_asked || is_told && self.aim == Aim::Introduce {
                return None;
            }
            taken[kind as usize] += 1;
            let unsure = self.rates.unsure(kind);
            let values = [
                (Feature::Ask, 1.0),
                (Feature::AskGain, gain * (1.0 - unsure)),
                (Feature::AskUnsure, unsure),
                (Feature::AskConcept, f32::from(kind == QuestionKind::Concept)),
                (Feature::AskBelieved, belief.map_or(0.0, |belief| belief.claim.strength)),
                (Feature::AskFamiliar, self.familiarity(facet)),
            ];
            Some(CandidateMove::new(Move::Ask(subject), &values))
        };
        facets.take_while(|&(_, gain)| gain >= MIN_GAIN).filter_map(question).collect()
    }

    /// The share of the newest ten items that have the facet.
    fn familiarity(&self, facet: Facet) -> f32 {
        let recent = self.ranker.experience.recent().take(10);
        recent.filter(|met| self.ranker.catalog.has(met.item, facet)).count() as f32 / 10.0
    }

    fn choices(&self, sample: &Posterior) -> Vec<CandidateMove> {
        let catalog = self.ranker.catalog;
        let fresh = sample.0.iter().filter(|(item, _)| !self.compared.contains(item));
        let sides = fresh.filter_map(|&(item, chance)| match self.aim {
            Aim::Find => Some((item, libm::logf(chance))),
            // A base taste may be that of an item which is ruled out, or which few have heard of.
            Aim::Introduce => Some((item, self.ranker.score(item, self.request)?)),
        });
        let sides = Posterior::of(&Vec::from_iter(sides)).sides(self.aim);
        let unsure = self.rates.unsure(QuestionKind::Choice);
        let choice = |(pair, gain): ([ItemIndex; 2], f32)| {
            let values = [
                (Feature::Compare, 1.0),
                (Feature::CompareGain, gain * (1.0 - unsure)),
                (Feature::CompareUnsure, unsure),
            ];
            CandidateMove::new(Move::Compare(pair.map(|item| self.id(item).clone())), &values)
        };
        let pairs = sample.pairs(catalog, &sides, self.aim).into_iter();
        pairs.take_while(|&(_, gain)| gain >= MIN_GAIN).take(1).map(choice).collect()
    }

    fn offer(&self, posterior: &Posterior) -> Option<CandidateMove> {
        let (items, chance): (Vec<_>, f32) = match self.aim {
            Aim::Find => {
                let best = self.best();
                let offered = |item| best.iter().any(|&(other, _)| other == item);
                let chances = posterior.0.iter().filter(|&&(item, _)| offered(item));
                (self.shortlist(), chances.map(|(_, chance)| chance).sum())
            }
            Aim::Introduce => (self.recommendations().into_iter().map(|it| it.item).collect(), 1.0),
        };
        let run = self.questions_in_a_row.min(6) as f32;
        let values = [
            (Feature::Offer, 1.0),
            (Feature::OfferChance, chance),
            (Feature::OfferPromise, chance.sqrt()),
            (Feature::OfferLate, 1.0 / (ROUND - self.turns % ROUND) as f32),
            (Feature::OfferEarly, (ROUND - self.turns % ROUND) as f32 / ROUND as f32),
            (Feature::OfferDue, f32::from(run >= 2.0)),
            (Feature::OfferOverdue, run * run / 36.0),
            (Feature::OfferWary, self.rates.impatience() * (run - 1.0).clamp(0.0, 1.0)),
            (Feature::OfferAgain, f32::from(self.turns > 0 && run == 0.0)),
        ];
        (!items.is_empty()).then(|| CandidateMove::new(Move::Recommend(items), &values))
    }
}
