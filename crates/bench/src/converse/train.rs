//! `nearlore-bench train-conversation`: fits the prior on whole conversations.
//!
//! It is a policy gradient with a critic. Each simulated person holds several conversations, so the
//! policy also learns what to make of how they answered before. No test user takes part.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use nearlore_core::converse::ROUND;
use nearlore_core::policy::{Pace, Policy};
use nearlore_core::rank::{FEATURES, Feature};
use rayon::prelude::*;

use super::introduction;
use super::people::People;
use super::play::{Played, play, questions_in_a_row};
use super::players::{Unified, reinforce, untrained};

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

pub fn run(args: Args) -> Result<()> {
    let sets =
        args.folders.iter().map(|folder| People::load(folder)).collect::<Result<Vec<_>>>()?;
    ensure!(sets.iter().all(|set| !set.training.is_empty()), "a folder has only test users");
    let (mut weights, mut critic) = (*untrained().weights(), Critic::default());
    let (batches, mut rewards) = (args.people.div_ceil(BATCH), Vec::new());
    for batch in 0..batches {
        let player = Unified { policy: Policy::new(weights, [0.0; FEATURES]), explores: true };
        let places =
            (0..BATCH).flat_map(|at| sets.iter().map(move |set| (set, batch * BATCH + at)));
        let each = |(set, at): (&People, usize)| {
            let person = &set.training[at % set.training.len()];
            let played = play(&set.catalog, person, &player, true);
            played.into_iter().map(|played| (person.kind.name, played)).collect::<Vec<_>>()
        };
        let all: Vec<_> = places.collect::<Vec<_>>().into_par_iter().flat_map_iter(each).collect();
        let pace =
            Pace { rate: RATE * (1.0 - batch as f32 / batches as f32), pull: 0.0, bound: 4.0 };
        for (kind, played) in all {
            let mut moved = player.policy.clone();
            for (at, advantage) in critic.advantages(kind, &played).into_iter().enumerate() {
                reinforce(&mut moved, &played.candidates[at], &played.turns[at], advantage, pace);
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

/// The reward to expect, by the kind of user, the turn, whether two questions came just before it,
/// and the target's rank. It knows what the policy cannot, which takes most of the luck out of a
/// move's credit.
#[derive(Default)]
struct Critic(HashMap<(&'static str, usize, bool, u32), (f32, f32)>);

impl Critic {
    /// How much better than expected things went after each turn. Then learns from that.
    fn advantages(&mut self, kind: &'static str, played: &Played) -> Vec<f32> {
        let (mut later, mut advantage) = (played.reward(), 0.0);
        let mut advantages = vec![0.0; played.ranks.len()];
        for (turn, rank) in played.ranks.iter().enumerate().rev() {
            let pressed = questions_in_a_row(&played.turns[..turn]) >= 2;
            let state = (kind, turn, pressed, (rank / 10 + 1).ilog2());
            let guess = (ROUND - turn) as f32 / ROUND as f32 / 2.0;
            let (expected, seen) = self.0.entry(state).or_insert((guess, 0.0));
            advantage = later - *expected + TRACE * advantage;
            (advantages[turn], later) = (advantage, *expected);
            *seen = (*seen + 1.0).min(200.0);
            *expected += (played.reward() - *expected) / (*seen + 1.0);
        }
        advantages
    }
}
