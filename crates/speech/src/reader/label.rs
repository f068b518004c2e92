//! The lines that the model reads and writes, as `training/labelling.md` describes them.

use std::fmt;

use super::answer::Words;
use super::dates::is_time;
use crate::{Claim, Holder, Reader, Statement, relation_key};

/// The strength of "likes" and "dislikes", as against "loves".
const MILD: f32 = 0.7;
const MAX_NAME_WORDS: usize = 3;

/// Words by which a new value joins the old ones, whatever its attribute.
const ADDITIONS: [&str; 4] = ["also", "another", "second", "other"];
/// Words that stand for a subject without naming it.
const PRONOUNS: [&str; 14] = [
    "it", "that", "this", "them", "those", "these", "one", "i", "me", "you", "he", "she", "we",
    "they",
];

/// Words that do not make a taste by themselves, as in "I like anything" or "a new recipe".
const VAGUE: &str = "a an the that this some any lot of kind sort anything something everything \
    thing things stuff yes no new different similar other more recipe recipes dish dishes meal \
    meals dinner lunch film movie";

/// One line, such as `Ola > dislikes: peas`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Label {
    who: Option<String>,
    key: String,
    value: String,
}

impl Label {
    /// How a held belief is shown to the model.
    pub fn of(statement: &Statement) -> Self {
        let mut value = statement.topic.clone();
        let key = match &statement.claim {
            Claim::Likes if statement.strength > MILD => "loves",
            Claim::Likes | Claim::Allowed => "likes",
            Claim::Dislikes => "dislikes",
            Claim::Never => "never",
            Claim::Allergic => "allergic",
            Claim::Intolerant => "intolerant",
            Claim::Seen => "seen",
            Claim::Instruction => "instruction",
            Claim::Fact { attribute } | Claim::Detail { attribute } => attribute,
            Claim::Plan { when } => {
                value = format!("{value} @ {when}");
                "plan"
            }
        };
        let who = if let Holder::Other(who) = &statement.holder { Some(who.clone()) } else { None };
        Self { who, key: key.to_owned(), value }
    }

    pub(super) fn parse(line: &str) -> Option<Self> {
        let (start, value) = line.split_once(": ")?;
        let (who, key) =
            start.split_once(" > ").map_or((None, start), |(who, key)| (Some(who), key));
        let is_key = (1..=48).contains(&key.len())
            && key
                .chars()
                .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || " '/-".contains(c));
        let value = value.trim_end_matches([' ', '.', ',', '!', '?', ';', ':']);
        let who = who.filter(|who| !["i", "me", "we"].contains(&who.to_lowercase().as_str()));
        is_key.then(|| Self { who: who.map(Into::into), key: key.into(), value: value.into() })
    }

    /// The value, or for a plan what is planned.
    pub(super) fn subject(&self) -> &str {
        self.plan().map_or(&self.value, |(what, _)| what)
    }

    /// The people and things in it that a later message could speak of as "she" or "it".
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        let names = self.who.as_deref().into_iter().chain([&*self.key, &self.value]);
        names.filter(|name| name.split(' ').count() <= MAX_NAME_WORDS && !name.contains([':', '>']))
    }

    /// This label about the subject of an `ended` belief, if it has a pronoun in that place and
    /// is of the same kind: a taste for a taste, or a plan for a plan.
    pub(super) fn resolved(&self, ended: &Self, words: &Words) -> Option<Self> {
        let value = match (self.plan(), ended.plan()) {
            _ if names_something(self.subject()) => return None,
            (Some((_, when)), Some((what, _))) if words.has(when) && is_time(when) => {
                format!("{what} @ {when}")
            }
            _ if self.is_taste() && ended.is_taste() => ended.value.clone(),
            _ => return None,
        };
        Some(Self { who: ended.who.clone(), key: self.key.clone(), value })
    }

    /// Whether both are one person's tastes for one thing, and opposed.
    pub(super) fn reverses(&self, held: &Self) -> bool {
        self.is_taste()
            && held.is_taste()
            && self.who == held.who
            && self.value.eq_ignore_ascii_case(&held.value)
            && (self.key == "dislikes") != (held.key == "dislikes")
    }

    /// Whether it is a wish of the moment.
    pub(super) fn is_wish(&self) -> bool {
        self.key == "wants"
    }

    /// Whether it is a taste or a wish for nothing in particular.
    pub(super) fn is_vague(&self) -> bool {
        let is_listed = |word: &str| VAGUE.split(' ').any(|it| it.eq_ignore_ascii_case(word));
        (self.is_taste() || self.is_wish()) && self.value.split(' ').all(is_listed)
    }

    pub(super) fn is_taste(&self) -> bool {
        ["likes", "loves", "dislikes"].contains(&self.key.as_str())
    }

    pub(super) fn is_copied(&self, words: &Words, held: &[Self]) -> bool {
        let is_known = |who: &str| held.iter().flat_map(Self::names).any(|name| name == who);
        let has_time = self.plan().is_some_and(|(_, when)| words.has(when) && is_time(when));
        self.who
            .as_deref()
            .is_none_or(|who| names_something(who) && (words.has(who) || is_known(who)))
            && words.has(self.subject())
            && (names_something(self.subject()) || self.key == "seen")
            && has_time == (self.key == "plan")
    }

    pub(super) fn repeats(&self, held: &Self) -> bool {
        let [new, old] =
            [self, held].map(|it| it.to_string().to_lowercase().replace("loves:", "likes:"));
        new == old
    }

    fn plan(&self) -> Option<(&str, &str)> {
        self.value.split_once(" @ ").filter(|_| self.key == "plan")
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.who.iter().try_for_each(|who| write!(f, "{who} > "))?;
        write!(f, "{}: {}", self.key, self.value)
    }
}

