//! `nearlore-bench science`: the agent's loop in ScienceWorld, with and without experience.
//!
//! There are 40 test variations over ten of its thirty kinds of task, with 30 steps each, open
//! doors and no teleport. The demonstrations are the gold paths of ten training variations of each
//! kind. A retrieval is useless if its advice was not followed, or its stage brought no progress.
//!
//! | agent | completed | mean best score | steps with a retrieval | of those, useless |
//! | --- | --- | --- | --- | --- |
//! | two levels, gated | 22 | 70 | 46% | 28% |
//! | two levels, no gate | 16 | 53 | 88% | 60% |
//! | one level, gated | 13 | 61 | 33% | 27% |
//! | no experience | 0 | 9 | | |
//!
//! A count is uncertain by about six. One of the eight recipe and melting tasks was completed:
//! those call for reading an instruction or knowing a substance. The features were chosen on dev
//! variations, after an earlier version had 53% useless retrievals on other test variations.

mod world;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use nearlore_device::task::{Attempt, Decision, Retrieval};
use nearlore_device::{Archive, Device, Draft, Source, TaskId};
use nearlore_model::Models;

use self::world::World;
use crate::stats::Estimate;

/// Ten of the thirty kinds, all with gold paths of under 40 actions and no wiring.
const KINDS: [&str; 10] = [
    "find-living-thing",
    "find-non-living-thing",
    "find-plant",
    "find-animal",
    "lifespan-longest-lived",
    "lifespan-longest-lived-then-shortest-lived",
    "chemistry-mix-paint-secondary-color",
    "chemistry-mix",
    "use-thermometer",
    "melt",
];
const STEPS: usize = 30;

