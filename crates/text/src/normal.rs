//! The normal form of a text, and the two milder forms that stored ids are made from.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// The form in which texts are compared: without case, Unicode form, or the accents that people
/// leave out when typing. It may be refined, so nothing that is stored should be derived from it.
pub fn normalize(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut normal = String::with_capacity(text.len());
    for letter in text.nfkd().flat_map(char::to_lowercase) {
        match letter {
            // The breve makes й a letter of its own, which the Russian stemmer looks for.
            '\u{306}' if normal.ends_with('и') => normal.push(letter),
            // Accents, Hebrew and Arabic vowel points, soft hyphens and variation selectors.
            '\u{300}'..='\u{36f}' | '\u{5b0}'..='\u{5bd}' | '\u{64b}'..='\u{652}' => {}
            '\u{ad}' | '\u{fe00}'..='\u{fe0f}' => {}
            'ß' => normal.push_str("ss"),
            'æ' => normal.push_str("ae"),
            'œ' => normal.push_str("oe"),
            'ø' => normal.push('o'),
            'ł' => normal.push('l'),
            'đ' => normal.push('d'),
            'ı' => normal.push('i'),
            'ς' => normal.push('σ'),
            '’' => normal.push('\''),
            _ => normal.push(letter),
        }
    }
    normal.nfc().collect()
}

/// The text in lower case and in Unicode's form NFKC, with its accents kept.
///
/// The ids of imported items and the words of trained weights are derived from this, so it must
/// never change.
pub fn lowercase(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.nfkc().collect::<String>().to_lowercase().replace('’', "'")
}

/// The same text with its accents composed, so that names typed on different systems are equal.
pub fn compose(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

/// The text with a single space for each run of white space, and none at its ends.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether at least half of a text's letters are Latin ones.
pub fn is_mostly_latin(text: &str) -> bool {
    let letters = || text.chars().filter(|letter| letter.is_alphabetic());
    2 * letters().filter(|&letter| letter < '\u{250}').count() >= letters().count().max(1)
}
