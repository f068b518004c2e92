//! Splitting text in any script into the terms by which it is matched.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

use crate::english;

/// A stemmed word or, in a script without spaces, one or two characters.
#[derive(Debug)]
pub struct Term {
    pub key: String,
    /// How much a match says, from 0 for grammar to 1 for a whole word.
    pub weight: f32,
}

/// The terms of a text, in order.
pub fn terms(text: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    for (script, run) in runs(&fold(text)) {
        match script {
            Script::Spaced => terms.push(word(run)),
            Script::Dense => characters(run, 0.5, &mut terms),
            Script::Phonetic => characters(run, 0.0, &mut terms),
            Script::Gap => {}
        }
    }
    terms
}

/// The words of a text as they were written, apart from case and accents.
pub fn words(text: &str) -> Vec<String> {
    let folded = fold(text);
    runs(&folded).filter(|run| run.0 != Script::Gap).map(|run| run.1.to_owned()).collect()
}

/// Whether at least half of a text's letters are Latin ones.
pub fn is_mostly_latin(text: &str) -> bool {
    let letters = || text.chars().filter(|letter| letter.is_alphabetic());
    2 * letters().filter(|&letter| letter < '\u{250}').count() >= letters().count().max(1)
}

fn word(word: &str) -> Term {
    /// In bytes. Anything longer is an identifier, and is matched whole.
    const LONGEST_STEMMED: usize = 64;

    if english::is_filler(word) {
        return Term { key: word.to_owned(), weight: 0.0 };
    }
    let stem = |language, word| Stemmer::create(language).stem(word).into_owned();
    let key = match word.chars().next() {
        _ if word.len() > LONGEST_STEMMED => word.to_owned(),
        Some('a'..='z') => stem(Algorithm::English, english::regular(word)),
        Some('а'..='я') => stem(Algorithm::Russian, word),
        _ => word.to_owned(),
    };
    Term { weight: if english::is_light(&key) { 0.3 } else { 1.0 }, key }
}

/// Each character and each adjacent pair, which finds words without a dictionary.
fn characters(run: &str, single_weight: f32, terms: &mut Vec<Term>) {
    /// Pronouns, particles and question words of Chinese, Japanese and Korean.
    const FILLERS: &str = "的了是在我你他她它们們吗嗎呢吧啊什么麼哪谁誰这這那个個和也很有私何\
        はがをにのでともへかすまたしだ은는이가을를의에다요";

    let mut previous: Option<&str> = None;
    for character in run.graphemes(true) {
        let is_filler = FILLERS.contains(character);
        if let Some(previous) = previous {
            let fillers = u8::from(is_filler) + u8::from(FILLERS.contains(previous));
            let weight = [1.0, 0.25, 0.0][usize::from(fillers)];
            terms.push(Term { key: format!("{previous}{character}"), weight });
        }
        let weight = if is_filler { 0.0 } else { single_weight };
        terms.push(Term { key: character.to_owned(), weight });
        previous = Some(character);
    }
}

/// Lower case, compatibility-composed, and without the accents that people leave out when typing.
fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    for letter in text.nfkd().flat_map(char::to_lowercase) {
        match letter {
            // The breve makes й a letter of its own, which the Russian stemmer looks for.
            '\u{306}' if folded.ends_with('и') => folded.push(letter),
            // Accents, Hebrew and Arabic vowel points, soft hyphens and variation selectors.
            '\u{300}'..='\u{36f}' | '\u{5b0}'..='\u{5bd}' | '\u{64b}'..='\u{652}' => {}
            '\u{ad}' | '\u{fe00}'..='\u{fe0f}' => {}
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            _ => folded.push(letter),
        }
    }
    folded.nfc().collect()
}

/// How a character takes part in words.
#[derive(Clone, Copy, PartialEq)]
enum Script {
    /// Spaces or punctuation part the words.
    Spaced,
    /// One character can be a word: Han, Hangul, emoji.
    Dense,
    /// No spaces, and one character is only a sound: kana, Thai, Lao, Tibetan, Myanmar, Khmer.
    Phonetic,
    /// Spaces and punctuation.
    Gap,
}

impl Script {
    fn of(letter: char) -> Self {
        match u32::from(letter) {
            0x2600..=0x27bf | 0x1f300..=0x1faff => Self::Dense,
            _ if !letter.is_alphanumeric() && !is_combining_mark(letter) => Self::Gap,
            0x1100..=0x11ff | 0x3005..=0x3007 | 0x3400..=0x9fff | 0xac00..=0xd7ff => Self::Dense,
            0xf900..=0xfaff | 0x20000..=0x3ffff => Self::Dense,
            0xe00..=0x109f | 0x1780..=0x17ff | 0x3040..=0x30ff => Self::Phonetic,
            _ => Self::Spaced,
        }
    }
}

/// The longest stretches of one script.
fn runs(mut text: &str) -> impl Iterator<Item = (Script, &str)> {
    std::iter::from_fn(move || {
        let script = Script::of(text.chars().next()?);
        let end = text.find(|letter| Script::of(letter) != script).unwrap_or(text.len());
        let run;
        (run, text) = text.split_at(end);
        Some((script, run))
    })
}
