//! Letting go of old events without losing what they taught.

use std::time::Duration;

use super::{Device, State};
use crate::Result;

/// Folding writes the store anew, so [`Retention::Newest`] waits for this many events too many.
const SLACK: usize = 32;

/// Which events are kept. Maintenance folds older ones into one summary event for each belief.
///
/// Beliefs, hard rules, dislikes and hidden items outlive the folding. That an item was finished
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

impl Device {
    /// Folds what is past keeping, and says how many events went.
    pub(super) fn fold_old_events(&self) -> Result<usize> {
        if self.retention == Retention::Forever {
            return Ok(0);
        }
        let folded = self.write(|state| state.fold(self.retention))?;
        if folded > 0 {
            self.drop_caches();
        }
        Ok(folded)
    }
}

impl State {
    fn fold(&mut self, retention: Retention) -> Result<usize> {
        let history = self.history()?;
        let events = history.events();
        let (count, least) = match retention {
            Retention::Forever => return Ok(0),
            Retention::Newest(keep) => (events.len().saturating_sub(keep), SLACK),
            Retention::Within(age) => {
                let oldest = i128::from(crate::now().0) - age.as_millis() as i128;
                (events.partition_point(|event| i128::from(event.at.0) < oldest), 1)
            }
        };
        let Some((kept, folded)) = self.memory().fold(&self.catalog, history, count, least) else {
            return Ok(0);
        };
        self.keep_only(kept, self.store.local_items()?, None)?;
        Ok(folded)
    }
}
