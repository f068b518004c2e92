//! Replacing old events with summaries, so that beliefs outlive them.

use nearlore_protocol::codec;

use super::Memory;
use crate::catalog::Catalog;
use crate::{Action, Basis, Belief, Content, Event, EventId, History, Timestamp};

/// The least strength that a summary gives a belief which later events went on to establish.
const FOOTHOLD: f32 = 0.12;

impl Memory {
    /// The events to keep in place of `history`, of which this is the memory, once its first
    /// `count` are summarised, and how many of those went; `None` if that would be under `least`.
    ///
    /// Dislikes, poor ratings and hidden items stay as they are, since they are instructions, and
    /// so does whatever came later for those items. A task stays whole until all of it is old.
    pub fn summarise_oldest(
        &self,
        catalog: &Catalog,
        history: &History,
        count: usize,
        least: usize,
    ) -> Option<(Vec<Event>, usize)> {
        let (old, newer) = history.events().split_at(count);
        let mut rejected = foldhash::HashSet::default();
        let live: foldhash::HashSet<_> =
            newer.iter().filter_map(|event| Some(event.task()?.0)).collect();
        let mut kept = Vec::new();
        for event in old {
            kept.extend(
                event.task().filter(|(task, _)| live.contains(task)).map(|_| event.clone()),
            );
            if let Content::Action { item, action, rating } = &event.content {
                let poor = rating.is_some_and(|rating| rating.get() < 0.5);
                rejected.extend(
                    (poor || matches!(action, Action::Dislike | Action::Hide)).then_some(item),
                );
                kept.extend(rejected.contains(item).then(|| event.clone()));
            }
        }
        let is_summary = |event: &&Event| matches!(event.content, Content::Summary { .. });
        let gone = count - kept.len() - old.iter().filter(is_summary).count();
        if gone < least {
            return None;
        }

        let mut beliefs = Self::of(catalog, &History::new(old.to_vec()), None).beliefs;
        // A belief that began among the old events, but was formed only after them.
        for belief in self.beliefs.iter().filter(|belief| belief.claim.basis == Basis::Observed) {
            let cited = old.iter().filter(|event| belief.evidence.contains(&event.id)).count();
            if cited > 0 && beliefs.iter().all(|held| held.claim.key() != belief.claim.key()) {
                let mut belief = belief.clone();
                let strength = &mut belief.claim.strength;
                let share = cited as f32 / belief.evidence.len() as f32;
                *strength = (strength.abs() * share).max(FOOTHOLD).copysign(*strength);
                beliefs.push(belief);
            }
        }
        let last = old.last()?;
        kept.extend(beliefs.iter().map(|belief| belief.summary(&last.id, last.at)));
        kept.extend_from_slice(newer);
        Some((kept, gone))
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
