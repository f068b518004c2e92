//! Choosing the events that an erasure takes, and what it leaves in their place.
//!
//! Erasing a belief takes every message and correction about its subject, earlier values included.
//! For a taste it also takes the user's actions on the items with that subject, except impressions
//! and hidden items, if the taste rests on those or they alone would form it again. Other messages
//! that name the subject stay, but the model does not read them again. Erasing a past belief takes
//! nothing from after its end, and if another took its place, nothing from before its start.
//!
//! A message that ends a belief stores that belief's claim, marked as ended, and not its id. The id
//! depends on the belief's first event, which an erasure or a new reading can change. An erasure
//! drops the endings whose source is gone.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use nearlore_protocol::codec;
use nearlore_text::{Phrase, has_keywords};

use super::Memory;
use super::hearing::{agree, resolved};
use crate::catalog::{Catalog, Diet, Item, Meaning};
use crate::{Action, Basis, Belief, Claim, Content, Event, EventId, Experience, ItemId};
use crate::{Folded, History, Project, ReadStatus, Search, Source, Timestamp};

/// What an erasure leaves. It starts as all that is stored, of which a [`Memory`] that erases from it
/// must be the memory.
#[derive(Debug, Clone, Default)]
pub struct Remainder {
    /// Oldest first.
    pub events: Vec<Event>,
    /// What is remembered of the events that retention summarised.
    pub folded: Folded,
}

/// What an erasure does to the belief about one subject.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct BeliefChange {
    /// What was believed, if anything.
    pub before: Option<Claim>,
    /// What is believed afterwards, if anything.
    pub after: Option<Claim>,
}

impl BeliefChange {
    /// Whether a hard rule, an allergy or an intolerance ends, or becomes something else.
    pub fn ends_protection(&self) -> bool {
        let remains = |rule: &Claim| self.after.as_ref().is_some_and(|it| it.basis >= rule.basis);
        self.before.as_ref().is_some_and(|before| before.is_rule() && !remains(before))
    }
}

impl Memory {
    /// Takes out the events that have `text` as whole words, or as their item's id. What a message
    /// stated about something else stays.
    pub fn erase_matching(&self, catalog: &Catalog, text: &str, from: &mut Remainder) {
        let (phrase, mut search) = (Phrase::new(text), Search::new(catalog, text));
        let is_related = |claim: &Claim| {
            let statement = claim.statement();
            let mut names = claim.holder.name().into_iter().chain([claim.subject.name()]);
            phrase.is_in(&statement)
                || claim.project.as_ref().is_some_and(|project| phrase.is_in(project.as_str()))
                || has_keywords(&statement, text)
                || names.any(|name| has_keywords(text, name))
        };
        self.remove(catalog, &mut from.events, |event| search.finds(event), is_related);
        from.erase_finished(catalog, |item| search.describes(&item.id));
    }

    /// Takes out the events of a project. What they stated that holds everywhere stays.
    pub fn erase_project(&self, catalog: &Catalog, project: &Project, from: &mut Remainder) {
        let is_in = |event: &Event| event.project.as_ref() == Some(project);
        self.remove(catalog, &mut from.events, is_in, |claim| claim.project.is_some());
    }

