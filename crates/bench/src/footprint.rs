//! `nearlore-bench footprint`: whether the library fits a phone.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use nearlore_device::{Action, Builder, Catalog, Device, Draft, Erasure, Key, Request, Wording};
use nearlore_model::Models;

use crate::data;
use crate::memory::heading;
use crate::speed::{finish, history, milliseconds, peak_resident, saved_catalog, spawn};
use crate::stats::median;

const EVENTS: usize = 100_000;
/// The history on which encryption is measured, and how often each store takes its turn.
const USUAL: usize = 10_000;
const ROUNDS: usize = 9;
const MODEL: &str = "smollm2-360m:q4_0";

#[derive(clap::Args)]
pub struct Args {
    /// A ranking folder, for its items and its histories
    folder: PathBuf,
    /// Built libraries, whose size is given once stripped
    #[arg(long)]
    library: Vec<PathBuf>,
    /// Be the child process, on the store in the folder
    #[arg(long, hide = true, value_parser = ["plain", "encrypted", "model"])]
    child: Option<String>,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(part) = &args.child {
        return child(&args.folder, part);
    }
    for library in &args.library {
        let stripped = tempfile::NamedTempFile::new()?.into_temp_path();
        let status = Command::new("strip").arg("-o").arg(&stripped).arg(library).status()?;
        ensure!(status.success(), "strip failed");
        let megabytes = stripped.metadata()?.len() as f64 / 1e6;
        println!("{}: {megabytes:.2} MB stripped", library.display());
    }
    let (dataset, catalog) = data::load(&args.folder)?;
    let spawn = |folder: &Path, part| spawn(&["footprint", "--child", part], folder, &catalog);
    for part in ["plain", "encrypted"] {
        let folder = tempfile::tempdir()?;
        let open = || builder(&catalog, part == "encrypted").open(&folder, "user");
        let device = open()?;
        device.import(history(&dataset, EVENTS)?)?;
        device.maintain(Duration::MAX)?;
        drop(device);
        let (mut closed, mut killed) = (Vec::new(), Vec::new());
        for round in 0..ROUNDS {
            let mut opened = None;
            closed.push(milliseconds(|| Ok(opened.replace(open()?)))?);
            opened = None;
            let (mut writer, _) = spawn(folder.path(), part)?;
            std::thread::sleep(Duration::from_micros(5000 + 130 * round as u64));
            writer.kill()?;
            writer.wait()?;
            killed.push(milliseconds(|| Ok(opened.replace(open()?)))?);
        }
        ensure!(open()?.check()?.faults.is_empty(), "the store is not whole after the kills");
        let slowest = killed.iter().copied().fold(0.0, f64::max);
        println!(
            "{EVENTS} events, {part}: opens in {:.1} ms, and in {:.1} ms after a kill ({slowest:.1} at worst)",
            median(closed),
            median(killed)
        );
    }

    let folder = tempfile::tempdir()?;
    builder(&catalog, true).open(&folder, "user")?.import(history(&dataset, USUAL)?)?;
    let (mut worker, peak) = spawn(folder.path(), "model")?;
    worker.wait()?;
    let items = catalog.items().len();
    println!("With {MODEL} and the embedder at work on {items} items: {peak} at the peak");

    let mut times = [const { [const { Vec::new() }; 2] }; 6];
    for (round, turn) in (0..ROUNDS).flat_map(|round| [(round, 0), (round, 1)]) {
        let (side, folder, events) =
            ((round + turn) % 2, tempfile::tempdir()?, history(&dataset, USUAL)?);
        let open = || builder(&catalog, side == 1).open(&folder, "user");
        let (erasure, device) = (Erasure::Event(events[0].id.clone()), open()?);
        times[0][side].push(milliseconds(|| Ok(device.import(events)?))?);
        times[1][side].push(milliseconds(|| Ok(device.maintain(Duration::MAX)?))?);
        drop(device);
        times[2][side].push(milliseconds(|| Ok(open()?.recommend(&Request::top(10))?))?);
        let device = open()?;
        for (at, item) in catalog.items().iter().take(200).enumerate() {
            times[3][side].push(milliseconds(|| finish(&device, item))?);
            if at % 10 == 0 {
                times[4][side].push(milliseconds(|| Ok(device.recommend(&Request::top(10))?))?);
            }
        }
        times[5][side].push(milliseconds(|| Ok(device.forget(&erasure)?))?);
    }
    println!();
    heading(&format!("at {USUAL} events | plain | encrypted | ratio"));
    let names =
        ["import", "maintain all", "open, recommend, close", "record", "recommend", "erase"];
    for (name, times) in names.into_iter().zip(times) {
        let [plain, encrypted] = times.map(median);
        println!("| {name} | {plain:.2} ms | {encrypted:.2} ms | {:.2} |", encrypted / plain);
    }
    Ok(())
}

fn builder(catalog: &Arc<Catalog>, encrypted: bool) -> Builder {
    let key = Key::new(&[7; 32]).ok().filter(|_| encrypted);
    key.into_iter().fold(Device::builder().catalog(catalog.clone()), Builder::key)
}

/// Either works the models and prints its peak memory, or records until it is killed.
fn child(folder: &Path, part: &str) -> Result<()> {
    let catalog = saved_catalog(folder)?;
    let builder = builder(&catalog, part != "plain");
    if part != "model" {
        let device = builder.open(folder, "user")?;
        println!("open");
        return catalog.items().iter().cycle().try_for_each(|item| {
            Ok(device.record(Draft::action(item.id.clone(), Action::Open)).map(drop)?)
        });
    }
    let models = Models::new(Models::default_folder()).threads(2);
    let builder = builder.embedder(models.embedder(Models::DEFAULT_EMBEDDER)?);
    let device = builder.model(models.language_model(MODEL)?).open(folder, "user")?;
    device.tell("I love racing games, and I hate horror")?;
    let wording = device.maintain(Duration::MAX)?.wording;
    ensure!(wording == Wording::ByModel, "the model did not word the profile");
    let request = Request::top(10).instructed("something for two players")?;
    ensure!(device.rerank(&request, Duration::MAX)?.warning.is_none(), "the model did not rerank");
    println!("{}", peak_resident()?);
    Ok(())
}
