//! `nearlore relay`. It needs no catalogue, and can read nothing that devices send it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use nearlore_coordinator::{Error, Identity, Invitation, Location, Relay, RelayAdmin, Role};
use nearlore_daemon::link;
use nearlore_device::TransportError;
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::serving::{self, Certificate, Hosts, Listening, Located};
use crate::{Context, parse};

const UPSTREAM_FILE: &str = "upstream.json";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a relay for a coordinator that another party runs, with a new certificate
    Init {
        #[command(flatten)]
        hosts: Hosts,
        /// The coordinator's address, or the URL of its HTTPS proxy
        #[arg(long, value_name = "HOST:PORT")]
        coordinator: String,
        /// Its certificate, or that of the authority which signed it; a URL needs none
        #[arg(long, value_name = "FILE")]
        certificate: Option<PathBuf>,
        /// What `coordinator invite --for-relay` printed
        #[arg(long, value_name = "FILE")]
        invitation: PathBuf,
    },
    /// Verify and sum one share of each device's upload
    Serve {
        #[command(flatten)]
        listening: Listening<4434>,
        /// How often to ask the coordinator whether the epoch has ended
        #[arg(long, default_value = "5s", value_parser = parse::duration)]
        every: Duration,
    },
    /// Refuse the invitations that have been issued with an id
    Revoke {
        /// The id that `coordinator invite` printed
        id: String,
    },
    /// Change the coordinator's address or certificate, or the relay's invitation
    Update(Update),
    /// Replace the TLS certificate, in two steps
    Certificate(Certificate),
    /// Make a backup that has been put back safe to serve, by deleting its sums
    Restore,
}

#[derive(clap::Args)]
#[group(required = true)]
pub struct Update {
    /// The coordinator's address, or the URL of its HTTPS proxy
    #[arg(long, value_name = "HOST:PORT")]
    coordinator: Option<String>,
    /// Its certificates, or that of the authority which signed them
    #[arg(long, value_name = "FILE")]
    certificate: Option<PathBuf>,
    /// A new invitation, which the relay uses once it is restarted
    #[arg(long, value_name = "FILE")]
    invitation: Option<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
struct Upstream {
    version: u32,
    coordinator: String,
    /// Empty for a URL.
    certificate: String,
    invitation: String,
}

pub fn run(located: Located<Command>, context: &Context) -> Result<()> {
    let (folder, location) = located.locate("relay", context);
    run_at(located.command, &folder, location, context).map_err(serving::with_remedy)
}

fn run_at(command: Command, folder: &Path, location: Location, context: &Context) -> Result<()> {
    let path = folder.join(UPSTREAM_FILE);
    let is_init = matches!(command, Command::Init { .. });
    ensure!(
        !is_init || !path.exists(),
        "{} already holds a relay; choose another home",
        folder.display()
    );
    ensure!(
        is_init || path.exists(),
        "there is no relay here; create one with `nearlore relay init`"
    );
    match command {
        Command::Init { hosts, coordinator, certificate, invitation } => {
            let (coordinator, invitation) = (Some(coordinator), Some(invitation));
            let upstream =
                Upstream::default().with(Update { coordinator, certificate, invitation })?;
            let identity = hosts.identity()?;
            RelayAdmin::open(location)?;
            identity.save(folder)?;
            upstream.save(&path)?;
            let certificate = folder.join(Identity::CERTIFICATE_FILE);
            let line = format!("Created a relay. Its devices need {}.", certificate.display());
            context.print(json!({"certificate": certificate.to_string_lossy()}), [line])
        }
        Command::Serve { listening, every } => {
            let upstream = Arc::new(RwLock::new(Arc::new(Upstream::load(&path)?)));
            let (invitation, shared) = (upstream.read().invitation()?, upstream.clone());
            let exchange = move |request: &[u8]| {
                let upstream = shared.read().clone();
                upstream.exchange(request)
            };
            let relay = Arc::new(Relay::open(location, invitation, exchange)?);
            let mut last: Option<Instant> = None;
            listening.serve(relay.clone(), folder, context, || {
                // Between two epochs, and while the coordinator is away, devices are kept waiting.
                if !relay.is_open() || last.is_none_or(|last| last.elapsed() >= every) {
                    *upstream.write() = Upstream::load(&path)?.into();
                    relay.sync().context("cannot follow the coordinator yet")?;
                    last = Some(Instant::now());
                }
                Ok(())
            })
        }
        Command::Revoke { id } => {
            let admin = RelayAdmin::open(location)?;
            let id = admin.parse_id(&id)?;
            admin.revoke(id)?;
            context.print(json!({"revoked": id.to_string()}), [format!("Revoked {id}.")])
        }
        Command::Update(update) => {
            let restart =
                update.invitation.as_ref().map(|_| "Restart it to use the new invitation.");
            let upstream = Upstream::load(&path)?.with(update)?;
            upstream.save(&path)?;
            let line = format!("The relay follows {}.", upstream.coordinator);
            let lines = [line.as_str()].into_iter().chain(restart);
            context.print(json!({"coordinator": upstream.coordinator}), lines)
        }
        Command::Certificate(certificate) => certificate.run(folder, context),
        Command::Restore => {
            RelayAdmin::open(location)?.restore()?;
            let line = "Ready to serve. If it had joined the open epoch, it resumes with the next.";
            context.print(json!({"restored": true}), [line])
        }
    }
}

impl Upstream {
    fn load(path: &Path) -> Result<Self> {
        let read = || Ok::<_, anyhow::Error>(serde_json::from_slice(&fs::read(path)?)?);
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    fn save(&self, path: &Path) -> Result<()> {
        nearlore_files::write_private(path, serde_json::to_string_pretty(self)?)
            .with_context(|| format!("cannot write {}", path.display()))
    }

    fn with(self, update: Update) -> Result<Self> {
        let read = |file: Option<PathBuf>, held| match file {
            Some(file) => {
                fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))
            }
            None => Ok(held),
        };
        let coordinator = update.coordinator.unwrap_or(self.coordinator);
        let held = if coordinator.contains("://") { String::new() } else { self.certificate };
        let certificate = read(update.certificate, held)?;
        let invitation = read(update.invitation, self.invitation)?;
        let upstream = Self { version: 1, coordinator, certificate, invitation };
        link::open(&upstream.coordinator, upstream.certificate())?;
        ensure!(upstream.invitation()?.token.role == Role::Relay, Error::NotARelay);
        Ok(upstream)
    }

    fn certificate(&self) -> Option<&str> {
        Some(self.certificate.as_str()).filter(|certificate| !certificate.is_empty())
    }

    fn invitation(&self) -> Result<Invitation> {
        Ok(self.invitation.parse()?)
    }

    fn exchange(&self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
        let transport = link::open(&self.coordinator, self.certificate());
        transport.map_err(|error| TransportError::Unreachable(error.to_string()))?.exchange(request)
    }
}
