//! Cutting a message into pieces of the length that the reader was trained on.

use crate::grammar::own_words::own_words;

const MAX_WORDS: usize = 45;
/// The model misses some of many statements, so a passage takes no further sentence after this,
/// unless it answers a question.
const ENOUGH_WORDS: usize = 12;
/// A longer run without a space is a link or data, which states nothing.
const MAX_WORD_BYTES: usize = 48;

/// A few sentences of one message.
#[derive(Debug, Clone)]
pub struct Passage {
    text: String,
    /// The assistant's turn that the message answers. Only its first passage has one.
    pub(super) previous: String,
    /// The text with a space for each byte that is quoted, pasted or imagined.
    own: String,
}

impl Passage {
    /// The passages of a message that answers `previous`. Each ends with a sentence if it can, or
    /// else with a clause.
    pub fn all(message: &str, previous: &str) -> Vec<Self> {
        let (own, mut start, mut words) = (own_words(message), 0, Vec::<Word>::new());
        for spaced in message.split_inclusive(char::is_whitespace) {
            let text = spaced.trim_end();
            if (1..=MAX_WORD_BYTES).contains(&text.len()) {
                let own = own.get(start..start + text.len()).unwrap_or(text);
                words.push(Word { text, own, pause: pause_after(text) });
            }
            start += spaced.len();
            if let Some(last) =
                words.last_mut().filter(|_| spaced.ends_with('\n') || start == message.len())
            {
                last.pause = Pause::Sentence;
            }
        }
        let (mut rest, mut passages) = (words.as_slice(), Vec::new());
        while let Some(last) = (0..rest.len().min(MAX_WORDS)).max_by_key(|&at| rest[at].pause) {
            let previous = if passages.is_empty() { previous } else { "" }.to_owned();
            let mut ends = (ENOUGH_WORDS - 1..last).filter(|&at| rest[at].pause == Pause::Sentence);
            let last = ends.next().filter(|_| previous.is_empty()).unwrap_or(last);
            let (text, own): (Vec<_>, Vec<_>) =
                rest[..=last].iter().map(|it| (it.text, it.own)).unzip();
            passages.push(Self { text: text.join(" "), previous, own: own.join(" ") });
            rest = &rest[last + 1..];
        }
        passages
    }

    /// Its words, with single spaces between them.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether it has words of the user's own, in the Latin script. The adapters know English, and
    /// make up labels for other scripts.
    pub(super) fn is_readable(&self) -> bool {
        let letters = || self.own.chars().filter(|c| c.is_alphanumeric());
        2 * letters().filter(char::is_ascii).count() > letters().count()
    }

    /// Whether the user starts these words in their own voice. An instruction may go on to quote.
    pub(super) fn owns(&self, words: &str) -> bool {
        self.text.match_indices(words).any(|(at, _)| self.own.as_bytes()[at] != b' ')
    }

    /// Whether most of it is in the user's own voice.
    pub(super) fn is_own(&self) -> bool {
        2 * self.own.split_whitespace().count() > self.text.split(' ').count()
    }
}

struct Word<'a> {
    text: &'a str,
    own: &'a str,
    pause: Pause,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pause {
    None,
    Clause,
    Sentence,
}

fn pause_after(word: &str) -> Pause {
    let word = word.trim_end_matches(['"', '”', ')']);
    let is_title = ["Mr.", "Mrs.", "Ms.", "Dr.", "St.", "Prof."].contains(&word);
    match word.chars().next_back() {
        Some('.' | '!' | '?') if !is_title => Pause::Sentence,
        Some(',' | ';') => Pause::Clause,
        _ => Pause::None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_message_is_cut_between_sentences_and_loses_no_word() {
        let message = "I saw Dr. Okafor about my knee on the way home from work. ".repeat(9);
        let passages = Passage::all(&message, "");
        assert_eq!(passages.len(), 9);
        assert!(passages.iter().all(|passage| passage.text.ends_with("work.")));
        let texts: Vec<&str> = passages.iter().map(Passage::text).collect();
        assert_eq!(texts.join(" "), message.trim());
        assert_eq!(Passage::all(&"word ".repeat(100), "").len(), 3);
    }
}
