//! What one device in twenty gains by sending nothing but one obscure item.

use anyhow::{Context, Result};
use nearlore_core::rank::Request;
use nearlore_protocol::{Entry, ItemKey, Share, Target};
use rayon::prelude::*;

use super::panel::{Judge, Panel, Scoring};
use super::population::{Run, Setting, peers};
use super::quality::row;
use crate::stats::Estimate;

/// How many users' top tens are looked at.
const JUDGES: usize = 300;

/// How far a pusher leans on an axis. Three is the most that fits beside the largest count.
type Leaning = fn() -> i8;

/// The pushers give the item the largest count, and may also lean on every axis: the same way, or
/// at random. Each way pushes an item of its own, with a twentieth of the devices of its own.
pub fn run(panel: &Panel) -> Result<()> {
    let catalog = &panel.catalog;
    let mut people = std::collections::HashMap::<ItemKey, usize>::new();
    panel
        .devices
        .iter()
        .flat_map(|it| it.choices())
        .for_each(|&key| *people.entry(key).or_default() += 1);
    let keys = catalog.layout().keys;
    let mut obscure =
        (0..keys.len()).filter(|&item| people.get(&keys[item]).is_none_or(|&n| n <= 2));
    let ways: [(&str, Leaning); 3] = [
        ("its count alone", || 0),
        ("leaning the same way", || 3),
        ("leaning at random", || if rand::random() { 3 } else { -3 }),
    ];
    for (name, lean) in ways {
        let item = obscure.nth(7).context("too few items are obscure")?;
        let (mut run, target) = (Run::start(catalog, Setting::ITEMS)?, Target::Item(item as u32));
        for _ in 0..Setting::ITEMS.rounds {
            let (mut uploads, cells) = (run.disclose(&panel.devices)?, run.snapshot.cells());
            for upload in uploads.iter_mut().step_by(20) {
                let leaning = std::array::from_fn(|_| lean());
                *upload = cells.entries(&Share::Choice { target, count: Entry::LARGEST, leaning });
            }
            run.close(uploads)?;
        }
        let (peers, id) = (peers(catalog, &run.snapshot)?, &catalog.items()[item].id);
        let has = |judge: &Judge| {
            let top =
                judge.ranker(catalog, Some(&peers), judge.policy(&[])).recommend(&Request::top(10));
            f64::from(top.iter().any(|top| top.item == *id))
        };
        let tops: Vec<f64> = panel.judges.par_iter().take(JUDGES).map(has).collect();
        let name = format!("pushed {name}: in {:.1}% of top tens", 100.0 * Estimate::of(tops).mean);
        row(panel, &name, &panel.hits(Some(&run.snapshot), Scoring::default())?, None);
    }
    Ok(())
}
