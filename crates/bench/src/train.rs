//! `nearlore-bench train-ranker`: fits the prior with the policy's own update rule.
//!
//! Each example hides the last new item of a training history. No case or answer is read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nearlore_coordinator::Coordinator;
use nearlore_core::catalog::Catalog;
use nearlore_core::lifecycle::Memory;
use nearlore_core::policy::{Pace, Policy};
use nearlore_core::privacy::Disclosure;
use nearlore_core::rank::{self, Crowd, FEATURES, Feature, Features, Ranker, RankingPolicy};
use nearlore_core::{Event, Experience, History, ItemId, learn_units};
use nearlore_protocol::{Epsilon, Ticket};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;

use crate::data;
use crate::stats::Estimate;

/// The most users from each folder, and the fewest items that one must have met.
const USERS: usize = 3000;
const MIN_ITEMS: usize = 4;
/// Unseen items drawn evenly against each hidden one.
const RIVALS: usize = 198;
const PASSES: usize = 12;

/// A log of choices has no impressions, skips, wishes or words, and a new item is never a repeat.
/// These weights are set by judgement.
const SET_BY_JUDGEMENT: [(Feature, f32); 7] = [
    (Feature::Wished, 1.5),
    (Feature::Habit, 0.3),
    (Feature::Shown, -0.5),
    (Feature::Skipped, -2.0),
    (Feature::Stated, 4.0),
    (Feature::Asked, 10.0),
    (Feature::Model, 0.3),
];

#[derive(clap::Args)]
pub struct Args {
    /// Folders to fit on
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// Folders only to report on
    #[arg(long)]
    check: Vec<PathBuf>,
    /// Where to write the weights
    #[arg(long)]
    out: PathBuf,
}

/// One hidden choice, as the ranker sees it with a snapshot.
struct Example {
    chosen: Features,
    rivals: Vec<Features>,
}

pub fn run(args: Args) -> Result<()> {
    let mut sets = Vec::new();
    for folder in args.folders.iter().chain(&args.check) {
        let shared = examples(folder)?;
        let alone: Vec<Example> = shared.iter().map(Example::alone).collect();
        sets.push((data::name(folder), [alone, shared]));
    }
    let policy = fit(sets[..args.folders.len()]
        .iter()
        .flat_map(|(_, both)| both.iter().flatten())
        .collect());

    for (name, both) in &sets {
        for (mode, examples) in ["alone", "shared"].iter().zip(both) {
            let first_among =
                |rivals| Estimate::of(examples.iter().map(|example| example.wins(&policy, rivals)));
            eprintln!(
                "{name:<14} {mode:<6} first of 10: {}   first of 100: {}",
                first_among(9),
                first_among(99)
            );
        }
    }
    let names: Vec<String> = args.folders.iter().map(|folder| data::name(folder)).collect();
    let mut text = format!(
        "# The ranker's prior, from `nearlore-bench train-ranker` on {}. See docs/ranking.md.\n",
        names.join(" and ")
    );
    text.extend(
        Feature::ALL
            .iter()
            .zip(policy.weights())
            .map(|(feature, weight)| format!("{}\t{weight:.3}\n", feature.name())),
    );
    std::fs::write(&args.out, text).with_context(|| format!("cannot write {}", args.out.display()))
}

fn fit(mut examples: Vec<&Example>) -> RankingPolicy {
    let start = Feature::ALL.map(|feature| {
        SET_BY_JUDGEMENT.iter().find(|(set, _)| *set == feature).map_or(1.0, |&(_, weight)| weight)
    });
    let mut policy = Policy::new(start, [0.0; FEATURES]);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for pass in 0..PASSES {
        examples.shuffle(&mut random);
        let pace = Pace { rate: 0.02 * 0.65f32.powi(pass as i32), pull: 0.0, bound: 4.0 };
        examples
            .iter()
            .for_each(|example| policy.learn(&example.chosen, &example.rivals, 1.0, pace));
    }
    policy
}

