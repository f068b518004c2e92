//! The form that an answer must take, and the answer as lines.

use std::ops::Range;

use nearlore_model::{Reply, Stop};

use super::Label;

/// The most pieces in a value, such as a whole instruction, and in a name or a time.
pub(super) const LONG: usize = 26;
const SHORT: usize = 8;
/// One to three words, but not "plan", nor a start like "nothing" or "ends". Those have other forms.
const KEY: &str = "([a-df-moq-z]|e[a-mo-z-]|en[a-ce-z]|n[a-np-z]|no[a-su-z]|not[a-gi-z]|\
    p[a-km-z]|pl[b-z]|pla[a-mo-z]|plan[a-z])[a-z0-9'/-]{0,15}( [a-z0-9'/-]{1,15}){0,2}";
/// The value that stands for the subject of the belief that has just ended.
pub(super) const IT: &str = "it";
pub(super) const NOTHING: &str = "nothing";

/// A text as the pieces that a value is copied in: words, and single marks.
pub(super) struct Words<'a> {
    text: &'a str,
    pieces: Vec<Range<usize>>,
}

impl<'a> Words<'a> {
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

pub(super) fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        escaped.extend(r"\.+*?()|[]{}^$".contains(c).then_some('\\'));
        escaped.push(c);
    }
    escaped
}

/// One or more lines that each match `line`.
pub(super) fn form(line: &str) -> String {
    format!("({line})(\\n({line}))*")
}

/// Lines of labels whose values are copied from the passage, and endings of the beliefs that were offered.
pub(super) fn form_of_beliefs(words: &Words, held: &[Label]) -> String {
    let short = words.runs(SHORT, &[">", ":"]);
    let names = held.iter().flat_map(Label::names).map(|name| format!("|{}", escaped(name)));
    let (names, long, brief) =
        (String::from_iter(names), words.runs(LONG, &[]), words.runs(SHORT, &[]));
    let (ends, it) = match held.len() {
        0 => Default::default(),
        count => (format!("|ends [1-{count}]"), format!("|{IT}")),
    };
    form(&format!(
        "(({short}{names}) > )?({KEY}: ({long}{it})|plan: ({brief}{it}) @ {brief}){ends}"
    ))
}

pub(super) struct Line {
    pub text: String,
    /// That of all its tokens, or 1 if the model does not say.
    pub probability: f32,
}

/// The whole lines of a reply, each once.
pub(super) fn lines(reply: &Reply) -> Vec<Line> {
    let (mut lines, mut start) = (Vec::<Line>::new(), 0);
    for text in reply.text.split('\n') {
        let end = start + text.len();
        // The line break before a line is the choice to go on, so it counts towards that line.
        let own = start.saturating_sub(1)..end;
        let tokens = reply.confidence.iter().filter(|(at, _)| own.contains(at));
        let probability = tokens.map(|(_, probability)| probability).product();
        let is_whole = end < reply.text.len() || reply.stop != Stop::MaxTokens;
        if is_whole && lines.iter().all(|line| line.text != text.trim()) {
            lines.push(Line { text: text.trim().to_owned(), probability });
        }
        start = end + 1;
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_a_run_of_whole_words() {
        let words = Words::of("I write C++, (mostly) at 7:45");
        assert!(["C++", "write C", "7:45", "mostly) at"].iter().all(|value| words.has(value)));
        assert!(["rite", "I wr", "c++", "++", "", "I C"].iter().all(|value| !words.has(value)));
        assert_eq!(Words::of("a (b").runs(9, &[]), r"(a( \((b)?)?|b)");
    }

    #[test]
    fn a_line_that_was_cut_off_is_dropped() {
        let mut reply = Reply::new("likes: tea\nlikes: tea\nallergic: pea", Stop::MaxTokens);
        reply.confidence = vec![(0, 0.5), (6, 0.5), (10, 0.1)];
        let found: Vec<_> = lines(&reply).into_iter().map(|it| (it.text, it.probability)).collect();
        assert_eq!(found, [("likes: tea".to_owned(), 0.25)]);
    }
}
