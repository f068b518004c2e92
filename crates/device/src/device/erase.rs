//! Erasing events, and all that followed from them. A preview and an erasure make the same plan.
//!
//! A token is the digest of that plan, so an unrelated event between the two does not void the
//! preview.

use std::collections::HashSet;
use std::ops::Range;

use nearlore_core::lifecycle::erasure::{BeliefChange, Remainder};
use nearlore_core::lifecycle::{Memory, Schedule};
use nearlore_core::{Basis, BeliefId, Claim, Content, Event, EventId, History};
use nearlore_core::{ItemId, Project, TaskId, Timestamp, TrustedTime};
use nearlore_protocol::codec;
use nearlore_speech::drop_borrowed_words;

use super::personal::Personal;
use super::{Device, State};
use crate::store::{
    Domains, Embedded, Erased, Ledger, OpenAttempts, Record, Reported, Settings, StoredSnapshot,
    VectorKey,
};
use crate::{Error, InvalidInput, Item, Result};

/// The records that owe nothing to any event's content. An erasure drops every other.
const UNTOUCHED: &[&str] = &[
    Domains::NAME,
    Embedded::NAME,
    Ledger::NAME,
    Settings::NAME,
    StoredSnapshot::NAME,
    TrustedTime::NAME,
];
/// How many of its events a preview shows.
const SAMPLES: usize = 10;

/// Which events to erase.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Erasure {
    /// All of them. This is a fresh start: unlike after the others, importing the same events again
    /// brings them back.
    Everything,
    /// The one with this id.
    Event(EventId),
    /// Those about this item, also if a history names it by an id of its own.
    Item(ItemId),
    /// Only those by which the user hid, disliked or poorly rated this item.
    Hiding(ItemId),
    /// Those of this task.
    Task(TaskId),
    /// Those of this project. An allergy or an intolerance that they stated stays.
    Project(Project),
    /// Those with these whole words, in any case, accent or number, in what was said, in their
    /// project's name or in their item's title, tags or attributes, and those whose item has this
    /// id. "Ann" does not match "planning". What a message stated about something else stays.
    Matching(String),
    /// What the user said about this belief's subject and, if the belief rests on actions or they
    /// would form it again, the actions on items with that subject. What a message stated about
    /// something else stays, and so does what came after a past belief. To keep the events and only disown the belief,
    /// [correct](Device::correct) it.
    Belief(BeliefId),
    /// Those from the start of this range up to, but not at, its end.
    Between(Range<Timestamp>),
}

/// What an erasure would do, or did.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct ErasureReport {
    /// The events that go, oldest first.
    pub events: Vec<EventId>,
    /// Up to ten of them, from the oldest to the newest.
    pub samples: Vec<Event>,
    /// Every belief that ends, changes or appears. Protections that end come first.
    pub changes: Vec<BeliefChange>,
    /// What stays as a summary: claims about something else in an erased message, and summaries
    /// that stand for events both inside and outside a range.
    pub kept: Vec<Claim>,
    /// The items that can be recommended again: disliked or hidden ones, and those that retention
    /// remembered as finished.
    pub unblocked: Vec<ItemId>,
    /// Identifies all this, for [`Device::forget_as_previewed`].
    pub token: String,
}

/// An erasure that has been worked out, and has changed nothing yet.
pub(super) struct Plan {
    pub report: ErasureReport,
    remainder: Remainder,
    personal: Personal,
    memory: Memory,
    vectors: Vec<VectorKey>,
}

impl Device {
    /// Erases events, and says how many. [`Self::preview_forget`] says beforehand what will go.
    ///
    /// The store is written anew from the remaining events, so nothing of the erased ones stays in
    /// beliefs, their history, the log, the profile, learned weights, the outbox, the models'
    /// caches or the file's bytes. A digest of each id stays, so that a retry or another device
    /// cannot bring it back. What was already shared cannot be recalled, and the ledger stays.
    pub fn forget(&self, erasure: &Erasure) -> Result<usize> {
        Ok(self.erase(erasure, None)?.events.len())
    }

    /// What [`Self::forget`] would do. It changes nothing.
    pub fn preview_forget(&self, erasure: &Erasure) -> Result<ErasureReport> {
        self.read(|state| Ok(state.plan(erasure)?.report))
    }

