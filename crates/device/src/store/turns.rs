//! A conversation's turn as it is stored and exported.

use nearlore_core::converse::{Aim, Answer, Move, Turn};
use nearlore_core::{InvalidInput, ItemId};
use serde::{Deserialize, Serialize};

use super::claims::StoredSubject;

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredTurn {
    /// In hexadecimal, since JSON's numbers are too short.
    conversation: String,
    aim: String,
    #[serde(rename = "move")]
    made: StoredMove,
    answer: StoredAnswer,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StoredMove {
    Ask(StoredSubject),
    Compare([String; 2]),
    Recommend(Vec<String>),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredAnswer {
    Yes,
    No,
    Unsure,
    Pick(usize),
    Other,
    Leave,
}

impl StoredTurn {
    pub fn of(turn: &Turn) -> Self {
        let answer = match turn.answer() {
            Answer::Yes => StoredAnswer::Yes,
            Answer::No => StoredAnswer::No,
            Answer::Unsure => StoredAnswer::Unsure,
            Answer::Pick(at) => StoredAnswer::Pick(at),
            Answer::Other => StoredAnswer::Other,
            Answer::Leave => StoredAnswer::Leave,
            _ => unreachable!("every answer has a stored form"),
        };
        Self {
            conversation: format!("{:016x}", turn.conversation()),
            aim: turn.aim().name().to_owned(),
            made: StoredMove::of(turn.made()),
            answer,
        }
    }

    pub fn read(self) -> Result<Turn, InvalidInput> {
        let answer = match self.answer {
            StoredAnswer::Yes => Answer::Yes,
            StoredAnswer::No => Answer::No,
            StoredAnswer::Unsure => Answer::Unsure,
            StoredAnswer::Pick(at) => Answer::Pick(at),
            StoredAnswer::Other => Answer::Other,
            StoredAnswer::Leave => Answer::Leave,
        };
        let known = u64::from_str_radix(&self.conversation, 16).ok().zip(Aim::named(&self.aim));
        let (conversation, aim) = known.ok_or(InvalidInput::Unknown { what: "a conversation" })?;
        Turn::new(conversation, aim, self.made.read()?, answer)
    }
}

impl StoredMove {
    pub fn of(made: &Move) -> Self {
        match made {
            Move::Ask(subject) => Self::Ask(StoredSubject::of(subject)),
            Move::Compare(pair) => Self::Compare(pair.each_ref().map(ItemId::to_string)),
            Move::Recommend(items) => {
                Self::Recommend(items.iter().map(ItemId::to_string).collect())
            }
            _ => unreachable!("every move has a stored form"),
        }
    }

    pub fn read(self) -> Result<Move, InvalidInput> {
        Ok(match self {
            Self::Ask(subject) => Move::Ask(subject.read()),
            Self::Compare([a, b]) => Move::Compare([a.parse()?, b.parse()?]),
            Self::Recommend(ids) => {
                Move::Recommend(ids.iter().map(|id| id.parse()).collect::<Result<_, _>>()?)
            }
        })
    }
}
