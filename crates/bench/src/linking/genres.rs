//! What the profiles of MovieLens's people name, and whether that tells them apart.
//!
//! Of the 610 profiles, under 1% name nothing. The commonest likings are the 1990s (30%), Drama
//! (28%), Thrillers (26%) and Action (25%).

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use nearlore_core::catalog::{Catalog, Choice, Log};
use nearlore_core::lifecycle::Memory;
use nearlore_core::profile::Outline;
use nearlore_core::{History, Timestamp, learn};

#[derive(clap::Args)]
pub struct Args {
    /// The folder of ml-latest-small
    dir: PathBuf,
    /// How many profiles to print
    #[arg(long, default_value_t = 10)]
    show: usize,
}

pub fn run(Args { dir, show }: Args) -> Result<()> {
    let films = super::read_films(&dir)?.into_iter().map(|film| film.item);
    let (catalog, mut log) = (Catalog::build(films.collect(), None)?, Log::default());
    for row in csv::Reader::from_path(dir.join("ratings.csv"))?.deserialize() {
        let (user, item, stars, seconds): (String, String, f32, i64) = row?;
        log.push(&user, &item, Some(Timestamp(seconds * 1000)), Some(stars / 5.0));
    }
    let histories = log.into_histories(&catalog);
    let people = histories.people();
    let catalog = learn::learn(catalog, &people, &|_, _| {})?;

    let mut named: BTreeMap<String, usize> = BTreeMap::new();
    for (number, choices) in people.iter().enumerate() {
        let history = History::new(Choice::events(choices, &catalog, Timestamp(0)));
        let outline = Outline::of(&Memory::of(&catalog, &history, None).beliefs);
        let liked = outline.loves.iter().chain(&outline.likes).map(|it| format!("likes {it}"));
        let disliked = outline.dislikes.iter().map(|it| format!("avoids {it}"));
        let nothing = outline.is_empty().then(|| "nothing".to_owned());
        liked.chain(disliked).chain(nothing).for_each(|it| *named.entry(it).or_default() += 1);
        if number < show {
            println!("{} ratings: {}", choices.len(), outline.narrative(None));
        }
    }
    let mut named = Vec::from_iter(named);
    named.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    println!("\n| says | share of {} profiles |\n| --- | --- |", people.len());
    for (what, count) in named {
        println!("| {what} | {:.0}% |", 100.0 * count as f64 / people.len() as f64);
    }
    Ok(())
}
