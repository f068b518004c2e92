//! `nearlore-bench chats`: the time and memory that importing a large chat export takes. Needs Linux.
//!
//! It generates exports of 300 MB. These are the peaks:
//!
//! | export | messages | `import` | a command that loads it all | a daemon that imports it and starts to maintain it |
//! | --- | --- | --- | --- | --- |
//! | ChatGPT, nearly all text | 101,000 | 92 MB | 384 MB | 841 MB |
//! | Claude | 53,560 | 82 MB | 229 MB | 683 MB |

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rand::prelude::*;
use serde_json::{Value, json};

use crate::daemon::Daemon;
use crate::memory::heading;

const TURNS: usize = 20;
const WORDS: &str = "the a of to and in that it for with as on this can you be are from or if \
    garden invoice river schedule pattern kitchen server window travel budget recipe module \
    teacher market engine letter bridge summer report method value table simple careful early \
    check write build change measure compare explain choose follow keep move start finish";

#[derive(clap::Args)]
pub struct Args {
    /// The `nearlore` binary
    #[arg(long)]
    binary: PathBuf,
    /// The size of each generated export
    #[arg(long, default_value_t = 300)]
    megabytes: u64,
    /// What the binary gets as `--model`
    #[arg(long, default_value = "smollm2-360m")]
    model: String,
}

pub fn run(args: Args) -> Result<()> {
    heading("export | run | messages | seconds | peak of the command | peak of the daemon");
    for (name, is_claude) in [("ChatGPT, nearly all text", false), ("Claude", true)] {
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("conversations.json");
        let messages = write_export(&file, args.megabytes * 1_000_000, is_claude)?;
        let command = |home: &str| {
            let mut command = Command::new(&args.binary);
            command.arg("--home").arg(folder.path().join(home));
            command.args(["--json", "--model", &args.model]).stdout(Stdio::piped());
            command
        };
        let row = |run: &str, mut command: Command, field: &str, daemon: Option<&Daemon>| {
            let (reply, time, own) = measure(&mut command)?;
            ensure!(reply[field] == messages, "{run}: {reply}");
            let daemon = daemon.and_then(|daemon| peak(&daemon.0));
            let daemon = daemon.map_or(String::new(), |peak| format!("{peak} MB"));
            println!(
                "| {name} | {run} | {messages} | {:.1} | {own} MB | {daemon} |",
                time.as_secs_f64()
            );
            Ok(())
        };
        let with = |home: &str, arguments: &[&Path]| {
            let mut command = command(home);
            command.args(arguments).stderr(Stdio::null());
            command
        };
        let import = |home| with(home, &["import".as_ref(), &file]);
        row("import", import("alone"), "events", None)?;
        row("import again", import("alone"), "already_known", None)?;
        row("status, which loads it all", with("alone", &["status".as_ref()]), "events", None)?;
        fs::remove_dir_all(folder.path().join("alone"))?;

        let mut daemon =
            Daemon(command("served").args(["serve", "--listen", "127.0.0.1:0"]).spawn()?);
        BufReader::new(daemon.0.stdout.take().context("no output")?)
            .read_line(&mut String::new())?;
        row("import through the daemon", import("served"), "events", Some(&daemon))?;
    }
    Ok(())
}

/// A command's reply, its time, and its peak memory in megabytes.
fn measure(command: &mut Command) -> Result<(Value, Duration, u64)> {
    let (started, mut highest) = (Instant::now(), 0);
    let mut child = command.spawn().context("cannot start the binary")?;
    while child.try_wait()?.is_none() {
        highest = peak(&child).unwrap_or(highest);
        std::thread::sleep(Duration::from_millis(5));
    }
    let (time, mut reply) = (started.elapsed(), String::new());
    child.stdout.take().context("no output")?.read_to_string(&mut reply)?;
    Ok((serde_json::from_str(&reply).context("the command failed")?, time, highest))
}

fn peak(process: &Child) -> Option<u64> {
    Some((crate::stats::peak_bytes(process.id()).ok()? / 1e6) as u64)
}

/// Writes chats until the file has `bytes`, and says how many messages they have. The user writes
/// about 500 bytes a turn, and states a taste in one turn of twenty. The assistant writes 5,000.
fn write_export(path: &Path, bytes: u64, is_claude: bool) -> Result<usize> {
    let (mut file, mut random) = (BufWriter::new(File::create(path)?), StdRng::seed_from_u64(1));
    let words = Vec::from_iter(WORDS.split_whitespace());
    let mut text = |turn: usize| {
        let mut word = || *words.choose(&mut random).expect("there are words");
        let taste = (turn % 40 == 2).then(|| format!("I love {} {}. ", word(), word()));
        let sentences = if turn.is_multiple_of(2) { 7 } else { 70 };
        let sentence = |_| Vec::from_iter((0..12).map(|_| word())).join(" ") + ". ";
        taste.into_iter().chain((0..sentences).map(sentence)).collect::<String>()
    };
    let mut count = 0;
    while file.stream_position()? < bytes {
        // Exports have the newest chat first.
        let started = 1_760_000_000 - count as i64 * 600;
        let id = |turn: usize| format!("{:036x}", count + turn);
        let turns = (0..TURNS).map(|turn| (turn, text(count + turn), started + turn as i64 * 30));
        let chat = if is_claude {
            let message = |(turn, text, at)| {
                let at = jiff::Timestamp::from_second(at).expect("it is recent").to_string();
                let (sender, block) =
                    (["human", "assistant"][turn % 2], json!({"type": "text", "text": text}));
                json!({"uuid": id(turn), "sender": sender, "text": text, "content": [block], "created_at": at})
            };
            json!({"uuid": id(0), "name": "A chat", "chat_messages": Vec::from_iter(turns.map(message))})
        } else {
            let node = |(turn, text, at): (usize, _, _)| {
                let (role, content) = (
                    ["user", "assistant"][turn % 2],
                    json!({"content_type": "text", "parts": [text]}),
                );
                let message = json!({"id": id(turn), "author": {"role": role}, "create_time": at, "content": content});
                (id(turn), json!({"message": message, "parent": turn.checked_sub(1).map(id)}))
            };
            json!({"title": "A chat", "mapping": Value::from_iter(turns.map(node)), "current_node": id(TURNS - 1)})
        };
        write!(file, "{}{chat}", if count == 0 { '[' } else { ',' })?;
        count += TURNS;
    }
    writeln!(file, "]")?;
    Ok(file.flush().map(|()| count)?)
}
