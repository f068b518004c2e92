//! Turning events into beliefs, and beliefs into a profile.

use std::time::Duration;

use nearlore_core::lifecycle::{Operation, Operations, Planner, Progress, Schedule};
use nearlore_core::profile::Outline;
use nearlore_model::Control;

use super::read::Backlog;
use super::{Device, State};
use crate::planning::ModelPlanner;
use crate::store::Worded;
use crate::{Event, Planning, Result, Retention, Warning, Wording};

/// The share of a budget in which reading may start on a passage. The rest is for the beliefs.
const READING: f64 = 0.8;

/// What one call to [`Device::maintain`] did.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Maintenance {
    /// How often each operation ran.
    pub operations: Operations,
    /// Events that are left for the next call.
    pub pending: usize,
    /// Messages that the language model read.
    pub read: usize,
    /// Messages that it has [yet to read](Device::unread).
    pub unread: usize,
    /// Whether all was done that could be. Events may still be pending, if the planner is waiting
    /// for more.
    pub finished: bool,
    /// Events that were past [keeping](Retention), and were replaced by summaries.
    pub folded: usize,
    /// What became of the profile.
    pub wording: Wording,
    /// Any other work that a model failed at.
    pub warnings: Vec<Warning>,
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
    /// Has the model read what the user has said, newest first, and updates the beliefs and the
    /// ranker from new events. Then summarises events that are past keeping, has the model word
    /// the profile if the strongest beliefs have changed, and embeds new texts.
    ///
    /// Stops when `budget` is spent or [`Self::interrupt`] is called, and goes on from there next
    /// time. A model that fails is reported in the result, and is no error.
    pub fn maintain(&self, budget: Duration) -> Result<Maintenance> {
        self.maintain_with_progress(budget, &|_, _| {})
    }

    /// The same, now and then telling `report` how many of how many pending events are done.
    /// Nothing is locked meanwhile, so it may call this device.
    pub fn maintain_with_progress(
        &self,
        budget: Duration,
        report: &dyn Fn(usize, usize),
    ) -> Result<Maintenance> {
        let (control, mut warnings) = (self.control(budget), Vec::new());
        let starts = Duration::try_from_secs_f64(budget.as_secs_f64() * READING).unwrap_or(budget);
        let backlog =
            self.read_backlog(&control.clone().within(starts), &control, &mut warnings)?;
        let is_read = !backlog.is_left && warnings.is_empty();
        let (mut progress, mut caught_up) =
            self.learn(&control, &backlog, report, &mut warnings)?;
        if self.embed_items(&control, &mut warnings)? {
            (progress, caught_up) = self.learn(&control, &backlog, report, &mut warnings)?;
        }
        // Summarising words that are still to be read would lose what they state.
        let folded = if caught_up && is_read { self.summarise_expired()? } else { 0 };
        let mut operations = progress.operations;
        let wording = if caught_up && !backlog.is_left && !progress.keeps_profile {
            self.resynthesise(&control, &mut operations)?
        } else {
            Wording::Postponed
        };
        self.embed_events(&control, &mut warnings)?;
        let finished = caught_up && !backlog.is_left && control.check().is_ok();
        let pending =
            if caught_up && self.planning == Planning::Rules { 0 } else { self.pending()? };
        let (read, unread) = (backlog.read, self.unread()?);
        Ok(Maintenance { operations, pending, read, unread, finished, folded, wording, warnings })
    }

    /// How many events maintenance has yet to take in.
    pub fn pending(&self) -> Result<usize> {
        self.read(|state| Ok(state.memory().pending(&state.catalog, state.history()?)))
    }

    /// How many of those are actions, which unlike words do not reach the beliefs until then.
    pub fn pending_actions(&self) -> Result<usize> {
        self.read(|state| {
            let history = state.history()?;
            let pending = state.memory().pending(&state.catalog, history);
            Ok(history.events().iter().rev().take(pending).filter_map(Event::item).count())
        })
    }

    /// The profile: in the model's words if those still fit the beliefs, and in plain ones if not.
    pub fn profile(&self) -> Result<Profile> {
        self.read(State::profile)
    }

    /// Takes in pending events, and says whether it got through all that the planner would take.
    fn learn(
        &self,
        control: &Control,
        backlog: &Backlog,
        report: &dyn Fn(usize, usize),
        warnings: &mut Vec<Warning>,
    ) -> Result<(Progress, bool)> {
        let (generation, catalog, history, peers, mut memory) = self.read(|state| {
            let (history, peers) = (state.history()?.clone(), state.peers()?.cloned());
            Ok((state.generation, state.catalog.clone(), history, peers, state.memory().clone()))
        })?;
        let mut schedule = match self.planning {
            Planning::Interval(events) => Schedule(events),
            _ => Schedule::BY_RULE,
        };
        let model = self.model.as_deref().filter(|_| self.planning == Planning::Model);
        let mut by_model = model.map(|model| ModelPlanner::new(model, &self.scope, control));
        let planner: &mut dyn Planner = by_model.as_mut().map_or(&mut schedule, |planner| planner);

        let before = memory.checkpoint;
        let (pending, batch, mut batches) =
            (memory.pending(&catalog, &history), planner.batch().get(), 0);
        let progress = memory.catch_up(&catalog, &history, peers.as_deref(), planner, || {
            if batches % 64 == 0 {
                report(batches * batch, pending);
            }
            batches += 1;
            control.check().is_ok()
        });
        let left = history.events().len() - memory.checkpoint.events;
        report(pending.saturating_sub(left), pending);
        let caught_up = left < batch;
        warnings.extend(by_model.and_then(|planner| planner.failure).map(Warning::Planner));
        // A replay that had no time at all would only throw the old beliefs away.
        // So would a part of one, while reading is about to start it again.
        let is_worth_keeping =
            caught_up || memory.checkpoint.events > 0 && !(backlog.is_left && before.events == 0);
        let progressed = memory.checkpoint != before && is_worth_keeping;
        let stands =
            !progressed || self.commit(generation, |state| state.set_memory(memory, |_| Ok(())))?;
        Ok((progress, caught_up && stands))
    }

    /// Replaces the events that are past keeping with summaries, and says how many went.
    fn summarise_expired(&self) -> Result<usize> {
        if self.retention == Retention::Forever {
            return Ok(0);
        }
        let count = self.write(|state| {
            let history = state.history()?;
            let (expired, least) = history.expired(self.retention, state.now());
            let summarised =
                state.memory().summarise_oldest(&state.catalog, history, expired, least);
            let Some((kept, count)) = summarised else { return Ok(0) };
            state.keep_only(kept, state.store.local_items()?, None).map(|()| count)
        })?;
        if count > 0 {
            self.drop_caches();
        }
        Ok(count)
    }

    fn resynthesise(&self, control: &Control, operations: &mut Operations) -> Result<Wording> {
        let (generation, catalog, outline, worded) = self.read(|state| {
            let outline = Outline::of(&state.heard()?.beliefs);
            Ok((state.generation, state.catalog.clone(), outline, state.store.get::<Worded>()?))
        })?;
        let model = self.model.as_deref();
        let is_done = |worded: Worded| {
            worded.outline == outline.digest()
                && model.is_none_or(|model| worded.model.as_deref() == Some(model.name()))
        };
        if outline.is_empty() || worded.is_some_and(is_done) {
            return Ok(Wording::Unchanged);
        }
        let (wording, text) = Wording::attempt(model, &self.scope, &outline, &catalog, control);
        let model = model.map(|model| model.name().to_owned());
        let worded = (!wording.is_worth_repeating()).then(|| Worded {
            outline: outline.digest(),
            model,
            text,
        });
        let committed = self.commit(generation, |state| {
            let Some(worded) = &worded else { return Ok(()) };
            let mut memory = state.memory().clone();
            state.history()?.events().last().inspect(|last| memory.log_resynthesis(last));
            operations.add(Operation::Resynthesise);
            state.set_memory(memory, |writer| writer.put(worded))
        })?;
        Ok(if committed { wording } else { Wording::Postponed })
    }
}

impl State {
    pub(super) fn profile(&self) -> Result<Profile> {
        let outline = Outline::of(&self.heard()?.beliefs);
        let worded = self.store.get::<Worded>()?;
        let worded =
            worded.filter(|worded| worded.outline == outline.digest() && worded.text.is_some());
        let (text, model) = worded.map(|worded| (worded.text, worded.model)).unwrap_or_default();
        Ok(Profile { text: outline.narrative(text.as_deref()), model })
    }
}
