use serde::{Deserialize, Serialize};

use crate::{Condition, Destination, Direction, Reasoning, Unit};

/// One thing that a device reports: a unit, or the part of one that a table needs.
///
/// Each is a 1 in one of the [`Cells`](crate::Cells). None names two items or holds a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of a unit")]
pub enum Share {
    /// Where a unit led.
    Arrival(Destination),
    /// A unit's condition, and where it led.
    Step { condition: Condition, destination: Destination },
    /// A unit's reasoning.
    Reason { condition: Condition, direction: Direction, reasoning: Reasoning },
    /// Someone chose this, or with a side, someone who leans that way did.
    Choice { target: Target, side: Option<Side> },
}

/// What was chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Target {
    /// An item, by its position in the [`Layout`](crate::Layout).
    Item(u32),
    /// An item of this concept that has no cells of its own.
    Concept(Destination),
}

/// One end of a taste axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Side {
    /// The axis, from 0.
    pub axis: u8,
    /// Whether it is the end at which vectors are positive.
    pub positive: bool,
}

impl Share {
    /// A unit's arrival, step and reason.
    pub fn parts(Unit { condition, transition, reasoning }: Unit) -> [Self; 3] {
        let (direction, destination) = (transition.direction, transition.destination);
        [
            Self::Arrival(destination),
            Self::Step { condition, destination },
            Self::Reason { condition, direction, reasoning },
        ]
    }
}
