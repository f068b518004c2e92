use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use nearlore_agent::TaskState;
use nearlore_agent::practice::TaskExperience;
use nearlore_core::lifecycle::{Checkpoint, Memory};
use nearlore_core::rank::PeerModel;
use nearlore_core::{Belief, BeliefId, Event, Experience, History, Timestamp};
use nearlore_protocol::Snapshot;

use super::event_index::EventIndex;
use super::task::ProjectionCache;
use super::{personal, snapshots};
use crate::store::{Erased, Settings, Store, Writer};
use crate::{Catalog, Error, Result};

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
    pub tasks: ProjectionCache<TaskState>,
    pub task_experience: ProjectionCache<TaskExperience>,
    /// Whether the disk has failed, so that what is here may not be what is stored.
    failed: AtomicBool,
    cache: Cache,
}

#[derive(Default)]
struct Cache {
    heard: OnceLock<Option<Memory>>,
    erased: OnceLock<Erased>,
    history: OnceLock<History>,
    experience: OnceLock<Experience>,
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
            tasks,
            task_experience,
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

    /// The memory with what the user has said since it was last maintained.
    pub fn heard(&self) -> Result<&Memory> {
        let heard =
            load(&self.cache.heard, || Ok(self.memory.heard(&self.catalog, self.history()?)))?;
        Ok(heard.as_ref().unwrap_or(&self.memory))
    }

    /// A current or a past belief.
    pub fn belief(&self, id: BeliefId) -> Result<&Belief> {
        self.heard()?.belief(id).ok_or(Error::UnknownBelief)
    }

    pub fn erased(&self) -> Result<&Erased> {
        load(&self.cache.erased, || self.store.get_or_default())
    }

    pub fn history(&self) -> Result<&History> {
        load(&self.cache.history, || Ok(History::new(self.store.events()?)))
    }

    pub fn experience(&self) -> Result<&Experience> {
        load(&self.cache.experience, || Ok(Experience::of(&self.catalog, self.history()?.events())))
    }

    pub fn peers(&self) -> Result<Option<&Arc<PeerModel>>> {
        load(&self.cache.peers, || self.peers_for(&self.catalog)).map(Option::as_ref)
    }

    pub fn peers_for(&self, catalog: &Catalog) -> Result<Option<Arc<PeerModel>>> {
        Ok(self.store.get()?.and_then(|snapshot| snapshots::read(catalog, &snapshot)))
    }

    /// Stores the events whose ids are new and whatever `also` writes, all or none, and says how
    /// many events those were.
    pub fn append(
        &mut self,
        events: Vec<Event>,
        also: impl FnOnce(&Writer) -> Result<()>,
    ) -> Result<usize> {
        let added = self.store.write(|writer| also(writer).and_then(|()| writer.append(events)))?;
        let count = added.len();
        let Some(history) = self.cache.history.get_mut() else { return Ok(count) };
        if !history.extend(added) {
            (self.cache.experience, self.event_index, self.cache.heard) = Default::default();
        }
        let newest = &history.events()[history.events().len() - count..];
        if newest.iter().any(|event| !event.claims().is_empty()) {
            self.cache.heard.take();
        }
        if let Some(experience) = self.cache.experience.get_mut() {
            newest.iter().for_each(|event| experience.observe(&self.catalog, event));
        }
        if let Some(event_index) = self.event_index.get_mut()
            && event_index.extend(&self.store, &self.catalog, history).is_err()
        {
            // The events are safe, so this is no failure. The next recall builds the index again.
            self.event_index.take();
        }
        Ok(count)
    }

    /// Stores a new reading of the words of `old`, unless another has been stored meanwhile.
    pub fn replace_words(&mut self, old: &Event, new: Event) -> Result<()> {
        let history = self.history()?;
        let Some(place) = history.events().iter().rposition(|it| it == old) else { return Ok(()) };
        let has_changed = old.claims() != new.claims();
        let mut changes = vec![(place, new)];
        if has_changed {
            changes.extend(history.outdated_after(place));
        }
        let replay = (has_changed && place < self.memory.checkpoint.events).then(|| {
            let mut memory = self.memory.clone();
            memory.checkpoint = Checkpoint::default();
            memory
        });
        self.store.write(|writer| {
            changes.iter().try_for_each(|(_, event)| writer.replace(event))?;
            replay.iter().try_for_each(|memory| writer.put(memory))
        })?;
        replay.into_iter().for_each(|memory| self.memory = memory);
        if let Some(history) = self.cache.history.get_mut() {
            changes.into_iter().for_each(|(place, event)| history.replace(place, event));
        }
        if has_changed {
            self.generation += 1;
            self.cache.heard.take();
        }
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

    pub fn set_snapshot(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.store.put(snapshot)?;
        self.cache.peers.take();
        Ok(())
    }

    /// Drops everything that was loaded, and disowns work in progress.
    pub fn invalidate(&mut self) {
        self.generation += 1;
        (self.cache, self.event_index, self.tasks, self.task_experience) = Default::default();
    }
}

pub(super) fn load<T>(cell: &OnceLock<T>, read: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => read().map(|value| cell.get_or_init(|| value)),
    }
}
