//! Erasing events, and all that followed from them.

use std::collections::HashSet;
use std::ops::Range;

use nearlore_core::lifecycle::Memory;
use nearlore_core::{
    Belief, BeliefId, Claim, Content, Event, EventId, History, ItemId, Key, ReadStatus, TaskId,
    Timestamp, normalize, stems,
};
use nearlore_protocol::Snapshot;
use nearlore_speech::with_plain_relations;

use super::personal::Personal;
use super::{Device, State};
use crate::store::{Domains, Embedded, Erased, Ledger, Record, Settings};
use crate::{Catalog, InvalidInput, Item, Result};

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
    /// Those with this text, in any case, in their words, or in their item's title or tags, or as
    /// their item's id. A hard rule about something else that was stated with it stays.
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
        let crowd = self.crowd_for(&personal.catalog)?;
        let memory = Memory::of(&personal.catalog, &history, crowd.as_deref());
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
                let (needle, words) = (fold(text), stems(text));
                let unrelated = |claim: &Claim| {
                    let statement = claim.statement();
                    !fold(&statement).contains(&needle)
                        && !stems(&statement).iter().any(|word| words.contains(word))
                };
                let matches = |event: &Event| mentions(&self.catalog, event, &needle);
                remove(events, matches, |claim| claim.is_rule() && unrelated(claim));
            }
            Erasure::Belief(id) => self.uproot(&self.belief(*id)?.claim.key(), events)?,
        }
        Ok(())
    }

    /// Takes out every event that a belief with this key rests on. A belief cites only its newest
    /// evidence, so older events may form it again, and this goes on until none does.
    fn uproot(&self, key: &Key, events: &mut Vec<Event>) -> Result<()> {
        let (mut memory, mut subjects) = (self.heard()?.clone(), Vec::new());
        loop {
            let about = memory
                .beliefs
                .iter()
                .chain(&memory.past)
                .filter(|belief| belief.claim.key() == *key);
            subjects.extend(about.clone().map(|belief| stems(belief.claim.subject.name())));
            let evidence: HashSet<&EventId> = about.flat_map(|belief| &belief.evidence).collect();
            let is_evidence = |event: &Event| {
                evidence.contains(&event.id)
                    || event.claims().iter().any(|claim| claim.key() == *key)
            };
            if !events.iter().any(is_evidence) {
                break;
            }
            remove(events, is_evidence, |claim| claim.key() != *key);
            memory = Memory::of(&self.catalog, &History::new(events.clone()), None);
        }
        // A reader could yet find the belief in other words that name its subject.
        for event in events {
            let Some(words) = event.words().map(stems) else { continue };
            if subjects.iter().any(|subject| subject.iter().all(|word| words.contains(word))) {
                event.status = ReadStatus::Final;
            }
        }
        Ok(())
    }
}

/// The reader sees earlier beliefs, so a claim can hold words from another event: the belief that
/// it ends, or the name behind "she" or "it". Drops those whose source is gone, and each digest of what
/// the reader saw.
fn drop_borrowed_words(events: &mut Vec<Event>) {
    events.sort_by_key(|event| event.at);
    let (mut stated, mut names) = (HashSet::new(), HashSet::new());
    events.retain_mut(|event| {
        let words = with_plain_relations(event.words().unwrap_or_default());
        let mut lost = HashSet::new();
        let mut stands = |claim: &Claim| {
            let subject = (claim.key(), normalize(claim.subject.name()));
            let is_borrowed = lost.contains(&subject.1) && !normalize(&words).contains(&subject.1);
            let is_named =
                |name: &str| claim.holder.is_named_in(&words) || names.contains(&normalize(name));
            let stands = match claim.holder.name() {
                _ if claim.ended => stated.contains(&subject),
                _ if is_borrowed => false,
                Some(name) if claim.by_model && !words.is_empty() => is_named(name),
                _ => true,
            };
            if stands {
                names.extend(claim.texts().map(normalize));
                stated.insert(subject);
            } else if claim.ended {
                lost.insert(subject.1);
            }
            stands
        };
        if let ReadStatus::Read { context, .. } | ReadStatus::Outdated { context, .. } =
            &mut event.status
        {
            *context = 0;
        }
        match &mut event.content {
            Content::Said { claims, .. } => claims.retain(stands),
            other => return other.claims().iter().all(&mut stands),
        }
        true
    });
}

/// Takes out the events that are `erased`, leaving a summary of each claim in their words that is
/// `spared`.
fn remove(
    events: &mut Vec<Event>,
    erased: impl Fn(&Event) -> bool,
    spared: impl Fn(&Claim) -> bool,
) {
    for event in std::mem::take(events) {
        if !erased(&event) {
            events.push(event);
        } else if matches!(event.content, Content::Said { .. }) {
            let claims =
                event.claims().iter().filter(|claim| claim.strength != 0.0 && spared(claim));
            let beliefs =
                claims.map(|claim| Belief::new(claim.clone(), event.id.clone(), event.at));
            events.extend(beliefs.map(|belief| belief.summary(&event.id, event.at)));
        }
    }
}

fn mentions(catalog: &Catalog, event: &Event, needle: &str) -> bool {
    let has = |text: &str| fold(text).contains(needle);
    let titled = |id: &ItemId| {
        fold(id.as_str()) == needle || catalog.item(id).is_some_and(|item| has(&item.title))
    };
    let otherwise = match &event.content {
        Content::Action { item, .. } => {
            catalog.item(item).is_some_and(|item| item.tags.iter().any(|tag| has(tag)))
        }
        Content::Said { text, .. } => has(text),
        Content::Turn(turn) => turn.made().subject().is_some_and(|subject| has(subject.name())),
        Content::Task { task, entry } => has(task.as_str()) || entry.texts().into_iter().any(has),
        _ => false,
    };
    otherwise
        || event.items().iter().any(titled)
        || event.content.claims().iter().filter(|it| !it.ended).flat_map(Claim::texts).any(has)
}

/// The text as it is compared: in one case and form, and with single spaces.
fn fold(text: &str) -> String {
    normalize(text).split_whitespace().collect::<Vec<_>>().join(" ")
}
