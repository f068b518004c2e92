//! The policy, and what it is measured against.

use nearlore_core::catalog::Catalog;
use nearlore_core::converse::{Move, Opening, ROUND, best_of};
use nearlore_core::policy::Pace;
use nearlore_core::rank::RankingPolicy;
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::people::Person;
use super::play::{Carried, LIST, Played, Player, Situation, play};
use super::train::untrained;

/// The one policy. In training it draws its move, and otherwise takes the best, as a device does.
pub struct Unified {
    pub explores: bool,
}

impl Player for Unified {
    fn choose(&self, at: &Situation, random: &mut Xoshiro256PlusPlus) -> Option<Move> {
        let chosen = pick(at.openings, at.policy, self.explores.then_some(random))?;
        Some(chosen.made.clone())
    }
}

/// The best opening, or with `random` one drawn by the softmax of the scores.
fn pick<'a>(
    openings: &'a [Opening],
    policy: &RankingPolicy,
    random: Option<&mut Xoshiro256PlusPlus>,
) -> Option<&'a Opening> {
    let Some(random) = random else { return openings.get(best_of(openings, policy)?) };
    let perturbed = |opening: &'a Opening| {
        (policy.score(&opening.features) - (-random.random_range(1e-9..1.0_f32).ln()).ln(), opening)
    };
    openings.iter().map(perturbed).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, opening)| opening)
}

/// The next ten best items, every turn.
pub struct RecommendOnly;

impl Player for RecommendOnly {
    const WEIGHS: bool = false;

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

/// How the separate modules are fitted.
const PACE: Pace = Pace { rate: 0.003, pull: 0.0, bound: 4.0 };
/// The limits on a run of questions that tuning tries.
const RUNS: [usize; 3] = [1, 2, 4];

/// The one that does best on these people's whole conversations.
fn best<P: Player>(
    catalog: &Catalog,
    people: &[Person],
    players: impl IntoIterator<Item = P>,
) -> P {
    let scored = players.into_iter().map(|player| {
        (play_all(catalog, people, &player).iter().map(Played::reward).sum::<f32>(), player)
    });
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is one to choose").1
}

fn play_all(catalog: &Catalog, people: &[Person], player: &impl Player) -> Vec<Played> {
    people
        .par_iter()
        .flat_map_iter(|person| play(catalog, person, player, &untrained(), Carried::Turns))
        .collect()
}

impl Player for MaxEntropy {
    const WEIGHS: bool = false;

    fn choose(&self, at: &Situation, random: &mut Xoshiro256PlusPlus) -> Option<Move> {
        let (remaining, subject) = at.dialogue.evenest_question();
        let asks = at.turn + 1 < ROUND
            && at.run < self.longest_run
            && random.random_range(0..remaining.max(1)) >= LIST;
        Some(
            subject
                .filter(|_| asks)
                .map_or_else(|| Move::Recommend(at.dialogue.shortlist()), Move::Ask),
        )
    }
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
        let (questions, offer) = divide(at.openings);
        let question = pick(questions, &self.asker, self.explores.then_some(random));
        let is_time = |offer: &&Opening| {
            at.run >= self.longest_run
                || question.is_none_or(|question| {
                    self.timer.score(&offer.features) - self.timer.score(&question.features)
                        > self.threshold
                })
        };
        Some(offer.filter(is_time).or(question)?.made.clone())
    }
}

fn divide(openings: &[Opening]) -> (&[Opening], Option<&Opening>) {
    match openings {
        [questions @ .., offer @ Opening { made: Move::Recommend(_), .. }] => {
            (questions, Some(offer))
        }
        questions => (questions, None),
    }
}

impl Separate {
    /// The asker learns which question lifts the wish most, and the timer whether a list would be
    /// taken. Its two settings are then those that do best on whole conversations.
    pub fn tuned(catalog: &Catalog, people: &[Person]) -> Self {
        let mut modules = Self {
            asker: untrained(),
            timer: untrained(),
            threshold: -1.5,
            longest_run: 4,
            explores: true,
        };
        let (fitting, choosing) = people.split_at(people.len() / 2);
        let mut seen = Vec::new();
        for people in fitting.chunks(fitting.len().div_ceil(8).max(1)) {
            // The asker learns from its own draws, once. Replaying them would drive it astray.
            let fresh = play_all(catalog, people, &modules);
            fresh.iter().for_each(|played| modules.fit_asker(played));
            seen.extend(fresh);
            seen.iter().for_each(|played| modules.fit_timer(played));
        }
        let settings =
            [-3.0, -2.0, -1.0].into_iter().flat_map(|threshold| RUNS.map(|run| (threshold, run)));
        let set = |(threshold, longest_run)| Self {
            threshold,
            longest_run,
            explores: false,
            ..modules.clone()
        };
        best(catalog, choosing, settings.map(set))
    }

    fn fit_timer(&mut self, played: &Played) {
        for (questions, offer) in played.openings.iter().map(|openings| divide(openings)) {
            if let (Some(offer), Some(question)) = (offer, pick(questions, &self.asker, None)) {
                let taken = offer.made.items().contains(&played.wish);
                let [right, wrong] = if taken { [offer, question] } else { [question, offer] };
                self.timer.learn(&right.features, &[wrong.features], 1.0, PACE);
            }
        }
    }

    fn fit_asker(&mut self, played: &Played) {
        /// About what a question takes off the logarithm of the wish's rank.
        const USUAL_LIFT: f32 = 0.2;
        for ((openings, turn), ranks) in
            played.openings.iter().zip(&played.turns).zip(played.ranks.windows(2))
        {
            let (asked, others): (Vec<&Opening>, Vec<_>) =
                divide(openings).0.iter().partition(|question| question.made == *turn.made());
            if let Some(asked) = asked.first() {
                let lift = ((ranks[0] + LIST) as f32 / (ranks[1] + LIST) as f32).ln();
                let others: Vec<_> = others.iter().map(|other| other.features).collect();
                self.asker.learn(&asked.features, &others, lift - USUAL_LIFT, PACE);
            }
        }
    }
}
