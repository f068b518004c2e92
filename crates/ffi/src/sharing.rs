//! What may leave the device, and sending it.

use std::sync::Arc;

use nearlore_device as lore;

use crate::host::Carrier;
use crate::{Device, HostTransport, NearloreError, Result, budget, count};

/// What may leave the device.
#[derive(Debug, Clone, Copy, Default, uniffi::Enum)]
pub enum Sharing {
    /// Nothing.
    #[default]
    Off,
    /// A few units between concepts. No item is named.
    Concepts,
    /// A few recent items, sealed, through an independent relay.
    Items,
}

/// The way to a coordinator or a relay. It holds no connection between syncs.
#[derive(uniffi::Object)]
pub struct Route(Box<dyn Fn() -> lore::Result<Box<dyn lore::Transport>> + Send + Sync>);

/// What the app and its user allow. It is not stored: set it after each opening.
#[derive(Debug, Clone, Default, uniffi::Record)]
pub struct Consent {
    /// How much.
    pub sharing: Sharing,
    /// This device's invitation, from the app's back end.
    #[uniffi(default)]
    pub invitation: Option<String>,
    /// Declares that another party than the coordinator runs the relay.
    #[uniffi(default)]
    pub independent_relay: bool,
    /// The total epsilon past which the device stops contributing. Default: 16. Infinity lifts it.
    #[uniffi(default)]
    pub limit: Option<f64>,
    /// Tags whose items shape nothing that leaves.
    #[uniffi(default)]
    pub sensitive: Vec<String>,
    /// Whether the model's wording of a reason is sent too.
    #[uniffi(default)]
    pub prose: bool,
    /// Shares this task's stages, in place of the catalogue's units.
    #[uniffi(default)]
    pub task: Option<String>,
    /// That task's public vocabulary.
    #[uniffi(default)]
    pub stages: Vec<String>,
}

/// What a sync did.
#[derive(Debug, Clone, serde::Serialize, uniffi::Record)]
pub struct Synced {
    /// What left, each as a sentence.
    pub sent: Vec<String>,
    /// Why the device would not contribute, if it would not.
    pub withheld: Option<String>,
    /// Whether a new snapshot arrived.
    pub received: bool,
}

/// One upload: how much was shared, and never what.
#[derive(Debug, Clone, uniffi::Record)]
pub struct LedgerEntry {
    /// The number of the epoch that it went to.
    pub epoch: u64,
    /// That epoch's privacy loss, if it had a guarantee.
    pub epsilon: Option<f64>,
    /// How many shares it held.
    pub shares: u32,
    /// False if it may or may not have arrived.
    pub acknowledged: bool,
}

/// What other devices have taught this one.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Knowledge {
    /// The number of the newest epoch that it covers.
    pub epoch: u64,
    /// The same on every device that was given the same snapshot.
    pub fingerprint: String,
    /// Each branch, as a sentence.
    pub branches: Vec<String>,
    /// How much it counts here, where 1 is as shipped.
    pub trust: f32,
}

#[uniffi::export]
impl Route {
    /// Through the host's own transport.
    #[uniffi::constructor]
    pub fn hosted(host: Arc<dyn HostTransport>) -> Self {
        Self(Box::new(move || Ok(Box::new(Carrier(host.clone())))))
    }

    /// Over QUIC to `host:port`, trusting only these PEM certificates. Each sync has an endpoint
    /// of its own, since a socket does not survive a phone's sleep.
    #[uniffi::constructor]
    pub fn quic(address: String, certificates: String) -> Result<Self> {
        #[cfg(feature = "quic")]
        {
            let route = Self(Box::new(move || {
                Ok(Box::new(lore::QuicTransport::new(&address, &certificates)?))
            }));
            route.0()?;
            Ok(route)
        }
        #[cfg(not(feature = "quic"))]
        {
            drop((address, certificates));
            Err(NearloreError::InvalidInput(
                "this build has no QUIC; supply a transport".to_owned(),
            ))
        }
    }
}

