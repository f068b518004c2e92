//! `nearlore-bench context`: how long `context` and `recall` take in a daemon with a long history.
//!
//! With 100,000 generated messages, the median and the 95th percentile were 26 and 33 ms for
//! `recall`, 27 and 36 ms for `context`, 34 and 43 ms in a project, and 2 ms with no message. The
//! daemon's first recall builds the index, which takes a second.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nearlore_daemon::{Client, Config, Home, Service};
use nearlore_device::api;
use rand::prelude::*;

use crate::daemon::Daemon;
use crate::memory::heading;

const WORDS: &str = "garden invoice river schedule kitchen server window travel budget recipe teacher \
    market engine letter bridge summer report dentist sister holiday printer concert bicycle meeting \
    insurance birthday station library weather doctor present contract dinner school flight hotel";
const SYLLABLES: [&str; 16] = [
    "ba", "do", "fi", "gu", "ka", "le", "mo", "ni", "pa", "re", "so", "ti", "vu", "wa", "yo", "ze",
];
/// The messages are ten minutes apart, and end in March 2026.
const LAST: i64 = 1_772_452_800_000;
const STEP: i64 = 600_000;
const PROJECTS: usize = 4;
const ROUNDS: usize = 101;

#[derive(clap::Args)]
pub struct Args {
    /// The `nearlore` binary
    #[arg(long)]
    binary: PathBuf,
    /// How many messages to generate. Each is embedded before anything is timed
    #[arg(long, default_value_t = 100_000)]
    messages: usize,
    /// How many facts, beside those of the messages
    #[arg(long, default_value_t = 500)]
    facts: usize,
    /// What the binary gets as `--model`; `none` leaves out the embedder too
    #[arg(long, default_value = "smollm2-135m")]
    model: String,
}

pub fn run(args: Args) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let home = Home::new(Some(folder.path().into()))?;
    // Reading this many messages would take days, so the grammar and the facts form the beliefs.
    std::fs::write(home.config_path(), "reader = \"none\"\nmaintain_after = \"1h\"")?;
    let mut serve = Command::new(&args.binary);
    serve.arg("--home").arg(home.folder()).args(["--model", &args.model]);
    serve.args(["serve", "--listen", "127.0.0.1:0"]).stdout(Stdio::piped());
    let mut daemon = Daemon(serve.spawn().context("cannot start the binary")?);
    BufReader::new(daemon.0.stdout.take().context("no output")?).read_line(&mut String::new())?;
    let config = Config::default();
    let client = Client::new(Service::new(home, config.clone(), config.models()), "default");
    let mut random = StdRng::seed_from_u64(1);
    fill(&client, &args, &mut random)?;
    while !client.call(&api::Maintain::default())?.finished {}
    let status = client.call(&api::Status {})?;
    println!("{} events and {} beliefs.\n", status.events, status.beliefs);

    heading("request | first, ms | median, ms | 95th percentile, ms");
    let at = Some(api::ZonedTime { at: api::Time(LAST), utc_offset: Some(0) });
    for (name, has_text, project) in [
        ("recall", true, None),
        ("context, no message", false, None),
        ("context", true, None),
        ("context, in a project", true, Some("project 1")),
    ] {
        let mut times = Vec::new();
        for _ in 0..ROUNDS {
            let question = format!(
                "What did I say about the {} and {}?",
                word(&mut random),
                word(&mut random)
            );
            let (project, started) = (project.map(str::to_owned), Instant::now());
            let warnings = match name {
                "recall" => {
                    client
                        .call(&api::Recall { question, at, project, ..Default::default() })?
                        .warnings
                }
                _ => {
                    let text = has_text.then_some(question);
                    client.call(&api::Context { text, tokens: None, at, project })?.warnings
                }
            };
            times.push(started.elapsed().as_secs_f64() * 1e3);
            ensure!(warnings.is_empty(), "{}", warnings[0]);
        }
        let first = times[0];
        times.sort_by(f64::total_cmp);
        let [median, slow] = [50, 95].map(|percent| times[ROUNDS * percent / 100]);
        println!("| {name} | {first:.1} | {median:.1} | {slow:.1} |");
    }
    Ok(())
}

/// Half of the messages are the assistant's, and every other thousand belongs to a project.
fn fill(client: &Client, args: &Args, random: &mut StdRng) -> Result<()> {
    let numbers = Vec::from_iter(0..args.messages);
    for (batch, numbers) in numbers.chunks(1000).enumerate() {
        let message = |&number: &usize| {
            let [a, b, c, d, e] = [(); 5].map(|()| word(random));
            let text = match number % 200 {
                0 => format!("I love {a}."),
                2 => format!("The {a} for the {b} is next Thursday."),
                _ => format!(
                    "We talked about the {a} and the {b}, and then the {c} with {d} for {e}."
                ),
            };
            let at = Some(api::Time(LAST - (args.messages - number) as i64 * STEP).into());
            let source = Some([api::Source::User, api::Source::Assistant][number % 2]);
            api::Message { id: number.to_string(), text, at, source }
        };
        let messages = numbers.iter().map(message).collect();
        let project = (batch % 2 == 1).then(|| format!("project {}", batch / 2 % PROJECTS));
        client.call(&api::RecordMessages { messages, project, ..Default::default() })?;
    }
    for number in 0..args.facts {
        let (who, value) = (format!("Anna{}", number % 40), word(random));
        let (attribute, about) = match number {
            0..10 => ("instruction", None),
            10..15 => ("allergic", None),
            _ => ("owns", (number % 2 == 0).then(|| who.clone())),
        };
        let text = format!("About {who}, and the {value}");
        let facts =
            vec![api::Fact { attribute: attribute.into(), value, about, ..Default::default() }];
        let at = Some(api::ZonedTime { at: api::Time(LAST), utc_offset: Some(0) });
        client.call(&api::Tell { text, facts, at, ..Default::default() })?;
    }
    Ok(())
}

/// One of a few common words, or of 65,536 rare ones.
fn word(random: &mut StdRng) -> String {
    let common = WORDS.split_whitespace().choose(random).filter(|_| random.random_bool(0.5));
    let rare = || (0..4).map(|_| SYLLABLES[random.random_range(0..SYLLABLES.len())]).collect();
    common.map_or_else(rare, str::to_owned)
}
