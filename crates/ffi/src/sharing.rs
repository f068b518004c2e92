//! Sharing by a route that the app holds, which may be its own transport.

use std::sync::Arc;

use nearlore_api::{self as api, Sharing};
use nearlore_device::{self as lore, session};

use crate::host::Carrier;
use crate::{Device, HostTransport, Result};

/// The way to a coordinator or a relay. It holds no connection between syncs.
#[derive(uniffi::Object)]
pub struct Route(Box<dyn Fn() -> api::Result<Box<dyn lore::Transport>> + Send + Sync>);

/// What the app and its user allow. It is not stored: set it after each opening.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Consent {
    /// How much.
    pub sharing: Sharing,
    /// This device's invitation, from the app's back end.
    #[uniffi(default)]
    pub invitation: Option<String>,
    /// Declares that another party than the coordinator runs the relay.
    #[uniffi(default)]
    pub independent_relay: bool,
    /// The total epsilon past which the device stops contributing for good, in place of an
    /// allowance. Infinity lifts every bound.
    #[uniffi(default)]
    pub limit: Option<f64>,
    /// Tags whose items shape nothing that leaves.
    #[uniffi(default)]
    pub sensitive: Vec<String>,
    /// Shares this task's stages, in place of the catalogue's units.
    #[uniffi(default)]
    pub task: Option<String>,
    /// That task's public vocabulary.
    #[uniffi(default)]
    pub stages: Vec<String>,
    /// The most total epsilon in any 52 weeks. Default: 16, except that a store from an earlier
    /// release keeps its lifetime limit of 16 until this is set.
    #[uniffi(default)]
    pub allowance: Option<f64>,
}

/// What a sync did.
#[derive(Debug, Clone, serde::Serialize, uniffi::Record)]
pub struct Synced {
    /// What left, each as a sentence.
    pub sent: Vec<String>,
    /// Why nothing left, if nothing did.
    pub withheld: Option<String>,
    /// Whether a new snapshot arrived.
    pub received: bool,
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
        let route = Self(Box::new(move || session::connect_quic(&address, Some(&certificates))));
        route.0()?;
        Ok(route)
    }
}

#[uniffi::export]
impl Device {
    /// Changes what may be sent. Nothing that was prepared under the old consent leaves.
    pub fn set_sharing(&self, consent: Consent) -> Result<()> {
        let share = api::Share {
            items: Some(consent.sharing == Sharing::Items),
            invitation: consent.invitation,
            independent_relay: Some(consent.independent_relay),
            limit: consent.limit.filter(|&limit| limit != f64::INFINITY),
            unlimited: Some(consent.limit == Some(f64::INFINITY)),
            sensitive: Some(consent.sensitive),
            allowance: consent.allowance,
            task: consent.task,
            stages: consent.stages,
            ..Default::default()
        };
        self.0.device().set_sharing(match consent.sharing {
            Sharing::Off => {
                lore::Consent::default().sensitive(share.sensitive.into_iter().flatten())
            }
            Sharing::Concepts | Sharing::Items => (&share).try_into()?,
        });
        Ok(())
    }

    /// Exactly what the next upload would hold, as sentences.
    pub fn preview(&self) -> Result<Vec<String>> {
        Ok(self.0.device().describe(&self.0.device().preview()?)?)
    }

    /// Downloads the latest snapshot, and uploads any news, once an epoch. A retry counts once.
    pub fn sync(&self, route: &Route) -> Result<Synced> {
        self.sync_through(&mut *route.0()?, false)
    }

    /// Downloads the latest snapshot, and sends nothing of the user's.
    pub fn fetch(&self, route: &Route) -> Result<Synced> {
        self.sync_through(&mut *route.0()?, true)
    }
}

impl Device {
    pub(crate) fn sync_through(
        &self,
        transport: &mut dyn lore::Transport,
        download_only: bool,
    ) -> Result<Synced> {
        let synced = self.0.sync_through(transport, api::Synchronize { download_only })?;
        Ok(Synced {
            sent: synced.sent.into_iter().map(|unit| unit.sentence).collect(),
            withheld: synced.withheld,
            received: synced.received_epoch.is_some(),
        })
    }
}
