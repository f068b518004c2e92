//! Regular expressions in GBNF, the grammar notation of llama.cpp's server.

use std::collections::HashMap;

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use crate::{Error, Result};

pub(super) fn from_regex(regex: &str) -> Result<String> {
    let mut rules = Rules::default();
    let root = regex_syntax::parse(regex).ok().and_then(|parsed| rules.translate(&parsed));
    let root = root.ok_or_else(|| {
        Error::Request("its regular expression is malformed or unsupported".into())
    })?;
    Ok(format!("root ::= {root}\n{}", rules.text))
}

/// Each distinct alternation or repeated part is a rule of its own. The server refuses to repeat a
/// group with 2,000 others inside it, and a large expression is mostly copies of a few parts.
#[derive(Default)]
struct Rules {
    text: String,
    /// The number of the rule that has each body.
    numbers: HashMap<String, usize>,
}

impl Rules {
    fn translate(&mut self, regex: &Hir) -> Option<String> {
        Some(match regex.kind() {
            // The whole reply must match, so anchors at its ends say nothing more.
            HirKind::Empty | HirKind::Look(Look::Start | Look::End) => "\"\"".into(),
            HirKind::Literal(literal) => {
                let text: String = str::from_utf8(&literal.0).ok()?.chars().map(escape).collect();
                format!("\"{text}\"")
            }
            HirKind::Class(Class::Unicode(class)) if !class.ranges().is_empty() => {
                let ranges = class
                    .iter()
                    .map(|range| format!("{}-{}", escape(range.start()), escape(range.end())));
                format!("[{}]", ranges.collect::<String>())
            }
            HirKind::Repetition(repeat) => {
                let body = self.translate(&repeat.sub)?;
                let most = repeat.max.map(|most| most.to_string()).unwrap_or_default();
                format!("{}{{{},{most}}}", self.name(body), repeat.min)
            }
            HirKind::Capture(group) => self.translate(&group.sub)?,
            HirKind::Concat(parts) => self.join(parts, " ")?,
            HirKind::Alternation(parts) => {
                let body = self.join(parts, " | ")?;
                self.name(body)
            }
            HirKind::Look(_) | HirKind::Class(_) => return None,
        })
    }

    fn join(&mut self, parts: &[Hir], separator: &str) -> Option<String> {
        let parts: Option<Vec<_>> = parts.iter().map(|part| self.translate(part)).collect();
        Some(parts?.join(separator))
    }

    /// The name of the rule with this body, which is added if it is new.
    fn name(&mut self, body: String) -> String {
        let next = self.numbers.len();
        let number = self.numbers.entry(body).or_insert_with_key(|body| {
            self.text += &format!("r{next} ::= {body}\n");
            next
        });
        format!("r{number}")
    }
}

fn escape(character: char) -> String {
    if character.is_ascii_alphanumeric() || character == ' ' {
        character.into()
    } else {
        format!("\\U{:08X}", u32::from(character))
    }
}

#[cfg(test)]
mod tests {
    use super::from_regex;

    #[test]
    fn a_part_that_recurs_is_one_rule() {
        let expected = [
            r#"root ::= r2 r3{0,}"#,
            r#"r0 ::= " \U000000E9\U0000002E""#,
            r#"r1 ::= " b" r0{0,1}"#,
            r#"r2 ::= "a" r1{0,1} | "b" r0{0,1} | [0-9]"#,
            r#"r3 ::= "\U0000000A" r2"#,
        ];
        let line = r"(a( b( é\.)?)?|b( é\.)?|[0-9])";
        let grammar = from_regex(&format!("{line}(\n{line})*")).unwrap();
        assert_eq!(grammar.lines().collect::<Vec<_>>(), expected);
    }
}
