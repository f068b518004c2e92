//! Finding the beliefs and events that bear on a question.

mod answer;
mod beliefs;
mod inquiry;
mod time;
mod wording;

use std::collections::HashSet;

use jiff::ToSpan;
use nearlore_core::{Belief, BeliefId, Event, EventId, InvalidInput, Timestamp};
use nearlore_recall::{Hit, Index, Intent, Question, estimate_tokens};

use self::answer::{Endings, Found, Line, merged};
pub use self::inquiry::Inquiry;
use self::time::days_of;
pub(super) use self::time::{Present, fix_relative_days, zone};
use self::wording::Wording;
use super::event_index::EventIndex;
use super::state::load;
use super::{Device, State};
use crate::{Result, Warning};

/// The longest question, in bytes, and the most events in an answer.
const MAX_QUESTION_BYTES: usize = 16 << 10;
const MAX_EVENTS: usize = 100;

/// What [`Device::recall`] found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Recalled {
    /// Best first, and the current value before an old one. Empty if nothing is relevant.
    pub memories: Vec<Recollection>,
    /// About how many tokens their texts take, erring on the high side.
    pub tokens: usize,
    /// Set if the embedder failed, and only words were matched.
    pub warning: Option<Warning>,
}

/// One belief or event, ready for a prompt.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recollection {
    /// A belief's statement, or an event behind its date. Of long words it has the passages that
    /// matter. Words that the user has since taken back are marked "(outdated)".
    pub text: String,
    /// The belief, if it is one.
    pub belief: Option<BeliefId>,
    /// The event. For a belief that the user stated, it is the newest event that says so.
    pub event: Option<EventId>,
    /// When it stopped being true, if it has.
    pub ended: Option<Timestamp>,
}

impl Device {
    /// The current beliefs and the events that bear on `question`, within `tokens`: by words in
    /// any script, and by meaning if there is an embedder.
    pub fn recall(&self, question: &str, tokens: usize) -> Result<Recalled> {
        self.recall_with(&Inquiry::new(question).tokens(tokens))
    }

    /// The same, at another time, in another time zone or within a project.
    pub fn recall_with(&self, inquiry: &Inquiry) -> Result<Recalled> {
        InvalidInput::check_text("a question", inquiry.text, MAX_QUESTION_BYTES)?;
        let text = &*nearlore_text::without_secrets(inquiry.text);
        let (now, held) = self.read(|state| Ok((state.now(), beliefs_seen(state, inquiry)?)))?;
        let present = Present::of(inquiry, now);
        let question = Question::new(text).at(present.at.0).zone(present.zone.clone());
        let texts = question.texts_to_embed();
        let (vectors, warning) =
            match self.interpreter.vectors(&Vec::from_iter(texts.iter().map(String::as_str))) {
                Ok(vectors) => (vectors, None),
                Err(error) => (Vec::new(), Some(Warning::Embedder(error.to_string()))),
            };
        let question = question.vectors(&vectors);
        let mut beliefs = beliefs::bearing_on(&question, text, &held, &self.interpreter);

        let memories = self.read(|state| {
            // One may have been erased while they were embedded.
            let memory = state.heard()?;
            beliefs.retain(|belief| memory.beliefs.contains(belief));
            let endings = Endings::new(memory, state.history()?);
            let mut found = self.events_by(state, inquiry, |index, is_seen| {
                index.search_among(&question, MAX_EVENTS, is_seen)
            })?;
            let lines = if matches!(question.intent(), Intent::Profile | Intent::Instructions) {
                found.retain(|it| {
                    it.revised.is_none() && endings.of(it.event).is_none_or(|it| it.is_partial)
                });
                beside(&beliefs, found, &endings)
            } else {
                if !question.asks_for_former() {
                    found = endings.current_first(found, |event| inquiry.sees(event));
                }
                merged(&beliefs, found, &endings)
            };
            let wording =
                Wording { question: &question, present: &present, catalog: &state.catalog };
            Ok(wording.within(&lines, inquiry.tokens))
        })?;
        let tokens = memories.iter().map(|memory| estimate_tokens(&memory.text)).sum();
        Ok(Recalled { memories, tokens, warning })
    }

