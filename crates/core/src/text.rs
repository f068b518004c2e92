//! Splitting text into the words and phrases by which items are matched.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

/// The stems of words for a whole medium.
const MEDIA: [&str; 12] = [
    "book", "dish", "film", "flick", "food", "game", "genre", "movy", "music", "novel", "show",
    "story",
];

/// The form in which texts are compared: compatibility-composed and in lower case.
pub fn normalize(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.nfkc().collect::<String>().to_lowercase().replace('’', "'")
}

/// The same text with its accents composed, so that names typed on different systems are equal.
pub fn compose(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

/// A word, or a run of words that no punctuation interrupts.
pub(crate) struct Phrase<'a> {
    /// The normalised words, joined by spaces.
    pub key: String,
    /// The phrase as it was written.
    pub label: &'a str,
}

/// Every phrase of up to `longest` words that neither starts nor ends with a filler word.
pub(crate) fn phrases(text: &str, longest: usize) -> Vec<Phrase<'_>> {
    let mut phrases = Vec::new();
    let mut run: Vec<(usize, String)> = Vec::new();
    for (start, token) in text.split_word_bound_indices() {
        if !token.chars().any(char::is_alphanumeric) {
            // A hyphen inside a word, as in "Spider-Man", joins like a space.
            if !token.trim().is_empty() && (token != "-" || text[..start].ends_with(' ')) {
                run.clear();
            }
            continue;
        }
        run.push((start, normalize(token)));
        if is_filler(&run[run.len() - 1].1) {
            continue;
        }
        for first in run.len().saturating_sub(longest)..run.len() {
            if !is_filler(&run[first].1) {
                let words: Vec<&str> = run[first..].iter().map(|(_, word)| word.as_str()).collect();
                phrases.push(Phrase {
                    key: words.join(" "),
                    label: &text[run[first].0..start + token.len()],
                });
            }
        }
    }
    phrases
}

/// The telling words of a text, each in the singular: "Horror movies" gives `["horror"]`. Words
/// for a whole medium are kept only if there is nothing else.
pub fn stems(text: &str) -> Vec<String> {
    let all = all_stems(text);
    let telling = all.iter().filter(|word| !is_filler(word) && !MEDIA.contains(&word.as_str()));
    match telling.cloned().collect::<Vec<_>>() {
        telling if !telling.is_empty() => telling,
        _ if !all.is_empty() => all,
        _ => vec![normalize(text.trim())],
    }
}

/// The stems of a subject, with the symbols that tell "C++" from "C#" and "C".
pub(crate) fn subject_stems(text: &str) -> Vec<String> {
    stems(text).into_iter().chain(symbols(text)).collect()
}

/// Whether two subjects differ in nothing but case, number and a leading article. Unlike their
/// [`stems`], this tells "fish" from "fish food".
pub(crate) fn are_same_words(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| {
        let words = all_stems(text).into_iter();
        let words = words.skip_while(|word| matches!(word.as_str(), "a" | "an" | "the"));
        words.chain(symbols(text)).collect::<Vec<_>>()
    });
    a == b
}

/// Whether each subject names a medium and the two differ, as in "war films" and "war games".
pub(crate) fn are_different_media(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| {
        let medium = all_stems(text).into_iter().find(|word| MEDIA.contains(&word.as_str()));
        medium.map(|word| word.replace("movy", "film"))
    });
    a.is_some() && b.is_some() && a != b
}

fn symbols(text: &str) -> Option<String> {
    let after_a_word = text.split_whitespace().filter(|word| word.starts_with(char::is_alphabetic));
    let symbols = after_a_word.flat_map(str::chars).filter(|c| matches!(c, '+' | '#' | '♯' | '♭'));
    Some(symbols.collect::<String>()).filter(|symbols| !symbols.is_empty())
}

/// Every word of a text, in the singular.
pub(crate) fn all_stems(text: &str) -> Vec<String> {
    normalize(text).unicode_words().map(singular).collect()
}

/// Not always a real word: it only has to be the same for both numbers, as "movy" is.
fn singular(word: &str) -> String {
    let word = word.strip_suffix("'s").unwrap_or(word);
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    if word.len() <= 3 || is_filler(word) || ends(&["ss", "us", "is"]) {
        word.to_owned()
    } else if word.len() > 4 && ends(&["ies", "ie"]) {
        word.trim_end_matches('s').trim_end_matches("ie").to_owned() + "y"
    } else if ends(&["sses", "shes", "ches", "xes", "oes"]) && word.len() > 5 {
        word[..word.len() - 2].to_owned()
    } else {
        word.strip_suffix('s').unwrap_or(word).to_owned()
    }
}

/// Whether the words of the key `inner` stand together in the key `outer`.
pub(crate) fn contains_phrase(outer: &str, inner: &str) -> bool {
    format!(" {outer} ").contains(&format!(" {inner} "))
}

/// English words that say nothing of an item. In other languages, rarity weighting does this job.
fn is_filler(word: &str) -> bool {
    const FILLERS: &str = "a about after against an and are as at be between but by during each for from has have he her \
        him his how if in into is it its of off on or our out over own she so than that the their them then they this \
        through to under until up was we what when where while who whose will with you your";
    static SET: std::sync::LazyLock<foldhash::HashSet<&str>> =
        std::sync::LazyLock::new(|| FILLERS.split(' ').collect());
    SET.contains(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(text: &str) -> Vec<String> {
        phrases(text, 3).into_iter().map(|phrase| phrase.key).collect()
    }

    #[test]
    fn phrases_span_fillers_but_not_punctuation() {
        assert_eq!(keys("Call of Duty: Ghosts"), ["call", "call of duty", "duty", "ghosts"]);
        assert_eq!(keys("Spider-Man - PC"), ["spider", "spider man", "man", "pc"]);
    }

    #[test]
    fn number_case_and_the_medium_do_not_change_a_stem() {
        let pairs = [
            ("Horror movies", "horror"),
            ("comedies", "Comedy"),
            ("zombies", "zombie"),
            ("peaches", "peach"),
            ("tomatoes", "tomato"),
            ("shoes", "shoe"),
            ("the films", "the film"),
        ];
        pairs.into_iter().for_each(|(a, b)| assert_eq!(stems(a), stems(b)));
        assert_ne!(stems("music"), stems("films"));
        assert_ne!(stems("🎷"), stems("🎸"));
    }

    #[test]
    fn both_unicode_forms_and_unspaced_scripts_match() {
        assert_eq!(keys("Caf\u{e9}"), keys("cafe\u{301}"));
        assert!(keys("我喜欢科幻小说").contains(&"科 幻".to_owned()));
    }
}
