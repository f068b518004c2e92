//! A model of Qwen3-0.6B's shape, with random weights, against transformers and llama.cpp.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use nearlore_model::{Control, Error, InstructionSet, Models, Prompt, Scope};

use super::Args;
use super::contestant::Contestant;

/// The lengths at which logits are compared. The last step is a single token.
const LENGTHS: [usize; 4] = [64, 2048, 2303, 2304];

#[derive(serde::Deserialize)]
struct Reference {
    logits: Vec<Vec<f32>>,
}

pub fn compare(
    args: &Args,
    instructions: InstructionSet,
    python: &Path,
    peer: &Path,
) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (published, list) = (folder.path().join("published"), folder.path().join("tokens.json"));
    let run = |script: &str, input: Stdio| {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join(script);
        let output = Command::new(python).args([&script, &published]).stdin(input).output();
        let output = output.with_context(|| format!("cannot run {}", python.display()))?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(output.stdout)
    };
    run("src/engine/qwen3.py", Stdio::null())?;
    let models = Models::new(folder.path().join("models"));
    let file = models.pull(published.to_str().context("the path is not Unicode")?)?;
    let file = file.to_str().context("the path is not Unicode")?;

    let tokens: Vec<u32> = (0..LENGTHS[3] as u32).map(|at| (at * at * 31 + 7) % 151_643).collect();
    let starts = [0].into_iter().chain(LENGTHS);
    let pieces: Vec<&[u32]> = starts.zip(LENGTHS).map(|(start, end)| &tokens[start..end]).collect();
    fs::write(&list, serde_json::to_vec(&pieces)?)?;
    let reference = run("../model/tests/transformers/logits.py", File::open(&list)?.into())?;
    let reference: Reference = serde_json::from_slice(&reference)?;

    let mut ours = args.our_contestant(instructions, file)?;
    let (threads, context) = (args.threads.to_string(), tokens.len().to_string());
    let mut theirs = Contestant::start(peer, &[file, &threads, "flash", "in-turn", &context])?;
    println!(
        "| cosine of the logits after | nearlore, transformers | llama.cpp, transformers | nearlore, llama.cpp |"
    );
    println!("{}|", "| --- ".repeat(4));
    for ((piece, expected), length) in pieces.iter().zip(&reference.logits).zip(LENGTHS) {
        let (a, b) = (logits_after(&mut ours, piece)?, logits_after(&mut theirs, piece)?);
        let [x, y, z] = [cosine(&a, expected), cosine(&b, expected), cosine(&a, &b)];
        println!("| {length} tokens | {x:.5} | {y:.5} | {z:.5} |");
    }
    let cap = lowest_cap(&models, file, tokens.len())? as f64 / f64::from(1 << 20);
    println!(
        "\nPeak memory: {:.0} MiB. The lowest cap that admits the prompt: {cap:.0} MiB.",
        ours.peak_mebibytes()?
    );
    Ok(())
}

fn logits_after(contestant: &mut Contestant, tokens: &[u32]) -> Result<Vec<f32>> {
    contestant.ask("read", tokens)?;
    Ok(contestant
        .ask("logits", &[])?
        .split_whitespace()
        .map(str::parse)
        .collect::<Result<_, _>>()?)
}

fn cosine(a: &[f32], b: &[f32]) -> f64 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum::<f64>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

/// In bytes, from the refusals to load the model and then to read about so many tokens.
fn lowest_cap(models: &Models, file: &str, tokens: usize) -> Result<u64> {
    // Each digit is a token.
    let prompt = Prompt::new(Scope::new("")).user("0".repeat(tokens));
    (0..2).try_fold(0, |cap, _| {
        let model = models.clone().memory_cap(cap).language_model(file);
        match model.and_then(|model| model.hidden_state(&prompt, &Control::default())) {
            Err(Error::OverMemoryCap { needed, .. }) => Ok(needed),
            other => bail!("the cap was not enforced: {:?}", other.err()),
        }
    })
}
