//! `nearlore-bench replay`: the tiered memory against simpler ones, predicting each next choice.
//!
//! It takes the users with 20 to 60 events. The baselines' weights are fitted on each set, and the
//! tiered memory's are not. For a shift of taste, one user's history is spliced onto another's, and
//! a memory has recovered when it reaches 90% of flat history's usual level. On the 867 histories
//! of movies:
//!
//! | memory | hit rate, against tiered | events to recover |
//! | --- | --- | --- |
//! | tiered | 0.420 ±0.012 | 9 (4 to 12) |
//! | without beliefs | -0.006 ±0.003 | 11 (4 to 12) |
//! | flat history | -0.011 ±0.005 | 15 (7 to 17) |
//! | beliefs only | -0.161 ±0.009 | over 40 |
//! | the five newest events | -0.038 ±0.005 | 11 (4 to 13) |
//! | the five most similar events | -0.030 ±0.005 | 22 (13 to 29) |

use std::path::PathBuf;

use anyhow::Result;
use nearlore_core::lifecycle::{Memory, Schedule};
use nearlore_core::policy::{Pace, Policy};
use nearlore_core::rank::{Feature, Ranker};
use nearlore_core::{Event, Experience, History, ItemId, Timestamp};
use nearlore_device::Catalog;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::{Step, heading, histories, steps};
use crate::data;
use crate::stats::Estimate;

/// Histories have at least the first of these many events, and are cut at the second.
const LENGTH: [usize; 2] = [20, 60];
/// How many events the "recent" and "similar" memories look at.
const FEW: usize = 5;
/// After a shift, a memory has recovered once it is this share as good as it is after 10 to 20
/// events of one taste.
const RECOVERED: f64 = 0.9;

const ARMS: [&str; 6] = [
    "tiered",
    "tiered without beliefs",
    "flat history",
    "beliefs only",
    "recent events",
    "similar events",
];
const FLAT: usize = 2;

#[derive(clap::Args)]
pub struct Args {
    /// Ranking folders
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// The most histories to measure on, from each folder. A quarter as many more fit the baselines
    #[arg(long, default_value_t = 1600)]
    users: usize,
}

/// For each event that is worth predicting, each arm's chance of ranking it first.
type Hits = Vec<Option<[f64; ARMS.len()]>>;

pub fn run(args: Args) -> Result<()> {
    for folder in &args.folders {
        let (dataset, catalog) = data::load(folder)?;
        let all = histories(&dataset, args.users * 5 / 4, LENGTH[0], LENGTH[1]);
        let (fitting, measured) = all.split_at(all.len() / 5);
        let baselines = fit(fitting, &catalog);
        let run = |histories: &[Vec<Event>]| -> Vec<Hits> {
            let each = histories.par_iter().enumerate();
            each.map(|(seed, events)| replay(&steps(events, &catalog, seed), &catalog, &baselines))
                .collect()
        };
        let steady = run(measured);
        let next = measured.iter().cycle().skip(1);
        let shifted =
            run(&measured.iter().zip(next).map(|(a, b)| splice(a, b)).collect::<Vec<_>>());

        println!("\n{}: {} histories\n", data::name(folder), measured.len());
        heading("memory | HR@1 | against tiered | HR@1 after a shift | events to recover");
        for (arm, name) in ARMS.iter().enumerate() {
            let means = |all: &[Hits], arm, from| -> Vec<f64> {
                all.iter().filter_map(|hits| mean(hits.iter().skip(from), arm)).collect()
            };
            println!(
                "| {name} | {} | {:+} | {} | {} |",
                Estimate::of(means(&steady, arm, 0)),
                Estimate::paired(&means(&steady, arm, 0), &means(&steady, 0, 0)),
                Estimate::of(means(&shifted, arm, LENGTH[0])),
                recovery(&steady, &shifted, arm),
            );
        }
    }
    Ok(())
}

/// The start of one history, and then the start of another from the next day on.
fn splice(first: &[Event], second: &[Event]) -> Vec<Event> {
    let first = &first[..LENGTH[0]];
    let delay = first[first.len() - 1].at.0 + 86_400_000 - second[0].at.0;
    let later = second.iter().map(|event| {
        let id = format!("later-{}", event.id).parse().expect("the id is short");
        Event::new(id, Timestamp(event.at.0 + delay), event.content.clone())
    });
    first.iter().cloned().chain(later).collect()
}

