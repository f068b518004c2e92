use std::sync::{Arc, OnceLock};

use nearlore_core::lifecycle::Memory;
use nearlore_core::rank::Crowd;
use nearlore_core::{Event, Experience, History};
use nearlore_protocol::Snapshot;

use crate::store::Store;
use crate::{Catalog, Result};

/// The store, and what is derived from it. The larger parts are loaded at first use, so that
/// opening a device and recording an event cost the same however long the history is.
pub(super) struct State {
    pub store: Store,
    pub catalog: Arc<Catalog>,
    pub memory: Memory,
    /// Changes when work begun earlier must not be committed: its sources may have been erased.
    pub generation: u64,
    history: OnceLock<History>,
    experience: OnceLock<Experience>,
    crowd: OnceLock<Option<Arc<Crowd>>>,
}

impl State {
    pub fn new(store: Store, catalog: Arc<Catalog>) -> Result<Self> {
        let memory = store.get()?.unwrap_or_default();
        let (history, experience, crowd) = Default::default();
        Ok(Self { store, catalog, memory, generation: 0, history, experience, crowd })
    }

    pub fn history(&self) -> Result<&History> {
        load(&self.history, || Ok(History::new(self.store.events()?)))
    }

    pub fn experience(&self) -> Result<&Experience> {
        load(&self.experience, || Ok(Experience::of(&self.catalog, self.history()?.events())))
    }

    pub fn crowd(&self) -> Result<Option<&Arc<Crowd>>> {
        let read = || {
            Ok(self
                .store
                .get()?
                .and_then(|snapshot| Crowd::new(&self.catalog, &snapshot))
                .map(Arc::new))
        };
        load(&self.crowd, read).map(Option::as_ref)
    }

    /// Stores the events whose ids are new, all or none, and says how many those were.
    pub fn append(&mut self, events: Vec<Event>) -> Result<usize> {
        let added = self.store.write(|writer| writer.append(events))?;
        let count = added.len();
        if let Some(history) = self.history.get_mut() {
            if !history.extend(added) {
                self.experience.take();
            } else if let Some(experience) = self.experience.get_mut() {
                history.events()[history.events().len() - count..]
                    .iter()
                    .for_each(|event| experience.observe(&self.catalog, event));
            }
        }
        Ok(count)
    }

    pub fn set_snapshot(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.store.write(|writer| writer.put(snapshot))?;
        self.crowd.take();
        Ok(())
    }

    /// Drops everything that was loaded, and disowns work in progress.
    pub fn invalidate(&mut self) {
        self.generation += 1;
        (self.history, self.experience, self.crowd) = Default::default();
    }
}

fn load<T>(cell: &OnceLock<T>, read: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => read().map(|value| cell.get_or_init(|| value)),
    }
}
