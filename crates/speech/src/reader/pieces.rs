//! The parts of a passage that the model may copy.
//!
//! These are finer than words, so that it can copy the "Ann" of "Ann's". The adapters were trained
//! and measured with exactly these cuts.

use std::ops::Range;

/// A text as the pieces that a value is copied in: words, and single marks.
pub(super) struct Pieces<'a> {
    text: &'a str,
    pieces: Vec<Range<usize>>,
}

impl<'a> Pieces<'a> {
    pub fn of(text: &'a str) -> Self {
        let mut pieces: Vec<Range<usize>> = Vec::new();
        let mut is_in_word = false;
        for (at, c) in text.char_indices() {
            let end = at + c.len_utf8();
            match pieces.last_mut() {
                Some(last) if is_in_word && c.is_alphanumeric() => last.end = end,
                _ if c != ' ' => pieces.push(at..end),
                _ => {}
            }
            is_in_word = c.is_alphanumeric();
        }
        Self { text, pieces }
    }

    /// Whether `value` is a run of whole pieces.
    pub fn has(&self, value: &str) -> bool {
        let is_run = |start: usize| {
            self.text[start..].starts_with(value)
                && self.pieces.iter().any(|piece| piece.end == start + value.len())
        };
        value.contains(char::is_alphanumeric) && self.pieces.iter().any(|it| is_run(it.start))
    }

    /// Whether any of these lower-case words occurs.
    pub fn has_any(&self, words: &[&str]) -> bool {
        let mut pieces = self.pieces.iter().map(|piece| self.text[piece.clone()].to_lowercase());
        pieces.any(|piece| words.contains(&piece.as_str()))
    }

    /// Whether a clause ends with this lower-case word.
    pub fn ends_a_clause_with(&self, word: &str) -> bool {
        self.pieces.iter().any(|piece| {
            self.text[piece.clone()].eq_ignore_ascii_case(word)
                && !self.text[piece.end..].trim_start().starts_with(char::is_alphanumeric)
        })
    }

    /// A regular expression for every run of up to `longest` pieces, with none of the `barred` marks.
    pub fn runs(&self, longest: usize, barred: &[&str]) -> String {
        let text = |piece: &Range<usize>| &self.text[piece.clone()];
        let starts = (0..self.pieces.len()).filter(|&at| {
            text(&self.pieces[at]).starts_with(|c: char| c.is_alphanumeric() || "£$€#.".contains(c))
        });
        let run = |start: usize| {
            let pieces = self.pieces[start..].iter().take(longest);
            let (mut from, mut parts) = (self.pieces[start].start, Vec::new());
            for piece in pieces.take_while(|piece| !barred.contains(&text(piece))) {
                parts.push(escaped(&self.text[from..piece.end]));
                from = piece.end;
            }
            parts.join("(") + &")?".repeat(parts.len() - 1)
        };
        format!("({})", starts.map(run).collect::<Vec<_>>().join("|"))
    }
}

/// A regular expression for exactly this text.
pub(crate) fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        escaped.extend(r"\.+*?()|[]{}^$".contains(c).then_some('\\'));
        escaped.push(c);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_a_run_of_whole_words() {
        let words = Pieces::of("I write C++, (mostly) at 7:45");
        assert!(["C++", "write C", "7:45", "mostly) at"].iter().all(|value| words.has(value)));
        assert!(["rite", "I wr", "c++", "++", "", "I C"].iter().all(|value| !words.has(value)));
        assert_eq!(Pieces::of("a (b").runs(9, &[]), r"(a( \((b)?)?|b)");
    }
}
