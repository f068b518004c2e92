//! What is stored, in types of its own, so that the types in memory can change freely.

use nearlore_core::lifecycle::{Checkpoint, Memory};
use nearlore_core::rank::{self, Feature};
use nearlore_core::{
    Belief, BeliefId, Content, Ending, Event, EventId, ItemId, Rating, Subject, Timestamp,
};
use nearlore_protocol::codec::{DecodeError, Format};
use nearlore_protocol::{Epoch, Epsilon, Snapshot, Ticket, Unit, VocabularyId};
use serde::{Deserialize, Serialize};

use crate::LedgerEntry;

const EVENT: Format<{ 1 << 20 }> = Format::new("event", *b"NLev", 1);
const MEMORY: Format<{ 256 << 20 }> = Format::new("memory", *b"NLme", 1);
const WORDED: Format<{ 1 << 20 }> = Format::new("profile", *b"NLpr", 1);
const OUTBOX: Format<{ 1 << 20 }> = Format::new("outbox", *b"NLou", 1);
const LEDGER: Format<{ 64 << 20 }> = Format::new("ledger", *b"NLle", 1);

/// Something that a store holds at most one of.
pub(crate) trait Record: Sized {
    const NAME: &str;

    fn encode(&self) -> Vec<u8>;
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError>;
}

/// The outcome of the last attempt to word the profile.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Worded {
    /// The digest of the outline that it is about.
    pub outline: [u8; 16],
    /// The model that answered, if one did.
    pub model: Option<String>,
    /// Its wording, if that passed the check.
    pub text: Option<String>,
}

/// An upload that has not been acknowledged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outbox {
    pub vocabulary: VocabularyId,
    pub epoch: Epoch,
    pub ticket: Ticket,
    pub units: Vec<Unit>,
}

/// Every upload, oldest first.
#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct Ledger(pub Vec<LedgerEntry>);

#[derive(Serialize, Deserialize)]
struct StoredEvent {
    id: String,
    at: i64,
    source: String,
    content: StoredContent,
}

#[derive(Serialize, Deserialize)]
enum StoredContent {
    Action { item: String, action: String, rating: Option<f32> },
}

#[derive(Serialize, Deserialize)]
struct StoredMemory {
    events: u64,
    signals: u64,
    digest: [u8; 16],
    /// By feature name, so that features can be added without a migration.
    shifts: Vec<(String, f32)>,
    /// The current ones, then the ended ones.
    beliefs: Vec<StoredBelief>,
}

#[derive(Serialize, Deserialize)]
struct StoredBelief {
    id: [u8; 6],
    subject: StoredSubject,
    strength: f32,
    evidence: Vec<String>,
    since: i64,
    ended: Option<(i64, String)>,
}

#[derive(Serialize, Deserialize)]
enum StoredSubject {
    Tag(String),
    Phrase(String),
    Concept(VocabularyId, u32, String),
}

pub(super) fn encode_event(event: &Event) -> Vec<u8> {
    let content = match &event.content {
        Content::Action { item, action, rating } => StoredContent::Action {
            item: item.to_string(),
            action: action.name().to_owned(),
            rating: rating.map(Rating::get),
        },
        _ => unreachable!("every kind of event has a stored form"),
    };
    EVENT.encode(&StoredEvent {
        id: event.id.to_string(),
        at: event.at.0,
        source: event.source.name().to_owned(),
        content,
    })
}

pub(super) fn decode_event(bytes: &[u8]) -> Result<Event, DecodeError> {
    let StoredEvent { id, at, source, content } = EVENT.decode(bytes)?;
    let read = || {
        let content = match content {
            StoredContent::Action { item, action, rating } => {
                let rating = rating.map(|share| Rating::out_of(share, 1.0)).transpose()?;
                Content::Action { item: ItemId::new(&item)?, action: action.parse()?, rating }
            }
        };
        Ok(Event::new(EventId::new(&id)?, Timestamp(at), content).with_source(source.parse()?))
    };
    read().map_err(|_: nearlore_core::InvalidInput| EVENT.damaged())
}

impl Record for Memory {
    const NAME: &str = "memory";

