//! What an operator does to a coordinator, whether or not it is serving.

use std::sync::Arc;

use nearlore_protocol::{Epoch, Issuer, SecretKeys, Snapshot, Status, TokenId};

use super::legacy;
use super::state::{State, now};
use crate::storage::{KEYS, Owner, Records, STATE, Storage, StorageExt};
use crate::{Error, Location, Result, Settings, gate};

/// A coordinator's lasting state. Every process that serves it sees a change with its next request,
/// and a revocation at its next [`Service::reload`](crate::Service::reload).
#[derive(Clone)]
pub struct Admin(pub(super) Arc<dyn Storage>);

impl Admin {
    /// The coordinator at `location`. A folder of an earlier release is migrated.
    pub fn open(location: impl Into<Location>) -> Result<Self> {
        let location = location.into();
        let missing = || Error::Missing(location.folder.clone());
        (location.has_database() || location.folder.is_dir()).then_some(()).ok_or_else(missing)?;
        legacy::migrate(&location)?;
        let storage = location.open(Owner::Coordinator)?;
        let is_empty = storage.locked(|records| Ok(records.get(STATE)?.is_empty()))?;
        if is_empty { Err(missing()) } else { Ok(Self(storage)) }
    }

    /// What devices are told.
    pub fn status(&self) -> Result<Status> {
        Ok(self.0.locked(State::load)?.status)
    }

    /// The latest snapshot.
    pub fn snapshot(&self) -> Result<Snapshot> {
        Ok(Snapshot::from_bytes(&self.0.locked(State::load)?.snapshot)?)
    }

    /// The settings that the next epoch will have.
    pub fn settings(&self) -> Result<Settings> {
        let state = self.0.locked(State::load)?;
        Ok(Settings::from_bytes(&state.next_settings.unwrap_or(state.settings))?)
    }

    /// Replaces the settings, such as by a newer catalogue's, when the open epoch ends. What has
    /// been learned is carried over.
    pub fn update(&self, settings: Settings) -> Result<()> {
        State::first(&settings)?;
        self.0.locked(|records| {
            let next_settings = Some(settings.to_bytes().into());
            State { next_settings, ..State::load(records)? }.save(records)
        })
    }

    /// Takes no more uploads for `epoch`, if it is still open, and asks each relay for its sum.
    pub fn begin_close(&self, epoch: Epoch) -> Result<()> {
        self.0.locked(|records| match State::load(records)? {
            state if state.status.open != epoch || state.closing.is_some() => Ok(()),
            state => State { closing: Some(now()), ..state }.save(records),
        })
    }

    /// The same, but the epoch is published at the next [advance](crate::Coordinator::advance),
    /// without any relay's sum that has not come.
    pub fn stop_waiting(&self, epoch: Epoch) -> Result<()> {
        self.0.locked(|records| match State::load(records)? {
            state if state.status.open != epoch => Ok(()),
            state => State { closing: Some(now()), is_forced: true, ..state }.save(records),
        })
    }

    /// Reads a token's id as an operator typed it. A mistyped one is an error.
    pub fn parse_id(&self, text: &str) -> Result<TokenId> {
        gate::parse_id(text, self.0.locked(State::load)?.inherited.is_some())
    }

    /// Refuses every invitation with this id that has been issued so far, by any way in.
    pub fn revoke(&self, id: TokenId) -> Result<()> {
        gate::revoke(&*self.0, id)
    }

    /// Replaces the coordinator's keys. Invitations and the open epoch's sums stay valid. Save
    /// `issuer` afterwards, so that new invitations refuse the old keys from the start.
    pub fn rotate(&self, issuer: &mut Issuer) -> Result<()> {
        self.0.locked(|records| {
            let new = issuer.rotate(&keys(records)?).ok_or(Error::WrongIssuer)?;
            records.put(KEYS, &new.to_bytes())
        })
    }

    /// Replaces the keys and the issuer by a [new pair](SecretKeys::generate), for when the
    /// enrolment key is lost or stolen. Every invitation ends, and so does the open epoch, which
    /// may hold forged devices. What has been published stays.
    pub fn replace_keys(&self, keys: &SecretKeys) -> Result<()> {
        self.0.locked(|records| {
            records.put(KEYS, &keys.to_bytes())?;
            State::load(records)?.skip_ahead(&*self.0, records, 0)
        })
    }

    /// Makes a backup safe to serve: its open epoch is given up, and numbers jump past any that
    /// were used since. A coordinator does this by itself if the backup left out that epoch's sums.
    /// It fails while the coordinator is running.
    pub fn restore(&self) -> Result<()> {
        self.0.locked(|records| {
            self.0.check_stopped()?;
            State::load(records)?.skip_ahead(&*self.0, records, 0)
        })
    }
}

pub(super) fn keys(records: &mut dyn Records) -> Result<SecretKeys> {
    Ok(SecretKeys::from_bytes(&records.get(KEYS)?)?)
}
