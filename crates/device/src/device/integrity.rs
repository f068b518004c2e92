//! Checking that the store is whole, and changing its key.

use std::collections::HashSet;

use super::Device;
use crate::{Belief, Error, Key, Result};

/// What [`Device::check`] found.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct IntegrityReport {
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
    pub fn check(&self) -> Result<IntegrityReport> {
        self.write(|state| {
            let mut faults = match state.store.check() {
                Err(Error::Damaged { .. }) => vec!["the file is damaged".to_owned()],
                checked => checked?,
            };
            if faults.is_empty() {
                let ids: HashSet<_> = state.history()?.events().iter().map(|it| &it.id).collect();
                let lacks = |belief: &&Belief| belief.evidence.iter().any(|id| !ids.contains(id));
                let count = state.heard()?.beliefs.iter().filter(lacks).count();
                faults.extend((count > 0).then(|| format!("{count} beliefs cite missing events")));
            }
            Ok(IntegrityReport { faults })
        })
    }
}
