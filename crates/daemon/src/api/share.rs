//! Seeing and controlling what leaves the device.

use std::time::Duration;

use nearlore_device::{Device, Epsilon, normalize};

use super::{Call, Session, messages};
use crate::consent::Consent;
use crate::{Code, Result};

/// How long the model may take over a reason in prose.
const PROSE_BUDGET: Duration = Duration::from_secs(30);

messages! {
    /// Shows whether sharing is on, exactly what has left and would leave, and the privacy ledger.
    request Sharing {}

    /// The state of one user's sharing.
    reply SharingView {
        /// off, concepts or items.
        mode: String,
        /// Where units go: a coordinator, or its relay.
        coordinator: Option<String>,
        /// Exactly the units that the next upload would hold.
        preview: Vec<UnitView>,
        /// The units that have left since the last erasure, oldest first.
        sent: Vec<UnitView>,
        /// Every upload, oldest first.
        ledger: Vec<Upload>,
        /// The privacy loss over them all. Null if there is no formal bound.
        total_epsilon: Option<f64>,
        /// What other devices have taught this one, once a snapshot has arrived.
        learned: Option<Learned>,
    }

    /// The snapshot in use.
    reply Learned {
        /// The newest epoch that it covers.
        epoch: u64,
        /// The same on every device that was given the same snapshot.
        fingerprint: String,
        /// How much it counts for this user, where 1 is as shipped.
        trust: f32,
        /// Each way that people go from a situation, and why.
        branches: Vec<String>,
    }

    /// A unit, or a part of one that is sealed on its own.
    reply UnitView {
        /// The numbers that it is sent as.
        unit: serde_json::Value,
        /// What they mean.
        sentence: String,
    }

    /// An entry in the privacy ledger.
    reply Upload {
        /// The epoch that it went to.
        epoch: u64,
        /// That epoch's privacy. Null is no formal guarantee.
        epsilon: Option<f64>,
        /// How many units it held.
        units: usize,
        /// False if it may or may not have arrived.
        acknowledged: bool,
    }

    /// Turns sharing on, or with no coordinator off. Nothing leaves until a sync.
    request Share {
        /// The host and port of the coordinator or its relay, or an https URL.
        coordinator: Option<String>,
        /// For a host and port, its certificate or that of the authority which signed it, in PEM.
        certificate: Option<String>,
        /// This device's invitation, from the app's back end.
        invitation: Option<String>,
        /// Share items, not only concepts. This needs an independent relay.
        items: Option<bool>,
        /// Declares that another party than the coordinator runs the relay.
        independent_relay: Option<bool>,
        /// The total epsilon at which to stop contributing. Default: 16.
        limit: Option<f64>,
        /// Contribute with no limit, even to a coordinator that adds no noise.
        unlimited: Option<bool>,
        /// Tags whose items shape nothing that leaves.
        sensitive: Option<Vec<String>>,
        /// Also send a reason in the model's words, which the privacy guarantee does not cover.
        prose: Option<bool>,
    }

    /// Sends this epoch's units and fetches what everyone has shared. The daemon does this on a
    /// schedule.
    request Sync {}

    /// What a sync did.
    reply Synced {
        /// The coordinator's open epoch.
        epoch: u64,
        /// The units that left.
        sent: Vec<UnitView>,
        /// Why none would, if the device has stopped contributing.
        withheld: Option<String>,
        /// The epoch of the snapshot that arrived, if there was a new one.
        received_epoch: Option<u64>,
    }
}

impl UnitView {
    /// These shares, in the device's words.
    pub fn all(shares: &[nearlore_device::Share], device: &Device) -> Result<Vec<Self>> {
        let view = |(share, sentence)| Self { unit: serde_json::json!(share), sentence };
        Ok(shares.iter().zip(device.describe(shares)?).map(view).collect())
    }
}

/// The user's consent as it is on disk now, which the device is then held to.
fn current(Session { service, user, device }: &Session) -> Result<Option<Consent>> {
    let consent = Consent::read(&service.home, user)?;
    device.set_sharing(consent.as_ref().map(Consent::terms).transpose()?.unwrap_or_default());
    Ok(consent)
}

