//! Finds the things named in the object of a clause: "horror, sci-fi and anything with zombies".

use super::pattern::Words;
use super::words::{Shape, Word};
use crate::lexicon::Class;

/// A longer run of unknown words is more likely a clause that the grammar missed.
const LONGEST_TITLE: usize = 12;
const LONGEST_TOPIC: usize = 3;

/// How much doubt a list may leave about where its topics start and end.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strictness {
    /// For lifting a protection: only the topics themselves, so not "most nuts".
    Exact,
    /// Nothing may qualify the topics, so not "crowds at concerts".
    Plain,
    /// For an allergy, which holds whatever follows it.
    Loose,
}

/// Words before a topic that leave its meaning alone.
const LEAD_INS: &[&str] = &[
    "watching|eating|drinking|reading|listening_to|playing|to_watch|to_eat|to_drink|to_read",
    "anything|everything|movies|films|books|shows|food|recipes with|about|by|containing|involving",
    "all|any kind|kinds|sort|sorts|type|types of",
    "a_good|any_more|all|any|both|mostly|mainly|especially|also",
];
const SEVERITY: &str = "<intense>|<mild>|<determiner>|severe|serious|bad|mild|slight|\
    terrible|life-threatening|following|including|like|:|,";
/// Words after a topic that leave its meaning alone.
const TAILS: &str = "a_lot|very_much|so_much|much|at_all|as_well|either|any_more|these_days|\
    after_all|the_most|in_general|for_me|to_me|from_now_on|of_any_kind|thanks|<passing>";
/// "Option B" and "line 14" point at something under discussion.
const PARTS: &str = "option|number|version|plan|step|draft|idea|paragraph|line|sentence|chapter|\
    page|slide|section|item";
const QUALIFIERS: &str = "in|on|at|with|for|from|when|while|that|which|during|before|after|since|\
    together|of";

/// The topics that the words start with, and what follows them. No topics means that the words are
/// no plain list.
pub(super) fn list(words: &[Word], strictness: Strictness) -> (Vec<&[Word]>, &[Word]) {
    let loose = strictness == Strictness::Loose;
    let Some((first, mut rest)) = item(words, strictness) else { return (Vec::new(), words) };
    if !loose && end(rest).is_none() && !rest.starts("or|nor|/") {
        return (Vec::new(), words);
    }
    let (mut topics, after_first, mut joined) = (vec![first], rest, false);
    loop {
        let conjunction = rest.after(",? and|or|nor|&|/|plus|as_well_as");
        let comma = rest.after(",|(").filter(|_| loose || !joined);
        let Some(next) = conjunction.or(comma) else { break };
        // "I hate mornings and drink coffee" and "I hate tea, drinking juice now" are two clauses.
        let is_verb = |word: &Word| {
            let gerund = word.among("drinking|eating|watching|reading|playing|listening");
            word.is(Class::Action) && !word.is_title()
                || word.is(Class::Diet)
                || gerund && !words[0].text.ends_with("ing")
        };
        let found = item(next, strictness).filter(|_| !is_verb(&next[0]));
        // Three words may be a clause with a verb that is not known: "onions upset Ben".
        let has_verb = |topic: &[Word]| match topic {
            [_, middle, _] => {
                is_verb(middle) || !loose && !middle.is_title() && middle.is_content()
            }
            _ => false,
        };
        let Some((topic, after)) = found.filter(|(topic, _)| !has_verb(topic)) else { break };
        if end(after).is_none() && !after.starts("or|nor|/|as_well_as") {
            let qualified = conjunction.is_some() && after.starts(QUALIFIERS);
            if qualified && !loose {
                // The qualifier of "tea and coffee at night" may cover the whole list.
                return (Vec::new(), after);
            } else if !qualified {
                break;
            }
        }
        topics.push(topic);
        (rest, joined) = (after, joined || conjunction.is_some());
    }
    // One comma with no "and" more often starts a remark than it makes a list.
    if topics.len() == 2 && !joined && !loose {
        return (vec![first], end(after_first).unwrap_or(after_first));
    }
    (topics, end(rest).unwrap_or(rest))
}

/// What follows the clause, if nothing of substance is left of it.
pub(super) fn end(words: &[Word]) -> Option<&[Word]> {
    let tails = std::iter::successors(Some(words), |rest| rest.after(TAILS));
    let rest = tails.take(4).last()?;
    // An emoji ends a clause as a full stop does.
    let is_emoji = |word: &Word| word.shape == Shape::Mark && word.text.as_str() >= "\u{2600}";
    rest.after("$").or(rest.first().is_some_and(is_emoji).then_some(rest))
}

