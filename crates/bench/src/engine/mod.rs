//! `nearlore-bench engine`: the language model against llama.cpp, and the embedder against stock
//! candle, side by side in one run.

mod adapter;
mod contestant;
mod embedder;
mod qwen3;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nearlore_model::{
    Control, Error, Grammar, InstructionSet, Interrupt, Models, Prompt, Quantization, Request,
    Scope,
};

use contestant::Contestant;

/// The text that is read, scored, and used for perplexity.
const TEXT: &str = include_str!("text.txt");

/// llama.cpp's choices of attention and of scoring. Each figure is that of its best.
const PEER_SETTINGS: [[&str; 2]; 3] =
    [["flash", "together"], ["plain", "together"], ["flash", "in-turn"]];

/// As small as the race allows, so that llama.cpp holds no memory that it does not need.
const PEER_CONTEXT: &str = "768";

#[derive(clap::Args)]
pub struct Args {
    /// llama.cpp's include/ and lib/, as `.ci/build-llama-cpp` prints; without it, that part is left out
    #[arg(long, value_name = "DIR")]
    llama_cpp: Option<PathBuf>,
    /// Measure only the model's speed with the reader's adapter and without
    #[arg(long, conflicts_with = "llama_cpp")]
    adapter_cost: bool,
    /// Only compare a generated Qwen 3's logits, using this Python, which has torch and transformers
    #[arg(long, value_name = "PYTHON", requires = "llama_cpp")]
    qwen3: Option<PathBuf>,
    /// The language model, which is measured at each quantization; or a GGUF file, which is only raced
    #[arg(long, default_value = Models::DEFAULT_LANGUAGE_MODEL)]
    model: String,
    /// Threads for every contestant
    #[arg(long, default_value_t = 2)]
    threads: usize,
    /// Turns for each contestant; its best counts, since other work can only slow it
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Our vector instructions, such as avx2 [default: the fastest here]
    #[arg(long, value_name = "NAME")]
    instructions: Option<String>,
    /// Only obey commands for the model, as a contestant
    #[arg(long, hide = true)]
    contestant: bool,
}

impl Args {
    fn our_contestant(&self, instructions: InstructionSet, file: &str) -> Result<Contestant> {
        let (threads, name) = (self.threads.to_string(), instructions.name());
        let arguments = [
            "engine",
            "--contestant",
            "--model",
            file,
            "--threads",
            &threads,
            "--instructions",
            name,
        ];
        Contestant::start(&std::env::current_exe()?, &arguments)
    }
}

pub fn run(args: Args) -> Result<()> {
    let wanted =
        |set: &InstructionSet| args.instructions.as_ref().is_none_or(|name| name == set.name());
    let instructions = InstructionSet::available().into_iter().find(wanted);
    let instructions = instructions.context("this processor lacks those instructions")?;
    let models =
        Models::new(Models::default_folder()).threads(args.threads).instructions(instructions);
    if args.contestant {
        return contestant::serve(models.probe(&args.model)?);
    }

    let model = if args.qwen3.is_some() { "Qwen 3" } else { &args.model };
    println!("{model}, {} threads, {}\n", args.threads, instructions.name());
    if args.adapter_cost {
        return adapter::compare(&models, &args.model, args.rounds);
    }
    if let Some(llama_cpp) = &args.llama_cpp {
        let folder = tempfile::tempdir()?;
        let peer = contestant::compile_peer(llama_cpp, folder.path())?;
        if let Some(python) = &args.qwen3 {
            return qwen3::compare(&args, instructions, python, &peer);
        }
        println!("| file | measure | nearlore | llama.cpp | ratio |\n{}|", "| --- ".repeat(5));
        if let Some(name) = args.model.strip_suffix(".gguf") {
            let name = name.rsplit(std::path::is_separator).next().unwrap_or(name);
            return race(&args, &models, instructions, &peer, &args.model, name);
        }
        for quantization in Quantization::ALL {
            let model = format!("{}:{quantization}", args.model);
            race(&args, &models, instructions, &peer, &model, &quantization.to_string())?;
        }
        println!();
    }
    embedder::compare(&models, args.threads, args.rounds)?;
    let slowest = slowest_stop(&models, &args.model)?;
    println!("\nSlowest stop after an interrupt: {} ms", slowest.as_millis());
    Ok(())
}

