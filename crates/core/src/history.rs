use std::time::Duration;

use nearlore_protocol::codec;

use crate::{Basis, Claim, Content, Event, Source, Timestamp};

/// A longer silence than this, in milliseconds, and the user is not answering the assistant.
const REPLY_WITHIN: i64 = 3_600_000;
/// Summarising writes the store anew, so [`Retention::Newest`] waits for this many events too many.
const SUMMARISED_AT_ONCE: usize = 32;

/// A user's events in the order in which they happened. Those with the same time keep the order
/// in which they arrived.
#[derive(Debug, Clone, Default)]
pub struct History {
    events: Vec<Event>,
}

/// Which events are kept. Maintenance replaces older ones with one summary for each belief.
///
/// Beliefs, hard rules, dislikes and hidden items outlive their events. That an item was finished
/// does not, so it may be recommended again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Retention {
    /// All of them.
    #[default]
    Forever,
    /// This many, and up to 32 more.
    Newest(usize),
    /// Those no older than this.
    Within(Duration),
}

impl History {
    /// Takes events in the order in which they arrived.
    pub fn new(mut events: Vec<Event>) -> Self {
        events.sort_by_key(|event| event.at);
        Self { events }
    }

    /// Adds events that have just arrived. Returns whether they all went on the end, in which
    /// case whatever was derived from the earlier ones still holds.
    pub fn extend(&mut self, events: impl IntoIterator<Item = Event>) -> bool {
        let last = self.events.len().saturating_sub(1);
        self.events.extend(events);
        let appended = self.events[last..].is_sorted_by_key(|event| event.at);
        if !appended {
            self.events.sort_by_key(|event| event.at);
        }
        appended
    }

    /// The events, oldest first.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// Puts `event` in the place of the one at `place`, which has the same id and time.
    pub fn replace(&mut self, place: usize, event: Event) {
        debug_assert_eq!((&self.events[place].id, self.events[place].at), (&event.id, event.at));
        self.events[place] = event;
    }

    /// The later events whose reading is outdated once the one at `place` makes other claims, each
    /// with its place and its new status.
    pub fn outdated_after(&self, place: usize) -> impl Iterator<Item = (usize, Event)> {
        let later = self.events.iter().enumerate().skip(place + 1);
        let read = later.filter(|(_, event)| event.status.outdated() != event.status);
        read.map(|(at, event)| (at, Event { status: event.status.outdated(), ..event.clone() }))
    }

    /// How many events there are up to and including the time `at`.
    pub fn count_until(&self, at: Timestamp) -> usize {
        self.events.partition_point(|event| event.at <= at)
    }

    /// What the assistant had just said at `at`, if it was the last of the first `count` events to
    /// speak. Otherwise nothing.
    pub fn question_before(&self, count: usize, at: Timestamp) -> &str {
        let earlier = self.events[..count].iter().rev();
        let mut lately = earlier.take_while(|event| at.0 - event.at.0 <= REPLY_WITHIN);
        let last = lately.find_map(|event| match &event.content {
            Content::Said { text, .. } if event.source != Source::Tool => Some((event, text)),
            _ => None,
        });
        last.filter(|(event, _)| event.source == Source::Assistant).map_or("", |(_, text)| text)
    }

    /// What the user had stated in the first `count` events and later words could end, newest first,
    /// each with its event's place. It is one pass, where replaying the beliefs is one for each.
    pub fn stated_before(&self, count: usize) -> impl Iterator<Item = (usize, &Claim)> {
        let events = self.events[..count].iter().enumerate().rev();
        let claims = events
            .flat_map(|(place, event)| event.claims().iter().rev().map(move |it| (place, it)));
        let mut seen = foldhash::HashSet::default();
        claims.filter(move |(_, claim)| {
            let is_told = claim.basis != Basis::Observed;
            let is_open = !(claim.ended || claim.pinned || claim.is_rule());
            is_told && seen.insert(claim.key()) && is_open && claim.strength != 0.0
        })
    }

    /// How many of the oldest events are past keeping, and the fewest that are worth summarising.
    pub fn expired(&self, retention: Retention, now: Timestamp) -> (usize, usize) {
        match retention {
            Retention::Forever => (0, 1),
            Retention::Newest(keep) => (self.events.len().saturating_sub(keep), SUMMARISED_AT_ONCE),
            Retention::Within(age) => {
                let oldest = i128::from(now.0) - age.as_millis() as i128;
                (self.events.partition_point(|event| i128::from(event.at.0) < oldest), 1)
            }
        }
    }

    /// Identifies the first `count` events and their order.
    pub(crate) fn digest(&self, count: usize) -> [u8; 16] {
        codec::digest(self.events.iter().take(count).map(|event| event.id.as_str()))
    }
}
