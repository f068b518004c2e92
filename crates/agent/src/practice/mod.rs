//! Learning from what worked: units at two levels, a selector for each, and a gate.
//!
//! A stage is the stretch of an episode that ends in progress, and is named by its last action.
//! A stage unit says which stage came next towards a goal. An action unit says what was done
//! within a stage, in sight of what.
//!
//! At each new success, a selector learns from what it would have retrieved, and retrieving nothing
//! is one of its moves. A unit's utility is the share of its retrievals that led to progress within
//! eight actions. The weights that then score the actions on offer are set by judgement, and are
//! not learned.

mod advice;
mod attempt;
mod choose;
mod demonstration;
mod experience;
mod failure;
mod phrase;
mod select;
mod sharing;

pub use self::attempt::{Attempt, Decision, Environment, Retrieval, Situation};
pub use self::choose::Scorer;
pub use self::experience::{Level, TaskExperience, TaskUnit};
pub use self::sharing::{Shared, vocabulary};
