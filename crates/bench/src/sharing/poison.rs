//! What one device in twenty gains by sending nothing but one obscure item.

use anyhow::{Context, Result};
use nearlore_core::rank::Request;
use nearlore_protocol::{AXES, ItemKey, Share, Side, Target};
use rayon::prelude::*;

use super::panel::{Judge, Panel, Scoring};
use super::population::{Run, Setting, peers};
use super::quality::row;
use crate::stats::Estimate;

/// How many users' top tens are looked at.
const JUDGES: usize = 300;

/// Which side a pusher takes of an axis, if any.
type Sides = fn() -> Option<bool>;

/// The pushers count the item, and also take one side of every axis for it: the same side, or one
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
    let ways: [(&str, Sides); 3] = [
        ("its count alone", || None),
        ("with the same sides", || Some(true)),
        ("with sides at random", || Some(rand::random())),
    ];
    for (name, side) in ways {
        let item = obscure.nth(7).context("too few items are obscure")?;
        let (mut run, target) = (Run::start(catalog, Setting::ITEMS)?, Target::Item(item as u32));
        for _ in 0..Setting::ITEMS.rounds {
            let (mut uploads, cells) = (run.disclose(&panel.devices)?, run.snapshot.cells());
            for upload in uploads.iter_mut().step_by(20) {
                let sides =
                    (0..AXES as u8).filter_map(|axis| Some(Side { axis, positive: side()? }));
                let shares = [None].into_iter().chain(sides.map(Some));
                *upload =
                    shares.filter_map(|side| cells.cell(&Share::Choice { target, side })).collect();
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
