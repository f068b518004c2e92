//! The coordinator: it takes randomised reports, holds one share of each relayed upload, and publishes.

mod admin;
mod clear;
mod closing;
mod helper;
mod legacy;
mod members;
mod state;

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nearlore_protocol::{
    Issuer, Randomiser, Refusal, Report, ReportId, Role, SecretKeys, SignedStatus, Snapshot,
    Status, Token, Transport, TransportError, WireRequest, WireResponse,
};
use prometheus_client::metrics::counter::Counter;

pub use self::admin::Admin;
pub use self::clear::ClearRelay;
use self::state::{State, now};
use crate::gate::Gate;
use crate::metrics::{Outcomes, Scrape};
use crate::storage::{Cached, KEYS, Memory, Owner, Records, STATE, Storage, StorageExt};
use crate::sums::{Addend, Sums, Vector};
use crate::{Error, Location, Result, Service, Settings, files};

/// Sums the uploads of a federation, epoch by epoch. Safe to share between threads, and with a
/// [database](Location::database), to run in many processes.
pub struct Coordinator {
    admin: Admin,
    current: Cached<Current>,
    gate: Gate,
    /// When this process began, in seconds since 1970.
    started: u64,
    /// The epoch before which it has deleted all sums.
    swept: AtomicU32,
    outcomes: Outcomes,
    spoiled: Counter,
}

/// The state, and what follows from it.
struct Current {
    state: State,
    keys: SecretKeys,
    signed: SignedStatus,
    digest: [u8; 32],
    sums: Sums,
}

/// Where a coordinator stands, for its operator.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Overview {
    /// What devices are told.
    pub status: Status,
    /// When the open epoch began.
    pub opened: SystemTime,
    /// Whether it has stopped taking uploads.
    pub closing: bool,
    /// How many devices have uploaded to it directly.
    pub uploads: u64,
    /// How many uploads the relays have confirmed. Of a published epoch, those that counted.
    pub relayed_uploads: u64,
    /// How many relays have joined it, and not yet given up their sums. Of a published epoch,
    /// those whose sums were left out.
    pub awaited_relays: usize,
}

impl Coordinator {
    /// A new coordinator at `location`, with new keys, and the issuer of its invitations. That is
    /// saved in the folder: see [`load_issuer`](crate::load_issuer).
    pub fn create(location: impl Into<Location>, settings: Settings) -> Result<(Self, Issuer)> {
        let (location, state) = (location.into(), State::first(&settings)?);
        if location.local(Owner::Coordinator).has_records() || location.is_in_database() {
            return Err(Error::Exists(location.folder));
        }
        files::create_folder(&location.folder)?;
        let (storage, (keys, issuer)) =
            (location.open(Owner::Coordinator)?, SecretKeys::generate());
        storage.locked(|records| {
            if !records.get(STATE)?.is_empty() {
                return Err(Error::Database("it already holds a coordinator".into()));
            }
            files::save_issuer(&location.folder, &issuer)?;
            records.put(KEYS, &keys.to_bytes())?;
            state.begin(&*storage, records)
        })?;
        location.mark_if_in_database()?;
        Ok((Self::assemble(Admin(storage))?, issuer))
    }

    /// A new coordinator that keeps nothing on disk. See [`SecretKeys::generate`].
    pub fn in_memory(settings: Settings, keys: SecretKeys) -> Result<Self> {
        let (storage, state) = (Arc::new(Memory::default()), State::first(&settings)?);
        storage.locked(|records| {
            records.put(KEYS, &keys.to_bytes())?;
            state.begin(&*storage, records)
        })?;
        Self::assemble(Admin(storage))
    }

    /// The coordinator at `location`, as it was left. Only one process at a time can open a folder.
    pub fn open(location: impl Into<Location>) -> Result<Self> {
        Self::assemble(Admin::open(location)?)
    }

    /// Its settings, keys and revocations.
    pub fn admin(&self) -> &Admin {
        &self.admin
    }

    /// Where it stands.
    pub fn overview(&self) -> Result<Overview> {
        self.overview_of(&*self.current()?)
    }

    fn overview_of(&self, current: &Current) -> Result<Overview> {
        current.sums.write(|rows| {
            let relays = members::relays(rows)?;
            let tallies = relays.iter().map(|relay| Ok(rows.tally(Some(relay.id()))?.uploads));
            Ok(Overview {
                status: current.state.status,
                opened: UNIX_EPOCH + Duration::from_secs(current.state.opened),
                closing: current.state.closing.is_some(),
                relayed_uploads: tallies.sum::<Result<_>>()?,
                uploads: rows.tally(None)?.uploads,
                awaited_relays: relays.iter().filter(|relay| self.awaits(relay)).count(),
            })
        })
    }

