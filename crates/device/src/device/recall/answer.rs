//! Putting what was found in order: the current value first, and each belief beside its words.
//!
//! Messages give the order, and beliefs come with them, because the reader can be wrong and the
//! words cannot. A later message comes just before the one that it changes, unless the question
//! asks how things were before.

use std::collections::{HashMap, HashSet};

use nearlore_core::lifecycle::Memory;
use nearlore_core::{Basis, Belief, Ending, Event, EventId, History, Position, Timestamp};

/// How many findings lead the answer with one line each, before any has a second.
const LEADING: usize = 3;
/// A message of more bytes says more than the beliefs that were read from it.
const ONE_STATEMENT: usize = 200;
/// How many changes are followed from an old value to the current one.
const MOST_CHANGES: usize = 16;

/// An event that was found.
#[derive(Clone)]
pub(super) struct Found<'a> {
    pub event: &'a Event,
    /// Its passages that bear on the question, best first.
    pub passages: Vec<usize>,
    /// The time of a later message that seems to change what it says.
    pub revised: Option<Timestamp>,
}

/// One line of an answer.
pub(super) enum Line<'a> {
    Belief(&'a Belief),
    Event(Found<'a>, Option<Outdated<'a>>),
}

/// A belief that some words stated, and that has since ended.
#[derive(Clone, Copy)]
pub(super) struct Outdated<'a> {
    pub belief: &'a Belief,
    pub since: Timestamp,
    /// Whether the same words state something else that still holds.
    pub is_partial: bool,
}

/// Which of the user's words have been taken back.
pub(super) struct Endings<'a> {
    history: &'a History,
    by_event: HashMap<&'a EventId, Outdated<'a>>,
}

impl<'a> Endings<'a> {
    pub fn new(memory: &'a Memory, history: &'a History) -> Self {
        let current: HashSet<&EventId> =
            memory.beliefs.iter().flat_map(|it| &it.evidence).collect();
        let mut by_event = HashMap::new();
        for belief in memory.past.iter().filter(|it| it.claim.basis != Basis::Observed) {
            if let Some((since, Ending::Superseded | Ending::Contradicted)) = belief.ended {
                let outdated =
                    |id| (id, Outdated { belief, since, is_partial: current.contains(id) });
                by_event.extend(belief.evidence.iter().map(outdated));
            }
        }
        Self { history, by_event }
    }

    pub fn of(&self, event: &Event) -> Option<Outdated<'a>> {
        let outdated = *self.by_event.get(&event.id).filter(|_| event.item().is_none())?;
        // The rule that a denied allergy covered holds again.
        if outdated.is_partial && outdated.belief.claim.is_medical() {
            event.claims().iter().find(|claim| claim.is_medical())?;
        }
        let is_long = event.words().is_some_and(|words| words.len() > ONE_STATEMENT);
        Some(Outdated { is_partial: outdated.is_partial || is_long, ..outdated })
    }

    /// The message that took back all that this one states.
    fn successor(&self, event: &Event) -> Option<&'a Event> {
        let Outdated { belief, since, .. } = self.of(event).filter(|it| !it.is_partial)?;
        let (key, until) = (belief.claim.key(), Position { order: since, at: since });
        let events = self.history.events()[..self.history.count_until(until)].iter().rev();
        events.take_while(|it| it.at == since).find(|it| {
            it.id != event.id
                && it.words().is_some()
                && it.claims().iter().any(|claim| claim.key() == key)
        })
    }

    /// `found`, with the message that replaced each outdated one just before it.
    pub fn current_first(
        &self,
        found: Vec<Found<'a>>,
        is_seen: impl Fn(&Event) -> bool,
    ) -> Vec<Found<'a>> {
        let (mut ordered, mut seen) = (Vec::new(), HashSet::new());
        for old in &found {
            let later = std::iter::successors(self.successor(old.event), |it| self.successor(it));
            let newest = later.take(MOST_CHANGES).last().filter(|event| is_seen(event));
            let newest = newest.map(|event| {
                let known = found.iter().find(|it| it.event.id == event.id).cloned();
                known.unwrap_or(Found { event, passages: vec![0], revised: None })
            });
            ordered.extend(
                newest.into_iter().chain([old.clone()]).filter(|it| seen.insert(&it.event.id)),
            );
        }
        ordered
    }
}

/// The lines of an answer. Messages give the order, since a belief may have been misread from one.
/// Each comes after the `beliefs` that it states.
pub(super) fn merged<'a>(
    beliefs: &[&'a Belief],
    found: Vec<Found<'a>>,
    endings: &Endings<'a>,
) -> Vec<Line<'a>> {
    let mut left = beliefs.to_vec();
    let mut findings: Vec<Vec<Line>> = Vec::new();
    for found in found {
        let cites = |belief: &mut &Belief| belief.evidence.contains(&found.event.id);
        let stated = left.extract_if(.., |belief| found.event.item().is_none() && cites(belief));
        let mut lines: Vec<Line> = stated.map(Line::Belief).collect();
        let outdated = endings.of(found.event);
        lines.push(Line::Event(found, outdated));
        findings.push(lines);
    }
    // What the user set, or showed by their actions, has no message to be ranked by.
    let (read, firm): (Vec<_>, Vec<_>) = left.into_iter().partition(|it| it.claim.by_model);
    let alone = |beliefs: Vec<&'a Belief>| beliefs.into_iter().map(|it| vec![Line::Belief(it)]);
    let place = findings.len().min(LEADING);
    findings.splice(place..place, alone(read));
    let (first, later): (Vec<_>, Vec<_>) =
        firm.into_iter().partition(|it| it.claim.basis != Basis::Stated && !it.claim.is_rule());
    findings.splice(place..place, alone(later));
    findings.splice(..0, alone(first));

    let is_current = |lines: &&mut Vec<Line>| !matches!(lines.last(), Some(Line::Event(found, outdated)) if found.revised.is_some() || outdated.is_some_and(|it| !it.is_partial));
    let leading =
        findings.iter_mut().take(LEADING).take_while(is_current).map(|lines| lines.remove(0));
    let mut lines: Vec<Line> = leading.collect();
    lines.extend(findings.into_iter().flatten());
    lines
}
