//! Following the coordinator. Any of a relay's processes can take any step, and repeat it.

use std::sync::atomic::Ordering::Relaxed;

use nearlore_protocol::{
    Fingerprint, Phase, Refusal, RelayRequest, ReportId, SignedStatus, Status, VerifiedStatus,
    WireRequest, WireResponse, vdaf,
};
use serde_bytes::ByteBuf;

use super::Relay;
use super::state::{Mirror, State};
use crate::storage::StorageExt;
use crate::sums::{Header, Key, Sums};
use crate::{Error, Result, noise};

impl Relay {
    /// Fetches the coordinator's status and snapshot, confirms the uploads that have come since
    /// the last call, and gives up its sum if the epoch is closing. Call it every few seconds.
    /// After a failure nothing is lost, and devices are told to wait until a call succeeds.
    pub fn sync(&self) -> Result<Status> {
        let synced = match self.sync_once() {
            // The epoch ended between two requests.
            Err(Error::Refused(Refusal::EpochClosed) | Error::Conflict(_)) => self.sync_once(),
            synced => synced,
        };
        self.is_cut_off.store(synced.is_err(), Relaxed);
        synced
    }

    fn sync_once(&self) -> Result<Status> {
        let WireResponse::Status { signed, .. } = self.exchange(&WireRequest::Status)? else {
            return Err(unexpected());
        };
        let verified = self.invitation.verify(&signed);
        let verified = verified.ok_or(Error::Upstream("its signature is not the invitation's"))?;
        if let Some(held) = self.current()?
            && let Err(conflict) = held.mirror.check_next(&verified)
        {
            // Shown the later status, a coordinator that was put back to a backup skips past it.
            _ = self.follow(held.mirror.signed.clone(), held.mirror.verified);
            return Err(conflict.into());
        }
        let status = verified.status;
        let sums = Sums::new(self.storage.clone(), status.open.number);
        match self.follow(signed, verified)? {
            Phase::Open(_) => self.confirm(&status, &sums)?,
            Phase::Collecting => self.give_up(&status, &sums)?,
            Phase::Done => {}
            Phase::Lost => return Err(Error::SumLost),
        }
        Ok(status)
    }

    /// Joins the status's epoch, and only then shows it to devices.
    fn follow(&self, signed: SignedStatus, verified: VerifiedStatus) -> Result<Phase> {
        let (status, held) = (verified.status, self.current()?);
        let held = held.as_ref().map(|held| &held.mirror);
        let sums = Sums::new(self.storage.clone(), status.open.number);
        if sums.read::<Header>(Key::Header)?.is_none() {
            self.storage.locked(|records| {
                State::load(records)?.check_next(&verified)?;
                Sums::begin(&*self.storage, status.open.number)
            })?;
        }
        let sum = sums.read::<Header>(Key::Header)?.ok_or(Refusal::EpochClosed)?.name;
        let join = RelayRequest::Join { sum, latest: signed.clone() };
        let WireResponse::Joined { phase, counted } = self.ask(&status, join)? else {
            return Err(unexpected());
        };
        if matches!(phase, Phase::Open(key) if vdaf::commitment(&key) != status.commitment) {
            return Err(Error::Upstream("its verification key is not the one that it signed"));
        } else if held.is_some_and(|it| (it.verified, it.phase) == (verified, phase)) {
            return Ok(phase);
        }
        let snapshot = match held.filter(|held| held.verified.status.published == status.published)
        {
            Some(held) => held.snapshot.clone(),
            None => self.download(status.published)?,
        };
        let mirror = Some(Mirror { signed, verified, phase, counted, snapshot });
        self.storage.locked(|records| {
            let state = State::load(records)?;
            state.check_next(&verified)?;
            State { mirror, ..state }.save(records)
        })?;
        self.storage.discard_before(status.open.number).map(|()| phase)
    }

    fn download(&self, fingerprint: Fingerprint) -> Result<ByteBuf> {
        match self.exchange(&WireRequest::Snapshot)? {
            WireResponse::Snapshot(bytes) if Fingerprint::of(&bytes) == fingerprint => Ok(bytes),
            _ => Err(Error::Upstream("its snapshot is not the one that it signed")),
        }
    }

    fn confirm(&self, status: &Status, sums: &Sums) -> Result<()> {
        loop {
            let ids = unconfirmed(sums, RelayRequest::MAX_CONFIRMED as u32)?;
            if !ids.is_empty() {
                self.tell(status, RelayRequest::Confirm(ids.clone()))?;
                sums.write(|rows| ids.iter().try_for_each(|&id| rows.remove(Key::Pending(id))))?;
            }
            if ids.len() < RelayRequest::MAX_CONFIRMED {
                return Ok(());
            }
        }
    }

    /// The noisy sum is saved before it is sent, so asking again only gets the same bytes.
    fn give_up(&self, status: &Status, sums: &Sums) -> Result<()> {
        sums.write(|rows| rows.close())?;
        self.confirm(status, sums)?;
        if sums.read::<ByteBuf>(Key::Released(None))?.is_none() {
            let noise = noise::draw(&status.terms);
            sums.write(|rows| rows.release(None, noise))?;
        }
        let collect = sums.write(|rows| {
            let noisy_sum = rows.read(Key::Released(None))?.ok_or(Refusal::EpochClosed)?;
            let tally = rows.tally(None)?;
            Ok(RelayRequest::Collect {
                uploads: tally.uploads,
                checksum: tally.checksum,
                noisy_sum,
            })
        })?;
        self.tell(status, collect)
    }

    pub(super) fn ask(&self, status: &Status, request: RelayRequest) -> Result<WireResponse> {
        let (token, status) = (self.invitation.token, status.digest());
        self.exchange(&WireRequest::Relay { token, status, request })
    }

    fn tell(&self, status: &Status, request: RelayRequest) -> Result<()> {
        let is_accepted = self.ask(status, request)? == WireResponse::Accepted;
        is_accepted.then_some(()).ok_or_else(unexpected)
    }

    fn exchange(&self, request: &WireRequest) -> Result<WireResponse> {
        match WireResponse::from_bytes(&(self.upstream)(&request.to_bytes())?) {
            Ok(WireResponse::Refused(refusal)) => Err(refusal.into()),
            Ok(response) => Ok(response),
            Err(_) => Err(Error::Upstream("its answer is damaged, or of another version")),
        }
    }
}

/// Uploads that are in the relay's sum, and perhaps not yet in the coordinator's.
pub(super) fn unconfirmed(sums: &Sums, most: u32) -> Result<Vec<ReportId>> {
    sums.write(|rows| rows.list(Key::PENDING, most))
}

pub(super) fn unexpected() -> Error {
    Error::Upstream("its answer does not fit the request")
}
