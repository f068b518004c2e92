//! Searching, through the public interface.

mod conversations;
mod dates;
mod meaning;
mod words;

use nearlore_recall::{Entry, Index, Question};

const NOTHING: [usize; 0] = [];

fn standalone(texts: &[&str]) -> Index {
    let mut index = Index::default();
    for text in texts {
        index.push(Entry::new(text).standalone());
    }
    index
}

/// The positions found, best first.
fn find(index: &Index, question: Question<'_>) -> Vec<usize> {
    index.search(&question, 10).iter().map(|hit| hit.position).collect()
}

fn ask(index: &Index, question: &str) -> Vec<usize> {
    find(index, Question::new(question))
}

/// An ISO date or time in UTC, as milliseconds since 1970.
fn time(text: &str) -> i64 {
    jiff::tz::Offset::UTC.to_timestamp(text.parse().unwrap()).unwrap().as_millisecond()
}
