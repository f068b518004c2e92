//! What a cell's text means, whichever table it is in. An `Err` is the reason to skip its row.
//!
//! An empty cell, `NULL`, `\N`, `NaN`, `N/A` and `#N/A` are no value. Outside ids, so are `NA`,
//! `None` and `-`. Titles are kept as written. The ids `12.0`, `'12` and `="12"` are `12`;
//! otherwise ids match exactly, with their case, leading zeros and Unicode form.

use std::borrow::Cow;

use crate::{MAX_ID_BYTES, error::Quoted};

/// The cell without the padding and the `="…"` wrapping that spreadsheets add.
pub(crate) fn clean(cell: &str) -> &str {
    if let [] | [b'0'..=b'9'] | [b'0'..=b'9', .., b'0'..=b'9'] = cell.as_bytes() {
        return cell;
    }
    let cell = cell.trim_matches(is_padding);
    let wrapped = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    wrapped.map_or(cell, |inner| inner.trim_matches(is_padding))
}

/// White space, invisible marks from pasted text, and the end-of-file byte of DOS.
pub(crate) fn is_padding(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{1a}')
}

/// The cell, unless it is empty or holds what people and programs write for "no value".
pub(crate) fn value(cell: &str) -> Option<&str> {
    let typed = matches!(cell, "NA" | "n/a" | "None" | "-" | "–" | "—");
    (!typed && !is_null(cell)).then_some(cell)
}

/// The marks for "no value" that are unlikely to be anyone's id.
fn is_null(cell: &str) -> bool {
    matches!(cell, "" | "NULL" | "null" | "\\N" | "NaN" | "nan" | "N/A" | "#N/A" | "#REF!")
}

/// An id, as it was before a spreadsheet took it for a number.
pub(crate) fn id<'a>(column: &str, cell: &'a str) -> Result<Option<&'a str>, String> {
    if is_null(cell) {
        return Ok(None);
    }
    within(column, cell, MAX_ID_BYTES)?;
    if is_digits(cell) {
        return Ok(Some(cell));
    }
    if cell.contains(char::is_control) {
        return Err(format!("{column} {} holds a control character; remove it", Quoted(cell)));
    }
    let id = match cell.split_once(['.', ',']) {
        // Three zeros could be a thousand.
        Some((whole, "0" | "00")) if is_digits(whole) => whole,
        _ => cell.strip_prefix('\'').filter(|rest| is_digits(rest)).unwrap_or(cell),
    };
    if scientific_digits(id).is_some() {
        return Err(rounded(column, cell));
    }
    Ok(Some(id))
}

/// An item's id, without which a row means nothing.
pub(crate) fn item_id(cell: &str) -> Result<&str, String> {
    id("item_id", cell)?.ok_or_else(|| "the row has no item_id; fill it in".to_owned())
}

/// How many digits are left of a number that a spreadsheet shows as `9.78E+12`.
pub(crate) fn scientific_digits(cell: &str) -> Option<usize> {
    let (mantissa, exponent) = cell.split_once('+')?;
    let mantissa = mantissa.strip_suffix(['E', 'e'])?;
    (is_digits(exponent) && decimal(mantissa).is_some())
        .then(|| mantissa.bytes().filter(u8::is_ascii_digit).count())
}

pub(crate) fn rounded(column: &str, cell: &str) -> String {
    format!(
        "{column} {} lost digits in a spreadsheet; export the original again with the column as text",
        Quoted(cell)
    )
}

/// A number of zero or more, with a decimal point or a decimal comma, and perhaps `E+01`.
pub(crate) fn decimal(text: &str) -> Option<f64> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
        return None;
    }
    let number = text.parse().or_else(|_| text.replace(',', ".").parse());
    number.ok().filter(|number: &f64| number.is_finite())
}

/// `1,364,883,903`, with any country's separator.
pub(crate) fn grouped(text: &str) -> Option<f64> {
    let mut groups = text.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']);
    let first = groups.next().filter(|first| first.len() <= 3)?;
    let digits = groups
        .try_fold(first.to_owned(), |digits, group| (group.len() == 3).then(|| digits + group))?;
    decimal(&digits)
}

/// A number or date as typed with an East Asian keyboard, in ASCII: `４．５` is `4.5`.
pub(crate) fn narrow(cell: &str) -> Cow<'_, str> {
    let narrow = |c| match c {
        '！'..='～' => char::from((u32::from(c) - 0xfee0) as u8),
        _ => c,
    };
    if cell.is_ascii() { cell.into() } else { cell.chars().map(narrow).collect() }
}

/// A count or a year, if the cell has one. Since it has no fraction, `4.100` is 4100.
pub(crate) fn whole(column: &str, cell: &str) -> Result<Option<u64>, String> {
    let Some(text) = value(cell).map(narrow) else { return Ok(None) };
    let text = text.trim_start_matches(['\'', '+']);
    let without_zeros = text.rsplit_once(['.', ',']).filter(|(_, end)| matches!(*end, "0" | "00"));
    let text = without_zeros.map_or(text, |(start, _)| start);
    let number = grouped(text).or_else(|| decimal(text)).filter(|number| number.fract() == 0.0);
    let number = number
        .ok_or_else(|| format!("{column} {} is not a whole number; correct it", Quoted(cell)))?;
    Ok(Some(number as u64))
}

/// A yes or a no. An empty cell is a no.
pub(crate) fn flag(column: &str, cell: &str) -> Result<bool, String> {
    match value(cell).unwrap_or("no").to_lowercase().as_str() {
        "yes" | "y" | "true" | "t" | "1" | "1.0" | "x" | "✓" | "ja" | "wahr" | "oui" | "vrai" => {
            Ok(true)
        }
        "no" | "n" | "false" | "f" | "0" | "0.0" | "nein" | "falsch" | "non" | "faux" => Ok(false),
        _ => Err(format!("{column} is {}; write yes or no", Quoted(cell))),
    }
}

/// Text on one line, so that printing it cannot break a list or steer a terminal.
pub(crate) fn one_line(cell: &str) -> String {
    nearlore_text::one_line(&cell.replace(char::is_control, " "))
}

pub(crate) fn within(column: &str, cell: &str, limit: usize) -> Result<(), String> {
    if cell.len() > limit {
        return Err(format!("{column} {} is over {limit} bytes long; shorten it", Quoted(cell)));
    }
    Ok(())
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
