//! The coordinator's half of the secure sum. It trusts a relay with nothing that privacy rests on:
//! it checks each device's token and proof itself, and adds its own noise.

use nearlore_protocol::{
    Phase, Refusal, RelayRequest, ReportId, Role, SignedStatus, Token, TokenId, Upload,
    WireResponse,
};

use super::members::{Joined, Member, Stage};
use super::state::State;
use super::{Coordinator, Current};
use crate::storage::{Rows, StorageExt};
use crate::sums::{self, Addend, Key, Receipt, Tally, Vector};
use crate::verification::{HelperState, Verifier};
use crate::{Error, Result, noise};

impl Coordinator {
    /// Whether the relay's sum can still come.
    pub(super) fn awaits(&self, relay: &Joined) -> bool {
        matches!(relay.holder.stage, Stage::Adding | Stage::Contested)
            && !relay.tokens.iter().all(|token| self.gate.is_revoked(token))
    }

    pub(super) fn help(
        &self,
        current: &Current,
        token: Token,
        status: [u8; 32],
        request: RelayRequest,
    ) -> Result<WireResponse> {
        self.gate.admit(&token, &[Role::Relay], current.keys.public())?;
        if status != current.digest {
            if let RelayRequest::Join { latest, .. } = request {
                self.catch_up(current, &latest)?;
            }
            return Err(Refusal::EpochClosed.into());
        }
        let accepted = |()| WireResponse::Accepted;
        let relay = match current.sums.read(Key::Relay(token.id))? {
            Some(Member { stage: Stage::Continues(first), .. }) => first,
            _ => token.id,
        };
        match request {
            RelayRequest::Join { sum, .. } => join(current, token, sum),
            RelayRequest::Verify(upload) => self.verify(current, relay, &upload),
            RelayRequest::Confirm(ids) => confirm(current, relay, &ids).map(accepted),
            RelayRequest::Collect { uploads, checksum, noisy_sum } => {
                collect(current, relay, Tally { uploads, checksum }, &noisy_sum).map(accepted)
            }
        }
    }

    /// A status of its own that it has not reached shows that it was put back to an old copy.
    fn catch_up(&self, current: &Current, latest: &SignedStatus) -> Result<()> {
        let Some(seen) = current.keys.public().verify(latest) else { return Ok(()) };
        let is_behind =
            |state: &State| seen != state.status && seen.open.number >= state.status.open.number;
        if !is_behind(&current.state) {
            return Ok(());
        }
        self.storage().locked(|records| match State::load(records)? {
            state if is_behind(&state) => {
                tracing::warn!(
                    "A relay has seen a later epoch, so this is a backup: skipping ahead."
                );
                state.skip_ahead(self.storage(), records, seen.open.number)
            }
            _ => Ok(()),
        })
    }

    /// The share waits, as a seed, until the relay confirms that it has added the other.
    fn verify(&self, current: &Current, relay: TokenId, upload: &Upload) -> Result<WireResponse> {
        self.gate.admit(&upload.token, &[Role::RelayedDevice], current.keys.public())?;
        if upload.status != current.digest || current.state.closing.is_some() {
            return Err(Refusal::EpochClosed.into());
        }
        let verified = verifier(current)?.help(&current.keys, upload);
        let state = verified.inspect_err(|_| _ = self.spoiled.inc())?;
        current.sums.write(|rows| {
            let (id, way) = (upload.id(), Some(relay));
            check_adding(rows, relay)?;
            rows.check_new(id.device, way)?;
            rows.write(Key::Device(id.device), &Receipt { way, counted: false })?;
            rows.write(Key::Pending(id), &state)
        })?;
        Ok(WireResponse::Verified(state.message))
    }
}

fn join(current: &Current, token: Token, sum: [u8; 16]) -> Result<WireResponse> {
    let is_closing = current.state.closing.is_some();
    let holder = current.sums.write(|rows| {
        let is_open = !is_closing && rows.is_open()?;
        Member::join(rows, token, sum, is_open)
    })?;
    let phase = match holder {
        Some(holder) if holder.sum != sum => Phase::Lost,
        None | Some(Member { stage: Stage::Done, .. }) => Phase::Done,
        Some(_) if is_closing => Phase::Collecting,
        Some(_) => Phase::Open(current.state.verify_key),
    };
    let relay = holder.map_or(token.id, |holder| holder.token.id);
    Ok(WireResponse::Joined { phase, counted: current.state.counted(Some(relay)) })
}

/// Whatever is not waiting is passed over: it was confirmed before, or the checksums will differ.
fn confirm(current: &Current, relay: TokenId, ids: &[ReportId]) -> Result<()> {
    if ids.len() > RelayRequest::MAX_CONFIRMED {
        return Err(Refusal::TooLarge.into());
    }
    let admit = |rows: &mut dyn Rows, &Addend { way, id, .. }: &Addend| {
        way.map_or(Ok(()), |relay| check_adding(rows, relay))?;
        if rows.read(Key::Device(id.device))? != Some(Receipt { way, counted: false }) {
            return Err(Refusal::AlreadyCounted.into());
        }
        rows.remove(Key::Pending(id))
    };
    let (verifier, mut addends) = (verifier(current)?, Vec::new());
    for &id in ids {
        if let Some(state) = current.sums.read::<HelperState>(Key::Pending(id))? {
            let vector = Vector::Share(verifier.helper_share(&state)?);
            addends.push(Addend { way: Some(relay), id, vector, admit });
        }
    }
    let is_stored = !current.sums.add(addends).contains(&Err(Refusal::Unavailable));
    if is_stored { Ok(()) } else { Err(Refusal::Unavailable.into()) }
}

/// A relay gets one try. If the two sums are not over the same uploads, both are meaningless.
fn collect(current: &Current, relay: TokenId, claimed: Tally, noisy_sum: &[u8]) -> Result<()> {
    let (key, terms) = (Key::Relay(relay), current.state.status.terms);
    let theirs = sums::decode(noisy_sum).filter(|sum| sum.len() == terms.cells as usize);
    let theirs = theirs.filter(|_| current.state.closing.is_some()).ok_or(Refusal::Malformed)?;
    if current.sums.read::<Member>(key)?.is_none_or(|member| member.stage == Stage::Done) {
        return Ok(());
    }
    let mut noise = noise::draw(&terms);
    Vector::Share(theirs).add_to(&mut noise);
    let agrees = current.sums.write(|rows| {
        let Some(member) = rows.read::<Member>(key)?.filter(|it| it.stage != Stage::Done) else {
            return Ok(true);
        };
        Member { stage: Stage::Done, ..member }.save(rows)?;
        let agrees = rows.tally(Some(relay))? == claimed;
        agrees.then(|| rows.release(Some(relay), noise)).transpose().map(|_| agrees)
    })?;
    if !agrees {
        tracing::warn!("The sum of relay {relay} is over other uploads, and is left out.");
    }
    if agrees { Ok(()) } else { Err(Refusal::Mismatch.into()) }
}

fn check_adding(rows: &mut dyn Rows, relay: TokenId) -> Result<()> {
    let member = rows.read::<Member>(Key::Relay(relay))?.filter(|it| it.stage != Stage::Done);
    member.map(drop).ok_or(Error::Refused(Refusal::EpochClosed))
}

fn verifier(current: &Current) -> Result<Verifier, Refusal> {
    Verifier::new(&current.state.status, current.state.verify_key)
}
