//! The relay: it knows who uploads but not what, and keeps the coordinator from knowing who.

mod queue;

use std::path::Path;
use std::sync::Arc;

use nearlore_protocol::{
    Batch, Fingerprint, Invitation, Refusal, Role, Sealed, Status, Transport, TransportError,
    WireRequest, WireResponse,
};
use parking_lot::{Mutex, RwLock};
use prometheus_client::metrics::counter::Counter;

use self::queue::Queue;
use crate::gate::Gate;
use crate::metrics::{Outcomes, Report};
use crate::{Error, Result, Service, files};

const STATE_FILE: &str = "relay.redb";

/// Takes one sealed upload an epoch from each enrolled device, and forwards only large shuffles of
/// their envelopes. Safe to share between threads.
///
/// It also passes on the coordinator's status and snapshot, so its devices never contact the
/// coordinator and all get the same.
pub struct Relay {
    invitation: Invitation,
    min_batch: usize,
    gate: Gate,
    queue: Queue,
    mirror: RwLock<Option<Arc<Mirror>>>,
    /// Held while talking to the coordinator.
    upstream: Mutex<()>,
    outcomes: Outcomes,
    forwarded: Counter,
    dropped: Counter,
}

/// What the coordinator last said.
struct Mirror {
    status: Status,
    status_response: Vec<u8>,
    snapshot_response: Option<Vec<u8>>,
}

/// What one call to [`Relay::forward`] did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Forwarded {
    /// The uploads that were shuffled and sent.
    pub uploads: usize,
    /// Those still waiting for enough company.
    pub waiting: usize,
}

impl Relay {
    /// How many uploads a shuffle should have at least, unless the population is smaller.
    pub const DEFAULT_BATCH: usize = 1000;
    /// A shuffle of fewer uploads than this hides next to nothing.
    pub const SMALLEST_BATCH: usize = 10;

    /// Opens or creates a relay's queue in `folder`, or with none, in memory.
    ///
    /// `invitation` must be a relay's. It forwards nothing until it has `min_batch` uploads, and
    /// answers no device until it has been [refreshed](Self::refresh).
    pub fn open(folder: Option<&Path>, invitation: Invitation, min_batch: usize) -> Result<Self> {
        if invitation.token.role != Role::Relay {
            return Err(Error::NotARelay);
        } else if min_batch < Self::SMALLEST_BATCH {
            return Err(Error::SmallBatch { smallest: Self::SMALLEST_BATCH });
        }
        folder.map(files::create_folder).transpose()?;
        Ok(Self {
            gate: Gate::new(invitation.keys, invitation.token.node, folder)?,
            queue: Queue::open(folder.map(|folder| folder.join(STATE_FILE)).as_deref())?,
            invitation,
            min_batch,
            mirror: RwLock::default(),
            upstream: Mutex::default(),
            outcomes: Outcomes::default(),
            forwarded: Counter::default(),
            dropped: Counter::default(),
        })
    }

    /// Fetches the coordinator's status, and its snapshot if that is new. Uploads that still wait
    /// for an epoch that has closed are dropped: too few to hide among, they are never sent.
    pub fn refresh(&self, coordinator: &mut dyn Transport) -> Result<Status> {
        let _upstream = self.upstream.lock();
        let WireResponse::Status { signed, .. } = exchange(coordinator, &WireRequest::Status)?
        else {
            return Err(Error::Upstream("its answer does not fit the request"));
        };
        let status = self.invitation.keys.verify(&signed);
        let status = status.ok_or(Error::Upstream("its signature is not the invitation's"))?;
        let held = self.mirror().ok().map(|mirror| mirror.status);
        if held == Some(status) {
            return Ok(status);
        }
        let snapshot = |fingerprint| match exchange(coordinator, &WireRequest::Snapshot)? {
            WireResponse::Snapshot(bytes) if Fingerprint::of(&bytes) == fingerprint => {
                Ok(WireResponse::Snapshot(bytes).to_bytes())
            }
            _ => Err(Error::Upstream("its snapshot is not the one that it signed")),
        };
        let snapshot_response = status.published.map(snapshot).transpose()?;
        self.dropped.inc_by(self.queue.follow(&status)?);
        let status_response = WireResponse::Status { signed, relayed: true }.to_bytes();
        *self.mirror.write() =
            Some(Arc::new(Mirror { status, status_response, snapshot_response }));
        Ok(status)
    }

