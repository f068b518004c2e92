//! The policy, and what it is measured against.

use std::collections::HashMap;

use nearlore_core::catalog::Catalog;
use nearlore_core::converse::{CandidateMove, Move, ROUND, Turn};
use nearlore_core::policy::{Pace, Policy};
use nearlore_core::rank::{FEATURES, Feature, RankingPolicy};
use nearlore_core::{ItemId, Subject};
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::people::Person;
use super::play::{LIST_LENGTH, Played, Player, Situation, play};

/// How the separate modules are fitted.
const PACE: Pace = Pace { rate: 0.003, pull: 0.0, bound: 4.0 };
/// The limits on a run of questions that tuning tries.
const RUNS: [usize; 3] = [1, 2, 4];
/// How many items stand for all that remain, as in the policy's own sample.
const SAMPLE: usize = 256;

/// The one policy. In training it draws its move, and otherwise takes the best, as a device does.
pub struct Unified {
    pub policy: RankingPolicy,
    pub explores: bool,
}

impl Player for Unified {
    fn choose(&self, at: &Situation, random: &mut Xoshiro256PlusPlus) -> Option<Move> {
        Some(pick(at.candidates, &self.policy, self.explores.then_some(random))?.made.clone())
    }
}

/// Where training starts. The signs stay as they are here.
pub fn untrained() -> RankingPolicy {
    let weight = |feature| match feature {
        Feature::AskGain | Feature::CompareGain => 16.0,
        Feature::OfferPromise => 30.0,
        Feature::OfferChance | Feature::OfferOverdue | Feature::OfferWary => 8.0,
        Feature::OfferLate | Feature::Ask | Feature::Compare | Feature::Offer => 4.0,
        Feature::OfferDue => 2.0,
        Feature::OfferEarly => -3.0,
        Feature::AskBelieved | Feature::AskFamiliar => 0.5,
        Feature::AskUnsure | Feature::CompareUnsure => -1.0,
        Feature::AskConcept | Feature::OfferAgain => -1.0,
        _ => 0.0,
    };
    Policy::new(Feature::ALL.map(weight), [0.0; FEATURES])
}

/// The best candidate, the first of equals; or with `random`, one drawn by the softmax of the scores.
fn pick<'a>(
    candidates: &'a [CandidateMove],
    policy: &RankingPolicy,
    mut random: Option<&mut Xoshiro256PlusPlus>,
) -> Option<&'a CandidateMove> {
    let gumbel = |random: &mut Xoshiro256PlusPlus| -(-random.random_range(1e-9..1f32).ln()).ln();
    let mut noise = || random.as_deref_mut().map_or(0.0, gumbel);
    let scored = candidates.iter().map(|own| (policy.score(&own.features) + noise(), own));
    scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, best)| best)
}

/// Credits the move of `turn` with `reward`, against the other `candidates`, if it is among them.
pub fn reinforce(
    policy: &mut RankingPolicy,
    candidates: &[CandidateMove],
    turn: &Turn,
    reward: f32,
    pace: Pace,
) {
    if let Some(at) = candidates.iter().position(|candidate| candidate.made == *turn.made()) {
        let mut others: Vec<_> = candidates.iter().map(|other| other.features).collect();
        policy.learn(&others.remove(at), &others, reward, pace);
    }
}

/// The next ten best items, every turn.
pub struct RecommendOnly;

impl Player for RecommendOnly {
    const USES_CANDIDATES: bool = false;

    fn choose(&self, at: &Situation, _: &mut Xoshiro256PlusPlus) -> Option<Move> {
        Some(Move::Recommend(at.dialogue.shortlist()))
    }
}

/// Asks what divides the remaining items most evenly, and recommends with a chance that grows as
/// they get fewer. It has the policy's ranker, and always recommends in the last turn.
pub struct MaxEntropy {
    /// It also recommends after this many questions in a row, so that people stay.
    longest_run: usize,
}

impl MaxEntropy {
    pub fn tuned(catalog: &Catalog, people: &[Person]) -> Self {
        best(catalog, people, RUNS.map(|longest_run| Self { longest_run }))
    }
}

impl Player for MaxEntropy {
    const USES_CANDIDATES: bool = false;

    fn choose(&self, at: &Situation, random: &mut Xoshiro256PlusPlus) -> Option<Move> {
        let remaining: Vec<&ItemId> = at.dialogue.consistent_items().collect();
        let asks = at.turns.len() + 1 < ROUND
            && at.run < self.longest_run
            && random.random_range(0..remaining.len().max(1)) >= LIST_LENGTH;
        let question = asks.then(|| evenest_subject(at, &remaining)).flatten();
        question.map(Move::Ask).or_else(|| RecommendOnly.choose(at, random))
    }
}

