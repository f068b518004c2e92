//! How many of a device's items one server could guess from all that it holds.
//!
//! Each history unfolds over four epochs. A guesser who knows every item's true popularity then
//! names as many items as the device has, and is scored by the share that are right.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use nearlore_core::{Event, History, ItemId};
use nearlore_protocol::{Entry, Epsilon, Share, WireRequest};
use rayon::prelude::*;

use super::population::{Run, Setting, shareable};
use crate::data;
use crate::stats::Estimate;

const EPOCHS: usize = 4;
/// How many devices are guessed at, and the fewest items that one must have.
const TARGETS: usize = 1000;
const MIN_ITEMS: usize = 4;
/// How many of them have their last upload really split, which takes a while.
const SPLIT: usize = 100;

pub fn run(folder: &Path) -> Result<()> {
    let (dataset, catalog) = data::load(folder)?;
    let (items, layout) = (catalog.items(), catalog.layout());
    let position: HashMap<&ItemId, usize> = items.iter().map(|item| &item.id).zip(0..).collect();
    let histories = Vec::from_iter(dataset.users.into_iter().map(|user| History::new(user.events)));
    let own = |history: &History| {
        history.events().iter().filter_map(Event::item).map(|id| position[id]).collect()
    };
    let owned: Vec<HashSet<usize>> = histories.iter().map(own).collect();
    let mut popularity = vec![0.0; items.len()];
    owned.iter().flatten().for_each(|&item| popularity[item] += 1.0 / histories.len() as f64);
    let targets = Vec::from_iter(
        (0..owned.len()).filter(|&user| owned[user].len() >= MIN_ITEMS).take(TARGETS),
    );
    let score = |name: &str, count: usize, odds: &(dyn Fn(usize) -> Result<Vec<f64>> + Sync)| {
        let right = |(target, &user): (usize, &usize)| {
            let (odds, mut guesses) = (odds(target)?, Vec::from_iter(0..items.len()));
            let count = owned[user].len().min(items.len() - 1);
            guesses.select_nth_unstable_by(count, |&a, &b| odds[b].total_cmp(&odds[a]));
            Ok(guesses[..count].iter().filter(|item| owned[user].contains(item)).count() as f64
                / count as f64)
        };
        let right: Vec<f64> =
            targets.par_iter().take(count).enumerate().map(right).collect::<Result<_>>()?;
        println!("| {} | {name} | {} |", data::name(folder), Estimate::of(right));
        anyhow::Ok(())
    };

    let (direct, mut relayed) =
        (Run::start(&catalog, Setting::NO_RELAY)?, Run::start(&catalog, Setting::ITEMS)?);
    let mut reports = vec![Vec::new(); targets.len()];
    for epoch in 1..=EPOCHS {
        let so_far = |history: &History| {
            shareable(
                &catalog,
                &history.events()[..(history.events().len() * epoch).div_ceil(EPOCHS)],
            )
        };
        let devices: Vec<_> = histories.par_iter().map(so_far).collect();
        let watched = Vec::from_iter(targets.iter().map(|&user| devices[user].clone()));
        for (held, entries) in reports.iter_mut().zip(direct.disclose(&watched)?) {
            let WireRequest::Report(report) = direct.request(&entries)? else { bail!("no report") };
            held.push(report.entries);
        }
        let uploads = relayed.disclose(&devices)?;
        if epoch == EPOCHS {
            let cells = relayed.snapshot.cells();
            let with = |is_named: &dyn Fn(usize) -> bool| {
                let named = |item| cells.of_row(item).is_some_and(|(count, _)| is_named(count));
                Vec::from_iter(
                    (0..items.len()).map(|item| popularity[item] + f64::from(named(item))),
                )
            };
            score("popularity alone, on the devices whose uploads are split", SPLIT, &|_| {
                Ok(popularity.clone())
            })?;
            // Were a share to hold anything of the vector, a named cell would be the small one.
            score("the relay, from its share", SPLIT, &|target| {
                let WireRequest::Upload(upload) = relayed.request(&uploads[targets[target]])?
                else {
                    bail!("no upload")
                };
                let elements = upload.leader_share.as_chunks::<8>().0;
                ensure!(elements.len() > cells.len(), "the share is shorter than the vector");
                Ok(with(&|cell| (1..1 << 32).contains(&u64::from_le_bytes(elements[cell]))))
            })?;
            score("both servers together, from one upload", TARGETS, &|target| {
                let upload = &uploads[targets[target]];
                Ok(with(&|cell| upload.iter().any(|entry| entry.cell as usize == cell)))
            })?;
        }
        relayed.close(uploads)?;
    }

    score("popularity alone", TARGETS, &|_| Ok(popularity.clone()))?;
    // The coordinator's share is a seed, drawn before the vector is looked at.
    let rows = relayed.snapshot.tastes.iter().flat_map(|tastes| &tastes.rows);
    let summed = Vec::from_iter(rows.take(items.len()).map(|row| f64::from(row.people)));
    score("either server, from the noisy sums", TARGETS, &|_| Ok(summed.clone()))?;

    // A report that names a concept multiplies the odds of its items by a known factor.
    let (cells, gain) = (direct.snapshot.cells(), Epsilon::DEFAULT.get().exp() - 1.0);
    for (span, first) in [("one upload", EPOCHS - 1), ("four uploads", 0)] {
        score(&format!("the coordinator with no relay, from {span}"), TARGETS, &|target| {
            let factor = 1.0 + gain * 0.75 / owned[targets[target]].len().min(8) as f64 / 2.0;
            let odds = |(&within, prior): (_, &f64)| {
                let entry = Entry::one(cells.cell(&Share::Arrival(within)).unwrap_or(u32::MAX));
                let naming =
                    reports[target][first..].iter().filter(|it| it.binary_search(&entry).is_ok());
                prior * factor.powi(naming.count() as i32)
            };
            Ok(layout.items.iter().zip(&popularity).map(odds).collect())
        })?;
    }
    Ok(())
}
