//! The attempts that a session has begun and not finished.

use serde::{Deserialize, Serialize};

use super::StoredTaskEntry;

/// The one that was used last is at the end. They are no events, so an erasure drops them all.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct OpenAttempts(pub Vec<OpenAttempt>);

#[derive(Serialize, Deserialize)]
pub(crate) struct OpenAttempt {
    pub number: u32,
    pub task: String,
    pub episode: StoredTaskEntry,
}
