//! nearlore for Kotlin, Swift and Python, through UniFFI, and for C, through `include/nearlore.h`.
//!
//! These types mirror `nearlore-device`, whose documentation has the detail. Ids are strings, and
//! times and budgets are milliseconds. Calls block, so make them off the main thread. Every call
//! that does any work can throw, and a panic arrives as an error.

#[allow(unsafe_code, reason = "C hands over raw pointers")]
mod c;
mod catalog;
mod conversation;
mod device;
mod error;
mod events;
mod host;
mod memory;
mod models;
mod ranking;
mod sharing;
mod tasks;

pub use self::catalog::*;
pub use self::conversation::*;
pub use self::device::*;
pub use self::error::*;
pub use self::events::*;
pub use self::host::*;
pub use self::memory::*;
pub use self::models::*;
pub use self::ranking::*;
pub use self::sharing::*;
pub use self::tasks::*;

uniffi::setup_scaffolding!("nearlore");

/// Converts each of a list.
fn each<A, B: From<A>>(list: impl IntoIterator<Item = A>) -> Vec<B> {
    list.into_iter().map(B::from).collect()
}

/// Writes out each of a list.
fn texts(list: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    list.into_iter().map(|each| each.to_string()).collect()
}

/// Counts cross as 32 bits, which every host's integers hold.
fn count(count: usize) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}

fn budget(milliseconds: u32) -> std::time::Duration {
    std::time::Duration::from_millis(milliseconds.into())
}
