use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use nearlore_protocol::{
    Batch, Epoch, Fingerprint, Issuer, Refusal, Role, SecretKeys, Share, Snapshot, Status, Terms,
    Transport, TransportError, Upload, Vocabulary, WireRequest, WireResponse, codec,
};
use parking_lot::{RwLock, RwLockReadGuard};
use prometheus_client::metrics::counter::Counter;

use crate::gate::Gate;
use crate::intake::{Intake, Receipt};
use crate::metrics::{Outcomes, Report};
use crate::release::Evidence;
use crate::store::{Disk, State, Store};
use crate::{Cell, Error, Result, Service, Settings, Tallies, files, tally};

const STATE_FILE: &str = "state.redb";

/// Tallies the uploads of one vocabulary, epoch by epoch. Safe to share between threads.
pub struct Coordinator {
    settings: Settings,
    keys: SecretKeys,
    gate: Gate,
    /// Its folder and its state there, unless it keeps nothing on disk.
    saved: Option<(PathBuf, Store)>,
    disk: Option<Disk>,
    /// Read-locked while an upload is counted, so that none falls between two epochs.
    intake: RwLock<Intake>,
    /// Locked only for a moment, so that downloads go on while an epoch closes.
    current: RwLock<Arc<Current>>,
    outcomes: Outcomes,
    spoiled: Counter,
    /// Set when a close has failed halfway. No upload is taken until a restart.
    halted: AtomicBool,
}

/// The state, and the answers that follow from it.
struct Current {
    state: State,
    status: Status,
    status_response: Vec<u8>,
    snapshot_response: Option<Vec<u8>>,
}

/// Where a coordinator stands, for its operator.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Overview {
    /// What devices are told.
    pub status: Status,
    /// When the open epoch began.
    pub opened: SystemTime,
    /// How many devices have uploaded to it directly.
    pub uploads: u64,
    /// How many shares have come through relays. How many devices sent them, it cannot tell.
    pub sealed_shares: u64,
}

impl Coordinator {
    /// A new coordinator in `folder`, with new keys, and the issuer of its invitations. That is
    /// saved too: see [`load_issuer`](crate::load_issuer).
    pub fn create(folder: &Path, settings: Settings) -> Result<(Self, Issuer)> {
        let (path, state) = (folder.join(STATE_FILE), first_state(&settings)?);
        if path.exists() {
            return Err(Error::Exists(folder.into()));
        }
        files::create_folder(folder)?;
        let (keys, issuer) = SecretKeys::generate();
        files::write_secret(&folder.join(files::SECRET_KEYS), keys.to_bytes())?;
        files::write_secret(&folder.join(files::ISSUER), issuer.to_bytes())?;
        Store::open(Some(&path), None)?.initialise(&settings, &state)?;
        Ok((Self::open(folder)?, issuer))
    }

    /// A new coordinator that keeps nothing on disk. See [`SecretKeys::generate`].
    pub fn in_memory(settings: Settings, keys: SecretKeys) -> Result<Self> {
        let state = first_state(&settings)?;
        Self::assemble(settings, keys, 0, None, None, state)
    }

    /// The coordinator in `folder`, as it was left.
    pub fn open(folder: &Path) -> Result<Self> {
        Self::open_as(folder, 0)
    }

    /// A copy of a coordinator's folder, made before the epoch's first upload, as a further ingest
    /// node. It takes only the tokens of that `node`, and node 0 [merges](Self::merge) its tallies.
    pub fn open_as(folder: &Path, node: u8) -> Result<Self> {
        Self::open_on(folder, node, None)
    }

    /// The same, with something between the stores and their files. No part of the API.
    #[doc(hidden)]
    pub fn open_on(folder: &Path, node: u8, disk: Option<Disk>) -> Result<Self> {
        let path = folder.join(STATE_FILE);
        if !path.exists() {
            return Err(Error::Missing(folder.into()));
        }
        let store = Store::open(Some(&path), disk.as_ref())?;
        let (settings, state) = store.load()?;
        let keys = SecretKeys::from_bytes(&files::read(&folder.join(files::SECRET_KEYS))?)?;
        // A kill may have come between a release and the deletion of its tallies.
        Intake::discard_closed(folder, state.open)?;
        Self::assemble(settings, keys, node, Some((folder.into(), store)), disk, state)
    }

