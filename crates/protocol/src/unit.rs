use serde::{Deserialize, Serialize};

/// In this situation, this came next, for this reason.
///
/// Each part is an id in a [`Vocabulary`](crate::Vocabulary), which can also put the unit into
/// words. There is no room in it for text, an item or a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Unit {
    /// The situation.
    pub condition: Condition,
    /// What came next.
    pub transition: Transition,
    /// Why.
    pub reasoning: Reasoning,
}

/// A situation: a position in the vocabulary's conditions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Condition(pub u32);

/// Somewhere to go: a position in the vocabulary's destinations.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Destination(pub u32);

/// What a reason is about: a position in the vocabulary's topics.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Topic(pub u32);

/// A step from a condition.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Transition {
    /// How the step relates to what came before.
    pub direction: Direction,
    /// Where it led.
    pub destination: Destination,
}

/// How a step relates to what came before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Direction {
    /// It stays within the condition.
    Continue,
    /// It goes back to somewhere familiar.
    Return,
    /// It goes somewhere new.
    Explore,
}

impl Direction {
    /// Every direction, in order.
    pub const ALL: [Self; 3] = [Self::Continue, Self::Return, Self::Explore];

    /// What people do who go this way, in words.
    pub fn present(self) -> &'static str {
        match self {
            Self::Continue => "continue with more of the same",
            Self::Return => "return to something familiar",
            Self::Explore => "explore something new",
        }
    }

    /// What someone did who went this way, in words.
    pub fn past(self) -> &'static str {
        match self {
            Self::Continue => "continued",
            Self::Return => "returned to something familiar",
            Self::Explore => "explored",
        }
    }
}

/// The cause that a device's own memory gives for a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Reasoning {
    /// The kind of cause.
    pub kind: ReasonKind,
    /// The public tag behind [`ReasonKind::SharedTag`], if it can be named. Other kinds have none.
    pub topic: Option<Topic>,
}

/// The kinds of cause.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ReasonKind {
    /// It shares a tag or a maker with the last choice.
    SharedTag,
    /// It resembles a recent favourite.
    LikeFavourite,
    /// The user keeps choosing this.
    Habit,
    /// Many people choose it.
    WidelyChosen,
    /// It is unlike what came before.
    ChangeOfScene,
    /// The user had asked or wished for it.
    AskedFor,
}

impl ReasonKind {
    /// Every kind, in order.
    pub const ALL: [Self; 6] = [
        Self::SharedTag,
        Self::LikeFavourite,
        Self::Habit,
        Self::WidelyChosen,
        Self::ChangeOfScene,
        Self::AskedFor,
    ];
}

impl Reasoning {
    /// Its position in [`Vocabulary::reasonings`](crate::Vocabulary::reasonings).
    pub fn number(self) -> usize {
        self.topic.map_or(self.kind as usize, |topic| ReasonKind::ALL.len() + topic.0 as usize)
    }
}
