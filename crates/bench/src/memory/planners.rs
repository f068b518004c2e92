//! `nearlore-bench planners`: the model planner against the rules and a fixed interval.
//!
//! It replays 30 histories of 30 events from each set. With an earlier ranker, neither the model
//! nor planning every five events changed the hit rate by more than 0.002 ±0.005, and the model
//! took 17 to 19 planning calls a history.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use nearlore_device::{Builder, Device, Planning, Request};
use nearlore_model::Result as ModelResult;
use nearlore_model::{Control, LanguageModel, Models, Prompt, Reply, Scope, Score, Stop};

use super::{Step, heading, histories, language_model, steps};
use crate::data;
use crate::stats::Estimate;

const HISTORIES: usize = 30;
const EVENTS: usize = 30;
const INTERVAL: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// Ranking folders
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// The model that plans
    #[arg(long, default_value = Models::DEFAULT_LANGUAGE_MODEL)]
    model: String,
}

pub fn run(args: Args) -> Result<()> {
    let (plans, wordings, answers) = Default::default();
    let model = Arc::new(Counted { model: language_model(&args.model)?, plans, wordings, answers });
    let planners = [
        ("rules", Planning::Rules),
        ("every 5 events", Planning::Interval(INTERVAL.try_into()?)),
        ("model", Planning::Model),
    ];
    heading("set | planner | HR@1 | against rules | beliefs held | planning calls | wording calls");
    for folder in &args.folders {
        let (dataset, catalog) = data::load(folder)?;
        let histories = histories(&dataset, HISTORIES, EVENTS, EVENTS);
        let mut by_rule = Vec::new();
        for (name, planning) in planners {
            let builder =
                Device::builder().catalog(catalog.clone()).model(model.clone()).planning(planning);
            let mut results: [Vec<f64>; 4] = Default::default();
            for (seed, events) in histories.iter().enumerate() {
                let [hits, beliefs] = live(&builder, &steps(events, &catalog, seed))?;
                let [plans, wordings] =
                    [&model.plans, &model.wordings].map(|calls| calls.swap(0, Relaxed) as f64);
                let row = [hits, beliefs, plans, wordings];
                results.iter_mut().zip(row).for_each(|(all, one)| all.push(one));
            }
            if planning == Planning::Rules {
                by_rule.clone_from(&results[0]);
            }
            let gain = Estimate::paired(&results[0], &by_rule);
            let [hits, counts @ ..] = results.map(Estimate::of);
            let counts =
                counts.map(|count| format!("{:.1} ±{:.1}", count.mean, count.margin)).join(" | ");
            println!("| {} | {name} | {hits} | {gain:+} | {counts} |", data::name(folder));
        }
    }
    let answers = model.answers.lock().expect("nothing panicked");
    let seconds = Estimate::of(answers.values().map(|(_, took)| took.as_secs_f64()));
    println!("\nA planning call takes {seconds} s, over {} different prompts.", answers.len());
    Ok(())
}

/// The share of choices that a device ranks first as it meets them, and how many beliefs it ends with.
fn live(builder: &Builder, steps: &[Step]) -> Result<[f64; 2]> {
    let (device, mut hits) = (builder.clone().open_in_memory()?, Vec::new());
    for step in steps {
        let request = Request::top(1).among(step.candidates.clone()).at(step.event.at);
        let best = device.recommend(&request)?.pop();
        hits.extend(best.map(|best| f64::from(best.item == *step.item())));
        device.import(vec![step.event.clone()])?;
        let warnings = device.maintain(Duration::MAX)?.warnings;
        ensure!(warnings.is_empty(), "{}", warnings[0]);
    }
    Ok([Estimate::of(hits).mean, device.beliefs()?.len() as f64])
}

/// Counts calls. The real model answers each different question once, as it would answer the same
/// again. A wording is counted and not written, since it does not bear on the ranking.
struct Counted {
    model: Arc<dyn LanguageModel>,
    plans: AtomicUsize,
    wordings: AtomicUsize,
    answers: Mutex<HashMap<String, (Vec<Score>, Duration)>>,
}

impl LanguageModel for Counted {
    fn name(&self) -> &str {
        self.model.name()
    }

    fn generate(&self, _: &nearlore_model::Request, _: &Control) -> ModelResult<Reply> {
        self.wordings.fetch_add(1, Relaxed);
        Ok(Reply::new("", Stop::Finished))
    }

    fn score(&self, prompt: &Prompt, words: &[&str], control: &Control) -> ModelResult<Vec<Score>> {
        self.plans.fetch_add(1, Relaxed);
        let question = format!("{:?}", (&prompt.messages, &prompt.answer_start, words));
        let mut answers = self.answers.lock().expect("nothing panicked");
        if !answers.contains_key(&question) {
            let started = Instant::now();
            let scores = self.model.score(prompt, words, control)?;
            answers.insert(question.clone(), (scores, started.elapsed()));
        }
        Ok(answers[&question].0.clone())
    }

    fn forget(&self, scope: &Scope) {
        self.model.forget(scope);
    }

    fn unload(&self) {}
}
