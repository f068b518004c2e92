//! What an agent remembers: the state of a task, and what has worked before.
//!
//! Both are folds over a task's events, so erasing an event leaves what never recording it would
//! have left. Nothing here reads a clock, a file or a random source. Apps use `nearlore-device`.

mod brief;
mod held;
pub mod practice;
mod state;
pub mod tracker;

pub use brief::{Brief, Gap, Lack};
pub use held::{Held, Mention};
pub use state::{Misfit, Standing, TaskState, Unfit};
