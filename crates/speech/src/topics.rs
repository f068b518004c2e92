//! Finds the things named in the object of a clause: "horror, sci-fi and anything with zombies".

use crate::lexicon::Class;
use crate::pattern::Words;
use crate::words::{Shape, Word};

/// A longer run of unknown words is more likely a clause that the grammar missed.
const LONGEST_TOPIC: usize = 8;

#[derive(Default)]
pub(crate) struct Listing<'w> {
    pub items: Vec<Item<'w>>,
    /// Whether the list ran to the end of the clause, with nothing after it to qualify it.
    pub complete: bool,
    /// What follows it.
    pub rest: &'w [Word],
}

#[derive(Clone, Copy)]
pub(crate) struct Item<'w> {
    pub words: &'w [Word],
    /// It follows "not" or "except".
    pub excepted: bool,
    /// "The ending" is part of something under discussion, where "endings" is a taste.
    pub definite: bool,
}

/// Ways of enjoying a thing, which are not the thing.
pub(crate) const CONSUMING: &str = "watch~|eat~|drink~|read~|listen~_to|play~|see~|cook~|make~|\
    have~|use~|try~|get|getting|buy~|wear~|prepare~|order~|find~";

const LEAD_INS: &[&str] = &[
    "a? lot|lots|bit|little|couple|plenty|loads|kind|kinds|sort|sorts|type|types|all|any|most of",
    "a good|nice|great|decent",
    "something|anything|everything|stuff|things|ones|one that|which is|are|has|have|contains|involves",
    "something|anything|everything|stuff|things|ones|one to_do_with|with|about|by|like|from|similar_to",
    "something|anything|everything|stuff|things involving|containing|featuring|starring",
    "nothing but",
    "something|anything|everything|me|us|maybe|perhaps|not_even|not_only|not_just",
];
const EXCEPTING: &str = "except_for|except|apart_from|other_than|but_not|but|not|no|neither|without|\
    nothing_with|nothing";
const JOINING: &str = ",|and|or|nor|&|/|plus|as_well_as|(|)";
const EXEMPLIFYING: &str = "like|such_as|including|especially|particularly|mostly|mainly|e.g";
const DESCRIBING: &str = "with|about|by|starring|featuring|involving|containing|from|set_in|\
    directed_by|similar_to|that_have|that_has|that_are|that_is|that_contain";
const AFTERTHOUGHTS: &str = "a_lot|alot|very_much|so_much|that_much|much|at_all|as_well|either|\
    any_more|any_longer|these_days|after_all|the_most|the_best|best|most|more_than_anything|in_general|\
    to_me|for_me|to_bits|with_a_passion|all_the_time|in_it|in_them|for_good|from_now_on|though|\
    thank_you|whatsoever|of_any_kind|a_bit|right_now|for_now|at_the_moment|this_time|<passing>";

pub(crate) fn list(mut words: &[Word]) -> Listing<'_> {
    let mut items = Vec::new();
    let mut excepted = false;
    loop {
        let mut definite = false;
        while let Some(first) = words.first().filter(|_| !starts_title(words)) {
            if let Some(rest) = lead_in(words) {
                words = rest;
            } else if let Some(rest) = words.after(EXCEPTING) {
                (words, excepted) = (rest, true);
            } else if first.is(Class::Determiner) || first.is_adverb() {
                definite |= first.among("the|my|our");
                words = &words[1..];
            } else {
                break;
            }
        }
        let (phrase, mut rest) = words.split_at(phrase_length(words));
        let medium = phrase.iter().all(|word| word.is(Class::Kind) || word.is(Class::Vague));
        if let Some(described) = rest.after(DESCRIBING).filter(|_| medium && !phrase.is_empty()) {
            words = described;
            continue;
        }
        let example = rest.after(EXEMPLIFYING).filter(|rest| !rest.starts("$"));
        let bare_medium = medium && (definite || example.is_some() || rest.starts("but|except"));
        if let Some(words) = topic(phrase).filter(|_| !bare_medium) {
            items.push(Item { words, excepted, definite: definite && !words[0].is_title() });
        }
        while let Some(later) = rest.after(AFTERTHOUGHTS) {
            rest = later;
        }
        // In "light, not heavy, like a soup" there is no telling what the soup is an example of.
        if excepted && rest.starts(", like|such_as") {
            return Listing { items, complete: true, rest };
        }
        // "Not cheese, definitely chocolate."
        excepted &= !rest.starts(", definitely|just|only|mostly|rather|more");
        let joined = example.or_else(|| rest.after(JOINING));
        match joined.or(rest.starts("but|except|apart_from|other_than|without").then_some(rest)) {
            Some(next) if !rest.starts("$") && next.len() < words.len() => words = next,
            _ => return Listing { items, complete: rest.starts("$"), rest },
        }
    }
}

fn lead_in(words: &[Word]) -> Option<&[Word]> {
    let consumed = words.after("to?").and_then(|rest| rest.after(CONSUMING));
    let object = |rest: &&[Word]| {
        let next = rest.iter().find(|word| !word.is_adverb());
        next.is_some_and(|next| next.is_content() || next.is(Class::Determiner) || next.is_title())
            && !rest.starts(AFTERTHOUGHTS)
            || rest.starts("something|anything")
    };
    consumed.filter(object).or_else(|| LEAD_INS.iter().find_map(|lead_in| words.after(lead_in)))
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
    while let Some(word) = words.get(length).filter(|_| length <= LONGEST_TOPIC) {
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

/// The phrase as a topic, unless it names nothing.
pub(crate) fn topic(phrase: &[Word]) -> Option<&[Word]> {
    let phrase = match phrase {
        [rest @ .., last] if last.among("stuff|things|genre|genres|type|kind") => rest,
        [rest @ .., last] if last.among("movie|movies|film|films|flick|flicks") => {
            let stands = |word: &Word| word.is(Class::Genre) || word.shape == Shape::Name;
            if rest.last().is_some_and(stands) { rest } else { phrase }
        }
        _ => phrase,
    };
    let empty =
        |word: &Word| word.is(Class::Vague) || word.among("movie|film|recipe|dish|meal|show");
    let titled = phrase.len() > 1 && phrase.iter().all(Word::is_title);
    let about_nothing = phrase.iter().all(empty) && !titled
        || phrase
            .last()?
            .among("allergy|allergies|restrictions|preferences|requirements|idea|suggestion");
    let sentence = phrase.iter().any(|word| word.text.split(' ').count() > 2 * LONGEST_TOPIC);
    let address = phrase.iter().any(|word| word.text.contains("://"));
    (!about_nothing && !sentence && !address && phrase.len() <= LONGEST_TOPIC).then_some(phrase)
}

/// Whether the words only point back at something: "it", "that one", "both of them".
pub(crate) fn points_back(words: &[Word]) -> bool {
    let words = words.after(CONSUMING).unwrap_or(words);
    let pointer = "both_of|all_of|either_of? it|them|that|this|those|these|both|him|her|the_stuff \
        one|ones|both|all|stuff|<kind>?";
    words.after(pointer).is_some_and(|rest| {
        rest.after(AFTERTHOUGHTS).unwrap_or(rest).starts("$") || rest.starts(",|and")
    })
}
