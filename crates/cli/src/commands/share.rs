//! `nearlore share`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use nearlore_api::{self as api, BudgetKind, SharedUnit, SharingStatus, UploadOutcome};

use crate::Context;
use crate::output::{self, count};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show exactly the units that a sync would send, under the snapshot that was last fetched
    Preview,
    /// Let this user share through a coordinator or its relay, or change the settings given
    On(Box<On>),
    /// Stop sharing
    Off,
    /// Fetch what everyone has shared, and send this epoch's units if there is anything new
    Sync,
    /// Fetch what everyone has shared, and send nothing
    Fetch,
    /// Show whether sharing is on, who could see what, the uploads and the allowance
    Status,
    /// Print what other devices have taught this one, a sentence for each taste axis and branch
    Learned,
}

#[derive(clap::Args)]
pub struct On {
    /// The address of the coordinator, or of its relay
    #[arg(long, visible_alias = "relay", value_name = "HOST:PORT|URL")]
    coordinator: Option<String>,
    /// For HOST:PORT, its certificate or that of the authority which signed it
    #[arg(long, value_name = "FILE")]
    certificate: Option<PathBuf>,
    /// What `coordinator invite` printed
    #[arg(long, value_name = "FILE")]
    invitation: Option<PathBuf>,
    /// Share items, not only concepts
    #[arg(long)]
    items: bool,
    /// Go back to sharing only concepts
    #[arg(long, conflicts_with = "items")]
    no_items: bool,
    /// Declare that another party than the coordinator runs the relay, as --items requires
    #[arg(long)]
    independent_relay: bool,
    /// The most total epsilon in any 52 weeks [default: the allowance or limit last set, or 16]
    #[arg(long, value_name = "EPSILON", value_parser = total_epsilon)]
    allowance: Option<f64>,
    /// The total epsilon at which to stop contributing for good, in place of an allowance
    #[arg(long, value_name = "EPSILON", value_parser = total_epsilon, conflicts_with = "allowance")]
    limit: Option<f64>,
    /// Contribute with no allowance or limit, even to a coordinator that adds no noise
    #[arg(long, conflicts_with_all = ["allowance", "limit"])]
    unlimited: bool,
    /// Add a tag whose items must shape nothing that leaves; may be repeated
    #[arg(long, value_name = "TAG")]
    sensitive: Vec<String>,
    /// Drop one sensitive tag; may be repeated
    #[arg(long, value_name = "TAG")]
    drop_sensitive: Vec<String>,
    /// Drop all the sensitive tags that were set before
    #[arg(long, conflicts_with = "drop_sensitive")]
    no_sensitive: bool,
}

/// JSON has no infinity, so the request would carry that as no value at all.
fn total_epsilon(text: &str) -> Result<f64> {
    let epsilon = text.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
    epsilon.context("expected a number of at least 0")
}

