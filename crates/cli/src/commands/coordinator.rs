//! `nearlore coordinator`. Its state lives in the home folder, beside the catalogue that it serves.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use nearlore_coordinator::{Coordinator, Error, Identity, Server};
use nearlore_protocol::Table;
use serde_json::json;

use crate::Context;
use crate::output::{self, count};
use crate::parse::{self, Privacy};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a coordinator for this home's catalogue, with a new certificate
    Init {
        /// A name or address by which devices will reach it; may be repeated
        #[arg(long = "host", default_values = ["localhost", "127.0.0.1", "::1"], value_name = "HOST")]
        hosts: Vec<String>,
        /// The privacy loss of each epoch, or `none` for no noise and no formal guarantee
        #[arg(long, default_value = "4", value_parser = parse::privacy)]
        epsilon: Privacy,
    },
    /// Answer devices over QUIC, and publish a snapshot at the end of each epoch
    Serve {
        /// The UDP address to listen on
        #[arg(long, default_value = "127.0.0.1:4433")]
        listen: SocketAddr,
        /// The length of an epoch
        #[arg(long, default_value = "7d", value_parser = parse::duration)]
        epoch: Duration,
    },
    /// End the open epoch now and publish its snapshot, while not serving
    Publish,
    /// Show the open epoch, while not serving
    Status,
}

pub fn run(command: Command, context: &Context) -> Result<()> {
    let folder = context.home.folder().join("coordinator");
    match command {
        Command::Init { hosts, epsilon } => {
            let identity = Identity::generate(&hosts)?;
            Coordinator::create(&folder, context.catalog()?.vocabulary().clone(), epsilon.0)?;
            identity.save(&folder)?;
            let (certificate, pack) =
                (folder.join(Identity::CERTIFICATE_FILE), context.home.pack_path());
            let json = json!({"certificate": certificate.to_string_lossy(), "pack": pack.to_string_lossy(), "epsilon": epsilon.0});
            let ship = format!("Devices need {} and {}.", certificate.display(), pack.display());
            context
                .print(json, [format!("Created a coordinator with {}.", epsilon.describe()), ship])
        }
        Command::Serve { listen, epoch } => serve(&folder, listen, epoch, context),
        Command::Publish => {
            let (epoch, line) = publish(&open(&folder)?)?;
            context.print(json!({"published_epoch": epoch}), [line])
        }
        Command::Status => {
            let overview = open(&folder)?.overview()?;
            let (status, uploads) = (overview.status, overview.uploads);
            let json =
                json!({"epoch": status.open.number, "uploads": uploads, "epsilon": status.epsilon});
            let line = format!(
                "Epoch {} has {}, with {}.",
                status.open.number,
                count(uploads as usize, "upload"),
                Privacy(status.epsilon).describe()
            );
            context.print(json, [line])
        }
    }
}

fn open(folder: &Path) -> Result<Coordinator> {
    match Coordinator::open(folder) {
        Err(error @ Error::Missing(_)) => bail!("{error} with `nearlore coordinator init`"),
        opened => Ok(opened?),
    }
}

fn serve(folder: &Path, listen: SocketAddr, epoch: Duration, context: &Context) -> Result<()> {
    ensure!(epoch >= Duration::from_secs(1), "an epoch must last at least a second");
    let coordinator = Arc::new(open(folder)?);
    let server = Server::start(coordinator.clone(), &Identity::load(folder)?, listen)?;
    context.print(
        json!({"listening": server.address()}),
        [format!("Listening on {}. Stop with Ctrl-C.", server.address())],
    )?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut stop = Box::pin(tokio::signal::ctrl_c());
    loop {
        let left =
            epoch.saturating_sub(coordinator.overview()?.opened.elapsed().unwrap_or_default());
        match runtime.block_on(async { tokio::time::timeout(left, &mut stop).await }) {
            Ok(stopped) => return Ok(stopped?),
            Err(_) => output::note(publish(&coordinator)?.1),
        }
    }
}

fn publish(coordinator: &Coordinator) -> Result<(u32, String)> {
    let uploads = count(coordinator.overview()?.uploads as usize, "upload");
    let snapshot = coordinator.close_epoch()?;
    let cells: usize =
        Table::ALL.into_iter().map(|table| snapshot.counts(table).iter().count()).sum();
    Ok((
        snapshot.epoch.number,
        format!(
            "Published epoch {} from {uploads}: {}.",
            snapshot.epoch.number,
            count(cells, "cell")
        ),
    ))
}
