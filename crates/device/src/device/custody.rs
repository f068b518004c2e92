//! Looking after the store's file: its key, and whether it is whole.

use std::collections::HashSet;

use super::Device;
use crate::{Error, Key, Result};

/// What [`Device::check`] found.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checkup {
    /// Everything that is wrong, in words that hold no user text. Empty if the store is whole.
    pub faults: Vec<String>,
}

impl Device {
    /// Writes the store anew under another key, or with `None` unencrypted.
    ///
    /// A crash leaves it whole under either the old key or the new, so keep both until this has
    /// returned. Damaged copies that were set aside keep the key that they had.
    pub fn rekey(&self, key: Option<Key>) -> Result<()> {
        self.write(|state| state.store.rekey(key))
    }

    /// Reads the whole store: checksums, events, indexes, records, and each belief's evidence.
    pub fn check(&self) -> Result<Checkup> {
        self.write(|state| {
            let mut faults = match state.store.check() {
                Err(Error::Damaged { .. }) => vec!["the file is damaged".to_owned()],
                checked => checked?,
            };
            if faults.is_empty() {
                let events: HashSet<_> =
                    state.history()?.events().iter().map(|event| &event.id).collect();
                let beliefs = state.heard()?.beliefs.iter();
                let unfounded = beliefs
                    .filter(|belief| !belief.evidence.iter().all(|id| events.contains(id)))
                    .count();
                faults.extend(
                    (unfounded > 0).then(|| format!("{unfounded} beliefs cite missing events")),
                );
            }
            Ok(Checkup { faults })
        })
    }
}
