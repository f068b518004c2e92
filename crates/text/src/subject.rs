//! Whether two subjects are the same.

use crate::{Kind, is_stop_word, normalize, singular, words};

/// The words for a whole medium, in the [`singular`].
const MEDIA: [&str; 12] = [
    "book", "dish", "film", "flick", "food", "game", "genre", "movy", "music", "novel", "show",
    "story",
];

/// The words that tell a subject from others, each in the [`singular`]. Two subjects are the same
/// if these are equal: "Horror movies" gives `["horror"]`.
///
/// Numbers and signs count. Stop words, emoji and words for a whole medium count only if there is
/// nothing else.
pub fn keywords(text: &str) -> Vec<String> {
    let mut all: Vec<_> = words(text).map(|word| (singular(&word.text), word.kind)).collect();
    let is_telling = |(word, kind): &(String, Kind)| {
        *kind != Kind::Emoji && !is_stop_word(word) && !MEDIA.contains(&word.as_str())
    };
    if all.iter().any(|word| is_telling(word) && word.1 != Kind::Sign) {
        all.retain(is_telling);
    } else if all.is_empty() {
        return vec![normalize(text.trim())];
    }
    all.into_iter().map(|(word, _)| word).collect()
}

/// Whether all the [`keywords`] of `subject` are among those of `text`, in any order.
pub fn has_keywords(text: &str, subject: &str) -> bool {
    let all = keywords(text);
    keywords(subject).iter().all(|word| all.contains(word))
}

/// Whether two subjects differ in nothing but case, accents, number and a leading article. Unlike
/// their [`keywords`], this tells "fish" from "fish food".
pub fn same_words(a: &str, b: &str) -> bool {
    let [of_a, of_b] = [a, b].map(|text| {
        let words = words(text).filter(|word| word.kind != Kind::Emoji);
        let words = words.skip_while(|word| matches!(word.text.as_str(), "a" | "an" | "the"));
        words.map(|word| singular(&word.text)).collect::<Vec<_>>()
    });
    // Some subjects are only an emoji or an article.
    of_a == of_b && (!of_a.is_empty() || keywords(a) == keywords(b))
}

/// Whether each subject names a medium and the two differ, as in "war films" and "war games".
pub fn different_media(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| {
        let mut words = words(text).map(|word| singular(&word.text));
        words.find(|word| MEDIA.contains(&word.as_str())).map(|word| word.replace("movy", "film"))
    });
    a.is_some() && b.is_some() && a != b
}

/// The words that number a thing, as in "E102", "Rocky II", "vitamin D" and "C#". An embedder
/// hardly sees them, so subjects that it finds alike are the same only if these are equal too.
pub fn numerals(text: &str) -> Vec<String> {
    let is_numeral = |word: &&str| {
        word.contains(|c: char| c.is_numeric() || c == '+' || c == '#')
            || word.chars().all(char::is_uppercase)
                && word.chars().all(|c| word.len() == 1 || "IVX".contains(c))
    };
    // "1980s" and "80s" are one decade.
    let short = |word: &str| {
        let is_decade = word.len() == 5 && word.ends_with("0s");
        normalize(word.get(2..).filter(|_| is_decade).unwrap_or(word))
    };
    text.split_whitespace().filter(is_numeral).map(short).collect()
}
