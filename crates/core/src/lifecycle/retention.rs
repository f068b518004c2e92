//! Replacing old events with summaries, so that beliefs outlive them.

use foldhash::{HashMap, HashSet};
use nearlore_protocol::codec;

use super::Memory;
use super::hearing::beneath;
use crate::catalog::Catalog;
use crate::{Basis, Belief, Content, Event, EventId, Folded, History, Timestamp};

/// The least strength that a summary gives a belief which later events went on to establish.
const FOOTHOLD: f32 = 0.12;

impl Memory {
    /// Summarises the events that `earlier`, a memory of the oldest in `history`, has taken in,
    /// and notes them in `folded`. Gives the history that is left, and how many events went.
    ///
    /// This must be the memory of the whole history. It keeps its beliefs, which now cite the
    /// summaries, and serves until the new history has been taken in.
    pub fn summarise_oldest(
        &mut self,
        catalog: &Catalog,
        history: &History,
        earlier: Self,
        folded: &mut Folded,
    ) -> (History, usize) {
        let (old, newer) = history.events().split_at(earlier.checkpoint.events);
        let Some(last) = old.last() else { return (history.clone(), 0) };
        let (mut kept, mut gone, mut count) = (Vec::new(), HashSet::default(), 0);
        for (event, stays) in old.iter().zip(history.outlasting(old.len())) {
            if stays {
                kept.push(event.clone());
            } else {
                folded.add(catalog, event);
                gone.insert(&event.id);
                count += usize::from(!matches!(event.content, Content::Summary { .. }));
            }
        }

        let old_ids: HashMap<&EventId, &Event> = old.iter().map(|it| (&it.id, it)).collect();
        let mut beliefs = earlier.beliefs;
        // A belief that began among the old events, but was formed only after them.
        for belief in self.beliefs.iter().filter(|belief| belief.claim.basis == Basis::Observed) {
            let cited = belief.evidence.iter().filter(|id| old_ids.contains_key(id)).count();
            if cited > 0 && beliefs.iter().all(|held| held.claim.key() != belief.claim.key()) {
                let mut belief = belief.clone();
                let strength = &mut belief.claim.strength;
                let share = cited as f32 / belief.evidence.len() as f32;
                *strength = (strength.abs() * share).max(FOOTHOLD).copysign(*strength);
                beliefs.push(belief);
            }
        }
        // An event that stays could be the last again, and would give two summaries one id.
        let name = old.iter().rfind(|event| gone.contains(&event.id)).unwrap_or(last);
        // A project that has ended a general belief goes on hiding it.
        for event in old.iter().filter(|it| it.project.is_some() && gone.contains(&it.id)) {
            for (place, claim) in event.claims().iter().enumerate().filter(|(_, it)| it.ended) {
                let key = claim.unscoped().key();
                if beliefs.iter().any(|held| held.claim.key() == key) {
                    kept.push(self.summary_of(catalog, event, place));
                }
            }
        }
        let mut summaries = HashMap::default();
        for belief in beliefs {
            // A summary of words spans only the events that bore on it, so that erasing a time
            // range can tell whether they lie inside.
            let facet = catalog.facet(&belief.claim.subject);
            let moves = |event: &&Event| {
                let has = || Some(catalog.has(catalog.position(event.item()?)?, facet?));
                belief.claim.basis == Basis::Stated && has() == Some(true)
            };
            let cited = belief.evidence.iter().filter_map(|id| old_ids.get(id).copied());
            let newest = cited.chain(kept.iter().rfind(moves)).max_by_key(|event| event.position());
            let end = newest.filter(|_| belief.claim.basis != Basis::Observed).unwrap_or(last);
            let (order, at) = (end.order, end.at);
            let summary = Event { order, ..belief.summary(&name.id, at) };
            summaries.insert(belief.claim.key(), summary.id.clone());
            kept.push(summary);
            // What an allergy covers must outlive its events too.
            let mut upper = belief;
            while upper.claim.is_medical() {
                let key = [upper.claim.key()];
                let about = history.about(&key).filter_map(|at| old.get(at));
                let Some(lower) = beneath(catalog, &upper, about) else { break };
                kept.push(Event { order, ..lower.summary(&name.id, at) });
                upper = lower;
            }
        }
        kept.extend_from_slice(newer);
        let history = History::new(kept);

        self.log.retain(|entry| !gone.contains(&entry.event));
        self.past.retain(|belief| !belief.evidence.iter().any(|id| gone.contains(id)));
        self.beliefs.retain_mut(|belief| {
            if belief.evidence.extract_if(.., |id| gone.contains(id)).count() > 0 {
                belief.evidence.splice(..0, summaries.get(&belief.claim.key()).cloned());
            }
            !belief.evidence.is_empty()
        });
        self.checkpoint.mark_heard(catalog, &history);
        (history, count)
    }
}

impl Belief {
    /// An event that stands for this belief's evidence, up to the event `last` at `at`.
    pub fn summary(&self, last: &EventId, at: Timestamp) -> Event {
        let name = codec::digest::<10>([&self.id.0, last.as_str().as_bytes()]);
        let id = EventId::new(&format!("summary-{}", hex::encode(name))).expect("it is short");
        let claim = Box::new(self.claim.clone());
        Event::new(id, at, Content::Summary { belief: self.id, claim, since: self.since })
    }
}
