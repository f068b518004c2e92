//! `nearlore share`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use nearlore_daemon::api::{self, SharingView, UnitView};

use crate::Context;
use crate::output::{self, count};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show exactly the units that the next sync would send
    Preview,
    /// Let this user share concepts through a coordinator
    On {
        /// Its address
        #[arg(long, value_name = "HOST:PORT")]
        coordinator: String,
        /// Its certificate, or that of the authority which signed it
        #[arg(long, value_name = "FILE")]
        certificate: PathBuf,
    },
    /// Stop sharing
    Off,
    /// Send this epoch's units and fetch what everyone has shared
    Sync,
    /// Show whether sharing is on, and the ledger of uploads
    Status,
}

pub fn run(command: Command, context: &Context) -> Result<()> {
    match command {
        Command::Preview => {
            let units = context.call(&api::Sharing {})?.preview;
            if units.is_empty() {
                output::note("There is nothing to share yet.");
            }
            context.print(&units, sentences(&units))
        }
        Command::On { coordinator, certificate: file } => {
            let certificate = std::fs::read_to_string(&file)
                .with_context(|| format!("cannot read the certificate {}", file.display()))?;
            let sharing = context.call(&api::Share {
                coordinator: Some(coordinator),
                certificate: Some(certificate),
            })?;
            context.print(sharing, ["Sharing is on. Nothing leaves until a sync, which a running daemon does by itself; `nearlore share preview` shows what will."])
        }
        Command::Off => context.print(context.call(&api::Share::default())?, ["Sharing is off."]),
        Command::Sync => {
            let synced = context.call(&api::Sync {})?;
            let sent =
                format!("Sent {} to epoch {}.", count(synced.sent.len(), "unit"), synced.epoch);
            let units = sentences(&synced.sent).map(|sentence| format!("  {sentence}"));
            let received =
                synced.received_epoch.map_or("There is no new snapshot.".to_owned(), |epoch| {
                    format!("Received the snapshot of epoch {epoch}.")
                });
            context.print(&synced, [sent].into_iter().chain(units).chain([received]))
        }
        Command::Status => status(&context.call(&api::Sharing {})?, context),
    }
}

fn status(sharing: &SharingView, context: &Context) -> Result<()> {
    let head = sharing.coordinator.as_ref().map_or("Sharing is off.".to_owned(), |address| {
        format!("Sharing {} through {address}.", sharing.mode)
    });
    let uploads = sharing.ledger.iter().map(|entry| {
        let privacy = entry
            .epsilon
            .map_or("no formal guarantee".to_owned(), |epsilon| format!("epsilon {epsilon}"));
        let doubt = if entry.acknowledged { "" } else { "; not acknowledged" };
        format!("  epoch {}: {}, {privacy}{doubt}", entry.epoch, count(entry.units, "unit"))
    });
    let total = sharing
        .total_epsilon
        .map_or("There is no bound on the total privacy loss.".to_owned(), |total| {
            format!("Total epsilon so far: {total:.1}.")
        });
    context.print(sharing, [head].into_iter().chain(uploads).chain([total]))
}

pub fn sentences(units: &[UnitView]) -> impl Iterator<Item = String> {
    units.iter().map(|unit| unit.sentence.clone())
}
