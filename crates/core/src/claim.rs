//! What a belief says, apart from its evidence.

use std::fmt;

use nearlore_protocol::VocabularyId;
use nearlore_text::{has_keywords, keywords, normalize};

use crate::named::named;
use crate::{InvalidInput, Project};

/// Someone's stance on a subject, or a fact about them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Claim {
    /// Whose stance it is.
    pub holder: Holder,
    /// What it is about.
    pub subject: Subject,
    /// From -1, a firm dislike, to 1, a firm liking. A hard rule is -1 and a fact is 1. Said aloud,
    /// 0 takes back a dislike or a rule, or only an allergy or an intolerance if that is the basis.
    /// As a correction, it means no feeling either way.
    pub strength: f32,
    /// How it is known, which decides what can change it.
    pub basis: Basis,
    /// Only a correction or a hard rule changes a pinned claim.
    pub pinned: bool,
    /// Whether a language model read it. Such a claim never lifts a rule. Set only on stated claims.
    pub by_model: bool,
    /// Whether it says that this is no longer so, as "I've left the bakery" does of a job.
    pub ended: bool,
    /// The project within which it holds, if not everywhere. Its event decides that.
    pub project: Option<Project>,
}

/// The person that a [`Claim`] is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Holder {
    /// The person whose memory this is.
    User,
    /// Someone else: a relation in lower case, such as "sister", or a name.
    Other(String),
}

/// What a [`Claim`] is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Subject {
    /// Items with this tag.
    Tag(String),
    /// Items whose title has this word or phrase.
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
    /// Anything else, in the user's words. It need not be in the catalogue.
    Topic(String),
    /// Something that has one value at a time, such as where a person lives.
    Fact {
        /// "lives in"
        attribute: String,
        /// "Leeds"
        value: String,
    },
    /// A fact that can hold beside others with its attribute, such as a child or a language.
    Detail {
        /// "speaks"
        attribute: String,
        /// "Welsh"
        value: String,
    },
    /// How an assistant should behave from now on, in the user's words.
    Instruction(String),
    /// Something that is to happen.
    Plan {
        /// "dentist"
        what: String,
        /// "Friday at 3", as it was said.
        when: String,
        /// The day or month that this meant when it was said, such as "2027-01-01", if it is clear.
        date: Option<String>,
    },
}

named! {
    /// How a [`Claim`] is known, from the least binding to the most.
    Basis {
        /// From actions. It moves with them, and fades without them.
        Observed = "observed",
        /// The user said so. It does not fade, but actions can bear it out or wear it down.
        Stated = "stated",
        /// The user set it. No action changes it.
        Corrected = "corrected",
        /// A hard rule: what matches it is never recommended.
        Rule = "rule",
        /// A hard rule that outlasts even a liking for the same thing.
        Intolerance = "intolerance",
        /// The same, for an allergy.
        Allergy = "allergy",
    }
}

/// Claims with the same key are about the same thing, so only one of them can hold at a time.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Key(Option<String>, &'static str, String, Option<Project>);

impl Claim {
    /// The longest subject, value or name of a holder, in bytes.
    pub const MAX_BYTES: usize = 1024;
    /// From this strength on, a claim is worded as a strong one.
    pub(crate) const STRONG: f32 = 0.5;
    /// The same for what was said: people mean more by "love" than by "like".
    const STRONG_IF_SAID: f32 = 0.75;

    /// An unpinned claim about the user.
    pub fn new(subject: Subject, strength: f32, basis: Basis) -> Self {
        let (pinned, by_model, ended, project) = (false, false, false, None);
        Self { holder: Holder::User, subject, strength, basis, pinned, by_model, ended, project }
    }

    /// The claim that this one is no longer so. It cannot end a rule.
    #[must_use]
    pub fn ending(&self) -> Self {
        Self { basis: Basis::Stated, pinned: false, by_model: true, ended: true, ..self.clone() }
    }

    /// Whether it keeps items out of every recommendation.
    pub fn is_rule(&self) -> bool {
        self.basis >= Basis::Rule && !self.denies_condition()
    }

    /// Whether it says that there is no such allergy or intolerance, as "I'm not allergic to pork"
    /// does. That ends only a belief with the same basis, and leaves "never pork" as it is.
    pub fn denies_condition(&self) -> bool {
        self.is_medical() && self.strength == 0.0
    }

    /// Whether it is about an allergy or an intolerance.
    pub fn is_medical(&self) -> bool {
        self.basis >= Basis::Intolerance
    }

    /// Whether it is a liking, a dislike or a rule, and not a fact or indifference.
    pub fn is_taste(&self) -> bool {
        self.strength != 0.0 && self.subject.can_be_liked()
    }

