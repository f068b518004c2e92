//! Federations without a store for each device, so that a sweep takes minutes.
//!
//! The privacy filter, the noise, the coordinator and the ranker are the real ones. With a relay,
//! uploads are summed in the clear. Each history is read once and reused for every setting.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use nearlore_coordinator::{ClearRelay, Coordinator, Service, Settings};
use nearlore_core::catalog::Catalog;
use nearlore_core::privacy::{Form, Shareable};
use nearlore_core::rank::PeerModel;
use nearlore_core::{Event, History};
use nearlore_protocol::{
    Entry, Epsilon, Issuer, Role, SecretKeys, Snapshot, TokenId, WireRequest, WireResponse,
};
use rayon::prelude::*;

/// How a federation is run.
#[derive(Clone, Copy)]
pub struct Setting {
    /// The seed of a local form is drawn anew for each upload.
    pub form: Form,
    /// Of each round.
    pub epsilon: Option<Epsilon>,
    pub rounds: usize,
    pub consolidate: bool,
}

impl Setting {
    /// A total epsilon of 8.8.
    pub const ITEMS: Self = Self {
        form: Form::Items { weighted: true },
        epsilon: Some(Epsilon::DEFAULT),
        rounds: 4,
        consolidate: true,
    };
    pub const CONCEPTS: Self = Self { form: Form::Concepts, rounds: 1, ..Self::ITEMS };
    pub const NO_RELAY: Self = Self { form: Form::Local(0), ..Self::CONCEPTS };
    pub const NO_NOISE: Self =
        Self { form: Form::Items { weighted: false }, epsilon: None, ..Self::ITEMS };

    /// The same, with `total` spread over its rounds.
    pub fn totalling(self, total: f64) -> Self {
        let rho = Epsilon::try_from(total).map_or(0.0, Epsilon::rho) / self.rounds as f64;
        let steps: Vec<Epsilon> =
            (1..5000).filter_map(|step| (f64::from(step) / 100.0).try_into().ok()).collect();
        let within = steps.partition_point(|epsilon| epsilon.rho() <= rho + 1e-9);
        Self { epsilon: Some(steps[within.max(1) - 1]), ..self }
    }
}

/// One federation under way.
pub struct Run {
    catalog: Arc<Catalog>,
    form: Form,
    coordinator: Arc<Coordinator>,
    relay: ClearRelay,
    issuer: Issuer,
    pub snapshot: Snapshot,
}

impl Run {
    pub fn start(catalog: &Arc<Catalog>, setting: Setting) -> Result<Self> {
        let settings = Settings::new(catalog.vocabulary().clone(), catalog.layout())
            .epsilon(setting.epsilon)
            .items(matches!(setting.form, Form::Items { .. }))
            .consolidate(setting.consolidate);
        let (keys, issuer) = SecretKeys::generate();
        let coordinator = Arc::new(Coordinator::in_memory(settings, keys)?);
        let (relay, snapshot) = (ClearRelay::new(coordinator.clone()), coordinator.snapshot());
        Ok(Self {
            catalog: catalog.clone(),
            form: setting.form,
            coordinator,
            relay,
            issuer,
            snapshot,
        })
    }

    /// The entries that each device would send in the open epoch.
    pub fn disclose(&self, devices: &[Shareable]) -> Result<Vec<Vec<Entry>>> {
        let peers = peers(&self.catalog, &self.snapshot)?;
        let form = || if self.is_local() { Form::Local(rand::random()) } else { self.form };
        Ok(devices.par_iter().map(|device| device.entries(&self.catalog, &peers, form())).collect())
    }

    /// What a new device with these entries really puts on the wire.
    pub fn request(&self, entries: &[Entry]) -> Result<WireRequest> {
        let role = if self.is_local() { Role::Device } else { Role::RelayedDevice };
        let invitation = self.issuer.invite(role);
        let WireResponse::Status { signed, .. } = self.ask(&WireRequest::Status)? else {
            anyhow::bail!("the coordinator gave no status");
        };
        Ok(invitation
            .verify(&signed)
            .context("the status is not signed")?
            .upload(&invitation, entries)?)
    }

    /// Sends the uploads, and ends the epoch.
    pub fn close(&mut self, uploads: Vec<Vec<Entry>>) -> Result<()> {
        if self.is_local() {
            uploads.par_iter().try_for_each(|entries| {
                let response = self.ask(&self.request(entries)?)?;
                ensure!(
                    response == WireResponse::Accepted,
                    "the coordinator answered {response:?}"
                );
                Ok(())
            })?;
            self.snapshot = self.coordinator.close_epoch()?;
        } else {
            for (entries, device) in uploads.into_iter().zip(0u128..) {
                self.relay.add(TokenId(device.to_le_bytes()), entries)?;
            }
            self.snapshot = self.relay.close_epoch()?;
        }
        Ok(())
    }

    fn is_local(&self) -> bool {
        matches!(self.form, Form::Local(_))
    }

    fn ask(&self, request: &WireRequest) -> Result<WireResponse> {
        Ok(WireResponse::from_bytes(&self.coordinator.handle(&request.to_bytes()))?)
    }
}

/// The last snapshot of a federation of these devices.
pub fn federate(
    catalog: &Arc<Catalog>,
    devices: &[Shareable],
    setting: Setting,
) -> Result<Snapshot> {
    let mut run = Run::start(catalog, setting)?;
    for _ in 0..setting.rounds {
        run.close(run.disclose(devices)?)?;
    }
    Ok(run.snapshot)
}

pub fn peers(catalog: &Catalog, snapshot: &Snapshot) -> Result<PeerModel> {
    PeerModel::new(catalog, snapshot).context("the snapshot does not fit its own catalogue")
}

pub fn shareable(catalog: &Catalog, events: &[Event]) -> Shareable {
    Shareable::of(catalog, catalog, History::new(events.to_vec()).events(), &[])
}