fn names_something(text: &str) -> bool {
    !PRONOUNS.contains(&text.to_lowercase().as_str())
}

/// What the labels of one passage state.
pub(super) fn statements(labels: &[(Label, f32)], held: &[Label], words: &Words) -> Vec<Statement> {
    let all = || labels.iter().map(|(label, _)| label);
    let statement = |(label, probability): &(Label, f32)| {
        let has_rival =
            all().filter(|it| (&it.who, &it.key) == (&label.who, &label.key)).count() > 1;
        let (claim, strength) = match (label.key.as_str(), label.plan()) {
            (_, Some((_, when))) => (Claim::Plan { when: when.to_owned() }, 1.0),
            ("likes" | "like" | "wants", _) => (Claim::Likes, MILD),
            ("loves" | "love", _) => (Claim::Likes, 1.0),
            ("dislikes" | "dislike" | "hates" | "hate", _) => (Claim::Dislikes, MILD),
            ("never", _) if *probability < Reader::THRESHOLD_OF_CHANGES => (Claim::Dislikes, MILD),
            ("never", _) => (Claim::Never, 1.0),
            ("allergic", _) => (Claim::Allergic, 1.0),
            ("intolerant", _) => (Claim::Intolerant, 1.0),
            ("seen", _) => (Claim::Seen, 1.0),
            ("instruction", _) => (Claim::Instruction, 1.0),
            (key, _)
                if has_rival || words.has_any(&ADDITIONS) || words.ends_a_clause_with("too") =>
            {
                (Claim::Detail { attribute: key.to_owned() }, 1.0)
            }
            (key, _) => (Claim::Fact { attribute: key.to_owned() }, 1.0),
        };
        let holder = label.who.as_deref().map_or(Holder::User, |who| {
            let is_introduced = all().chain(held).any(|other| other.value == who);
            Holder::Other(relation_key(who).unwrap_or_else(|| name(who, is_introduced)))
        });
        let (topic, lasting) = (label.subject().to_owned(), !label.is_wish());
        Statement { holder, claim, topic, confidence: *probability, strength, lasting }
    };
    labels.iter().map(statement).collect()
}

/// A holder in lower case is worded as a relation, so a name that was typed that way gets a capital.
fn name(who: &str, is_introduced: bool) -> String {
    match who.split_at_checked(1).filter(|_| is_introduced) {
        Some((first, rest)) => first.to_uppercase() + rest,
        None => who.to_owned(),
    }
}

/// Whether a new value of this attribute replaces the old. A person has one home and one landlord,
/// but may play several instruments and have several sons.
pub fn takes_one_value(attribute: &str) -> bool {
    const ONE: &str = "lives in|comes from|born in|works as|works at|studies|studies at|reports to|\
        written in|hosted on|pronouns|wife|husband|spouse|partner|girlfriend|boyfriend|fiance|\
        fiancee|boss|manager|landlord|landlady|doctor|dentist";
    const MANY: &str = "can cannot did had used gave studied learning condition habit goal hobby \
        interest skill project app client customer children pet dog puppy cat kitten rabbit hamster \
        horse fish bird";
    let (first, last) = (attribute.split(' ').next(), attribute.rsplit(' ').next());
    let (first, last) = (first.unwrap_or_default(), last.unwrap_or_default());
    let is_verb_or_plural =
        first.ends_with('s') && !first.ends_with("ss") && !first.ends_with("us");
    let is_many = is_verb_or_plural
        || ["of", "in", "on", "with", "at", "for"].contains(&last)
        || MANY.split_whitespace().any(|word| word == first)
        || relation_key(last).is_some();
    !is_many || ONE.split('|').any(|one| one == attribute)
}
