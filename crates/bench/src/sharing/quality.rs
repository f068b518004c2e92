//! What each kind of sharing is worth, and which of its parts matter.

use anyhow::Result;
use nearlore_core::rank::Feature;
use nearlore_protocol::Snapshot;

use super::panel::{Panel, Scoring};
use super::population::{Setting, federate};
use crate::ranking::Hits;
use crate::stats::Estimate;

/// What `--popularity 0` leaves out.
const POPULARITY: [Feature; 2] = [Feature::Popular, Feature::People];
const AXES: [Feature; 3] = [Feature::TasteLasting, Feature::TasteSitting, Feature::TasteLatest];
const HIERARCHY: [Feature; 3] = [Feature::Branch, Feature::OwnBranch, Feature::Topic];

/// `items` at a total epsilon of 8.8 beside ranking alone, averaged over `runs`.
pub fn items(panel: &Panel, runs: usize) -> Result<()> {
    let alone = panel.hits(None, Scoring { catalog: true, ..Scoring::default() })?;
    row(panel, "alone", &alone, None);
    let snapshots = repeat(panel, Setting::ITEMS, runs)?;
    let (bytes, cells) = (snapshots[0].to_bytes().len(), snapshots[0].cells().len());
    eprintln!("{}: the snapshot has {bytes} bytes and {cells} cells", panel.name);
    for (name, scoring) in [
        ("items", Scoring { catalog: true, ..Scoring::default() }),
        ("items, popularity 0", Scoring { without: &POPULARITY, catalog: false }),
        ("items, without the axes", Scoring { without: &AXES, catalog: false }),
    ] {
        row(panel, name, &mean(panel, &snapshots, scoring)?, Some(&alone));
    }
    Ok(())
}

/// One round of `concepts` at epsilon 4 beside ranking alone, averaged over `runs`.
pub fn concepts(panel: &Panel, runs: usize) -> Result<()> {
    let alone = panel.hits(None, Scoring::default())?;
    for (name, setting) in
        [("concepts", Setting::CONCEPTS), ("concepts, no relay", Setting::NO_RELAY)]
    {
        let snapshots = repeat(panel, setting, runs)?;
        row(panel, name, &mean(panel, &snapshots, Scoring::default())?, Some(&alone));
        let personal = mean(panel, &snapshots, Scoring { without: &POPULARITY, catalog: false })?;
        row(panel, &format!("{name}, popularity 0"), &personal, Some(&alone));
    }
    Ok(())
}

/// `items` against the total epsilon and against the population, with one federation for each.
pub fn sweep(panel: &Panel) -> Result<()> {
    let (everyone, alone) = (panel.devices.len(), panel.hits(None, Scoring::default())?);
    let few = [500, 2000].into_iter().filter(|&devices| devices < everyone).map(|it| (it, 9.0));
    for (devices, total) in few.chain([(everyone, 4.0), (everyone, 16.0)]) {
        let setting = Setting::ITEMS.totalling(total);
        let snapshot = federate(&panel.catalog, &panel.devices[..devices], setting)?;
        let name = format!("{devices} devices, total epsilon {total}");
        row(panel, &name, &panel.hits(Some(&snapshot), Scoring::default())?, Some(&alone));
    }
    Ok(())
}

/// Each part left out in turn, with no noise so that the differences are the parts' own.
pub fn ablate(panel: &Panel) -> Result<()> {
    let snapshot = panel.federate(Setting::NO_NOISE)?;
    let whole = panel.hits(Some(&snapshot), Scoring::default())?;
    row(panel, "items, no noise", &whole, None);
    let report = |name, snapshot: &Snapshot, without: &[Feature]| {
        let hits = panel.hits(Some(snapshot), Scoring { without, catalog: false })?;
        row(panel, name, &hits, Some(&whole));
        anyhow::Ok(())
    };
    report("popularity 0", &snapshot, &POPULARITY)?;
    let marked = |distinctive| {
        let mut snapshot = snapshot.clone();
        let reasons = snapshot.branches.iter_mut().flat_map(|branch| &mut branch.reasons);
        reasons.for_each(|reason| reason.distinctive = distinctive);
        snapshot
    };
    report("no discrimination", &marked(true), &[])?;
    report("no decision memory", &snapshot, &[Feature::OwnBranch])?;
    report("no hierarchy", &snapshot, &HIERARCHY)?;
    report("no axes", &snapshot, &AXES)?;

    let noisy = |consolidate| {
        let snapshot = panel.federate(Setting { consolidate, ..Setting::ITEMS })?;
        panel.hits(Some(&snapshot), Scoring::default())
    };
    row(panel, "no consolidation, at epsilon 4", &noisy(false)?, Some(&noisy(true)?));
    Ok(())
}

fn repeat(panel: &Panel, setting: Setting, runs: usize) -> Result<Vec<Snapshot>> {
    (0..if setting.epsilon.is_some() { runs.max(1) } else { 1 })
        .map(|_| panel.federate(setting))
        .collect()
}

/// Each case's share of hits over the snapshots.
fn mean(panel: &Panel, snapshots: &[Snapshot], scoring: Scoring) -> Result<Hits> {
    let mut means = Hits::new();
    for snapshot in snapshots {
        for (kind, hits) in panel.hits(Some(snapshot), scoring)? {
            let sums = means.entry(kind).or_insert_with(|| vec![0.0; hits.len()]);
            sums.iter_mut().zip(hits).for_each(|(sum, hit)| *sum += hit / snapshots.len() as f64);
        }
    }
    Ok(means)
}

/// One line of a table, with the paired difference from `base` after each figure.
pub fn row(panel: &Panel, name: &str, hits: &Hits, base: Option<&Hits>) {
    let cell = |(kind, hits): (&String, &Vec<f64>)| {
        let change = base.map(|base| format!(" ({:+})", Estimate::paired(hits, &base[kind])));
        format!(
            "{kind} {:.3}{}",
            Estimate::of(hits.iter().copied()).mean,
            change.unwrap_or_default()
        )
    };
    println!(
        "| {} | {name} | {} |",
        panel.name,
        hits.iter().rev().map(cell).collect::<Vec<_>>().join(" | ")
    );
}