    /// Takes out what the user said about the subject of `belief`, and `with_actions`, what they did
    /// with the items that have it. A belief cites only its newest evidence, so both go by subject.
    /// A hard rule on the subject stays, unless `belief` is one. So does what came after a past belief.
    pub fn erase_evidence(
        &self,
        catalog: &Catalog,
        belief: &Belief,
        with_actions: bool,
        from: &mut Remainder,
    ) {
        let (key, subject) = (belief.claim.key(), &belief.claim.subject);
        let held = self.beliefs.iter().find(|held| held.claim.key() == key);
        let rule =
            held.map(|it| &it.claim).filter(|held| held.is_rule() && !belief.claim.is_rule());
        let end = belief.ended.map(|(at, _)| at);
        let is_replaced = end.is_some_and(|end| {
            let is_later = |it: &Belief| it.id != belief.id && it.since >= end;
            held.is_some() || self.past.iter().any(|it| is_later(it) && it.claim.key() == key)
        });
        // A denied allergy leaves the rule or the dislike that it covered.
        let is_others = |claim: &Claim| {
            let is_milder = belief.claim.is_medical() && claim.basis < belief.claim.basis;
            !claim.ended && claim.strength != 0.0 && (is_milder || !agree(claim, &belief.claim))
        };
        let is_related = |claim: &Claim| {
            (with_actions || claim.basis != Basis::Observed)
                && rule.is_none_or(|rule| claim.basis != rule.basis)
                && !(is_replaced && is_others(claim))
                && resolved(catalog, claim).key() == key
        };
        let facet = catalog.facet(subject).filter(|_| belief.claim.is_own_and_general());
        let has_subject = |item: &ItemId| {
            facet.zip(catalog.position(item)).is_some_and(|(facet, at)| catalog.has(at, facet))
        };
        let cited: HashSet<&EventId> = belief.evidence.iter().collect();
        let is_of_its_time = |event: &Event| {
            let Some(end) = end.filter(|_| !cited.contains(&event.id)) else { return true };
            let is_earlier = is_replaced && event.item().is_none() && event.at < belief.since;
            let only_supports_held = held.is_some_and(|held| held.evidence.contains(&event.id))
                && !event.claims().iter().any(|claim| claim.ended && is_related(claim));
            event.at <= end && !is_earlier && !only_supports_held
        };
        let is_evidence = |event: &Event| match &event.content {
            Content::Action { action: Action::Impression | Action::Hide, rating: None, .. } => {
                false
            }
            Content::Action { item, .. } => {
                with_actions
                    && event.source == Source::User
                    && (has_subject(item) || cited.contains(&event.id))
            }
            _ => event.claims().iter().any(is_related),
        };
        let is_erased = |event: &Event| is_of_its_time(event) && is_evidence(event);
        self.remove(catalog, &mut from.events, is_erased, is_related);
        from.erase_finished(catalog, |item| with_actions && has_subject(&item.id));
        // A reader could yet find the belief in other words that name its subject.
        for event in &mut from.events {
            let is_in_scope = (belief.claim.is_medical() || event.project == belief.claim.project)
                && end.is_none_or(|end| event.at <= end);
            if is_in_scope && event.words().is_some_and(|it| has_keywords(it, subject.name())) {
                event.status = ReadStatus::Final;
            }
        }
    }

    /// Whether it has a belief on the subject of `claim` that leans the same way.
    pub fn agrees_with(&self, claim: &Claim) -> bool {
        let key = claim.key();
        let mut held = self.beliefs.iter().map(|belief| &belief.claim);
        held.any(|held| held.strength * claim.strength > 0.0 && held.key() == key)
    }

    /// The beliefs that differ in `after`. Protections that end come first, then other beliefs that
    /// end, and last those whose wording stays.
    pub fn changes_in(&self, after: &Self) -> Vec<BeliefChange> {
        let keyed = after.beliefs.iter().map(|belief| (belief.claim.key(), &belief.claim));
        let mut unpaired: HashMap<_, _> = keyed.collect();
        let mut changes = Vec::new();
        for before in self.beliefs.iter().map(|belief| &belief.claim) {
            let after = unpaired.remove(&before.key());
            if after != Some(before) {
                changes.push(BeliefChange { before: Some(before.clone()), after: after.cloned() });
            }
        }
        let new = after.beliefs.iter().filter(|belief| unpaired.contains_key(&belief.claim.key()));
        changes.extend(new.map(|it| BeliefChange { before: None, after: Some(it.claim.clone()) }));
        changes.sort_by_cached_key(|change| {
            let [old, new] =
                [&change.before, &change.after].map(|it| Some(it.as_ref()?.statement()));
            (!change.ends_protection(), new.is_some(), old == new)
        });
        changes
    }

    /// Takes out the events that are `erased`. Each claim of a message that `is_related` turns down
    /// stays as a summary. That includes a claim which ends a belief, or the belief would come back.
    fn remove(
        &self,
        catalog: &Catalog,
        events: &mut Vec<Event>,
        mut erased: impl FnMut(&Event) -> bool,
        is_related: impl Fn(&Claim) -> bool,
    ) {
        for event in std::mem::take(events) {
            if !erased(&event) {
                events.push(event);
            } else if matches!(event.content, Content::Said { .. }) {
                for (place, claim) in event.claims().iter().enumerate() {
                    if !is_related(claim) {
                        events.push(self.summary_of(catalog, &event, place));
                    }
                }
            }
        }
    }

