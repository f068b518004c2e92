//! Reading the values of a task's variables.

use super::answer::{self, LONG, Line, Words, escaped};
use super::numbers::digits;

/// The most variables in one prompt. The adapters were trained on a handful at a time.
pub(super) const AT_ONCE: usize = 8;
/// How much of a description, a list of choices or a present value is shown.
const MAX_SHOWN: usize = 160;
const NONE: &str = "none";

/// One of a task's variables.
#[derive(Debug, Clone, Copy)]
pub struct Variable<'a> {
    /// Its name.
    pub name: &'a str,
    /// What it means, or nothing.
    pub description: &'a str,
    /// The values that it can take.
    pub kind: Kind<'a>,
    /// Its present value.
    pub value: Option<&'a str>,
}

/// The values that a [`Variable`] can take.
#[derive(Debug, Clone, Copy)]
pub enum Kind<'a> {
    /// Any text.
    Text,
    /// A number, which is given in digits however it was said.
    Number,
    /// One of these.
    Choice(&'a [String]),
}

/// A value that a passage gives to a variable.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Value {
    /// The variable's name.
    pub variable: String,
    /// The user's words, digits, or one of the choices. An empty one takes the present value back.
    pub value: String,
    /// How sure the model is, from 0 to 1.
    pub probability: f32,
}

/// Each variable's name as plain words, without its group unless that tells two of them apart.
pub(super) fn keys(variables: &[Variable]) -> Vec<String> {
    let plain = |name: &str| {
        let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join(" ").to_lowercase()
    };
    let short = |variable: &Variable| plain(variable.name.rsplit('/').next().unwrap_or_default());
    let key = |variable: &Variable| {
        let is_shared =
            variables.iter().filter(|other| short(other) == short(variable)).count() > 1;
        if is_shared { plain(variable.name) } else { short(variable) }
    };
    variables.iter().map(key).collect()
}

pub(super) fn lines(variables: &[Variable], keys: &[String]) -> Vec<String> {
    let shown = |text: &str| text.chars().take(MAX_SHOWN).collect::<String>();
    let line = |(variable, key): (&Variable, &String)| {
        let hint = match variable.kind {
            Kind::Text => shown(variable.description),
            Kind::Number => "number".to_owned(),
            Kind::Choice(choices) => shown(&choices.join(" / ")),
        };
        let hint = if hint.is_empty() { hint } else { format!(" ({hint})") };
        let value = variable.value.map(|value| format!(" = {}", shown(value)));
        format!("{key}{hint}{}", value.unwrap_or_default())
    };
    variables.iter().zip(keys).map(line).collect()
}

pub(super) fn form(variables: &[Variable], keys: &[String], words: &Words) -> String {
    let (mut copied, mut lines) = (Vec::new(), Vec::new());
    for (variable, key) in variables.iter().zip(keys) {
        if let Kind::Choice(choices) = variable.kind {
            let choices: Vec<String> = choices.iter().map(|choice| escaped(choice)).collect();
            lines.push(format!("{key}: ({})", choices.join("|")));
        } else {
            copied.push(key.as_str());
        }
        lines.extend(variable.value.map(|_| format!("{key}: {NONE}")));
    }
    if !copied.is_empty() {
        lines.push(format!("({}): {}", copied.join("|"), words.runs(LONG, &[])));
    }
    answer::form(&lines.join("|"))
}

/// Whether a likelier line gives another variable the same words, which `text` has only once.
pub(super) fn is_outbid(line: &Line, lines: &[Line], text: &str) -> bool {
    let Some((_, said)) = line.text.split_once(": ") else { return false };
    let mut likelier = lines.iter().filter(|other| other.probability > line.probability);
    text.matches(said).count() == 1
        && likelier.any(|other| other.text.split_once(": ").is_some_and(|it| it.1 == said))
}

pub(super) fn value(
    line: &Line,
    variables: &[Variable],
    keys: &[String],
    words: &Words,
) -> Option<Value> {
    let (key, said) = line.text.split_once(": ")?;
    let variable = variables[keys.iter().position(|known| known == key)?];
    let value = match variable.kind {
        Kind::Choice(choices) if choices.iter().any(|choice| choice == said) => said.to_owned(),
        _ if said == NONE => variable.value.map(|_| String::new())?,
        Kind::Text if words.has(said) => said.trim_end_matches(['.', ',', '!', '?']).to_owned(),
        Kind::Number if words.has(said) => digits(said)?,
        _ => return None,
    };
    Some(Value { variable: variable.name.to_owned(), value, probability: line.probability })
}
