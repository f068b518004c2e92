//! Who said what when, and which turns are read together.

use foldhash::HashMap;
use nearlore_text::{Kind, Word, normalize, singular, words};

use crate::{Entry, english};

/// A longer silence, in milliseconds, ends a conversation.
const PAUSE: u64 = 3_600_000;

#[derive(Clone, Default)]
pub struct Dialogue {
    pub turns: Vec<Turn>,
    /// A number for each speaker's first name.
    speakers: HashMap<String, usize>,
    /// The last entry that was not standalone.
    latest: Option<usize>,
}

/// What is known of an entry apart from its words and meaning.
#[derive(Clone, Copy, Default)]
pub struct Turn {
    pub at: Option<i64>,
    pub standalone: bool,
    pub speaker: Option<usize>,
    /// Whether it ends with a question, and so tells less than it asks.
    pub ends_asking: bool,
    /// Whether it says when something happened.
    pub tells_time: bool,
    asks: bool,
    /// The turn that it replies to.
    previous: Option<usize>,
    next: Option<usize>,
}

impl Dialogue {
    pub fn push(&mut self, entry: &Entry<'_>, words: &[Word]) {
        const MARKS: [char; 3] = ['?', '？', '؟'];

        let position = self.turns.len();
        let mut turn = Turn { at: entry.at, standalone: entry.standalone, ..Turn::default() };
        turn.tells_time = words.iter().any(|word| english::tells_time(&word.text));
        if !entry.standalone {
            turn.asks = entry.text.contains(MARKS);
            turn.ends_asking = entry.text.trim_end().ends_with(MARKS);
            turn.speaker = speaker(entry.text).map(|name| {
                let next = self.speakers.len();
                *self.speakers.entry(name).or_insert(next)
            });
            turn.previous =
                self.latest.replace(position).filter(|&at| turn.follows(&self.turns[at]));
            if let Some(previous) = turn.previous {
                self.turns[previous].next = Some(position);
            }
        }
        self.turns.push(turn);
    }

    /// The speakers among these words.
    pub fn named(&self, words: &[Word]) -> Vec<usize> {
        let mut named: Vec<_> = words
            .iter()
            .filter_map(|word| self.speakers.get(&singular(&word.text)))
            .copied()
            .collect();
        named.sort_unstable();
        named.dedup();
        named
    }

    /// The turns that borrow this one's words, and what the words are worth there.
    ///
    /// People do not repeat the subject when they reply, least of all when they answer.
    pub fn neighbours(&self, position: usize) -> impl Iterator<Item = (usize, f32)> {
        let turn = &self.turns[position];
        let neighbours = [
            (turn.next, if turn.asks { 0.7 } else { 0.5 }),
            (turn.next.and_then(|next| self.turns[next].next), 0.4),
            (turn.previous, 0.4),
            (turn.previous.and_then(|previous| self.turns[previous].previous), 0.3),
        ];
        neighbours.into_iter().filter_map(|(position, worth)| Some((position?, worth)))
    }
}

impl Turn {
    pub fn is_in_conversation(&self) -> bool {
        self.previous.or(self.next).is_some()
    }

    /// One person's run of statements is a list of notes, which need not share a subject.
    fn follows(&self, earlier: &Self) -> bool {
        let is_soon = self.at.zip(earlier.at).is_none_or(|(a, b)| a.abs_diff(b) <= PAUSE);
        is_soon && (earlier.asks || self.speaker != earlier.speaker)
    }
}

/// The `ann` of `Ann Lee: I moved`.
fn speaker(text: &str) -> Option<String> {
    const LONGEST_BYTES: usize = 40;
    const MOST_WORDS: usize = 3;

    let (label, _) = text.split_once(": ").filter(|(label, _)| label.len() <= LONGEST_BYTES)?;
    let is_name = label.split_whitespace().count() <= MOST_WORDS
        && !words(label).any(|word| english::is_filler(&word.text));
    let first = words(label).next().filter(|_| is_name)?;
    // In a script without spaces, the first word is only a part of the name.
    Some(if first.kind == Kind::Spaced { singular(&first.text) } else { normalize(label) })
}
