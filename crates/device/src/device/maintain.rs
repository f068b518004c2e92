//! Turning events into beliefs, and beliefs into a profile.

mod fold;

use std::time::{Duration, Instant};

use nearlore_core::lifecycle::{Operation, Operations, Planner, Progress, Schedule};
use nearlore_core::profile::Outline;
use nearlore_model::Control;

use super::{Device, State};
use crate::planning::ModelPlanner;
use crate::store::Worded;
use crate::{Event, Planning, Project, Result, Warning, Wording};

/// The share of a budget in which reading may start on a passage. The rest is for the beliefs.
const READING: f64 = 0.8;
/// The share in which new words are embedded first. Embedding a large import is far quicker than
/// reading it, and is enough to recall it by meaning.
const EMBEDDING: f64 = 0.5;
/// A tenth of a budget is kept for storing what was learned. Of a short one, up to half is, to
/// make this much.
const STORING: Duration = Duration::from_millis(15);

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
    /// Events that were past [keeping](crate::Retention), and were replaced by summaries.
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
    /// Embeds new texts, has the model read what the user has said, and updates the beliefs and
    /// the ranker from new events. Then summarises events that are past keeping, and has the model
    /// word the profile if the strongest beliefs have changed. Of a backlog of messages, the newest
    /// few are read first, and the rest in the order in which they were said.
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
        let (started, control, mut warnings) = (Instant::now(), self.control(budget), Vec::new());
        let starts = share(&control, budget, READING);
        let learning = control.clone().within(budget - STORING.max(budget / 10).min(budget / 2));
        // A failure is reported below, where embedding goes on.
        self.embed_events(&share(&control, budget, EMBEDDING), &mut Vec::new())?;
        let backlog = self.read_backlog(&starts, &control, &mut warnings)?;
        let is_read = !backlog.is_left && warnings.is_empty();
        let learn = |warnings: &mut _| self.learn(&learning, report, warnings);
        let (mut progress, mut caught_up) = learn(&mut warnings)?;
        if self.embed_items(&control, &mut warnings)? {
            (progress, caught_up) = learn(&mut warnings)?;
        }
        // Summarising words that are still to be read would lose what they state.
        let mut folded = Some(0);
        if caught_up && is_read {
            folded = self.summarise_expired(&control, budget.saturating_sub(started.elapsed()))?;
        }
        if folded > Some(0) {
            caught_up = learn(&mut warnings)?.1;
        }
        let mut operations = progress.operations;
        let wording = if caught_up && !backlog.is_left && !progress.keeps_profile {
            self.resynthesise(&control, &mut operations)?
        } else {
            Wording::Postponed
        };
        self.embed_events(&learning, &mut warnings)?;
        let finished =
            caught_up && !backlog.is_left && folded.is_some() && learning.check().is_ok();
        let pending =
            if caught_up && self.planning == Planning::Rules { 0 } else { self.pending()? };
        let (read, unread, folded) = (backlog.read, self.unread()?, folded.unwrap_or(0));
        Ok(Maintenance { operations, pending, read, unread, finished, folded, wording, warnings })
    }

    /// How many events there are, and how many of them are about an item that the catalogue lacks.
    pub(crate) fn count_events(&self) -> Result<(usize, usize)> {
        self.read(|state| {
            let events = state.history()?.events();
            let items = events.iter().filter_map(Event::item);
            Ok((events.len(), items.filter(|item| state.catalog.item(item).is_none()).count()))
        })
    }

    pub(crate) fn has_embedder(&self) -> bool {
        self.interpreter.embedder().is_some()
    }

    /// How many events maintenance has yet to take in.
    pub fn pending(&self) -> Result<usize> {
        self.read(|state| Ok(state.furthest()?.1))
    }

    /// How many of those are actions, which unlike words do not reach the beliefs until then.
    pub fn pending_actions(&self) -> Result<usize> {
        self.read(|state| {
            let (history, (_, pending)) = (state.history()?, state.furthest()?);
            Ok(history.events().iter().rev().take(pending).filter_map(Event::item).count())
        })
    }

    /// The profile: in the model's words if those still fit the beliefs, and in plain ones if not.
    pub fn profile(&self) -> Result<Profile> {
        self.profile_in(None)
    }

    /// The same with the tastes and rules of `project`.
    pub fn profile_in(&self, project: Option<&Project>) -> Result<Profile> {
        self.read(|state| state.profile(project))
    }

    /// Takes in pending events, and says whether it got through all that the planner would take.
    fn learn(
        &self,
        control: &Control,
        report: &dyn Fn(usize, usize),
        warnings: &mut Vec<Warning>,
    ) -> Result<(Progress, bool)> {
        let (generation, catalog, history, peers, mut savepoints, mut memory, pending) = self
            .read(|state| {
                let (history, peers) = (state.shared_history()?.clone(), state.peers()?.cloned());
                let ((memory, pending), savepoints) = (state.furthest()?, state.savepoints.clone());
                Ok((
                    state.generation,
                    state.catalog.clone(),
                    history,
                    peers,
                    savepoints,
                    memory.clone(),
                    pending,
                ))
            })?;
        let mut schedule = match self.planning {
            Planning::Interval(events) => Schedule(events),
            _ => Schedule::BY_RULE,
        };
        let model = self.model.as_deref().filter(|_| self.planning == Planning::Model);
        let mut by_model = model.map(|model| ModelPlanner::new(model, &self.scope, control));
        let planner: &mut dyn Planner = by_model.as_mut().map_or(&mut schedule, |planner| planner);

        let (before, batch, mut batches) = (memory.checkpoint, planner.batch().get(), 0);
        let keep_going = || {
            if batches % 64 == 0 {
                report(batches * batch, pending);
            }
            batches += 1;
            control.check().is_ok()
        };
        let peers = peers.as_deref();
        let progress =
            memory.catch_up_from(&mut savepoints, &catalog, &history, peers, planner, keep_going);
        let left = history.events().len() - memory.checkpoint.events;
        // While this is held, recording has to copy the history.
        drop(history);
        report(pending.saturating_sub(left), pending);
        let caught_up = left < batch;
        warnings.extend(by_model.and_then(|planner| planner.failure).map(Warning::Planner));
        let progressed = memory.checkpoint != before && (caught_up || left < pending);
        let stands = !progressed
            || self.commit(generation, |state| {
                state.savepoints = savepoints;
                state.set_learned(memory, caught_up)
            })?;
        Ok((progress, caught_up && stands))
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

/// The same limits, but with only a share of `budget`, from now.
fn share(control: &Control, budget: Duration, share: f64) -> Control {
    let time = Duration::try_from_secs_f64(budget.as_secs_f64() * share);
    control.clone().within(time.unwrap_or(budget))
}

impl State {
    pub(super) fn profile(&self, project: Option<&Project>) -> Result<Profile> {
        let mut beliefs = self.beliefs_in(project)?;
        beliefs.iter_mut().for_each(|belief| belief.claim.project = None);
        let outline = Outline::of(&beliefs);
        let worded = self.store.get::<Worded>()?;
        let worded =
            worded.filter(|worded| worded.outline == outline.digest() && worded.text.is_some());
        let (text, model) = worded.map(|worded| (worded.text, worded.model)).unwrap_or_default();
        Ok(Profile { text: outline.narrative(text.as_deref()), model })
    }
}
