//! `nearlore coordinator`. Its folder lies in the home, beside the catalogue that it serves.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail, ensure};
use nearlore_coordinator::{
    Admin, Coordinator, Error, Identity, Location, Overview, Role, SecretKeys, Settings, TokenId,
    load_issuer, save_issuer,
};
use serde_json::{Value, json};

use super::serving::{self, Certificate, Hosts, Listening, Located};
use crate::Context;
use crate::output::{self, count};
use crate::parse::{self, Privacy};

/// What a serving coordinator last said of itself, since it holds the open epoch's file.
const STATUS_FILE: &str = "status.json";
/// Commands take turns on this file, so that one which only looks is never mistaken for a server.
const TURN_FILE: &str = "command.lock";
/// How long `publish` waits for the relays, and how often it looks.
const PUBLISH_TIMEOUT: Duration = Duration::from_secs(120);
const PUBLISH_INTERVAL: Duration = Duration::from_millis(250);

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
    },
    /// Answer devices and relays, and publish a snapshot at the end of each epoch
    Serve {
        #[command(flatten)]
        listening: Listening<4433>,
        /// The length of an epoch
        #[arg(long, default_value = "7d", value_parser = parse::duration)]
        epoch: Duration,
        /// How long to wait for a relay's sum before publishing without it
        #[arg(long, default_value = "1d", value_parser = parse::duration)]
        wait: Duration,
    },
    /// Print an invitation for a device or a relay
    Invite(Invite),
    /// Refuse the invitations that have been issued with an id
    Revoke {
        /// The id that `invite` printed
        id: String,
    },
    /// Show the open epoch
    Status,
    /// End the open epoch now and publish its snapshot
    Publish {
        /// Do not wait for relays; the uploads that they hold are then not counted
        #[arg(long)]
        force: bool,
    },
    /// Print each branch of the latest snapshot as a sentence
    Branches,
    /// Use this home's present catalogue from the next epoch
    Update,
    /// Replace the coordinator's keys; devices and relays follow by themselves
    Rotate {
        /// Replace the enrolment key too, which ends every invitation and drops the open epoch
        #[arg(long)]
        enrolment: bool,
    },
    /// Replace the TLS certificate, in two steps
    Certificate(Certificate),
    /// Make a backup that has been put back safe to serve, by skipping its open epoch
    Restore,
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
}

pub fn run(located: Located<Command>, context: &Context) -> Result<()> {
    let (folder, location) = located.locate("coordinator", context);
    run_at(located.command, &folder, location, context).map_err(serving::with_remedy)
}

/// Waits for any other command that has the folder's state open. A server ends its turn once it
/// has started, and a database needs none.
fn take_turn(command: &Command, folder: &Path, location: &Location) -> Result<Option<File>> {
    let needs_no_state = matches!(command, Command::Invite(_) | Command::Certificate(_));
    if needs_no_state || location.has_database() || !folder.is_dir() {
        return Ok(None);
    }
    let path = folder.join(TURN_FILE);
    let turn = nearlore_files::open_lock(&path).and_then(|file| file.lock().map(|()| file));
    turn.map(Some).with_context(|| format!("cannot lock {}", path.display()))
}

