//! Whole nearlore federations in one process: a real device for each user, and a real coordinator.

mod dataset;
mod error;
mod federation;

pub use dataset::{Case, Dataset, User};
pub use error::{Error, Result};
pub use federation::{Carrier, Federation, rank_cases};
