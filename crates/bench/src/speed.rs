//! `nearlore-bench speed`: what a device costs, and how that grows.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nearlore_core::catalog::Embeddings;
use nearlore_device::{
    Action, Catalog, Content, Device, Draft, Event, Item, ItemId, Recorded, Request, Timestamp,
    pack,
};
use nearlore_simulation::Dataset;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::data;
use crate::memory::heading;
use crate::stats::median;

/// The usual history: that of a keen user after a few years.
pub const EVENTS: usize = 10_000;
const REPEATS: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    /// A ranking folder, for its items and its histories
    folder: PathBuf,
    /// Only open the pack and the store in the folder, use them, and print the peak memory
    #[arg(long, hide = true)]
    resident: bool,
}

pub fn run(args: Args) -> Result<()> {
    if args.resident {
        return resident(&args.folder);
    }
    let (dataset, catalog) = data::load(&args.folder)?;
    let federation = data::federate(&catalog, &dataset.users[..dataset.users.len().min(5000)])?;
    heading(
        "items | events | open | first recommend | recommend | maintain all | record | bare commit | record / bare | peak resident",
    );
    let larger = Arc::new(tenfold(&catalog)?);
    for (catalog, events) in [(&catalog, EVENTS), (&catalog, 10 * EVENTS), (&larger, EVENTS)] {
        let folder = tempfile::tempdir()?;
        let builder = Device::builder().catalog(catalog.clone()).sharing(federation.enrol());
        let open = || builder.clone().open(&folder, "user");
        let device = open()?;
        device.import(history(&dataset, events)?)?;
        if *catalog.vocabulary() == federation.coordinator().snapshot().vocabulary {
            federation.sync(&device)?;
        }
        let maintain = milliseconds(|| Ok(device.maintain(Duration::MAX)?))?;
        drop(device);

        let started = Instant::now();
        let device = open()?;
        let opening = started.elapsed().as_secs_f64() * 1e3;
        // Repeats are allowed so that a long history does not shrink the pool that is scored.
        let recommend = || milliseconds(|| Ok(device.recommend(&Request::top(10).with_repeats())?));
        let first = recommend()?;
        let later = median((0..REPEATS).map(|_| recommend()).collect::<Result<_>>()?);
        let (record, bare) = record_and_bare_commit(&device, folder.path())?;
        drop(device);

        let (mut child, peak) = spawn(&["speed", "--resident"], folder.path(), catalog)?;
        ensure!(child.wait()?.success(), "measuring memory failed");
        println!(
            "| {} | {events} | {opening:.1} ms | {first:.1} ms | {later:.1} ms | {maintain:.0} ms | {record:.2} ms | {bare:.2} ms | {:.2} | {peak} |",
            catalog.items().len(),
            record / bare,
        );
    }
    Ok(())
}

/// One user's history of this many events, made of everyone's.
pub fn history(dataset: &Dataset, count: usize) -> Result<Vec<Event>> {
    let items = dataset.users.iter().flat_map(|user| &user.events).filter_map(Event::item);
    let event = |(item, at): (&ItemId, usize)| {
        let content = Content::Action { item: item.clone(), action: Action::Finish, rating: None };
        Ok(Event::new(format!("event-{at:014}").parse()?, Timestamp(at as i64 * 60_000), content))
    };
    items.cycle().zip(0..count).map(event).collect()
}

/// The median of each, taken in turns so that both meet the same disk.
fn record_and_bare_commit(device: &Device, folder: &Path) -> Result<(f64, f64)> {
    const TABLE: redb::TableDefinition<u64, &[u8]> = redb::TableDefinition::new("bare");
    let database =
        redb::Database::builder().set_cache_size(2 << 20).create(folder.join("bare.redb"))?;
    let catalog = device.catalog()?;
    let (mut records, mut bare) = (Vec::new(), Vec::new());
    for (item, key) in catalog.items().iter().cycle().zip(0..5 * REPEATS as u64) {
        records.push(milliseconds(|| finish(device, item))?);
        bare.push(milliseconds(|| {
            let mut transaction = database.begin_write()?;
            transaction.set_quick_repair(true);
            transaction.open_table(TABLE)?.insert(key, [0; 64].as_slice())?;
            Ok(transaction.commit()?)
        })?);
    }
    Ok((median(records), median(bare)))
}

/// Each item ten times over. Scoring costs the same whatever the vectors hold, so they are random.
pub fn tenfold(catalog: &Catalog) -> Result<Catalog> {
    let mut items = catalog.items().to_vec();
    for copy in 1..10 {
        for mut item in catalog.items().iter().cloned() {
            item.id = format!("{}-{copy}", item.id).parse()?;
            items.push(item);
        }
    }
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let vectors: Vec<Vec<f32>> =
        items.iter().map(|_| (0..384).map(|_| random.random_range(-0.1..0.1)).collect()).collect();
    Ok(Catalog::build(items, Some(Embeddings { embedder: "random", vectors: &vectors }))?)
}

/// Runs in a process of its own, which holds nothing but what an app would.
fn resident(folder: &Path) -> Result<()> {
    let catalog = saved_catalog(folder)?;
    let device = Device::builder().catalog(catalog.clone()).open(folder, "user")?;
    for item in catalog.items().iter().take(20) {
        finish(&device, item)?;
        device.recommend(&Request::top(10))?;
    }
    device.maintain(Duration::MAX)?;
    println!("{}", peak_resident()?);
    Ok(())
}

/// Runs this program again on `folder`, with the catalogue saved there, and waits for its first
/// line of output.
pub fn spawn(arguments: &[&str], folder: &Path, catalog: &Catalog) -> Result<(Child, String)> {
    std::fs::write(folder.join("pack"), catalog.to_bytes())?;
    let mut command = Command::new(std::env::current_exe()?);
    let mut child = command.args(arguments).arg(folder).stdout(Stdio::piped()).spawn()?;
    let line = BufReader::new(child.stdout.take().expect("it is piped")).lines().next();
    Ok((child, line.context("the child failed")??))
}

/// The catalogue that [`spawn`] saved.
pub fn saved_catalog(folder: &Path) -> Result<Arc<Catalog>> {
    Ok(Arc::new(pack::load(folder.join("pack"))?.context("no pack")?))
}

pub fn finish(device: &Device, item: &Item) -> Result<Recorded> {
    Ok(device.record(Draft::action(item.id.clone(), Action::Finish))?)
}

/// The most memory that this process has held, mapped files included.
pub fn peak_resident() -> Result<String> {
    Ok(format!("{:.0} MB", crate::stats::peak_bytes(std::process::id())? / 1e6))
}

pub fn milliseconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let started = Instant::now();
    std::hint::black_box(work()?);
    Ok(started.elapsed().as_secs_f64() * 1e3)
}
