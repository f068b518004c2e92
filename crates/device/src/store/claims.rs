//! A claim as it is stored and exported.

use nearlore_core::{Basis, Claim, Holder, Subject};
use nearlore_protocol::VocabularyId;
use serde::{Deserialize, Serialize};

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
}

impl StoredClaim {
    pub fn of(claim: &Claim) -> Self {
        Self {
            holder: claim.holder.name().map(str::to_owned),
            subject: StoredSubject::of(&claim.subject),
            strength: claim.strength,
            basis: claim.basis.name().to_owned(),
            pinned: claim.pinned,
        }
    }

    pub fn read(self) -> Option<Claim> {
        let mut claim = Claim::new(self.subject.read(), self.strength, Basis::named(&self.basis)?);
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
        }
    }
}
