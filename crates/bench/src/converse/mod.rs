//! `nearlore-bench converse`: conversations with simulated users.
//!
//! 500 test users hold up to four conversations each, and a failure counts as 15 turns. All players
//! have the same ranker. `max_entropy` asks what divides the remaining items most evenly, and
//! `separate` has the policy's features in one module for what to ask and another for when to
//! recommend. Both are tuned on each set's training users, and the policy is not. These figures
//! predate learned packs.
//!
//! | success; turns | movies | games | retail |
//! | --- | --- | --- | --- |
//! | `policy` | 0.451 ±0.025; 12.26 ±0.21 | 0.345 ±0.025; 12.66 ±0.23 | 0.485 ±0.023; 10.75 ±0.27 |
//! | its lead over `recommend_only` | +0.233 ±0.025; -0.67 ±0.17 | +0.124 ±0.020; -0.16 ±0.12 | +0.116 ±0.019; -0.20 ±0.11 |
//! | over `max_entropy` | +0.033 ±0.023; -0.38 ±0.13 | +0.069 ±0.019; -0.42 ±0.10 | +0.066 ±0.021; -0.57 ±0.12 |
//! | over `separate` | +0.046 ±0.022; -0.24 ±0.13 | +0.014 ±0.019; -0.07 ±0.09 | +0.017 ±0.020; -0.32 ±0.12 |
//! | over itself without earlier conversations | +0.033 ±0.018; -0.23 ±0.10 | +0.001 ±0.013; -0.02 ±0.07 | -0.001 ±0.015; -0.02 ±0.08 |
//!
//! They were measured with each user's weights also trained between conversations. The device
//! leaves that out, because it changed success by -0.005 ±0.010 on movies, -0.001 ±0.006 on games
//! and +0.002 ±0.008 on retail.
//!
//! The mix of moves follows the user. On movies, one who knows facets but cannot choose is asked in
//! 53% of turns and offered a choice in 1%. For the reverse kind of user, it is 4% and 49%.

mod closed_loop;
mod introduction;
mod on_device;
mod people;
mod play;
mod players;
mod simulator;
pub mod train;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use nearlore_core::rank;
use rayon::prelude::*;
use serde_json::json;

use self::people::{People, Person, USER_TYPES};
use self::play::{Played, Player, play};
use self::players::{MaxEntropy, RecommendOnly, Separate, Unified};
use crate::stats::Estimate;

/// How many training users the baselines are tuned on.
const TUNED_ON: usize = 300;

