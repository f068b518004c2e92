//! Tracing a belief or a recommendation down to its events.

use nearlore_core::lifecycle::LogEntry;
use nearlore_core::rank::{Cause, CauseKind, Recommendation, Request};
use nearlore_core::{Belief, BeliefId, Event, EventId, ItemId};

use super::{Device, State};
use crate::{Error, Result};

/// Why something is, or was, believed.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct BeliefExplanation {
    /// The belief.
    pub belief: Belief,
    /// The events that it cites, oldest first.
    pub evidence: Vec<Event>,
    /// The logged operations on it, oldest first, which give its strength over time.
    pub log: Vec<LogEntry>,
    /// Other beliefs about the same subject that have ended, oldest first.
    pub earlier: Vec<Belief>,
}

/// Why an item scores as it does, or is not recommended.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ItemExplanation {
    /// The item as it would be recommended; `None` if something keeps it out.
    pub recommendation: Option<Recommendation>,
    /// Each part of its score, or else what keeps it out.
    pub grounds: Vec<Ground>,
}

/// A cause, and the user's events behind it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Ground {
    /// The cause.
    pub cause: Cause,
    /// Oldest first. Empty for an instruction, the model's opinion and shared knowledge.
    pub events: Vec<Event>,
}

impl Device {
    /// Explains a current or a past belief.
    pub fn explain_belief(&self, id: BeliefId) -> Result<BeliefExplanation> {
        self.read(|state| {
            let (memory, belief) = (state.heard()?, state.belief(id)?);
            let key = belief.claim.key();
            let about = |entry: &&LogEntry| entry.belief.is_some_and(|(about, _)| about == id);
            let same = |other: &&Belief| other.id != id && other.claim.key() == key;
            Ok(BeliefExplanation {
                belief: belief.clone(),
                evidence: state.events_with(&belief.evidence)?,
                log: memory.log.iter().filter(about).cloned().collect(),
                earlier: memory.past.iter().filter(same).cloned().collect(),
            })
        })
    }

    /// Explains an item's standing under `request`, whatever candidates and page that asks for.
    pub fn explain_item(&self, item: &ItemId, request: &Request) -> Result<ItemExplanation> {
        let request = request.first(1).among([item.clone()]);
        self.rank(&request, |state, ranker| {
            state.catalog.item(item).ok_or(Error::UnknownItem)?;
            let recommendation = ranker.recommend(&request)?.pop();
            let causes = recommendation.iter().flat_map(|found| found.causes.clone());
            let ground = |cause: Cause| {
                let events = match &cause.kind {
                    CauseKind::Event(id) => state.events_with(std::slice::from_ref(id))?,
                    CauseKind::Belief(id) => state.events_with(&state.belief(*id)?.evidence)?,
                    CauseKind::Item => state.events_where(|event| event.item() == Some(item))?,
                    _ => Vec::new(),
                };
                Ok(Ground { cause, events })
            };
            let grounds =
                causes.chain(ranker.bar(item, &request)).map(ground).collect::<Result<_>>()?;
            Ok(ItemExplanation { recommendation, grounds })
        })
    }

    /// The newest thousand operations, each with its cause, oldest first.
    pub fn log(&self) -> Result<Vec<LogEntry>> {
        self.read(|state| Ok(state.heard()?.log.iter().cloned().collect()))
    }
}

impl State {
    /// A current or a past belief.
    pub(super) fn belief(&self, id: BeliefId) -> Result<&Belief> {
        let memory = self.heard()?;
        let mut all = memory.beliefs.iter().chain(memory.past.iter().rev());
        all.find(|belief| belief.id == id).ok_or(Error::UnknownBelief)
    }

    fn events_with(&self, ids: &[EventId]) -> Result<Vec<Event>> {
        self.events_where(|event| ids.contains(&event.id))
    }

    fn events_where(&self, wanted: impl Fn(&Event) -> bool) -> Result<Vec<Event>> {
        Ok(self.history()?.events().iter().filter(|event| wanted(event)).cloned().collect())
    }
}