fn race(
    args: &Args,
    models: &Models,
    instructions: InstructionSet,
    peer: &Path,
    model: &str,
    label: &str,
) -> Result<()> {
    let file = models.pull(model)?;
    let file = file.to_str().context("the model's path is not Unicode")?;
    let (tokens, threads) = (models.probe(file)?.tokenize(TEXT)?, args.threads.to_string());

    let mut contestants = vec![args.our_contestant(instructions, file)?];
    for [attention, scoring] in PEER_SETTINGS {
        contestants
            .push(Contestant::start(peer, &[file, &threads, attention, scoring, PEER_CONTEXT])?);
    }
    // Taking turns spreads a noisy machine's bad moments over everyone.
    let mut speeds = vec![[0.0_f64; 4]; contestants.len()];
    for _ in 0..args.rounds {
        for (contestant, best) in contestants.iter_mut().zip(&mut speeds) {
            for (best, speed) in best.iter_mut().zip(turn(contestant, &tokens)?) {
                *best = best.max(speed);
            }
        }
    }

    let row = |measure: &str, ours: f64, theirs: f64, decimals: usize| {
        println!(
            "| {label} | {measure} | {ours:.decimals$} | {theirs:.decimals$} | {:.3} |",
            ours / theirs
        );
    };
    for (index, measure) in MEASURES.into_iter().enumerate() {
        let theirs = speeds[1..].iter().map(|speeds| speeds[index]).fold(0.0, f64::max);
        row(measure, speeds[0][index], theirs, 1);
    }
    // Before perplexity, for which llama.cpp would keep every position's logits.
    let peaks: Vec<f64> =
        contestants.iter().map(Contestant::peak_mebibytes).collect::<Result<_>>()?;
    row("peak memory, MiB", peaks[0], peaks[1..].iter().copied().fold(f64::MAX, f64::min), 0);
    let size = std::fs::metadata(file)?.len() as f64 / f64::from(1 << 20);
    row("peak memory against the file's size, MiB", peaks[0], size, 0);
    let measure = format!("perplexity, {} tokens", tokens.len());
    row(
        &measure,
        perplexity(&mut contestants[0], &tokens)?,
        perplexity(&mut contestants[1], &tokens)?,
        3,
    );
    Ok(())
}

/// What [`turn`] returns, in tokens a second.
const MEASURES: [&str; 4] =
    ["read 512", "generate 64 after 64", "generate 64 after 512", "score 10 × 12 after 512"];

fn turn(contestant: &mut Contestant, tokens: &[u32]) -> Result<[f64; 4]> {
    contestant.ask("clear", &[])?;
    contestant.ask("read", &tokens[..64])?;
    let early = 64.0 / contestant.time("generate", &[64])?;
    contestant.ask("clear", &[])?;
    let read = 512.0 / contestant.time("read", &tokens[..512])?;
    let score = 120.0 / contestant.time("score", &[&[12], &tokens[..120]].concat())?;
    let late = 64.0 / contestant.time("generate", &[64])?;
    Ok([read, early, late, score])
}

fn perplexity(contestant: &mut Contestant, tokens: &[u32]) -> Result<f64> {
    let (first, rest) = tokens.split_at(1);
    contestant.ask("clear", &[])?;
    contestant.ask("read", first)?;
    let total: f64 =
        contestant.ask("score", &[&[rest.len() as u32], rest].concat())?.trim().parse()?;
    Ok((-total / rest.len() as f64).exp())
}

/// Interrupts calls at many moments while they load, read, write under a grammar, and score.
fn slowest_stop(models: &Models, name: &str) -> Result<Duration> {
    let model = models.language_model(name)?;
    let mut slowest = Duration::ZERO;
    for attempt in 0..36 {
        let interrupt = Interrupt::default();
        let control = Control::default().interrupted_by(interrupt.clone());
        let prompt = Prompt::new(Scope::new(attempt.to_string()));
        let digits = Grammar::Regex("[0-9]{999}".into());
        let call = || match attempt % 3 {
            0 => model
                .generate(&Request::new(prompt.user("Count."), 999).grammar(digits), &control)
                .map(drop),
            1 => model.score(&prompt.user(TEXT.repeat(10)), &["Yes"], &control).map(drop),
            _ => model.score(&prompt.user("Go on."), &[TEXT; 10], &control).map(drop),
        };
        if attempt % 3 == 0 {
            model.unload();
        }
        let raise_at = Instant::now() + Duration::from_millis(attempt * attempt / 2);
        let result = std::thread::scope(|threads| {
            threads.spawn(|| {
                std::thread::sleep(raise_at.saturating_duration_since(Instant::now()));
                interrupt.raise();
            });
            call()
        });
        slowest = slowest.max(raise_at.elapsed());
        ensure!(
            matches!(result, Err(Error::Interrupted)),
            "a call was not interrupted: {result:?}"
        );
    }
    Ok(slowest)
}
