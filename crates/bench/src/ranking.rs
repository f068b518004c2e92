//! `nearlore-bench ranking`: what sharing is worth.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use nearlore_device::ItemId;
use nearlore_simulation::{Case, Dataset, rank_cases};

use crate::data;
use crate::stats::Estimate;

#[derive(clap::Args)]
pub struct Args {
    /// Folders with items.csv, events.csv, cases.jsonl and answers.jsonl
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// How many federations to average, since each draws its own noise
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
}

/// For each kind of case, 1 or 0 for each case.
pub type Hits = BTreeMap<String, Vec<f64>>;

pub fn run(args: Args) -> Result<()> {
    println!(
        "| set | cases | alone | concepts, epsilon 4 | paired gain |\n| --- | --- | --- | --- | --- |"
    );
    for folder in &args.folders {
        let (dataset, catalog) = data::load(folder)?;
        let answers = data::answers(folder)?;
        let alone = hits(&dataset, &answers, &rank_cases(&catalog, &dataset, None, 1.0)?);
        let mut runs = Vec::new();
        for _ in 0..args.runs {
            let started = Instant::now();
            let federation = data::federate(&catalog, &dataset.users)?;
            runs.push(hits(
                &dataset,
                &answers,
                &rank_cases(&catalog, &dataset, Some(&federation), 1.0)?,
            ));
            eprintln!(
                "{}: {} devices simulated in {:.0?}",
                data::name(folder),
                dataset.users.len(),
                started.elapsed()
            );
        }
        for (kind, alone) in &alone {
            let shared: Vec<f64> = (0..alone.len())
                .map(|case| runs.iter().map(|run| run[kind][case]).sum::<f64>() / runs.len() as f64)
                .collect();
            let gain = Estimate::paired(&shared, alone);
            println!(
                "| {} | {kind} | {} | {} | {gain:+} |",
                data::name(folder),
                Estimate::of(alone.clone()),
                Estimate::of(shared)
            );
        }
    }
    Ok(())
}

/// A case with candidates is a hit if the answer comes first, and one without if it is in the ten.
fn hits(dataset: &Dataset, answers: &HashMap<String, String>, rankings: &[Vec<ItemId>]) -> Hits {
    let mut hits = Hits::new();
    for (case, ranking) in dataset.cases.iter().zip(rankings) {
        let depth = if case.candidates.is_some() { 1 } else { 10 };
        let hit = ranking
            .iter()
            .take(depth)
            .any(|item| Some(item.as_str()) == answers.get(&case.name).map(String::as_str));
        hits.entry(kind(case)).or_default().push(f64::from(hit));
    }
    hits
}

/// The kind of case, and how it is scored.
pub fn kind(case: &Case) -> String {
    let kind = case.name.split('-').next().unwrap_or_default();
    format!("{kind} HR@{}", if case.candidates.is_some() { 1 } else { 10 })
}
