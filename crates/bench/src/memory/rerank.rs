//! `nearlore-bench rerank`: what the language model's opinion adds, and what it costs.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nearlore_device::{CauseKind, Device, Recommendation, Request};
use nearlore_model::Models;

use super::language_model;
use crate::data;
use crate::stats::Estimate;

#[derive(clap::Args)]
pub struct Args {
    /// Ranking folders
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// How many of each folder's uniform cases
    #[arg(long, default_value_t = 200)]
    cases: usize,
    /// The model that reranks
    #[arg(long, default_value = Models::DEFAULT_LANGUAGE_MODEL)]
    model: String,
}

pub fn run(args: Args) -> Result<()> {
    let model = language_model(&args.model)?;
    println!(
        "| set | HR@1 | reranked | paired gain | the model alone | seconds a case |\n{}|",
        "| --- ".repeat(6)
    );
    for folder in &args.folders {
        let ((dataset, catalog), answers) = (data::load(folder)?, data::answers(folder)?);
        let users: HashMap<_, _> =
            dataset.users.iter().map(|user| (&user.name, &user.events)).collect();
        let mut results: [Vec<f64>; 4] = Default::default();
        for case in
            dataset.cases.iter().filter(|case| case.name.starts_with("uniform")).take(args.cases)
        {
            // Maintained without the model, whose wording of the profile would double the time.
            let (builder, home) =
                (Device::builder().catalog(catalog.clone()), tempfile::tempdir()?);
            let device = builder.clone().open(&home, "user")?;
            device
                .import(users.get(&case.user).map(|&events| events.clone()).unwrap_or_default())?;
            device.maintain(Duration::MAX)?;
            drop(device);
            let device = builder.model(model.clone()).open(&home, "user")?;
            let request = Request::top(10).among(case.candidates.clone().context("no candidates")?);
            let started = Instant::now();
            let reranked = device.rerank(&request, Duration::MAX)?;
            let seconds = started.elapsed().as_secs_f64();
            ensure!(reranked.setback.is_none(), "{:?}", reranked.setback);

            let opinion = |item: &Recommendation| {
                item.causes
                    .iter()
                    .filter(|cause| cause.kind == CauseKind::Model)
                    .map(|cause| cause.contribution)
                    .sum::<f32>()
            };
            let favourite = reranked.items.iter().max_by(|a, b| opinion(a).total_cmp(&opinion(b)));
            let hit = |best: Option<&Recommendation>| {
                f64::from(
                    best.map(|best| best.item.as_str())
                        == answers.get(&case.name).map(String::as_str),
                )
            };
            let row = [
                hit(device.recommend(&request)?.first()),
                hit(reranked.items.first()),
                hit(favourite),
                seconds,
            ];
            results.iter_mut().zip(row).for_each(|(all, one)| all.push(one));
        }
        let gain = Estimate::paired(&results[1], &results[0]);
        let [plain, reranked, alone, seconds] = results.map(Estimate::of);
        println!(
            "| {} | {plain} | {reranked} | {gain:+} | {alone} | {seconds} |",
            data::name(folder)
        );
    }
    Ok(())
}