fn replay(steps: &[Step], catalog: &Catalog, baselines: &[Policy<4>; 3]) -> Hits {
    let (mut history, mut memory, mut experience) =
        (History::default(), Memory::default(), Experience::default());
    let mut hits = Hits::new();
    for (at, step) in steps.iter().enumerate() {
        let (beliefs, policy) = (&memory.beliefs, &memory.policy);
        let ranker =
            Ranker::new(catalog, &experience, beliefs, None, policy.clone(), step.event.at);
        let scores = |item: &ItemId| {
            let features = ranker.features_of(item).expect("candidates are in the catalogue");
            let of_beliefs = [Feature::TagBelief, Feature::PhraseBelief, Feature::ConceptBelief];
            let parts = of_beliefs.map(|it| policy.weights()[it as usize] * features[it as usize]);
            let (all, beliefs) = (policy.score(&features), parts.iter().sum::<f32>());
            let summaries = summaries(&steps[..at], item, catalog);
            let [flat, recent, similar] =
                [0, 1, 2].map(|arm| baselines[arm].score(&summaries[arm]));
            [all, all - beliefs, flat, beliefs, recent, similar]
        };
        let scores: Vec<[f32; ARMS.len()]> = step.candidates.iter().map(scores).collect();
        hits.push(scores.last().map(|chosen| {
            std::array::from_fn(|arm| {
                let at_least = |margin: f32| {
                    scores.iter().filter(|other| other[arm] >= chosen[arm] + margin).count()
                };
                if at_least(1e-6) > 0 { 0.0 } else { 1.0 / at_least(-1e-6) as f64 }
            })
        }));
        history.extend([step.event.clone()]);
        experience.observe(catalog, &step.event);
        memory.catch_up(catalog, &history, None, &mut { Schedule::BY_RULE }, || true);
    }
    hits
}

/// An item's mean likeness to all earlier choices, to the newest few, and to the few most like it.
/// A poor rating counts against.
fn summaries(earlier: &[Step], item: &ItemId, catalog: &Catalog) -> [[f32; 4]; 3] {
    let signed = |step: &Step| {
        let likeness = catalog.resemblance(step.item(), item).unwrap_or_default();
        likeness.map(|part| if step.is_liked() { part } else { -part })
    };
    let mean = |some: &[[f32; 4]]| {
        std::array::from_fn(|part| {
            some.iter().map(|likeness| likeness[part]).sum::<f32>() / some.len().max(1) as f32
        })
    };
    let mut all: Vec<[f32; 4]> = earlier.iter().rev().map(signed).collect();
    let few = FEW.min(all.len());
    let (flat, recent) = (mean(&all), mean(&all[..few]));
    all.sort_by(|a, b| (b[0] + b[2]).abs().total_cmp(&(a[0] + a[2]).abs()));
    [flat, recent, mean(&all[..few])]
}

/// Each baseline's weights, fitted on this very set, which the tiered memory's are not.
fn fit(histories: &[Vec<Event>], catalog: &Catalog) -> [Policy<4>; 3] {
    let mut examples: Vec<Vec<[[f32; 4]; 3]>> = Vec::new();
    for (seed, events) in histories.iter().enumerate() {
        let steps = steps(events, catalog, seed);
        for (at, step) in steps.iter().enumerate().filter(|(_, step)| !step.candidates.is_empty()) {
            let describe = |item| summaries(&steps[..at], item, catalog);
            examples.push(step.candidates.iter().map(describe).collect());
        }
    }
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    std::array::from_fn(|arm| {
        let mut policy = Policy::new([3.0; 4], [0.0; 4]);
        for rate in [0.02, 0.005, 0.001] {
            for example in (0..30_000).filter_map(|_| examples.choose(&mut random)) {
                let mut others: Vec<[f32; 4]> =
                    example.iter().map(|features| features[arm]).collect();
                let chosen = others.pop().expect("the choice is the last candidate");
                policy.learn(&chosen, &others, 1.0, Pace { rate, pull: 0.0, bound: 5.0 });
            }
        }
        policy
    })
}

fn mean<'a>(hits: impl Iterator<Item = &'a Option<[f64; ARMS.len()]>>, arm: usize) -> Option<f64> {
    let hits: Vec<f64> = hits.flatten().map(|hits| hits[arm]).collect();
    (!hits.is_empty()).then(|| hits.iter().sum::<f64>() / hits.len() as f64)
}

/// How many events of the new taste an arm needs, with a bootstrap interval over histories. Every
/// arm has the same mark to reach: flat history's level, so that a weak arm cannot recover sooner.
fn recovery(steady: &[Hits], shifted: &[Hits], arm: usize) -> String {
    const HORIZON: usize = LENGTH[1] - LENGTH[0];
    let level =
        mean(steady.iter().flat_map(|hits| &hits[LENGTH[0] / 2..LENGTH[0]]), FLAT).unwrap_or(1.0);
    let needed = |users: &[&Hits]| {
        let after =
            |events: usize| mean(users.iter().filter_map(|hits| hits.get(LENGTH[0] + events)), arm);
        (0..HORIZON).find(|&events| after(events) >= Some(RECOVERED * level)).unwrap_or(HORIZON)
    };
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut resample =
        || Vec::from_iter(shifted.iter().filter_map(|_| shifted.choose(&mut random)));
    let mut resampled: Vec<usize> = (0..200).map(|_| needed(&resample())).collect();
    resampled.sort_unstable();
    let found = needed(&Vec::from_iter(shifted));
    let show = |count| if count < HORIZON { format!("{count}") } else { format!("{HORIZON}+") };
    let [found, low, high] = [found, resampled[4], resampled[195]].map(show);
    format!("{found} ({low} to {high})")
}
