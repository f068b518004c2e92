//! The relay: the second server of the secure sum, and the only one that its devices talk to.

mod state;
mod sync;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use nearlore_protocol::{
    Invitation, Phase, Refusal, RelayRequest, Role, Token, TokenId, Transport, TransportError,
    Upload, WireRequest, WireResponse,
};

use self::state::{Mirror, State};
use crate::gate::{self, Gate};
use crate::metrics::{Outcomes, Scrape};
use crate::storage::{Cached, Memory, Owner, Records, Storage, StorageExt};
use crate::sums::{Addend, Key, Receipt, Sums, Tally, Vector};
use crate::verification::Verifier;
use crate::{Error, Location, Result, Service, files};

/// Carries one request to the coordinator, and gives its answer. Many threads call it at once.
pub trait Upstream: Fn(&[u8]) -> Result<Vec<u8>, TransportError> + Send + Sync + 'static {}

impl<F: Fn(&[u8]) -> Result<Vec<u8>, TransportError> + Send + Sync + 'static> Upstream for F {}

/// Verifies one upload an epoch from each enrolled device, together with the coordinator, and sums
/// its shares of them. It gives that sum up once, with noise. Safe to share between threads, and
/// with a [database](Location::database), to run in many processes.
///
/// It also passes on the coordinator's status and snapshot, so its devices never contact the
/// coordinator and all get the same.
pub struct Relay {
    invitation: Invitation,
    upstream: Box<dyn Upstream>,
    storage: Arc<dyn Storage>,
    current: Cached<Option<Arc<Current>>>,
    /// Whether the last sync failed. No upload can be verified without the coordinator, so devices
    /// are then told to wait, before they spend any privacy.
    is_cut_off: AtomicBool,
    gate: Gate,
    outcomes: Outcomes,
}

/// What the coordinator last said, and the sum of that epoch.
struct Current {
    mirror: Mirror,
    sums: Sums,
}

/// What an operator does to a relay, whether or not it is serving.
pub struct RelayAdmin(Arc<dyn Storage>);

impl Relay {
    /// Opens or creates a relay. `invitation` must be a relay's. A new one answers no device until
    /// it has [synced](Self::sync).
    pub fn open(
        location: impl Into<Location>,
        invitation: Invitation,
        upstream: impl Upstream,
    ) -> Result<Self> {
        Self::assemble(RelayAdmin::open(location)?.0, invitation, Box::new(upstream))
    }

    /// A new relay that keeps nothing on disk.
    pub fn in_memory(invitation: Invitation, upstream: impl Upstream) -> Result<Self> {
        Self::assemble(Arc::new(Memory::default()), invitation, Box::new(upstream))
    }

    /// Its revocations.
    pub fn admin(&self) -> RelayAdmin {
        RelayAdmin(self.storage.clone())
    }

    /// Whether it takes uploads, as of its last look at the coordinator.
    pub fn is_open(&self) -> bool {
        self.latest().is_some_and(|current| self.takes_uploads(&current))
    }

    /// How many uploads are in its sum for the open epoch.
    pub fn uploads(&self) -> Result<u64> {
        let tally = self.current()?.map(|current| current.sums.read::<Tally>(Key::Tally(None)));
        Ok(tally.transpose()?.flatten().unwrap_or_default().uploads)
    }

    fn assemble(
        storage: Arc<dyn Storage>,
        invitation: Invitation,
        upstream: Box<dyn Upstream>,
    ) -> Result<Self> {
        if invitation.token.role != Role::Relay {
            return Err(Error::NotARelay);
        }
        storage.locked(|records| state::keep_only(&invitation.keys, &*storage, records))?;
        let current = Cached::load(&*storage, |records| Current::load(&storage, records))?;
        let (gate, outcomes) = (Gate::new(&*storage)?, Outcomes::default());
        let is_cut_off = AtomicBool::new(false);
        let relay = Self { invitation, upstream, storage, current, is_cut_off, gate, outcomes };
        // This fails if another process is serving the folder.
        relay.uploads().map(|_| relay)
    }

    fn takes_uploads(&self, current: &Current) -> bool {
        matches!(current.mirror.phase, Phase::Open(_)) && !self.is_cut_off.load(Relaxed)
    }

    fn current(&self) -> Result<Option<Arc<Current>>> {
        let read = |records: &mut dyn Records| Current::load(&self.storage, records);
        Ok(self.current.fresh(&*self.storage, read)?.as_ref().clone())
    }

    /// Downloads go on while the storage is away.
    fn latest(&self) -> Option<Arc<Current>> {
        self.current().unwrap_or_else(|_| self.current.held().as_ref().clone())
    }

