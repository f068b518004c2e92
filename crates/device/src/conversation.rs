//! A conversation's place, which the caller holds between turns.

use nearlore_core::converse::{Aim, Answer, Move, Turn};
use nearlore_core::rank::Request;
use nearlore_core::{EventId, InvalidInput};
use nearlore_protocol::codec::Format;
use serde::{Deserialize, Serialize};

use crate::draft::random;
use crate::store::StoredMove;

const SAVED: Format<{ 64 << 10 }> = Format::new("conversation", *b"NLcv", 1);

/// One conversation. Pass it to [`Device::prompt`](crate::Device::prompt) and to
/// [`Device::answer`](crate::Device::answer) or [`Device::reply`](crate::Device::reply), in turn.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Conversation {
    pub(crate) id: u64,
    pub(crate) aim: Aim,
    /// How many turns have been answered.
    pub(crate) turns: usize,
    /// The move that awaits an answer.
    pub(crate) pending: Option<Move>,
    /// What the user has asked for in their own words, oldest first.
    pub(crate) wishes: Vec<String>,
    pub(crate) request: Request,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    id: u64,
    aim: String,
    turns: u16,
    pending: Option<StoredMove>,
    wishes: Vec<String>,
}

impl Conversation {
    /// A new conversation, whose lists are the best ten of the whole catalogue.
    pub fn new(aim: Aim) -> Self {
        let (id, request) = (u64::from_le_bytes(random()), Request::top(10));
        Self { id, aim, turns: 0, pending: None, wishes: Vec::new(), request }
    }

    /// Keeps to the request's candidates, exclusions and instruction. Its count, from 1 to 100, is
    /// the length of a list.
    pub fn within(self, request: Request) -> Self {
        Self { request, ..self }
    }

    /// Its place as bytes, for a caller that cannot keep the value. The request is not among them.
    pub fn save(&self) -> Vec<u8> {
        SAVED.encode(&Saved {
            id: self.id,
            aim: self.aim.name().to_owned(),
            turns: self.turns as u16,
            pending: self.pending.as_ref().map(StoredMove::of),
            wishes: self.wishes.clone(),
        })
    }

    /// Reads what [`Self::save`] wrote.
    pub fn restore(bytes: &[u8]) -> Result<Self, InvalidInput> {
        let unknown = InvalidInput::Unknown { what: "the conversation" };
        let Saved { id, aim, turns, pending, wishes } = SAVED.decode(bytes).map_err(|_| unknown)?;
        let pending = pending.map(StoredMove::read).transpose()?;
        let aim = Aim::named(&aim).ok_or(unknown)?;
        Ok(Self { id, turns: turns.into(), pending, wishes, ..Self::new(aim) })
    }

    /// The id of the event of the turn that is open, so that an answer which is sent again counts once.
    pub(crate) fn event(&self, part: &str) -> EventId {
        EventId::new(&format!("{part}-{:016x}-{}", self.id, self.turns)).expect("it is short")
    }

    /// The open turn, with this answer.
    pub(crate) fn turn(&self, answer: Answer) -> Result<Turn, InvalidInput> {
        let made = self.pending.clone().ok_or(InvalidInput::NothingAsked)?;
        Turn::new(self.id, self.aim, made, answer)
    }

    /// Drops the oldest wishes if they no longer all fit in a request.
    pub(crate) fn add_wish(&mut self, wish: Option<String>) {
        self.wishes.extend(wish);
        while with_wishes(&self.request, &self.wishes).is_err() && !self.wishes.is_empty() {
            self.wishes.remove(0);
        }
    }
}

/// The request, with the wishes after its own instruction.
pub(crate) fn with_wishes(request: &Request, wishes: &[String]) -> Result<Request, InvalidInput> {
    let wishes = wishes.iter().map(String::as_str);
    let asked: Vec<&str> = request.instruction().into_iter().chain(wishes).collect();
    match asked.is_empty() {
        true => Ok(request.clone()),
        false => request.clone().instructed(&asked.join(". ")),
    }
}
