use nearlore_protocol::codec;

use crate::named::named;
use crate::{BeliefId, Claim, EventId, Timestamp};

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