    fn encode(&self) -> Vec<u8> {
        let Checkpoint { events, signals, digest } = self.checkpoint;
        let names = Feature::ALL.iter().map(|feature| feature.name().to_owned());
        let shifts = names.zip(*self.policy.shifts()).filter(|&(_, shift)| shift != 0.0).collect();
        let beliefs = self.beliefs.iter().chain(&self.past).map(StoredBelief::of).collect();
        MEMORY.encode(&StoredMemory {
            events: events as u64,
            signals: signals as u64,
            digest,
            shifts,
            beliefs,
        })
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let StoredMemory { events, signals, digest, shifts, beliefs } = MEMORY.decode(bytes)?;
        let beliefs: Option<Vec<Belief>> = beliefs.into_iter().map(StoredBelief::read).collect();
        let mut memory = Self::default();
        (memory.beliefs, memory.past) =
            beliefs.ok_or(MEMORY.damaged())?.into_iter().partition(|belief| belief.ended.is_none());
        memory.policy = rank::policy(|feature| {
            shifts.iter().find(|(name, _)| name == feature.name()).map_or(0.0, |&(_, shift)| shift)
        });
        memory.checkpoint =
            Checkpoint { events: events as usize, signals: signals as usize, digest };
        Ok(memory)
    }
}

impl StoredBelief {
    fn of(belief: &Belief) -> Self {
        let subject = match belief.subject.clone() {
            Subject::Tag(name) => StoredSubject::Tag(name),
            Subject::Phrase(name) => StoredSubject::Phrase(name),
            Subject::Concept { vocabulary, id, name } => {
                StoredSubject::Concept(vocabulary, id, name)
            }
            _ => unreachable!("every kind of subject has a stored form"),
        };
        Self {
            id: belief.id.0,
            subject,
            strength: belief.strength,
            evidence: belief.evidence.iter().map(ToString::to_string).collect(),
            since: belief.since.0,
            ended: belief.ended.map(|(at, ending)| (at.0, ending.name().to_owned())),
        }
    }

    fn read(self) -> Option<Belief> {
        let subject = match self.subject {
            StoredSubject::Tag(name) => Subject::Tag(name),
            StoredSubject::Phrase(name) => Subject::Phrase(name),
            StoredSubject::Concept(vocabulary, id, name) => {
                Subject::Concept { vocabulary, id, name }
            }
        };
        let evidence: Vec<EventId> =
            self.evidence.iter().map(|id| EventId::new(id).ok()).collect::<Option<_>>()?;
        let mut belief =
            Belief::new(subject, self.strength, evidence.first()?.clone(), Timestamp(self.since));
        (belief.id, belief.evidence) = (BeliefId(self.id), evidence);
        if let Some((at, name)) = self.ended {
            belief.ended = Some((Timestamp(at), Ending::named(&name)?));
        }
        Some(belief)
    }
}

impl Record for Ledger {
    const NAME: &str = "ledger";

    fn encode(&self) -> Vec<u8> {
        let entries = self
            .0
            .iter()
            .map(|entry| (entry.epoch, entry.epsilon, entry.units as u32, entry.acknowledged));
        LEDGER.encode(&entries.collect::<Vec<_>>())
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let entries: Vec<(Epoch, Option<Epsilon>, u32, bool)> = LEDGER.decode(bytes)?;
        let entry = |(epoch, epsilon, units, acknowledged)| LedgerEntry {
            epoch,
            epsilon,
            units: units as usize,
            acknowledged,
        };
        Ok(Self(entries.into_iter().map(entry).collect()))
    }
}

impl Record for Snapshot {
    const NAME: &str = "snapshot";

    fn encode(&self) -> Vec<u8> {
        self.to_bytes()
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        Self::from_bytes(bytes)
    }
}

/// For types that exist only to be stored.
macro_rules! stored_as_it_is {
    ($type:ty, $name:literal, $format:ident) => {
        impl Record for $type {
            const NAME: &str = $name;

            fn encode(&self) -> Vec<u8> {
                $format.encode(self)
            }

            fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
                $format.decode(bytes)
            }
        }
    };
}

stored_as_it_is!(Worded, "profile", WORDED);
stored_as_it_is!(Outbox, "outbox", OUTBOX);