    /// Erases exactly what the preview with this `token` listed. If the memory has since changed so
    /// that the preview is no longer true, it erases nothing and fails with [`Error::StalePreview`].
    pub fn forget_as_previewed(&self, erasure: &Erasure, token: &str) -> Result<ErasureReport> {
        self.erase(erasure, Some(token))
    }

    pub(crate) fn erase(&self, erasure: &Erasure, token: Option<&str>) -> Result<ErasureReport> {
        let report = self.write(|state| {
            let plan = state.plan(erasure)?;
            plan.report.check(token)?;
            // No event holds an unfinished attempt's words, so no plan would find them.
            let has_attempts =
                !state.attempts.is_empty() || state.store.get::<OpenAttempts>()?.is_some();
            let is_idle = plan.report.events.is_empty() && !has_attempts;
            let mut marks = state.erased()?.clone();
            marks.0.extend(plan.report.events.iter().map(|id| (Erased::mark(id), true)));
            if *erasure == Erasure::Everything {
                marks.0.values_mut().for_each(|refuse| *refuse = false);
            } else if is_idle && plan.remainder.folded == *state.folded()? {
                // A damaged copy can hold what this store does not.
                return state.store.discard_set_aside().map(|()| plan.report);
            }
            state.carry_out(plan, marks)
        })?;
        self.drop_caches();
        Ok(report)
    }
}

impl ErasureReport {
    /// Refuses a token that came from another report.
    pub(super) fn check(&self, token: Option<&str>) -> Result<()> {
        token.is_none_or(|token| token == self.token).then_some(()).ok_or(Error::StalePreview)
    }

    /// Sets the token. It leaves out strengths, which any new action moves a little.
    pub(super) fn sealed(mut self) -> Self {
        let wording = |claim: &Option<Claim>| claim.as_ref().map(Claim::statement);
        let changes = self.changes.iter().map(|it| [wording(&it.before), wording(&it.after)]);
        let changes = changes.filter(|[before, after]| before != after).flatten();
        let words: Vec<String> = changes.map(Option::unwrap_or_default).collect();
        let parts = [
            codec::digest::<16>(self.events.iter().map(EventId::as_str)),
            codec::digest(words),
            codec::digest(self.kept.iter().map(Claim::statement)),
            codec::digest(self.unblocked.iter().map(ItemId::as_str)),
        ];
        self.token = hex::encode(codec::digest::<8>(parts));
        self
    }
}

impl State {
    fn plan(&self, erasure: &Erasure) -> Result<Plan> {
        let (catalog, memory) = (&*self.catalog, self.caught_up()?);
        let (mut left, local) = (self.remainder()?, self.store.local_items()?);
        let mut straddling = Vec::new();
        match erasure {
            Erasure::Everything => left = Remainder::default(),
            Erasure::Event(id) => left.events.retain(|event| event.id != *id),
            Erasure::Item(id) => left.erase_item(catalog, id),
            Erasure::Hiding(id) => left.unhide(catalog, self.experience()?, id),
            Erasure::Task(id) => {
                left.events.retain(|event| event.task().is_none_or(|(task, _)| task != id))
            }
            Erasure::Project(project) => memory.erase_project(catalog, project, &mut left),
            Erasure::Between(range) if range.is_empty() => return Err(InvalidInput::Range.into()),
            Erasure::Between(range) => straddling = left.erase_between(range),
            Erasure::Matching(text) => {
                InvalidInput::check_text("the text to match", text, Content::MAX_TEXT_BYTES)?;
                memory.erase_matching(catalog, text, &mut left);
            }
            Erasure::Belief(id) => {
                let belief = self.belief(*id)?;
                let claim = &belief.claim;
                let is_cited = |it: &Event| it.item().is_some() && belief.evidence.contains(&it.id);
                let rests_on_actions =
                    claim.basis == Basis::Observed || left.events.iter().any(is_cited);
                if claim.is_rule() || !rests_on_actions {
                    let mut left = left.clone();
                    memory.erase_evidence(catalog, belief, false, &mut left);
                    let plan = self.plan_keeping(&memory, left, Vec::new(), local.clone())?;
                    let holds_again = belief.ended.is_some() && memory.agrees_with(claim);
                    if claim.is_rule() || holds_again || !plan.memory.agrees_with(claim) {
                        return Ok(plan);
                    }
                }
                memory.erase_evidence(catalog, belief, true, &mut left);
            }
        }
        let mut plan = self.plan_keeping(&memory, left, Vec::new(), local)?;
        plan.report.kept.extend(straddling);
        Ok(Plan { report: plan.report.sealed(), ..plan })
    }

