//! Exchanging units with a coordinator, directly or through a relay.

mod consent;
mod domain;
mod ledger;
mod outbox;

use std::sync::Arc;

use nearlore_core::{privacy, rank};
use nearlore_protocol::{
    Conflict, Epoch, Fingerprint, Invitation, Refusal, Report, Share, Transport, TransportError,
    VerifiedStatus, WireRequest, WireResponse,
};

pub use self::consent::{Consent, Sharing};
pub use self::outbox::Outlook;
use self::outbox::Queued;
use super::Device;
use super::snapshots::Published;
use crate::store::{Outbox, Sent, StoredSnapshot};
use crate::{Error, LedgerEntry, Result, SentShare, SkipReason, UploadOutcome};

/// What one call to [`Device::sync`] or [`Device::fetch`] did.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Synced {
    /// The coordinator's open epoch.
    pub epoch: Epoch,
    /// What left.
    pub sent: Vec<Share>,
    /// Why a sync sent nothing, if it did not.
    pub withheld: Option<SkipReason>,
    /// The epoch of the snapshot that arrived, if there was a new one.
    pub received: Option<Epoch>,
    /// The earlier epochs in which, as this call found, the device's upload was not counted.
    pub not_counted: Vec<Epoch>,
}

/// What a server said of itself and of the open epoch.
struct Downloaded {
    status: VerifiedStatus,
    is_relay: bool,
    is_closing: bool,
}

/// What other devices have taught this one.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Knowledge {
    /// The newest epoch that the snapshot covers.
    pub epoch: Epoch,
    /// The same on every device that was given the same snapshot.
    pub fingerprint: Fingerprint,
    /// Each taste axis and each branch of the hierarchy, as a sentence.
    pub branches: Vec<String>,
    /// How much shared knowledge counts here, where 1 is as shipped. Maintenance raises it when
    /// the snapshot has predicted this user's choices, and lowers it when not.
    pub trust: f32,
}

impl Device {
    /// Changes what may be sent. Nothing that was prepared under the old consent leaves.
    pub fn set_sharing(&self, consent: impl Into<Consent>) {
        *self.consent.lock() = consent.into();
    }

    /// What may be sent.
    pub fn sharing(&self) -> Sharing {
        self.consent().sharing
    }

    /// Exactly what the next upload would hold, which is nothing while there is nothing new. Works
    /// with sharing off, so that an app can show it before it asks.
    ///
    /// It follows the coordinator's latest snapshot, so call [`Self::fetch`] first if a new epoch
    /// may have begun. With no relay, this is the share that the device then randomises.
    pub fn preview(&self) -> Result<Vec<Share>> {
        Ok(self.outlook()?.shares)
    }

    /// The same, with whether it may leave and what remains of the allowance.
    pub fn outlook(&self) -> Result<Outlook> {
        self.read(|state| state.outlook(&self.consent()))
    }

    /// The shares that have left, or may have, since the last erasure, oldest first.
    pub fn sent(&self) -> Result<Vec<SentShare>> {
        self.read(|state| {
            let Sent { earlier, shares } = state.store.get_or_default()?;
            let stages = self.consent().task.map(|(_, stages)| stages);
            let known = || stages.iter().chain([state.shipped.vocabulary()]);
            let earlier = earlier.iter().filter_map(|(id, share)| {
                share.describe(known().find(|it| it.id() == *id)?, &state.shipped)
            });
            Ok(earlier.chain(shares).collect())
        })
    }

    /// Each share of the latest preview or sync as a sentence.
    pub fn describe(&self, shares: &[Share]) -> Result<Vec<String>> {
        self.read(|state| {
            let (consent, catalog) = (self.consent(), &state.shipped);
            let (_, published) = state.basis(&consent)?;
            let peers = consent.task.is_none().then(|| published.shipped_peers(catalog)).flatten();
            let describe = |share| match &peers {
                Some(peers) => privacy::describe(catalog, peers, share),
                None => privacy::describe_part(&published.snapshot.vocabulary, share),
            };
            Ok(shares.iter().map(|share| describe(share).unwrap_or_default()).collect())
        })
    }

    /// Every upload so far, oldest first.
    pub fn ledger(&self) -> Result<Vec<LedgerEntry>> {
        self.read(|state| Ok(state.ledger()?.entries))
    }

    /// The snapshot in use, once the federation has published an epoch.
    pub fn knowledge(&self) -> Result<Option<Knowledge>> {
        self.read(|state| {
            let held = state.snapshot()?.filter(|held| held.snapshot.epoch.number > 0);
            Ok(held.zip(state.peers()?).map(|(held, peers)| Knowledge {
                epoch: held.snapshot.epoch,
                fingerprint: held.fingerprint,
                branches: peers.sentences(),
                trust: rank::trust(&state.memory().policy),
            }))
        })
    }

    /// Downloads the latest snapshot, and sends nothing of the user's, not even the invitation.
    ///
    /// It fails with [`Error::Equivocation`] if the coordinator has signed two versions of one
    /// epoch. So fetching by a second way, such as another relay, checks that both give the same.
    pub fn fetch(&self, transport: &mut dyn Transport) -> Result<Synced> {
        self.download(&self.consent(), transport).map(|(synced, _)| synced)
    }

