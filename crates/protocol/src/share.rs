use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Condition, Destination, Direction, Reasoning, Slot, Terms, Unit, Vocabulary};

/// One thing that leaves a device: a unit, or a part of one that is counted on its own.
///
/// Sealed shares cannot be linked to each other, so a unit is sealed in parts, and no part holds
/// more than its table needs. None names two items or holds a time.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of a unit")]
pub enum Share {
    /// A whole unit, sent straight to the coordinator.
    Unit(Unit),
    /// A unit's transition, to a concept.
    Step { condition: Condition, destination: Destination },
    /// A transition from a cohort to one item, by its position in the catalogue. With no
    /// neighbouring events to tell the cohort by, that is the first condition.
    Choice { cohort: Condition, item: u32 },
    /// A unit's reasoning.
    Reason { condition: Condition, direction: Direction, reasoning: Reasoning },
    /// A unit's reasoning in the words of the device's model.
    Prose { condition: Condition, direction: Direction, text: Prose },
}

impl Share {
    /// The slot that it must be sealed in. A whole unit has none.
    pub fn slot(&self, terms: &Terms) -> Option<Slot> {
        let key = match *self {
            Self::Unit(_) => return None,
            Self::Prose { .. } => return Some(Slot::PROSE),
            Self::Step { destination, .. } => [1, destination.0, 0, 0],
            Self::Choice { item, .. } => [2, item, 0, 0],
            Self::Reason { condition, direction, reasoning } => {
                [3, condition.0, direction as u32, reasoning.number() as u32]
            }
        };
        // The slot is public, so this has only to spread the keys evenly.
        let hash = key.into_iter().fold(0u64, |hash, part| {
            let mixed = (hash ^ u64::from(part)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            mixed ^ mixed >> 29
        });
        Some(Slot(((hash >> 32) % terms.coded_slots() as u64) as u8))
    }

    /// Whether a coordinator with this vocabulary and these terms can count it.
    pub fn fits(&self, vocabulary: &Vocabulary, terms: &Terms) -> bool {
        match *self {
            Self::Unit(unit) => vocabulary.admits(&unit),
            Self::Step { condition, destination } => {
                vocabulary.has_condition(condition) && vocabulary.has_destination(destination)
            }
            Self::Choice { cohort, item } => vocabulary.has_condition(cohort) && item < terms.items,
            Self::Reason { condition, reasoning, .. } => {
                vocabulary.has_condition(condition) && vocabulary.has_reasoning(reasoning)
            }
            Self::Prose { condition, .. } => vocabulary.has_condition(condition) && terms.prose,
        }
    }
}

/// A short clause of plain words: lower-case ASCII letters and single spaces. There is no room in
/// it for a number, an address or markup.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Prose(String);

impl Prose {
    /// The longest clause, in bytes.
    pub const MAX_BYTES: usize = 100;

    /// The clause's words.
    pub fn words(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.split(' ')
    }
}

impl TryFrom<String> for Prose {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let plain = |word: &str| !word.is_empty() && word.bytes().all(|c| c.is_ascii_lowercase());
        let fits = text.len() <= Self::MAX_BYTES && text.split(' ').all(plain);
        fits.then_some(Self(text)).ok_or("prose must be at most 100 bytes of lower-case words")
    }
}

impl fmt::Display for Prose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
