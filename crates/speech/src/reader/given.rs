//! A reading that the caller's own model has made, put through the checks of the reader's.

use std::fmt;

use nearlore_core::catalog::Catalog;
use nearlore_core::{Basis, Belief, BeliefId, Claim, Content, Event, InvalidInput, ReadStatus};
use nearlore_text::{among, normalize, one_line};

use super::label::{self, Label};
use super::passage::Passage;
use super::pieces::Pieces;
use crate::grammar::own_words::own_words;
use crate::message::{add, end};
use crate::statement::lasting_claims;
use crate::{Interpreter, with_plain_relations};

/// Words of an attribute that say nothing, as in "is allergic to" and "has a food intolerance".
const FILLERS: &str = "a an food has is of severe severely to";

/// One thing that a message states, as the caller has read it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Fact {
    attribute: String,
    value: String,
    who: Option<String>,
    when: Option<String>,
    replaces: Option<BeliefId>,
}

/// All that the caller has read from one message.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Given {
    /// What it states.
    pub facts: Vec<Fact>,
    /// The beliefs that it says are no longer true, and that nothing replaces.
    pub ends: Vec<BeliefId>,
}

/// A part of the caller's reading that did not pass the checks. It quotes none of the user's text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rejection {
    /// The fact at this place in the list was not believed.
    Fact(usize, Flaw),
    /// This belief was not ended.
    Ending(BeliefId, Flaw),
}

/// Why a part of a reading was rejected. Its `Display` says what would be accepted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Flaw {
    Source,
    Attribute,
    Value,
    Quoted,
    Vague,
    Person,
    Time,
    Unknown,
    Protected,
    Unstated,
}

impl Fact {
    /// A fact about the user. `value` must be copied from the message.
    ///
    /// `attribute` is one of `likes`, `loves`, `dislikes`, `never`, `allergic`, `intolerant`, `seen`,
    /// `instruction` and `plan`, or a few words for any other fact, such as `lives in`.
    pub fn new(attribute: impl Into<String>, value: impl Into<String>) -> Self {
        let (attribute, value) = (attribute.into(), value.into());
        Self { attribute, value, who: None, when: None, replaces: None }
    }

    /// Makes it about someone or something else, such as "sister" or "Ola".
    pub fn about(self, who: impl Into<String>) -> Self {
        Self { who: Some(who.into()), ..self }
    }

    /// A plan's time, copied from the message, such as "Friday at 3".
    pub fn when(self, when: impl Into<String>) -> Self {
        Self { when: Some(when.into()), ..self }
    }

    /// Ends this belief, which the fact takes the place of.
    pub fn replacing(self, belief: BeliefId) -> Self {
        Self { replaces: Some(belief), ..self }
    }

    /// The attribute as the reader writes it. A host's wording of an allergy must not leave it an
    /// ordinary fact, which protects nobody.
    fn key(&self) -> Result<String, Flaw> {
        let key = one_line(&normalize(&self.attribute).replace('_', " "));
        let telling: Vec<&str> = key.split(' ').filter(|word| !among(word, FILLERS)).collect();
        Ok(match telling[..] {
            ["allergic" | "allergy" | "allergies"] => "allergic".to_owned(),
            ["intolerant" | "intolerance" | "intolerances"] => "intolerant".to_owned(),
            _ if ["allerg", "intoleran"].iter().any(|stem| key.contains(stem)) => {
                return Err(Flaw::Attribute);
            }
            _ if key.contains([':', '>']) => return Err(Flaw::Attribute),
            _ => key,
        })
    }

    /// Its label, in the spelling of the message.
    fn label(&self, words: &Words, held: &[Label], old: Option<&Label>) -> Result<Label, Flaw> {
        let key = self.key()?;
        let when = match (&self.when, key == "plan") {
            (Some(when), true) => Some(words.copy(when).map_err(|_| Flaw::Time)?),
            (None, false) => None,
            _ => return Err(Flaw::Time),
        };
        let who = self.who.as_deref().map(|who| words.person(who, held)).transpose()?.flatten();
        let label = |value: &str| {
            let who = who.as_ref().map(|who| format!("{who} > ")).unwrap_or_default();
            let when = when.as_ref().map(|when| format!(" @ {when}")).unwrap_or_default();
            Label::parse(&format!("{who}{key}: {value}{when}")).ok_or(Flaw::Attribute)
        };
        let value = words.copy(&self.value);
        let copies = [who.as_deref(), value.as_deref().ok(), when.as_deref()];
        let copies = Vec::from_iter(copies.into_iter().flatten()).join(" , ");
        let copies = Pieces::of(&copies);
        // "It has moved to Friday" does not repeat what is planned.
        let is_same = |old: &&Label| normalize(old.subject()) == normalize(self.value.trim());
        if let Some(old) = old.filter(is_same).filter(|_| value.is_err()) {
            return label("it")?.resolved(old, &copies).ok_or(Flaw::Value);
        }
        match label(&value?)? {
            label if label.is_vague() || label.is_wish() => Err(Flaw::Vague),
            label if label.is_copied(&copies, held) => Ok(label),
            _ => Err(if when.is_some() { Flaw::Time } else { Flaw::Vague }),
        }
    }
}