    /// The latest snapshot.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::from_bytes(&self.latest().state.snapshot).expect("it was read when it was loaded")
    }

    fn assemble(admin: Admin) -> Result<Self> {
        let coordinator = Self {
            current: Cached::load(&*admin.0, |records| Current::load(&admin.0, records))?,
            gate: Gate::new(&*admin.0)?,
            started: now(),
            swept: AtomicU32::new(0),
            outcomes: Outcomes::default(),
            spoiled: Counter::default(),
            admin,
        };
        coordinator.settle().map(|()| coordinator)
    }

    fn storage(&self) -> &dyn Storage {
        &*self.admin.0
    }

    fn current(&self) -> Result<Arc<Current>> {
        self.current.fresh(self.storage(), |records| Current::load(&self.admin.0, records))
    }

    /// Downloads go on while the storage is away.
    fn latest(&self) -> Arc<Current> {
        self.current().unwrap_or_else(|_| self.current.held())
    }

    fn answer(&self, request: &[u8]) -> Result<WireResponse, Refusal> {
        match WireRequest::from_bytes(request)? {
            WireRequest::Status => Ok(self.latest().status_response(false)),
            WireRequest::Snapshot => {
                Ok(WireResponse::Snapshot(self.latest().state.snapshot.clone()))
            }
            WireRequest::Report(report) => self.count(report).map(|()| WireResponse::Accepted),
            WireRequest::Relay { token, status, request } => {
                Ok(self.help(&*self.current()?, token, status, request)?)
            }
            _ => Err(Refusal::WrongWayIn),
        }
    }

    fn count(&self, Report { token, status, entries }: Report) -> Result<(), Refusal> {
        let current = self.current()?;
        self.gate.admit(&token, &[Role::Device], current.keys.public())?;
        let terms = current.state.status.terms;
        let fits = Randomiser::new(&terms).map_or_else(
            || terms.admits(&entries, false),
            |randomiser| randomiser.admits(&entries),
        );
        if status != current.digest || current.state.closing.is_some() {
            return Err(Refusal::EpochClosed);
        } else if !fits {
            return Err(Refusal::Malformed);
        }
        current.sums.add_one(Addend {
            way: None,
            id: ReportId { device: token.id, nonce: [0; 16] },
            vector: Vector::Entries(entries),
            admit: |rows, addend| rows.check_new(addend.id.device, None),
        })
    }
}

impl Service for Coordinator {
    fn handle(&self, request: &[u8]) -> Vec<u8> {
        self.outcomes.count(self.answer(request))
    }

    fn admit(&self, sender: &Token) -> Result<(), Refusal> {
        self.gate.admit(sender, &[Role::Device, Role::Relay], self.current.held().keys.public())
    }

    fn reload(&self) -> Result<()> {
        self.settle().and(self.gate.reload(self.storage()))
    }

    fn metrics(&self) -> String {
        let (overview, state) = (self.overview().ok(), &self.current.held().state);
        let gauge = |of: fn(&Overview) -> u64| overview.as_ref().map(of);
        Scrape::new()
            .gauge("epoch", "The open epoch", Some(state.status.open.number.into()))
            .gauge("epoch_opened_seconds", "When it opened, since 1970", Some(state.opened))
            .gauge("epoch_closing", "Whether it is closing", gauge(|it| it.closing.into()))
            .gauge("epoch_uploads", "Its direct uploads", gauge(|it| it.uploads))
            .gauge("epoch_sealed_shares", "Its relayed uploads", gauge(|it| it.relayed_uploads))
            .gauge("snapshot_bytes", "The latest snapshot", Some(state.snapshot.len() as u64))
            .counter("spoiled_envelopes", "Uploads that failed verification", &self.spoiled)
            .counter("requests", "Requests, answered or refused", &self.outcomes.0)
            .text()
    }
}

/// The transport for a device in the same process: the same bytes, with no socket.
impl Transport for &Coordinator {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
        Ok(self.handle(request))
    }
}

impl Current {
    fn load(storage: &Arc<dyn Storage>, records: &mut dyn Records) -> Result<Self> {
        let (state, keys) = (State::load(records)?, admin::keys(records)?);
        Snapshot::from_bytes(&state.snapshot)?;
        let sums = Sums::new(storage.clone(), state.status.open.number);
        Ok(Self {
            signed: keys.sign(&state.status),
            digest: state.status.digest(),
            sums,
            state,
            keys,
        })
    }

    fn status_response(&self, relayed: bool) -> WireResponse {
        let (closed, counted) = (self.state.closing.is_some(), self.state.counted(None));
        WireResponse::Status { signed: self.signed.clone(), relayed, closed, counted }
    }
}
