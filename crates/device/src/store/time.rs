//! The records that make a store independent of the clock, and of when maintenance runs.

use nearlore_core::lifecycle::Memory;
use nearlore_core::{Position, Timestamp, TrustedTime};
use serde::{Deserialize, Serialize};

/// The newest event has either this position or that of the last event to arrive.
pub(crate) struct Latest(pub Position);

/// A memory that is being formed again, and does not yet reach as far as the one in use.
pub(crate) struct Replay(pub Memory);

#[derive(Serialize, Deserialize)]
pub(super) struct StoredTime {
    trusted: i64,
    last: i64,
    unconfirmed: Vec<i64>,
}

impl Latest {
    pub(super) fn stored(&self) -> (i64, i64) {
        (self.0.order.0, self.0.at.0)
    }

    pub(super) fn read((order, at): (i64, i64)) -> Self {
        Self(Position { order: Timestamp(order), at: Timestamp(at) })
    }
}

impl StoredTime {
    pub fn of(time: &TrustedTime) -> Self {
        let unconfirmed = time.unconfirmed.iter().map(|reading| reading.0).collect();
        Self { trusted: time.trusted.0, last: time.last.0, unconfirmed }
    }

    pub fn read(self) -> TrustedTime {
        let unconfirmed = self.unconfirmed.into_iter().map(Timestamp).collect();
        TrustedTime { trusted: Timestamp(self.trusted), last: Timestamp(self.last), unconfirmed }
    }
}
