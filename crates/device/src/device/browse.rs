//! Looking through the history without copying it.

use nearlore_core::Event;

use super::Device;
use crate::{Catalog, Result};

impl Device {
    /// What `look` makes of every event, oldest first. It must not call this device.
    pub(crate) fn with_events<T>(&self, look: impl FnOnce(&[Event], &Catalog) -> T) -> Result<T> {
        self.read(|state| Ok(look(state.history()?.events(), &state.catalog)))
    }

    /// For each item that is kept out because the user hid, disliked or poorly rated it, the newest
    /// such event. The newest comes first.
    pub fn hidden(&self) -> Result<Vec<Event>> {
        self.read(|state| {
            let hidden = state.experience()?.hidden(&state.catalog, state.history()?.events());
            Ok(hidden.cloned().collect())
        })
    }

    /// Whether there is a language model, and it is set to read messages.
    pub(crate) fn has_reader(&self) -> bool {
        self.model.is_some() && !self.reader.is_off()
    }
}
