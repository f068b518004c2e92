//! `nearlore-bench requests`: what each kind of request for recommendations costs.
//!
//! It also checks that skipping items by their upper bound changes no list. These are medians for a
//! user with 10,000 events, on the games with a learned pack:
//!
//! | request | 16,859 items | 168,590 items |
//! | --- | --- | --- |
//! | plain | 3.0 ms | 13.3 ms |
//! | `price<95`, which nearly all meet | 2.9 ms | 13.6 ms |
//! | `price<50 and in_stock` | 2.2 ms | 9.8 ms |
//! | similar to an item | 4.3 ms | 29.6 ms |
//! | plain, by a release that scores every item | 4.4 ms | 37.4 ms |

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nearlore_core::catalog::Log;
use nearlore_core::learn::learn;
use nearlore_device::{Catalog, Device, Event, Item, ItemId, Request};
use nearlore_simulation::Dataset;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::data;
use crate::memory::heading;
use crate::speed::{EVENTS, history, milliseconds, tenfold};
use crate::stats::median;

/// Candidates are scored in full if there are no more than this.
const SCORED_IN_FULL: usize = 1000;
/// The filters that are timed, the second of which leaves nearly every item in.
const FILTERS: [&str; 3] = ["price<50 and in_stock", "price<95", "price<10, year>=1990, year<2000"];

#[derive(clap::Args)]
pub struct Args {
    /// A ranking folder, for its items and its histories
    folder: PathBuf,
    /// An earlier release's nearlore-bench. Its `speed` is run first, for its plain request
    #[arg(long)]
    baseline: Option<PathBuf>,
    /// How often each request is timed
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// Leave out the catalogue of ten times the size
    #[arg(long)]
    small: bool,
    /// Leave out the packs that have learned the folder's histories
    #[arg(long)]
    unlearned: bool,
}

pub fn run(args: Args) -> Result<()> {
    let baseline = args.baseline.as_ref().map(|program| baseline(program, &args.folder));
    let baseline = baseline.transpose()?.unwrap_or_default();
    let (dataset, usual) = data::load(&args.folder)?;
    let federation = data::federate(&usual, &dataset.users[..dataset.users.len().min(5000)])?;
    heading(
        "items | pack | request | time | of the baseline's plain request | same list as scoring all",
    );
    for is_larger in [false, true].into_iter().take(if args.small { 1 } else { 2 }) {
        let mut catalog = Arc::new(match is_larger {
            true => with_attributes(&tenfold(&usual)?)?,
            false => with_attributes(&usual)?,
        });
        let size = catalog.items().len();
        let before = baseline.iter().find(|&&(items, _)| items == size).map(|&(_, time)| time);
        if let Some(time) = before {
            println!("| {size} | baseline | plain | {time:.1} ms | 1.00 | |");
        }
        for pack in ["unlearned", "learned"].into_iter().take(if args.unlearned { 1 } else { 2 }) {
            if pack == "learned" {
                catalog = learned(&catalog, &dataset)?.into();
            }
            let builder = Device::builder().catalog(catalog.clone()).sharing(federation.enrol());
            let (device, newcomer) = (builder.clone().open_in_memory()?, builder.open_in_memory()?);
            device.import(history(&dataset, EVENTS)?)?;
            if !is_larger {
                federation.sync(&device)?;
            }
            device.maintain(Duration::MAX)?;
            let row = |name: &str, device: &Device, request: &Request| {
                let once = || milliseconds(|| Ok(device.recommend(request)?));
                let time = median((0..args.repeats).map(|_| once()).collect::<Result<_>>()?);
                let ratio = before.map_or(String::new(), |before| format!("{:.2}", time / before));
                let same = match device.is_empty()? {
                    true => "",
                    false if agrees(device, request)? => "yes",
                    false => "NO",
                };
                println!("| {size} | {pack} | {name} | {time:.1} ms | {ratio} | {same} |");
                anyhow::Ok(())
            };
            // As in `speed`, so that a long history does not shrink the pool.
            let plain = || Request::top(10).with_repeats();
            row("plain", &device, &plain())?;
            for filter in FILTERS {
                row(&format!("`{filter}`"), &device, &plain().filtered(filter.parse()?))?;
            }
            row("“under £50, in stock”", &device, &plain().instructed("under £50, in stock")?)?;
            row("similar to an item", &device, &plain().similar_to(catalog.items()[0].id.clone()))?;
            row("a new user's first list", &newcomer, &plain())?;
        }
    }
    Ok(())
}

/// For each size of catalogue, the milliseconds that another build's `speed` gives for a request.
fn baseline(program: &Path, folder: &Path) -> Result<Vec<(usize, f64)>> {
    let output = Command::new(program).arg("speed").arg(folder).output();
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "the baseline failed: {errors}");
    let row = |line: &str| match Vec::from_iter(line.split('|').map(str::trim))[..] {
        [_, items, events, _, _, time, ..] if events.parse() == Ok(EVENTS) => {
            Some((items.parse().ok()?, time.strip_suffix(" ms")?.parse().ok()?))
        }
        _ => None,
    };
    let rows: Vec<_> = String::from_utf8_lossy(&output.stdout).lines().filter_map(row).collect();
    ensure!(!rows.is_empty(), "the baseline printed no times");
    Ok(rows)
}

/// Prices run evenly up to 100, and nine items in ten are in stock.
fn with_attributes(catalog: &Catalog) -> Result<Catalog> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let item = |item: &Item| {
        item.clone()
            .with_attribute("price", f64::from(random.random_range(0..10_000)) / 100.0)
            .with_attribute("in_stock", random.random_bool(0.9))
            .with_attribute("year", random.random_range(1980..2025))
    };
    Ok(catalog.updated(catalog.items().iter().map(item).collect(), &[])?)
}

fn learned(catalog: &Catalog, dataset: &Dataset) -> Result<Catalog> {
    let mut log = Log::default();
    for user in &dataset.users {
        for item in user.events.iter().filter_map(Event::item) {
            log.push(&user.name, item.as_str(), None, None);
        }
    }
    let histories = log.into_histories(catalog);
    Ok(learn(Catalog::from_bytes(&catalog.to_bytes())?, &histories.people(), &|_, _| {})?)
}

/// Whether the list has the scores that come of scoring every item in full, a few at a time.
fn agrees(device: &Device, request: &Request) -> Result<bool> {
    let scores = |request: &Request| -> Result<Vec<f32>> {
        Ok(device.recommend(request)?.iter().map(|item| item.score).collect())
    };
    let (list, mut all) = (scores(request)?, Vec::new());
    for items in device.catalog()?.items().chunks(SCORED_IN_FULL) {
        let ids: Vec<ItemId> = items.iter().map(|item| item.id.clone()).collect();
        all.extend(scores(&request.clone().among(ids))?);
    }
    all.sort_by(|a, b| b.total_cmp(a));
    Ok(all.starts_with(&list) && list.len() == all.len().min(10))
}
