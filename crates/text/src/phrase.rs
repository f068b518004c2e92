//! Finding words in a text.

use std::ops::Range;

use crate::{Word, normalize, singular, smallest_words};

/// The most words in a phrase that is looked for without splitting the whole text.
const SHORT: usize = 8;

/// One or more words to look for, together and in order, in any case, accent or number.
#[derive(Debug, Clone)]
pub struct Phrase {
    words: Vec<(String, Word)>,
    /// What is looked for if there are no words, as in "$$$".
    literal: String,
    in_compounds: bool,
}

impl Phrase {
    /// A phrase that matches only whole words.
    pub fn new(text: &str) -> Self {
        Self { words: with_singulars(text), literal: text.trim().to_owned(), in_compounds: false }
    }

    /// Lets each word also match the start or the end of a longer one, as "nut" does in "walnut".
    #[must_use]
    pub fn in_compounds(self) -> Self {
        Self { in_compounds: true, ..self }
    }

    /// Whether `text` has the phrase.
    ///
    /// Splitting into words is slow, and a search asks this of a whole history. So for a short
    /// phrase it splits only from those stretches between spaces that could hold the first word.
    pub fn is_in(&self, text: &str) -> bool {
        let Some((first, rest)) = self.words.split_first().filter(|_| self.words.len() <= SHORT)
        else {
            return !self.find(text).is_empty();
        };
        // Every form of a word starts with its singular, but for the "y" that stands for "ies".
        let start = first.0.strip_suffix('y').unwrap_or(&first.0);
        if text.is_ascii() && !text.to_ascii_lowercase().contains(start) {
            return false;
        }
        let mut pieces = from_space_to_space(text);
        while let Some(piece) = pieces.next() {
            let words = if holds(piece, start) { with_singulars(piece) } else { continue };
            let goes_on = |at: usize| {
                let later = pieces.clone().flat_map(with_singulars);
                let mut after = words[at + 1..].iter().cloned().chain(later);
                rest.iter().all(|wanted| after.next().is_some_and(|it| self.is_match(&it, wanted)))
            };
            if (0..words.len()).any(|at| self.is_match(&words[at], first) && goes_on(at)) {
                return true;
            }
        }
        false
    }

    /// The bytes of each match in `text`. Punctuation between its words does not stop a match.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        if self.words.is_empty() {
            let found = text.match_indices(&self.literal).filter(|_| !self.literal.is_empty());
            return found.map(|(at, found)| at..at + found.len()).collect();
        }
        let all = with_singulars(text);
        let runs = all.windows(self.words.len()).filter(|run| {
            run.iter().zip(&self.words).all(|(word, wanted)| self.is_match(word, wanted))
        });
        runs.map(|run| run[0].1.span.start..run[run.len() - 1].1.span.end).collect()
    }

    fn is_match(
        &self,
        (one, word): &(String, Word),
        (one_wanted, wanted): &(String, Word),
    ) -> bool {
        let is_part =
            || is_in_compound(one_wanted, one) || is_in_compound(&wanted.text, &word.text);
        one == one_wanted || self.in_compounds && is_part()
    }
}

/// Each stretch starts with its space, to which a combining mark that follows it belongs.
fn from_space_to_space(mut text: &str) -> impl Iterator<Item = &str> + Clone {
    std::iter::from_fn(move || {
        let end =
            text.bytes().skip(1).position(|byte| byte == b' ').map_or(text.len(), |at| at + 1);
        let piece;
        (piece, text) = text.split_at(end);
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

/// Whether the normal form of `text` has `part`.
fn holds(text: &str, part: &str) -> bool {
    if !text.is_ascii() {
        return normalize(text).contains(part);
    }
    let mut windows = text.as_bytes().windows(part.len().max(1));
    part.is_empty() || windows.any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}

/// Whether `word` starts or ends with `part`. Both are in the same form.
pub fn is_in_compound(part: &str, word: &str) -> bool {
    word.starts_with(part) || word.ends_with(part)
}

fn with_singulars(text: &str) -> Vec<(String, Word)> {
    smallest_words(text).into_iter().map(|word| (singular(&word.text), word)).collect()
}
