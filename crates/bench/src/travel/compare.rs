//! The same agent with other memories, and the language model with no agent.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use nearlore_model::{Embedder, Models};

use super::memories::{History, Memory, Oracle, Ours, TopK};
use super::tables::Tables;
use super::trip::{Plans, Trip, is_same};
use super::{Visit, plain, play};
use crate::plot::{self, Panel};
use crate::stats::{Estimate, median};
use crate::{data, memory};

const ARMS: [&str; 5] = ["oracle state", "our state", "full history", "latest turns", "top-k"];
const BUDGETS: [usize; 3] = [2000, 4000, usize::MAX];
/// How many times the plot takes one store through all the groups.
const WAVES: usize = 5;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The true plans. With them, other memories are scored beside ours
    #[arg(long)]
    answers: Option<PathBuf>,
    /// Plot success, latency and tokens as sessions accumulate, as SVG
    #[arg(long, requires = "answers")]
    plot: Option<PathBuf>,
    /// Score this language model with the full history, and no other memory
    #[arg(long, requires = "answers")]
    model: Option<String>,
}

pub fn run(args: &Args, trips: &[Trip], tables: &Tables) -> Result<()> {
    let Some(answers) = &args.answers else { return Ok(()) };
    let mut answers: Vec<Plans> = data::json_lines(answers)?;
    let mut truth = Vec::new();
    for trip in trips {
        let at = answers
            .iter()
            .position(|answer| answer.id == trip.id && answer.plans.len() == trip.questions.len());
        truth.push(answers.swap_remove(
            at.with_context(|| format!("group {} has no answer for each member", trip.id))?,
        ));
    }
    if let Some(model) = &args.model {
        return language_model(model, trips, tables, &truth);
    }
    let embedder = Arc::new(Remembering(
        Models::new(Models::default_folder()).embedder(Models::DEFAULT_EMBEDDER)?,
        Default::default(),
    ));
    let is_right =
        |visit: &Visit| is_same(&visit.session.plan, &truth[visit.at.0].plans[visit.at.1]);
    println!(
        "| memory | budget | apart: groups, members, tokens | interleaved: groups, members, tokens |\n{}|",
        "| --- ".repeat(4)
    );
    for (budget, arm) in BUDGETS.into_iter().flat_map(|budget| ARMS.map(|arm| (budget, arm))) {
        let mut apart = Vec::new();
        for group in 0..trips.len() {
            let told = (arm == ARMS[0]).then(|| &truth[group..=group]);
            let visits =
                play(&trips[group..=group], tables, &mut *fresh(arm, &embedder)?, budget, told)?;
            apart
                .extend(visits.into_iter().map(|visit| Visit { at: (group, visit.at.1), ..visit }));
        }
        let together = play(
            trips,
            tables,
            &mut *fresh(arm, &embedder)?,
            budget,
            (arm == ARMS[0]).then_some(&truth[..]),
        )?;
        let [apart, together] = [apart, together].map(|visits| {
            let solved =
                |group: &usize| visits.iter().filter(|visit| visit.at.0 == *group).all(is_right);
            let (groups, members) = (
                (0..trips.len()).filter(solved).count(),
                visits.iter().filter(|visit| is_right(visit)).count(),
            );
            let tokens = Estimate::of(visits.iter().map(|visit| visit.tokens as f64)).mean;
            format!("{groups}/{}, {members}/{}, {tokens:.0}", trips.len(), visits.len())
        });
        let budget = if budget == usize::MAX { "none".to_owned() } else { budget.to_string() };
        println!("| {arm} | {budget} | {apart} | {together} |");
    }
    let Some(path) = &args.plot else { return Ok(()) };

    let lines = [
        (ARMS[1], BUDGETS[0]),
        (ARMS[2], usize::MAX),
        (ARMS[2], BUDGETS[0]),
        (ARMS[4], BUDGETS[0]),
    ];
    let titles = [
        ("members planned right", false),
        ("milliseconds a session", true),
        ("tokens recalled a session", true),
    ];
    let mut panels =
        titles.map(|(title, logarithmic)| Panel { title, logarithmic, lines: Vec::new() });
    for (arm, budget) in lines {
        let (mut memory, mut points) = (fresh(arm, &embedder)?, [const { Vec::new() }; 3]);
        for wave in 1..=WAVES {
            let renamed =
                |trip: &Trip| Trip { id: format!("{}-{wave}", trip.id).into(), ..trip.clone() };
            let visits = play(
                &trips.iter().map(renamed).collect::<Vec<_>>(),
                tables,
                &mut *memory,
                budget,
                None,
            )?;
            let right = Estimate::of(visits.iter().map(|visit| f64::from(is_right(visit)))).mean;
            let milliseconds = median(visits.iter().map(|visit| visit.seconds * 1e3).collect());
            let tokens = Estimate::of(visits.iter().map(|visit| visit.tokens as f64)).mean;
            let sessions = wave * (visits.len() + trips.len());
            eprintln!(
                "{arm} after {sessions} sessions: {right:.2} right, {milliseconds:.1} ms, {tokens:.0} tokens"
            );
            points
                .iter_mut()
                .zip([right, milliseconds, tokens])
                .for_each(|(line, value)| line.push((sessions as f64, value)));
        }
        panels.iter_mut().zip(points).for_each(|(panel, line)| panel.lines.push(line));
    }
    let names = lines.map(|(arm, budget)| {
        if budget == usize::MAX {
            format!("{arm}, unbounded")
        } else {
            format!("{arm}, {budget} tokens")
        }
    });
    Ok(std::fs::write(path, plot::svg("sessions in the store", &names, &panels))?)
}