    /// All that is stored, for an erasure to take from.
    pub(super) fn remainder(&self) -> Result<Remainder> {
        Ok(Remainder { events: self.history()?.events().to_vec(), folded: self.folded()?.clone() })
    }

    /// The memory as maintenance would leave it, so that no change that is merely pending is put
    /// down to an erasure.
    pub(super) fn caught_up(&self) -> Result<Memory> {
        let (mut memory, mut savepoints) = (self.furthest()?.0.clone(), self.savepoints.clone());
        let (catalog, history, mut schedule) = (&self.catalog, self.history()?, Schedule::BY_RULE);
        memory.catch_up_from(&mut savepoints, catalog, history, None, &mut schedule, || true);
        Ok(memory)
    }

    /// The plan that leaves `remainder` of this state, whose memory is `before`, and adds the
    /// `arriving` events. Of the `local` items, it keeps those that an event still names.
    pub(super) fn plan_keeping(
        &self,
        before: &Memory,
        mut remainder: Remainder,
        arriving: Vec<Event>,
        mut local: Vec<Item>,
    ) -> Result<Plan> {
        let (old, events) = (self.history()?.events(), &mut remainder.events);
        let missing_from = |events: &[Event]| -> Vec<&Event> {
            let kept: HashSet<&EventId> = events.iter().map(|event| &event.id).collect();
            old.iter().filter(|event| !kept.contains(&event.id)).collect()
        };
        let known: HashSet<&EventId> = old.iter().map(|event| &event.id).collect();
        let summaries = events.iter().filter(|event| !known.contains(&event.id));
        let kept = summaries.flat_map(Event::claims).cloned().collect();
        events.extend(arriving);
        let mut erased = missing_from(events);
        if !erased.is_empty() {
            drop_borrowed_words(events, &erased);
            erased = missing_from(events);
        }

        let named: HashSet<&ItemId> = events.iter().flat_map(Event::items).collect();
        local.retain(|item| named.contains(&item.id));
        let embedder = self.store.local_embedder()?;
        let personal = Personal::derive(&self.store, &self.shipped, local, embedder.as_deref())?;
        let (history, peers) = (History::new(events.clone()), self.peers_for(&personal.catalog)?);
        let memory = Memory::of(&personal.catalog, &history, peers.as_deref());
        let vectors = self.vectors_to_keep(&personal.catalog, &history)?;

        let (after, experience) = ((&history, &memory), self.experience()?);
        let mut unblocked = remainder.unblocked(&self.catalog, after, experience, self.folded()?);
        // The user's own items go with their last event.
        unblocked.retain(|item| personal.catalog.item(item).is_some());

        let shown = erased.len().min(SAMPLES);
        let places = (0..shown).map(|at| at * (erased.len() - 1) / (shown - 1).max(1));
        let report = ErasureReport {
            events: erased.iter().map(|event| event.id.clone()).collect(),
            samples: places.map(|place| erased[place].clone()).collect(),
            changes: if erased.is_empty() { Vec::new() } else { before.changes_in(&memory) },
            kept,
            unblocked,
            token: String::new(),
        };
        Ok(Plan { report: report.sealed(), remainder, personal, memory, vectors })
    }

    /// Writes the store anew as planned, without any record that events could have shaped.
    pub(super) fn carry_out(&mut self, plan: Plan, marks: Erased) -> Result<ErasureReport> {
        let Plan { report, remainder, personal, memory, vectors } = plan;
        let mut reported: Reported = self.store.get_or_default()?;
        reported.keep_those_of(&remainder.events, &personal.catalog);
        self.store.discard_set_aside()?;
        self.store.rewrite(
            |name| UNTOUCHED.contains(&name),
            &vectors,
            |writer| {
                writer.append(remainder.events)?;
                personal.write(writer)?;
                writer.put(&remainder.folded)?;
                writer.put(&memory)?;
                writer.put(&reported)?;
                writer.put(&marks)
            },
        )?;
        self.attempts.clear();
        self.rewritten(personal.catalog, memory);
        Ok(report)
    }
}
