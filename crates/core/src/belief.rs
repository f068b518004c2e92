use std::{fmt, str::FromStr};

use nearlore_protocol::codec;

use crate::named::named;
use crate::{Claim, EventId, InvalidInput, Timestamp};

/// A revisable claim, with the events that it rests on.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Belief {
    /// The same whenever the belief is formed again from the same first event.
    pub id: BeliefId,
    /// What is believed.
    pub claim: Claim,
    /// The newest events that support it, oldest first. Never empty.
    pub evidence: Vec<EventId>,
    /// The time of the first event that supported it.
    pub since: Timestamp,
    /// When and why it stopped being held, for a belief in the history.
    pub ended: Option<(Timestamp, Ending)>,
}

/// Names a [`Belief`]. As text, it is twelve hexadecimal digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct BeliefId(pub [u8; 6]);

named! {
    /// Why a [`Belief`] is no longer held.
    Ending {
        /// Later actions spoke against it.
        Contradicted = "contradicted",
        /// The user said otherwise.
        Superseded = "superseded",
        /// Nothing supported it for too long.
        Faded = "faded",
        /// It became part of another belief.
        Merged = "merged",
        /// Stronger beliefs of its kind took its place.
        Displaced = "displaced",
    }
}

impl Belief {
    /// The most events that a belief cites.
    pub const MAX_EVIDENCE: usize = 32;

    /// A belief first supported by the event `first`, at `since`.
    pub fn new(claim: Claim, first: EventId, since: Timestamp) -> Self {
        let (subject, holder) = (&claim.subject, claim.holder.name().unwrap_or_default());
        let stance = if claim.strength < 0.0 { "-" } else { "+" };
        let id = codec::digest([holder, stance, subject.kind(), subject.name(), first.as_str()]);
        Self { id: BeliefId(id), claim, evidence: vec![first], since, ended: None }
    }

    /// The claim in words, such as "Likes horror".
    pub fn statement(&self) -> String {
        self.claim.statement()
    }

    /// Adds an event to its evidence.
    pub fn cite(&mut self, event: &EventId) {
        if !self.evidence.contains(event) {
            self.evidence.push(event.clone());
            self.evidence.drain(..self.evidence.len().saturating_sub(Self::MAX_EVIDENCE));
        }
    }
}

impl fmt::Display for BeliefId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&codec::hex(&self.0))
    }
}

impl FromStr for BeliefId {
    type Err = InvalidInput;

    fn from_str(digits: &str) -> Result<Self, InvalidInput> {
        let sound = digits.len() == 12 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
        let number = u64::from_str_radix(digits, 16).ok().filter(|_| sound);
        let [_, _, id @ ..] = number.ok_or(InvalidInput::BeliefId)?.to_be_bytes();
        Ok(Self(id))
    }
}
