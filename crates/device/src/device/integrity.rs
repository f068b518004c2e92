//! Checking that the store is whole, recovering it, and changing its key.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;

use super::{Device, State};
use crate::{Belief, Error, Key, Result, store};

/// What [`Device::check`] found.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct IntegrityReport {
    /// Everything that is wrong, and each of the [recoveries](Device::recoveries), in words that
    /// hold no user text. Empty if the store is whole.
    pub faults: Vec<String>,
    /// The damaged copies of the store. They are kept until the next erasure or change of key.
    pub set_aside: Vec<PathBuf>,
}

/// What came of a store that was found damaged.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Recovery {
    /// The name of the file that it was set aside as, unless an erasure has removed that.
    pub set_aside: Option<String>,
    /// How many events were recovered.
    pub recovered: u64,
    /// How many were lost, if the damage allows a count.
    pub lost: Option<u64>,
}

impl Device {
    /// Writes the store anew under another key, or with `None` unencrypted.
    ///
    /// A crash leaves it whole under either the old key or the new, so keep both until this has
    /// returned. Damaged copies that were set aside are removed.
    pub fn rekey(&self, key: Option<Key>) -> Result<()> {
        self.write(|state| state.store.rekey(key))
    }

    /// Reads the whole store: checksums, events, indexes, records, and each belief's evidence.
    pub fn check(&self) -> Result<IntegrityReport> {
        let mut faults = match self.write(State::check) {
            Err(Error::Damaged { set_aside: Some(_) }) => self.write(State::check)?,
            Err(Error::Damaged { .. }) => vec!["the file is damaged".to_owned()],
            checked => checked?,
        };
        faults.extend(self.recoveries()?.iter().map(Recovery::to_string));
        Ok(IntegrityReport { faults, set_aside: self.read(|state| state.store.set_aside())? })
    }

    /// Each time that the store was found damaged since the last [`Self::recover`]. Tell the user:
    /// a lost event may have been a rule or an allergy.
    pub fn recoveries(&self) -> Result<Vec<Recovery>> {
        Ok(self.read(|state| state.store.recoveries())?.into_iter().map(Recovery::of).collect())
    }

    /// Checks the whole store, and recovers what is readable if it is damaged. Returns the
    /// [recoveries](Self::recoveries), which are not reported again.
    pub fn recover(&self) -> Result<Vec<Recovery>> {
        let checked = self.write(|state| {
            // As after any damage, the store is opened again, and all of it is read.
            state.note(&Error::DAMAGED);
            state.recover()
        });
        if !matches!(checked, Err(Error::Damaged { set_aside: Some(_) })) {
            checked?;
        }
        let recoveries = self.write(|state| state.store.acknowledge_recoveries())?;
        Ok(recoveries.into_iter().map(Recovery::of).collect())
    }
}

impl State {
    fn check(&mut self) -> Result<Vec<String>> {
        let mut faults = self.store.check()?;
        if faults.is_empty() {
            let ids: HashSet<_> = self.history()?.events().iter().map(|it| &it.id).collect();
            let lacks = |belief: &&Belief| belief.evidence.iter().any(|id| !ids.contains(id));
            let count = self.heard()?.beliefs.iter().filter(lacks).count();
            faults.extend((count > 0).then(|| format!("{count} beliefs cite missing events")));
        }
        Ok(faults)
    }
}

impl Recovery {
    fn of(store::Recovery { copy, recovered, lost, .. }: store::Recovery) -> Self {
        Self { set_aside: copy, recovered, lost }
    }
}

impl fmt::Display for Recovery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const ADVICE: &str = "so check that every rule and allergy is still among the beliefs";
        f.write_str("the store was damaged")?;
        self.set_aside.iter().try_for_each(|file| write!(f, " and set aside as {file}"))?;
        let recovered = self.recovered;
        write!(f, ": {recovered} event{} recovered and ", if recovered == 1 { "" } else { "s" })?;
        match self.lost {
            Some(0) => f.write_str("none lost"),
            Some(lost) => write!(f, "{lost} lost, {ADVICE}"),
            None => write!(f, "others perhaps lost, {ADVICE}"),
        }
    }
}
