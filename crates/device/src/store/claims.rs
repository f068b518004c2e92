//! A claim as it is stored and exported.
//!
//! A claim is stored without a project: it has its event's, or none if it is about an allergy or an
//! intolerance.

use nearlore_core::{Basis, Claim, Holder, Subject};
use nearlore_protocol::VocabularyId;
use serde::{Deserialize, Serialize};

/// The stored bases of a stated claim that a model read, and of one that it says has ended.
const READ: &str = "read";
const ENDED: &str = "ended";

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredClaim {
    /// `None` for the user.
    holder: Option<String>,
    subject: StoredSubject,
    strength: f32,
    basis: String,
    pinned: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StoredSubject {
    Tag(String),
    Phrase(String),
    Concept { vocabulary: VocabularyId, id: u32, name: String },
    Topic(String),
    Fact { attribute: String, value: String },
    Detail { attribute: String, value: String },
    Instruction(String),
    Plan { what: String, when: String, date: Option<String> },
}

impl StoredClaim {
    pub fn of(claim: &Claim) -> Self {
        let basis = match claim.basis {
            _ if claim.ended => ENDED,
            Basis::Stated if claim.by_model => READ,
            basis => basis.name(),
        };
        Self {
            holder: claim.holder.name().map(str::to_owned),
            subject: StoredSubject::of(&claim.subject),
            strength: claim.strength,
            basis: basis.to_owned(),
            pinned: claim.pinned,
        }
    }

    pub fn read(self) -> Option<Claim> {
        let by_model = [READ, ENDED].contains(&self.basis.as_str());
        let basis = if by_model { Basis::Stated } else { Basis::named(&self.basis)? };
        let mut claim = Claim::new(self.subject.read(), self.strength, basis);
        (claim.by_model, claim.ended) = (by_model, self.basis == ENDED);
        (claim.holder, claim.pinned) =
            (self.holder.map_or(Holder::User, Holder::Other), self.pinned);
        Some(claim)
    }
}

impl StoredSubject {
    pub fn of(subject: &Subject) -> Self {
        match subject.clone() {
            Subject::Tag(name) => Self::Tag(name),
            Subject::Phrase(name) => Self::Phrase(name),
            Subject::Concept { vocabulary, id, name } => Self::Concept { vocabulary, id, name },
            Subject::Topic(name) => Self::Topic(name),
            Subject::Fact { attribute, value } => Self::Fact { attribute, value },
            Subject::Detail { attribute, value } => Self::Detail { attribute, value },
            Subject::Instruction(words) => Self::Instruction(words),
            Subject::Plan { what, when, date } => Self::Plan { what, when, date },
            _ => unreachable!("every kind of subject has a stored form"),
        }
    }

    pub fn read(self) -> Subject {
        match self {
            Self::Tag(name) => Subject::Tag(name),
            Self::Phrase(name) => Subject::Phrase(name),
            Self::Concept { vocabulary, id, name } => Subject::Concept { vocabulary, id, name },
            Self::Topic(name) => Subject::Topic(name),
            Self::Fact { attribute, value } => Subject::Fact { attribute, value },
            Self::Detail { attribute, value } => Subject::Detail { attribute, value },
            Self::Instruction(words) => Subject::Instruction(words),
            Self::Plan { what, when, date } => Subject::Plan { what, when, date },
        }
    }
}
