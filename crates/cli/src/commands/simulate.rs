//! `nearlore simulate`.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use nearlore_device::{ItemId, Loss, Sharing};
use nearlore_simulation::{Carrier, Dataset, Federation, User, rank_cases};
use serde_json::json;

use crate::output::{self, count};
use crate::parse::{self, Privacy};
use crate::{Context, progress};

#[derive(clap::Args)]
pub struct Simulate {
    /// A folder with items.csv, events.csv and cases.jsonl
    dir: PathBuf,
    /// What devices share
    #[arg(long)]
    sharing: Mode,
    /// Simulate a coordinator alone, whose devices randomise their concepts themselves
    #[arg(long)]
    no_relay: bool,
    /// The privacy loss of each round, or `none` for no noise and no formal guarantee
    #[arg(long, default_value = "4", value_parser = parse::privacy)]
    epsilon: Privacy,
    /// How many epochs; every device reports in each, as if it had something new
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    rounds: u32,
    /// How much it counts that other people choose an item, from 0 to 1
    #[arg(long, default_value = "1", value_parser = parse::share)]
    popularity: f32,
    /// How devices reach the servers; `memory` gives the same sums with no sockets or secret shares
    #[arg(long, default_value = "memory")]
    transport: Route,
    /// Where to write a {"case", "ranking"} line for each case
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Mode {
    Off,
    Concepts,
    Items,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Route {
    Memory,
    Quic,
}

impl Simulate {
    pub fn run(self, context: &Context) -> Result<()> {
        ensure!(
            !(self.no_relay && self.sharing == Mode::Items),
            "items are shared only through a relay; leave out --no-relay, or use --sharing concepts"
        );
        let dataset = Dataset::read(&self.dir)?;
        output::note_some(dataset.warnings.iter());
        // Finds out now, not after minutes of work, that the rankings have nowhere to go.
        let unwritable = || format!("cannot write {}", self.out.display());
        File::options().create(true).append(true).open(&self.out).with_context(unwritable)?;
        let catalog = Arc::new(dataset.catalog(
            &Dataset::default_cache(),
            context.embedder()?.as_deref(),
            &progress::for_embedding(),
        )?);

        let mut federation = None;
        if self.sharing != Mode::Off {
            let sharing =
                if self.sharing == Mode::Items { Sharing::Items } else { Sharing::Concepts };
            let carrier =
                if self.transport == Route::Quic { Carrier::Quic } else { Carrier::Memory };
            let epsilon = self.epsilon.0;
            let started = match self.no_relay {
                true => Federation::without_relay(catalog.clone(), epsilon, carrier)?,
                false => Federation::start(catalog.clone(), sharing, epsilon, carrier)?,
            };
            run_rounds(federation.insert(started), &dataset.users, self.rounds)?;
        }
        let rankings = rank_cases(&catalog, &dataset, federation.as_ref(), self.popularity)?;
        let lines = dataset.cases.iter().zip(rankings).map(|(case, ranking)| {
            json!({"case": case.name, "ranking": ranking.iter().map(ItemId::as_str).collect::<Vec<_>>()}).to_string() + "\n"
        });
        fs::write(&self.out, lines.collect::<String>()).with_context(unwritable)?;

        let (users, cases) = (dataset.users.len(), dataset.cases.len());
        let loss = if self.no_relay { Loss::Pure } else { Loss::Gaussian };
        let total = self.epsilon.0.filter(|_| federation.is_some());
        let total = total.map(|epsilon| Loss::total(vec![loss(epsilon); self.rounds as usize]));
        let how = federation.map_or("sharing off".to_owned(), |_| {
            let (rounds, each) = (count(self.rounds as usize, "round"), self.epsilon.describe());
            let way = if self.no_relay { "with no relay" } else { "through a relay" };
            let total = total.map_or(String::new(), |total| format!(" ({total:.1} in all)"));
            format!("{rounds} {way} at {each}{total}")
        });
        let line = format!(
            "Ranked {} into {}: {}, {how}.",
            count(cases, "case"),
            self.out.display(),
            count(users, "user")
        );
        context.print(
            json!({"users": users, "cases": cases, "total_epsilon": total, "out": self.out.to_string_lossy()}),
            [line],
        )
    }
}

/// Has every user's device report in each of `rounds` epochs.
pub fn run_rounds(federation: &Federation, users: &[User], rounds: u32) -> Result<()> {
    for round in 1..=rounds {
        let bar = progress::bar(format!("round {round}: syncing devices"), users.len());
        federation.contribute(users, || bar.inc(1))?;
        federation.close_epoch()?;
    }
    Ok(())
}