fn fresh(arm: &str, embedder: &Arc<Remembering>) -> Result<Box<dyn Memory>> {
    Ok(match ARMS.iter().position(|&name| name == arm) {
        Some(0) => Box::new(Oracle::default()),
        Some(1) => Box::new(Ours(tempfile::tempdir()?)),
        Some(at @ (2 | 3)) => Box::new(History { opening: at == 2, turns: Vec::new() }),
        _ => Box::new(TopK {
            embedder: embedder.clone(),
            index: Default::default(),
            chunks: Vec::new(),
        }),
    })
}

fn language_model(name: &str, trips: &[Trip], tables: &Tables, truth: &[Plans]) -> Result<()> {
    let (model, started, mut groups, mut members) =
        (memory::language_model(name)?, Instant::now(), 0, Vec::new());
    for (trip, truth) in trips.iter().zip(truth) {
        let right: Vec<bool> = plain::plans(&*model, trip, tables)?
            .iter()
            .zip(&truth.plans)
            .map(|(a, b)| is_same(a, b))
            .collect();
        eprintln!("group {}: {right:?}", trip.id);
        groups += usize::from(!right.contains(&false));
        members.extend(right);
    }
    let (right, seconds) =
        (members.iter().filter(|&&right| right).count(), started.elapsed().as_secs_f64());
    println!(
        "{name}: {groups}/{} groups, {right}/{} members, {:.1} s a session",
        trips.len(),
        members.len(),
        seconds / members.len() as f64
    );
    Ok(())
}

/// Embeds each text once, however many arms ask. Top-k's latency is the lower for it.
struct Remembering(
    Arc<dyn Embedder>,
    std::sync::Mutex<std::collections::HashMap<String, Vec<f32>>>,
);

impl Embedder for Remembering {
    fn id(&self) -> &str {
        self.0.id()
    }

    fn dimensions(&self) -> usize {
        self.0.dimensions()
    }

    fn embed(&self, texts: &[&str]) -> nearlore_model::Result<Vec<Vec<f32>>> {
        let mut known = self.1.lock().expect("one thread uses it");
        let missing: Vec<&str> =
            texts.iter().copied().filter(|&text| !known.contains_key(text)).collect();
        known.extend(missing.iter().map(|&text| text.to_owned()).zip(self.0.embed(&missing)?));
        Ok(texts.iter().map(|&text| known[text].clone()).collect())
    }
}
