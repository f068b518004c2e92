//! The same agent with other memories, and the language model with no agent.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use nearlore_model::{Embedder, Models};

use super::memories::{History, Memory, Oracle, Ours, TopK};
use super::tables::Tables;
use super::trip::{Plans, Trip, is_same};
use super::{SessionResult, full_history, play};
use crate::plot::{self, Panel};
use crate::stats::{Estimate, median};
use crate::{data, memory};

const ARMS: [&str; 5] = ["oracle state", "our state", "full history", "latest turns", "top-k"];
const BUDGETS: [usize; 3] = [2000, 4000, usize::MAX];
/// Each line of the plot: its name, its arm and its budget.
const PLOTTED: [(&str, &str, usize); 4] = [
    ("our state, 2000 tokens", "our state", 2000),
    ("full history, unbounded", "full history", usize::MAX),
    ("full history, 2000 tokens", "full history", 2000),
    ("top-k, 2000 tokens", "top-k", 2000),
];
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
    for Trip { id, questions, .. } in trips {
        let at = answers.iter().position(|it| it.id == *id && it.plans.len() == questions.len());
        let at = at.with_context(|| format!("group {id} has no answer for each member"))?;
        truth.push(answers.swap_remove(at));
    }
    if let Some(model) = &args.model {
        return language_model(model, trips, tables, &truth);
    }
    let embedder = Models::new(Models::default_folder()).embedder(Models::DEFAULT_EMBEDDER)?;
    println!("| memory | budget | apart: groups, members, tokens | interleaved |");
    println!("| --- | --- | --- | --- |");
    for (budget, arm) in BUDGETS.into_iter().flat_map(|budget| ARMS.map(|arm| (budget, arm))) {
        // Each store takes this many groups.
        let score = |size: usize| {
            let (mut groups, mut members, mut tokens) = (0, 0, Vec::new());
            for (trips, truth) in trips.chunks(size).zip(truth.chunks(size)) {
                let told = (arm == ARMS[0]).then_some(truth);
                let results = play(trips, tables, &mut *fresh(arm, &embedder)?, budget, told)?;
                let wrong: Vec<_> = results.iter().filter(|it| !is_right(it, truth)).collect();
                groups +=
                    (0..trips.len()).filter(|&at| wrong.iter().all(|it| it.at.0 != at)).count();
                members += results.len() - wrong.len();
                tokens.extend(results.iter().map(|result| result.tokens as f64));
            }
            let (count, tokens) = (tokens.len(), Estimate::of(tokens).mean);
            anyhow::Ok(format!("{groups}/{}, {members}/{count}, {tokens:.0}", trips.len()))
        };
        let budget = if budget == usize::MAX { "none".to_owned() } else { budget.to_string() };
        println!("| {arm} | {budget} | {} | {} |", score(1)?, score(trips.len().max(1))?);
    }
    let Some(path) = &args.plot else { return Ok(()) };

    let mut panels = [
        Panel { title: "members planned right", logarithmic: false, lines: Vec::new() },
        Panel { title: "milliseconds a session", logarithmic: true, lines: Vec::new() },
        Panel { title: "tokens recalled a session", logarithmic: true, lines: Vec::new() },
    ];
    for (name, arm, budget) in PLOTTED {
        let (mut memory, mut points) = (fresh(arm, &embedder)?, [const { Vec::new() }; 3]);
        for wave in 1..=WAVES {
            let rename = |it: &Trip| Trip { id: format!("{}-{wave}", it.id).into(), ..it.clone() };
            let trips: Vec<Trip> = trips.iter().map(rename).collect();
            let results = play(&trips, tables, &mut *memory, budget, None)?;
            let right = Estimate::of(results.iter().map(|it| is_right(it, &truth).into())).mean;
            let millis = median(results.iter().map(|result| result.seconds * 1e3).collect());
            let tokens = Estimate::of(results.iter().map(|result| result.tokens as f64)).mean;
            let sessions = wave * (results.len() + trips.len());
            eprintln!("{name}, {sessions}: {right:.2} right, {millis:.1} ms, {tokens:.0} tokens");
            for (line, value) in points.iter_mut().zip([right, millis, tokens]) {
                line.push((sessions as f64, value));
            }
        }
        panels.iter_mut().zip(points).for_each(|(panel, line)| panel.lines.push(line));
    }
    let names = PLOTTED.map(|(name, ..)| name.to_owned());
    Ok(std::fs::write(path, plot::svg("sessions in the store", &names, &panels))?)
}

fn is_right(result: &SessionResult, truth: &[Plans]) -> bool {
    is_same(&result.plan, &truth[result.at.0].plans[result.at.1])
}

fn fresh(arm: &str, embedder: &Arc<dyn Embedder>) -> Result<Box<dyn Memory>> {
    let (embedder, index) = (embedder.clone(), Default::default());
    Ok(match arm {
        "oracle state" => Box::new(Oracle::default()),
        "our state" => Box::new(Ours(tempfile::tempdir()?)),
        "top-k" => Box::new(TopK { embedder, index, chunks: Vec::new() }),
        history => Box::new(History { opening: history == "full history", turns: Vec::new() }),
    })
}

fn language_model(name: &str, trips: &[Trip], tables: &Tables, truth: &[Plans]) -> Result<()> {
    let (model, started) = (memory::language_model(name)?, Instant::now());
    let (mut groups, mut members, mut count) = (0, 0, 0);
    for (trip, truth) in trips.iter().zip(truth) {
        let plans = full_history::plans(&*model, trip, tables)?;
        let right = plans.iter().zip(&truth.plans).filter(|(a, b)| is_same(a, b)).count();
        groups += usize::from(right == plans.len());
        (members, count) = (members + right, count + plans.len());
    }
    let (all, seconds) = (trips.len(), started.elapsed().as_secs_f64() / count as f64);
    println!("{name}: {groups}/{all} groups, {members}/{count} members, {seconds:.1} s a session");
    Ok(())
}
