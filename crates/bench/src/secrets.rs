//! How many ordinary messages the blanking of secrets changes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nearlore_text::without_secrets;
use serde_json::Value;

#[derive(clap::Args)]
pub struct Args {
    /// LoCoMo's JSON file, or a CSV file such as requests.csv, with a column "text" or "title"
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    for file in &args.files {
        let texts = read(file).with_context(|| format!("cannot read {}", file.display()))?;
        let changed: Vec<_> = texts.iter().filter(|text| without_secrets(text) != **text).collect();
        let percent = 100.0 * changed.len() as f64 / texts.len().max(1) as f64;
        println!(
            "{}: {} of {} changed ({percent:.3}%)",
            file.display(),
            changed.len(),
            texts.len()
        );
        changed.iter().for_each(|text| println!("  {}", without_secrets(text)));
    }
    Ok(())
}

fn read(file: &Path) -> Result<Vec<String>> {
    if file.extension() == Some("json".as_ref()) {
        let samples: Vec<Value> = serde_json::from_slice(&std::fs::read(file)?)?;
        let parts =
            samples.iter().filter_map(|sample| sample["conversation"].as_object()).flatten();
        let turns = parts.filter_map(|(_, session)| session.as_array()).flatten();
        return Ok(turns.filter_map(|turn| turn["text"].as_str()).map(str::to_owned).collect());
    }
    let mut table = csv::Reader::from_path(file)?;
    let column = table.headers()?.iter().position(|name| ["text", "title"].contains(&name));
    let column = column.context("it has no column \"text\" or \"title\"")?;
    table.records().map(|row| Ok(row?[column].to_owned())).collect()
}
