//! Reading the values of a task's variables.

use nearlore_core::task::{Kind, Reading, Variable};

use super::answer::{self, LONG, Line};
use super::pieces::{Pieces, escaped};
use crate::numbers::digits;

/// The most variables in one prompt. The adapters were trained on a handful at a time.
pub(super) const AT_ONCE: usize = 8;
/// How much of a description, a list of choices or a present value is shown.
const MAX_SHOWN: usize = 160;
const NONE: &str = "none";
/// A value that the model finds less likely than not still leads, at this probability, which
/// leaves its variable in doubt.
const DOUBTFUL: f32 = 0.6;

/// One of a task's variables, and its present value.
pub type Slot<'a> = (&'a Variable, Option<&'a str>);

/// Each variable's name as plain words, without its group unless that tells two of them apart.
pub(super) fn keys(variables: &[Slot]) -> Vec<String> {
    let plain = |name: &str| {
        let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join(" ").to_lowercase()
    };
    let short = |variable: &Variable| plain(variable.name.rsplit('/').next().unwrap_or_default());
    let key = |&(variable, _): &Slot| {
        let is_shared =
            variables.iter().filter(|other| short(other.0) == short(variable)).count() > 1;
        if is_shared { plain(&variable.name) } else { short(variable) }
    };
    variables.iter().map(key).collect()
}

pub(super) fn lines(variables: &[Slot], keys: &[String]) -> Vec<String> {
    let shown = |text: &str| text.chars().take(MAX_SHOWN).collect::<String>();
    let line = |((variable, value), key): (&Slot, &String)| {
        let hint = match &variable.kind {
            Kind::Number => "number".to_owned(),
            Kind::Choice(choices) => shown(&choices.join(" / ")),
            _ => shown(&variable.description),
        };
        let hint = if hint.is_empty() { hint } else { format!(" ({hint})") };
        let value = value.map(|value| format!(" = {}", shown(value)));
        format!("{key}{hint}{}", value.unwrap_or_default())
    };
    variables.iter().zip(keys).map(line).collect()
}

pub(super) fn form(variables: &[Slot], keys: &[String], words: &Pieces) -> String {
    let (mut copied, mut lines) = (Vec::new(), Vec::new());
    for ((variable, value), key) in variables.iter().zip(keys) {
        if let Kind::Choice(choices) = &variable.kind {
            let choices: Vec<String> = choices.iter().map(|choice| escaped(choice)).collect();
            lines.push(format!("{key}: ({})", choices.join("|")));
        } else {
            copied.push(key.as_str());
        }
        lines.extend(value.map(|_| format!("{key}: {NONE}")));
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

pub(super) fn reading(
    line: &Line,
    variables: &[Slot],
    keys: &[String],
    words: &Pieces,
) -> Option<Reading> {
    let (key, said) = line.text.split_once(": ")?;
    let (variable, value) = variables[keys.iter().position(|known| known == key)?];
    let value = match &variable.kind {
        Kind::Choice(choices) if choices.iter().any(|choice| choice == said) => said.to_owned(),
        _ if said == NONE => value.map(|_| String::new())?,
        Kind::Text if words.has(said) => said.trim_end_matches(['.', ',', '!', '?']).to_owned(),
        Kind::Number if words.has(said) => digits(said)?,
        _ => return None,
    };
    let probability = if line.probability < 0.5 { DOUBTFUL } else { 1.0 };
    Some(Reading::new(&variable.name, value).probability(probability))
}
