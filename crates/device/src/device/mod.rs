//! The facade. Each file here adds one group of calls to [`Device`].

mod builder;
mod erase;
mod maintain;
mod record;
mod share;
mod state;

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use nearlore_core::rank::{Ranker, Recommendation, Request};
use nearlore_core::{Belief, Event};
use nearlore_model::{Interrupt, LanguageModel, Scope};

pub use self::builder::Builder;
pub use self::erase::Erasure;
pub use self::maintain::{Maintenance, Profile};
pub use self::record::Recorded;
pub use self::share::{LedgerEntry, Sharing, Synced};
use self::state::State;
use crate::{Catalog, Error, Result};

/// One user's memory. Calls block, and may come from any number of threads.
///
/// Neither the language model nor the network is ever used while the store is locked, so
/// [`Device::record`] and [`Device::recommend`] wait for neither.
pub struct Device {
    /// `None` once closed.
    state: RwLock<Option<State>>,
    model: Option<Arc<dyn LanguageModel>>,
    /// Keeps this user's prompts out of every other's cache.
    scope: Scope,
    sharing: Sharing,
    /// Watched by the calls that are running now.
    interrupt: Mutex<Interrupt>,
}

impl Device {
    /// Starts describing a device to open.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The best items for the request, each with the true reason for its place. Reflects every
    /// event recorded so far, whether or not maintenance has run.
    pub fn recommend(&self, request: &Request) -> Result<Vec<Recommendation>> {
        self.read(|state| {
            let (memory, crowd) = (&state.memory, state.crowd()?.map(Arc::as_ref));
            let ranker = Ranker::new(
                &state.catalog,
                state.experience()?,
                &memory.beliefs,
                crowd,
                memory.policy.clone(),
                crate::now(),
            );
            Ok(ranker.recommend(request)?)
        })
    }

    /// What is believed as of the last maintenance, strongest first.
    pub fn beliefs(&self) -> Result<Vec<Belief>> {
        self.read(|state| Ok(state.memory.beliefs.clone()))
    }

    /// Beliefs that are no longer held, in the order in which they ended.
    pub fn past_beliefs(&self) -> Result<Vec<Belief>> {
        self.read(|state| Ok(state.memory.past.clone()))
    }

    /// Every event, oldest first.
    pub fn events(&self) -> Result<Vec<Event>> {
        self.read(|state| Ok(state.history()?.events().to_vec()))
    }

    /// The catalogue in use.
    pub fn catalog(&self) -> Result<Arc<Catalog>> {
        self.read(|state| Ok(state.catalog.clone()))
    }

    /// Switches to another catalogue, such as an updated pack. Beliefs are formed again at the
    /// next maintenance; no event is lost, even one whose item is missing.
    pub fn set_catalog(&self, catalog: Arc<Catalog>) -> Result<()> {
        self.write(|state| {
            state.catalog = catalog;
            state.invalidate();
            Ok(())
        })
    }

    /// Stops any running maintenance promptly. What it has done so far is kept.
    pub fn interrupt(&self) {
        std::mem::take(&mut *self.interrupt.lock().unwrap_or_else(PoisonError::into_inner)).raise();
    }

    /// Interrupts maintenance and frees the store's lock, even while other threads hold this
    /// device. Later calls fail with [`Error::Closed`]. Dropping the device closes it too.
    pub fn close(&self) {
        self.interrupt();
        self.state.write().unwrap_or_else(PoisonError::into_inner).take();
        self.forget_prompts();
    }

    fn forget_prompts(&self) {
        if let Some(model) = &self.model {
            model.forget(&self.scope);
        }
    }

    fn read<T>(&self, look: impl FnOnce(&State) -> Result<T>) -> Result<T> {
        look(
            self.state
                .read()
                .unwrap_or_else(PoisonError::into_inner)
                .as_ref()
                .ok_or(Error::Closed)?,
        )
    }

    fn write<T>(&self, change: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        change(
            self.state
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .as_mut()
                .ok_or(Error::Closed)?,
        )
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.close();
    }
}
