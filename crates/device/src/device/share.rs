//! Exchanging units with a coordinator.

use nearlore_core::privacy::Disclosure;
use nearlore_core::{Experience, learn_units};
use nearlore_protocol::{
    Epoch, Epsilon, Request, Response, Snapshot, Status, Ticket, Transport, Unit,
};

use super::{Device, State};
use crate::draft::random;
use crate::store::{Ledger, Outbox, Sent};
use crate::{Error, Result};

/// What may leave the device.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Sharing {
    /// Nothing.
    #[default]
    Off,
    /// Up to eight units an epoch, each from one concept to another. No item is named.
    Concepts,
}

/// What one call to [`Device::sync`] did.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Synced {
    /// The coordinator's open epoch.
    pub epoch: Epoch,
    /// The units that left. Empty if there were none, or if this epoch has had its upload.
    pub sent: Vec<Unit>,
    /// The epoch of the snapshot that arrived, if there was a new one.
    pub received: Option<Epoch>,
}

/// One upload. The ledger says how much was shared and never what, so erasure leaves it be.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct LedgerEntry {
    /// The epoch that it went to.
    pub epoch: Epoch,
    /// The privacy that the coordinator declared for that epoch. `None` is no formal guarantee.
    pub epsilon: Option<Epsilon>,
    /// How many units it held.
    pub units: usize,
    /// False if it may or may not have arrived.
    pub acknowledged: bool,
}

impl Device {
    /// Exactly the units that the next upload would hold. Works with sharing off, so that an app
    /// can show them before it asks.
    pub fn preview(&self) -> Result<Vec<Unit>> {
        self.read(|state| Ok(state.disclosure()?.units().to_vec()))
    }

    /// The units that have left, or may have, since the last erasure, oldest first.
    pub fn sent(&self) -> Result<Vec<Unit>> {
        self.read(|state| {
            let sent = state.store.get::<Sent>()?.unwrap_or_default().0.into_iter();
            Ok(sent
                .filter(|&(id, _)| id == state.shipped.vocabulary().id())
                .map(|(_, unit)| unit)
                .collect())
        })
    }

    /// Every upload so far, oldest first.
    pub fn ledger(&self) -> Result<Vec<LedgerEntry>> {
        self.read(|state| Ok(state.store.get::<Ledger>()?.unwrap_or_default().0))
    }

    /// Uploads this device's units, once an epoch, and downloads the latest snapshot.
    ///
    /// After a failure nothing is lost, and a retry counts once.
    pub fn sync(&self, transport: &mut dyn Transport) -> Result<Synced> {
        if self.sharing == Sharing::Off {
            return Err(Error::SharingOff);
        }
        let catalog = self.read(|state| Ok(state.shipped.clone()))?;
        let vocabulary = catalog.vocabulary();
        let unexpected = || Error::BadAnswer("it does not fit the request".to_owned());
        let Response::Status(status) = exchange(transport, &Request::Status(vocabulary.id()))?
        else {
            return Err(unexpected());
        };
        let mut synced = Synced { epoch: status.open, sent: Vec::new(), received: None };

        if let Some((disclosure, ticket)) = self.write(|state| state.queue(status))? {
            let Response::Accepted = exchange(transport, &disclosure.upload(status.open, ticket))?
            else {
                return Err(unexpected());
            };
            self.write(|state| state.acknowledge(status.open))?;
            synced.sent = disclosure.units().to_vec();
        }

        let held =
            self.read(|state| state.store.get::<Snapshot>())?.filter(|held| held.fits(vocabulary));
        if status.published.is_some() && status.published != held.map(|held| held.epoch) {
            let snapshot = match exchange(transport, &Request::Snapshot(vocabulary.id()))? {
                Response::Snapshot(snapshot) if snapshot.fits(vocabulary) => snapshot,
                _ => return Err(unexpected()),
            };
            self.write(|state| state.set_snapshot(&snapshot))?;
            synced.received = Some(snapshot.epoch);
        }
        Ok(synced)
    }
}

fn exchange(transport: &mut dyn Transport, request: &Request) -> Result<Response> {
    match Response::from_bytes(&transport.exchange(&request.to_bytes())?) {
        Ok(Response::Refused(refusal)) => Err(refusal.into()),
        Ok(response) => Ok(response),
        Err(error) => Err(Error::BadAnswer(error.to_string())),
    }
}

impl State {
    fn outbox(&self) -> Result<Option<Outbox>> {
        Ok(self
            .store
            .get::<Outbox>()?
            .filter(|outbox| outbox.vocabulary == self.shipped.vocabulary().id()))
    }

    /// What waits in the outbox, or else the newest units.
    fn disclosure(&self) -> Result<Disclosure> {
        Ok(match self.outbox()? {
            Some(outbox) => Disclosure::filter(&self.shipped, outbox.units),
            None => {
                // In the app's catalogue, the items that only this user has do not exist.
                let experience = Experience::of(&self.shipped, self.history()?.events());
                Disclosure::of(&self.shipped, &learn_units(&self.shipped, &experience))
            }
        })
    }

    /// What to send to the open epoch, if anything. It is in the ledger and the outbox before it
    /// leaves, so that a crash can neither hide an upload nor double it.
    fn queue(&mut self, status: Status) -> Result<Option<(Disclosure, Ticket)>> {
        let disclosure = self.disclosure()?;
        if let Some(outbox) = self.outbox()?.filter(|outbox| outbox.epoch == status.open) {
            return Ok(Some((disclosure, outbox.ticket)));
        }
        let mut ledger: Ledger = self.store.get()?.unwrap_or_default();
        let units = disclosure.units().to_vec();
        if units.is_empty() || ledger.0.iter().any(|entry| entry.epoch == status.open) {
            return Ok(None);
        }
        ledger.0.push(LedgerEntry {
            epoch: status.open,
            epsilon: status.epsilon,
            units: units.len(),
            acknowledged: false,
        });
        let outbox = Outbox {
            vocabulary: self.shipped.vocabulary().id(),
            epoch: status.open,
            ticket: Ticket(random()),
            units,
        };
        let mut sent: Sent = self.store.get()?.unwrap_or_default();
        sent.0.extend(outbox.units.iter().map(|&unit| (outbox.vocabulary, unit)));
        self.store.write(|writer| {
            writer.put(&ledger)?;
            writer.put(&sent)?;
            writer.put(&outbox)
        })?;
        Ok(Some((disclosure, outbox.ticket)))
    }

    fn acknowledge(&mut self, epoch: Epoch) -> Result<()> {
        let mut ledger: Ledger = self.store.get()?.unwrap_or_default();
        ledger
            .0
            .iter_mut()
            .filter(|entry| entry.epoch == epoch)
            .for_each(|entry| entry.acknowledged = true);
        self.store.write(|writer| writer.put(&ledger).and_then(|()| writer.remove::<Outbox>()))
    }
}
