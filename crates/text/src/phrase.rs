//! Finding words in a text.

use std::ops::Range;

use crate::{Word, singular, smallest_words};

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
    pub fn is_in(&self, text: &str) -> bool {
        !self.find(text).is_empty()
    }

    /// The bytes of each match in `text`. Punctuation between its words does not stop a match.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        if self.words.is_empty() {
            let found = text.match_indices(&self.literal).filter(|_| !self.literal.is_empty());
            return found.map(|(at, found)| at..at + found.len()).collect();
        }
        let all = with_singulars(text);
        let runs = all.windows(self.words.len()).filter(|run| {
            run.iter().zip(&self.words).all(|((one, word), (one_wanted, wanted))| {
                let is_part =
                    || is_in_compound(one_wanted, one) || is_in_compound(&wanted.text, &word.text);
                one == one_wanted || self.in_compounds && is_part()
            })
        });
        runs.map(|run| run[0].1.span.start..run[run.len() - 1].1.span.end).collect()
    }
}

/// Whether `word` starts or ends with `part`. Both are in the same form.
pub fn is_in_compound(part: &str, word: &str) -> bool {
    word.starts_with(part) || word.ends_with(part)
}

fn with_singulars(text: &str) -> Vec<(String, Word)> {
    smallest_words(text).into_iter().map(|word| (singular(&word.text), word)).collect()
}