    /// An event that stands for the claim at `place` in `message`. Its belief keeps its id.
    pub(super) fn summary_of(&self, catalog: &Catalog, message: &Event, place: usize) -> Event {
        let claim = &message.claims()[place];
        let formed = Belief::new(resolved(catalog, claim), message.id.clone(), message.at);
        // The place is part of the id, since two claims of one message can be about one subject.
        let name = codec::digest::<10>([message.id.as_str(), &place.to_string()]);
        let id = EventId::new(&format!("summary-{}", hex::encode(name))).expect("it is short");
        let cites = |held: &&Belief| {
            held.evidence.contains(&message.id) && held.claim.key() == formed.claim.key()
        };
        let belief = self.beliefs.iter().find(cites).unwrap_or(&formed).id;
        let (claim, since) = (claim.clone().into(), message.at);
        Event {
            order: message.order,
            ..Event::new(id, since, Content::Summary { belief, claim, since })
        }
    }
}

impl Remainder {
    /// Takes out the events about an item, by any of its ids.
    pub fn erase_item(&mut self, catalog: &Catalog, item: &ItemId) {
        let ids: Vec<_> = catalog.descriptions(item).map(|it| &it.id).chain([item]).collect();
        self.events.retain(|event| !event.items().iter().any(|id| ids.contains(&id)));
        ids.into_iter().for_each(|id| self.folded.remove_finished(id));
    }

    /// Takes out the events by which the user hid, disliked or poorly rated an item, if it is kept
    /// out for that in their `experience`, and no other about it.
    pub fn unhide(&mut self, catalog: &Catalog, experience: &Experience, item: &ItemId) {
        let listed = catalog.listed_id(item);
        self.events.retain(|event| {
            event.item().is_none_or(|id| catalog.listed_id(id) != listed)
                || !experience.is_rejected_by(catalog, event)
        });
    }

    /// Takes out the events in `range`. A summary that also stands for events outside the range
    /// stays, and the claims of those summaries are returned.
    pub fn erase_between(&mut self, range: &Range<Timestamp>) -> Vec<Claim> {
        let mut straddling = Vec::new();
        self.events.retain(|event| match &event.content {
            Content::Summary { since, claim, .. } => {
                // After a wrong clock, the first event can have the later date.
                let (first, last) = (event.at.min(*since), event.at.max(*since));
                let is_inside = range.contains(&first) && range.contains(&last);
                if !is_inside && first < range.end && last >= range.start {
                    straddling.push((**claim).clone());
                }
                !is_inside
            }
            _ => !range.contains(&event.at),
        });
        straddling
    }

    /// The items that were kept out by a dislike, a poor rating or being hidden in the experience
    /// `before`, or as finished in `folded`, and that nothing keeps out in this remainder, with its
    /// `history` and its `memory`.
    pub fn unblocked(
        &self,
        catalog: &Catalog,
        (history, memory): (&History, &Memory),
        before: &Experience,
        folded: &Folded,
    ) -> Vec<ItemId> {
        let after = Experience::after_folded(catalog, &self.folded, history.events());
        let items = catalog.items().iter().enumerate().filter(|&(at, item)| {
            let was_blocked = !before.standing(at).is_open(true)
                || folded.has_finished(&item.id) && !self.folded.has_finished(&item.id);
            was_blocked && !item.withdrawn && after.standing(at).is_open(item.repeatable)
        });
        let mut items: Vec<_> = items.collect();
        for Belief { claim, .. } in &memory.beliefs {
            let keeps_out = claim.is_rule() || Diet::of(claim).is_some();
            if keeps_out && claim.is_own_and_general() && !items.is_empty() {
                let barred = catalog.likeness(claim, Meaning::default());
                items.retain(|&(at, _)| !barred.matches(at));
            }
        }
        items.into_iter().map(|(_, item)| item.id.clone()).collect()
    }

    fn erase_finished(&mut self, catalog: &Catalog, mut is_erased: impl FnMut(&Item) -> bool) {
        for item in catalog.items() {
            if self.folded.has_finished(&item.id) && is_erased(item) {
                self.folded.remove_finished(&item.id);
            }
        }
    }
}
