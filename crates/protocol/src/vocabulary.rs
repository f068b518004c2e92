use std::fmt;

use serde::{Deserialize, Serialize};

use crate::codec::{self, DecodeError, Format};
use crate::{Condition, Destination, Direction, ReasonKind, Table, Unit};

const FORMAT: Format<{ 64 << 20 }> = Format::new("vocabulary", *b"NLvo", 1);

/// The names of everything that a [`Unit`] can mention, for one catalogue or task domain.
///
/// It also fixes the cells that a coordinator tallies: noise covers all of them, reported or not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Vocabulary {
    id: VocabularyId,
    names: Names,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Names {
    meaning: [u8; 16],
    conditions: Vec<String>,
    destinations: Vec<String>,
    topics: Vec<String>,
}

/// Equal on two machines exactly when their vocabularies' ids mean the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct VocabularyId(pub [u8; 16]);

impl Vocabulary {
    /// The most cells that one table may have.
    pub const MAX_CELLS: usize = 1 << 23;

    /// `meaning` is a digest of whatever the names stand for, so that two vocabularies with the
    /// same names over different things get different ids. `None` if a table would be empty or
    /// over [`Self::MAX_CELLS`].
    pub fn new(
        meaning: [u8; 16],
        conditions: Vec<String>,
        destinations: Vec<String>,
        topics: Vec<String>,
    ) -> Option<Self> {
        let names = Names { meaning, conditions, destinations, topics };
        let id = VocabularyId(codec::digest([FORMAT.encode(&names)]));
        let vocabulary = Self { id, names };
        let fits = |table| (1..=Self::MAX_CELLS).contains(&vocabulary.cells(table));
        Table::ALL.into_iter().all(fits).then_some(vocabulary)
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        let Names { meaning, conditions, destinations, topics } = FORMAT.decode(bytes)?;
        Self::new(meaning, conditions, destinations, topics).ok_or(FORMAT.damaged())
    }

    /// The vocabulary as a coordinator stores it.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(&self.names)
    }

    /// What messages call this vocabulary.
    pub fn id(&self) -> VocabularyId {
        self.id
    }

    /// The name of each [`Condition`].
    pub fn conditions(&self) -> &[String] {
        &self.names.conditions
    }

    /// The name of each [`Destination`].
    pub fn destinations(&self) -> &[String] {
        &self.names.destinations
    }

    /// The name of each [`Topic`](crate::Topic).
    pub fn topics(&self) -> &[String] {
        &self.names.topics
    }

    /// Whether every part of `unit` is in this vocabulary.
    pub fn admits(&self, unit: &Unit) -> bool {
        (unit.condition.0 as usize) < self.conditions().len()
            && (unit.transition.destination.0 as usize) < self.destinations().len()
            && unit.reasoning.topic.is_none_or(|topic| {
                unit.reasoning.kind == ReasonKind::SharedTag
                    && (topic.0 as usize) < self.topics().len()
            })
    }

    /// The unit in words, if this vocabulary admits it.
    pub fn sentence(&self, unit: &Unit) -> Option<String> {
        if !self.admits(unit) {
            return None;
        }
        let condition = &self.conditions()[unit.condition.0 as usize];
        let destination = &self.destinations()[unit.transition.destination.0 as usize];
        let went = match unit.transition.direction {
            Direction::Continue => "continued with",
            Direction::Return => "returned to",
            Direction::Explore => "explored",
        };
        let because = match (unit.reasoning.kind, unit.reasoning.topic) {
            (_, Some(topic)) => &format!("both are “{}”", self.topics()[topic.0 as usize]),
            (ReasonKind::SharedTag, _) => "they share a tag",
            (ReasonKind::LikeFavourite, _) => "it is like a recent favourite",
            (ReasonKind::Habit, _) => "it is a habit",
            (ReasonKind::WidelyChosen, _) => "it is widely chosen",
            (ReasonKind::ChangeOfScene, _) => "it is a change of scene",
            (ReasonKind::AskedFor, _) => "it was wished for",
        };
        Some(format!("After “{condition}”, {went} “{destination}”, because {because}."))
    }

    /// How many cells `table` has.
    pub fn cells(&self, table: Table) -> usize {
        let conditions = self.conditions().len();
        match table {
            Table::Destinations => self.destinations().len(),
            Table::Transitions => conditions.saturating_mul(self.destinations().len()),
            Table::Reasons => (conditions * Direction::COUNT).saturating_mul(self.reasons()),
        }
    }

    /// The cell of `table` in which an admitted `unit` counts.
    pub fn cell(&self, table: Table, unit: &Unit) -> usize {
        match table {
            Table::Destinations => unit.transition.destination.0 as usize,
            Table::Transitions => self.transition_cell(unit.condition, unit.transition.destination),
            Table::Reasons => {
                let branch = unit.condition.0 as usize * Direction::COUNT
                    + unit.transition.direction as usize;
                let reason = match unit.reasoning.topic {
                    Some(topic) => ReasonKind::COUNT + topic.0 as usize,
                    None => unit.reasoning.kind as usize,
                };
                branch * self.reasons() + reason
            }
        }
    }

    /// The cell of [`Table::Transitions`] for one step.
    pub fn transition_cell(&self, condition: Condition, destination: Destination) -> usize {
        condition.0 as usize * self.destinations().len() + destination.0 as usize
    }

    fn reasons(&self) -> usize {
        ReasonKind::COUNT + self.topics().len()
    }
}

impl fmt::Display for VocabularyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&codec::hex(&self.0))
    }
}
