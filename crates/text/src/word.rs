//! Splitting text in any script into words.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

use crate::normalize;

/// What follows an apostrophe in an English possessive or contraction, apart from the "t" of "don't".
pub(crate) const CLITICS: [&str; 6] = ["s", "d", "m", "ll", "re", "ve"];
/// After a word, these make it the name of something else: "C++", "C#", "B♭".
const SIGNS: [char; 4] = ['+', '#', '♯', '♭'];

/// One word of a text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Word {
    /// Its [normal form](normalize).
    pub text: String,
    /// Its bytes in the text. What lies between two spans shows where a clause or sentence ends.
    pub span: Range<usize>,
    /// What it is made of.
    pub kind: Kind,
}

/// What a [`Word`] is made of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Letters or digits of a script that puts spaces between words.
    Spaced,
    /// Han or Hangul, where one character can be a word.
    Dense,
    /// Kana, Thai, Lao, Tibetan, Myanmar or Khmer, where one character is only a sound.
    Phonetic,
    /// An emoji or a dingbat.
    Emoji,
    /// The "++" of "C++", or a like sign after a word.
    Sign,
}

/// The words of a text, in order, without its spaces and punctuation.
///
/// These are Unicode's words (UAX #29), cut again at punctuation as in "ann.lee" and "l'eau".
/// "Don't", "Ann's", "3.5" and "U.S" stay whole. In Chinese, Hiragana and Thai each character is a word.
pub fn words(text: &str) -> impl Iterator<Item = Word> {
    let segments = text.split_word_bound_indices().filter(|&(_, segment)| segment != " ");
    let spans = segments.flat_map(|(at, segment)| cut(segment, at));
    spans.filter_map(move |mut span| {
        let first = text[span.clone()].chars().next()?;
        let kind = if SIGNS.contains(&first) {
            let follows_a_word = text[..span.start].ends_with(is_letter);
            let rest = follows_a_word.then(|| text[span.start..].trim_start_matches(SIGNS))?;
            // In "salt+pepper" the sign only joins two words.
            if rest.starts_with(char::is_alphabetic) {
                return None;
            }
            span.end = text.len() - rest.len();
            Kind::Sign
        } else {
            Kind::of(first)?
        };
        Some(Word { text: normalize(&text[span.clone()]), span, kind })
    })
}

/// The [`words`] of a text, cut into characters in every script that does not mark where a word
/// ends. This finds 재즈 in 재즈를 without a dictionary.
pub fn smallest_words(text: &str) -> Vec<Word> {
    let mut all = Vec::new();
    for word in words(text) {
        if word.text.is_ascii() || word.kind == Kind::Sign {
            all.push(word);
            continue;
        }
        let start = word.span.start;
        let kind = |character: &str| character.chars().next().and_then(Kind::of);
        let characters = text[word.span].grapheme_indices(true).map(|(at, character)| {
            (start + at..start + at + character.len(), kind(character).unwrap_or(Kind::Spaced))
        });
        let characters: Vec<_> = characters.collect();
        for run in characters.chunk_by(|a, b| a.1 == Kind::Spaced && b.1 == Kind::Spaced) {
            let span = run[0].0.start..run[run.len() - 1].0.end;
            all.push(Word { text: normalize(&text[span.clone()]), span, kind: run[0].1 });
        }
    }
    all
}

impl Kind {
    /// `None` for spaces and punctuation.
    fn of(letter: char) -> Option<Self> {
        Some(match u32::from(letter) {
            0x2600..=0x27bf | 0x1f1e6..=0x1faff => Self::Emoji,
            _ if !letter.is_alphanumeric() => return None,
            0x1100..=0x11ff | 0x3005..=0x3007 | 0x3400..=0x9fff | 0xac00..=0xd7ff => Self::Dense,
            0xf900..=0xfaff | 0x20000..=0x3ffff => Self::Dense,
            0xe00..=0x109f | 0x1780..=0x17ff | 0x3040..=0x30ff | 0xff66..=0xff9f => Self::Phonetic,
            _ => Self::Spaced,
        })
    }
}

fn is_letter(character: char) -> bool {
    character.is_alphanumeric() || is_combining_mark(character)
}

/// The spans of a Unicode word that starts at byte `offset`, between the punctuation that parts it.
fn cut(segment: &str, offset: usize) -> impl Iterator<Item = Range<usize>> {
    let marks = segment.match_indices(['.', ',', ':', ';', '_', '\'', '’', '‘']);
    let cuts =
        marks.filter(|&(at, mark)| !joins(&segment[..at], mark, &segment[at + mark.len()..]));
    let mut start = 0;
    cuts.chain([(segment.len(), "")])
        .map(move |(at, mark)| offset + std::mem::replace(&mut start, at + mark.len())..offset + at)
}

/// Whether a mark belongs inside a word: as a decimal point, between initials, or in a contraction.
fn joins(before: &str, mark: &str, after: &str) -> bool {
    let is_initial =
        |part: Option<&str>| part.is_some_and(|part| part.graphemes(true).count() == 1);
    match mark {
        "." if before.ends_with(char::is_numeric) => after.starts_with(char::is_numeric),
        "." => is_initial(before.rsplit('.').next()) && is_initial(after.split('.').next()),
        "'" | "’" => {
            CLITICS.iter().chain(&["t"]).any(|clitic| after.eq_ignore_ascii_case(clitic))
        }
        _ => false,
    }
}

/// Whether a word is in a list separated by spaces.
pub fn among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
