//! `nearlore-bench recall`: what a `nearlore` binary recalls, through its command line.
//!
//! The folder holds `locomo.json`, `beam.json` and `prefeval.json`. The turns of LoCoMo and BEAM
//! are imported and embedded, and the reader is off for them. LoCoMo's unanswerable category is
//! left out, and BEAM gets 1,000 tokens. Recall was tuned on the first two conversations of LoCoMo,
//! on every other chat of BEAM and person of PrefEval, and on all the questions about things never
//! said.
//!
//! The two diaries are model-written and model-labelled. The work diary scores 38 of 39 and the
//! home diary 28 of 30, but both were tuned on. The home diary scored 25 of 30 while it was unseen,
//! which is the better guide to new text.
//!
//! Favouring long or opening turns, and expanding the question with the vectors of its best hits,
//! gained nothing on LoCoMo.

mod binary;
mod diary;
mod public;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;

use self::binary::{Binary, Memory};
use crate::stats::Estimate;

const NEVER_SAID: &str = include_str!("never.txt");

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds locomo.json, beam.json and prefeval.json
    folder: PathBuf,
    /// The `nearlore` binary, of this version or an earlier one
    #[arg(long)]
    binary: PathBuf,
    /// What to measure
    #[arg(long, value_delimiter = ',', default_value = "beam,locomo,work,home,prefeval")]
    sets: Vec<Set>,
    /// The binary's --model, such as `none`
    #[arg(long)]
    model: Option<String>,
    /// Match by words and meaning, and have no language model read the messages
    #[arg(long)]
    no_reader: bool,
    /// Print each question of a diary that is answered wrongly
    #[arg(long)]
    errors: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Set {
    /// A diary of working days
    Work,
    /// A diary of life at home
    Home,
    Locomo,
    Beam,
    Prefeval,
}

/// Each question's score from 0 to 1, with the row of the table that it belongs to.
type Scores = Vec<(String, f64)>;
/// The filling and questioning of one memory.
type Trial<'a> = Box<dyn Fn() -> Result<Scores> + Send + Sync + 'a>;

pub fn run(args: Args) -> Result<()> {
    let binary = Binary::new(&args)?;
    let mut trials: Vec<Trial> = Vec::new();
    for set in &args.sets {
        trials.extend(match set {
            Set::Work => vec![diary::trial("work diary", diary::WORK, &binary, args.errors)],
            Set::Home => vec![diary::trial("home diary", diary::HOME, &binary, args.errors)],
            Set::Locomo => public::locomo(&args.folder, &binary)?,
            Set::Beam => public::beam(&args.folder, &binary)?,
            Set::Prefeval => public::prefeval(&args.folder, &binary)?,
        });
    }
    let scores: Vec<Scores> =
        trials.iter().par_bridge().map(|trial| trial()).collect::<Result<_>>()?;
    let mut rows = BTreeMap::<String, Vec<f64>>::new();
    for (row, score) in scores.into_iter().flatten() {
        rows.entry(row).or_default().push(score);
    }
    for (row, scores) in rows {
        println!("{row:<48}{} of {}", Estimate::of(scores.iter().copied()), scores.len());
    }
    Ok(())
}

/// Whether each question about something that was never said gets nothing.
fn never_said(name: &str, memory: &Memory, at: Option<&str>) -> Result<Scores> {
    let questions = NEVER_SAID.lines().filter(|line| !line.starts_with('#'));
    let score = |question| {
        let is_silent = memory.recall(question, at, 1000)?.is_empty();
        Ok((format!("{name}, nothing for what was never said"), f64::from(is_silent)))
    };
    questions.map(score).collect()
}
