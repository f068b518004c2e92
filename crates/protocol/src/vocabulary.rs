use std::fmt;

use serde::{Deserialize, Serialize};

use crate::codec::{self, DecodeError, Format};
use crate::{Condition, Destination, Direction, ReasonKind, Reasoning, Topic, Unit};

const FORMAT: Format<{ 64 << 20 }> = Format::new("vocabulary", *b"NLvo", 1);

/// The names of everything that a [`Unit`] can mention, for one catalogue or task domain.
///
/// It also fixes the cells that a coordinator tallies: noise covers all of them, reported or not.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Names", try_from = "Names")]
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

/// The ways in which units are tallied. A device counts at most once in a cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Table {
    /// By destination alone: what is widely chosen.
    Destinations,
    /// By condition and destination: what follows what.
    Transitions,
    /// By condition, direction and reason, apart so that reasons do not thin out the other counts.
    Reasons,
}

impl Table {
    /// Every table.
    pub const ALL: [Self; 3] = [Self::Destinations, Self::Transitions, Self::Reasons];
}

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
        FORMAT.decode(bytes)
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

    /// The name of each [`Topic`].
    pub fn topics(&self) -> &[String] {
        &self.names.topics
    }

    /// Every reason that can be given: each kind, and then a shared tag of each topic.
    pub fn reasonings(&self) -> impl Iterator<Item = Reasoning> + use<> {
        let topics = (0..self.topics().len() as u32)
            .map(|topic| Reasoning { kind: ReasonKind::SharedTag, topic: Some(Topic(topic)) });
        ReasonKind::ALL.into_iter().map(|kind| Reasoning { kind, topic: None }).chain(topics)
    }

    /// Whether every part of `unit` is in this vocabulary.
    pub fn admits(&self, unit: &Unit) -> bool {
        self.has_condition(unit.condition)
            && self.has_destination(unit.transition.destination)
            && self.has_reasoning(unit.reasoning)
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
        let because = self.because(unit.reasoning);
        Some(format!("After “{condition}”, {went} “{destination}”, because {because}."))
    }

    /// The reason as a clause.
    pub fn because(&self, reasoning: Reasoning) -> String {
        let topic = reasoning.topic.and_then(|topic| self.topics().get(topic.0 as usize));
        let clause = match (reasoning.kind, topic) {
            (_, Some(topic)) => return format!("both are “{topic}”"),
            (ReasonKind::SharedTag, _) => "they share a tag",
            (ReasonKind::LikeFavourite, _) => "it is like a recent favourite",
            (ReasonKind::Habit, _) => "it is a habit",
            (ReasonKind::WidelyChosen, _) => "it is widely chosen",
            (ReasonKind::ChangeOfScene, _) => "it is a change of scene",
            (ReasonKind::AskedFor, _) => "it was wished for",
        };
        clause.to_owned()
    }

    /// How many cells `table` has.
    pub fn cells(&self, table: Table) -> usize {
        let conditions = self.conditions().len();
        match table {
            Table::Destinations => self.destinations().len(),
            Table::Transitions => conditions.saturating_mul(self.destinations().len()),
            Table::Reasons => (conditions * Direction::ALL.len()).saturating_mul(self.reasons()),
        }
    }

    /// The cell of [`Table::Transitions`] for one step.
    pub fn transition_cell(&self, condition: Condition, destination: Destination) -> usize {
        condition.0 as usize * self.destinations().len() + destination.0 as usize
    }

    /// The cell of [`Table::Reasons`] for one reason in one branch.
    pub fn reason_cell(&self, condition: Condition, direction: Direction, why: Reasoning) -> usize {
        let branch = condition.0 as usize * Direction::ALL.len() + direction as usize;
        branch * self.reasons() + why.number()
    }

    pub(crate) fn has_condition(&self, condition: Condition) -> bool {
        (condition.0 as usize) < self.conditions().len()
    }

    pub(crate) fn has_destination(&self, destination: Destination) -> bool {
        (destination.0 as usize) < self.destinations().len()
    }

    pub(crate) fn has_topic(&self, topic: Topic) -> bool {
        (topic.0 as usize) < self.topics().len()
    }

    pub(crate) fn has_reasoning(&self, Reasoning { kind, topic }: Reasoning) -> bool {
        topic.is_none_or(|topic| kind == ReasonKind::SharedTag && self.has_topic(topic))
    }

    fn reasons(&self) -> usize {
        ReasonKind::ALL.len() + self.topics().len()
    }
}

impl From<Vocabulary> for Names {
    fn from(vocabulary: Vocabulary) -> Self {
        vocabulary.names
    }
}

impl TryFrom<Names> for Vocabulary {
    type Error = DecodeError;

    fn try_from(names: Names) -> Result<Self, DecodeError> {
        let Names { meaning, conditions, destinations, topics } = names;
        Self::new(meaning, conditions, destinations, topics).ok_or(FORMAT.damaged())
    }
}

impl fmt::Display for VocabularyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}
