use std::fmt;

use nearlore_protocol::{VocabularyId, codec};

use crate::{EventId, Timestamp};

/// A revisable claim about the user, with the events that it rests on.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Belief {
    /// The same whenever the belief is formed again from the same first event.
    pub id: BeliefId,
    /// What it is about.
    pub subject: Subject,
    /// From -1, a firm dislike, to 1, a firm liking.
    pub strength: f32,
    /// The newest events that support it, oldest first. Never empty.
    pub evidence: Vec<EventId>,
    /// The time of the first event that supported it.
    pub since: Timestamp,
    /// When and why it stopped being held, for a belief in the history.
    pub ended: Option<(Timestamp, Ending)>,
}

/// Names a [`Belief`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct BeliefId(pub [u8; 6]);

/// What a [`Belief`] is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Subject {
    /// Items with this tag.
    Tag(String),
    /// Items whose text has this word or phrase.
    Phrase(String),
    /// Items in one of a catalogue's concepts.
    Concept {
        /// The vocabulary in which `id` means something.
        vocabulary: VocabularyId,
        /// The concept's position in the tree.
        id: u32,
        /// Its name.
        name: String,
    },
}

/// Why a [`Belief`] is no longer held.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// Later events spoke against it.
    Contradicted,
    /// Nothing supported it for too long.
    Faded,
    /// It became part of another belief.
    Merged,
    /// Stronger beliefs of its kind took its place.
    Displaced,
}

impl Belief {
    /// The most events that a belief cites.
    pub const MAX_EVIDENCE: usize = 32;
    /// From this strength on, a belief is worded as a strong one.
    pub(crate) const STRONG: f32 = 0.5;

    /// A belief first supported by the event `first`, at `since`.
    pub fn new(subject: Subject, strength: f32, first: EventId, since: Timestamp) -> Self {
        let id = BeliefId(codec::digest([subject.kind(), subject.name(), first.as_str()]));
        Self {
            id,
            subject,
            strength: strength.clamp(-1.0, 1.0),
            evidence: vec![first],
            since,
            ended: None,
        }
    }

    /// The claim in words, such as "Likes horror".
    pub fn statement(&self) -> String {
        let verb = match (self.strength > 0.0, self.strength.abs() >= Self::STRONG) {
            (true, true) => "Loves",
            (true, false) => "Likes",
            (false, false) => "Tends to avoid",
            (false, true) => "Dislikes",
        };
        format!("{verb} {}", self.subject)
    }

    pub(crate) fn cite(&mut self, event: &EventId) {
        if !self.evidence.contains(event) {
            self.evidence.push(event.clone());
            self.evidence.drain(..self.evidence.len().saturating_sub(Self::MAX_EVIDENCE));
        }
    }
}

impl Subject {
    /// "tag", "phrase" or "concept".
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Tag(_) => "tag",
            Self::Phrase(_) => "phrase",
            Self::Concept { .. } => "concept",
        }
    }

    /// The bare tag, phrase or concept name.
    pub fn name(&self) -> &str {
        match self {
            Self::Tag(name) | Self::Phrase(name) | Self::Concept { name, .. } => name,
        }
    }
}

/// The subject as the object of "likes".
impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tag(name) => f.write_str(name),
            Self::Phrase(name) => write!(f, "“{name}” titles"),
            Self::Concept { name, .. } => write!(f, "the “{name}” group"),
        }
    }
}

impl Ending {
    /// The ending with this [`Self::name`].
    pub fn named(name: &str) -> Option<Self> {
        [Self::Contradicted, Self::Faded, Self::Merged, Self::Displaced]
            .into_iter()
            .find(|ending| ending.name() == name)
    }

    /// One word for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Contradicted => "contradicted",
            Self::Faded => "faded",
            Self::Merged => "merged",
            Self::Displaced => "displaced",
        }
    }
}

impl fmt::Display for BeliefId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&codec::hex(&self.0))
    }
}
