//! `nearlore-bench stated`: the reader as it ships, beside the grammar alone.
//!
//! The folder holds `laps/`, `redial/`, `persona.csv` and `requests.csv`. The test cases are on
//! subjects that the training messages avoid. Of them, the reader gets 56 of 60 changes of mind, 58
//! of 60 that state nothing, and 10 of 16 with several statements; the grammar alone gets 7, 60 and
//! none. A PersonaChat sentence is right if some belief holds its value, with the right sign. The
//! requests are evenly spaced among the intents that training leaves out.

mod agreement;
pub mod backlog;
mod cache;
mod cases;
mod intercepted;
mod laps;
mod server;
mod speed;
mod talk;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use nearlore_device::{Device, Reader};
use nearlore_model::{Adapter, Embedder, LanguageModel, Models};

use self::cache::cached;
use self::cases::Case;
use crate::stats::Estimate;

const AMPLE: Duration = Duration::from_secs(3600);

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds laps/, persona.csv and requests.csv
    folder: PathBuf,
    /// What to measure
    #[arg(long, value_delimiter = ',', default_value = "test,persona,requests,laps")]
    sets: Vec<Set>,
    #[arg(long, default_value = "smollm2-360m:q4_0")]
    model: String,
    #[arg(long, default_value_t = 2)]
    threads: usize,
    /// An adapter in place of the shipped one
    #[arg(long)]
    adapter: Option<PathBuf>,
    /// Thresholds to compare. The model answers each prompt once
    #[arg(long, value_delimiter = ',', default_values_t = [Reader::THRESHOLD])]
    thresholds: Vec<f32>,
    /// Take about this many cases or sessions of each set, evenly spaced
    #[arg(long)]
    limit: Option<usize>,
    /// Print each case that the reader gets wrong
    #[arg(long)]
    errors: bool,
    /// Keep the model's answers in this file between runs
    #[arg(long)]
    cache: Option<PathBuf>,
    /// llama.cpp's server, for the set `agreement`
    #[arg(long, default_value = "llama-server")]
    llama_server: PathBuf,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Set {
    /// Our messages for choosing a threshold and reading errors
    Dev,
    /// Our messages for measuring only
    Test,
    Persona,
    /// Requests of the intents that training leaves out
    Requests,
    /// The validation part of LAPS
    Laps,
    /// Its training part, for reading errors
    LapsTrain,
    /// The time and memory for a message of 25 words
    Speed,
    /// Whether llama.cpp gives the same answers with the file in --adapter
    Agreement,
}

struct Bench {
    args: Args,
    models: Models,
    model: Arc<dyn LanguageModel>,
    embedder: Arc<dyn Embedder>,
    reader: Reader,
}

pub fn run(args: Args) -> Result<()> {
    let models = Models::new(Models::default_folder()).threads(args.threads);
    let model = cached(models.language_model(&args.model)?, args.cache.as_deref())?;
    let adapter = args.adapter.as_ref().map(Adapter::open).transpose()?;
    let bench = Bench {
        model: Arc::new(model),
        embedder: models.embedder(Models::DEFAULT_EMBEDDER)?,
        reader: adapter.map_or_else(Reader::default, Reader::adapter),
        models,
        args,
    };
    let folder = &bench.args.folder;
    for &set in &bench.args.sets {
        println!("\n{set:?}\n");
        match set {
            Set::Dev => bench.judge(cases::written(cases::DEV)?)?,
            Set::Test => bench.judge(cases::written(cases::TEST)?)?,
            Set::Persona => bench.judge(cases::persona(folder)?)?,
            Set::Requests => bench.judge(cases::requests(folder)?)?,
            Set::Laps => talk::run(&bench, bench.sample(laps::load(folder, "val")?))?,
            Set::LapsTrain => talk::run(&bench, bench.sample(laps::load(folder, "train")?))?,
            Set::Speed => speed::run(&bench)?,
            Set::Agreement => agreement::run(&bench)?,
        }
    }
    Ok(())
}

impl Bench {
    /// Each reader to compare, by name.
    fn readers(&self) -> Vec<(String, Reader)> {
        let at = |&it: &f32| (format!("reader at {it}"), self.reader.clone().threshold(it));
        let grammar = ("grammar".to_owned(), Reader::off());
        [grammar].into_iter().chain(self.args.thresholds.iter().map(at)).collect()
    }

    fn device(&self, model: Arc<dyn LanguageModel>, reader: &Reader) -> Result<Device> {
        let builder = Device::builder().model(model).embedder(self.embedder.clone());
        Ok(builder.reader(reader.clone()).open_in_memory()?)
    }

    fn sample<T>(&self, all: Vec<T>) -> Vec<T> {
        let step = self.args.limit.map_or(1, |limit| all.len() / limit.max(1));
        all.into_iter().step_by(step.max(1)).collect()
    }

    /// Tells each case to a new device, and prints the share that are right, in all and by group.
    fn judge(&self, cases: Vec<Case>) -> Result<()> {
        let cases = self.sample(cases);
        for (name, reader) in self.readers() {
            let mut results = Vec::new();
            for case in &cases {
                let device = self.device(self.model.clone(), &reader)?;
                let is_right = case.is_right(&device)?;
                if !is_right && self.args.errors && reader != Reader::off() {
                    let held: Vec<_> = device.beliefs()?.iter().map(|it| it.statement()).collect();
                    println!("  {}\n      {held:?}", case.line);
                }
                results.push((case.group.as_str(), is_right));
            }
            let share = Estimate::of(results.iter().map(|&(_, is_right)| f64::from(is_right)));
            let right = |all: &[(&str, bool)]| all.iter().filter(|it| it.1).count();
            print!("{name}: {} of {}, {share}", right(&results), results.len());
            for group in results.chunk_by(|a, b| a.0 == b.0).filter(|it| !it[0].0.is_empty()) {
                print!("; {} {}/{}", group[0].0, right(group), group.len());
            }
            println!();
        }
        Ok(())
    }
}
