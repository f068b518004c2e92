mod admit;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use nearlore_agent::TaskState;
use nearlore_agent::practice::{Attempt, TaskExperience};
use nearlore_core::lifecycle::{Memory, Savepoints};
use nearlore_core::rank::PeerModel;
use nearlore_core::{
    Belief, BeliefId, Event, Experience, Folded, History, Position, Project, Timestamp, TrustedTime,
};

use super::event_index::EventIndex;
use super::personal;
use super::snapshots::Published;
use super::task::ProjectionCache;
use crate::store::{Erased, Latest, Replay, Settings, Store, Writer};
use crate::{Catalog, Error, Result};

/// After more late events than this at once, deriving everything anew is the quicker way.
const INSERTED_AT_ONCE: usize = 8;

/// The store, and what is derived from it. The larger parts are loaded at first use, so that
/// opening a device and recording an event cost the same however long the history is.
pub(super) struct State {
    pub store: Store,
    /// The app's catalogue, which is all that sharing may know of.
    pub shipped: Arc<Catalog>,
    /// That with the user's own items.
    pub catalog: Arc<Catalog>,
    pub settings: Settings,
    /// What a test has set the clock to.
    pub clock: Option<Timestamp>,
    /// As of the last maintenance. Callers see [`Self::heard`].
    memory: Memory,
    /// Changes when work begun earlier must not be committed: its sources may have been erased,
    /// or read differently.
    pub generation: u64,
    pub event_index: OnceLock<EventIndex>,
    /// The places of the events that may lack a vector, the most urgent last. `None` until
    /// maintenance has looked.
    pub unembedded: Option<Vec<usize>>,
    pub savepoints: Savepoints,
    /// What the last batch of imported messages knew of the history, for the next.
    pub stated: Option<super::stated::Stated>,
    /// The longest time that has proved too short for summarising old events.
    pub too_short_to_fold: Duration,
    pub tasks: ProjectionCache<TaskState>,
    pub task_experience: ProjectionCache<TaskExperience>,
    /// A session's unfinished attempts by their numbers, the one used last at the end.
    pub attempts: Vec<(u32, Attempt)>,
    /// Whether the disk has failed, so that what is here may not be what is stored.
    failed: AtomicBool,
    cache: Cache,
}

#[derive(Default)]
struct Cache {
    heard: OnceLock<Option<Memory>>,
    erased: OnceLock<Erased>,
    folded: OnceLock<Folded>,
    replay: OnceLock<Option<Replay>>,
    /// Shared with maintenance, which reads it while nothing is locked.
    history: OnceLock<Arc<History>>,
    experience: OnceLock<Experience>,
    snapshot: OnceLock<Option<Arc<Published>>>,
    peers: OnceLock<Option<Arc<PeerModel>>>,
}

impl State {
    pub fn new(store: Store, shipped: Arc<Catalog>) -> Result<Self> {
        let catalog = personal::load(&store, &shipped)?;
        let (settings, memory) = (store.get_or_default()?, store.get_or_default()?);
        let (generation, event_index, tasks, task_experience, failed, cache) = Default::default();
        Ok(Self {
            store,
            shipped,
            catalog,
            settings,
            clock: None,
            memory,
            generation,
            event_index,
            unembedded: None,
            savepoints: Savepoints::default(),
            stated: None,
            too_short_to_fold: Duration::ZERO,
            tasks,
            task_experience,
            attempts: Vec::new(),
            failed,
            cache,
        })
    }

    /// Remembers a failure of the disk, for [`Self::recover`].
    pub fn note(&self, error: &Error) {
        let is_disk = matches!(error, Error::Storage(_) | Error::Io { .. } | Error::Damaged { .. });
        self.failed.fetch_or(is_disk, Ordering::Relaxed);
    }

    pub fn has_failed(&self) -> bool {
        self.failed.load(Ordering::Relaxed)
    }

    /// Starts again from the disk, if that has failed. The failed change may or may not be there.
    pub fn recover(&mut self) -> Result<()> {
        if self.has_failed() {
            self.store.reopen()?;
            self.settings = self.store.get_or_default()?;
            let catalog = personal::load(&self.store, &self.shipped)?;
            self.rewritten(catalog, self.store.get_or_default()?);
            self.failed = false.into();
        }
        Ok(())
    }

