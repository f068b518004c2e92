//! The decisions of nearlore: what to believe, what to recommend, and what may be shared.
//!
//! Nothing here reads a clock, a file or a random source, so the same events always give the same
//! answers. Apps use `nearlore-device`, which stores the events and calls this crate.

mod belief;
pub mod catalog;
mod event;
mod experience;
mod history;
pub mod lifecycle;
pub mod policy;
pub mod privacy;
pub mod profile;
pub mod rank;
mod text;
mod unit;

pub use belief::{Belief, BeliefId, Ending, Subject};
pub use event::{Action, Content, Event, EventId, InvalidInput, ItemId, Rating, Source, Timestamp};
pub use experience::Experience;
pub use history::History;
pub use text::{compose, normalize};
pub use unit::{LearnedUnit, learn_units};