    fn answer(&self, request: &[u8]) -> Result<WireResponse, Refusal> {
        let request = WireRequest::from_bytes(request)?;
        let current = self.latest().ok_or(Refusal::Unavailable)?;
        let Mirror { signed, counted, snapshot, .. } = &current.mirror;
        match request {
            WireRequest::Status => Ok(WireResponse::Status {
                signed: signed.clone(),
                relayed: true,
                closed: !self.takes_uploads(&current),
                counted: counted.clone(),
            }),
            WireRequest::Snapshot => Ok(WireResponse::Snapshot(snapshot.clone())),
            WireRequest::Upload(upload) => {
                self.take(&current, upload).map(|()| WireResponse::Accepted)
            }
            _ => Err(Refusal::WrongWayIn),
        }
    }

    /// An upload is bound to the status that its device saw. So one is taken only if that has the
    /// epsilon for which this relay will add noise.
    fn take(&self, Current { mirror, sums }: &Current, upload: Upload) -> Result<(), Refusal> {
        self.admit(&upload.token)?;
        let (status, id) = (mirror.verified.status, upload.id());
        if upload.status != status.digest() {
            return Err(Refusal::EpochClosed);
        } else if sums.read::<Receipt>(Key::Device(id.device))?.is_some() {
            return Err(Refusal::AlreadyCounted);
        }
        let Phase::Open(key) = mirror.phase else { return Err(Refusal::EpochClosed) };
        let verifier = Verifier::new(&status, key)?;
        let (state, upload) = verifier.lead(upload)?;
        let message = match self.ask(&status, RelayRequest::Verify(upload)) {
            Ok(WireResponse::Verified(message)) => message,
            // The device is not to be blamed if it is the relay's invitation that was refused.
            Err(Error::Refused(Refusal::NotEnrolled))
                if self.ask(&status, RelayRequest::Confirm(Vec::new())).is_err() =>
            {
                return Err(Refusal::Unavailable);
            }
            other => return Err(other.err().unwrap_or_else(sync::unexpected).into()),
        };
        sums.add_one(Addend {
            way: None,
            id,
            vector: Vector::Share(verifier.finish(state, &message)?),
            admit: |rows, addend| {
                rows.check_new(addend.id.device, None)?;
                rows.write(Key::Pending(addend.id), &addend.id)
            },
        })
    }
}

impl RelayAdmin {
    /// The relay at `location`, or a new one. A folder of an earlier release is migrated.
    pub fn open(location: impl Into<Location>) -> Result<Self> {
        let location = location.into();
        files::create_folder(&location.folder)?;
        state::migrate(&location)?;
        Ok(Self(location.open(Owner::Relay)?))
    }

    /// Reads a token's id as an operator typed it. A mistyped one is an error.
    pub fn parse_id(&self, text: &str) -> Result<TokenId> {
        gate::parse_id(text, self.0.locked(State::load)?.is_migrated)
    }

    /// Refuses every invitation with this id that has been issued so far, from each serving
    /// process's next [`Service::reload`].
    pub fn revoke(&self, id: TokenId) -> Result<()> {
        gate::revoke(&*self.0, id)
    }

    /// Makes a backup safe to serve, by deleting its sums, which may have been given up since.
    /// It fails while the relay is running.
    pub fn restore(&self) -> Result<()> {
        self.0.locked(|records| {
            self.0.check_stopped()?;
            state::forget(&*self.0, records)
        })
    }
}

impl Current {
    fn load(storage: &Arc<dyn Storage>, records: &mut dyn Records) -> Result<Option<Arc<Self>>> {
        Ok(State::load(records)?.mirror.map(|mirror| {
            let sums = Sums::new(storage.clone(), mirror.verified.status.open.number);
            Self { mirror, sums }.into()
        }))
    }
}

impl Service for Relay {
    fn handle(&self, request: &[u8]) -> Vec<u8> {
        self.outcomes.count(self.answer(request))
    }

    fn admit(&self, sender: &Token) -> Result<(), Refusal> {
        self.gate.admit(sender, &[Role::RelayedDevice], &self.invitation.keys)
    }

    fn reload(&self) -> Result<()> {
        self.gate.reload(&*self.storage)
    }

    fn metrics(&self) -> String {
        let current = self.latest();
        let epoch = current.as_ref().map_or(0, |it| it.mirror.verified.status.open.number);
        let waiting = current.and_then(|current| sync::unconfirmed(&current.sums, u32::MAX).ok());
        Scrape::new()
            .gauge("epoch", "The coordinator's open epoch", Some(epoch.into()))
            .gauge("epoch_uploads", "Its uploads", self.uploads().ok())
            .gauge("waiting_uploads", "Those not yet confirmed", waiting.map(|it| it.len() as u64))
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