impl Given {
    /// The most facts, and the most endings, for one message.
    pub const MAX: usize = 100;

    /// Whether the caller has left the reading to the reader.
    pub fn is_empty(&self) -> bool {
        self.facts.is_empty() && self.ends.is_empty()
    }

    /// Refuses a reading that is over a limit.
    pub fn check(&self) -> Result<(), InvalidInput> {
        InvalidInput::check_size("a message's reading", self.facts.len(), Self::MAX, "facts")?;
        InvalidInput::check_size("a message's reading", self.ends.len(), Self::MAX, "endings")?;
        self.facts.iter().try_for_each(|Fact { attribute, value, who, when, .. }| {
            let texts = [attribute, value].into_iter().chain(who).chain(when);
            let longest = texts.map(String::len).max().unwrap_or(0);
            InvalidInput::check_size("a part of a fact", longest, Claim::MAX_BYTES, "bytes")
        })
    }
}

impl Interpreter {
    /// Adds what passes of the `given` reading to the grammar's claims in `event`, and gives the
    /// rest. `held` is what the event's project sees. Once anything has passed, the reading is final.
    pub fn add_given(
        &self,
        event: &mut Event,
        given: &Given,
        catalog: &Catalog,
        held: &[Belief],
    ) -> Vec<Rejection> {
        let Some(text) = event.words().map(str::to_owned) else {
            let facts = (0..given.facts.len()).map(|place| Rejection::Fact(place, Flaw::Source));
            return facts
                .chain(given.ends.iter().map(|&it| Rejection::Ending(it, Flaw::Source)))
                .collect();
        };
        let (words, mut rejections) = (Words::of(&text), Vec::new());
        let known: Vec<Claim> = held.iter().map(|belief| belief.claim.unscoped()).collect();
        let known_labels: Vec<Label> = known.iter().map(Label::of).collect();
        let open = |id: BeliefId| {
            let place = held.iter().position(|belief| belief.id == id).ok_or(Flaw::Unknown)?;
            match &known[place] {
                claim if claim.is_rule() || claim.pinned => Err(Flaw::Protected),
                claim if claim.basis == Basis::Observed => Err(Flaw::Unstated),
                _ => Ok(place),
            }
        };

        let (mut labels, mut ended) = (Vec::new(), Vec::new());
        for (number, fact) in given.facts.iter().enumerate() {
            let old = fact.replaces.map(|id| (id, open(id)));
            let place = old.and_then(|(_, place)| place.ok());
            let label = match old {
                Some((_, Err(Flaw::Protected))) => Err(Flaw::Protected),
                _ => fact.label(&words, &known_labels, place.map(|place| &known_labels[place])),
            };
            match (label, old) {
                (Err(flaw), _) => rejections.push(Rejection::Fact(number, flaw)),
                (Ok(label), old) => {
                    labels.push((label, 1.0));
                    ended.extend(place);
                    rejections
                        .extend(old.and_then(|(id, it)| Some(Rejection::Ending(id, it.err()?))));
                }
            }
        }
        let passages = Passage::all(&text, "");
        let is_own = passages.iter().any(Passage::is_own);
        for &id in &given.ends {
            match open(id).and_then(|place| is_own.then_some(place).ok_or(Flaw::Quoted)) {
                Ok(place) => ended.push(place),
                Err(flaw) => rejections.push(Rejection::Ending(id, flaw)),
            }
        }
        if labels.is_empty() && ended.is_empty() {
            return rejections;
        }

        let mut claims: Vec<Claim> = event.claims().iter().map(Claim::unscoped).collect();
        for (place, (label, _)) in labels.iter().enumerate() {
            // An "also" elsewhere in a long message does not make this value one of several.
            let mut texts = passages.iter().map(Passage::text);
            let passage = texts.find(|it| it.contains(label.subject())).unwrap_or(label.subject());
            let mut all = label::statements(&labels, &known_labels, &Pieces::of(passage));
            let mut new =
                lasting_claims(vec![all.swap_remove(place)], (event.at, event.utc_offset));
            // If the embedder fails, the user's own words stand.
            _ = self.use_known_names(&mut new, catalog, known.iter());
            new.into_iter().for_each(|claim| add(&mut claims, claim, passage));
        }
        ended.sort_unstable();
        ended.dedup();
        ended.into_iter().for_each(|place| end(&mut claims, &known[place]));
        (event.content, event.status) = (Content::Said { text, claims }, ReadStatus::Final);
        event.scope_claims();
        rejections
    }
}

