//! `nearlore-bench train-conversation`: fits the prior on whole conversations.
//!
//! Each simulated person holds several, and their policy adapts between them as on a device. The
//! gradient is taken at the adapted weights and applied to the prior, which is first-order
//! meta-learning. No test user takes part.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use nearlore_core::converse::{Move, ROUND};
use nearlore_core::policy::{Pace, Policy};
use nearlore_core::rank::{FEATURES, Feature, RankingPolicy};
use rayon::prelude::*;

use super::introduction;
use super::people::People;
use super::play::{Carried, Played, play};
use super::players::Unified;

/// How many people from each folder play between updates.
const BATCH: usize = 16;
/// The first step size. It falls evenly to nothing.
const RATE: f32 = 0.012;
/// How far a move is credited with later surprises, and not only with the next.
const TRACE: f32 = 0.7;

#[derive(clap::Args)]
pub struct Args {
    /// Folders to fit on
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// How many people play from each; a folder with fewer goes round again
    #[arg(long, default_value_t = 3000)]
    people: usize,
    /// Where to write the weights
    #[arg(long)]
    out: PathBuf,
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
        Feature::AskUnsure | Feature::CompareUnsure | Feature::AskConcept | Feature::OfferAgain => {
            -1.0
        }
        _ => 0.0,
    };
    Policy::new(Feature::ALL.map(weight), [0.0; FEATURES])
}

pub fn run(args: Args) -> Result<()> {
    let sets =
        args.folders.iter().map(|folder| People::load(folder)).collect::<Result<Vec<_>>>()?;
    ensure!(sets.iter().all(|set| !set.training.is_empty()), "a folder has only test users");
    let (mut weights, mut critic) = (*untrained().weights(), Critic::default());
    let (batches, mut rewards) = (args.people.div_ceil(BATCH), Vec::new());
    for batch in 0..batches {
        let prior = Policy::new(weights, [0.0; FEATURES]);
        let places =
            (0..BATCH).flat_map(|at| sets.iter().map(move |set| (set, batch * BATCH + at)));
        let each = |(set, at): (&People, usize)| {
            let person = &set.training[at % set.training.len()];
            let played =
                play(&set.catalog, person, &Unified { explores: true }, &prior, Carried::Learning);
            played.into_iter().map(|played| (person.kind.name, played)).collect::<Vec<_>>()
        };
        let all: Vec<_> = places.collect::<Vec<_>>().into_par_iter().flat_map_iter(each).collect();
        let pace =
            Pace { rate: RATE * (1.0 - batch as f32 / batches as f32), pull: 0.0, bound: 4.0 };
        for (kind, played) in all {
            let mut moved = Policy::new(*played.policy.weights(), [0.0; FEATURES]);
            for (step, advantage) in played.steps().iter().zip(critic.advantages(kind, &played)) {
                moved.learn(&step.chosen, &step.others, advantage, pace);
            }
            weights = *Policy::new(weights, *moved.shifts()).weights();
            rewards.push(played.reward());
        }
        if (batch + 1).is_multiple_of(batches.div_ceil(8)) {
            eprintln!("mean reward {:.3}", rewards.iter().sum::<f32>() / rewards.len() as f32);
            rewards.clear();
        }
    }
    weights[Feature::Introduced as usize] = introduction::fit(&sets);

    let names: Vec<&str> = sets.iter().map(|set| set.name.as_str()).collect();
    let mut text = format!(
        "# The prior for conversations, from `nearlore-bench train-conversation` on {}. See docs/conversations.md.\n",
        names.join(" and ")
    );
    let own = Feature::ALL.iter().zip(weights).filter(|(feature, _)| feature.is_conversational());
    text.extend(own.map(|(feature, weight)| format!("{}\t{weight:.3}\n", feature.name())));
    std::fs::write(&args.out, text).with_context(|| format!("cannot write {}", args.out.display()))
}

/// The reward to expect, by the kind of user, the turn, whether two questions came just
/// before it, and the wish's rank. It knows what the policy
/// cannot, which takes most of the luck out of a move's credit.
#[derive(Default)]
struct Critic(HashMap<(&'static str, usize, bool, u32), (f32, f32)>);

impl Critic {
    /// How much better than expected things went after each turn. Then learns from that.
    fn advantages(&mut self, kind: &'static str, played: &Played) -> Vec<f32> {
        let (mut later, mut advantage) = (played.reward(), 0.0);
        let mut advantages = vec![0.0; played.ranks.len()];
        for (turn, rank) in played.ranks.iter().enumerate().rev() {
            let before = played.turns[..turn].last_chunk::<2>();
            let pressed = before.is_some_and(|turns| {
                turns.iter().all(|turn| !matches!(turn.made(), Move::Recommend(_)))
            });
            let guess = (ROUND - turn) as f32 / ROUND as f32 / 2.0;
            let (expected, seen) = self
                .0
                .entry((kind, turn, pressed, (rank / 10 + 1).ilog2()))
                .or_insert((guess, 0.0));
            advantage = later - *expected + TRACE * advantage;
            (advantages[turn], later) = (advantage, *expected);
            *seen = (*seen + 1.0).min(200.0);
            *expected += (played.reward() - *expected) / (*seen + 1.0);
        }
        advantages
    }
}
