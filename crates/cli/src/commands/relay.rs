//! `nearlore relay`. It needs no catalogue, and can read nothing that it passes on.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use nearlore_coordinator::{Identity, Invitation, Relay, TokenId, revoke};
use nearlore_device::QuicTransport;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::serving::{Hosts, Listening};
use crate::output::count;
use crate::{Context, parse};

const UPSTREAM_FILE: &str = "upstream.json";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a relay for a coordinator that another party runs, with a new certificate
    Init {
        #[command(flatten)]
        hosts: Hosts,
        /// The coordinator's address
        #[arg(long, value_name = "HOST:PORT")]
        coordinator: String,
        /// Its certificate, or that of the authority which signed it
        #[arg(long, value_name = "FILE")]
        certificate: PathBuf,
        /// What `coordinator invite --for-relay` printed
        #[arg(long, value_name = "FILE")]
        invitation: PathBuf,
    },
    /// Take sealed uploads from devices, and forward them in shuffled batches
    Serve {
        #[command(flatten)]
        listening: Listening<4434>,
        /// The fewest uploads to shuffle together
        #[arg(long, default_value_t = Relay::DEFAULT_BATCH)]
        batch: usize,
        /// How often to look for a new epoch, and to forward if there are enough uploads
        #[arg(long, default_value = "1m", value_parser = parse::duration)]
        every: Duration,
    },
    /// Refuse a device's invitation from now on
    Revoke {
        /// The id that `coordinator invite` printed
        id: TokenId,
    },
}

#[derive(Serialize, Deserialize)]
struct Upstream {
    version: u32,
    coordinator: String,
    certificate: String,
    invitation: String,
}

pub fn run(command: Command, context: &Context) -> Result<()> {
    let folder = context.home.folder().join("relay");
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
            let read = |file: PathBuf| {
                fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))
            };
            let (certificate, invitation) = (read(certificate)?, read(invitation)?);
            QuicTransport::new(&coordinator, &certificate)?;
            let identity = hosts.identity()?;
            Relay::open(Some(&folder), invitation.parse()?, Relay::DEFAULT_BATCH)?;
            identity.save(&folder)?;
            let upstream = serde_json::to_string_pretty(&Upstream {
                version: 1,
                coordinator,
                certificate,
                invitation,
            })?;
            nearlore_files::write_private(&path, upstream)
                .with_context(|| format!("cannot write {}", path.display()))?;
            let certificate = folder.join(Identity::CERTIFICATE_FILE);
            let line = format!("Created a relay. Its devices need {}.", certificate.display());
            context.print(json!({"certificate": certificate.to_string_lossy()}), [line])
        }
        Command::Serve { listening, batch, every } => {
            let unreadable = || format!("cannot read {}", path.display());
            let upstream: Upstream =
                serde_json::from_slice(&fs::read(&path).with_context(unreadable)?)
                    .with_context(unreadable)?;
            let invitation: Invitation = upstream.invitation.parse().with_context(unreadable)?;
            let relay = Arc::new(Relay::open(Some(&folder), invitation, batch)?);
            let mut last: Option<Instant> = None;
            listening.serve(relay.clone(), &folder, context, || {
                if last.is_none_or(|last| last.elapsed() >= every) {
                    let mut coordinator =
                        QuicTransport::new(&upstream.coordinator, &upstream.certificate)?;
                    let forwarded = relay
                        .forward(&mut coordinator)
                        .context("cannot forward yet (nothing is lost)")?;
                    if forwarded.uploads > 0 {
                        tracing::info!(
                            "Forwarded {}, shuffled.",
                            count(forwarded.uploads, "upload")
                        );
                    }
                    last = Some(Instant::now());
                }
                Ok(())
            })
        }
        Command::Revoke { id } => {
            revoke(&folder, id)?;
            context.print(json!({"revoked": id.to_string()}), [format!("Revoked {id}.")])
        }
    }
}
