//! `nearlore coordinator`. Its state lives in the home folder, beside the catalogue that it serves.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use nearlore_coordinator::{
    Coordinator, Error, Identity, Role, Settings, TokenId, load_issuer, revoke,
};
use nearlore_protocol::{Terms, codec};
use serde_json::{Value, json};

use super::serving::{Hosts, Listening};
use crate::Context;
use crate::output::{self, count};
use crate::parse::{self, Privacy};

/// What a serving coordinator last said of itself, since it holds its database.
const STATUS_FILE: &str = "status.json";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a coordinator for this home's catalogue, with new keys and a certificate
    Init {
        #[command(flatten)]
        hosts: Hosts,
        /// The privacy loss of each epoch, or `none` for no noise and no formal guarantee
        #[arg(long, default_value = "4", value_parser = parse::privacy)]
        epsilon: Privacy,
        /// Also take `items` sharing, through a relay
        #[arg(long)]
        items: bool,
        /// Also take reasons in prose, which the privacy guarantee does not cover
        #[arg(long)]
        prose: bool,
    },
    /// Answer devices and relays, and publish a snapshot at the end of each epoch
    Serve {
        #[command(flatten)]
        listening: Listening<4433>,
        /// The length of an epoch
        #[arg(long, default_value = "7d", value_parser = parse::duration)]
        epoch: Duration,
        /// Serve a copy of the folder as this further ingest node, which closes no epoch
        #[arg(long, default_value_t = 0)]
        node: u8,
    },
    /// Print an invitation for a device or a relay
    Invite(Invite),
    /// Refuse an invitation from now on
    Revoke {
        /// The id that `invite` printed
        id: TokenId,
    },
    /// Show the open epoch
    Status,
    /// End the open epoch now and publish its snapshot, while not serving
    Publish,
    /// Print each branch of the latest snapshot as a sentence, while not serving
    Branches,
    /// Write an ingest node's raw tallies to a file, while not serving
    Export { file: PathBuf },
    /// Add the tallies that an ingest node exported, while not serving
    Merge { file: PathBuf },
}

#[derive(clap::Args)]
pub struct Invite {
    /// For a device that uploads through a relay
    #[arg(long)]
    via_relay: bool,
    /// For a relay itself
    #[arg(long, conflicts_with = "via_relay")]
    for_relay: bool,
    /// The back end's name for the holder; invitations to one name count as one [default: random]
    #[arg(long)]
    name: Option<String>,
    /// The ingest node that takes the holder's uploads
    #[arg(long, default_value_t = 0)]
    node: u8,
}

pub fn run(command: Command, context: &Context) -> Result<()> {
    let folder = context.home.folder().join("coordinator");
    match command {
        Command::Init { hosts, epsilon, items, prose } => {
            let (identity, catalog) = (hosts.identity()?, context.catalog()?);
            let settings = Settings::new(catalog.vocabulary().clone(), catalog.layout());
            Coordinator::create(&folder, settings.epsilon(epsilon.0).items(items).prose(prose))?;
            identity.save(&folder)?;
            let (certificate, pack) =
                (folder.join(Identity::CERTIFICATE_FILE), context.home.pack_path());
            let json = json!({"certificate": certificate.to_string_lossy(), "pack": pack.to_string_lossy(), "epsilon": epsilon.0});
            let (certificate, pack) = (certificate.display(), pack.display());
            let ship = format!(
                "A device needs {certificate}, {pack} and an invitation from `nearlore coordinator invite`."
            );
            context
                .print(json, [format!("Created a coordinator with {}.", epsilon.describe()), ship])
        }
        Command::Serve { listening, epoch, node } => {
            ensure!(epoch >= Duration::from_secs(1), "an epoch must last at least a second");
            let coordinator = Arc::new(open(&folder, node)?);
            listening.serve(coordinator.clone(), &folder, context, || {
                if node == 0
                    && coordinator.overview().opened.elapsed().is_ok_and(|age| age >= epoch)
                {
                    let (_, published) = publish(&coordinator)?;
                    tracing::info!("{published}");
                }
                let path = folder.join(STATUS_FILE);
                nearlore_files::write(&path, status(&coordinator).to_string())
                    .with_context(|| format!("cannot write {}", path.display()))
            })
        }
        Command::Invite(invite) => invite.run(&folder, context),
        Command::Revoke { id } => {
            ensure!(
                folder.exists(),
                "there is no coordinator here; create one with `nearlore coordinator init`"
            );
            revoke(&folder, id)?;
            let line = format!("Revoked {id}. If it goes through a relay, revoke it there.");
            context.print(json!({"revoked": id.to_string()}), [line])
        }
        Command::Status => show_status(&folder, context),
        Command::Publish => {
            let (epoch, line) = publish(&open(&folder, 0)?)?;
            context.print(json!({"published_epoch": epoch}), [line])
        }
        Command::Branches => {
            let coordinator = open(&folder, 0)?;
            let snapshot = coordinator.snapshot().context("no snapshot has been published yet")?;
            let sentences: Vec<String> = snapshot
                .branches
                .iter()
                .filter_map(|branch| branch.sentence(coordinator.vocabulary()))
                .collect();
            context.print(json!(sentences), sentences)
        }
        Command::Export { file } => {
            let export = open(&folder, 0)?.export();
            fs::write(&file, export).with_context(|| format!("cannot write {}", file.display()))?;
            let line =
                format!("Wrote {}. It has no noise: delete it once it is merged.", file.display());
            context.print(json!({"file": file.to_string_lossy()}), [line])
        }
        Command::Merge { file } => {
            let export =
                fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
            open(&folder, 0)?.merge(&export)?;
            show_status(&folder, context)
        }
    }
}

