//! The decisions of nearlore: what to believe, what to recommend, and what may be shared.
//!
//! Nothing here reads a clock, a file or a random source, so the same events always give the same
//! answers. Apps use `nearlore-device`, which stores the events and calls this crate.

mod belief;
pub mod catalog;
mod claim;
pub mod context;
pub mod converse;
mod correction;
mod event;
mod experience;
pub mod explain;
mod history;
mod id;
mod invalid;
pub mod learn;
pub mod lifecycle;
pub mod merge;
mod named;
pub mod policy;
pub mod privacy;
pub mod profile;
pub mod rank;
mod rhythm;
mod scope;
mod search;
mod secrets;
mod statement;
pub mod task;
mod unit;
mod wording;

pub use belief::{Belief, Ending};
pub use claim::{Basis, Claim, Holder, Key, Subject};
pub use correction::Correction;
pub use event::{Action, Content, Event, Position, Rating, ReadStatus, Source, Timestamp};
pub use experience::Experience;
pub use history::{Folded, History, Retention, TrustedTime};
pub use id::{BeliefId, EventId, ItemId, Project, TaskId};
pub use invalid::InvalidInput;
pub use search::Search;