/// The subject not yet asked about whose answer would give the most bits about these items.
fn evenest_subject(at: &Situation, items: &[&ItemId]) -> Option<Subject> {
    let mut shares: HashMap<Subject, f32> = HashMap::new();
    let sample = (0..SAMPLE).map(|draw| items[(2 * draw + 1) * items.len() / (2 * SAMPLE)]);
    for subject in sample.flat_map(|item| at.catalog.subjects_of(item)) {
        *shares.entry(subject).or_default() += 1.0 / SAMPLE as f32;
    }
    let asked = || at.turns.iter().filter_map(|turn| turn.made().subject());
    shares.retain(|own, share| *share < 1.0 && asked().all(|other| other.name() != own.name()));
    let entropy = |p: f32| -p * p.log2() - (1.0 - p) * (1.0 - p).log2();
    let gains = shares.into_iter().map(|(subject, share)| {
        // People err more about a concept than about a tag or a phrase.
        let error = if subject.kind() == "concept" { 0.08 } else { 0.04 };
        (entropy(error + (1.0 - 2.0 * error) * share) - entropy(error), subject)
    });
    gains.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.name().cmp(b.1.name()))).map(|it| it.1)
}

/// The one that does best on these people's whole conversations.
fn best<P: Player>(catalog: &Catalog, people: &[Person], all: impl IntoIterator<Item = P>) -> P {
    let reward = |player: &P| play_all(catalog, people, player).iter().map(Played::reward).sum();
    let scored = all.into_iter().map(|player| (reward(&player), player));
    scored.max_by(|a, b| f32::total_cmp(&a.0, &b.0)).expect("there is one to choose").1
}

fn play_all(catalog: &Catalog, people: &[Person], player: &impl Player) -> Vec<Played> {
    people.par_iter().flat_map_iter(|person| play(catalog, person, player, true)).collect()
}

/// The policy's features in three modules, each tuned for its own job: the ranker says what to
/// recommend, `asker` what to ask, and `timer` when to recommend.
#[derive(Clone)]
pub struct Separate {
    asker: RankingPolicy,
    timer: RankingPolicy,
    /// The log-odds of success from which it recommends.
    threshold: f32,
    /// It also recommends after this many questions in a row, so that people stay.
    longest_run: usize,
    explores: bool,
}

impl Player for Separate {
    fn choose(&self, at: &Situation, random: &mut Xoshiro256PlusPlus) -> Option<Move> {
        let (questions, offer) = divide(at.candidates);
        let question = pick(questions, &self.asker, self.explores.then_some(random));
        let score = |candidate: &CandidateMove| self.timer.score(&candidate.features);
        let is_time = |offer: &&CandidateMove| {
            at.run >= self.longest_run
                || question.is_none_or(|question| score(offer) - score(question) > self.threshold)
        };
        Some(offer.filter(is_time).or(question)?.made.clone())
    }
}

/// The questions, and the offer if there is one.
fn divide(candidates: &[CandidateMove]) -> (&[CandidateMove], Option<&CandidateMove>) {
    let offer = candidates.last().filter(|last| matches!(last.made, Move::Recommend(_)));
    (&candidates[..candidates.len() - usize::from(offer.is_some())], offer)
}

impl Separate {
    /// The asker learns which question lifts the target most, and the timer whether a list would
    /// be taken. Its two settings are then those that do best on whole conversations.
    pub fn tuned(catalog: &Catalog, people: &[Person]) -> Self {
        let (asker, timer) = (untrained(), untrained());
        let mut modules = Self { asker, timer, threshold: -1.5, longest_run: 4, explores: true };
        let (fitting, choosing) = people.split_at(people.len() / 2);
        let mut seen = Vec::new();
        for people in fitting.chunks(fitting.len().div_ceil(8).max(1)) {
            // The asker learns from its own draws, once. Replaying them would drive it astray.
            let fresh = play_all(catalog, people, &modules);
            fresh.iter().for_each(|played| modules.fit_asker(played));
            seen.extend(fresh);
            seen.iter().for_each(|played| modules.fit_timer(played));
        }
        modules.explores = false;
        let with = |threshold, longest_run| Self { threshold, longest_run, ..modules.clone() };
        let settings = [-3.0, -2.0, -1.0].map(|threshold| RUNS.map(|run| with(threshold, run)));
        best(catalog, choosing, settings.into_iter().flatten())
    }

    fn fit_timer(&mut self, played: &Played) {
        for (questions, offer) in played.candidates.iter().map(|candidates| divide(candidates)) {
            if let (Some(offer), Some(question)) = (offer, pick(questions, &self.asker, None)) {
                let taken = offer.made.items().contains(&played.target);
                let [right, wrong] = if taken { [offer, question] } else { [question, offer] };
                self.timer.learn(&right.features, &[wrong.features], 1.0, PACE);
            }
        }
    }

    fn fit_asker(&mut self, played: &Played) {
        /// About what a question takes off the logarithm of the target's rank.
        const USUAL_LIFT: f32 = 0.2;
        for (at, ranks) in played.ranks.windows(2).enumerate() {
            let lift = ((ranks[0] + LIST_LENGTH) as f32 / (ranks[1] + LIST_LENGTH) as f32).ln();
            let (questions, _) = divide(&played.candidates[at]);
            reinforce(&mut self.asker, questions, &played.turns[at], lift - USUAL_LIFT, PACE);
        }
    }
}
