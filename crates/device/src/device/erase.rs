//! Erasing events, and all that followed from them.

use std::collections::HashSet;
use std::ops::Range;

use nearlore_core::lifecycle::{Memory, erase_matching};
use nearlore_core::{BeliefId, Content, Event, EventId, History, ItemId, TaskId, Timestamp};
use nearlore_protocol::Snapshot;
use nearlore_speech::drop_borrowed_words;

use super::personal::Personal;
use super::{Device, State};
use crate::store::{Domains, Embedded, Erased, Ledger, Record, Settings};
use crate::{InvalidInput, Item, Result};

/// The records that owe nothing to any event's content. An erasure drops every other.
const UNTOUCHED: &[&str] =
    &[Domains::NAME, Embedded::NAME, Ledger::NAME, Settings::NAME, Snapshot::NAME];

/// Which events to erase.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Erasure {
    /// All of them, and any damaged copies of the store that were set aside. This is a fresh
    /// start: unlike after the others, importing the same events again brings them back.
    Everything,
    /// The one with this id.
    Event(EventId),
    /// Those about this item.
    Item(ItemId),
    /// Those of this task.
    Task(TaskId),
    /// Those with these whole words, in any case, accent or number, in what was said or in their
    /// item's title or tags, and those whose item has this id. "Ann" does not match "planning". A
    /// hard rule about something else that was stated with it stays.
    Matching(String),
    /// Those that this belief rests on, and earlier beliefs about the same subject, until none
    /// would form again. Whatever else was stated with it stays. To keep the events and only
    /// disown the belief, [correct](Device::correct) it.
    Belief(BeliefId),
    /// Those from the start of this range up to, but not at, its end.
    Between(Range<Timestamp>),
}

impl Device {
    /// Erases events, and says how many.
    ///
    /// The store is written anew from the remaining events, so nothing of the erased ones stays in
    /// beliefs, their history, the log, the profile, learned weights, the outbox, the models'
    /// caches or the file's bytes. A digest of each id stays, so that a retry or another device
    /// cannot bring it back. What was already shared cannot be recalled, and the ledger stays.
    pub fn forget(&self, erasure: &Erasure) -> Result<usize> {
        let erased = self.write(|state| {
            let mut events = state.store.events()?;
            let before: Vec<EventId> = events.iter().map(|event| event.id.clone()).collect();
            state.select(erasure, &mut events)?;
            let kept: HashSet<&EventId> = events.iter().map(|event| &event.id).collect();
            let erased: Vec<&EventId> = before.iter().filter(|id| !kept.contains(id)).collect();

            let everything = *erasure == Erasure::Everything;
            let mut marks = state.erased()?.clone();
            marks.0.extend(erased.iter().map(|id| (Erased::mark(id), true)));
            if everything {
                marks.0.values_mut().for_each(|refuse| *refuse = false);
                state.store.discard_set_aside()?;
            }
            if everything || !erased.is_empty() {
                state.keep_only(events, state.store.local_items()?, Some(&marks))?;
            }
            Ok(erased.len())
        })?;
        self.drop_caches();
        Ok(erased)
    }
}

impl State {
    /// Writes the store anew with only these events, and the `local` items that they name. With
    /// `marks` it is an erasure, and drops every record that events could have shaped.
    pub(super) fn keep_only(
        &mut self,
        mut events: Vec<Event>,
        mut local: Vec<Item>,
        marks: Option<&Erased>,
    ) -> Result<()> {
        if marks.is_some() {
            drop_borrowed_words(&mut events);
        }
        let named: HashSet<&ItemId> = events.iter().flat_map(Event::items).collect();
        local.retain(|item| named.contains(&item.id));
        let embedder = self.store.local_embedder()?;
        let personal = Personal::derive(&self.store, &self.shipped, local, embedder.as_deref())?;
        let history = History::new(events.clone());
        let peers = self.peers_for(&personal.catalog)?;
        let memory = Memory::of(&personal.catalog, &history, peers.as_deref());
        let vectors = self.vectors_to_keep(&personal.catalog, &history)?;
        let keeps = |name: &str| marks.is_none() || UNTOUCHED.contains(&name);
        self.store.rewrite(keeps, &vectors, |writer| {
            writer.append(events)?;
            personal.write(writer)?;
            writer.put(&memory)?;
            marks.map_or(Ok(()), |marks| writer.put(marks))
        })?;
        self.rewritten(personal.catalog, memory);
        Ok(())
    }

    /// Takes what is to be erased out of `events`.
    fn select(&self, erasure: &Erasure, events: &mut Vec<Event>) -> Result<()> {
        match erasure {
            Erasure::Everything => events.clear(),
            Erasure::Event(id) => events.retain(|event| event.id != *id),
            Erasure::Item(id) => events.retain(|event| !event.items().contains(id)),
            Erasure::Task(id) => {
                events.retain(|event| event.task().is_none_or(|(task, _)| task != id))
            }
            Erasure::Between(range) if range.is_empty() => return Err(InvalidInput::Range.into()),
            Erasure::Between(range) => events.retain(|event| match event.content {
                Content::Summary { since, .. } => event.at < range.start || since >= range.end,
                _ => !range.contains(&event.at),
            }),
            Erasure::Matching(text) => {
                InvalidInput::check_text("the text to match", text, Content::MAX_TEXT_BYTES)?;
                erase_matching(&self.catalog, text, events);
            }
            Erasure::Belief(id) => {
                self.heard()?.erase_evidence(&self.catalog, &self.belief(*id)?.claim.key(), events);
            }
        }
        Ok(())
    }
}
