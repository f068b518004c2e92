//! Erasing events, and all that followed from them.

use nearlore_core::lifecycle::Memory;
use nearlore_core::{Event, EventId, History, ItemId, normalize};
use nearlore_protocol::Snapshot;

use super::Device;
use crate::store::Ledger;
use crate::{Catalog, InvalidInput, Result};

/// Which events to erase.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Erasure {
    /// All of them, and any damaged copies of the store that were set aside.
    Everything,
    /// The one with this id.
    Event(EventId),
    /// Those about this item.
    Item(ItemId),
    /// Those whose item has this text in its title or a tag, or has it as its id, in any case.
    Matching(String),
}

impl Device {
    /// Erases events, and says how many.
    ///
    /// The store is written anew from the remaining events, so nothing of the erased ones stays in
    /// beliefs, their history, the profile, learned weights, the outbox, the model's cache or the
    /// file's bytes. What was already shared cannot be recalled, and the ledger stays.
    pub fn forget(&self, erasure: &Erasure) -> Result<usize> {
        let needle = match erasure {
            Erasure::Matching(text) if text.trim().is_empty() => {
                return Err(InvalidInput::Empty { what: "the text to match" }.into());
            }
            Erasure::Matching(text) => normalize(text.trim()),
            _ => String::new(),
        };
        let erased = self.write(|state| {
            let catalog = state.catalog.clone();
            let (erased, kept): (Vec<Event>, _) =
                state.store.events()?.into_iter().partition(|event| match erasure {
                    Erasure::Everything => true,
                    Erasure::Event(id) => event.id == *id,
                    Erasure::Item(id) => event.item() == Some(id),
                    Erasure::Matching(_) => {
                        event.item().is_some_and(|item| mentions(&catalog, item, &needle))
                    }
                });
            if *erasure == Erasure::Everything {
                state.store.discard_set_aside()?;
            }
            if erased.is_empty() {
                return Ok(0);
            }
            let mut memory = Memory::default();
            memory.catch_up(
                &catalog,
                &History::new(kept.clone()),
                state.crowd()?.map(AsRef::as_ref),
                || true,
            );
            let (ledger, snapshot): (Option<Ledger>, Option<Snapshot>) =
                (state.store.get()?, state.store.get()?);
            state.store.rewrite(|writer| {
                writer.append(kept)?;
                writer.put(&memory)?;
                writer.put(&ledger.unwrap_or_default())?;
                snapshot.map_or(Ok(()), |snapshot| writer.put(&snapshot))
            })?;
            state.memory = memory;
            state.invalidate();
            Ok(erased.len())
        })?;
        self.forget_prompts();
        Ok(erased)
    }
}

fn mentions(catalog: &Catalog, id: &ItemId, needle: &str) -> bool {
    let mut texts =
        catalog.item(id).into_iter().flat_map(|item| item.tags.iter().chain([&item.title]));
    normalize(id.as_str()) == needle || texts.any(|text| normalize(text).contains(needle))
}