    /// Shuffles the waiting uploads, if there are enough, and sends them. After a failure nothing
    /// is lost, and the coordinator counts a repeated envelope once.
    pub fn forward(&self, coordinator: &mut dyn Transport) -> Result<Forwarded> {
        let epoch = self.refresh(coordinator)?.open;
        let _upstream = self.upstream.lock();
        let mut uploads = 0;
        loop {
            while let Some((number, envelopes)) = self.queue.next_batch()? {
                let batch = Batch { token: self.invitation.token, epoch, envelopes };
                if exchange(coordinator, &WireRequest::Batch(batch))? != WireResponse::Accepted {
                    return Err(Error::Upstream("its answer does not fit the request"));
                }
                self.queue.sent(number)?;
            }
            match self.queue.shuffle(self.min_batch)? {
                0 => return Ok(Forwarded { uploads, waiting: self.waiting()? }),
                shuffled => {
                    uploads += shuffled;
                    self.forwarded.inc_by(shuffled as u64);
                }
            }
        }
    }

    /// How many uploads are waiting to be shuffled.
    pub fn waiting(&self) -> Result<usize> {
        self.queue.waiting()
    }

    fn mirror(&self) -> Result<Arc<Mirror>, Refusal> {
        self.mirror.read().clone().ok_or(Refusal::Unavailable)
    }

    fn answer(&self, request: &[u8]) -> Result<Vec<u8>, Refusal> {
        let (request, mirror) = (WireRequest::from_bytes(request)?, self.mirror()?);
        match request {
            WireRequest::Status => Ok(mirror.status_response.clone()),
            WireRequest::Snapshot => {
                mirror.snapshot_response.clone().ok_or(Refusal::NothingPublished)
            }
            WireRequest::Sealed(sealed) => {
                self.take(&mirror.status, &sealed).map(|()| WireResponse::Accepted.to_bytes())
            }
            _ => Err(Refusal::WrongWayIn),
        }
    }

    fn take(&self, status: &Status, sealed: &Sealed) -> Result<(), Refusal> {
        let slots =
            sealed.envelopes.iter().map(|envelope| envelope.is_whole().then_some(envelope.slot));
        if sealed.vocabulary != status.vocabulary {
            return Err(Refusal::Vocabulary);
        } else if sealed.epoch != status.open {
            return Err(Refusal::EpochClosed);
        } else if !slots.eq(status.terms.slots().map(Some)) {
            return Err(Refusal::Malformed);
        }
        self.gate.admit(&sealed.token, Role::RelayedDevice)?;
        self.queue.push(sealed)
    }
}

impl Service for Relay {
    fn handle(&self, request: &[u8]) -> Vec<u8> {
        self.outcomes.count(self.answer(request))
    }

    fn trusts(&self, _: &[u8]) -> bool {
        false
    }

    fn reload(&self) -> Result<()> {
        self.gate.reload()
    }

    fn metrics(&self) -> String {
        let epoch = self.mirror().map_or(0, |mirror| mirror.status.open.number);
        let waiting = self.waiting().unwrap_or(0) as u64;
        Report::new()
            .gauge("epoch", "The coordinator's open epoch", epoch.into())
            .gauge("waiting_uploads", "Uploads not yet shuffled", waiting)
            .counter("shuffled_uploads", "Uploads shuffled for forwarding", &self.forwarded)
            .counter("dropped_uploads", "Uploads whose epoch closed first", &self.dropped)
            .counter("requests", "Requests, answered or refused", &self.outcomes.0)
            .text()
    }
}

/// The transport for a device in the same process: the same bytes, with no socket.
impl Transport for &Relay {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
        Ok(self.handle(request))
    }
}

fn exchange(coordinator: &mut dyn Transport, request: &WireRequest) -> Result<WireResponse> {
    match WireResponse::from_bytes(&coordinator.exchange(&request.to_bytes())?) {
        Ok(WireResponse::Refused(refusal)) => Err(refusal.into()),
        Ok(response) => Ok(response),
        Err(_) => Err(Error::Upstream("its answer is damaged, or of another version")),
    }
}
