//! What the assistant's last turn lends to a short answer.

use super::cues::Sense;
use super::pattern::Words;
use super::topics::{self, Strictness};
use super::words::{self, Shape, Word};
use crate::Utterance;

/// Questions that a bare list answers.
const OPEN: &[(&str, Sense)] = &[
    ("what|which .. do you like|love|enjoy most|best? $", Sense::Like),
    ("what|who is|are|'s your favourite <word> <word>? $", Sense::Love),
    ("what|which .. do you dislike|hate $", Sense::Dislike),
    ("is there anything you dislike|hate $", Sense::Dislike),
    ("do_you_have|have_you_got? any food? allergies", Sense::Allergy),
    ("what_are_you_allergic_to|are_you_allergic_to_anything $", Sense::Allergy),
];
/// Questions about a topic, with the senses of yes and of no. A no never lifts a protection.
const CLOSED: &[(&str, Sense, Option<Sense>)] = &[
    ("do you like|enjoy", Sense::Like, Some(Sense::Dislike)),
    ("did you like|enjoy", Sense::Like, Some(Sense::Dislike)),
    ("are you allergic to", Sense::Allergy, None),
    ("have you seen|watched|read", Sense::Seen, None),
];
/// After these, the user's next words may be about someone else, or not meant.
const DISTANCING: &str = "<relation>|<text>|he|she|they|his|her|their|say|repeat|type|translate|\
    pretend|imagine|suppose|character|role-play|roleplay";

/// The assistant's last turn, as far as it matters.
#[derive(Default)]
pub(super) struct Question<'a> {
    of_list: Option<Sense>,
    of_yes: Option<Sense>,
    of_no: Option<Sense>,
    /// What it asks about, which "yes" and "it" stand for.
    pub topic: Option<&'a str>,
    /// Its one title from the catalogue, which "I've already seen it" refers to.
    pub title: Option<&'a str>,
    pub distances: bool,
}

impl<'a> Question<'a> {
    pub fn of(utterance: &Utterance<'a>) -> Self {
        let words = words::split(utterance.previous, &utterance.names);
        let written = |words: &[Word]| &utterance.previous[words::span(words)];
        let mut question = Self { distances: words.mentions(DISTANCING), ..Self::default() };
        let names: Vec<_> = words.chunks(1).filter(|word| word[0].shape == Shape::Name).collect();
        if let [name] = names[..] {
            question.title = Some(written(name)).filter(|name| name.contains(char::is_uppercase));
        }
        // With two questions there is no telling which one is answered.
        let sentences = words.split_inclusive(Word::ends_sentence);
        let asked: Vec<_> = sentences.filter(|words| words[words.len() - 1].text == "?").collect();
        let [asked] = asked[..] else { return question };
        let asked = asked.after("<opener> ,?").unwrap_or(asked);
        question.of_list = OPEN.iter().find(|(cue, _)| asked.starts(cue)).map(|&(_, sense)| sense);
        for &(cue, yes, no) in CLOSED {
            if let Some(object) = asked.after(cue)
                && let (topics, [_]) = topics::list(object, Strictness::Plain)
                && let [topic] = topics[..]
            {
                (question.of_yes, question.of_no) = (Some(yes), no);
                question.topic = Some(written(topic));
            }
        }
        question
    }

    /// The sense and the topics of a sentence that is only an answer.
    pub fn answer(&self, source: &'a str, words: &[Word]) -> Option<(Sense, Vec<&'a str>)> {
        let is = |pattern| words.after(pattern).is_some_and(|rest| rest.is_empty());
        if is("yes|yeah|yep ,? i_do|i_did|i_am|i_have?") {
            return Some((self.of_yes?, vec![self.topic?]));
        }
        if is("no|nope|not_really ,? i_do_not|i_did_not?") {
            return Some((self.of_no?, vec![self.topic?]));
        }
        let sense = self.of_list?;
        let list = words.after("yes|yeah ,?").unwrap_or(words);
        let list = list.after("just|only").unwrap_or(list);
        let (topics, rest) = topics::list(list, sense.strictness());
        let is_order = list.starts("<action>") && !list[0].is_title();
        let is_diet = sense == Sense::Allergy && list.starts("<diet>");
        let written = topics.iter().map(|topic| &source[words::span(topic)]).collect();
        (rest.is_empty() && !topics.is_empty() && !is_order && !is_diet).then_some((sense, written))
    }
}
