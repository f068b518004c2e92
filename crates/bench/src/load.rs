//! `nearlore-bench load`: what late events, maintenance and erasure cost on a long history.
//!
//! On movies with 100,000 events, `recommend` and `recall` after a late event took 0.98 to 1.07
//! times as long as usual, and every `maintain` kept within its budget. Maintaining the whole
//! history took 0.4 s, summarising a fifth of it 1.0 s, and erasing an observed belief 1.1 s.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use nearlore_device::{Action, Basis, Device, Draft, Erasure, Request, Retention, Timestamp, now};

use crate::data;
use crate::memory::heading;
use crate::speed::{finish, history, milliseconds};
use crate::stats::median;

const REPEATS: usize = 15;
/// One event in this many is a message that states a taste.
const SAID_EVERY: usize = 100;
const BUDGETS: [u64; 3] = [50, 200, 1000];
const MINUTE: i64 = 60_000;

#[derive(clap::Args)]
pub struct Args {
    /// A ranking folder, for its items and its histories
    folder: PathBuf,
    /// How long the history is
    #[arg(long, default_value_t = 100_000)]
    events: usize,
}

pub fn run(Args { folder, events: count }: Args) -> Result<()> {
    let (dataset, catalog) = data::load(&folder)?;
    let (folder, builder) = (tempfile::tempdir()?, Device::builder().catalog(catalog.clone()));
    let open = || builder.clone().open(&folder, "user");
    let mut events = history(&dataset, count)?;
    for (number, event) in events.iter_mut().step_by(SAID_EVERY).enumerate() {
        let text = format!("I like topic{}", number % 200);
        event.content = nearlore_device::Content::Said { text, claims: Vec::new() };
    }
    let device = open()?;
    device.import(events)?;
    let maintain = |device: &Device| milliseconds(|| Ok(device.maintain(Duration::MAX)?));
    heading("call | time | ratio");
    let row = |call: &str, time: f64, usual: f64| {
        println!("| {call} | {time:.1} ms | {:.2} |", time / usual)
    };
    let all = maintain(&device)?;
    row("`maintain`, the whole history", all, all);
    let item = &catalog.items()[0];
    finish(&device, item)?;
    row("`maintain`, one new event", maintain(&device)?, all);
    let action = || Draft::action(item.id.clone(), Action::Finish);
    device.record(action().at(Timestamp((count as i64 - 100) * MINUTE)))?;
    row("`maintain`, one event that is 100 late", maintain(&device)?, all);

    // Each is taken in turns with a call after an event in order, so that both meet the same load.
    let recommend =
        |device: &Device| milliseconds(|| Ok(device.recommend(&Request::top(10).with_repeats())?));
    let recall = |device: &Device| milliseconds(|| Ok(device.recall("What of topic7?", 200)?));
    let (words, early) = (|| Draft::said("I hate topic7"), Timestamp(MINUTE));
    let ahead = Timestamp(now().0 + 72 * MINUTE);
    recall(&device)?;
    for (name, usual, odd) in [
        ("a late action", action(), action().at(early)),
        ("late words", words(), words().at(early)),
        ("words dated ahead", words(), words().at(ahead)),
    ] {
        let mut times = [const { [const { Vec::new() }; 3] }; 2];
        for _ in 0..REPEATS {
            for (times, draft) in times.iter_mut().zip([&usual, &odd]) {
                times[0].push(milliseconds(|| Ok(device.record(draft.clone())?))?);
                times[1].push(recommend(&device)?);
                times[2].push(recall(&device)?);
            }
        }
        let [usual, odd] = times.map(|times| times.map(median));
        for (at, call) in ["`record` of", "`recommend` after", "`recall` after"].iter().enumerate()
        {
            row(&format!("{call} {name}"), odd[at], usual[at]);
        }
    }
    drop(device);
    let first = || median_of(3, || recommend(&open()?));
    let after_late = first()?;

    let device = open()?;
    recommend(&device)?;
    overruns(&device, "replaying")?;
    maintain(&device)?;
    drop(device);
    row("the first `recommend` after opening, with late events", after_late, first()?);

    // Summarising is measured on a copy, so that the erasure meets the whole history.
    let copy = tempfile::tempdir()?;
    for file in folder.path().read_dir()? {
        let file = file?;
        std::fs::copy(file.path(), copy.path().join(file.file_name()))?;
    }
    let device = builder.clone().retention(Retention::Newest(count * 4 / 5)).open(&copy, "user")?;
    recommend(&device)?;
    overruns(&device, "with a fifth of the events expired")?;
    row("`maintain` with time to summarise them", maintain(&device)?, all);
    finish(&device, item)?;
    row("`maintain`, one new event after that", maintain(&device)?, all);

    let device = open()?;
    let beliefs = device.beliefs()?;
    let observed = beliefs.iter().find(|belief| belief.claim.basis == Basis::Observed);
    let erasure = Erasure::Belief(observed.context("no belief was observed")?.id);
    row("`forget` of an observed belief", milliseconds(|| Ok(device.forget(&erasure)?))?, all);
    Ok(())
}

/// Prints the longest of a few calls with each budget, against the budget.
fn overruns(device: &Device, doing: &str) -> Result<()> {
    for budget in BUDGETS {
        let call = |_| milliseconds(|| Ok(device.maintain(Duration::from_millis(budget))?));
        let times: Vec<f64> = (0..3).map(call).collect::<Result<_>>()?;
        let longest = times.into_iter().fold(0.0, f64::max);
        println!(
            "| `maintain` in {budget} ms, {doing} | {longest:.1} ms | {:.2} |",
            longest / budget as f64
        );
    }
    Ok(())
}

fn median_of(count: usize, time: impl Fn() -> Result<f64>) -> Result<f64> {
    Ok(median((0..count).map(|_| time()).collect::<Result<_>>()?))
}