    /// Releases the open epoch's tallies with noise, once, deletes them, and opens the next epoch.
    pub fn close_epoch(&self) -> Result<Snapshot> {
        if self.gate.node != 0 {
            return Err(Error::IngestNode);
        }
        let mut intake = self.intake.write();
        let (closing, mut evidence) = (intake.epoch, self.current().state.evidence.clone());
        let snapshot = evidence.release(&self.settings, closing, &intake.tallies());
        let open = Epoch { number: closing.number + 1, ..closing };
        let state = State { open, opened: now(), evidence, snapshot: snapshot.to_bytes() };
        let next = Intake::open(self.folder(), open, self.disk.as_ref())?;
        // Nobody sees the release until it is saved, so no epoch is ever released twice.
        let saved = self.saved.as_ref().map_or(Ok(()), |(_, store)| store.save(&state));
        // A save that failed may be on the disk all the same, and then the next start would drop
        // whatever was taken in meanwhile.
        saved.inspect_err(|_| self.halted.store(true, Relaxed))?;
        *intake = next;
        *self.current.write() = Current::of(&self.settings, &self.keys, state);
        self.folder().map_or(Ok(()), |folder| Intake::discard_closed(folder, open))?;
        Ok(snapshot)
    }

    /// Where it stands.
    pub fn overview(&self) -> Overview {
        let (intake, current) = (self.intake.read(), self.current());
        let (uploads, sealed_shares) = intake.received();
        let opened = UNIX_EPOCH + Duration::from_secs(current.state.opened);
        Overview { status: current.status, opened, uploads, sealed_shares }
    }

    /// The latest snapshot.
    pub fn snapshot(&self) -> Option<Snapshot> {
        Snapshot::from_bytes(&self.current().state.snapshot).ok()
    }

    /// The open epoch's counts before noise.
    pub fn tallies(&self) -> Tallies {
        self.intake.read().tallies()
    }

    /// The open epoch's counts before noise, for node 0 to [merge](Self::merge).
    pub fn export(&self) -> Vec<u8> {
        self.intake.read().export()
    }

    /// Adds the tallies that another ingest node [exported](Self::export). It is an error, and
    /// changes nothing, if any of them have been counted here already.
    pub fn merge(&self, export: &[u8]) -> Result<()> {
        let (vocabulary, terms) = (self.vocabulary(), self.settings.terms());
        let conditions = vocabulary.conditions().len() as u32;
        self.intake.read().merge(export, |cell| match *cell {
            Cell::Concept(table, cell) => (cell as usize) < vocabulary.cells(table),
            Cell::Choice(item, cohort) => item < terms.items && cohort.0 < conditions,
            Cell::Prose(condition, ..) => terms.prose && condition.0 < conditions,
        })
    }

    /// The vocabulary that it serves.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.settings.vocabulary
    }

    fn assemble(
        settings: Settings,
        keys: SecretKeys,
        node: u8,
        saved: Option<(PathBuf, Store)>,
        disk: Option<Disk>,
        state: State,
    ) -> Result<Self> {
        let folder = saved.as_ref().map(|(folder, _)| folder.as_path());
        Ok(Self {
            gate: Gate::new(*keys.public(), node, folder)?,
            intake: Intake::open(folder, state.open, disk.as_ref())?.into(),
            current: Current::of(&settings, &keys, state).into(),
            outcomes: Outcomes::default(),
            spoiled: Counter::default(),
            halted: AtomicBool::new(false),
            settings,
            keys,
            saved,
            disk,
        })
    }

    fn folder(&self) -> Option<&Path> {
        self.saved.as_ref().map(|(folder, _)| folder.as_path())
    }

    fn current(&self) -> Arc<Current> {
        self.current.read().clone()
    }

    /// The intake, if `epoch` is open. While it closes, nobody is kept waiting.
    fn intake_of(&self, epoch: Epoch) -> Result<RwLockReadGuard<'_, Intake>, Refusal> {
        let intake = self.intake.try_read().ok_or(Refusal::Unavailable)?;
        if self.halted.load(Relaxed) {
            return Err(Refusal::Unavailable);
        }
        if intake.epoch == epoch { Ok(intake) } else { Err(Refusal::EpochClosed) }
    }

    fn answer(&self, request: &[u8]) -> Result<Vec<u8>, Refusal> {
        match WireRequest::from_bytes(request)? {
            WireRequest::Status => return Ok(self.current().status_response.clone()),
            WireRequest::Snapshot => {
                return self.current().snapshot_response.clone().ok_or(Refusal::NothingPublished);
            }
            WireRequest::Upload(upload) => self.count_upload(upload)?,
            WireRequest::Batch(batch) => self.count_batch(&batch)?,
            _ => return Err(Refusal::WrongWayIn),
        }
        Ok(WireResponse::Accepted.to_bytes())
    }

    fn count_upload(&self, upload: Upload) -> Result<(), Refusal> {
        let (vocabulary, terms) = (self.vocabulary(), self.settings.terms());
        if upload.vocabulary != vocabulary.id() {
            return Err(Refusal::Vocabulary);
        }
        let shares = || upload.shares.iter();
        let units = shares().filter(|share| matches!(share, Share::Unit(_))).count();
        let prose = shares().filter(|share| matches!(share, Share::Prose { .. })).count();
        let bounded = units <= Terms::UNITS && prose <= 1 && units + prose == upload.shares.len();
        if !bounded || !shares().all(|share| share.fits(vocabulary, &terms)) {
            return Err(Refusal::Malformed);
        }
        let intake = self.intake_of(upload.epoch)?;
        self.gate.admit(&upload.token, Role::Device)?;
        // The noise assumes that a device adds at most 1 to a cell, so that is enforced here.
        let mut cells: Vec<Cell> =
            upload.shares.into_iter().flat_map(|share| tally::cells(vocabulary, share)).collect();
        cells.sort_unstable();
        cells.dedup();
        match intake.count([(Receipt::Device(codec::digest([upload.token.id.0])), cells)]) {
            Ok(0) => Err(Refusal::AlreadyCounted),
            Ok(_) => Ok(()),
            Err(_) => Err(Refusal::Unavailable),
        }
    }

    /// A relay cannot see what it forwards, so one bad envelope is dropped and spoils no other.
    fn count_batch(&self, batch: &Batch) -> Result<(), Refusal> {
        if batch.envelopes.len() > Batch::MAX_ENVELOPES {
            return Err(Refusal::TooLarge);
        }
        let intake = self.intake_of(batch.epoch)?;
        self.gate.admit(&batch.token, Role::Relay)?;
        let (vocabulary, terms) = (self.vocabulary(), self.settings.terms());
        let mut entries = Vec::new();
        for envelope in &batch.envelopes {
            match self.keys.open(batch.epoch, envelope) {
                Ok(None) => {}
                Ok(Some(share))
                    if share.fits(vocabulary, &terms)
                        && share.slot(&terms) == Some(envelope.slot) =>
                {
                    let receipt = Receipt::Envelope(envelope.serial().to_le_bytes());
                    entries.push((receipt, tally::cells(vocabulary, share)));
                }
                _ => drop(self.spoiled.inc()),
            }
        }
        intake.count(entries).map(drop).map_err(|_| Refusal::Unavailable)
    }
}

