//! The names of the people and animals in the user's life, so that "my sister" finds "Ola".

use nearlore_text::{Word, among, stem};

use crate::bm25::Indexed;
use crate::english::is_filler;
use crate::thesaurus::sense;

/// Each relation and name, as stems, in "my sister Ola", "our dog is called Rex", "Sister: Ola" or
/// "Ola is my sister". `terms` are those of the words.
pub fn introduced(text: &str, words: &[Word], terms: &[Indexed]) -> Vec<(String, String)> {
    let is_name = |word: &&Word| {
        text[word.span.clone()].starts_with(char::is_uppercase) && !is_filler(&word.text)
    };
    let is_link = |word: &&Word| among(&word.text, "is name called named dr mr mrs ms");
    let mut found = Vec::new();
    for (at, word) in words.iter().enumerate().filter(|_| terms.iter().any(|term| term.is_who)) {
        let relation = stem(&word.text);
        if !sense(&relation).is_some_and(|sense| sense.is_who) {
            continue;
        }
        let after = words[at + 1..].iter().find(|word| !is_link(word)).filter(|name| {
            let between = &text[word.span.end..name.span.start];
            !between.contains(['.', '!', '?', '\n']) && (at > 0 || between.starts_with([':', ' ']))
        });
        let is_at = (at.saturating_sub(3)..at.saturating_sub(1))
            .find(|&it| words[it].text == "is" && among(&words[it + 1].text, "my our"));
        let before =
            is_at.and_then(|it| words[..it].iter().rev().take_while(is_name).take(2).last());
        let name = after.filter(is_name).or(before);
        found.extend(name.map(|name| (relation, stem(&name.text))));
    }
    found
}

/// Whether the words start with a relation or a `known` name, and say nothing of the speaker.
pub fn is_of_another(words: &[Word], known: impl Fn(&str) -> bool) -> bool {
    let is_speaker =
        |word: &Word| matches!(word.text.split('\'').next(), Some("i" | "we" | "me" | "us"));
    let first = words.iter().find(|word| !matches!(&*word.text, "my" | "our" | "the"));
    let is_someone = |stem: String| known(&stem) || sense(&stem).is_some_and(|sense| sense.is_who);
    !words.iter().any(is_speaker)
        && first.is_some_and(|word| !is_filler(&word.text) && is_someone(stem(&word.text)))
}