pub fn run(command: Command, context: &Context) -> Result<()> {
    match command {
        Command::Preview => {
            let SharingStatus { preview, withheld, .. } = context.call(&api::ReadSharing {})?;
            if let Some(why) = withheld {
                output::note(format!("A sync now would send nothing: {why}."));
            }
            context.print(&preview, sentences(&preview))
        }
        Command::On(on) => {
            let read = |file: PathBuf| {
                std::fs::read_to_string(&file)
                    .with_context(|| format!("cannot read {}", file.display()))
            };
            let address = match on.coordinator {
                Some(address) => address,
                None => context.call(&api::ReadSharing {})?.coordinator.context(
                    "sharing is off, so give --coordinator or --relay, and --invitation",
                )?,
            };
            let sharing = context.call(&api::Share {
                coordinator: Some(address.clone()),
                certificate: on.certificate.map(read).transpose()?,
                invitation: on.invitation.map(read).transpose()?,
                items: (on.items || on.no_items).then_some(on.items),
                independent_relay: on.independent_relay.then_some(true),
                allowance: on.allowance,
                limit: on.limit,
                unlimited: on.unlimited.then_some(true),
                sensitive: on.no_sensitive.then(Vec::new),
                add_sensitive: on.sensitive,
                drop_sensitive: on.drop_sensitive,
                ..Default::default()
            })?;
            let head = format!(
                "Sharing is on, for {} through {address}. Nothing leaves until a sync, which a running daemon does by itself; `nearlore share preview` shows what will.",
                sharing.mode
            );
            context.print(&sharing, [head].into_iter().chain(terms(&sharing)))
        }
        Command::Off => context.print(context.call(&api::Share::default())?, ["Sharing is off."]),
        Command::Sync => {
            let synced = context.call(&api::Synchronize::default())?;
            let sent = match &synced.withheld {
                Some(why) => format!("Sent nothing to epoch {}: {why}.", synced.epoch),
                None => {
                    format!("Sent {} to epoch {}.", count(synced.sent.len(), "unit"), synced.epoch)
                }
            };
            let units = sentences(&synced.sent).map(|sentence| format!("  {sentence}"));
            context.print(&synced, [sent].into_iter().chain(units).chain(downloaded(&synced)))
        }
        Command::Fetch => {
            let fetched = context.call(&api::Synchronize { download_only: true })?;
            context.print(&fetched, downloaded(&fetched))
        }
        Command::Status => status(&context.call(&api::ReadSharing {})?, context),
        Command::Learned => {
            let learned = context.call(&api::ReadSharing {})?.learned;
            let learned =
                learned.context("no snapshot has arrived yet; the coordinator publishes its first when an epoch ends, and the next sync fetches it")?;
            if learned.branches.is_empty() {
                output::note(
                    "Too few devices have shared for anything to stand out from the noise.",
                );
            }
            context.print(&learned, &learned.branches)
        }
    }
}

fn downloaded(report: &api::SyncReport) -> impl Iterator<Item = String> {
    let received = report.received_epoch.map_or("There is no new snapshot.".to_owned(), |epoch| {
        format!("Received the snapshot of epoch {epoch}.")
    });
    let lost = report.not_counted.iter();
    lost.map(|epoch| format!("The upload to epoch {epoch} was not counted.")).chain([received])
}

fn status(sharing: &SharingStatus, context: &Context) -> Result<()> {
    let head = sharing.coordinator.as_ref().map_or("Sharing is off.".to_owned(), |address| {
        format!("Sharing {} through {address}.", sharing.mode)
    });
    let uploads = sharing.ledger.iter().map(|entry| {
        let privacy = entry
            .epsilon
            .map_or("no formal guarantee".to_owned(), |epsilon| format!("epsilon {epsilon}"));
        let outcome = match entry.outcome {
            UploadOutcome::Unconfirmed => "not acknowledged",
            UploadOutcome::Received => "received",
            UploadOutcome::Counted => "counted",
            UploadOutcome::NotCounted => "not counted",
        };
        let units = count(entry.units, if entry.randomised { "randomised unit" } else { "unit" });
        format!("  epoch {}: {units}, {privacy}; {outcome}", entry.epoch)
    });
    let total = sharing
        .total_epsilon
        .map_or("There is no bound on the total privacy loss.".to_owned(), |total| {
            format!("Total epsilon so far: {total:.1}.")
        });
    let learned = sharing.learned.iter().map(|learned| {
        let (epoch, trust, fingerprint) = (learned.epoch, learned.trust, &learned.fingerprint);
        format!("The snapshot of epoch {epoch} counts {trust:.2} times as much as usual here. Its fingerprint is {fingerprint}.")
    });
    let lines = [head].into_iter().chain(terms(sharing)).chain(uploads);
    context.print(sharing, lines.chain([total]).chain(learned))
}

/// What the user has agreed to.
fn terms(sharing: &SharingStatus) -> impl Iterator<Item = String> {
    let sensitive = (!sharing.sensitive.is_empty())
        .then(|| format!("Items with these tags are held back: {}.", sharing.sensitive.join(", ")));
    let renewal = (sharing.budget.kind == BudgetKind::Lifetime).then(|| {
        "To keep contributing within a yearly allowance instead, add `--allowance 16` to `nearlore share on`.".to_owned()
    });
    let budget = sharing.budget.sentence.clone();
    sharing.visibility.iter().cloned().chain(sensitive).chain([budget]).chain(renewal)
}

pub fn sentences(units: &[SharedUnit]) -> impl Iterator<Item = String> {
    units.iter().map(|unit| unit.sentence.clone())
}
