//! What the assistant's last turn lends to a short answer.

use crate::clauses::{self, Mood};
use crate::cues::{STATES, Sense, VERBS};
use crate::pattern::Words;
use crate::statement::Utterance;
use crate::words::{self, Shape, Word};
use crate::{subject, topics};

/// The assistant's last turn, as far as it matters.
pub(crate) struct Question {
    /// The words of its last question, or else of its last sentence.
    pub words: Vec<Word>,
    /// The sense of a bare list in reply: "What do you like?" "Jazz."
    pub of_list: Sense,
    /// The sense of "yes": "Do you like jazz?"
    pub of_yes: Sense,
    /// What "yes" and "it" stand for.
    pub topics: Vec<String>,
    /// Whether it asks anything.
    pub asked: bool,
    /// The catalogue's names in it, as written and in order.
    pub names: Vec<String>,
}

/// What a question asks for, by a wording anywhere in it. The first match wins.
const ASKS: &[(&str, Sense)] = &[
    ("what is your name", Sense::Fact("name")),
    ("i call you", Sense::Fact("name")),
    ("where do you live", Sense::Fact("lives in")),
    ("where are you from", Sense::Fact("comes from")),
    ("how old are you", Sense::Fact("age")),
    ("do for a? living|work", Sense::Fact("works as")),
    ("like~|love|prefer|enjoy or|and|/ dislike~|hate|avoid|do_not", Sense::Nothing),
    ("allergy|allergies|allergic|intolerances", Sense::Allergy),
    ("off_limits|never|can_not_eat|can_not_you_eat", Sense::Ban),
    (
        "dislike~|hate|avoid~|not_like|not_you_like|not_enjoy|least_favourite|not_stand",
        Sense::Dislike,
    ),
    ("why|how|about_it|about_this|about_that|about_the|who_will|who_are_you", Sense::Nothing),
    ("mood|looking_for|would_you|want|fancy|in_mind|<passing>", Sense::Wish),
    ("favourite|favourites|you_love", Sense::Love),
    ("you like|enjoy|prefer|into", Sense::Like),
];

impl Question {
    pub fn of(utterance: &Utterance) -> Self {
        let words = words::split(utterance.previous, &utterance.names);
        let written = |words: &[Word]| utterance.previous[words::span(words)].to_owned();
        let clauses = clauses::split(&words);
        let asked = clauses.iter().rfind(|clause| clause.mood == Mood::Asked);
        let sentence = asked.or(clauses.last()).map_or(&[][..], |clause| clause.sentence);
        let asks = ASKS.iter().find(|(pattern, _)| asked.is_some() && sentence.mentions(pattern));

        let closed = asked.and_then(|clause| {
            let rest = clause.words.after("do|did|are you")?;
            [VERBS, STATES].iter().find_map(|cues| subject::cue(rest, cues, Default::default()))
        });
        // "Do you like tea or coffee?" cannot be answered with a yes.
        let closed = closed
            .filter(|found| !sentence.mentions("or|any") && topics::list(found.object).complete);
        let items = closed.as_ref().map(|found| topics::list(found.object).items);
        let mut topics: Vec<_> = items.iter().flatten().map(|item| written(item.words)).collect();
        let of_yes = closed.filter(|_| !topics.is_empty()).map_or(Sense::Nothing, |it| it.sense);
        let names = words.chunks(1).filter(|word| word[0].shape == Shape::Name);
        let names: Vec<String> = names.map(written).collect();
        if topics.is_empty() {
            topics.extend(names.last().cloned());
        }
        let of_list = asks.map_or(Sense::Nothing, |&(_, sense)| sense);
        Self { words: sentence.to_vec(), of_list, of_yes, topics, asked: asked.is_some(), names }
    }
}
