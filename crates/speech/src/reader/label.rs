//! The lines that the model reads and writes, as `training/labelling.md` describes them.

use std::fmt;

use nearlore_core::{Basis, Claim, Holder, Subject};
use nearlore_recall::tells_of_change;
use nearlore_text::{Word, among, keywords, stem, words};

use super::pieces::Pieces;
use crate::dates::is_time;
use crate::relation::{relation_key, takes_one_value};
use crate::statement::{MILD, fact, rule, stated, taste};
use crate::{Statement, with_plain_relations};

/// A wrong ending or ban takes something away, so it has to be likelier than not.
pub(super) const THRESHOLD_OF_CHANGES: f32 = 0.5;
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
pub(super) struct Label {
    who: Option<String>,
    key: String,
    value: String,
}

impl Label {
    /// How a held belief is shown to the model.
    pub fn of(claim: &Claim) -> Self {
        let mut value = claim.subject.name().to_owned();
        let key = match (&claim.subject, claim.subject.attribute()) {
            (_, Some(Subject::SEEN)) => "seen",
            (_, Some(attribute)) => attribute,
            (Subject::Instruction(_), _) => "instruction",
            (Subject::Plan { when, .. }, _) => {
                value = format!("{value} @ {when}");
                "plan"
            }
            _ if claim.strength > MILD => "loves",
            _ if claim.strength > 0.0 => "likes",
            _ => "dislikes",
        };
        Self { who: claim.holder.name().map(str::to_owned), key: key.to_owned(), value }
    }

    pub fn parse(line: &str) -> Option<Self> {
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
    pub fn subject(&self) -> &str {
        self.plan().map_or(&self.value, |(what, _)| what)
    }

    /// The people and things in it that a later message could speak of as "she" or "it".
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let names = self.who.as_deref().into_iter().chain([&*self.key, &self.value]);
        names.filter(|name| name.split(' ').count() <= MAX_NAME_WORDS && !name.contains([':', '>']))
    }

    /// This label about the subject of an `ended` belief, if it has a pronoun in that place and
    /// is of the same kind: a taste for a taste, or a plan for a plan.
    pub fn resolved(&self, ended: &Self, words: &Pieces) -> Option<Self> {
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
    pub fn reverses(&self, held: &Self) -> bool {
        self.is_taste()
            && held.is_taste()
            && self.who == held.who
            && self.value.eq_ignore_ascii_case(&held.value)
            && (self.key == "dislikes") != (held.key == "dislikes")
    }

    /// Whether it gives a new value to a `held` attribute that `text` does not speak of. The model
    /// tends to copy a key that it is shown, as in "manager: Zed" for "I switched to Zed".
    pub fn borrows_key(&self, held: &Self, text: &str) -> bool {
        let is_spoken_of = || {
            let said = keywords(&with_plain_relations(text));
            keywords(&self.key).iter().any(|word| said.iter().any(|it| stem(it) == stem(word)))
        };
        let is_fact =
            !self.is_taste() && !["plan", "instruction", "seen", "never"].contains(&&*self.key);
        (&self.who, &self.key) == (&held.who, &held.key)
            && is_fact
            && takes_one_value(&self.key)
            && !self.repeats(held)
            && !is_spoken_of()
    }

    /// Whether it could take the place of a `held` belief. One dislike does not replace another.
    pub fn could_replace(&self, held: &Self) -> bool {
        let is_liking = |label: &Self| label.is_taste() && label.key != "dislikes";
        let is_same_kind =
            self.key == held.key && !held.is_taste() || is_liking(self) && is_liking(held);
        is_same_kind || held.is_named_in(&self.value)
    }

    /// False for a belief about someone else, if `text` speaks of no one and of no change to it.
    pub fn could_be_meant_by(&self, text: &str) -> bool {
        let (said, line) = (keywords(&with_plain_relations(text)), keywords(&self.to_string()));
        let is_someone = |word: Word| {
            let word = word.text.split('\'').next().unwrap_or_default();
            among(word, "he she they hes shes him her his their it its")
                || relation_key(word).is_some()
        };
        self.who.is_none()
            || line.iter().any(|word| said.contains(word))
            || words(text).any(is_someone)
            || tells_of_change(text)
    }

    /// Whether `text` has a word of its subject.
    pub fn is_named_in(&self, text: &str) -> bool {
        let said = keywords(text);
        keywords(self.subject()).iter().any(|word| said.contains(word))
    }

    /// Whether it is a wish of the moment.
    pub fn is_wish(&self) -> bool {
        self.key == "wants"
    }

    /// Whether it is a taste or a wish for nothing in particular.
    pub fn is_vague(&self) -> bool {
        let is_listed = |word: &str| among(&word.to_lowercase(), VAGUE);
        (self.is_taste() || self.is_wish()) && self.value.split(' ').all(is_listed)
    }

    pub fn is_taste(&self) -> bool {
        ["likes", "loves", "dislikes"].contains(&self.key.as_str())
    }

    pub fn is_copied(&self, words: &Pieces, held: &[Self]) -> bool {
        let is_known = |who: &str| held.iter().flat_map(Self::names).any(|name| name == who);
        let has_time = self.plan().is_some_and(|(_, when)| words.has(when) && is_time(when));
        self.who
            .as_deref()
            .is_none_or(|who| names_something(who) && (words.has(who) || is_known(who)))
            && words.has(self.subject())
            && (names_something(self.subject()) || self.key == "seen")
            && has_time == (self.key == "plan")
    }

    pub fn repeats(&self, held: &Self) -> bool {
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
pub fn statements(labels: &[(Label, f32)], held: &[Label], words: &Pieces) -> Vec<Statement> {
    let all = || labels.iter().map(|(label, _)| label);
    let statement = |(label, probability): &(Label, f32)| {
        let has_rival =
            all().filter(|it| (&it.who, &it.key) == (&label.who, &label.key)).count() > 1;
        let topic = label.subject();
        let mut claim = match (label.key.as_str(), label.plan()) {
            (_, Some((what, when))) => {
                stated(Subject::Plan { what: what.into(), when: when.into(), date: None })
            }
            ("likes" | "like" | "wants", _) => taste(topic, MILD),
            ("loves" | "love", _) => taste(topic, 1.0),
            ("dislikes" | "dislike" | "hates" | "hate", _) => taste(topic, -MILD),
            ("never", _) if *probability < THRESHOLD_OF_CHANGES => taste(topic, -MILD),
            ("never", _) => rule(topic, Basis::Rule),
            ("allergic", _) => rule(topic, Basis::Allergy),
            ("intolerant", _) => rule(topic, Basis::Intolerance),
            ("seen", _) => fact(Subject::SEEN, topic, false),
            ("instruction", _) => stated(Subject::Instruction(topic.into())),
            (key, _) => {
                let adds =
                    has_rival || words.has_any(&ADDITIONS) || words.ends_a_clause_with("too");
                fact(key, topic, !adds && takes_one_value(key))
            }
        };
        claim.holder = label.who.as_deref().map_or(Holder::User, |who| {
            let is_introduced = all().chain(held).any(|other| other.value == who);
            Holder::Other(relation_key(who).unwrap_or_else(|| name(who, is_introduced)))
        });
        Statement { claim, lasting: !label.is_wish() }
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
