//! How a caller bounds a model call and stops it early.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// The limits on a model call. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Control {
    deadline: Option<Instant>,
    interrupt: Interrupt,
}

impl Control {
    /// Gives up with [`Error::OutOfTime`] at `deadline`.
    #[must_use]
    pub fn until(mut self, deadline: Instant) -> Self {
        self.deadline = Some(deadline);
        self
    }

    /// Gives up with [`Error::OutOfTime`] once `budget` has passed, counted from now.
    #[must_use]
    pub fn within(mut self, budget: Duration) -> Self {
        self.deadline = Instant::now().checked_add(budget);
        self
    }

    /// Gives up with [`Error::Interrupted`] once `interrupt` is raised.
    #[must_use]
    pub fn interrupted_by(mut self, interrupt: Interrupt) -> Self {
        self.interrupt = interrupt;
        self
    }

    /// Fails if the call must stop. A model calls this at least every 100 ms of work.
    pub fn check(&self) -> Result<()> {
        if self.interrupt.is_raised() {
            Err(Error::Interrupted)
        } else if self.deadline.is_some_and(|at| Instant::now() >= at) {
            Err(Error::OutOfTime)
        } else {
            Ok(())
        }
    }
}

/// A flag that stops model calls from another thread. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Stops the calls that watch this flag, running or yet to start.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Lets calls run again.
    pub fn clear(&self) {
        self.0.store(false, Ordering::Relaxed);
    }

    /// Whether the flag is raised.
    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