fn run_at(command: Command, folder: &Path, location: Location, context: &Context) -> Result<()> {
    let mut turn = take_turn(&command, folder, &location)?;
    match command {
        Command::Init { hosts, epsilon, items } => {
            let (identity, catalog) = (hosts.identity()?, context.catalog()?);
            let settings = Settings::new(catalog.vocabulary().clone(), catalog.layout());
            Coordinator::create(location, settings.epsilon(epsilon.0).items(items))?;
            identity.save(folder)?;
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
        Command::Serve { listening, epoch, wait } => {
            ensure!(epoch >= Duration::from_secs(1), "an epoch must last at least a second");
            let is_shared = location.has_database();
            let (coordinator, mut written) = (Arc::new(Coordinator::open(location)?), Value::Null);
            listening.serve(coordinator.clone(), folder, context, || {
                // It ends after the first round, which writes the status for the next in line.
                let _turn = turn.take();
                if let Some(published) = coordinator.advance(epoch, wait)? {
                    tracing::info!("{}", describe_published(&published));
                }
                let (path, status) = (folder.join(STATUS_FILE), status(&coordinator.overview()?));
                if !is_shared && status != written {
                    nearlore_files::write(&path, status.to_string())
                        .with_context(|| format!("cannot write {}", path.display()))?;
                    written = status;
                }
                Ok(())
            })
        }
        Command::Invite(invite) => invite.run(folder, context),
        Command::Revoke { id } => {
            let admin = Admin::open(location)?;
            let id = admin.parse_id(&id)?;
            admin.revoke(id)?;
            context.print(json!({"revoked": id.to_string()}), [format!("Revoked {id}.")])
        }
        Command::Status => show_status(folder, location, context),
        Command::Publish { force } => publish(location, force, turn, context),
        Command::Branches => {
            let snapshot = Admin::open(location)?.snapshot()?;
            ensure!(snapshot.epoch.number > 0, "no snapshot has been published yet");
            let sentences = snapshot.branches.iter().map(|it| it.sentence(&snapshot.vocabulary));
            let sentences: Vec<String> = sentences.flatten().collect();
            if sentences.is_empty() {
                output::note(
                    "Too few devices have shared for a branch to stand out from the noise.",
                );
            }
            context.print(json!(sentences), sentences)
        }
        Command::Update => {
            let (admin, catalog) = (Admin::open(location)?, context.catalog()?);
            let (vocabulary, layout) = (catalog.vocabulary().clone(), catalog.layout());
            let items = layout.items.len();
            admin.update(admin.settings()?.with_catalogue(vocabulary, layout))?;
            let (open, listed) = (admin.status()?.open.number, count(items, "item"));
            let line = format!("The catalogue of {listed} takes over when epoch {open} ends.");
            context.print(json!({"items": items, "after_epoch": open}), [line])
        }
        Command::Rotate { enrolment: false } => {
            let admin = Admin::open(location)?;
            let mut issuer = load_issuer(folder).context("rotation needs the enrolment key")?;
            admin.rotate(&mut issuer)?;
            save_issuer(folder, &issuer)?;
            let line =
                "Replaced the coordinator's keys. Invitations stay valid. Make a new backup.";
            context.print(json!({"rotated": ["coordinator"]}), [line])
        }
        Command::Rotate { enrolment: true } => {
            let (admin, (keys, issuer)) = (Admin::open(location)?, SecretKeys::generate());
            admin.replace_keys(&keys)?;
            save_issuer(folder, &issuer)?;
            let line = "Replaced all keys. Every device and relay now needs a new invitation. Make a new backup.";
            context.print(json!({"rotated": ["coordinator", "enrolment"]}), [line])
        }
        Command::Certificate(certificate) => certificate.run(folder, context),
        Command::Restore => {
            let admin = Admin::open(location)?;
            admin.restore()?;
            let open = admin.status()?.open.number;
            let line = format!("Ready to serve, at epoch {open}, a number that was never used.");
            context.print(json!({"epoch": open}), [line])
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
        let id = self.name.map_or_else(|| TokenId(rand::random()), |name| issuer.id_of(&name));
        let invitation = issuer.invite_as(id, role).to_string();
        if !context.json {
            output::note(format!("Its id is {id}. Keep that, in case you need to revoke it."));
        }
        context.print(json!({"id": id.to_string(), "invitation": invitation}), [invitation])
    }
}

fn status(overview: &Overview) -> Value {
    let Overview { status, .. } = overview;
    json!({
        "epoch": status.open.number,
        "uploads": overview.uploads,
        "relayed_uploads": overview.relayed_uploads,
        "closing": overview.closing,
        "awaited_relays": overview.awaited_relays,
        "epsilon": status.terms.epsilon,
        "items": status.terms.cells > status.terms.local_cells,
        "snapshot": status.published.to_string(),
    })
}

fn show_status(folder: &Path, location: Location, context: &Context) -> Result<()> {
    let json = match Coordinator::open(location) {
        Err(Error::Busy) => {
            let written = fs::read(folder.join(STATUS_FILE)).ok();
            let status = written.and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
            status.filter(|status| status["relayed_uploads"].is_u64()).ok_or(Error::Busy)?
        }
        opened => status(&opened?.overview()?),
    };
    let privacy = Privacy(json["epsilon"].as_f64().and_then(|epsilon| epsilon.try_into().ok()));
    let uploads = describe_uploads(&json["uploads"], &json["relayed_uploads"]);
    let epoch = format!("Epoch {} has {uploads}, with {}.", json["epoch"], privacy.describe());
    let closing = (json["closing"] == true).then(|| {
        format!("It is closing, and waits for {}.", count(&json["awaited_relays"], "relay"))
    });
    let snapshot =
        json["snapshot"].as_str().map(|id| format!("The snapshot's fingerprint is {id}."));
    context.print(json, [epoch].into_iter().chain(closing).chain(snapshot))
}

fn publish(
    location: Location,
    force: bool,
    mut turn: Option<File>,
    context: &Context,
) -> Result<()> {
    let (admin, started) = (Admin::open(location.clone())?, Instant::now());
    let is_shared = location.has_database();
    // A process that is serving the folder does the work.
    let coordinator = match Coordinator::open(location) {
        Err(Error::Busy) => None,
        opened => Some(opened?),
    };
    turn.take_if(|_| coordinator.is_none());
    let open = admin.status()?.open;
    if force { admin.stop_waiting(open) } else { admin.begin_close(open) }?;
    let mut published = None;
    while admin.status()?.open == open {
        let advanced = coordinator.as_ref().map(|it| it.advance(Duration::MAX, Duration::MAX));
        published = advanced.transpose()?.flatten();
        let is_unserved = coordinator.is_some() && !is_shared;
        if published.is_some() {
            break;
        } else if is_unserved || started.elapsed() > PUBLISH_TIMEOUT {
            bail!(
                "epoch {} is closing, and is published once `coordinator serve` has each relay's sum; --force publishes without them",
                open.number
            );
        }
        std::thread::sleep(PUBLISH_INTERVAL);
    }
    let line = published.as_ref().map(describe_published);
    let line = line.unwrap_or_else(|| format!("Published epoch {}.", open.number));
    context.print(json!({"published_epoch": open.number}), [line])
}

fn describe_published(epoch: &Overview) -> String {
    let uploads = describe_uploads(&epoch.uploads.into(), &epoch.relayed_uploads.into());
    let missing = match epoch.awaited_relays {
        0 => String::new(),
        relays => format!(", without the sum of {}", count(relays, "relay")),
    };
    format!("Published epoch {} from {uploads}{missing}.", epoch.status.open.number)
}

fn describe_uploads(direct: &Value, relayed: &Value) -> String {
    format!("{} sent directly and {relayed} through relays", count(direct, "upload"))
}