    /// The time by the clock, which may be wrong.
    pub fn now(&self) -> Timestamp {
        self.clock.unwrap_or_else(crate::now)
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// The memory from which maintenance goes on, and how many events it has yet to take in. After
    /// a late event that is a replay, and [`Self::memory`] serves until the replay overtakes it.
    pub fn furthest(&self) -> Result<(&Memory, usize)> {
        let history = self.history()?;
        let with_pending = |memory| (memory, Memory::pending(memory, &self.catalog, history));
        let replay = load(&self.cache.replay, || self.store.get())?.as_ref();
        let (served, replay) = (with_pending(&self.memory), replay.map(|it| with_pending(&it.0)));
        Ok(replay.filter(|replay| replay.1 < served.1).unwrap_or(served))
    }

    /// The memory with what the user has said since it was last maintained.
    pub fn heard(&self) -> Result<&Memory> {
        let heard =
            load(&self.cache.heard, || Ok(self.memory.heard(&self.catalog, self.history()?)))?;
        Ok(heard.as_ref().unwrap_or(&self.memory))
    }

    /// The current beliefs that a request within `project` sees.
    pub fn beliefs_in(&self, project: Option<&Project>) -> Result<Vec<Belief>> {
        Ok(self.heard()?.beliefs_in(self.history()?, project))
    }

    /// A current or a past belief.
    pub fn belief(&self, id: BeliefId) -> Result<&Belief> {
        self.heard()?.belief(id).ok_or(Error::UnknownBelief)
    }

    pub fn erased(&self) -> Result<&Erased> {
        load(&self.cache.erased, || self.store.get_or_default())
    }

    pub fn folded(&self) -> Result<&Folded> {
        load(&self.cache.folded, || self.store.get_or_default())
    }

    /// Changes what is remembered of the events that were summarised.
    pub fn change_folded(&mut self, change: impl FnOnce(&mut Folded)) -> Result<()> {
        let mut folded = self.folded()?.clone();
        change(&mut folded);
        if folded != *self.folded()? {
            self.store.put(&folded)?;
            (self.cache.folded, self.cache.experience) = (folded.into(), OnceLock::new());
        }
        Ok(())
    }

    pub fn history(&self) -> Result<&History> {
        self.shared_history().map(Arc::as_ref)
    }

    pub fn shared_history(&self) -> Result<&Arc<History>> {
        load(&self.cache.history, || Ok(History::new(self.store.events()?).into()))
    }

    /// The position of the newest event. It is stored so that recording need not load the history.
    pub fn latest_position(&self) -> Result<Option<Position>> {
        if let Some(history) = self.cache.history.get() {
            return Ok(history.events().last().map(Event::position));
        }
        Ok(match self.store.get::<Latest>()? {
            Some(Latest(stored)) => self.store.last_event()?.map(|it| it.position().max(stored)),
            None => self.store.events()?.iter().map(Event::position).max(),
        })
    }

    pub fn experience(&self) -> Result<&Experience> {
        load(&self.cache.experience, || {
            Ok(Experience::after_folded(&self.catalog, self.folded()?, self.history()?.events()))
        })
    }

    /// The latest snapshot of the catalogue's federation.
    pub fn snapshot(&self) -> Result<Option<&Arc<Published>>> {
        let read = || {
            let Some(stored) = self.store.get()? else { return Ok(None) };
            Ok(Published::read(stored, self.shipped.vocabulary(), || self.shipped.layout())?)
        };
        load(&self.cache.snapshot, read).map(Option::as_ref)
    }

    pub fn peers(&self) -> Result<Option<&Arc<PeerModel>>> {
        load(&self.cache.peers, || self.peers_for(&self.catalog)).map(Option::as_ref)
    }

    pub fn peers_for(&self, catalog: &Catalog) -> Result<Option<Arc<PeerModel>>> {
        Ok(self.snapshot()?.and_then(|published| published.peers(catalog)))
    }

    /// Stores the events whose ids are new and whatever `also` writes, all or none, and says how
    /// many events those were.
    pub fn append(
        &mut self,
        events: Vec<Event>,
        also: impl FnOnce(&Writer) -> Result<()>,
    ) -> Result<usize> {
        let (latest, is_noted) = (self.latest_position()?, self.store.get::<Latest>()?.is_some());
        let added = self.store.write(|writer| {
            also(writer)?;
            let added = writer.append(events)?;
            let Some(last) = added.last().map(Event::position) else { return Ok(added) };
            let newest = added.iter().map(Event::position).chain(latest).fold(last, Position::max);
            if newest > last || !is_noted {
                writer.put(&Latest(newest))?;
            }
            if latest.is_none() {
                writer.put(&TrustedTime::new(self.now()))?;
            }
            Ok(added)
        })?;
        let count = added.len();
        if count <= INSERTED_AT_ONCE {
            added.into_iter().for_each(|event| self.insert(event));
        } else {
            if let Some(history) = self.cache.history.get_mut() {
                Arc::make_mut(history).extend(added);
            }
            (self.cache.experience, self.cache.heard) = Default::default();
            (self.event_index, self.unembedded) = Default::default();
        }
        Ok(count)
    }

    /// Brings what is loaded up to date with one stored event, wherever in the history it goes.
    /// The event is safe, so nothing that goes wrong here is a failure.
    fn insert(&mut self, event: Event) {
        let Some(history) = self.cache.history.get_mut().map(Arc::make_mut) else { return };
        let (catalog, has_claims) = (&*self.catalog, !event.claims().is_empty());
        let place = history.insert(event);
        if let Some(places) = &mut self.unembedded {
            places.iter_mut().for_each(|later| *later += usize::from(*later >= place));
            places.push(place);
        }
        if let Some(experience) = self.cache.experience.get_mut() {
            experience.insert(catalog, history.events(), place);
        }
        if let Some(index) = self.event_index.get_mut()
            && index.insert(&self.store, catalog, history, place).is_err()
        {
            self.event_index.take();
        }
        if let Some(heard) = self.cache.heard.get_mut().filter(|_| has_claims) {
            let heard = heard.get_or_insert_with(|| self.memory.clone());
            heard.hear_inserted(catalog, history, place);
            // Otherwise every word would be heard again at the next opening.
            if !self.memory.has_heard_in_order(catalog, history) {
                match self.store.put(heard) {
                    Ok(()) => self.memory = heard.clone(),
                    Err(error) => self.note(&error),
                }
            }
        }
    }

    /// Stores a new reading of the words of `old`, unless another has been stored meanwhile.
    pub fn replace_words(&mut self, old: &Event, new: Event) -> Result<()> {
        let history = self.history()?;
        let Some(place) = history.find(old) else { return Ok(()) };
        let has_changed = old.claims() != new.claims();
        let mut changes = vec![(place, new)];
        if has_changed {
            changes.extend(history.outdated_after(place));
        }
        self.store
            .write(|writer| changes.iter().try_for_each(|(_, event)| writer.replace(event)))?;
        if let Some(history) = self.cache.history.get_mut().map(Arc::make_mut) {
            changes.into_iter().for_each(|(place, event)| history.replace(place, event));
        }
        if has_changed {
            self.generation += 1;
            self.cache.heard.take();
        }
        Ok(())
    }

    /// Stores what maintenance has learned: as the memory if it `is_whole` or reaches as far, and
    /// otherwise as a replay to go on with.
    pub fn set_learned(&mut self, memory: Memory, is_whole: bool) -> Result<()> {
        let mut replay = None;
        if is_whole || memory.checkpoint.events >= self.memory.checkpoint.events {
            self.set_memory(memory, Writer::remove::<Replay>)?;
        } else {
            self.store.put(replay.insert(Replay(memory)))?;
        }
        self.cache.replay = replay.into();
        Ok(())
    }

    /// Stores the memory, and whatever `also` writes.
    pub fn set_memory(
        &mut self,
        memory: Memory,
        also: impl FnOnce(&Writer) -> Result<()>,
    ) -> Result<()> {
        self.store.write(|writer| also(writer).and_then(|()| writer.put(&memory)))?;
        self.memory = memory;
        self.cache.heard.take();
        Ok(())
    }

    pub fn set_shipped(&mut self, shipped: Arc<Catalog>) -> Result<()> {
        self.catalog = personal::load(&self.store, &shipped)?;
        self.shipped = shipped;
        self.invalidate();
        Ok(())
    }

    /// Takes up a store that has been written anew.
    pub fn rewritten(&mut self, catalog: Arc<Catalog>, memory: Memory) {
        (self.catalog, self.memory) = (catalog, memory);
        self.invalidate();
    }

    /// The same, when its history is at hand.
    pub fn rewritten_with(&mut self, catalog: Arc<Catalog>, memory: Memory, history: History) {
        self.rewritten(catalog, memory);
        self.cache.history = Arc::new(history).into();
    }

    /// Takes up a snapshot that has been stored.
    pub fn set_snapshot(&mut self, published: Arc<Published>) {
        (self.cache.snapshot, self.cache.peers) = (Some(published).into(), OnceLock::new());
    }

    /// Drops everything that was loaded, and disowns work in progress.
    pub fn invalidate(&mut self) {
        self.generation += 1;
        self.stated = None;
        (self.cache, self.event_index, self.tasks, self.task_experience) = Default::default();
        (self.unembedded, self.savepoints) = Default::default();
    }
}

pub(super) fn load<T>(cell: &OnceLock<T>, read: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => read().map(|value| cell.get_or_init(|| value)),
    }
}
