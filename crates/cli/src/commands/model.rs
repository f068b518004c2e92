//! `nearlore model`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use nearlore_model::{InstructionSet, Manifest, Models, Quantization};
use serde_json::{Value, json};

use crate::{Context, output};

// The fields are not called `model`, which is the name of an option that every command takes.
#[derive(clap::Subcommand)]
pub enum Command {
    /// List the models known by name, and which of them are here
    List,
    /// Download and convert models, so that later commands work offline
    Pull {
        /// Names or manifests, each with :q4_0 for a smaller file
        #[arg(value_name = "NAME", default_values = [Models::DEFAULT_LANGUAGE_MODEL, Models::DEFAULT_EMBEDDER])]
        names: Vec<String>,
    },
    /// Write a model as the one GGUF file that an app ships
    Quantize {
        /// A name, a manifest or a folder of safetensors, with :q4_0 for a smaller file
        name: String,
        /// The file to write
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Measure a language model on this machine, in tokens a second
    Bench {
        /// A GGUF file or a name
        #[arg(default_value = Models::DEFAULT_LANGUAGE_MODEL)]
        file: String,
    },
}

pub fn run(command: Command, context: &Context) -> Result<()> {
    let models = context.models();
    match command {
        Command::List => {
            let described = Manifest::built_in().iter().map(|manifest| describe(manifest, &models));
            print_all(context, described.collect())
        }
        Command::Pull { names } => {
            let pulled = names.iter().map(|name| describe_file(name, &models.pull(name)?));
            print_all(context, pulled.collect::<Result<_>>()?)
        }
        Command::Quantize { name, out } => {
            models.quantize(&name, &out)?;
            let (json, line) = describe_file(&name, &out)?;
            context.print(json, [line])
        }
        Command::Bench { file } => {
            let mut probe = models.probe(&file)?;
            output::note("measuring…");
            let (speed, instructions) = (probe.speed()?, InstructionSet::best().name());
            let (read, generate) = (speed.read_512, speed.generate_64);
            context.print(
                json!({"read_512": read, "generate_64": generate, "instructions": instructions}),
                [format!(
                    "Reads {read:.0} and writes {generate:.1} tokens a second ({instructions})."
                )],
            )
        }
    }
}

fn print_all(context: &Context, results: Vec<(Value, String)>) -> Result<()> {
    let (json, lines): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    context.print(json, lines)
}

fn describe(manifest: &Manifest, models: &Models) -> (Value, String) {
    let Manifest { name, kind, summary, licence, repository, revision, untried, .. } = manifest;
    let here = Quantization::ALL.into_iter().filter(|&it| models.cached(manifest, it).is_some());
    let here: Vec<String> = here.map(|quantization| quantization.to_string()).collect();
    let state = if here.is_empty() { "not here".into() } else { here.join(", ") };
    let json = json!({
        "name": name, "kind": kind, "summary": summary, "licence": licence,
        "repository": repository, "revision": revision, "untried": untried, "here": here,
    });
    (json, format!("{name:18}{state:12}{summary}{}", if *untried { " (untried)" } else { "" }))
}

fn describe_file(name: &str, file: &Path) -> Result<(Value, String)> {
    let bytes = std::fs::metadata(file)?.len();
    let json = json!({"name": name, "file": file.to_string_lossy(), "bytes": bytes});
    Ok((json, format!("{name}: {} ({} MB)", file.display(), bytes.div_ceil(1_000_000))))
}
