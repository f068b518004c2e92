//! Turning events into beliefs, and beliefs into a profile.

use std::sync::PoisonError;
use std::time::Duration;

use nearlore_core::lifecycle::Operations;
use nearlore_core::profile::Outline;
use nearlore_model::Control;

use super::{Device, State};
use crate::store::Worded;
use crate::{Result, Wording, wording};

/// What one call to [`Device::maintain`] did.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Maintenance {
    /// How often each operation ran.
    pub operations: Operations,
    /// Events that are left for the next call.
    pub pending: usize,
    /// What became of the profile.
    pub wording: Wording,
}

/// A short narrative of the strongest beliefs.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// The narrative. It always agrees with the current beliefs.
    pub text: String,
    /// The model that worded it, or `None` for the plain wording.
    pub model: Option<String>,
}

impl Device {
    /// Updates the beliefs and the ranker from new events, then has the model word the profile
    /// if the strongest beliefs have changed.
    ///
    /// Stops when `budget` is spent or [`Self::interrupt`] is called, and goes on from there next
    /// time. A model that fails is reported in the result, and is no error.
    pub fn maintain(&self, budget: Duration) -> Result<Maintenance> {
        let interrupt = self.interrupt.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let control = Control::default().within(budget).interrupted_by(interrupt);
        let (generation, catalog, history, crowd, mut memory, worded) = self.read(|state| {
            let worded: Option<Worded> = state.store.get()?;
            Ok((
                state.generation,
                state.catalog.clone(),
                state.history()?.clone(),
                state.crowd()?.cloned(),
                state.memory.clone(),
                worded,
            ))
        })?;
        // Commits `change` unless an erasure has come between.
        let commit = |change: &mut dyn FnMut(&mut State) -> Result<()>| {
            self.write(|state| {
                if state.generation == generation {
                    change(state).map(|()| true)
                } else {
                    Ok(false)
                }
            })
        };

        let before = memory.checkpoint;
        let mut operations =
            memory.catch_up(&catalog, &history, crowd.as_deref(), || control.check().is_ok());
        let pending = history.events().len() - memory.checkpoint.events;
        // A replay that had no time at all would only throw the old beliefs away.
        let progressed =
            memory.checkpoint != before && (memory.checkpoint.events > 0 || pending == 0);
        let current = !progressed
            || commit(&mut |state| {
                state.store.write(|writer| writer.put(&memory))?;
                state.memory = memory.clone();
                Ok(())
            })?;

        let outline = Outline::of(&memory.beliefs);
        let model = self.model.as_deref();
        let is_done = |worded: Worded| {
            worded.outline == outline.digest()
                && model.is_none_or(|model| worded.model.as_deref() == Some(model.name()))
        };
        let wording = if !current || pending > 0 {
            Wording::Postponed
        } else if outline.is_empty() || worded.is_some_and(is_done) {
            Wording::Unchanged
        } else {
            let (wording, worded) =
                wording::attempt(model, &self.scope, &outline, &catalog, &control);
            match worded {
                Some(worded)
                    if commit(&mut |state| state.store.write(|writer| writer.put(&worded)))? =>
                {
                    operations.resynthesised = 1;
                    wording
                }
                Some(_) => Wording::Postponed,
                None => wording,
            }
        };
        if self.read(|state| Ok(state.generation))? != generation {
            // The model may have cached a prompt about what was erased while it ran.
            self.forget_prompts();
        }
        Ok(Maintenance { operations, pending, wording })
    }

    /// How many events the beliefs do not reflect yet.
    pub fn pending(&self) -> Result<usize> {
        self.read(|state| Ok(state.memory.pending(&state.catalog, state.history()?)))
    }

    /// The profile: in the model's words if those still fit the beliefs, and in plain ones if not.
    pub fn profile(&self) -> Result<Profile> {
        self.read(|state| {
            let outline = Outline::of(&state.memory.beliefs);
            Ok(match state.store.get()? {
                Some(Worded { outline: about, model, text: Some(text) })
                    if about == outline.digest() =>
                {
                    Profile { text, model }
                }
                _ => Profile { text: outline.plain(), model: None },
            })
        })
    }
}