#[derive(clap::Args)]
pub struct Args {
    /// A folder with items.csv, events.csv, cases.jsonl and answers.jsonl
    folder: PathBuf,
    /// What to measure; several are separated by commas
    #[arg(long, value_delimiter = ',', default_value = "turns")]
    measure: Vec<What>,
    /// How many test users take part in `turns` and `introduction`
    #[arg(long, default_value_t = 500)]
    users: usize,
    /// Measure on training users, to choose settings without the test users
    #[arg(long)]
    develop: bool,
    /// The language model for `worded`
    #[arg(long, default_value = nearlore_model::Models::DEFAULT_LANGUAGE_MODEL)]
    model: String,
    /// Print `turns` as one JSON document
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum What {
    /// Success and turns for the policy and its baselines, and each kind of user's mix of moves
    Turns,
    /// Ten chosen questions against ten random ones, for a new user
    Introduction,
    /// Variety and hits over 200 rounds, with the counter-pressure and without
    Loop,
    /// The time of a turn
    Time,
    /// Replies in the language model's words
    Worded,
}

pub fn run(args: Args) -> Result<()> {
    let mut people = People::load(&args.folder)?;
    if args.develop {
        people.hold_out_training_users();
    }
    ensure!(!people.test.is_empty(), "the folder has no user with an answered case");
    for what in &args.measure {
        match what {
            What::Turns => turns(&people, args.users, args.json),
            What::Introduction => introduction::run(&people, args.users),
            What::Loop => closed_loop::run(&people)?,
            What::Time => on_device::time(&people)?,
            What::Worded => on_device::worded(&people, &args.model)?,
        }
    }
    Ok(())
}

/// One person's conversations under one player, as means.
struct Outcome {
    success: f64,
    turns: f64,
    left: f64,
    /// The shares of asking, comparing and recommending, in their last conversation.
    moves: [f64; 3],
}

fn turns(people: &People, users: usize, as_json: bool) {
    let tested = &people.test[..users.min(people.test.len())];
    let training = &people.training[..TUNED_ON.min(people.training.len())];
    let separate = Separate::tuned(&people.catalog, training);
    let max_entropy = MaxEntropy::tuned(&people.catalog, &training[training.len() / 2..]);
    let policy = Unified { policy: rank::policy(|_| 0.0), explores: false };
    let arms = [
        ("policy", outcomes(people, tested, &policy, true)),
        ("recommend_only", outcomes(people, tested, &RecommendOnly, true)),
        ("max_entropy", outcomes(people, tested, &max_entropy, true)),
        ("separate", outcomes(people, tested, &separate, true)),
        ("policy_without_earlier_conversations", outcomes(people, tested, &policy, false)),
    ];
    let mut report = json!({"users": tested.len()});
    let header = "| set | player | success | turns | left | policy's gain: success | turns |";
    let (set, mut lines) = (&people.name, vec![header.to_owned()]);
    for (name, outcomes) in &arms {
        let of = |field: fn(&Outcome) -> f64| {
            let [own, policy] =
                [outcomes, &arms[0].1].map(|all| all.iter().map(field).collect::<Vec<_>>());
            (Estimate::of(own.iter().copied()), Estimate::paired(&policy, &own))
        };
        let ((success, gained), (turns, saved)) = (of(|it| it.success), of(|it| it.turns));
        let left = of(|it| it.left).0.mean;
        report[name] = json!({
            "success": success.mean, "success_margin": success.margin,
            "turns": turns.mean, "turns_margin": turns.margin, "left": left,
            "policy_less_this": {
                "success": gained.mean, "success_margin": gained.margin,
                "turns": saved.mean, "turns_margin": saved.margin,
            },
        });
        let cells = format!("{success} | {turns} | {left:.3} | {gained:+} | {saved:+}");
        lines.push(format!("| {set} | {name} | {cells} |"));
    }
    lines.push("| set | kind of user | ask | compare | recommend |".to_owned());
    for kind in &USER_TYPES {
        let own =
            || tested.iter().zip(&arms[0].1).filter(|(person, _)| person.kind.name == kind.name);
        let [ask, compare, recommend] =
            [0, 1, 2].map(|at| Estimate::of(own().map(|(_, it)| it.moves[at])));
        report["moves"][kind.name] =
            json!({"ask": ask.mean, "compare": compare.mean, "recommend": recommend.mean});
        lines.push(format!("| {set} | {} | {ask} | {compare} | {recommend} |", kind.name));
    }
    println!("{}", if as_json { report.to_string() } else { lines.join("\n") });
}

fn outcomes(
    people: &People,
    tested: &[Person],
    player: &impl Player,
    keeps_turns: bool,
) -> Vec<Outcome> {
    let outcome = |person| {
        let all = play(&people.catalog, person, player, keeps_turns);
        let mean = |value: fn(&Played) -> f64| Estimate::of(all.iter().map(value)).mean;
        let last = &all[all.len() - 1].turns;
        let count = |name| last.iter().filter(|turn| turn.made().name() == name).count();
        let share = |name| count(name) as f64 / last.len().max(1) as f64;
        Outcome {
            success: mean(|played| played.is_success().into()),
            turns: mean(|played| played.length() as f64),
            left: mean(|played| played.was_left().into()),
            moves: ["ask", "compare", "recommend"].map(share),
        }
    };
    tested.par_iter().map(outcome).collect()
}
