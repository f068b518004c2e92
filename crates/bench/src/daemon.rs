//! `nearlore-bench daemon`: a large import, many clients at once, and an idle daemon.
//!
//! On the games, importing 100,000 rows took 1.0 s, or 3.0 s for Spotify's with 16,859 new items.
//! With 32 clients, each recording and recommending once a second, all 640 writes were kept, and
//! recommending took 9 ms at the median and 31 ms at the 99th percentile. An idle daemon used no
//! clock tick in 10 s. These figures predate learned packs.

use std::fmt::Write;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nearlore_daemon::{Client, Config, Home, Service};
use nearlore_device::Catalog;
use nearlore_device::api;

use crate::data;

const ROWS: usize = 100_000;
const CLIENTS: usize = 32;
/// Each client records and asks for recommendations this often, this many times.
const PERIOD: Duration = Duration::from_secs(1);
const ROUNDS: usize = 20;
const IDLE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    /// A ranking folder, for its items
    folder: PathBuf,
    /// The `nearlore` binary
    #[arg(long)]
    binary: PathBuf,
}

/// A daemon that is ended when dropped.
pub struct Daemon(pub Child);

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn run(args: Args) -> Result<()> {
    let ((_, catalog), folder) = (data::load(&args.folder)?, tempfile::tempdir()?);
    let home = Home::new(Some(folder.path().into()))?;
    let client = |home: &Home, user: &str| {
        let config = Config::default();
        Client::new(Service::new(home.clone(), config.clone(), config.models()), user)
    };
    std::fs::write(home.pack_path(), catalog.to_bytes())?;
    let bare = Home::new(Some(folder.path().join("bare")))?;
    for (name, home, file) in [
        ("of a catalogue's items", &home, plain(&catalog)),
        ("of Spotify, with no catalogue", &bare, spotify(&catalog)),
    ] {
        let started = Instant::now();
        let imported = client(home, "importer")
            .call(&api::Import { file: api::Bytes(file.into_bytes()), ..Default::default() })?;
        println!(
            "Imported {} rows {name} ({} new items) in {:.1?}.",
            imported.events,
            imported.items_added,
            started.elapsed()
        );
    }

    let mut serve = Command::new(&args.binary);
    serve.arg("--home").arg(home.folder()).args(["serve", "--listen", "127.0.0.1:0"]);
    let mut daemon =
        Daemon(serve.stdout(Stdio::piped()).spawn().context("cannot start the binary")?);
    BufReader::new(daemon.0.stdout.take().context("no output")?).read_line(&mut String::new())?;
    let (thinker, done) = (client(&home, "thinker"), AtomicBool::new(false));
    reword(&thinker, 0)?;
    let (mut waits, wordings) = std::thread::scope(|scope| {
        let model = scope.spawn(|| {
            (1..)
                .take_while(|_| !done.load(Relaxed))
                .map(|turn| reword(&thinker, turn))
                .sum::<Result<usize>>()
        });
        let (catalog, home) = (&catalog, &home);
        let clients: Vec<_> = (0..CLIENTS)
            .map(|number| scope.spawn(move || work(&client(home, "shared"), number, catalog)))
            .collect();
        let waits: Result<Vec<Vec<f64>>> =
            clients.into_iter().map(|client| client.join().expect("no panic")).collect();
        done.store(true, Relaxed);
        anyhow::Ok((waits?.concat(), model.join().expect("no panic")?))
    })?;
    waits.sort_by(f64::total_cmp);
    let kept = client(&home, "shared").call(&api::Status {})?.events;
    println!(
        "{CLIENTS} clients: {kept} of {} writes kept; recommending from {} items took {:.1} ms at the median and {:.1} ms at the 99th percentile, while the model worded {wordings} profiles.",
        CLIENTS * ROUNDS,
        catalog.items().len(),
        waits[waits.len() / 2],
        waits[waits.len() * 99 / 100],
    );

    // Each of the two users is maintained after two seconds of quiet.
    while ticks_in(&daemon, Duration::from_secs(6))? > 1 {}
    println!(
        "Idle for {IDLE:?}, the daemon used {} clock ticks of processor time.",
        ticks_in(&daemon, IDLE)?
    );
    Ok(())
}

/// Changes a user's strongest belief, so that maintenance has the model word their profile.
fn reword(client: &Client, turn: usize) -> Result<usize> {
    let text = format!("I {} westerns", ["love", "hate"][turn % 2]);
    client.call(&api::Tell { text, ..Default::default() })?;
    let done = client.call(&api::Maintain::default())?;
    ensure!(done.warnings.is_empty(), "{}", done.warnings[0]);
    Ok(done.operations["resynthesise"] as usize)
}

/// One client's waits for recommendations, in milliseconds. All of them use one store.
fn work(client: &Client, number: usize, catalog: &Catalog) -> Result<Vec<f64>> {
    let start = Instant::now() + PERIOD.mul_f64(rand::random());
    let round = |round: usize| {
        std::thread::sleep(
            (start + PERIOD * round as u32).saturating_duration_since(Instant::now()),
        );
        let item = &catalog.items()[(number * ROUNDS + round) % catalog.items().len()];
        client.call(&api::Record { item_id: item.id.to_string(), ..Default::default() })?;
        let asked = Instant::now();
        client.call(&api::Recommend::default())?;
        Ok(asked.elapsed().as_secs_f64() * 1e3)
    };
    (0..ROUNDS).map(round).collect()
}

fn plain(catalog: &Catalog) -> String {
    let mut file = "item_id,timestamp,rating\n".to_owned();
    for (item, row) in catalog.items().iter().cycle().zip(0..ROWS) {
        let _ = writeln!(file, "{},{},{}", item.id, 1_600_000_000 + 60 * row, 1 + row % 5);
    }
    file
}

fn spotify(catalog: &Catalog) -> String {
    let row = |(item, row): ((usize, &nearlore_device::Item), i64)| {
        serde_json::json!({
            "ts": nearlore_device::write_time(nearlore_device::Timestamp(1_600_000_000_000 + 240_000 * row)),
            "ms_played": 200_000,
            "master_metadata_track_name": item.1.title,
            "master_metadata_album_artist_name": format!("Artist {}", item.0 / 8),
        })
    };
    let rows = catalog.items().iter().enumerate().cycle().zip(0..ROWS as i64);
    rows.map(row).collect::<serde_json::Value>().to_string()
}

/// The hundredths of a second that the daemon runs for in this time. Linux only.
fn ticks_in(daemon: &Daemon, time: Duration) -> Result<u64> {
    let ticks = || {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", daemon.0.id()))?;
        let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
        fields.skip(11).take(2).map(|field| Ok(field.parse::<u64>()?)).sum::<Result<u64>>()
    };
    let before = ticks()?;
    std::thread::sleep(time);
    Ok(ticks()? - before)
}
