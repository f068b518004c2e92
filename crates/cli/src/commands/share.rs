//! `nearlore share`.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use nearlore_device::{Device, Epsilon, QuicTransport, Sharing, Unit, Vocabulary};
use nearlore_protocol::codec;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::output::{self, count};
use crate::{Context, parse::Privacy};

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

/// One user's consent, as a file. With no file, sharing is off.
#[derive(Serialize, Deserialize)]
struct Consent {
    version: u32,
    coordinator: String,
    certificate: String,
}

pub fn run(command: Command, context: &Context) -> Result<()> {
    match command {
        Command::Preview => {
            let device = context.device()?;
            let (units, catalog) = (device.preview()?, device.catalog()?);
            if units.is_empty() {
                output::note("There is nothing to share yet.");
            }
            context.print(
                units_json(&units, catalog.vocabulary()),
                sentences(&units, catalog.vocabulary()),
            )
        }
        Command::On { coordinator, certificate: file } => {
            let certificate = fs::read_to_string(&file)
                .with_context(|| format!("cannot read the certificate {}", file.display()))?;
            QuicTransport::new(&coordinator, &certificate)?;
            let path = consent_path(context)?;
            let text =
                serde_json::to_string_pretty(&Consent { version: 1, coordinator, certificate })?;
            let write = || {
                fs::create_dir_all(path.parent().unwrap_or(&path))
                    .and_then(|()| fs::write(&path, text))
            };
            write().with_context(|| format!("cannot write {}", path.display()))?;
            context.print(json!({"sharing": "concepts"}), ["Sharing is on. Nothing leaves until `nearlore share sync`; `nearlore share preview` shows what will."])
        }
        Command::Off => {
            let path = consent_path(context)?;
            if path.exists() {
                fs::remove_file(&path)
                    .with_context(|| format!("cannot remove {}", path.display()))?;
            }
            context.print(json!({"sharing": "off"}), ["Sharing is off."])
        }
        Command::Sync => sync(context),
        Command::Status => status(context),
    }
}

fn sync(context: &Context) -> Result<()> {
    let consent = consent(context)?.context("sharing is off; turn it on with `nearlore share on --coordinator HOST:PORT --certificate FILE`")?;
    let device = context.open(Device::builder().sharing(Sharing::Concepts))?;
    let synced = device.sync(&mut QuicTransport::new(&consent.coordinator, &consent.certificate)?);
    let synced = synced
        .with_context(|| format!("cannot sync with {} (nothing is lost)", consent.coordinator))?;
    let (catalog, received) = (device.catalog()?, synced.received.map(|epoch| epoch.number));
    let json = json!({"epoch": synced.epoch.number, "sent": units_json(&synced.sent, catalog.vocabulary()), "received_epoch": received});
    let sent =
        format!("Sent {} to epoch {}.", count(synced.sent.len(), "unit"), synced.epoch.number);
    let units =
        sentences(&synced.sent, catalog.vocabulary()).map(|sentence| format!("  {sentence}"));
    let received = received.map_or("There is no new snapshot.".to_owned(), |epoch| {
        format!("Received the snapshot of epoch {epoch}.")
    });
    context.print(json, [sent].into_iter().chain(units).chain([received]))
}

fn status(context: &Context) -> Result<()> {
    let (coordinator, ledger) =
        (consent(context)?.map(|consent| consent.coordinator), context.device()?.ledger()?);
    let total =
        ledger.iter().map(|entry| entry.epsilon).collect::<Option<Vec<_>>>().map(Epsilon::total);
    let entries = ledger.iter().map(|entry| json!({"epoch": entry.epoch.number, "epsilon": entry.epsilon, "units": entry.units, "acknowledged": entry.acknowledged}));
    let sharing = if coordinator.is_some() { "concepts" } else { "off" };
    let json = json!({"sharing": sharing, "coordinator": coordinator, "total_epsilon": total, "ledger": entries.collect::<Value>()});
    let head = coordinator.map_or("Sharing is off.".to_owned(), |address| {
        format!("Sharing concepts through {address}.")
    });
    let uploads = ledger.iter().map(|entry| {
        let doubt = if entry.acknowledged { "" } else { "; not acknowledged" };
        format!(
            "  epoch {}: {}, {}{doubt}",
            entry.epoch.number,
            count(entry.units, "unit"),
            Privacy(entry.epsilon).describe()
        )
    });
    let total = total.map_or("There is no bound on the total privacy loss.".to_owned(), |total| {
        format!("Total epsilon so far: {total:.1}.")
    });
    context.print(json, [head].into_iter().chain(uploads).chain([total]))
}

pub fn sentences(units: &[Unit], vocabulary: &Vocabulary) -> impl Iterator<Item = String> {
    units.iter().filter_map(|unit| vocabulary.sentence(unit))
}

pub fn units_json(units: &[Unit], vocabulary: &Vocabulary) -> Value {
    units.iter().map(|unit| json!({"unit": unit, "sentence": vocabulary.sentence(unit)})).collect()
}

fn consent(context: &Context) -> Result<Option<Consent>> {
    let path = consent_path(context)?;
    let unreadable = || format!("cannot read {}; run `nearlore share on` again", path.display());
    match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => serde_json::from_slice(&bytes.with_context(unreadable)?).with_context(unreadable),
    }
}

fn consent_path(context: &Context) -> Result<PathBuf> {
    let user = codec::digest::<16>([nearlore_device::compose(&context.user).as_bytes()]);
    Ok(context.home()?.join("sharing").join(codec::hex(&user) + ".json"))
}
