//! Choosing the events that an erasure takes, and what it leaves in their place.

use foldhash::HashSet;
use nearlore_text::{Phrase, keywords, normalize, one_line};

use super::Memory;
use crate::catalog::Catalog;
use crate::{Belief, Claim, Content, Event, EventId, History, ItemId, Key, ReadStatus};

/// Takes out the events that have `text` as whole words, or as their item's id. A hard rule about
/// something else that was stated with it stays.
pub fn erase_matching(catalog: &Catalog, text: &str, events: &mut Vec<Event>) {
    let (phrase, words, id) = (Phrase::new(text), keywords(text), normalize(&one_line(text)));
    let is_unrelated = |claim: &Claim| {
        let statement = claim.statement();
        !phrase.is_in(&statement) && !keywords(&statement).iter().any(|word| words.contains(word))
    };
    let matches = |event: &Event| {
        event.items().iter().any(|item| normalize(&one_line(item.as_str())) == id)
            || mentions(catalog, event, &phrase)
    };
    remove(events, matches, |claim| claim.is_rule() && is_unrelated(claim));
}

impl Memory {
    /// Takes out every event that a belief with this key rests on. A belief cites only its newest
    /// evidence, so older events may form it again, and this goes on until none does.
    pub fn erase_evidence(&self, catalog: &Catalog, key: &Key, events: &mut Vec<Event>) {
        let (mut memory, mut subjects) = (self.clone(), Vec::new());
        loop {
            let all = memory.beliefs.iter().chain(&memory.past);
            let about = all.filter(|belief| belief.claim.key() == *key);
            subjects.extend(about.clone().map(|belief| keywords(belief.claim.subject.name())));
            let evidence: HashSet<&EventId> = about.flat_map(|belief| &belief.evidence).collect();
            let is_evidence = |event: &Event| {
                evidence.contains(&event.id)
                    || event.claims().iter().any(|claim| claim.key() == *key)
            };
            if !events.iter().any(is_evidence) {
                break;
            }
            remove(events, is_evidence, |claim| claim.key() != *key);
            memory = Self::of(catalog, &History::new(events.clone()), None);
        }
        // A reader could yet find the belief in other words that name its subject.
        for event in events {
            let Some(words) = event.words().map(keywords) else { continue };
            if subjects.iter().any(|subject| subject.iter().all(|word| words.contains(word))) {
                event.status = ReadStatus::Final;
            }
        }
    }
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

fn mentions(catalog: &Catalog, event: &Event, phrase: &Phrase) -> bool {
    let has = |text: &str| phrase.is_in(text);
    let titled = |id: &ItemId| catalog.item(id).is_some_and(|item| has(&item.title));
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
