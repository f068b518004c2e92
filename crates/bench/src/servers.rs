//! `nearlore-bench servers`: what an upload costs its device and the two servers.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nearlore_coordinator::{
    Coordinator, Identity, Listen, Location, Relay, Server, Service, Settings, load_issuer,
};
use nearlore_device::QuicTransport;
use nearlore_protocol::{
    Condition, Destination, Entry, Issuer, ItemKey, Layout, Role, SecretKeys, Transport,
    VerifiedStatus, Vocabulary, WireRequest, WireResponse,
};
use parking_lot::Mutex;

use crate::speed::milliseconds;
use crate::stats::median;

/// Enough items to fill the vector.
const ITEMS: u32 = 20_000;
const WEEK_SECONDS: f64 = 7.0 * 24.0 * 3600.0;

#[derive(clap::Args)]
pub struct Args {
    /// How many uploads each measurement takes, in each process
    #[arg(long, default_value_t = 64)]
    uploads: usize,
    /// Be one of the processes that share this folder and the database at `--database`
    #[arg(long, hide = true, requires = "database")]
    worker: Option<PathBuf>,
    /// An empty PostgreSQL database, on which to compare one process with two
    #[arg(long, value_name = "URL")]
    database: Option<String>,
}

pub fn run(Args { uploads, worker, database }: Args) -> Result<()> {
    if let Some(folder) = worker {
        return work(&folder, database, uploads);
    }
    for items in [1000, ITEMS, Layout::MAX_ITEMS as u32] {
        device(items)?;
    }
    servers(uploads)?;
    database.map_or(Ok(()), |url| processes(&url, uploads))
}

fn device(items: u32) -> Result<()> {
    let (keys, issuer) = SecretKeys::generate();
    let coordinator = Coordinator::in_memory(settings(items)?, keys)?;
    let (status, mut bytes) = (status(&coordinator, &issuer)?, 0);
    let mut time = |_| milliseconds(|| upload(&status, &issuer).map(|it| bytes = it.len()));
    let time = median((0..9).map(&mut time).collect::<Result<_>>()?);
    let (cells, snapshot) = (status.status.terms.cells, coordinator.snapshot().to_bytes().len());
    println!(
        "{items} items: {cells} cells, an upload of {bytes} bytes in {time:.0} ms, a first snapshot of {snapshot} bytes"
    );
    Ok(())
}

/// One upload at a time, each on disk before it is answered.
fn servers(uploads: usize) -> Result<()> {
    let home = tempfile::tempdir()?;
    let (coordinator, issuer) = Coordinator::create(&home.path().join("one"), settings(ITEMS)?)?;
    let (coordinator, helping) = (Arc::new(coordinator), Arc::new(Mutex::new(0.0)));
    let (helper, clock) = (coordinator.clone(), helping.clone());
    let upstream = move |request: &[u8]| {
        let (started, answer) = (Instant::now(), helper.handle(request));
        *clock.lock() += started.elapsed().as_secs_f64();
        Ok(answer)
    };
    let relay = Relay::open(&home.path().join("two"), issuer.invite(Role::Relay), upstream)?;
    let requests = prepare(&relay, &issuer, uploads)?;
    *helping.lock() = 0.0;
    let both = send(&relay, &requests, |request| Ok(relay.handle(request)))?;
    let of_coordinator = *helping.lock();
    println!(
        "verified and stored a second, on one core: the relay {:.1}, the coordinator {:.1}",
        uploads as f64 / (both - of_coordinator),
        uploads as f64 / of_coordinator
    );
    let close = milliseconds(|| {
        coordinator.begin_close()?;
        relay.sync()?;
        Ok(coordinator.close_epoch()?)
    })?;
    println!("closing an epoch, with both noises: {:.1} s", close / 1e3);

    let identity = Identity::generate(&["127.0.0.1"])?;
    let listen = Listen::on(([127, 0, 0, 1], 0).into()).rate(None);
    let link = |server: &Server| {
        let (address, identity) = (server.address().to_string(), identity.clone());
        move |request: &[u8]| {
            QuicTransport::new(&address, identity.certificate())?.exchange(request)
        }
    };
    let back = Server::start(coordinator.clone(), &identity, listen)?;
    let relay = Relay::open(&home.path().join("three"), issuer.invite(Role::Relay), link(&back))?;
    let relay = Arc::new(relay);
    let (requests, front) =
        (prepare(&relay, &issuer, uploads)?, Server::start(relay.clone(), &identity, listen)?);
    let each = send(&relay, &requests, |request| Ok(link(&front)(request)?))? / uploads as f64;
    println!("through both servers by QUIC, one at a time: {:.0} ms each", each * 1e3);
    println!(
        "a million devices a week: {:.0} core-hours ({:.2} cores), {:.0} GB in, and {:.0} GB out for this snapshot",
        each * 1e6 / 3600.0,
        each * 1e6 / WEEK_SECONDS,
        requests[0].len() as f64 / 1e3,
        coordinator.snapshot().to_bytes().len() as f64 / 1e3
    );
    Ok(())
}