    /// What is planned from the present day through so many `days` after it, soonest first: plans
    /// that are believed, and other messages that name such a day. The inquiry's text is not read.
    pub fn due(&self, inquiry: &Inquiry, days: u16) -> Result<Vec<Recollection>> {
        self.read(|state| {
            let present = Present::of(inquiry, state.now());
            let days = present.today..present.today.saturating_add((i32::from(days) + 1).days());
            let held = beliefs_seen(state, inquiry)?;
            let plans = held.iter().filter_map(|belief| Some((days_of(&belief.claim)?, belief)));
            let plans: Vec<_> =
                plans.filter(|(it, _)| it.start < days.end && days.start < it.end).collect();
            let cited: HashSet<&EventId> = plans.iter().flat_map(|(_, it)| &it.evidence).collect();

            let mut starts = Vec::new();
            let found = self.events_by(state, inquiry, |index, is_seen| {
                let hits;
                (starts, hits) =
                    index.planned(days.clone(), MAX_EVENTS, is_seen).into_iter().unzip();
                hits
            })?;
            let endings = Endings::new(state.heard()?, state.history()?);
            let said = starts.into_iter().zip(found).filter(|(_, it)| {
                !cited.contains(&it.event.id) && endings.of(it.event).is_none_or(|it| it.is_partial)
            });
            let believed = plans.iter().map(|(days, belief)| (days.start, Line::Belief(belief)));
            let mut lines: Vec<_> =
                believed.chain(said.map(|(day, it)| (day, Line::Event(it, None)))).collect();
            lines.sort_by_key(|(day, _)| *day);
            let lines: Vec<Line> = lines.into_iter().map(|(_, line)| line).collect();
            let wording = Wording {
                question: &Question::new(""),
                present: &present,
                catalog: &state.catalog,
            };
            Ok(wording.within(&lines, inquiry.tokens))
        })
    }

    /// The events that `search` finds in the index, among the entries that the inquiry can see.
    fn events_by<'a>(
        &self,
        state: &'a State,
        inquiry: &Inquiry,
        search: impl FnOnce(&Index, &dyn Fn(usize) -> bool) -> Vec<Hit>,
    ) -> Result<Vec<Found<'a>>> {
        let (history, embedder) = (state.history()?, self.interpreter.embedder().map(|it| it.id()));
        let EventIndex { index, places, .. } = load(&state.event_index, || {
            EventIndex::new(&state.store, &state.catalog, history, embedder)
        })?;
        let event = |position: usize| -> &'a Event { &history.events()[places[position]] };
        let hits = search(index, &|position| inquiry.sees(event(position)));
        let found = hits.into_iter().enumerate().map(|(rank, hit)| Found {
            event: event(hit.position),
            passages: [hit.passage].into_iter().chain(hit.second.filter(|_| rank == 0)).collect(),
            revised: hit.revised_by.map(|later| event(later).at),
        });
        Ok(found.collect())
    }
}

/// The current beliefs that an inquiry sees.
fn beliefs_seen(state: &State, inquiry: &Inquiry) -> Result<Vec<Belief>> {
    match inquiry.all_projects {
        true => Ok(state.heard()?.beliefs.clone()),
        false => state.beliefs_in(inquiry.project.as_ref()),
    }
}

/// The beliefs, then the messages from which none of them was read, and then the others.
fn beside<'a>(
    beliefs: &[&'a Belief],
    mut found: Vec<Found<'a>>,
    endings: &Endings<'a>,
) -> Vec<Line<'a>> {
    found.sort_by_key(|it| beliefs.iter().any(|belief| belief.evidence.contains(&it.event.id)));
    let beliefs = beliefs.iter().map(|belief| Line::Belief(belief));
    let marked = found.into_iter().map(|it| (endings.of(it.event), it));
    beliefs.chain(marked.map(|(outdated, it)| Line::Event(it, outdated))).collect()
}
