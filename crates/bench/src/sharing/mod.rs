//! `nearlore-bench sharing`: what a federation learns, gives away and costs.

mod exposure;
mod panel;
pub mod population;
mod prose;
mod quality;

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
    /// How many federations to average for `quality`, since each draws its own noise
    #[arg(long, default_value_t = 3)]
    runs: usize,
    /// The language model for `prose`
    #[arg(long, default_value = nearlore_model::Models::DEFAULT_LANGUAGE_MODEL)]
    model: String,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum What {
    /// Ranking with `items` sharing, beside ranking alone and plain item counts
    Quality,
    /// Quality against the total epsilon and the population, as CSV
    Sweep,
    /// Quality with each part left out
    Ablate,
    /// How many of a device's items each party could guess
    Guess,
    /// What one device in twenty gains by pushing one item
    Poison,
    /// What prose adds, on 500 devices
    Prose,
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
                What::Quality => on_panel(&|panel| quality::modes(panel, args.runs)),
                What::Sweep => on_panel(&quality::sweep),
                What::Ablate => on_panel(&quality::ablate),
                What::Poison => on_panel(&exposure::poison),
                What::Guess => exposure::guess(folder),
                What::Prose => prose::run(folder, &args.model),
            }?;
        }
    }
    Ok(())
}