    /// Downloads the latest snapshot, and uploads if there is a choice that no earlier upload drew
    /// on, at most once an epoch and within the [allowance](Consent::allowance).
    ///
    /// An upload that fails stays in the ledger. A retry in its epoch costs no more, and counts once.
    pub fn sync(&self, transport: &mut dyn Transport) -> Result<Synced> {
        let consent = self.consent();
        let (synced, Downloaded { status, is_relay, is_closing }) =
            self.download(&consent, transport)?;
        let withhold = |why| Ok(Synced { withheld: Some(why), ..synced.clone() });
        if is_relay != consent.is_relayed() {
            return Err(Refusal::WrongWayIn.into());
        } else if is_closing {
            return withhold(SkipReason::Closing);
        } else if self.consent() != consent {
            // The user changed their mind during the download.
            return Ok(synced);
        }
        let Queued { outbox, may_have_arrived } =
            match self.write(|it| it.queue(&consent, &status))? {
                Ok(queued) => queued,
                Err(why) => return withhold(why),
            };
        let note = |outcome| self.write(|it| it.set_outcome(&consent, synced.epoch, outcome));
        match exchange(transport, &request(consent.check()?, &status, &outbox)?) {
            // An earlier try arrived, and only its acknowledgement was lost.
            Ok(WireResponse::Accepted) | Err(Error::Refused(Refusal::AlreadyCounted)) => {
                note(UploadOutcome::Received)?;
                Ok(Synced { sent: outbox.shares, ..synced })
            }
            Err(refused @ Error::Refused(_)) if !may_have_arrived => {
                note(UploadOutcome::NotCounted).and(Err(refused))
            }
            other => Err(other.err().unwrap_or_else(unexpected)),
        }
    }

    pub(crate) fn consent(&self) -> Consent {
        self.consent.lock().clone()
    }

    fn download(
        &self,
        consent: &Consent,
        transport: &mut dyn Transport,
    ) -> Result<(Synced, Downloaded)> {
        let invitation = consent.check()?;
        let (held, old) = self.read(|it| Ok((it.latest(consent)?, it.published(consent)?)))?;
        let WireResponse::Status { signed, relayed, closed, counted } =
            exchange(transport, &WireRequest::Status)?
        else {
            return Err(unexpected());
        };
        let unsigned = || bad("it is not signed by the invitation's coordinator");
        let status = invitation.verify(&signed).ok_or_else(unsigned)?;
        check_follows(&status, held)?;
        let published = snapshot(transport, status.status.published)?;
        let is_new = old.is_none_or(|old| old.fingerprint != published.fingerprint);
        let received = Some(published.snapshot.epoch).filter(|it| is_new && it.number > 0);
        let epoch = status.status.open;
        let not_counted = self.write(|state| {
            check_follows(&status, state.latest(consent)?)?;
            if !state.can_use(consent, &published) {
                return Err(Error::OtherCatalog);
            } else if is_new || held != Some(status) {
                state.set_latest(consent, status, published)?;
            }
            // Only the server that took the uploads knows what became of them.
            let is_own_server = relayed == consent.is_relayed();
            if is_own_server { state.settle(consent, epoch, &counted) } else { Ok(Vec::new()) }
        })?;
        let synced = Synced { epoch, sent: Vec::new(), withheld: None, received, not_counted };
        Ok((synced, Downloaded { status, is_relay: relayed, is_closing: closed }))
    }
}

fn check_follows(new: &VerifiedStatus, held: Option<VerifiedStatus>) -> Result<()> {
    held.map_or(Ok(()), |held| new.check_follows(&held)).map_err(|conflict| match conflict {
        Conflict::Equivocation => Error::Equivocation,
        Conflict::Stale => bad(&conflict.to_string()),
    })
}

/// The snapshot with this fingerprint, which is downloaded unless a device here holds it.
fn snapshot(transport: &mut dyn Transport, fingerprint: Fingerprint) -> Result<Arc<Published>> {
    if let Some(held) = Published::in_use(fingerprint) {
        return Ok(held);
    }
    let WireResponse::Snapshot(bytes) = exchange(transport, &WireRequest::Snapshot)? else {
        return Err(unexpected());
    };
    if Fingerprint::of(&bytes) != fingerprint {
        return Err(bad("the snapshot is not the one that was signed; sync again"));
    }
    Published::decode(StoredSnapshot(bytes.into_vec())).map_err(|error| bad(&error.to_string()))
}

/// Secret shares are drawn anew for each try, and a randomised report is sent as it was.
fn request(
    invitation: &Invitation,
    status: &VerifiedStatus,
    outbox: &Outbox,
) -> Result<WireRequest> {
    if invitation.is_relayed() {
        return status.upload(invitation, &outbox.entries).map_err(|error| bad(&error.to_string()));
    }
    let (token, entries) = (invitation.token, outbox.entries.clone());
    Ok(WireRequest::Report(Report { token, status: outbox.status, entries }))
}

fn exchange(transport: &mut dyn Transport, request: &WireRequest) -> Result<WireResponse> {
    let answer = transport.exchange(&request.to_bytes())?;
    // A QUIC stream that the server gives up on ends like a finished one.
    if answer.is_empty() {
        return Err(TransportError::Unreachable("it hung up without an answer".to_owned()).into());
    }
    match WireResponse::from_bytes(&answer) {
        Ok(WireResponse::Refused(refusal)) => Err(refusal.into()),
        Ok(response) => Ok(response),
        Err(error) => Err(bad(&error.to_string())),
    }
}

fn bad(why: &str) -> Error {
    Error::BadAnswer(why.to_owned())
}

fn unexpected() -> Error {
    bad("it does not fit the request")
}
