//! `nearlore-bench ranking`: what sharing is worth.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use nearlore_device::{Epsilon, ItemId};
use nearlore_simulation::{Carrier, Dataset, Federation, rank_cases};
use serde::Deserialize;

use crate::data;
use crate::stats::Estimate;

#[derive(clap::Args)]
pub struct Args {
    /// Folders with items.csv, events.csv, cases.jsonl and answers.jsonl
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// How many federations to average, since each draws its own noise
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

#[derive(Deserialize)]
struct Answer {
    case: String,
    item: String,
}

/// For each kind of case, 1 or 0 for each case.
type Hits = BTreeMap<String, Vec<f64>>;

pub fn run(args: Args) -> Result<()> {
    println!(
        "| set | cases | alone | concepts, epsilon 4 | paired gain |\n| --- | --- | --- | --- | --- |"
    );
    for folder in &args.folders {
        let (dataset, catalog) = data::load(folder)?;
        let answers = answers(folder)?;
        let alone = hits(&dataset, &answers, &rank_cases(&catalog, &dataset, None, 1.0)?);
        let mut runs = Vec::new();
        for _ in 0..args.runs {
            let started = Instant::now();
            let federation =
                Federation::start(catalog.clone(), Some(Epsilon::DEFAULT), Carrier::Memory)?;
            federation.contribute(&dataset.users, || ())?;
            federation.coordinator().close_epoch()?;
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

fn answers(folder: &Path) -> Result<HashMap<String, String>> {
    let path = folder.join("answers.jsonl");
    let text = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines
        .map(|line| Ok(serde_json::from_str(line).map(|Answer { case, item }| (case, item))?))
        .collect()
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
        let kind = case.name.split('-').next().unwrap_or_default();
        hits.entry(format!("{kind} HR@{depth}")).or_default().push(f64::from(hit));
    }
    hits
}
