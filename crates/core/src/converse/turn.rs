//! One exchange of a conversation, as an event holds it.

use crate::catalog::{Catalog, Item};
use crate::named::named;
use crate::{Basis, Claim, InvalidInput, ItemId, Subject};

/// How firmly a yes and a no to "Do you like…?" are believed. One word says less than a sentence
/// of the user's own, and a no less than a yes.
const LIKES: f32 = 0.25;
const DOES_NOT_LIKE: f32 = -0.12;

named! {
    /// What a conversation is for.
    Aim {
        /// Finding something for now. Its answers are a mood, and end with it.
        Find = "find",
        /// Getting to know the user. Its answers are about their lasting taste.
        Introduce = "introduce",
    }
}

/// What the policy can do in a turn.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Move {
    /// Ask about a tag, a phrase or a concept.
    Ask(Subject),
    /// Ask which of two items is nearer the mark.
    Compare([ItemId; 2]),
    /// Recommend these items, best first.
    Recommend(Vec<ItemId>),
}

/// What the user made of a [`Move`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// To a question about a subject.
    Yes,
    /// No; or neither of the two; or none of the list.
    No,
    /// "I don't know."
    Unsure,
    /// The item at this position, from 0.
    Pick(usize),
    /// The user spoke of something else.
    Other,
    /// The user gave up.
    Leave,
}

/// A move, and an answer that fits it.
#[derive(Debug, Clone, PartialEq)]
pub struct Turn {
    conversation: u64,
    aim: Aim,
    made: Move,
    answer: Answer,
    claim: Option<Claim>,
}

impl Move {
    /// The most items that one move recommends.
    pub const MAX_ITEMS: usize = 100;

    /// The items that it shows.
    pub fn items(&self) -> &[ItemId] {
        match self {
            Self::Ask(_) => &[],
            Self::Compare(items) => items,
            Self::Recommend(items) => items,
        }
    }

    /// The subject that it asks about.
    pub fn subject(&self) -> Option<&Subject> {
        if let Self::Ask(subject) = self { Some(subject) } else { None }
    }

    /// "ask", "compare" or "recommend".
    pub fn name(&self) -> &'static str {
        match self {
            Self::Ask(_) => "ask",
            Self::Compare(_) => "compare",
            Self::Recommend(_) => "recommend",
        }
    }

    /// What to say to the user. The items are listed after it.
    pub(super) fn wording(&self, aim: Aim) -> String {
        match (self, aim) {
            (Self::Ask(subject), Aim::Find) => format!("Are you after {subject} this time?"),
            (Self::Ask(subject), Aim::Introduce) => format!("Do you like {subject}?"),
            (Self::Compare(_), Aim::Find) => "Which is nearer to what you are after?".to_owned(),
            (Self::Compare(_), Aim::Introduce) => "Which is more to your taste?".to_owned(),
            (Self::Recommend(_), _) => "How about one of these?".to_owned(),
        }
    }
}

impl Turn {
    /// Refuses an answer that the move does not allow.
    pub fn new(
        conversation: u64,
        aim: Aim,
        made: Move,
        answer: Answer,
    ) -> Result<Self, InvalidInput> {
        InvalidInput::check_size("a turn", made.items().len(), Move::MAX_ITEMS, "items")?;
        let stated =
            |strength: f32| Some(Claim::new(made.subject()?.clone(), strength, Basis::Stated));
        stated(LIKES).iter().try_for_each(Claim::check)?;
        let claim = match answer {
            Answer::Yes => Some(stated(LIKES).ok_or(InvalidInput::Answer)?),
            Answer::No => stated(DOES_NOT_LIKE),
            Answer::Pick(at) if at >= made.items().len() => return Err(InvalidInput::Answer),
            _ => None,
        };
        Ok(Self { conversation, aim, claim: claim.filter(|_| aim == Aim::Introduce), made, answer })
    }

    /// The same in each turn of one conversation.
    pub fn conversation(&self) -> u64 {
        self.conversation
    }

    /// What the conversation was for.
    pub fn aim(&self) -> Aim {
        self.aim
    }

    /// What the policy did.
    pub fn made(&self) -> &Move {
        &self.made
    }

    /// What the user answered.
    pub fn answer(&self) -> Answer {
        self.answer
    }

    /// The recommendation that the user took, if they took one.
    pub fn accepted(&self) -> Option<&ItemId> {
        match (&self.made, self.answer) {
            (Move::Recommend(items), Answer::Pick(at)) => items.get(at),
            _ => None,
        }
    }

    /// Whether the user ended the conversation with it.
    pub fn is_last(&self) -> bool {
        self.accepted().is_some() || self.answer == Answer::Leave
    }

    /// What it says of the user's lasting taste. A mood says nothing.
    pub(crate) fn claims(&self) -> &[Claim] {
        self.claim.as_slice()
    }

    pub(crate) fn describe(&self, catalog: &Catalog) -> String {
        let title =
            |id: &ItemId| format!("“{}”", catalog.item(id).map_or(id.as_str(), Item::label));
        let titles: Vec<String> = self.made.items().iter().map(title).collect();
        let question = match &self.made {
            Move::Ask(_) => format!("Asked “{}”", self.made.wording(self.aim)),
            Move::Compare(_) => format!("Given {}", titles.join(" or ")),
            Move::Recommend(_) => format!("Offered {}", titles.join(", ")),
        };
        let answer = match self.answer {
            Answer::Yes => "said yes",
            Answer::No => "said no",
            Answer::Unsure => "did not know",
            Answer::Pick(at) => &format!("chose {}", titles[at]),
            Answer::Other => "spoke of something else",
            Answer::Leave => "left",
        };
        format!("{question}, you {answer}")
    }
}
