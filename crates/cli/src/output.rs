//! Results go to standard output and everything else to standard error, as plain text.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::Result;

/// How many skipped rows are listed before the rest are counted.
const LISTED: usize = 10;

pub fn print_lines(lines: impl IntoIterator<Item = impl Display>) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    lines.into_iter().try_for_each(|line| writeln!(out, "{}", inert(&line.to_string())))?;
    Ok(out.flush()?)
}

/// Prints JSON or JSON Lines. JSON lets some control characters stand bare; here none does.
pub fn print_json(json: &str) -> Result<()> {
    let escape = |line: &str| replace_active(line, |c| format!("\\u{:04x}", u32::from(c)));
    print_lines(json.lines().map(escape))
}

/// One line on standard error.
pub fn note(line: impl Display) {
    // With standard error gone there is nobody to tell.
    let _ = writeln!(io::stderr(), "{}", inert(&line.to_string()));
}

/// The first few of `lines` on standard error, and a count of the rest.
pub fn note_some(lines: impl ExactSizeIterator<Item = impl Display>) {
    let more = lines.len().saturating_sub(LISTED);
    lines.take(LISTED).for_each(|line| note(format!("skipped {line}")));
    if more > 0 {
        note(format!("skipped {more} more"));
    }
}

/// Whether the reader stopped reading, as `head` does, which is no failure.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// "1 event", "2 events".
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// Each of a reply's warnings on standard error.
pub fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| note(format!("warning: {warning}")));
}

/// `text` with nothing left in it that a terminal would obey.
fn inert(text: &str) -> String {
    replace_active(text, |c| {
        if c.is_whitespace() { " ".to_owned() } else { c.escape_default().to_string() }
    })
}

fn replace_active(text: &str, replacement: impl Fn(char) -> String) -> String {
    let is_active =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_active) {
        return text.to_owned();
    }
    text.chars().map(|c| if is_active(c) { replacement(c) } else { c.to_string() }).collect()
}
