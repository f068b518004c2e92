//! Regular expressions in GBNF, the grammar notation of llama.cpp's server.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use crate::{Error, Result};

pub(super) fn from_regex(regex: &str) -> Result<String> {
    let rule = regex_syntax::parse(regex).ok().and_then(|parsed| rule(&parsed));
    let rule = rule.ok_or_else(|| {
        Error::Request("its regular expression is malformed or unsupported".into())
    })?;
    Ok(format!("root ::= {rule}"))
}

fn rule(regex: &Hir) -> Option<String> {
    let escape = |character: char| format!("\\U{:08X}", u32::from(character));
    let join = |parts: &[Hir], separator| {
        let parts: Option<Vec<_>> = parts.iter().map(rule).collect();
        Some(format!("({})", parts?.join(separator)))
    };
    Some(match regex.kind() {
        // The whole reply must match, so anchors at its ends say nothing more.
        HirKind::Empty | HirKind::Look(Look::Start | Look::End) => "\"\"".into(),
        HirKind::Literal(literal) => {
            format!(
                "\"{}\"",
                str::from_utf8(&literal.0).ok()?.chars().map(escape).collect::<String>()
            )
        }
        HirKind::Class(Class::Unicode(class)) if !class.ranges().is_empty() => {
            let ranges = class
                .iter()
                .map(|range| format!("{}-{}", escape(range.start()), escape(range.end())));
            format!("[{}]", ranges.collect::<String>())
        }
        HirKind::Repetition(repeat) => {
            let most = repeat.max.map(|most| most.to_string()).unwrap_or_default();
            format!("({}){{{},{most}}}", rule(&repeat.sub)?, repeat.min)
        }
        HirKind::Capture(group) => rule(&group.sub)?,
        HirKind::Concat(parts) => join(parts, " ")?,
        HirKind::Alternation(parts) => join(parts, " | ")?,
        HirKind::Look(_) | HirKind::Class(_) => return None,
    })
}
