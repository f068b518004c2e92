use std::path::Path;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nearlore_protocol::codec::DecodeError;
use nearlore_protocol::{
    Epoch, Epsilon, Refusal, Request, Response, Snapshot, Status, Table, Transport, TransportError,
    Upload, Vocabulary,
};

use crate::release::Evidence;
use crate::store::{State, Store};
use crate::{Error, Result};

const STATE_FILE: &str = "state.redb";

/// Tallies the uploads of one vocabulary, epoch by epoch. Safe to share between threads.
pub struct Coordinator {
    vocabulary: Vocabulary,
    store: Store,
    /// Read-locked while an upload is counted, so that none falls between two epochs.
    current: RwLock<Current>,
}

struct Current {
    state: State,
    snapshot: Option<Snapshot>,
}

/// Where a coordinator stands, for its operator.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Overview {
    /// What devices are told.
    pub status: Status,
    /// When the open epoch began.
    pub opened: SystemTime,
    /// How many uploads it has had.
    pub uploads: u64,
}

/// The open epoch's counts before noise, for each of [`Table::ALL`]. Not for publication.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tallies(pub [Vec<u32>; 3]);

impl Coordinator {
    /// A new coordinator in `folder`.
    ///
    /// Each epoch is released at `epsilon`. With `None`, only a threshold of five devices guards
    /// what is published, and there is no formal guarantee.
    pub fn create(folder: &Path, vocabulary: Vocabulary, epsilon: Option<Epsilon>) -> Result<Self> {
        let path = folder.join(STATE_FILE);
        if path.exists() {
            return Err(Error::Exists(folder.into()));
        }
        std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
        Self::start(Some(&path), vocabulary, epsilon)
    }

    /// As [`Self::create`], but keeping nothing on disk.
    pub fn in_memory(vocabulary: Vocabulary, epsilon: Option<Epsilon>) -> Result<Self> {
        Self::start(None, vocabulary, epsilon)
    }

    /// The coordinator in `folder`, as it was left.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(STATE_FILE);
        if !path.exists() {
            return Err(Error::Missing(folder.into()));
        }
        let (store, vocabulary, state) = Store::open(&path)?;
        Ok(Self::assemble(store, vocabulary, state))
    }

    /// Answers one encoded request. Whatever the bytes are, the answer is a well-formed response.
    pub fn handle(&self, request: &[u8]) -> Vec<u8> {
        self.answer(request).unwrap_or_else(Response::Refused).to_bytes()
    }

    /// Releases the open epoch's tallies with noise, deletes them, and opens the next epoch.
    pub fn close_epoch(&self) -> Result<Snapshot> {
        let mut current = self.current.write().unwrap_or_else(PoisonError::into_inner);
        let Tallies(tallies) = self.store.tallies(&self.vocabulary)?;
        let mut state = current.state.clone();
        for table in Table::ALL {
            state.evidence[table as usize].add(table, &tallies[table as usize], state.epsilon);
        }
        state.open.number += 1;
        state.opened = now();
        self.store.start_epoch(&state)?;
        *current = Current::of(&self.vocabulary, state);
        Ok(current.snapshot.clone().expect("an epoch has just closed"))
    }

    /// Where it stands.
    pub fn overview(&self) -> Result<Overview> {
        let current = self.current();
        let opened = UNIX_EPOCH + Duration::from_secs(current.state.opened);
        Ok(Overview { status: current.status(), opened, uploads: self.store.uploads()? })
    }

    /// The open epoch's counts before noise.
    pub fn tallies(&self) -> Result<Tallies> {
        self.store.tallies(&self.vocabulary)
    }

    /// The vocabulary that it serves.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    fn start(
        path: Option<&Path>,
        vocabulary: Vocabulary,
        epsilon: Option<Epsilon>,
    ) -> Result<Self> {
        let open = Epoch { coordinator: rand::random(), number: 1 };
        let state = State { open, opened: now(), epsilon, evidence: Default::default() };
        Ok(Self::assemble(Store::create(path, &vocabulary, &state)?, vocabulary, state))
    }

    fn assemble(store: Store, vocabulary: Vocabulary, state: State) -> Self {
        Self { current: RwLock::new(Current::of(&vocabulary, state)), vocabulary, store }
    }

    fn current(&self) -> RwLockReadGuard<'_, Current> {
        self.current.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, request: &[u8]) -> Result<Response, Refusal> {
        let request = Request::from_bytes(request).map_err(|error| match error {
            DecodeError::Version { .. } => Refusal::Version,
            _ => Refusal::Malformed,
        })?;
        if request.vocabulary() != self.vocabulary.id() {
            return Err(Refusal::Vocabulary);
        }
        match request {
            Request::Status(_) => Ok(Response::Status(self.current().status())),
            Request::Snapshot(_) => self
                .current()
                .snapshot
                .clone()
                .map(Response::Snapshot)
                .ok_or(Refusal::NothingPublished),
            Request::Upload(upload) => self.count(&upload).map(|()| Response::Accepted),
            _ => Err(Refusal::Version),
        }
    }

    fn count(&self, upload: &Upload) -> Result<(), Refusal> {
        if upload.units.len() > Upload::MAX_UNITS
            || !upload.units.iter().all(|unit| self.vocabulary.admits(unit))
        {
            return Err(Refusal::Malformed);
        }
        // The noise assumes that a device adds at most 1 to a cell, so that is enforced here.
        let mut cells = Vec::new();
        for cell in Table::ALL.into_iter().flat_map(|table| {
            upload.units.iter().map(move |unit| (table, self.vocabulary.cell(table, unit)))
        }) {
            if !cells.contains(&cell) {
                cells.push(cell);
            }
        }
        let current = self.current();
        if upload.epoch != current.state.open {
            return Err(Refusal::EpochClosed);
        }
        self.store.count(upload.ticket, cells).map_err(|_| Refusal::Unavailable)
    }
}

/// The transport for a device in the same process: the same bytes, with no socket.
impl Transport for &Coordinator {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
        Ok(self.handle(request))
    }
}

impl Current {
    fn of(vocabulary: &Vocabulary, state: State) -> Self {
        let snapshot = (state.open.number > 1).then(|| Snapshot {
            vocabulary: vocabulary.id(),
            epoch: Epoch { number: state.open.number - 1, ..state.open },
            tables: state.evidence.each_ref().map(Evidence::publish),
        });
        Self { state, snapshot }
    }

    fn status(&self) -> Status {
        let published = self.snapshot.as_ref().map(|snapshot| snapshot.epoch);
        Status { open: self.state.open, epsilon: self.state.epsilon, published }
    }
}

fn now() -> u64 {
    UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs())
}
