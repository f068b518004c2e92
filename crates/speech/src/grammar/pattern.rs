//! The notation in which the grammar is written.
//!
//! A pattern is elements separated by spaces. Adverbs before an element are passed over.
//!
//! | element | matches |
//! | --- | --- |
//! | `sick\|tired` | either word |
//! | `fed_up` | both words, in order |
//! | `love~` | the word in any regular inflection |
//! | `<diet>` | a word of that class |
//! | `<word>` | any word that can be part of a topic |
//! | `big?` | that, or nothing |
//! | `*` | the gap: as few words of the sentence as will do |
//! | `..` | the same, but not kept, and it may be empty |
//! | `$` | the end of the clause, which is not consumed |

use super::words::{Shape, Word};
use crate::lexicon::Class;

/// These bounds keep the work at each word constant.
const LONGEST_GAP: usize = 24;
const MOST_ADVERBS: usize = 4;
/// The words and marks that can stand between two clauses.
pub(crate) const CONNECTIVES: &str = ",|-|–|—|(|)|&|and|but|so|because|though|although|plus";

/// Where a pattern matched.
pub(crate) struct Match<'w> {
    pub gap: Option<&'w [Word]>,
    pub rest: &'w [Word],
}

/// Matching on a run of words.
pub(crate) trait Words {
    /// Matches the pattern at the start.
    fn matching(&self, pattern: &str) -> Option<Match<'_>>;

    /// What follows the pattern, if the words start with it.
    fn after(&self, pattern: &str) -> Option<&[Word]> {
        self.matching(pattern).map(|found| found.rest)
    }

    fn starts(&self, pattern: &str) -> bool {
        self.matching(pattern).is_some()
    }

    /// Whether the pattern matches anywhere.
    fn mentions(&self, pattern: &str) -> bool;
}

impl Words for [Word] {
    fn matching(&self, pattern: &str) -> Option<Match<'_>> {
        if pattern.is_empty() {
            return Some(Match { gap: None, rest: self });
        }
        let (element, later) = pattern.split_once(' ').unwrap_or((pattern, ""));
        let reach = || self.iter().take(LONGEST_GAP).take_while(|w| !w.ends_sentence()).count();
        let adverbs = self.iter().take(MOST_ADVERBS).take_while(|w| w.is_adverb()).count();
        match element {
            "*" => (1..=reach()).find_map(|length| {
                let rest = self[length..].after(later)?;
                Some(Match { gap: Some(&self[..length]), rest })
            }),
            ".." => (0..=reach()).find_map(|at| self[at..].matching(later)),
            "$" => (0..=adverbs).map(|at| &self[at..]).find_map(|rest| {
                let ends = |word: &Word| word.ends_sentence() || word.among(CONNECTIVES);
                rest.first().is_none_or(ends).then_some(Match { gap: None, rest })
            }),
            _ => {
                let required = element.strip_suffix('?');
                let taken = (0..=adverbs).find_map(|skipped| {
                    let mut choices = required.unwrap_or(element).split('|');
                    choices.find_map(|choice| take(choice, &self[skipped..])?.matching(later))
                });
                taken.or_else(|| required.and_then(|_| self.matching(later)))
            }
        }
    }

    fn mentions(&self, pattern: &str) -> bool {
        (0..self.len()).any(|at| self[at..].starts(pattern))
    }
}

fn take<'w>(choice: &str, words: &'w [Word]) -> Option<&'w [Word]> {
    // Nearly every attempt fails on the first letter.
    let initial = choice.as_bytes().first()?;
    if initial.is_ascii_alphabetic() && words.first()?.text.as_bytes().first() != Some(initial) {
        return None;
    }
    choice.split('_').try_fold(words, |words, expected| {
        let (word, rest) = words.split_first()?;
        fits(expected, word).then_some(rest)
    })
}

fn fits(expected: &str, word: &Word) -> bool {
    if expected == "<word>" {
        word.is_content()
    } else if let Some(name) = expected.strip_prefix('<') {
        Class::named(name.trim_end_matches('>')).is_some_and(|class| word.is(class))
    } else if word.shape == Shape::Quotation {
        false
    } else if let Some(stem) = expected.strip_suffix('~') {
        let regular = |ending| matches!(ending, "" | "s" | "es" | "d" | "ed" | "ing");
        word.text.strip_prefix(stem).is_some_and(regular)
            || word.text.strip_suffix("ing") == Some(stem.trim_end_matches('e'))
    } else {
        word.text == expected
    }
}