/// A message, prepared for finding what a caller says it copied from there.
struct Words<'a> {
    text: &'a str,
    /// The same, folded so that each byte keeps its place.
    folded: String,
    /// The same, with a space for each byte that is quoted, pasted or imagined.
    own: String,
}

impl<'a> Words<'a> {
    fn of(text: &'a str) -> Self {
        Self { text, folded: fold(text), own: own_words(text) }
    }

    /// `value` as the user spelled it, if they wrote it as whole words and in their own voice.
    fn copy(&self, value: &str) -> Result<String, Flaw> {
        let value = fold(one_line(value).trim_end_matches(['.', ',', '!', '?', ';', ':']));
        if !value.contains(char::is_alphanumeric) {
            return Err(Flaw::Value);
        }
        let spellings = [value.replace('’', "'"), value.replace('\'', "’"), value];
        let found = spellings.iter().flat_map(|value| self.folded.match_indices(value.as_str()));
        let spans = found.map(|(start, value)| start..start + value.len());
        let whole: Vec<_> =
            spans.filter(|it| self.is_cut(it.start) && self.is_cut(it.end)).collect();
        let own = whole.iter().find(|span| self.own.as_bytes().get(span.start) != Some(&b' '));
        let flaw = if whole.is_empty() { Flaw::Value } else { Flaw::Quoted };
        Ok(one_line(&self.text[own.ok_or(flaw)?.clone()]))
    }

    /// Whether a word can start or end at this byte. The scripts from Thai on put no spaces between words.
    fn is_cut(&self, at: usize) -> bool {
        let is_letter = |c: char| c.is_alphanumeric() && c < '\u{e00}';
        !(self.text[..at].ends_with(is_letter) && self.text[at..].starts_with(is_letter))
    }

    /// Someone whom the message or a `held` belief names, or `None` for the user.
    fn person(&self, who: &str, held: &[Label]) -> Result<Option<String>, Flaw> {
        let who = one_line(who);
        let who = ["my ", "My "].iter().find_map(|my| who.strip_prefix(my)).unwrap_or(&who);
        if ["i", "me", "we", "user", "the user"].contains(&normalize(who).as_str()) {
            return Ok(None);
        }
        let known =
            || held.iter().flat_map(Label::names).find(|it| normalize(it) == normalize(who));
        let by_relation =
            || Words::of(&with_plain_relations(self.text)).copy(&with_plain_relations(who)).ok();
        let found = self.copy(who).ok().or_else(|| known().map(str::to_owned)).or_else(by_relation);
        found.filter(|who| !who.contains([':', '>'])).map(Some).ok_or(Flaw::Person)
    }
}

/// The text with one kind of space, and in lower case wherever that takes the same bytes.
fn fold(text: &str) -> String {
    let fold = |c: char| match c.to_lowercase().next() {
        _ if c.is_ascii_whitespace() => ' ',
        Some(lower) if lower.len_utf8() == c.len_utf8() => lower,
        _ => c,
    };
    text.chars().map(fold).collect()
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fact(place, flaw) => write!(f, "fact {} was not believed: {flaw}", place + 1),
            Self::Ending(belief, flaw) => write!(f, "belief {belief} was not ended: {flaw}"),
        }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Source => "only the user's own words change beliefs, so the text is kept as an assistant's or a tool's",
            Self::Attribute => "its attribute must be a few plain words, and only “allergic” and “intolerant” can speak of those conditions",
            Self::Value => "its value must be copied from the user's words",
            Self::Quoted => "those words are quoted, pasted or imagined, and not the user's own",
            Self::Vague => "it names nothing in particular, or only a passing wish",
            Self::Person => "neither the words nor a belief names the person that it is about",
            Self::Time => "a plan, and nothing else, has a time, which must be copied from the user's words",
            Self::Unknown => "no current belief in this project or the general memory has that id",
            Self::Protected => "an allergy, a hard rule or a pinned belief ends only by the user's correction or their own plain words",
            Self::Unstated => "it rests on the user's actions, so only a correction ends it",
        })
    }
}