impl Call for Sharing {
    const NAME: &str = "sharing";
    type Reply = SharingView;

    fn run(self, session @ Session { device, .. }: &Session) -> Result<SharingView> {
        let (consent, ledger) = (current(session)?, device.ledger()?);
        let upload = |entry: &nearlore_device::LedgerEntry| Upload {
            epoch: entry.epoch.number.into(),
            epsilon: entry.epsilon.map(Epsilon::get),
            units: entry.shares,
            acknowledged: entry.acknowledged,
        };
        Ok(SharingView {
            mode: match &consent {
                Some(consent) if consent.share.items == Some(true) => "items",
                Some(_) => "concepts",
                None => "off",
            }
            .to_owned(),
            coordinator: consent.map(|consent| consent.address().to_owned()),
            preview: UnitView::all(&device.preview()?, device)?,
            sent: UnitView::all(&device.sent()?, device)?,
            learned: device.knowledge()?.map(|known| Learned {
                epoch: known.epoch.number.into(),
                fingerprint: known.fingerprint.to_string(),
                trust: known.trust,
                branches: known.branches,
            }),
            ledger: ledger.iter().map(upload).collect(),
            total_epsilon: ledger
                .iter()
                .map(|entry| entry.epsilon)
                .collect::<Option<Vec<_>>>()
                .map(Epsilon::total),
        })
    }
}

impl Call for Share {
    const NAME: &str = "share";
    type Reply = SharingView;

    fn run(self, session: &Session) -> Result<SharingView> {
        let (home, user) = (&session.service.home, session.user);
        if self.coordinator.is_some() {
            // A misspelt tag would protect nothing, and nobody would notice.
            let catalog = session.device.catalog()?;
            let tags = || catalog.items().iter().flat_map(|item| &item.tags);
            let is_known =
                |tag: &String| tags().any(|known| normalize(known.trim()) == normalize(tag.trim()));
            if let Some(at) = self.sensitive.iter().flatten().position(|tag| !is_known(tag)) {
                return Err(Code::InvalidInput
                    .because(format!("no item has sensitive tag {}; check its spelling", at + 1)));
            }
            let consent = Consent::new(user, self);
            drop(consent.terms()?);
            consent.link()?;
            consent.write(home)?;
        } else if self.certificate.is_some() || self.invitation.is_some() {
            return Err(
                Code::InvalidInput.because("turning sharing on needs the coordinator's address")
            );
        } else {
            Consent::withdraw(home, user)?;
        }
        Sharing {}.run(session)
    }
}

impl Call for Sync {
    const NAME: &str = "sync";
    type Reply = Synced;

    fn run(self, session @ Session { device, .. }: &Session) -> Result<Synced> {
        let off = "sharing is off; turn it on with `nearlore share on`";
        let consent = current(session)?.ok_or_else(|| Code::SharingOff.because(off))?;
        let mut received = None;
        let mut sync = || -> Result<_> {
            if consent.share.prose == Some(true) {
                let fetched = device.fetch(consent.link()?.as_mut())?;
                received = fetched.received;
                if device.ledger()?.iter().all(|entry| entry.epoch != fetched.epoch) {
                    session.service.load_model()?;
                    // Without prose, the upload is still worth making.
                    let _ = device.reflect(PROSE_BUDGET);
                }
            }
            Ok(device.sync(consent.link()?.as_mut())?)
        };
        let synced = sync().map_err(|error| {
            error.code.because(format!(
                "cannot sync with {} (nothing is lost): {error}",
                consent.address()
            ))
        })?;
        Ok(Synced {
            epoch: synced.epoch.number.into(),
            sent: UnitView::all(&synced.sent, device)?,
            withheld: synced.withheld.map(|why| why.to_string()),
            received_epoch: synced.received.or(received).map(|epoch| epoch.number.into()),
        })
    }
}
