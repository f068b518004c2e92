//! The order of the passages.
//!
//! A passage's score is its BM25 match, as a share of the question, plus the cosine of its
//! embedding and the question's. These then adjust it:
//!
//! - A turn written as `Ann: …` scores 1.5 times as much when the question names Ann. An
//!   assistant's reply scores half, unless the question asks what the assistant said.
//! - For a question of when, a passage that mentions a time scores 1.4 times as much, and a plan
//!   that has passed 0.75 times. A turn that ends by asking scores 0.9 times.
//! - A date matches what happened then, and what names it. A calendar date also matches, in part,
//!   what was said in the two weeks after.
//!
//! A search reads every passage, so its time grows with their number. It matches a question's first
//! 64 distinct terms.

use super::relevance::Coverage;
use super::{Search, WITHIN};
use crate::Form;
use crate::cues::Cue;
use crate::matching::strengths;

/// What a date counts for beside a term of the same rarity, in a lookup and in a request.
const DATE: [f32; 2] = [2.0, 0.5];
/// What each step of a preference's bearing on a request adds.
const BEARING: f32 = 0.15;
/// Covering the whole question raises a score by this share.
const COVERED: f32 = 0.5;
/// A turn gains this share of the best score beside it, and again of the best within `STRETCH`
/// passages, since a conversation stays on a subject.
const CONTEXT: f32 = 0.15;
const STRETCH: usize = 8;

impl Search<'_> {
    /// Each passage's word match plus its cosine, times how likely it is to hold any answer.
    pub(super) fn rough_scores(&self) -> Vec<f32> {
        let mut scores = strengths(self.index, &self.wanted);
        let mut total = self.wanted.iter().map(|it| it.weight).sum::<f32>() + f32::EPSILON;
        if let Some((_, fits)) = &self.period {
            let within = fits.iter().filter(|&&fit| fit >= WITHIN).count();
            let weight = self.index.words.rarity(within) * DATE[usize::from(!self.is_lookup())];
            total += weight;
            scores.iter_mut().zip(fits).for_each(|(score, fit)| *score += weight * fit);
        }
        for (passage, score) in scores.iter_mut().enumerate() {
            if !(self.visible)(self.turn(passage).entry as usize) {
                *score = 0.0;
                continue;
            }
            let bearing = self.bearing(passage).map_or(0.0, |it| BEARING * f32::from(it as u8));
            let meaning = self.cosine(passage).unwrap_or(0.0).max(0.0);
            *score = (*score / total + meaning + bearing) * self.prior(passage);
        }
        scores
    }

    /// The score of one of the best passages, given everyone's `rough` ones.
    pub(super) fn score(&self, passage: usize, coverage: &Coverage, rough: &[f32]) -> f32 {
        let factors =
            [(self.has_passed(passage), 0.75), (coverage.is_of_another && self.is_lookup(), 0.8)];
        let own = rough[passage] * (1.0 + COVERED * coverage.loose) * product(&factors);
        if !self.turn(passage).is_in_conversation {
            return own;
        }
        let beside = self.index.dialogue.neighbours(passage).map(|(at, worth)| worth * rough[at]);
        let stretch =
            &rough[passage.saturating_sub(STRETCH)..rough.len().min(passage + STRETCH + 1)];
        let nearby = self.prior(passage) * stretch.iter().copied().fold(0.0, f32::max);
        own + CONTEXT * (beside.fold(0.0, f32::max) + nearby)
    }

    /// How likely a passage is to hold an answer, whatever its subject.
    fn prior(&self, passage: usize) -> f32 {
        let turn = self.turn(passage);
        product(&[
            (self.is_by_named(turn), 1.5),
            (self.asks_when && self.index.cues[passage].0.has(Cue::Time), 1.4),
            (turn.ends_asking, 0.9),
            (self.is_anothers(passage), 0.4),
            (
                self.parsed.asks_who
                    && !self.names_speaker
                    && self.index.cues[passage].0.has(Cue::Introduction),
                1.4,
            ),
            (
                turn.by_assistant && turn.is_in_conversation && !self.parsed.cues.has(Cue::Reply),
                0.5,
            ),
        ])
    }

    /// Whether the question asks when something will be, and the passage plans only for days gone by.
    fn has_passed(&self, passage: usize) -> bool {
        let mentions =
            &self.index.mentions[self.index.mentions.partition_point(|it| it.0 < passage)..];
        let plans = mentions
            .iter()
            .take_while(|it| it.0 == passage)
            .filter(|it| it.2 && it.1.form != Form::Weekly);
        let end = plans.map(|it| it.1.days.end).max();
        self.asks_when
            && !self.parsed.is_past
            && end.zip(self.today).is_some_and(|(end, today)| end <= today)
    }
}

fn product(factors: &[(bool, f32)]) -> f32 {
    factors.iter().filter(|factor| factor.0).map(|factor| factor.1).product()
}
