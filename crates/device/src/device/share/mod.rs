//! Exchanging units with a coordinator, directly or through a relay.

mod consent;
mod domain;
mod outbox;
mod reflect;

use nearlore_core::{privacy, rank};
use nearlore_protocol::{
    Epoch, Fingerprint, PublicKeys, Refusal, Share, Snapshot, Status, Transport, TransportError,
    WireRequest, WireResponse,
};

pub use self::consent::{Consent, Sharing};
use super::Device;
use crate::store::Sent;
use crate::{Error, LedgerEntry, Result, SkipReason};

/// What one call to [`Device::sync`] or [`Device::fetch`] did.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Synced {
    /// The coordinator's open epoch.
    pub epoch: Epoch,
    /// What left. Empty if there was nothing, or if this epoch has had its upload.
    pub sent: Vec<Share>,
    /// Why the device would not contribute, if it would not. See [`Consent::limit`].
    pub withheld: Option<SkipReason>,
    /// The epoch of the snapshot that arrived, if there was a new one.
    pub received: Option<Epoch>,
}

/// What other devices have taught this one.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Knowledge {
    /// The newest epoch that the snapshot covers.
    pub epoch: Epoch,
    /// The same on every device that was given the same snapshot.
    pub fingerprint: Fingerprint,
    /// Each branch of the hierarchy, as a sentence.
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

    /// Exactly what the next upload would hold. Works with sharing off, so that an app can show
    /// it before it asks.
    ///
    /// Cohorts and bounds follow the coordinator's latest word, so call [`Self::fetch`] first if
    /// a new epoch may have begun.
    pub fn preview(&self) -> Result<Vec<Share>> {
        self.read(|state| Ok(state.disclosure(&self.consent())?.shares().to_vec()))
    }

    /// The shares that have left, or may have, since the last erasure, oldest first.
    pub fn sent(&self) -> Result<Vec<Share>> {
        self.read(|state| {
            let sent = state.store.get_or_default::<Sent>()?.0.into_iter();
            let vocabulary = state.vocabulary(&self.consent()).id();
            let own = sent.filter(|&(id, _)| id == vocabulary);
            Ok(own.map(|(_, share)| share).collect())
        })
    }

    /// Each share as a sentence that says all that it holds.
    pub fn describe(&self, shares: &[Share]) -> Result<Vec<String>> {
        self.read(|state| {
            let peers = state.peers()?.map(AsRef::as_ref);
            let consent = self.consent();
            let describe =
                |share| privacy::describe(state.vocabulary(&consent), &state.shipped, peers, share);
            Ok(shares.iter().map(|share| describe(share).unwrap_or_default()).collect())
        })
    }

    /// Every upload so far, oldest first.
    pub fn ledger(&self) -> Result<Vec<LedgerEntry>> {
        self.read(|state| Ok(state.ledger()?.entries))
    }

    /// The snapshot in use, if there is one.
    pub fn knowledge(&self) -> Result<Option<Knowledge>> {
        self.read(|state| {
            let (vocabulary, policy) = (state.shipped.vocabulary(), &state.memory().policy);
            let held = state.store.get::<Snapshot>()?.filter(|held| held.fits(vocabulary));
            Ok(held.map(|snapshot| Knowledge {
                epoch: snapshot.epoch,
                fingerprint: Fingerprint::of(&snapshot.to_bytes()),
                branches: snapshot.branches.iter().filter_map(|b| b.sentence(vocabulary)).collect(),
                trust: rank::trust(policy),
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

    /// Downloads the latest snapshot, and uploads this device's shares, once an epoch.
    ///
    /// After a failure nothing is lost, and a retry counts once.
    pub fn sync(&self, transport: &mut dyn Transport) -> Result<Synced> {
        let consent = self.consent();
        let (mut synced, relayed) = self.download(&consent, transport)?;
        if consent.is_relayed() && !relayed {
            return Err(Error::NoRelay);
        } else if relayed && !consent.is_relayed() {
            // Its upload is not sealed, so a relay must not see it.
            return Err(Refusal::WrongWayIn.into());
        } else if self.consent() != consent {
            // The user changed their mind during the download.
            return Ok(synced);
        }
        match self.write(|state| state.queue(&consent, synced.epoch))? {
            Ok(Some(disclosure)) => {
                let request = disclosure.request(consent.check()?, synced.epoch);
                match exchange(transport, &request.ok_or(Error::NotInvited)?) {
                    // An earlier try arrived, and only its acknowledgement was lost.
                    Ok(WireResponse::Accepted) | Err(Error::Refused(Refusal::AlreadyCounted)) => {}
                    other => return Err(other.err().unwrap_or_else(unexpected)),
                }
                self.write(|state| state.acknowledge(synced.epoch))?;
                synced.sent = disclosure.shares().to_vec();
            }
            Ok(None) => {}
            Err(withheld) => synced.withheld = Some(withheld),
        }
        Ok(synced)
    }

    pub(super) fn consent(&self) -> Consent {
        self.consent.lock().clone()
    }

    /// Also says whether it was a relay that answered.
    fn download(&self, consent: &Consent, transport: &mut dyn Transport) -> Result<(Synced, bool)> {
        let keys = consent.check()?.keys;
        let (vocabulary, held) =
            self.read(|state| Ok((state.vocabulary(consent).clone(), state.latest(consent)?)))?;
        let WireResponse::Status { signed, relayed } = exchange(transport, &WireRequest::Status)?
        else {
            return Err(unexpected());
        };
        let unsigned = || bad("it is not signed by the invitation's coordinator");
        let status = keys.verify(&signed).ok_or_else(unsigned)?;
        if status.vocabulary != vocabulary.id() {
            return Err(Refusal::Vocabulary.into());
        }
        check_succession(held, keys, status)?;
        let mut snapshot = None;
        if let Some(fingerprint) = status.published
            && held.and_then(|(_, held)| held.published) != Some(fingerprint)
        {
            let WireResponse::Snapshot(bytes) = exchange(transport, &WireRequest::Snapshot)? else {
                return Err(unexpected());
            };
            if Fingerprint::of(&bytes) != fingerprint {
                return Err(bad("the snapshot is not the one that was signed; sync again"));
            }
            let read = Snapshot::from_bytes(&bytes).map_err(|error| bad(&error.to_string()))?;
            snapshot = Some(read.fits(&vocabulary).then_some(read).ok_or_else(unexpected)?);
        }
        if held.is_none_or(|(_, held)| held != status) {
            self.write(|state| {
                check_succession(state.latest(consent)?, keys, status)?;
                state.set_latest(consent, (keys, status), snapshot.as_ref())
            })?;
        }
        let received = snapshot.map(|snapshot| snapshot.epoch);
        Ok((Synced { epoch: status.open, sent: Vec::new(), withheld: None, received }, relayed))
    }
}

/// One coordinator's epochs only go forward, and each has one status.
fn check_succession(
    held: Option<(PublicKeys, Status)>,
    keys: PublicKeys,
    new: Status,
) -> Result<()> {
    let Some((_, held)) = held.filter(|&(signer, held)| signer == keys && held != new) else {
        return Ok(());
    };
    if held.open == new.open || held.open.coordinator != new.open.coordinator {
        Err(Error::Equivocation)
    } else if held.open.number > new.open.number {
        Err(bad("it is older than one received before; try again later"))
    } else {
        Ok(())
    }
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