#[derive(clap::Args)]
pub struct Args {
    /// A Python that has the scienceworld package
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    /// Keeps the demonstrations between runs, as an export
    #[arg(long)]
    cache: Option<PathBuf>,
    /// Training variations of each kind whose gold paths are demonstrated
    #[arg(long, default_value_t = 10)]
    demonstrations: usize,
    /// The variations to attempt: dev or test
    #[arg(long, default_value = "test", value_parser = ["dev", "test"])]
    split: String,
    /// How many of each kind
    #[arg(long, default_value_t = 4)]
    variations: usize,
    /// The agents to run
    #[arg(long, value_enum, value_delimiter = ',', default_values_t = Arm::value_variants())]
    arms: Vec<Arm>,
    /// The language model that weighs stages
    #[arg(long, default_value = Models::DEFAULT_LANGUAGE_MODEL)]
    model: String,
    /// Print every step
    #[arg(long)]
    trace: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
enum Arm {
    /// Two levels and the gate.
    Ours,
    /// The same, with the language model for stages. No other has it.
    WithModel,
    Ungated,
    OneLevel,
    NoExperience,
}

#[derive(Default)]
struct Totals {
    completed: Vec<&'static str>,
    scores: Vec<f64>,
    steps: usize,
    retrieved: usize,
    useless: usize,
}

pub fn run(args: Args) -> Result<()> {
    let (mut world, task): (_, TaskId) = (World::start(&args.python)?, "science".parse()?);
    let experience = demonstrations(&args, &mut world, &task)?;
    let mut cases = Vec::new();
    for kind in KINDS {
        let variations = world.variations(kind, &args.split, args.variations)?;
        cases.extend(variations.into_iter().map(|variation| (kind, variation)));
    }
    let builder = Device::builder()
        .embedder(Models::new(Models::default_folder()).embedder(Models::DEFAULT_EMBEDDER)?);
    println!("| agent | completed | mean best score | steps with retrieval | useless | by kind |");
    println!("{}|", "| --- ".repeat(6));
    for &arm in &args.arms {
        let builder = match arm {
            Arm::WithModel => builder.clone().model(crate::memory::language_model(&args.model)?),
            _ => builder.clone(),
        };
        let (device, mut totals) = (builder.open_in_memory()?, Totals::default());
        if arm != Arm::NoExperience {
            device.merge(Archive::from_export(&experience)?)?;
        }
        for &(kind, variation) in &cases {
            let (attempt, progress) =
                attempt(&args, arm, &device, &mut world, (&task, kind, variation), &mut totals)?;
            // The agent goes on learning from its own attempts, unless it is to have no experience.
            if arm != Arm::NoExperience {
                device.finish(attempt, progress, progress >= 1.0)?;
            }
        }
        let Totals { completed, scores, steps, retrieved, useless } = totals;
        let kinds =
            KINDS.map(|kind| completed.iter().filter(|&&own| own == kind).count().to_string());
        let (share, useless) =
            (retrieved as f64 / steps as f64, useless as f64 / retrieved.max(1) as f64);
        let score = Estimate::of(scores).mean;
        let (completed, kinds) = (format!("{}/{}", completed.len(), cases.len()), kinds.join(" "));
        let retrievals = format!("{share:.2} of {steps} | {useless:.2}");
        println!("| {arm:?} | {completed} | {score:.0} | {retrievals} | {kinds} |");
    }
    Ok(())
}

/// An export with the gold paths of training variations.
fn demonstrations(args: &Args, world: &mut World, task: &TaskId) -> Result<String> {
    if let Some(path) = args.cache.as_ref().filter(|path| path.exists()) {
        return crate::data::text(path);
    }
    let (device, mut episodes) = (Device::builder().open_in_memory()?, Vec::new());
    for kind in KINDS {
        let variations = world.variations(kind, "train", args.demonstrations)?;
        for (at, variation) in variations.into_iter().enumerate() {
            episodes.push((at, world.demonstration(kind, variation)?));
        }
    }
    // The kinds take turns, so that the selectors are not trained on one kind last.
    episodes.sort_by_key(|&(at, _)| at);
    for (_, episode) in episodes.into_iter().filter(|(_, episode)| episode.success) {
        device.record(Draft::episode(task.clone(), episode).source(Source::Tool))?;
    }
    let export = device.export()?;
    args.cache.iter().try_for_each(|path| std::fs::write(path, &export))?;
    Ok(export)
}

fn attempt(
    args: &Args,
    arm: Arm,
    device: &Device,
    world: &mut World,
    case: (&TaskId, &'static str, usize),
    totals: &mut Totals,
) -> Result<(Attempt, f32)> {
    let (task, kind, variation) = case;
    let retrieval = match arm {
        Arm::Ungated => Retrieval::Ungated,
        Arm::OneLevel => Retrieval::OneLevel,
        _ => Retrieval::Gated,
    };
    let start = world.load(kind, variation)?;
    if args.trace {
        eprintln!("# {kind} {variation}: {}", start.goal);
    }
    let (mut attempt, mut scene) =
        (Attempt::new(task.clone(), start.goal).retrieving(retrieval), start.scene);
    let (mut decisions, mut best): (Vec<Decision>, f32) = (Vec::new(), 0.0);
    while !scene.done && decisions.len() < STEPS {
        let decision =
            device.step(&mut attempt, &scene.situation(), Duration::from_secs(60))?.decision;
        scene = world.act(&decision.action)?;
        if args.trace {
            let Decision { stage, advice, action, .. } = &decision;
            eprintln!("{stage:?} / {advice:?} -> {action} = {}", scene.score);
        }
        best = best.max(scene.score);
        decisions.push(decision);
    }
    let episode = attempt.clone().finish(scene.progress(), scene.score >= 100.0);
    for (at, decision) in decisions.iter().enumerate().filter(|(_, it)| !it.consulted.is_empty()) {
        // Progress counts only if it comes in the stage that the unit was retrieved in.
        let stage =
            decisions[at..].iter().take_while(|later| later.stage == decision.stage).count();
        let progressed = episode.helped(at)
            && episode.acts[at..at + stage].iter().any(|act| act.after > act.before);
        totals.retrieved += 1;
        totals.useless +=
            usize::from(!progressed || (decision.advice.is_some() && !decision.followed));
    }
    totals.completed.extend(episode.success.then_some(kind));
    totals.scores.push(best.into());
    totals.steps += decisions.len();
    Ok((attempt, scene.progress()))
}
