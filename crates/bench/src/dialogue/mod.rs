//! `nearlore-bench dialogue`: trains trackers on one set of dialogues, and measures them on another.

mod plain;
mod score;
mod sgd;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use nearlore_agent::tracker::{Dialogue, Trainer, Training};
use nearlore_device::task::{Observation, Tracker};
use nearlore_device::{Device, Draft, Source, TaskId};

use self::score::{Guess, Scores};
use self::sgd::Case;

/// With `--develop`, the dialogues that use these are held out of the training set.
const HELD_OUT: [&str; 5] = ["Flights_2", "Hotels_2", "Services_3", "Buses_2", "Events_1"];
/// How many dialogues, evenly spaced, the language model reads.
const SAMPLE: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// The folder with train.jsonl, dev.jsonl and their schemas
    folder: PathBuf,
    /// Measure on a part of the training set, leaving dev unseen
    #[arg(long)]
    develop: bool,
    /// Save the jointly trained tracker here
    #[arg(long)]
    out: Option<PathBuf>,
    /// Measure this tracker, and train none
    #[arg(long, conflicts_with_all = ["develop", "out"])]
    tracker: Option<PathBuf>,
    /// Compare it with this language model reading the full history, on 100 dialogues
    #[arg(long, requires = "tracker")]
    model: Option<String>,
    /// Print each first mistake about a variable
    #[arg(long)]
    mistakes: bool,
}

pub fn run(args: Args) -> Result<()> {
    let mut train = sgd::read(&args.folder, "train")?;
    let is_held_out =
        |case: &mut Case| case.services.iter().any(|service| HELD_OUT.contains(&service.as_str()));
    let test = if args.develop {
        train.extract_if(.., is_held_out).collect()
    } else {
        sgd::read(&args.folder, "dev")?
    };
    let seen: HashSet<String> =
        train.iter().flat_map(|case| case.services.iter().cloned()).collect();
    println!("{}", score::HEADER);
    if let Some(path) = &args.tracker {
        let stride = if args.model.is_some() { test.len().div_euclid(SAMPLE).max(1) } else { 1 };
        let test: Vec<Case> = test
            .into_iter()
            .step_by(stride)
            .take(if stride > 1 { SAMPLE } else { usize::MAX })
            .collect();
        let ours = measure("ours", &std::fs::read(path)?, &test, &seen, args.mistakes)?;
        let Some(name) = &args.model else { return Ok(()) };
        let (model, mut theirs, started) =
            (crate::memory::language_model(name)?, Scores::default(), Instant::now());
        for case in &test {
            theirs.add(
                case,
                &seen,
                &plain::guesses(&*model, case)?
                    .into_iter()
                    .map(|guess| (guess, None))
                    .collect::<Vec<_>>(),
            );
        }
        println!(
            "{}\n\nOur gain: {:+}. The model took {:.0?}.",
            theirs.row(name),
            ours.gain_over(&theirs),
            started.elapsed()
        );
        return Ok(());
    }
    let dialogues: Vec<Dialogue> = train.into_iter().map(|case| case.dialogue).collect();
    let (trainer, mut all) = (Trainer::new(&dialogues), Vec::new());
    for (name, training) in [
        ("joint", Training::Joint),
        ("separate", Training::Separate),
        ("joint, no reward", Training::Unrewarded),
    ] {
        let bytes = trainer.train(training).to_bytes();
        all.push((
            name,
            measure(name, &bytes, &test, &seen, args.mistakes && training == Training::Joint)?,
        ));
        args.out
            .iter()
            .filter(|_| training == Training::Joint)
            .try_for_each(|path| std::fs::write(path, &bytes))?;
    }
    for (name, other) in &all[1..] {
        println!(
            "Joint against {name}: joint accuracy {:+}, calls {:+}",
            all[0].1.gain_over(other),
            all[0].1.call_gain_over(other)
        );
    }
    Ok(())
}

/// Plays each dialogue through a device, which sees only the utterances and the schema.
fn measure(
    name: &str,
    tracker: &[u8],
    cases: &[Case],
    seen: &HashSet<String>,
    mistakes: bool,
) -> Result<Scores> {
    let (builder, task): (_, TaskId) =
        (Device::builder().tracker(Arc::new(Tracker::from_bytes(tracker)?)), "dialogue".parse()?);
    let (mut scores, started) = (Scores::default(), Instant::now());
    for case in cases {
        let (device, mut guesses, mut wrong) =
            (builder.clone().open_in_memory()?, Vec::new(), HashSet::new());
        device.declare(&task, case.dialogue.schema.clone())?;
        for (at, turn) in case.dialogue.turns.iter().enumerate() {
            let source = if turn.by_user { Source::User } else { Source::Assistant };
            device.observe(
                Draft::observation(task.clone(), Observation::of(&turn.text)).source(source),
            )?;
            if !turn.by_user {
                continue;
            }
            let state = device.task(&task)?;
            let guess: Guess = state
                .variables()
                .iter()
                .map(|held| {
                    (
                        held.variable.name.clone(),
                        (held.value().map(str::to_owned), held.probability()),
                    )
                })
                .collect();
            for (name, (value, _)) in guess.iter().filter(|_| mistakes) {
                let is_right = value.as_ref().map_or(!turn.state.contains_key(name), |value| {
                    score::is_true(turn, name, value)
                });
                if !is_right && wrong.insert(name.clone()) {
                    let before = at.checked_sub(1).map_or("", |at| &case.dialogue.turns[at].text);
                    eprintln!(
                        "{name}\t{value:?}\t{:?}\t{before}\t{}",
                        turn.state.get(name),
                        turn.text
                    );
                }
            }
            guesses.push((guess, Some(device.next_step(&task)?)));
        }
        scores.add(case, seen, &guesses);
    }
    let turns: usize = cases.iter().map(|case| case.dialogue.turns.len()).sum();
    eprintln!(
        "{name}: {} kB, {:.2} ms an utterance",
        tracker.len() / 1000,
        started.elapsed().as_secs_f64() * 1e3 / turns as f64
    );
    println!("{}", scores.row(name));
    Ok(scores)
}
