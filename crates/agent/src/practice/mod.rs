//! Learning from what worked: units at two levels, a selector for each, and a gate.
//!
//! A stage is the stretch of an episode that ends in progress, and is named by its last action.
//! A stage unit says which stage came next towards a goal. An action unit says what was done
//! within a stage, in sight of what.

mod attempt;
mod choose;
mod knowhow;
mod phrase;
mod select;
mod sharing;

pub use self::attempt::{Attempt, Decision, Retrieval, Situation};
pub use self::choose::Judge;
pub use self::knowhow::{Knowhow, Level, TaskUnit};
pub use self::sharing::{Shared, vocabulary};
