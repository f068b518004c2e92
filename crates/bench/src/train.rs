//! `nearlore-bench train-ranker`: fits the prior with the policy's own update rule.
//!
//! Each example hides the last new item of a training history. No case or answer is read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nearlore_core::learn::{Example, fit};
use nearlore_core::lifecycle::Memory;
use nearlore_core::rank::{self, Feature, Features, Ranker, RankingPolicy};
use nearlore_core::{Event, Experience, History, ItemId};
use nearlore_simulation::User;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;

use crate::data;
use crate::sharing::population::{Setting, federate, peers, shareable};
use crate::stats::Estimate;

/// The most users from each folder, and the fewest items that one must have met.
const USERS: usize = 3000;
const MIN_ITEMS: usize = 4;
/// Unseen items drawn evenly against each hidden one.
const RIVALS: usize = 198;
/// One set of weights serves every kind of sharing, so it is fitted on them all.
const MODES: [(&str, Option<Setting>); 4] = [
    ("alone", None),
    ("concepts", Some(Setting::CONCEPTS)),
    ("items", Some(Setting::ITEMS)),
    ("no noise", Some(Setting::NO_NOISE)),
];

/// A log of choices has no impressions, skips, wishes or words, and a new item is never a repeat.
/// These weights are set by judgement. So are those of a learned pack, which fits its own from them,
/// and to whose scale a snapshot's taste features are brought.
const SET_BY_JUDGEMENT: [(Feature, f32); 13] = [
    (Feature::TasteLasting, 2.0),
    (Feature::TasteSitting, 2.0),
    (Feature::TasteLatest, 2.0),
    (Feature::People, 1.0),
    (Feature::Rating, 0.2),
    (Feature::Trend, 0.5),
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

pub fn run(args: Args) -> Result<()> {
    let mut sets = Vec::new();
    for folder in args.folders.iter().chain(&args.check) {
        sets.push((data::name(folder), examples(folder)?));
    }
    let fitted = sets[..args.folders.len()].iter().flat_map(|(_, modes)| modes.iter().flatten());
    let start = Feature::ALL.map(|feature| {
        SET_BY_JUDGEMENT.iter().find(|(set, _)| *set == feature).map_or(1.0, |&(_, weight)| weight)
    });
    let policy = fit(start, fitted.collect());

    for (name, modes) in &sets {
        for ((mode, _), examples) in MODES.iter().zip(modes) {
            let first_among = |rivals| {
                Estimate::of(examples.iter().map(|example| wins(example, &policy, rivals)))
            };
            let [of_10, of_100] = [9, 99].map(first_among);
            eprintln!("{name:<14} {mode:<8} first of 10: {of_10}   first of 100: {of_100}");
        }
    }
    let names: Vec<String> = args.folders.iter().map(|folder| data::name(folder)).collect();
    let mut text = format!(
        "# The ranker's prior, from `nearlore-bench train-ranker` on {}. See docs/ranking.md.\n",
        names.join(" and ")
    );
    for feature in Feature::ALL.into_iter().filter(|feature| !feature.is_conversational()) {
        let is_set = SET_BY_JUDGEMENT.iter().any(|&(set, _)| set == feature);
        let weight = if is_set { &start } else { policy.weights() }[feature as usize];
        text += &format!("{}\t{weight:.3}\n", feature.name());
    }
    std::fs::write(&args.out, text).with_context(|| format!("cannot write {}", args.out.display()))
}

/// The same choices in each of [`MODES`].
fn examples(folder: &Path) -> Result<Vec<Vec<Example>>> {
    let (mut dataset, catalog) = data::load(folder)?;
    dataset.users.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(1));
    let hide =
        |(at, user): (usize, &mut User)| Some((at, hide_last(&mut user.events, at % 2 == 0)?));
    let hidden: Vec<_> =
        dataset.users.iter_mut().enumerate().filter_map(hide).take(USERS).collect();
    let histories: Vec<History> =
        dataset.users.into_iter().map(|user| History::new(user.events)).collect();
    let devices: Vec<_> =
        histories.par_iter().map(|history| shareable(&catalog, history.events())).collect();
    let learn = |setting| peers(&catalog, &federate(&catalog, &devices, setting)?);
    let models = MODES.map(|(_, setting)| setting.map(learn).transpose());
    let models = models.into_iter().collect::<Result<Vec<_>>>()?;

    let example = |(user, choice): &(usize, Event)| {
        let (history, item) = (&histories[*user], choice.item()?);
        let memory = Memory::of(&catalog, history, None);
        let experience = Experience::of(&catalog, history.events());
        let seen: HashSet<&ItemId> =
            history.events().iter().filter_map(Event::item).chain([item]).collect();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(*user as u64);
        let drawn = catalog.items().sample(&mut random, RIVALS + seen.len());
        let rivals: Vec<_> = drawn.filter(|rival| !seen.contains(&rival.id)).take(RIVALS).collect();
        let in_mode = |peers: &Option<_>| {
            let (beliefs, policy) = (&memory.beliefs, rank::policy(|_| 0.0));
            let ranker =
                Ranker::new(&catalog, &experience, beliefs, peers.as_ref(), policy, choice.at);
            let rivals = rivals.iter().filter_map(|rival| ranker.features_of(&rival.id));
            Some(Example { chosen: ranker.features_of(item)?, rivals: rivals.collect() })
        };
        models.iter().map(in_mode).collect::<Option<Vec<_>>>()
    };
    let mut modes = Vec::from(MODES.map(|_| Vec::new()));
    for examples in hidden.par_iter().filter_map(example).collect::<Vec<_>>() {
        modes.iter_mut().zip(examples).for_each(|(mode, example)| mode.push(example));
    }
    Ok(modes)
}

/// Cuts a history just before its last new item, and returns that event.
///
/// Apps ask for recommendations both during a visit and at its start, so `whole_basket` also cuts
/// the other events of the same moment, if any earlier ones are left.
fn hide_last(events: &mut Vec<Event>, whole_basket: bool) -> Option<Event> {
    let mut seen = HashSet::new();
    let is_first = |&at: &usize| events[at].item().is_some_and(|item| seen.insert(item));
    let at = (0..events.len()).filter(is_first).skip(MIN_ITEMS - 1).last()?;
    let choice = events[at].clone();
    let basket = events.iter().position(|event| event.at == choice.at);
    events.truncate(basket.filter(|&start| whole_basket && start > 0).unwrap_or(at));
    Some(choice)
}

/// How often the choice comes first, over groups of this many rivals.
fn wins(example: &Example, policy: &RankingPolicy, rivals: usize) -> f64 {
    let chosen = policy.score(&example.chosen);
    let wins = |group: &[Features]| group.iter().all(|rival| policy.score(rival) < chosen);
    Estimate::of(example.rivals.chunks_exact(rivals).map(wins).map(f64::from)).mean
}
