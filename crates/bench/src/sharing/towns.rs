//! `nearlore-bench towns`: writes a ranking folder of towns whose customers never mix.
//!
//! Each shop has a town, a kind and a popularity, and a name of two random words. A customer has a
//! taste for kinds, and visits only shops of their own town. Nothing in a shop's words or tag tells
//! its town, so only other people's choices can.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rand::distr::weighted::WeightedIndex;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::json;

const KINDS: usize = 60;
/// How many customers have their last visit withheld.
const TESTED: usize = 2000;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write
    out: PathBuf,
    #[arg(long, default_value_t = 10)]
    towns: usize,
    #[arg(long, default_value_t = 10_000)]
    shops: usize,
    #[arg(long, default_value_t = 20_000)]
    customers: usize,
}

pub fn run(Args { out, towns, shops, customers }: Args) -> Result<()> {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let words = Vec::from_iter((0..2000 + KINDS).map(|_| word(random)));
    let sizes = WeightedIndex::new((0..towns).map(|_| spread(random, 0.5)))?;
    let (mut items, mut by_town) = ("item_id,title,tags\n".to_owned(), vec![Vec::new(); towns]);
    for shop in 0..shops {
        let kind = random.random_range(0..KINDS);
        let [first, second] = [(); 2].map(|()| &words[random.random_range(KINDS..words.len())]);
        writeln!(items, "i{shop},{first} {second},{}", words[kind])?;
        by_town[random.sample(&sizes)].push((shop, kind, spread(random, 0.8)));
    }

    let mut histories: Vec<Vec<usize>> = Vec::new();
    for _ in 0..customers {
        let (town, taste) =
            (&by_town[random.sample(&sizes)], [(); KINDS].map(|()| spread(random, 1.0)));
        let odds = WeightedIndex::new(town.iter().map(|&(_, kind, fame)| fame * taste[kind]))?;
        let count = 5 + (-5.0 * random.random::<f64>().ln()) as usize;
        let mut visits = Vec::new();
        while visits.len() < count.min(town.len().div_ceil(2)) {
            let shop = town[random.sample(&odds)].0;
            visits.extend((!visits.contains(&shop)).then_some(shop));
        }
        histories.push(visits);
    }

    let (visited, mut events) = (histories.concat(), "user_id,item_id\n".to_owned());
    let (mut cases, mut answers) = (String::new(), String::new());
    for (user, visits) in histories.iter().enumerate() {
        let (last, earlier) = visits.split_last().context("a town has no shops")?;
        let known = if user < TESTED { earlier } else { visits };
        known.iter().try_for_each(|shop| writeln!(events, "u{user},i{shop}"))?;
        for kind in ["uniform", "popular"].into_iter().filter(|_| user < TESTED) {
            let mut candidates = Vec::new();
            while candidates.len() < 9 {
                let drawn = if kind == "uniform" {
                    random.random_range(0..shops)
                } else {
                    visited[random.random_range(0..visited.len())]
                };
                candidates.extend(
                    (!visits.contains(&drawn) && !candidates.contains(&drawn)).then_some(drawn),
                );
            }
            candidates.insert(random.random_range(0..10), *last);
            let (case, ids) = (
                format!("{kind}-u{user}"),
                Vec::from_iter(candidates.iter().map(|shop| format!("i{shop}"))),
            );
            writeln!(
                cases,
                "{}",
                json!({"case": case, "user": format!("u{user}"), "candidates": ids})
            )?;
            writeln!(answers, "{}", json!({"case": case, "item": format!("i{last}")}))?;
        }
    }
    std::fs::create_dir_all(&out)?;
    for (name, text) in [
        ("items.csv", items),
        ("events.csv", events),
        ("cases.jsonl", cases),
        ("answers.jsonl", answers),
    ] {
        std::fs::write(out.join(name), text).with_context(|| format!("cannot write {name}"))?;
    }
    Ok(())
}

/// A number whose logarithm is close to normal, with this deviation.
fn spread(random: &mut Xoshiro256PlusPlus, deviation: f64) -> f64 {
    (deviation * ((0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0)).exp()
}

fn word(random: &mut Xoshiro256PlusPlus) -> String {
    let letters = [&b"bdfgklmnprstvz"[..], b"aeiou"].into_iter().cycle().take(6);
    letters.map(|from| char::from(from[random.random_range(0..from.len())])).collect()
}
