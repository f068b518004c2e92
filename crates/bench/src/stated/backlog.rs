//! `nearlore-bench backlog`: how fast `maintain` reads a history of real messages, beside an
//! earlier release and llama.cpp's server. They take turns, since a machine's speed drifts.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nearlore_device::{Archive, Device, Draft, Event, Source, Timestamp};
use nearlore_model::{Control, LanguageModel, Models, Reply, Request};

use super::intercepted::Intercepted;
use super::laps;
use super::server::Server;

/// The budget of each call to `maintain`. The earlier release gets twice as much.
const TURN: Duration = Duration::from_secs(30);
const USER: &str = "default";

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds laps/ and requests.csv
    folder: PathBuf,
    #[arg(long, default_value_t = 500)]
    messages: usize,
    #[arg(long, default_value = Models::DEFAULT_LANGUAGE_MODEL)]
    model: String,
    #[arg(long, default_value_t = 2)]
    threads: usize,
    /// An earlier `nearlore` binary, which reads the same history
    #[arg(long)]
    baseline: Option<PathBuf>,
    /// llama.cpp's server, which is given the reader's requests all at once
    #[arg(long)]
    llama_server: Option<PathBuf>,
    /// The numbers of parallel slots to try in the server
    #[arg(long, value_delimiter = ',', default_value = "8")]
    slots: Vec<usize>,
    /// Also give the engine those requests all at once, and one at a time
    #[arg(long)]
    engine: bool,
}

/// Something else that answers the reader's requests.
struct Rival {
    name: String,
    answer: Box<Answer>,
    time: Duration,
    same: usize,
}

type Answer = dyn Fn(&[Request]) -> Result<Vec<Reply>>;

pub fn run(args: Args) -> Result<()> {
    let (folder, models) =
        (tempfile::tempdir()?, Models::new(Models::default_folder()).threads(args.threads));
    let (home, export) = (folder.path().join("baseline"), folder.path().join("history.jsonl"));
    let open = || Device::builder().open(folder.path(), USER);
    record_history(&open()?, &args.folder, args.messages)?;
    std::fs::write(&export, open()?.export()?)?;
    let baseline = |model: &str, arguments: &[&str]| {
        let mut command = Command::new(args.baseline.as_ref().context("there is no baseline")?);
        command.arg("--home").arg(&home).args(["--model", model]);
        let output =
            command.args(["--threads", &args.threads.to_string()]).args(arguments).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    };
    if args.baseline.is_some() {
        baseline("none", &["import", export.to_str().context("the folder's name is not text")?])?;
    }

    let mut rivals = rivals(&args, &models)?;
    let (mut ours, mut theirs, mut requests) = (Duration::ZERO, Duration::ZERO, 0);
    let (mut is_ours_done, mut is_theirs_done) = (false, args.baseline.is_none());
    while !(is_ours_done && is_theirs_done) {
        if !is_ours_done {
            // The models are loaded in each turn, as the baseline's are.
            let (start, model) = (Instant::now(), models.language_model(&args.model)?);
            let (sender, answered) = mpsc::channel();
            let answer = move |model: &dyn LanguageModel, asked: &[Request], control: &Control| {
                let replies = model.generate_batch(asked, control)?;
                asked.iter().cloned().zip(replies.clone()).for_each(|pair| _ = sender.send(pair));
                Ok(replies)
            };
            let builder = Device::builder().model(Arc::new(Intercepted { model, answer }));
            let builder = builder.embedder(models.embedder(Models::DEFAULT_EMBEDDER)?);
            let done = builder.open(folder.path(), USER)?.maintain(TURN)?;
            ensure!(done.warnings.is_empty(), "{:?}", done.warnings);
            (ours, is_ours_done) = (ours + start.elapsed(), done.unread == 0);

            let (asked, replies): (Vec<_>, Vec<_>) = answered.try_iter().unzip();
            requests += asked.len();
            for rival in &mut rivals {
                let (start, answers) = (Instant::now(), (rival.answer)(&asked)?);
                rival.time += start.elapsed();
                rival.same +=
                    answers.iter().zip(&replies).filter(|(a, b)| a.text == b.text).count();
            }
        }
        if !is_theirs_done {
            let (start, budget) = (Instant::now(), format!("{}s", 2 * TURN.as_secs()));
            let done = baseline(&args.model, &["--json", "maintain", "--budget", &budget])?;
            theirs += start.elapsed();
            is_theirs_done = serde_json::from_str::<serde_json::Value>(&done)?["unread"] == 0;
        }
    }

    let row = |name: &str, time: Duration, same: String| {
        let (seconds, ratio) = (time.as_secs_f64(), time.div_duration_f64(ours));
        let rate = args.messages as f64 / seconds;
        println!("| {name} | {seconds:.1} | {rate:.2} | {ratio:.2} | {same} |");
    };
    crate::memory::heading("reader | seconds | messages a second | times as long | the same");
    row("maintain", ours, String::new());
    if args.baseline.is_some() {
        let copy = Device::builder().open_in_memory()?;
        copy.merge(Archive::from_export(&baseline("none", &["export"])?)?)?;
        let same = same_readings(&open()?.events()?, &copy.events()?);
        row("the baseline's maintain", theirs, format!("{same} of {} readings", args.messages));
    }
    for Rival { name, time, same, .. } in rivals {
        row(&name, time, format!("{same} of {requests} answers"));
    }
    Ok(())
}

