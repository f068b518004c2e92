//! `nearlore-bench tastes`: what a pack that has learned a log is worth, and what learning costs.
//!
//! `ranking` learns each set without its 2,000 test users. Among twenty candidates, as in the
//! protocol of Hou et al., 2024, games scores .583; they report .569 for SASRec.

mod movielens;
mod scale;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use nearlore_core::catalog::Log;
use nearlore_device::Catalog;
use nearlore_import::{HistoryOptions, HistoryRow};
use nearlore_simulation::rank_cases;

use crate::memory::heading;
use crate::stats::Estimate;
use crate::{data, ranking};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Next choices, with a pack learned from the users who have no case
    Ranking {
        /// Folders with items.csv, events.csv, cases.jsonl and answers.jsonl
        #[arg(required = true)]
        folders: Vec<PathBuf>,
    },
    /// Withheld favourites on MovieLens, against popularity and the `implicit` package's ALS
    Movielens(movielens::Args),
    /// The time and memory that `nearlore catalog learn` takes on a generated log
    Scale(scale::Args),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Ranking { folders } => rank(&folders),
        Command::Movielens(args) => movielens::run(args),
        Command::Scale(args) => scale::run(args),
    }
}

fn rank(folders: &[PathBuf]) -> Result<()> {
    heading("set | cases | learned pack | the same, popularity 0");
    for folder in folders {
        let (dataset, catalog) = data::load(folder)?;
        let tested: HashSet<&str> = dataset.cases.iter().map(|case| &*case.user).collect();
        let rows = rows(&folder.join("events.csv"))?;
        let others = rows.iter().filter(|row| !tested.contains(user(row)));
        let (catalog, answers) = (learn(&catalog, others)?, data::answers(folder)?);
        let rank = |popularity| {
            let rankings = rank_cases(&catalog, &dataset, None, popularity);
            rankings.map(|rankings| ranking::hits(&dataset, &answers, &rankings))
        };
        let (usual, without) = (rank(1.0)?, rank(0.0)?);
        for ((kind, usual), without) in usual.into_iter().zip(without.into_values()) {
            let [usual, without] = [usual, without].map(Estimate::of);
            println!("| {} | {kind} | {usual} | {without} |", data::name(folder));
        }
    }
    Ok(())
}

fn rows(path: &std::path::Path) -> Result<Vec<HistoryRow>> {
    let bytes = nearlore_import::read_file(path)?;
    Ok(nearlore_import::read_history(&bytes, &HistoryOptions::default())?.rows)
}

fn user(row: &HistoryRow) -> &str {
    row.user.as_deref().unwrap_or_default()
}

/// A copy of `catalog` that has learned these rows.
fn learn<'a>(
    catalog: &Catalog,
    rows: impl Iterator<Item = &'a HistoryRow>,
) -> Result<Arc<Catalog>> {
    let mut log = Log::default();
    for row in rows {
        log.push(user(row), &row.item, row.at.map(nearlore_core::Timestamp), row.rating);
    }
    let (copy, histories) =
        (Catalog::from_bytes(&catalog.to_bytes())?, log.into_histories(catalog));
    Ok(Arc::new(nearlore_core::learn::learn(copy, &histories.people(), &|_, _| {})?))
}