#[uniffi::export]
impl Device {
    /// Changes what may be sent. Nothing that was prepared under the old consent leaves.
    pub fn set_sharing(&self, consent: Consent) -> Result<()> {
        self.0.set_sharing(consent.read()?);
        Ok(())
    }

    /// Exactly what the next upload would hold, as sentences.
    pub fn preview(&self) -> Result<Vec<String>> {
        Ok(self.0.describe(&self.0.preview()?)?)
    }

    /// What has left since the last erasure, as sentences.
    pub fn sent(&self) -> Result<Vec<String>> {
        Ok(self.0.describe(&self.0.sent()?)?)
    }

    /// Downloads the latest snapshot, and uploads once an epoch. A retry counts once.
    pub fn sync(&self, route: &Route) -> Result<Synced> {
        self.synced(self.0.sync(&mut *route.0()?)?)
    }

    /// Downloads the latest snapshot, and sends nothing of the user's.
    pub fn fetch(&self, route: &Route) -> Result<Synced> {
        self.synced(self.0.fetch(&mut *route.0()?)?)
    }

    /// Has the model word a reason for the next upload, if prose is allowed.
    pub fn reflect(&self, budget_ms: u32) -> Result<Option<String>> {
        Ok(self.0.describe(self.0.reflect(budget(budget_ms))?.as_slice())?.pop())
    }

    /// Every upload so far.
    pub fn ledger(&self) -> Result<Vec<LedgerEntry>> {
        let entry = |entry: lore::LedgerEntry| LedgerEntry {
            epoch: entry.epoch.number.into(),
            epsilon: entry.epsilon.map(|epsilon| epsilon.get()),
            shares: count(entry.shares),
            acknowledged: entry.acknowledged,
        };
        Ok(self.0.ledger()?.into_iter().map(entry).collect())
    }

    /// The snapshot in use, if there is one.
    pub fn knowledge(&self) -> Result<Option<Knowledge>> {
        Ok(self.0.knowledge()?.map(
            |lore::Knowledge { epoch, fingerprint, branches, trust, .. }| Knowledge {
                epoch: epoch.number.into(),
                fingerprint: fingerprint.to_string(),
                branches,
                trust,
            },
        ))
    }
}

impl Device {
    pub(crate) fn synced(&self, synced: lore::Synced) -> Result<Synced> {
        let withheld = synced.withheld.map(|why| why.to_string());
        Ok(Synced {
            sent: self.0.describe(&synced.sent)?,
            withheld,
            received: synced.received.is_some(),
        })
    }
}

impl Consent {
    fn read(self) -> Result<lore::Consent> {
        let invalid = |why: &dyn ToString| NearloreError::InvalidInput(why.to_string());
        let mut consent = lore::Consent::new(match self.sharing {
            Sharing::Off => lore::Sharing::Off,
            Sharing::Concepts => lore::Sharing::Concepts,
            Sharing::Items => lore::Sharing::Items,
        });
        if let Some(invitation) = self.invitation {
            consent =
                consent.invitation(invitation.trim().parse().map_err(|error| invalid(&error))?);
        }
        if let Some(task) = self.task.map(|task| task.parse()).transpose()? {
            let vocabulary = lore::task::vocabulary(&task, &self.stages)
                .ok_or_else(|| invalid(&"a task shares 1 to 2,800 stages"))?;
            consent = consent.task(task, vocabulary);
        }
        consent = if self.independent_relay { consent.independent_relay() } else { consent };
        consent = if self.prose { consent.prose() } else { consent };
        let limit = self.limit.unwrap_or(lore::Consent::DEFAULT_LIMIT);
        Ok(consent
            .limit(Some(limit).filter(|&limit| limit != f64::INFINITY))
            .sensitive(self.sensitive))
    }
}
