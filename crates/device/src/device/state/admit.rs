//! Which arriving events are stored, and where in the history they go.

use nearlore_core::{Event, Position};

use super::State;
use crate::Result;
use crate::store::Writer;

impl State {
    /// As [`Self::append`], for events that are being recorded. It leaves out those that were erased
    /// or summarised, and puts the others where a wrong clock does no harm.
    pub fn record(
        &mut self,
        events: Vec<Event>,
        also: impl FnOnce(&Writer) -> Result<()>,
    ) -> Result<usize> {
        let (mut latest, mut placed) = (self.latest_position()?, Vec::new());
        for event in events {
            if !self.erased()?.refuses(&event.id) && !self.folded()?.has_event(&event.id) {
                let event = self.placed(event, latest)?;
                latest = latest.max(Some(event.position()));
                placed.push(event);
            }
        }
        if placed.is_empty() { Ok(0) } else { self.append(placed, also) }
    }

    /// The same for an import: leaves out the events that were summarised, unless it `revives` them,
    /// and [places](nearlore_core::History::place_imported) the others.
    pub fn admit(&self, events: &mut Vec<Event>, revives: bool) -> Result<()> {
        let now = self.now();
        let is_ahead = self.latest_position()?.is_some_and(|latest| latest.order > now);
        if is_ahead || events.iter().any(|event| !event.claims().is_empty()) {
            self.history()?.place_imported(events, &self.heard()?.beliefs, now);
        }
        let folded = self.folded()?;
        events.retain(|event| revives || !folded.has_event(&event.id));
        Ok(())
    }

    /// An event that is being recorded, in its place. `latest` is the newest event's position.
    pub fn placed(&self, mut event: Event, latest: Option<Position>) -> Result<Event> {
        let now = self.now();
        if latest.is_some_and(|latest| !event.place_after(latest, now)) {
            self.history()?.place_recorded(&mut event, now);
        }
        Ok(event)
    }
}