/// Each process does both servers' work on one thread, so it can use one core.
fn processes(url: &str, uploads: usize) -> Result<()> {
    let home = tempfile::tempdir()?;
    let location = Location::from(home.path()).database(Some(url.into()));
    let (coordinator, _) = Coordinator::create(location, settings(ITEMS)?)?;
    let mut rates = Vec::new();
    for count in [1, 2] {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["servers", "--database", url, "--uploads", &uploads.to_string(), "--worker"]);
        command.arg(home.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut workers = (0..count).map(|_| command.spawn()).collect::<Result<Vec<_>, _>>()?;
        for worker in &mut workers {
            let output = worker.stdout.as_mut().context("a worker has no output")?;
            BufReader::new(output).read_line(&mut String::new())?;
        }
        let started = Instant::now();
        workers.iter_mut().for_each(|worker| drop(worker.stdin.take()));
        for mut worker in workers {
            ensure!(worker.wait()?.success(), "a worker failed");
        }
        rates.push((count * uploads) as f64 / started.elapsed().as_secs_f64());
    }
    ensure!(coordinator.overview()?.relayed_uploads == 3 * uploads as u64, "uploads were lost");
    println!(
        "on PostgreSQL, a second: one process {:.1}, two {:.1}, which is {:.2} times as many",
        rates[0],
        rates[1],
        rates[1] / rates[0]
    );
    Ok(())
}

/// Says that it is ready, and starts when its input ends.
fn work(folder: &Path, database: Option<String>, uploads: usize) -> Result<()> {
    let (issuer, at) =
        (load_issuer(folder)?, |it: &Path| Location::from(it).database(database.clone()));
    let coordinator = Coordinator::open(at(folder))?;
    let invitation = issuer.invite_as(issuer.id_of("relay"), Role::Relay);
    let upstream = move |request: &[u8]| Ok(coordinator.handle(request));
    let relay = Relay::open(at(&folder.join("relay")), invitation, upstream)?;
    let requests = prepare(&relay, &issuer, uploads)?;
    writeln!(std::io::stdout(), "ready")?;
    std::io::stdin().read_line(&mut String::new())?;
    send(&relay, &requests, |request| Ok(relay.handle(request))).map(drop)
}

/// The seconds until every upload is in both sums.
fn send(
    relay: &Relay,
    requests: &[Vec<u8>],
    exchange: impl Fn(&[u8]) -> Result<Vec<u8>>,
) -> Result<f64> {
    let started = Instant::now();
    for request in requests {
        let response = WireResponse::from_bytes(&exchange(request)?)?;
        ensure!(response == WireResponse::Accepted, "the relay answered {response:?}");
    }
    relay.sync()?;
    Ok(started.elapsed().as_secs_f64())
}

fn prepare(relay: &Relay, issuer: &Issuer, uploads: usize) -> Result<Vec<Vec<u8>>> {
    relay.sync()?;
    let status = status(relay, issuer)?;
    (0..uploads).map(|_| upload(&status, issuer)).collect()
}

fn upload(status: &VerifiedStatus, issuer: &Issuer) -> Result<Vec<u8>> {
    let entries = Vec::from_iter((0..32).map(Entry::one));
    Ok(status.upload(&issuer.invite(Role::RelayedDevice), &entries)?.to_bytes())
}

fn status(service: &dyn Service, issuer: &Issuer) -> Result<VerifiedStatus> {
    let answer = WireResponse::from_bytes(&service.handle(&WireRequest::Status.to_bytes()))?;
    let WireResponse::Status { signed, .. } = answer else { anyhow::bail!("got {answer:?}") };
    issuer.invite(Role::Device).verify(&signed).context("the status is not signed")
}

fn settings(items: u32) -> Result<Settings> {
    let names = |count| (0..count).map(|number| format!("concept {number}")).collect();
    let vocabulary = Vocabulary::new([0; 16], names(33), names(256), names(64));
    let layout = Layout {
        destinations: (0..256).map(|at| Condition(1 + at % 32)).collect(),
        items: (0..items).map(|at| Destination(at % 256)).collect(),
        keys: (0..items).map(|at| ItemKey::of(&at.to_string())).collect(),
        ..Layout::default()
    };
    Ok(Settings::new(vocabulary.context("the vocabulary is too large")?, layout).items(true))
}
