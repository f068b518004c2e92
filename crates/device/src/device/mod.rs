//! The facade. Each file here adds one group of calls to [`Device`].

mod act;
mod browse;
mod builder;
mod context;
mod converse;
mod correct;
mod embed;
mod erase;
mod event_index;
mod explain;
mod integrity;
mod linking;
mod maintain;
mod merge;
mod messages;
mod personal;
mod read;
mod recall;
mod recommend;
mod record;
mod share;
mod snapshots;
mod state;
mod stated;
mod task;

use std::sync::Arc;
use std::time::Duration;

use nearlore_agent::tracker::Tracker;
use nearlore_core::{Belief, Event, Project};
use nearlore_model::{Control, Interrupt, LanguageModel, Scope};
use nearlore_speech::Interpreter;
use parking_lot::{Mutex, RwLock};

pub use self::act::{Outcome, Stepped};
pub use self::builder::Builder;
pub use self::context::Context;
pub use self::converse::Heard;
pub use self::erase::{Erasure, ErasureReport};
pub use self::integrity::{IntegrityReport, Recovery};
pub use self::linking::Linking;
pub use self::maintain::{Maintenance, Profile};
pub use self::merge::Merged;
pub use self::recall::{Inquiry, Recalled, Recollection};
pub use self::recommend::Reranked;
pub use self::record::Recorded;
pub use self::share::{Consent, Knowledge, Outlook, Sharing, Synced};
use self::state::State;
pub use self::task::Observed;
use crate::{Catalog, Error, Planning, Reader, Result, Retention};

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
    interpreter: Interpreter,
    reader: Reader,
    tracker: Option<Arc<Tracker>>,
    planning: Planning,
    retention: Retention,
    consent: Mutex<Consent>,
    /// Watched by the calls that are running now.
    interrupt: Mutex<Interrupt>,
}

impl Device {
    /// Starts describing a device to open.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// What is believed outside any project, strongest first. What the user said counts at once,
    /// and what they did as of the last maintenance.
    pub fn beliefs(&self) -> Result<Vec<Belief>> {
        self.beliefs_in(None)
    }

    /// The same as a request within `project` sees it: that project's beliefs, and the general ones
    /// that it has not replaced.
    pub fn beliefs_in(&self, project: Option<&Project>) -> Result<Vec<Belief>> {
        self.read(|state| state.beliefs_in(project))
    }

    /// Beliefs outside any project that are no longer held, in the order in which they ended.
    pub fn past_beliefs(&self) -> Result<Vec<Belief>> {
        self.past_beliefs_in(None)
    }

    /// The same with those of `project`.
    pub fn past_beliefs_in(&self, project: Option<&Project>) -> Result<Vec<Belief>> {
        self.read(|state| Ok(state.heard()?.past_in(project)))
    }

    /// The current beliefs and the past ones, of the general memory and of every project.
    pub fn all_beliefs(&self) -> Result<(Vec<Belief>, Vec<Belief>)> {
        self.read(|state| state.heard().map(|it| (it.beliefs.clone(), it.past.clone())))
    }

    /// Every event, oldest first.
    pub fn events(&self) -> Result<Vec<Event>> {
        self.read(|state| Ok(state.history()?.events().to_vec()))
    }

    /// Whether there are no events.
    pub fn is_empty(&self) -> Result<bool> {
        self.read(|state| state.store.is_empty())
    }

    /// The catalogue in use: the app's, with any items that only this user has.
    pub fn catalog(&self) -> Result<Arc<Catalog>> {
        self.read(|state| Ok(state.catalog.clone()))
    }

    /// Switches to another catalogue, such as an updated pack. Beliefs are formed again at the
    /// next maintenance; no event is lost, even one whose item is missing.
    pub fn set_catalog(&self, catalog: Arc<Catalog>) -> Result<()> {
        self.write(|state| state.set_shipped(catalog))
    }

    /// Stops any running maintenance or rerank promptly. What it has done so far is kept.
    pub fn interrupt(&self) {
        std::mem::take(&mut *self.interrupt.lock()).raise();
    }

    /// Interrupts the language model and frees its memory and threads, as when a phone runs low.
    /// The next call that needs it loads it again.
    pub fn unload_model(&self) {
        self.interrupt();
        self.interpreter.forget();
        self.model.iter().for_each(|model| model.unload());
    }

    /// Interrupts maintenance and frees the store's lock, even while other threads hold this
    /// device. Later calls fail with [`Error::Closed`]. Dropping the device closes it too.
    pub fn close(&self) {
        self.interrupt();
        self.state.write().take();
        self.drop_caches();
    }

    pub(crate) fn has_tracker(&self) -> bool {
        self.tracker.is_some()
    }

    /// The limits of a call that may run a model.
    fn control(&self, budget: Duration) -> Control {
        let interrupt = self.interrupt.lock().clone();
        Control::default().within(budget).interrupted_by(interrupt)
    }

    /// Makes a change that was worked out from the state at `generation`, unless an erasure has
    /// come between. Says whether it did.
    fn commit(
        &self,
        generation: u64,
        change: impl FnOnce(&mut State) -> Result<()>,
    ) -> Result<bool> {
        let committed = self.write(|state| {
            if state.generation == generation { change(state).map(|()| true) } else { Ok(false) }
        })?;
        if !committed {
            // The work may have cached something of what was erased while it ran.
            self.drop_caches();
        }
        Ok(committed)
    }

    fn drop_caches(&self) {
        self.interpreter.forget();
        if let Some(model) = &self.model {
            model.forget(&self.scope);
        }
    }

    fn read<T>(&self, look: impl FnOnce(&State) -> Result<T>) -> Result<T> {
        let state = self.state.read();
        if state.as_ref().is_some_and(State::has_failed) {
            drop(state);
            return self.write(|state| look(state));
        }
        let open = state.as_ref().ok_or(Error::Closed)?;
        let result = look(open).inspect_err(|error| open.note(error));
        drop(state);
        result.map_err(|error| self.after_damage(error))
    }

    /// After a failure of the disk, such as its being full, the next call opens the store again.
    fn write<T>(&self, change: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let mut state = self.state.write();
        let open = state.as_mut().ok_or(Error::Closed)?;
        open.recover()?;
        let result = change(open).inspect_err(|error| open.note(error));
        drop(state);
        result.map_err(|error| self.after_damage(error))
    }

    /// Damage is dealt with at once, so that the error can say where the store was set aside.
    fn after_damage(&self, error: Error) -> Error {
        let Error::Damaged { .. } = error else { return error };
        self.state.write().as_mut().and_then(|state| state.recover().err()).unwrap_or(error)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.close();
    }
}
