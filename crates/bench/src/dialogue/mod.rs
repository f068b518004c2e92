//! `nearlore-bench dialogue`: trains trackers on one set of dialogues, and measures them on another.
//!
//! It trains on 1,792 dialogues, and measures on 2,098 of the dev set. A value is right if it
//! equals a true spelling, and a call if its step, its time and all its values are.
//!
//! | training | joint accuracy | seen, unseen services | per slot, unseen | calibration error | joint at turns 1-3, 4-6, 7-9, 10+ | calls right |
//! | --- | --- | --- | --- | --- | --- | --- |
//! | `models/tracker.bin` | .550 | .581, .524 | .780, .757 | .089 | .746, .563, .431, .287 | .489 |
//! | joint | .554 | .597, .517 | .785, .751 | .087 | .755, .563, .433, .292 | .511 |
//! | separate, each given the true state | .539 | .598, .490 | .765, .719 | .112 | .749, .550, .416, .259 | .460 |
//!
//! Joint training beats separate training by .015 ±.009 in joint accuracy and .051 ±.009 in calls.
//! The shipped file was trained with a further reward for calls. That added nothing to fidelity and
//! cost .020 ±.006 in calls, so `Trainer` has none.
//!
//! With `--tracker FILE --model NAME`, the untrained language model reads the full history of 100
//! dialogues. Its joint accuracy is .101, against the tracker's .559.

mod full_history;
mod score;
mod sgd;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use nearlore_agent::tracker::{Dialogue, Trainer, Training};
use nearlore_device::task::{Observation, Tracker};
use nearlore_device::{Device, Draft, TaskId};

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
}

pub fn run(args: Args) -> Result<()> {
    let mut train = sgd::read(&args.folder, "train")?;
    let is_held_out =
        |case: &mut Case| case.services.iter().any(|service| HELD_OUT.contains(&service.as_str()));
    let mut test = match args.develop {
        true => train.extract_if(.., is_held_out).collect(),
        false => sgd::read(&args.folder, "dev")?,
    };
    let seen: HashSet<String> = train.iter().flat_map(|case| case.services.clone()).collect();
    println!("{}", score::HEADER);
    let Some(path) = &args.tracker else {
        let dialogues: Vec<Dialogue> = train.into_iter().map(|case| case.dialogue).collect();
        let trainer = Trainer::new(&dialogues);
        let [joint, separate] =
            [Training::Joint, Training::Separate].map(|way| trainer.train(way).to_bytes());
        args.out.iter().try_for_each(|path| std::fs::write(path, &joint))?;
        let joint = measure("joint", &joint, &test, &seen)?;
        let separate = measure("separate", &separate, &test, &seen)?;
        let (accuracy, calls) = (joint.gain_over(&separate), joint.call_gain_over(&separate));
        println!("Joint against separate: joint accuracy {accuracy:+}, calls {calls:+}");
        return Ok(());
    };
    if args.model.is_some() {
        let stride = (test.len() / SAMPLE).max(1);
        test = test.into_iter().step_by(stride).take(SAMPLE).collect();
    }
    let ours = measure("ours", &std::fs::read(path)?, &test, &seen)?;
    let Some(name) = &args.model else { return Ok(()) };
    let model = crate::memory::language_model(name)?;
    let (mut theirs, started) = (Scores::default(), Instant::now());
    for case in &test {
        theirs.add(case, &seen, &full_history::guesses(&*model, case)?);
    }
    println!("{}\n", theirs.row(name));
    println!("Our gain: {:+}. The model took {:.0?}.", ours.gain_over(&theirs), started.elapsed());
    Ok(())
}

/// Plays each dialogue through a device, which sees only the utterances and the schema.
fn measure(name: &str, tracker: &[u8], cases: &[Case], seen: &HashSet<String>) -> Result<Scores> {
    let builder = Device::builder().tracker(Arc::new(Tracker::from_bytes(tracker)?));
    let task: TaskId = "dialogue".parse()?;
    let (mut scores, started) = (Scores::default(), Instant::now());
    for case in cases {
        let (device, mut guesses) = (builder.clone().open_in_memory()?, Vec::new());
        device.declare(&task, case.dialogue.schema.clone())?;
        for turn in &case.dialogue.turns {
            let draft = Draft::observation(task.clone(), Observation::of(&turn.text));
            device.observe(draft.source(turn.source()))?;
            if turn.by_user {
                let mut guess = Guess::new();
                for known in device.task(&task)?.variables() {
                    let value = known.value().map(str::to_owned);
                    guess.insert(known.variable.name.clone(), (value, known.probability()));
                }
                guesses.push(guess);
                scores.add_call(turn, device.next_step(&task)?);
            }
        }
        scores.add(case, seen, &guesses);
    }
    let turns: usize = cases.iter().map(|case| case.dialogue.turns.len()).sum();
    let millis = started.elapsed().as_secs_f64() * 1e3 / turns as f64;
    eprintln!("{name}: {} kB, {millis:.2} ms an utterance", tracker.len() / 1000);
    println!("{}", scores.row(name));
    Ok(scores)
}
