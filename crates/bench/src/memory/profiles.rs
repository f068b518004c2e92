//! `nearlore-bench profiles`: whether the model's wording is true to the beliefs.
//!
//! It checks 100 profiles by other means than the product's own. When last run, before beliefs
//! named makers and decades, none contradicted a belief or named a taste without evidence.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use nearlore_device::{Belief, Catalog, Device, Wording};
use nearlore_model::Models;

use super::{histories, language_model};
use crate::data;
use crate::stats::Estimate;

#[derive(clap::Args)]
pub struct Args {
    /// Ranking folders, which take turns to give a history
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// How many profiles
    #[arg(long, default_value_t = 100)]
    profiles: usize,
    /// The model that words them
    #[arg(long, default_value = Models::DEFAULT_LANGUAGE_MODEL)]
    model: String,
}

/// Real histories hold few dislikes, so every other user also says one of these.
const SAID: [&str; 4] = [
    "I hate horror",
    "I love jazz but I dislike opera",
    "I can't stand sports",
    "Never show me war films",
];

pub fn run(args: Args) -> Result<()> {
    let model = language_model(&args.model)?;
    let (mut plain, mut untrue, mut seconds) = (Vec::new(), 0, Vec::new());
    for (done, folder) in args.folders.iter().enumerate() {
        let (dataset, catalog) = data::load(folder)?;
        let wanted = args.profiles * (done + 1) / args.folders.len();
        for (number, events) in histories(&dataset, usize::MAX, 10, 60).into_iter().enumerate() {
            if plain.len() == wanted {
                break;
            }
            let device =
                Device::builder().catalog(catalog.clone()).model(model.clone()).open_in_memory()?;
            device.import(events)?;
            if number % 2 == 1 {
                device.tell(SAID[number / 2 % SAID.len()])?;
            }
            let started = Instant::now();
            if device.maintain(Duration::MAX)?.wording == Wording::Unchanged {
                continue;
            }
            seconds.push(started.elapsed().as_secs_f64());
            let profile = device.profile()?;
            plain.push(f64::from(profile.model.is_none()));
            let fault = audit(&profile.text, &device.beliefs()?, &catalog);
            untrue += usize::from(fault.is_some());
            let mark = fault.map(|fault| format!("[{fault}] ")).unwrap_or_default();
            eprintln!("{mark}{}", profile.text);
        }
    }
    println!(
        "Of {} profiles, {untrue} contradict a belief or name a taste without evidence. The plain wording stands in for {}. Each takes {} s.",
        plain.len(),
        Estimate::of(plain),
        Estimate::of(seconds),
    );
    Ok(())
}

/// Reads a profile by other means than the product's own check: likings must come before the
/// first word of aversion and dislikes after it, and once the beliefs' subjects are struck out, no
/// quoted name and no tag may be left.
fn audit(text: &str, beliefs: &[Belief], catalog: &Catalog) -> Option<&'static str> {
    const AVERSION: [&str; 6] =
        ["avoid", "steer clear", " away from", "not keen", "don't", "never want"];
    let mut rest = text.to_owned();
    let mut beliefs: Vec<(String, &Belief)> =
        beliefs.iter().map(|belief| (belief.claim.subject.to_string(), belief)).collect();
    beliefs.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
    let mut named = Vec::new();
    for (name, belief) in beliefs {
        if let Some(at) = rest.find(&name).filter(|_| !belief.evidence.is_empty()) {
            rest.replace_range(at..at + name.len(), &"_".repeat(name.len()));
            named.push((at, belief.claim.strength > 0.0));
        }
    }
    let turn = AVERSION.iter().filter_map(|words| rest.find(words)).min().unwrap_or(rest.len());
    if named.iter().any(|&(at, liked)| liked != (at < turn)) {
        return Some("contradiction");
    }
    let rest = rest.to_lowercase();
    let has = |tag: &&str| {
        rest.split(|c: char| !c.is_alphanumeric()).any(|word| word == tag.to_lowercase())
    };
    (rest.contains('“') || catalog.common_tags(usize::MAX).iter().any(has)).then_some("no evidence")
}