fn examples(folder: &Path) -> Result<Vec<Example>> {
    let (mut dataset, catalog) = data::load(folder)?;
    dataset.users.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(1));
    let hidden: Vec<(usize, Event)> = dataset
        .users
        .iter_mut()
        .enumerate()
        .filter_map(|(user, log)| Some((user, hide_last(&mut log.events, user % 2 == 0)?)))
        .take(USERS)
        .collect();
    let histories: Vec<History> =
        dataset.users.into_iter().map(|user| History::new(user.events)).collect();
    let crowd = crowd(&catalog, &histories)?;

    let example = |(user, choice): &(usize, Event)| {
        let (history, item) = (&histories[*user], choice.item()?);
        let memory = Memory::of(&catalog, history, None);
        let experience = Experience::of(&catalog, history.events());
        let ranker = Ranker::new(
            &catalog,
            &experience,
            &memory.beliefs,
            Some(&crowd),
            rank::policy(|_| 0.0),
            choice.at,
        );
        let seen: HashSet<&ItemId> =
            history.events().iter().filter_map(Event::item).chain([item]).collect();
        let drawn = catalog
            .items()
            .sample(&mut Xoshiro256PlusPlus::seed_from_u64(*user as u64), RIVALS + seen.len());
        let rivals = drawn
            .filter(|rival| !seen.contains(&rival.id))
            .take(RIVALS)
            .filter_map(|rival| ranker.features_of(&rival.id));
        Some(Example { chosen: ranker.features_of(item)?, rivals: rivals.collect() })
    };
    Ok(hidden.par_iter().filter_map(example).collect())
}

/// Cuts a history just before its last new item, and returns that event.
///
/// Apps ask for recommendations both during a visit and at its start, so `whole_basket` also cuts
/// the other events of the same moment, if any earlier ones are left.
fn hide_last(events: &mut Vec<Event>, whole_basket: bool) -> Option<Event> {
    let mut seen = HashSet::new();
    let firsts = events
        .iter()
        .enumerate()
        .filter(|(_, event)| event.item().is_some_and(|item| seen.insert(item)));
    let (at, choice) = firsts.skip(MIN_ITEMS - 1).last().map(|(at, event)| (at, event.clone()))?;
    let basket = events
        .iter()
        .position(|event| event.at == choice.at)
        .filter(|&start| whole_basket && start > 0);
    events.truncate(basket.unwrap_or(at));
    Some(choice)
}

/// One epoch's snapshot of these histories, without the cost of a store for each.
fn crowd(catalog: &Catalog, histories: &[History]) -> Result<Crowd> {
    let coordinator = Coordinator::in_memory(catalog.vocabulary().clone(), Some(Epsilon::DEFAULT))?;
    let epoch = coordinator.overview()?.status.open;
    histories.par_iter().for_each(|history| {
        let units = learn_units(catalog, &Experience::of(catalog, history.events()));
        coordinator.handle(
            &Disclosure::of(catalog, &units).upload(epoch, Ticket(rand::random())).to_bytes(),
        );
    });
    Crowd::new(catalog, &coordinator.close_epoch()?)
        .context("the snapshot does not fit its own catalogue")
}

impl Example {
    /// The same choice with sharing off.
    fn alone(&self) -> Self {
        let strip = |mut features: Features| {
            (features[Feature::Popular as usize], features[Feature::Follows as usize]) = (0.0, 0.0);
            features
        };
        Self {
            chosen: strip(self.chosen),
            rivals: self.rivals.iter().copied().map(strip).collect(),
        }
    }

    /// How often the choice comes first, over groups of this many rivals.
    fn wins(&self, policy: &RankingPolicy, rivals: usize) -> f64 {
        let chosen = policy.score(&self.chosen);
        let groups = self.rivals.chunks_exact(rivals);
        Estimate::of(
            groups.map(|group| f64::from(group.iter().all(|rival| policy.score(rival) < chosen))),
        )
        .mean
    }
}
