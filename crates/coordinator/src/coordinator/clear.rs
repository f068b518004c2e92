//! A stand-in for the secure sum, for simulations of many devices.

use std::collections::HashSet;
use std::sync::Arc;

use nearlore_protocol::{
    Entry, Refusal, Report, Role, Snapshot, TokenId, Transport, TransportError, WireRequest,
    WireResponse,
};
use parking_lot::Mutex;
use prio::field::Field64;

use super::{Coordinator, closing};
use crate::sums::Vector;
use crate::{Result, Service, Sum, noise};

/// Sums the **readable** uploads of [transparent](nearlore_protocol::Invitation::transparent)
/// invitations, and adds both servers' noise. It gives the sums that a [`Relay`](crate::Relay)
/// would, without the cost of shares and proofs.
///
/// It is a [`Transport`] and not a [`Service`], so it cannot be put on a network.
pub struct ClearRelay {
    coordinator: Arc<Coordinator>,
    epoch: Mutex<(HashSet<TokenId>, Vec<Field64>)>,
}

impl ClearRelay {
    /// One in front of this coordinator.
    pub fn new(coordinator: Arc<Coordinator>) -> Self {
        Self { coordinator, epoch: Mutex::default() }
    }

    /// Adds a device's entries.
    pub fn add(&self, device: TokenId, entries: Vec<Entry>) -> Result<(), Refusal> {
        let mut epoch = self.epoch.lock();
        if !self.coordinator.latest().state.status.terms.admits(&entries, true) {
            return Err(Refusal::Invalid);
        } else if !epoch.0.insert(device) {
            return Err(Refusal::AlreadyCounted);
        }
        Vector::Entries(entries).add_to(&mut epoch.1);
        Ok(())
    }

    /// The open epoch's sum, with both servers' noise drawn anew.
    pub fn sum(&self) -> Sum {
        let (terms, mut sum) =
            (self.coordinator.latest().state.status.terms, self.epoch.lock().1.clone());
        for _ in ["relay", "coordinator"] {
            Vector::Share(noise::draw(&terms)).add_to(&mut sum);
        }
        closing::relayed_sum(&terms, &sum)
    }

    /// Has the coordinator publish the open epoch, with this sum in it.
    pub fn close_epoch(&self) -> Result<Snapshot> {
        let snapshot = self.coordinator.close_with(Some(self.sum()))?;
        *self.epoch.lock() = Default::default();
        Ok(snapshot)
    }

    fn take(&self, Report { token, status, entries }: Report) -> Result<(), Refusal> {
        let current = self.coordinator.latest();
        self.coordinator.gate.admit(&token, &[Role::RelayedDevice], current.keys.public())?;
        if status == current.digest {
            self.add(token.id, entries)
        } else {
            Err(Refusal::EpochClosed)
        }
    }
}

impl Transport for &ClearRelay {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
        let response = match WireRequest::from_bytes(request) {
            Ok(WireRequest::Status) => self.coordinator.latest().status_response(true),
            Ok(WireRequest::Report(report)) => {
                self.take(report).map_or_else(WireResponse::Refused, |()| WireResponse::Accepted)
            }
            _ => return Ok(self.coordinator.handle(request)),
        };
        Ok(response.to_bytes())
    }
}
