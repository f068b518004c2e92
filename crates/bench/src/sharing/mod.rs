//! `nearlore-bench sharing`: what a federation learns and gives away.

mod guess;
mod panel;
mod poison;
pub mod population;
mod quality;
pub mod towns;

use std::path::PathBuf;

use anyhow::Result;

use self::panel::Panel;

#[derive(clap::Args)]
pub struct Args {
    /// What to measure; several are separated by commas
    #[arg(long, value_delimiter = ',', default_value = "quality")]
    measure: Vec<What>,
    /// Folders with items.csv, events.csv, cases.jsonl and answers.jsonl
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// How many federations to average for `quality` and `concepts`, since each draws its own noise
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum What {
    /// Ranking with `items` sharing, beside ranking alone
    Quality,
    /// Ranking with `concepts` sharing, with a relay and without
    Concepts,
    /// Quality against the total epsilon and the population
    Sweep,
    /// Quality with each part left out
    Ablate,
    /// How many of a device's items each party could guess
    Guess,
    /// What one device in twenty gains by pushing one item
    Poison,
}

pub fn run(args: Args) -> Result<()> {
    for folder in &args.folders {
        let mut loaded = None;
        for what in &args.measure {
            let mut on_panel = |measure: &dyn Fn(&Panel) -> Result<()>| {
                let panel = loaded.take().map_or_else(|| Panel::load(folder), Ok)?;
                measure(loaded.insert(panel))
            };
            match what {
                What::Quality => on_panel(&|panel| quality::items(panel, args.runs)),
                What::Concepts => on_panel(&|panel| quality::concepts(panel, args.runs)),
                What::Sweep => on_panel(&quality::sweep),
                What::Ablate => on_panel(&quality::ablate),
                What::Poison => on_panel(&poison::run),
                What::Guess => guess::run(folder),
            }?;
        }
    }
    Ok(())
}
