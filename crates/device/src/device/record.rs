//! Events in, and events out.

use nearlore_core::{Event, EventId, InvalidInput};

use super::Device;
use crate::{Draft, Error, Result, export};

/// The acknowledgement of an event: it is on the disk.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recorded {
    /// The event's id.
    pub id: EventId,
    /// False if an event with this id was there already, in which case nothing changed.
    pub new: bool,
}

impl Device {
    /// Stores one event durably. It affects the very next recommendation.
    pub fn record(&self, draft: Draft) -> Result<Recorded> {
        let event = draft.into_event();
        check_time(&event)?;
        self.write(|state| {
            if event.item().is_some_and(|item| state.catalog.item(item).is_none()) {
                return Err(Error::UnknownItem);
            }
            Ok(Recorded { id: event.id.clone(), new: state.append(vec![event])? == 1 })
        })
    }

    /// Stores many events, all or none, and says how many were new.
    ///
    /// Unlike [`Self::record`], this keeps an event whose item the catalogue lacks. It takes
    /// effect once the catalogue has the item.
    pub fn import(&self, events: Vec<Event>) -> Result<usize> {
        events.iter().try_for_each(check_time)?;
        self.write(|state| state.append(events))
    }

    /// Everything that the user has recorded, as JSON Lines. Beliefs follow from it.
    pub fn export(&self) -> Result<String> {
        self.read(|state| Ok(export::write(state.history()?.events())))
    }

    /// Adds what [`Self::export`] wrote, all or none, and says how many events were new.
    pub fn restore(&self, export: &str) -> Result<usize> {
        self.import(export::read(export)?)
    }
}

/// Keeps out times that could not be exported, such as microseconds mistaken for milliseconds.
fn check_time(event: &Event) -> Result<()> {
    jiff::Timestamp::from_millisecond(event.at.0).map(drop).map_err(|_| InvalidInput::Time.into())
}