impl Invite {
    fn run(self, folder: &Path, context: &Context) -> Result<()> {
        let issuer = load_issuer(folder)
            .context("invitations need the key that `nearlore coordinator init` makes")?;
        let role = match (self.for_relay, self.via_relay) {
            (true, _) => Role::Relay,
            (_, true) => Role::RelayedDevice,
            _ => Role::Device,
        };
        // Keyed by the issuer's secret, so that an id does not give away the name.
        let named = |name: String| codec::digest([issuer.to_bytes(), name.into_bytes()]);
        let id = TokenId(self.name.map_or_else(rand::random, named));
        let invitation = issuer.invite_as(id, role, self.node).to_string();
        if !context.json {
            output::note(format!("Its id, should it need revoking, is {id}."));
        }
        context.print(json!({"id": id.to_string(), "invitation": invitation}), [invitation])
    }
}

fn open(folder: &Path, node: u8) -> Result<Coordinator> {
    match Coordinator::open_as(folder, node) {
        Err(error @ Error::Missing(_)) => bail!("{error} with `nearlore coordinator init`"),
        opened => Ok(opened?),
    }
}

fn status(coordinator: &Coordinator) -> Value {
    let overview = coordinator.overview();
    let (status, Terms { epsilon, items, prose }) = (overview.status, overview.status.terms);
    json!({
        "epoch": status.open.number,
        "uploads": overview.uploads,
        "sealed_shares": overview.sealed_shares,
        "epsilon": epsilon,
        "items": items > 0,
        "prose": prose,
        "snapshot": status.published.map(|fingerprint| fingerprint.to_string()),
    })
}

fn show_status(folder: &Path, context: &Context) -> Result<()> {
    let json = match open(folder, 0) {
        Err(error) if matches!(error.downcast_ref(), Some(Error::Busy)) => {
            let written = fs::read(folder.join(STATUS_FILE)).ok();
            written.and_then(|bytes| serde_json::from_slice(&bytes).ok()).ok_or(error)?
        }
        opened => status(&opened?),
    };
    let counted = |key: &str, noun| count(json[key].as_u64().unwrap_or(0) as usize, noun);
    let privacy = Privacy(json["epsilon"].as_f64().and_then(|epsilon| epsilon.try_into().ok()));
    let (uploads, sealed) =
        (counted("uploads", "upload"), counted("sealed_shares", "sealed share"));
    let epoch =
        format!("Epoch {} has {uploads} and {sealed}, with {}.", json["epoch"], privacy.describe());
    let snapshot =
        json["snapshot"].as_str().map(|id| format!("The snapshot's fingerprint is {id}."));
    context.print(json, [epoch].into_iter().chain(snapshot))
}

fn publish(coordinator: &Coordinator) -> Result<(u32, String)> {
    let overview = coordinator.overview();
    let uploads = count(overview.uploads as usize, "upload");
    let sealed = count(overview.sealed_shares as usize, "sealed share");
    let snapshot = coordinator.close_epoch()?;
    let (epoch, size) = (snapshot.epoch.number, count(snapshot.to_bytes().len(), "byte"));
    Ok((epoch, format!("Published epoch {epoch} from {uploads} and {sealed}: {size}.")))
}
