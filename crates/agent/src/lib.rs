//! What an agent remembers: the state of a task, and what has worked before.
//!
//! Both are projections of a task's events, so erasing an event leaves what never recording it would
//! have left. Nothing here reads a clock, a file or a random source. Apps use `nearlore-device`.

mod brief;
pub mod practice;
mod state;
pub mod tracker;
mod variable;

pub use brief::{Brief, Gap};
use nearlore_core::Event;
pub use state::{Misfit, Status, TaskState};
pub use variable::{Mention, SchemaViolation, VariableState};

/// What is derived from one task's events.
pub trait Projection: Clone {
    /// The result of all of a task's events, oldest first.
    fn of(events: &[Event]) -> Self;

    /// Takes in an event that is newer than all the others, and is not a declaration.
    fn apply(&mut self, event: &Event);
}