impl Service for Coordinator {
    fn handle(&self, request: &[u8]) -> Vec<u8> {
        self.outcomes.count(self.answer(request))
    }

    fn trusts(&self, start: &[u8]) -> bool {
        WireRequest::batch_token(start)
            .is_some_and(|token| self.gate.admit(&token, Role::Relay).is_ok())
    }

    fn reload(&self) -> Result<()> {
        self.gate.reload()
    }

    fn metrics(&self) -> String {
        let (overview, current) = (self.overview(), self.current());
        Report::new()
            .gauge("epoch", "The open epoch", overview.status.open.number.into())
            .gauge("epoch_opened_seconds", "When it opened, since 1970", current.state.opened)
            .gauge("epoch_uploads", "Its direct uploads", overview.uploads)
            .gauge("epoch_sealed_shares", "Its shares from relays", overview.sealed_shares)
            .gauge("snapshot_bytes", "The latest snapshot", current.state.snapshot.len() as u64)
            .counter("spoiled_envelopes", "Envelopes that could not be counted", &self.spoiled)
            .counter("requests", "Requests, answered or refused", &self.outcomes.0)
            .text()
    }
}

/// The transport for a device or a relay in the same process: the same bytes, with no socket.
impl Transport for &Coordinator {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
        Ok(self.handle(request))
    }
}

impl Current {
    fn of(settings: &Settings, keys: &SecretKeys, state: State) -> Arc<Self> {
        let snapshot = Some(&state.snapshot).filter(|bytes| !bytes.is_empty());
        let status = Status {
            vocabulary: settings.vocabulary.id(),
            open: state.open,
            terms: settings.terms(),
            published: snapshot.map(|bytes| Fingerprint::of(bytes)),
        };
        let status_response =
            WireResponse::Status { signed: keys.sign(&status), relayed: false }.to_bytes();
        let snapshot_response =
            snapshot.map(|bytes| WireResponse::Snapshot(bytes.clone().into()).to_bytes());
        Arc::new(Self { state, status, status_response, snapshot_response })
    }
}

fn first_state(settings: &Settings) -> Result<State> {
    let Settings { vocabulary, layout, items, .. } = settings;
    if !layout.fits(vocabulary) || (*items && layout.items.is_empty()) {
        return Err(Error::Layout);
    }
    let open = Epoch { coordinator: rand::random(), number: 1 };
    Ok(State { open, opened: now(), evidence: Evidence::new(settings), snapshot: Vec::new() })
}

fn now() -> u64 {
    UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs())
}
