//! The conditions in an instruction, such as "under £10" and "in French", as filters on a catalogue.
//!
//! | words | attribute |
//! | --- | --- |
//! | "90s", "before 1980", "from the last five years" | `year` |
//! | "under £10", "between 5 and 15 euros" | `price` or `cost`; no currency is converted |
//! | "less than two hours" | `runtime`, `duration` or the like, in minutes unless its name gives a unit |
//! | "under 300 pages", "rated 4 or more" | the one of that name |
//! | "cheap", "short", "recent", "highly rated" | the lowest or highest third of one of those |
//! | "in stock", "sold out" | `in_stock`, `stock`, `available` or the like |
//! | "in French" | `language`, by its name or its ISO code |
//! | "on sale", "by Agatha Christie", "red" | a flag of that name, or an attribute with that text |
//!
//! A condition on something that the catalogue lacks is not understood, and is never looked for in
//! titles.

mod amount;
mod quantity;
mod target;
mod value;

use std::ops::Range;

use nearlore_core::catalog::Catalog;

pub(crate) use self::target::Target;
use super::pattern::Words;
use super::words::{self, Shape, Word};
use crate::lexicon::Classes;

/// Words before a condition that add nothing to it.
const LEAD_IN: &str = "spend~|pay~|cost~|priced|last~|run~|running|take~|released|made|published|\
    written|came_out|come_out|directed|dating|ready";

/// Some words of an instruction that set a condition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Condition {
    /// Their bytes in the instruction.
    pub span: Range<usize>,
    pub target: Target,
    /// Set by the instruction's parser, which knows how far a negation reaches.
    pub is_negated: bool,
}

/// The conditions in `text`, and its words with one mark in the place of each condition.
pub(super) fn extract(text: &str, catalog: &Catalog, year: i16) -> (Vec<Condition>, Vec<Word>) {
    let whole = words::split(text, &[]);
    let all: Vec<Word> = whole.iter().flat_map(pieces).collect();
    let (mut conditions, mut at) = (Vec::new(), 0);
    while at < all.len() {
        let (before, here) = all.split_at(at);
        let read = |words| {
            value::model(text, catalog, before, words)
                .or_else(|| quantity::years(catalog, before, words, year))
                .or_else(|| quantity::bound(catalog, before, words))
                .or_else(|| value::stock(catalog, words))
                .or_else(|| value::language(catalog, before, words))
                .or_else(|| quantity::vague(catalog, before, words))
                .or_else(|| value::named(text, catalog, before, words))
        };
        let starts_word = whole.iter().any(|word| word.span.start == here[0].span.start);
        let found = starts_word.then(|| read(here).or_else(|| read(here.after(LEAD_IN)?)));
        let Some((target, rest)) = found.flatten() else {
            at += 1;
            continue;
        };
        let taken = &here[..here.len() - rest.len()];
        conditions.push(Condition { span: words::span(taken), target, is_negated: false });
        at += taken.len();
    }
    let mark = |word: Word| {
        let Some(condition) = conditions.iter().find(|it| it.span.contains(&word.span.start))
        else {
            return word;
        };
        let (span, classes) = (condition.span.clone(), Classes::default());
        Word { text: String::new(), span, shape: Shape::Mark, classes }
    };
    let mut marked: Vec<Word> = whole.into_iter().map(mark).collect();
    marked.dedup_by(|a, b| a.text.is_empty() && a.span == b.span);
    (conditions, marked)
}

/// A word with digits cut into its numbers, letters and signs: "mid-90s" into "mid", "-", "90", "s".
fn pieces(word: &Word) -> Vec<Word> {
    // In a pattern, "<" starts the name of a class.
    if word.text == "<" {
        return vec![Word { text: "under".into(), ..word.clone() }];
    }
    let is_cut = word.text.len() == word.span.len() && word.shape != Shape::Quotation;
    if !is_cut || !word.text.is_ascii() || !word.text.contains(|c: char| c.is_ascii_digit()) {
        return vec![word.clone()];
    }
    let kind = |byte: &u8| (byte.is_ascii_digit() || *byte == b'.', byte.is_ascii_alphabetic());
    let mut start = 0;
    let piece = |run: &[u8]| {
        let (text, at) = (&word.text[start..][..run.len()], word.span.start + start);
        start += run.len();
        Word { text: text.into(), span: at..at + run.len(), classes: Classes::of(text), ..*word }
    };
    word.text.as_bytes().chunk_by(|a, b| kind(a) == kind(b)).map(piece).collect()
}