    /// What it is about, such that "Horror", "horror films" and "horrors" are one thing.
    pub fn key(&self) -> Key {
        let (kind, name) = match &self.subject {
            Subject::Concept { vocabulary, id, .. } => ("concept", format!("{vocabulary} {id}")),
            Subject::Fact { attribute, value } => match combinable_diet(attribute, value) {
                Some(diet) => ("diet", diet.to_owned()),
                None => ("fact", normalize(attribute)),
            },
            Subject::Detail { attribute, value } => {
                ("detail", format!("{}: {}", normalize(attribute), keywords(value).join(" ")))
            }
            Subject::Instruction(words) => ("instruction", normalize(words)),
            Subject::Plan { what, when, date } => {
                ("plan", format!("{}: {}", date.as_ref().unwrap_or(when), keywords(what).join(" ")))
            }
            words => ("words", keywords(words.name()).join(" ")),
        };
        Key(self.holder.name().map(normalize), kind, name, self.project.clone())
    }

    /// Every piece of the user's or the catalogue's text in it.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let (second, third) = match &self.subject {
            Subject::Plan { when, date, .. } => (Some(when.as_str()), date.as_deref()),
            other => (other.attribute(), None),
        };
        [Some(self.subject.name()), second, third, self.holder.name()].into_iter().flatten()
    }

    /// Refuses a claim that is out of bounds.
    pub fn check(&self) -> Result<(), InvalidInput> {
        for text in self.texts() {
            InvalidInput::check_text("a belief's subject", text, Self::MAX_BYTES)?;
        }
        let range = if self.is_rule() { -1.0..=-1.0 } else { -1.0..=1.0 };
        range.contains(&self.strength).then_some(()).ok_or(InvalidInput::Strength)
    }

    pub(crate) fn is_strong(&self) -> bool {
        let from = if self.basis == Basis::Stated { Self::STRONG_IF_SAID } else { Self::STRONG };
        self.strength.abs() >= from
    }
}

impl Holder {
    /// The relation or name, for anyone but the user.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::User => None,
            Self::Other(name) => Some(name),
        }
    }

    /// Whether `text` speaks of this person, who is not the user.
    pub fn is_named_in(&self, text: &str) -> bool {
        self.name().is_some_and(|name| has_keywords(text, name))
    }
}

/// "you", "your sister" or "Tom".
impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::User => f.write_str("you"),
            Self::Other(relation) if relation.starts_with(char::is_lowercase) => {
                write!(f, "your {relation}")
            }
            Self::Other(name) => f.write_str(name),
        }
    }
}

impl Subject {
    /// The attribute of a [`Subject::Detail`] that names a title the user has already finished.
    pub const SEEN: &str = "has seen";

    /// "tag", "phrase", "concept", "topic", "fact", "instruction" or "plan".
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Tag(_) => "tag",
            Self::Phrase(_) => "phrase",
            Self::Concept { .. } => "concept",
            Self::Topic(_) => "topic",
            Self::Fact { .. } | Self::Detail { .. } => "fact",
            Self::Instruction(_) => "instruction",
            Self::Plan { .. } => "plan",
        }
    }

    /// The bare tag, phrase, topic or concept name, a fact's value, an instruction, or what is planned.
    pub fn name(&self) -> &str {
        match self {
            Self::Tag(name) | Self::Phrase(name) | Self::Topic(name) => name,
            Self::Fact { value, .. } | Self::Detail { value, .. } => value,
            Self::Concept { name, .. } | Self::Instruction(name) => name,
            Self::Plan { what, .. } => what,
        }
    }

    /// A fact's attribute.
    pub fn attribute(&self) -> Option<&str> {
        match self {
            Self::Fact { attribute, .. } | Self::Detail { attribute, .. } => Some(attribute),
            _ => None,
        }
    }

    /// Whether a claim about it is a taste, unlike a fact, an instruction or a plan.
    pub fn can_be_liked(&self) -> bool {
        matches!(self, Self::Tag(_) | Self::Phrase(_) | Self::Concept { .. } | Self::Topic(_))
    }
}

/// The name of a diet that goes with any other, as in "vegan and gluten-free", if this fact says that
/// someone keeps it or does not.
fn combinable_diet(attribute: &str, value: &str) -> Option<&'static str> {
    const DIETS: [&str; 8] =
        ["dairy free", "gluten free", "halal", "kosher", "teetotal", "keto", "paleo", "low carb"];
    let value = (attribute == "diet").then(|| normalize(value).replace('-', " "))?;
    DIETS.into_iter().find(|&diet| diet == value.strip_prefix("not ").unwrap_or(&value))
}
