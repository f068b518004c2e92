//! `nearlore-bench rerank`: what the language model's opinion adds, and what it costs.
//!
//! It takes 200 uniform cases of each set, with no instruction. With an earlier ranker, reranking
//! changed the hit rate by -0.015 on movies and retail and +0.030 on games, each ±0.045, and the
//! model's order alone was far worse than the ranker's.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nearlore_device::{CauseKind, Device, Recommendation, Request};
use nearlore_model::Models;

use super::{heading, language_model};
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
    heading("set | HR@1 | reranked | paired gain | the model alone | seconds a case");
    for folder in &args.folders {
        let ((dataset, catalog), answers) = (data::load(folder)?, data::answers(folder)?);
        let users: HashMap<_, _> =
            dataset.users.iter().map(|user| (&user.name, &user.events)).collect();
        let mut results: [Vec<f64>; 4] = Default::default();
        let uniform = dataset.cases.iter().filter(|case| case.name.starts_with("uniform"));
        for case in uniform.take(args.cases) {
            // Maintained without the model, whose wording of the profile would double the time.
            let home = tempfile::tempdir()?;
            let builder = Device::builder().catalog(catalog.clone());
            let device = builder.clone().open(&home, "user")?;
            device.import(users.get(&case.user).map_or(Vec::new(), |events| events.to_vec()))?;
            device.maintain(Duration::MAX)?;
            drop(device);
            let device = builder.model(model.clone()).open(&home, "user")?;
            let request = Request::top(10).among(case.candidates.clone().context("no candidates")?);
            let started = Instant::now();
            let reranked = device.rerank(&request, Duration::MAX)?;
            let seconds = started.elapsed().as_secs_f64();
            ensure!(reranked.warning.is_none(), "{:?}", reranked.warning);

            let opinion = |item: &Recommendation| {
                let cause = item.causes.iter().find(|cause| cause.kind == CauseKind::Model);
                cause.map_or(0.0, |cause| cause.contribution)
            };
            let favourite = reranked.items.iter().max_by(|a, b| opinion(a).total_cmp(&opinion(b)));
            let answer = answers.get(&case.name).map(String::as_str);
            let hit = |best: Option<&Recommendation>| {
                f64::from(best.map(|it| it.item.as_str()) == answer)
            };
            let plain = device.recommend(&request)?;
            let row = [hit(plain.first()), hit(reranked.items.first()), hit(favourite), seconds];
            results.iter_mut().zip(row).for_each(|(all, one)| all.push(one));
        }
        let gain = Estimate::paired(&results[1], &results[0]);
        let [plain, reranked, alone, seconds] = results.map(Estimate::of);
        let name = data::name(folder);
        println!("| {name} | {plain} | {reranked} | {gain:+} | {alone} | {seconds} |");
    }
    Ok(())
}
