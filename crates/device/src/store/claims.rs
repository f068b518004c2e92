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
enum StoredSubject {
    Tag(String),
    Phrase(String),
    Concept { vocabulary: VocabularyId, id: u32, name: String },
    Topic(String),
    Fact { attribute: String, value: String },
}

impl StoredClaim {
    pub fn of(claim: &Claim) -> Self {
        let subject = match claim.subject.clone() {
            Subject::Tag(name) => StoredSubject::Tag(name),
            Subject::Phrase(name) => StoredSubject::Phrase(name),
            Subject::Concept { vocabulary, id, name } => {
                StoredSubject::Concept { vocabulary, id, name }
            }
            Subject::Topic(name) => StoredSubject::Topic(name),
            Subject::Fact { attribute, value } => StoredSubject::Fact { attribute, value },
            _ => unreachable!("every kind of subject has a stored form"),
        };
        let (holder, basis) =
            (claim.holder.name().map(str::to_owned), claim.basis.name().to_owned());
        Self { holder, subject, strength: claim.strength, basis, pinned: claim.pinned }
    }

    pub fn read(self) -> Option<Claim> {
        let subject = match self.subject {
            StoredSubject::Tag(name) => Subject::Tag(name),
            StoredSubject::Phrase(name) => Subject::Phrase(name),
            StoredSubject::Concept { vocabulary, id, name } => {
                Subject::Concept { vocabulary, id, name }
            }
            StoredSubject::Topic(name) => Subject::Topic(name),
            StoredSubject::Fact { attribute, value } => Subject::Fact { attribute, value },
        };
        let mut claim = Claim::new(subject, self.strength, Basis::named(&self.basis)?);
        (claim.holder, claim.pinned) =
            (self.holder.map_or(Holder::User, Holder::Other), self.pinned);
        Some(claim)
    }
}
