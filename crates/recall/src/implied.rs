//! Terms that a passage does not spell out, and a question may ask by.

use nearlore_text::{Word, among, stem};

use crate::cues::{gap, starts_sentence};
use crate::english::is_filler;
use crate::thesaurus::sense;

/// "age" for "I'm 41", "job" for "Raj is a paramedic", "cost" for "£60", "mg" for "5mg", and for
/// "Raj's birthday" the term that marks a birthday as [`someone_elses`].
pub fn implied(text: &str, words: &[Word]) -> Vec<String> {
    let word = |at: usize| words.get(at).map_or("", |word| word.text.as_str());
    let ends_clause = |at: usize| {
        !gap(text, words, at).trim().is_empty()
            || word(at).is_empty()
            || among(word(at), "and now next years this")
    };
    let is_capitalised = |at: usize| {
        let written = &text[words[at].span.clone()];
        written.starts_with(char::is_uppercase) && written.ends_with(char::is_lowercase)
    };
    let mut keys = Vec::new();
    for at in 1..words.len() {
        let is_copula = || {
            matches!(
                word(at - 1),
                "i'm"
                    | "im"
                    | "am"
                    | "is"
                    | "are"
                    | "she's"
                    | "he's"
                    | "who's"
                    | "turned"
                    | "turns"
                    | "aged"
            )
        };
        if word(at).starts_with(|first: char| first.is_ascii_digit()) {
            let is_age = word(at).len() <= 2
                && gap(text, words, at) == " "
                && is_copula()
                && ends_clause(at + 1);
            keys.extend(
                (is_age && !gap(text, words, at + 1).starts_with([':', '%'])).then(|| stem("age")),
            );
            keys.extend(gap(text, words, at).ends_with(['£', '$', '€']).then(|| stem("cost")));
            let unit = word(at).trim_start_matches(|it: char| !it.is_alphabetic());
            keys.extend(among(unit, "mg mcg kg lb lbs km").then(|| stem(unit)));
        } else if matches!(word(at), "a" | "an") && is_copula() {
            let is_trade = |at: usize| {
                let ends_so = ["er", "or", "ist", "ian", "ant", "medic", "man"]
                    .iter()
                    .any(|it| word(at).ends_with(it));
                ends_so && word(at).len() > 5 && !among(word(at), "vegetarian pescatarian beginner")
            };
            let phrase = (at + 1..at + 4).take_while(|&it| !is_filler(word(it)));
            keys.extend(phrase.into_iter().any(is_trade).then(|| stem("job")));
        } else if is_capitalised(at)
            && is_capitalised(at - 1)
            && gap(text, words, at) == " "
            && !is_filler(word(at - 1))
            && !word(at - 1).ends_with("'s")
            && !starts_sentence(text, words, at - 1)
        {
            // A title, such as "Slow Horses", has no horse of the user's in it.
            let key = stem(word(at));
            keys.extend(sense(&key).filter(|sense| sense.is_who).map(|_| someone_elses(&key)));
        } else if let Some(owner) = word(at - 1).strip_suffix("'s").filter(|it| !is_filler(it)) {
            let is_person =
                is_capitalised(at - 1) || sense(&stem(owner)).is_some_and(|sense| sense.is_who);
            keys.extend(is_person.then(|| someone_elses(&stem(word(at)))));
        }
    }
    keys
}

/// The term of a passage that has this stem only after another person's name.
pub fn someone_elses(stem: &str) -> String {
    format!("'s {stem}")
}