/// One person's history of `count` messages: a session of LAPS with the assistant's turns, then as
/// many requests, and so on. Both are spread evenly over their sets.
fn record_history(device: &Device, folder: &Path, count: usize) -> Result<()> {
    let mut rows = csv::Reader::from_path(folder.join("requests.csv"))?;
    let requests: Vec<(String, String)> = rows.deserialize().collect::<Result<_, _>>()?;
    let sessions = laps::load(folder, "val")?;
    // The strides are primes, so that none is taken twice.
    let mut requests = requests.iter().cycle().step_by(6007).map(|(text, _)| ("", &**text));
    let mut turns = Vec::new();
    for session in sessions.iter().cycle().step_by(53).take(sessions.len()) {
        turns.extend(session.turns.iter().map(|turn| (&*turn.previous, &*turn.text)));
        turns.extend(requests.by_ref().take(session.turns.len()));
    }
    ensure!(turns.len() >= count, "there are only {} messages", turns.len());
    for (at, (previous, text)) in (1_760_000_000_000..).step_by(60_000).zip(&turns[..count]) {
        if !previous.is_empty() {
            device.record(Draft::said(*previous).source(Source::Assistant).at(Timestamp(at)))?;
        }
        device.record(Draft::said(*text).at(Timestamp(at + 30_000)))?;
    }
    Ok(())
}

fn same_readings(ours: &[Event], theirs: &[Event]) -> usize {
    let is_same = |event: &&Event| {
        theirs.iter().any(|other| other.id == event.id && other.claims() == event.claims())
    };
    ours.iter().filter(|event| event.words().is_some()).filter(is_same).count()
}

fn rivals(args: &Args, models: &Models) -> Result<Vec<Rival>> {
    let mut rivals = Vec::new();
    let mut add = |name: String, answer: Box<Answer>| {
        rivals.push(Rival { name, answer, time: Duration::ZERO, same: 0 });
    };
    let open = || models.language_model(&args.model);
    if args.engine {
        let (together, singly) = (open()?, open()?);
        let together =
            move |all: &[Request]| Ok(together.generate_batch(all, &Control::default())?);
        let singly = move |all: &[Request]| {
            all.iter().map(|it| Ok(singly.generate(it, &Control::default())?)).collect()
        };
        add("the engine, all at once".into(), Box::new(together));
        add("the engine, one at a time".into(), Box::new(singly));
    }
    if let Some(program) = &args.llama_server {
        let adapter = open()?.reader_adapter().context("no adapter ships for this model")?;
        for &slots in &args.slots {
            let file = models.pull(&args.model)?;
            let server = Server::start(program, &file, &adapter, args.threads, slots)?;
            add(format!("llama.cpp, {slots} slots"), Box::new(move |all| server.answer(all)));
        }
    }
    Ok(rivals)
}
