//! A user with a lasting profile and an intent in each turn, who errs, hesitates and gives up.
//!
//! What they want is one of a real user's withheld choices. They know the catalogue's facts about
//! it, and nothing of the ranker's scores.
//!
//! They err in 3 to 10% of answers, drift to their lasting taste in 5%, and may leave after 2 to 8
//! questions in a row.

use std::collections::HashMap;

use nearlore_core::catalog::Catalog;
use nearlore_core::converse::{Answer, Move};
use nearlore_core::{ItemId, Subject};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::people::{Person, item};

/// How often a turn is answered from the lasting taste, and not from the target.
const DRIFT: f64 = 0.05;
/// The scale of the noise on a difference in likeness, and the least that can be told.
const BLUR: f32 = 0.04;
const TOO_CLOSE: f32 = 0.02;
/// The chance of leaving at each question past one's patience.
const LEAVES: f64 = 0.4;
/// How many of the newest choices make up the lasting taste.
const LASTING: usize = 30;

pub struct Simulator<'a> {
    catalog: &'a Catalog,
    person: &'a Person,
    /// What likeness of words, tags, meaning and era counts with this person.
    weights: [f32; 4],
}

impl<'a> Simulator<'a> {
    pub fn new(catalog: &'a Catalog, person: &'a Person) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(person.seed);
        let weights = [0.6, 0.6, 0.9, 0.4].map(|usual| usual * random.random_range(0.3..1.7));
        Self { catalog, person, weights }
    }

    /// How alike two items look to this person.
    pub fn likeness(&self, a: &ItemId, b: &ItemId) -> f32 {
        let parts = self.catalog.resemblance(a, b).unwrap_or_default();
        parts.iter().zip(self.weights).map(|(part, weight)| part * weight).sum()
    }

    /// The same draws for the same turn, whichever policy is asking.
    pub fn random(&self, conversation: u64, turn: usize) -> Xoshiro256PlusPlus {
        Xoshiro256PlusPlus::seed_from_u64(
            self.person.seed << 24 | (conversation + 1) << 12 | turn as u64,
        )
    }

    /// The answer of someone who is after `target`, and has just had `run` questions in a row.
    pub fn answer(
        &self,
        made: &Move,
        target: &ItemId,
        run: usize,
        random: &mut Xoshiro256PlusPlus,
    ) -> Answer {
        if let Some(at) = made.items().iter().position(|item| item == target) {
            return Answer::Pick(at);
        }
        if matches!(made, Move::Recommend(_)) {
            return Answer::No;
        }
        if random.random_bool(LEAVES) && run >= self.person.kind.patience {
            return Answer::Leave;
        }
        let lasting = self.person.split().0.choose(random).map(item);
        let intent = lasting.filter(|_| random.random_bool(DRIFT)).unwrap_or(target);
        let has = |subject: &Subject| {
            let subjects = self.catalog.subjects_of(intent);
            subjects.iter().any(|own| own.name().eq_ignore_ascii_case(subject.name()))
        };
        self.respond(made, has, |side| self.likeness(intent, side), random)
    }

    /// The answer about their lasting taste. They like what they have chosen more often than its
    /// `share` of the catalogue.
    pub fn answer_for_good(
        &self,
        made: &Move,
        shares: &HashMap<Subject, f32>,
        random: &mut Xoshiro256PlusPlus,
    ) -> Answer {
        let past = || self.person.past().iter().rev().take(LASTING).map(item);
        let count = past().count().max(1) as f32;
        let likes = |subject: &Subject| {
            let having = past().filter(|item| self.catalog.subjects_of(item).contains(subject));
            having.count() as f32 / count > shares.get(subject).copied().unwrap_or(0.0)
        };
        // A sum over many items spreads as the root of their number.
        let appeal = |side: &ItemId| {
            past().map(|item| self.likeness(item, side)).sum::<f32>() / count.sqrt()
        };
        self.respond(made, likes, appeal, random)
    }

    fn respond(
        &self,
        made: &Move,
        says_yes: impl Fn(&Subject) -> bool,
        appeal: impl Fn(&ItemId) -> f32,
        random: &mut Xoshiro256PlusPlus,
    ) -> Answer {
        let kind = self.person.kind;
        let question = ["tag", "phrase", "concept"]
            .iter()
            .position(|&name| made.subject().is_some_and(|subject| subject.kind() == name));
        if random.random_bool(kind.unsure[question.unwrap_or(3)]) {
            return Answer::Unsure;
        }
        let errs = random.random_bool(kind.errs);
        if let Some(subject) = made.subject() {
            return if says_yes(subject) != errs { Answer::Yes } else { Answer::No };
        }
        let draw: f32 = random.random_range(1e-6..1.0);
        let lead =
            appeal(&made.items()[0]) - appeal(&made.items()[1]) + BLUR * (draw / (1.0 - draw)).ln();
        if lead.abs() < TOO_CLOSE {
            Answer::Unsure
        } else {
            Answer::Pick(usize::from((lead < 0.0) != errs))
        }
    }
}
