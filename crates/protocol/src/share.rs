use serde::{Deserialize, Serialize};

use crate::{AXES, Condition, Destination, Direction, Entry, Reasoning, Unit};

/// One thing that a device reports: a unit, or the part of one that a table needs.
///
/// Each is an [`Entry`](crate::Entry), or for a choice a few. None names two items or holds a time.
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
    /// Someone chose this, who leans so far along each taste axis. A device with few choices gives
    /// each a larger count, and longer leanings.
    Choice { target: Target, count: i8, leaning: [i8; AXES] },
}

/// What was chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Target {
    /// An item, by its position in the [`Layout`](crate::Layout).
    Item(u32),
    /// An item of this concept that has no cells of its own.
    Concept(Destination),
}

impl Share {
    /// The values of its entries.
    pub fn values(&self) -> Vec<i8> {
        match *self {
            Self::Choice { count, leaning, .. } => [count].into_iter().chain(leaning).collect(),
            _ => vec![Entry::ONE],
        }
    }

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