fn item(mut words: &[Word], strictness: Strictness) -> Option<(&[Word], &[Word])> {
    for _ in 0..4 {
        if starts_title(words) || strictness == Strictness::Exact {
            break;
        }
        let severity = words.after(SEVERITY).filter(|_| strictness == Strictness::Loose);
        let lead_in = LEAD_INS.iter().find_map(|lead_in| words.after(lead_in));
        // "Reading" is the topic itself in "I love reading".
        let before_topic = |rest: &&[Word]| end(rest).is_none();
        words = severity.or(lead_in.filter(before_topic)).unwrap_or(words);
    }
    // "The Beatles" and "the 80s" are tastes, where "the ending" is something under discussion.
    if let [the, next, ..] = words
        && the.text == "the"
        && !starts_title(words)
        && (next.is_title() || next.text.ends_with("0s"))
    {
        words = &words[1..];
    }
    let mut length = phrase_length(words);
    if strictness == Strictness::Loose {
        length = words[..length].iter().position(|w| w.among("with|in|on")).unwrap_or(length);
    }
    let (phrase, rest) = words.split_at(length);
    Some((topic(phrase)?, rest))
}

/// Whether a capital makes a title of a word that the grammar knows: "The Matrix", "Up".
fn starts_title(words: &[Word]) -> bool {
    match words {
        [first, second, ..] if first.shape == Shape::Initial => {
            first.text == "the" && second.shape == Shape::Proper
        }
        [first, second, ..] if first.is(Class::Determiner) => first.is_title() && second.is_title(),
        [first, ..] => first.is_title(),
        [] => false,
    }
}

/// How many words the noun phrase at the start has.
pub(crate) fn phrase_length(words: &[Word]) -> usize {
    let part = |word: &Word| word.is_content() || word.is_title();
    let mut length = usize::from(starts_title(words));
    while let Some(word) = words.get(length).filter(|_| length <= LONGEST_TITLE) {
        if !word.is_title() && words[length..].starts("last|next night|week|weekend|month|year") {
            break;
        }
        let Some(last) = words[..length].last().filter(|_| !part(word)) else {
            if !part(word) {
                break;
            }
            length += 1;
            continue;
        };
        let article = usize::from(words.get(length + 1).is_some_and(|next| next.among("the|a")));
        let Some(next) = words.get(length + 1 + article).filter(|next| part(next)) else { break };
        let titled = last.is_title() && next.is_title();
        let linked = match &*word.text {
            "of" => !last.is(Class::Vague) && (article == 0 || titled),
            "'s" => true,
            // Cutting "pineapple on pizza" short would claim something else.
            "with" | "on" | "in" if article == 0 => {
                !last.is(Class::Kind) && !last.is_title() && !next.is(Class::Vague)
            }
            "to" | "in" | "on" | "and" | "with" | "for" => {
                titled && article == 1 && !words[length + 1].is_title()
            }
            _ => false,
        };
        if !linked {
            break;
        }
        length += 2 + article;
    }
    length
}

/// The phrase as a topic, unless it names nothing lasting.
fn topic(phrase: &[Word]) -> Option<&[Word]> {
    let phrase = match phrase {
        [.., genre, medium] if genre.is(Class::Genre) && medium.among("movies|films") => {
            &phrase[..phrase.len() - 1]
        }
        _ => phrase,
    };
    let (first, last) = (phrase.first()?, phrase.last()?);
    let is_vague = |word: &Word| word.is(Class::Vague) || word.is(Class::Situational);
    let is_choice = phrase.len() == 2 && first.among(PARTS)
        || phrase.len() == 1 && first.text.len() <= 2 && first.text.starts_with(char::is_numeric);
    let fits = if first.is_title() && (last.is_title() || last.text.starts_with(char::is_numeric)) {
        phrase.len() <= LONGEST_TITLE
            && (phrase.len() > 1 || !is_vague(first) && !first.is(Class::Relation))
    } else {
        // "Tom's car" is one thing, but "cow's milk" is a kind.
        let possessed = phrase.iter().any(|word| word.text == "'s")
            && !first.among("cow|goat|sheep|ewe|hen|brewer|baker");
        phrase.len() <= LONGEST_TOPIC && !is_vague(last) && !possessed
    };
    let is_address = phrase.iter().any(|word| word.text.contains("://") || word.text.contains('@'));
    (fits && !is_choice && !is_address).then_some(phrase)
}
