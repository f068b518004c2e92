//! What the model is given. `training/examples.py` builds the same text.

use nearlore_model::{Adapter, Prompt, Scope};
use nearlore_text::one_line;

use super::label::Label;
use super::passage::Passage;

/// How much of the assistant's last question is shown.
const QUESTION_WORDS: usize = 20;
const QUESTION_BYTES: usize = 400;

/// The instructions, and then examples, each an input and its answer, with blank lines between.
const INSTRUCTIONS: &str = include_str!("instructions.txt");

pub(super) fn text(variables: &[String], held: &[Label], passage: &Passage) -> String {
    let mut lines: Vec<String> = variables.iter().map(|line| format!("? {line}")).collect();
    lines.extend((1..).zip(held).map(|(number, label)| format!("{number} {label}")));
    let previous = &passage.previous;
    let asked = previous.rfind('?').map_or(previous.as_str(), |end| &previous[..=end]);
    let asked = &asked[asked.ceil_char_boundary(asked.len().saturating_sub(QUESTION_BYTES))..];
    let asked: Vec<&str> = asked.split_whitespace().collect();
    if !asked.is_empty() {
        lines.push(format!("Q {}", asked[asked.len().saturating_sub(QUESTION_WORDS)..].join(" ")));
    }
    lines.push(format!("> {}", passage.text()));
    // A line break in a value must not start a line of its own.
    lines.iter().map(|line| one_line(line) + "\n").collect()
}

/// An adapter needs no instructions. The text starts the assistant's turn, which saves reading the
/// template's tokens again after every message.
pub(super) fn for_adapter(scope: &Scope, adapter: &Adapter, text: String) -> Prompt {
    Prompt::new(scope.clone()).adapter(adapter.clone()).system("").answer_start(text)
}

pub(super) fn with_instructions(scope: &Scope, text: String) -> Prompt {
    let mut parts = INSTRUCTIONS.split("\n\n").map(str::trim);
    let mut prompt = Prompt::new(scope.clone()).system(parts.next().unwrap_or_default());
    while let Some((input, answer)) = parts.next().zip(parts.next()) {
        prompt = prompt.user(input).assistant(answer);
    }
    prompt.user(text.trim_end())
}
