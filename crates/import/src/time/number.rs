//! Times written as one number.

use std::ops::Range;

use super::{Time, calendar};
use crate::cell;

/// Unix seconds below this are before March 1973, so they are more likely something else.
const SMALL: f64 = 1e8;
const YEARS: Range<f64> = 1900.0..2100.0;
/// The years 1954 to 2119, in the days since 30 December 1899 that spreadsheets count.
const SERIAL_DAYS: Range<f64> = 20_000.0..80_000.0;
const SERIAL_OF_1970: f64 = 25_569.0;

pub(super) fn parse(text: &str) -> Option<Time> {
    if let Some(positive) = text.strip_prefix('-') {
        return from_float(-cell::decimal(positive)?);
    }
    if matches!(text.len(), 12 | 14)
        && let Some(at) = compact(text)
    {
        return Some(Time::Exact(at));
    }
    from_float(cell::decimal(text).or_else(|| cell::grouped(text))?)
}

fn from_float(number: f64) -> Option<Time> {
    // A unit takes over where the one before it would pass the year 5000.
    let milliseconds = match number.abs() {
        ..1e11 => number * 1e3,
        ..1e14 => number,
        ..1e17 => number / 1e3,
        _ => number / 1e6,
    };
    let at = (milliseconds.abs() < 1e14).then_some(milliseconds.round() as i64)?;
    if number == 0.0 || number.abs() >= SMALL {
        return Some(Time::Exact(at));
    }
    let as_date = if SERIAL_DAYS.contains(&number) {
        Some(((number - SERIAL_OF_1970) * 86_400.0).round() as i64 * 1000)
    } else if YEARS.contains(&number) {
        compact(&format!("{number}0101"))
    } else {
        compact(&number.to_string())
    };
    Some(Time::Small { as_seconds: at, as_date })
}

/// `20240309`, `202403091830` or `20240309183000`.
fn compact(text: &str) -> Option<i64> {
    if !cell::is_digits(text) || !YEARS.contains(&text.get(..4)?.parse().ok()?) {
        return None;
    }
    match text.split_at_checked(8)? {
        (date, "") => calendar::iso(date),
        (date, clock) => calendar::iso(&format!("{date}T{clock}")),
    }
}
