//! nearlore for Kotlin, Swift and Python, through UniFFI, and for C, through `include/nearlore.h`.
//!
//! A [`Device`] has short forms of the everyday calls, and its [`Api`] has every operation of
//! [`nearlore_api`], whose documentation is the reference for requests and replies. Ids are strings,
//! and times and budgets are milliseconds. Calls block, so make them off the main thread. Every call
//! that does any work can throw, and a panic arrives as an error.

#[allow(unsafe_code, reason = "C hands over raw pointers")]
mod c;
mod catalog;
mod device;
mod error;
mod everyday;
mod host;
mod models;
mod operations;
mod sharing;

pub use self::catalog::*;
pub use self::device::*;
pub use self::error::*;
pub use self::everyday::*;
pub use self::host::*;
pub use self::models::*;
pub use self::operations::Api;
pub use self::sharing::*;

uniffi::setup_scaffolding!("nearlore");

/// Counts cross as 32 bits, which every host's integers hold.
fn count(count: usize) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}

fn budget(milliseconds: u32) -> nearlore_api::Budget {
    nearlore_api::Budget(std::time::Duration::from_millis(milliseconds.into()))
}
