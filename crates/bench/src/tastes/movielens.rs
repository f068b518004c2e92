//! Some people are kept out of learning, and a third of each one's ratings is withheld at random.
//!
//! It keeps out 100 people of ml-latest-small, three times over. The figure is the share of
//! withheld films with four stars or more that are among 50 picks. ALS gets the best of four
//! settings.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use nearlore_device::{Device, Request};
use nearlore_import::HistoryRow;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde_json::json;

use super::{learn, rows, user};
use crate::data;
use crate::memory::heading;
use crate::stats::Estimate;

const PEOPLE: usize = 100;
const PICKS: usize = 50;
/// Four stars.
const FAVOURITE: f32 = 0.79;

#[derive(clap::Args)]
pub struct Args {
    /// A folder with MovieLens's movies.csv and ratings.csv
    folder: PathBuf,
    /// A Python that has the `implicit` package
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    /// How many times to draw the people
    #[arg(long, default_value_t = 3)]
    runs: u64,
    /// Give devices the ratings without their times
    #[arg(long)]
    undated: bool,
}

pub fn run(args: Args) -> Result<()> {
    let movies = nearlore_import::read_file(args.folder.join("movies.csv"))?;
    let catalog = data::pack(nearlore_import::read_catalog(&movies)?.rows)?;
    let mut people = BTreeMap::<String, Vec<HistoryRow>>::new();
    for row in rows(&args.folder.join("ratings.csv"))? {
        people.entry(user(&row).to_owned()).or_default().push(row);
    }
    let (mut recalls, mut returned) = (BTreeMap::<String, Vec<f64>>::new(), 0);
    for run in 0..args.runs {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(run);
        let mut people = Vec::from_iter(people.values().cloned());
        people.shuffle(&mut random);
        let (tested, others) = people.split_at_mut(PEOPLE);
        let mut favourites = Vec::new();
        for rows in tested.iter_mut() {
            rows.shuffle(&mut random);
            let withheld = rows.drain(..rows.len() / 3).filter(|it| it.rating > Some(FAVOURITE));
            favourites.push(HashSet::<String>::from_iter(withheld.map(|row| row.item)));
            rows.iter_mut().for_each(|row| row.at = row.at.filter(|_| !args.undated));
        }

        let learned = learn(&catalog, others.iter().flatten())?;
        let recommend = |rows: &Vec<HistoryRow>| -> Result<Vec<String>> {
            let device = Device::builder().catalog(learned.clone()).open_in_memory()?;
            let events = nearlore_import::events(rows, nearlore_device::now());
            device.import(events.collect::<Result<Vec<_>, _>>()?)?;
            device.maintain(Duration::MAX)?;
            let picks = device.recommend(&Request::top(PICKS))?;
            Ok(picks.iter().map(|pick| pick.item.to_string()).collect())
        };
        let ours: Vec<_> = tested.par_iter().map(recommend).collect::<Result<_>>()?;
        for (rows, picks) in tested.iter().zip(&ours) {
            returned += rows.iter().filter(|row| picks.contains(&row.item)).count();
        }
        let mut methods = peers(&args, others, tested)?;
        methods.insert("nearlore".into(), ours);
        for (method, lists) in methods {
            let scored = lists.iter().zip(&favourites).filter(|(_, liked)| !liked.is_empty());
            recalls.entry(method).or_default().extend(scored.map(|(list, liked)| {
                list.iter().filter(|&item| liked.contains(item)).count() as f64 / liked.len() as f64
            }));
        }
    }
    heading("method | recall at 50 | nearlore's over it");
    let ours = Estimate::of(recalls["nearlore"].clone()).mean;
    for (method, recalls) in recalls {
        let recall = Estimate::of(recalls);
        println!("| {method} | {recall} | {:.2} |", ours / recall.mean);
    }
    println!("\n{returned} films that were already rated came back.");
    Ok(())
}

/// The lists of popularity and of ALS in each of its settings, for each tested person.
fn peers(
    args: &Args,
    others: &[Vec<HistoryRow>],
    tested: &[Vec<HistoryRow>],
) -> Result<HashMap<String, Vec<Vec<String>>>> {
    let [others, tested] = [others, tested].map(|people| {
        let person = |rows: &Vec<HistoryRow>| {
            Vec::from_iter(rows.iter().map(|row| json!([row.item, row.rating])))
        };
        Vec::from_iter(people.iter().map(person))
    });
    let split = tempfile::NamedTempFile::new()?;
    let request = json!({"others": others, "tested": tested, "picks": PICKS});
    std::fs::write(&split, request.to_string())?;
    let script = include_str!("als.py");
    let output = Command::new(&args.python).args(["-c", script]).arg(split.path()).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(serde_json::from_slice(&output.stdout)?)
}
