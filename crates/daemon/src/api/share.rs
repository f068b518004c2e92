//! Seeing and controlling what leaves the device.

use nearlore_device::{Epsilon, QuicTransport, Unit, Vocabulary};

use super::{Call, Session, messages};
use crate::consent::Consent;
use crate::{Code, Result};

messages! {
    /// Shows whether sharing is on, exactly what has left and would leave, and the privacy ledger.
    request Sharing {}

    /// The state of one user's sharing.
    reply SharingView {
        /// off or concepts.
        mode: String,
        /// Where units go.
        coordinator: Option<String>,
        /// Exactly the units that the next upload would hold.
        preview: Vec<UnitView>,
        /// The units that have left since the last erasure, oldest first.
        sent: Vec<UnitView>,
        /// Every upload, oldest first.
        ledger: Vec<Upload>,
        /// The privacy loss over them all. Null if there is no formal bound.
        total_epsilon: Option<f64>,
    }

    /// A unit.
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
        /// The coordinator's host and port.
        coordinator: Option<String>,
        /// Its certificate, or that of the authority which signed it, in PEM.
        certificate: Option<String>,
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
        /// The epoch of the snapshot that arrived, if there was a new one.
        received_epoch: Option<u64>,
    }
}

impl UnitView {
    /// These units, in this vocabulary's words.
    pub fn all(units: &[Unit], vocabulary: &Vocabulary) -> Vec<Self> {
        let view = |unit| {
            Some(Self { unit: serde_json::json!(unit), sentence: vocabulary.sentence(unit)? })
        };
        units.iter().filter_map(view).collect()
    }
}

impl Call for Sharing {
    const NAME: &str = "sharing";
    type Reply = SharingView;

    fn run(self, Session { service, user, device }: &Session) -> Result<SharingView> {
        let coordinator = Consent::read(&service.home, user)?.map(|consent| consent.coordinator);
        let (catalog, ledger) = (device.catalog()?, device.ledger()?);
        let upload = |entry: &nearlore_device::LedgerEntry| Upload {
            epoch: entry.epoch.number.into(),
            epsilon: entry.epsilon.map(Epsilon::get),
            units: entry.units,
            acknowledged: entry.acknowledged,
        };
        Ok(SharingView {
            mode: if coordinator.is_some() { "concepts" } else { "off" }.to_owned(),
            coordinator,
            preview: UnitView::all(&device.preview()?, catalog.vocabulary()),
            sent: UnitView::all(&device.sent()?, catalog.vocabulary()),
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
        match (self.coordinator, self.certificate) {
            (Some(coordinator), Some(certificate)) => {
                QuicTransport::new(&coordinator, &certificate)
                    .map_err(|error| Code::InvalidInput.because(error))?;
                Consent::new(user, coordinator, certificate).write(home)?;
            }
            (None, None) => Consent::withdraw(home, user)?,
            _ => {
                return Err(Code::InvalidInput
                    .because("give both a coordinator and its certificate, or neither"));
            }
        }
        Sharing {}.run(session)
    }
}

impl Call for Sync {
    const NAME: &str = "sync";
    type Reply = Synced;

    fn run(self, Session { service, user, device }: &Session) -> Result<Synced> {
        let off = "sharing is off; turn it on with `nearlore share on --coordinator HOST:PORT --certificate FILE`";
        let consent =
            Consent::read(&service.home, user)?.ok_or_else(|| Code::SharingOff.because(off))?;
        let sync =
            || device.sync(&mut QuicTransport::new(&consent.coordinator, &consent.certificate)?);
        let synced = sync().map_err(|error| {
            let error = crate::Error::from(error);
            error.code.because(format!(
                "cannot sync with {} (nothing is lost): {error}",
                consent.coordinator
            ))
        })?;
        Ok(Synced {
            epoch: synced.epoch.number.into(),
            sent: UnitView::all(&synced.sent, device.catalog()?.vocabulary()),
            received_epoch: synced.received.map(|epoch| epoch.number.into()),
        })
    }
}
