//! What each kind of sharing is worth, and which of its parts matter.

use anyhow::Result;
use nearlore_core::rank::Feature;
use nearlore_protocol::{Epsilon, Snapshot};

use super::panel::{Panel, Scoring};
use super::population::{Setting, federate};
use crate::ranking::Hits;
use crate::stats::Estimate;

const UNIFORM: &str = "uniform HR@1";
/// What `--popularity 0` leaves out.
const POPULARITY: [Feature; 2] = [Feature::Popular, Feature::Chosen];
const COHORTS: [Feature; 4] =
    [Feature::CohortLasting, Feature::CohortSitting, Feature::CohortLatest, Feature::CohortLift];
const HIERARCHY: [Feature; 3] = [Feature::Branch, Feature::OwnBranch, Feature::Topic];

/// Every mode beside ranking alone. Those with noise are averaged over `runs`.
pub fn modes(panel: &Panel, runs: usize) -> Result<()> {
    let all = Scoring { catalog: true, ..Scoring::default() };
    let alone = panel.hits(None, all)?;
    row(panel, "alone", &alone, None);
    let mut noisy = Hits::new();
    for (name, setting) in
        [("items, no noise", Setting::NO_NOISE), ("items, epsilon 4", Setting::ITEMS)]
    {
        let snapshots = repeat(panel, setting, runs)?;
        eprintln!("{}, {name}: {}", panel.name, describe(&snapshots[0]));
        noisy = mean(panel, &snapshots, all)?;
        row(panel, name, &noisy, Some(&alone));
        let impersonal = Scoring { without: &POPULARITY, catalog: false };
        row(
            panel,
            &format!("{name}, popularity 0"),
            &mean(panel, &snapshots, impersonal)?,
            Some(&alone),
        );
    }
    // One release that divides no item, with all four rounds' budget spent on its item table.
    let counts =
        Setting { rounds: 1, ..Setting::ITEMS }.with_rho(4.0 * Epsilon::DEFAULT.rho() / 0.9);
    let only_counts = Scoring { without: &[&COHORTS[..], &HIERARCHY].concat(), catalog: false };
    let counts = mean(panel, &repeat(panel, counts, runs)?, only_counts)?;
    row(panel, "item counts at that total, against it", &counts, Some(&noisy));
    Ok(())
}

/// Uniform HR@1 against the total epsilon and against the population, as CSV.
pub fn sweep(panel: &Panel) -> Result<()> {
    let everyone = panel.devices.len();
    let point = |devices: usize, total: &str, setting: Option<Setting>| {
        let snapshot =
            setting.map(|setting| federate(&panel.catalog, &panel.devices[..devices], setting));
        let hits = panel.hits(snapshot.transpose()?.as_ref(), Scoring::default())?;
        let Estimate { mean, margin } = Estimate::of(hits[UNIFORM].iter().copied());
        println!("{},{devices},{total},{mean:.4},{margin:.4}", panel.name);
        anyhow::Ok(())
    };
    point(0, "0", None)?;
    for total in [1.0, 4.0, 16.0] {
        point(everyone, &total.to_string(), Some(Setting::ITEMS.totalling(total)))?;
    }
    for devices in
        [500, 2000, 8000].into_iter().filter(|&devices| devices < everyone).chain([everyone])
    {
        point(devices, "9", Some(Setting::ITEMS.totalling(9.0)))?;
        point(devices, "none", Some(Setting::NO_NOISE))?;
    }
    Ok(())
}

/// Each part left out in turn, with no noise so that the differences are the parts' own.
pub fn ablate(panel: &Panel) -> Result<()> {
    let snapshot = panel.federate(Setting::NO_NOISE)?;
    let whole = panel.hits(Some(&snapshot), Scoring::default())?;
    let report = |name, snapshot: &Snapshot, without: &[Feature]| {
        let hits = panel.hits(Some(snapshot), Scoring { without, catalog: false })?;
        row(panel, name, &hits, Some(&whole));
        anyhow::Ok(())
    };
    report(
        "no consolidation",
        &panel.federate(Setting { consolidate: false, ..Setting::NO_NOISE })?,
        &[],
    )?;
    let marked = |distinctive| {
        let mut snapshot = snapshot.clone();
        let reasons = snapshot.branches.iter_mut().flat_map(|branch| &mut branch.reasons);
        reasons.for_each(|reason| reason.distinctive = distinctive);
        snapshot
    };
    report("no discrimination", &marked(true), &[])?;
    report("no decision memory", &snapshot, &[Feature::OwnBranch])?;
    // Only distinctive reasons are read, so this leaves each branch its support and nothing else.
    report("no reasoning", &marked(false), &[])?;
    report("no hierarchy", &snapshot, &HIERARCHY)?;
    report("no cohorts", &snapshot, &COHORTS)?;

    let noisy = |consolidate| {
        panel.hits(
            Some(&panel.federate(Setting { consolidate, ..Setting::ITEMS })?),
            Scoring::default(),
        )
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

fn describe(snapshot: &Snapshot) -> String {
    let (cohorts, cells) = snapshot
        .items
        .as_ref()
        .map_or((0, 0), |items| (items.cohorts.leaves().len(), items.iter().count()));
    let (bytes, branches) = (snapshot.to_bytes().len(), snapshot.branches.len());
    format!("{bytes} bytes, {cohorts} cohorts, {cells} cells, {branches} branches")
}
