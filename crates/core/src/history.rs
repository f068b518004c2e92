use nearlore_protocol::codec;

use crate::Event;

/// A user's events in the order in which they happened. Those with the same time keep the order
/// in which they arrived.
#[derive(Debug, Clone, Default)]
pub struct History {
    events: Vec<Event>,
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

    /// Identifies the first `count` events and their order.
    pub(crate) fn digest(&self, count: usize) -> [u8; 16] {
        codec::digest(self.events.iter().take(count).map(|event| event.id.as_str()))
    }
}
