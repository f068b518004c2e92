//! The form that an answer must take, and the answer as lines.

use nearlore_model::{Reply, Stop};

use super::label::Label;
use super::pieces::{Pieces, escaped};

/// The most pieces in a value, such as a whole instruction, and in a name or a time.
pub(super) const LONG: usize = 26;
const SHORT: usize = 8;
/// One to three words, but not "plan", nor a start like "nothing" or "ends". Those have other forms.
const KEY: &str = "([a-df-moq-z]|e[a-mo-z-]|en[a-ce-z]|n[a-np-z]|no[a-su-z]|not[a-gi-z]|\
    p[a-km-z]|pl[b-z]|pla[a-mo-z]|plan[a-z])[a-z0-9'/-]{0,15}( [a-z0-9'/-]{1,15}){0,2}";
/// The value that stands for the subject of the belief that has just ended.
pub(super) const IT: &str = "it";
pub(super) const NOTHING: &str = "nothing";

/// One or more lines that each match `line`.
pub(super) fn form(line: &str) -> String {
    format!("({line})(\\n({line}))*")
}

/// Lines of labels whose values are copied from the passage, and endings of the beliefs that were offered.
pub(super) fn form_of_beliefs(words: &Pieces, held: &[Label]) -> String {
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
    fn a_line_that_was_cut_off_is_dropped() {
        let mut reply = Reply::new("likes: tea\nlikes: tea\nallergic: pea", Stop::MaxTokens);
        reply.confidence = vec![(0, 0.5), (6, 0.5), (10, 0.1)];
        let found: Vec<_> = lines(&reply).into_iter().map(|it| (it.text, it.probability)).collect();
        assert_eq!(found, [("likes: tea".to_owned(), 0.25)]);
    }
}
