//! Times as programs, spreadsheets and people write them. Results are Unix milliseconds.
//!
//! | form | examples |
//! | --- | --- |
//! | ISO 8601 | `2024-03-09`, `2024-03-09 18:30`, `2024-03-10T03:30:00+09:00` |
//! | Unix time, in seconds down to nanoseconds | `1709942400`, `1709942400000` |
//! | Year first | `2024/3/9`, `20240309`, `2024年3月9日` |
//! | A month's name in English, German, French or Spanish | `9 March 2024`, `Mar 9, 2024 6:30 PM`, `9-Mar-24` |
//! | Day or month first | `09/03/2024`, `3/9/24 18:30`, `09.03.2024` |
//! | A spreadsheet's day number | `45360`, `45360.75` |
//!
//! Zone abbreviations other than `UTC` and `GMT` are not read. A two-digit year comes last, and
//! means 1969 to 2068. Numbers under 100,000,000 are day numbers, years or `YYYYMMDD` if all of a
//! file's can be, and otherwise Unix seconds.

mod calendar;
mod number;

use std::str::FromStr;

use jiff::tz::TimeZone;

use crate::{Error, cell, error::Quoted};

/// Reads a time given on its own, as Unix milliseconds. A time without an offset is in UTC.
///
/// A date such as `03/04/2021`, which could be day first or month first, is an error.
pub fn parse_time(text: &str) -> Result<i64, Error> {
    let text = cell::clean(text);
    match Time::parse(text).map_err(Error::Value)? {
        Time::Exact(at) | Time::Ordered(_, at) => Ok(at),
        Time::Small { as_seconds, as_date } => Ok(as_date.unwrap_or(as_seconds)),
        Time::Ambiguous { .. } => Err(Error::Value(format!(
            "{} could be day first or month first; write it year first, as in 2024-03-09",
            Quoted(text)
        ))),
    }
}

/// The same, but a date without a time is that day in the system's time zone.
pub fn parse_local_time(text: &str) -> Result<i64, Error> {
    let at = parse_time(text)?;
    let is_day = at % DAY == 0 && !has_clock(cell::clean(text));
    Ok(if is_day { start_of_day(at, &TimeZone::system()) } else { at })
}

/// In milliseconds.
pub(crate) const DAY: i64 = 86_400_000;

/// The time of a date that came with none, from its `midnight` in UTC: the first moment at which it
/// is that date both in `zone` and in UTC, so that it reads right in either.
pub(crate) fn start_of_day(midnight: i64, zone: &TimeZone) -> i64 {
    let local = jiff::Timestamp::from_millisecond(midnight)
        .and_then(|at| zone.to_timestamp(TimeZone::UTC.to_datetime(at)));
    local.map_or(midnight, |local| local.as_millisecond().max(midnight))
}

/// Whether a time says its time of day even at midnight, as a clock or a Unix time does.
pub(crate) fn has_clock(text: &str) -> bool {
    text.contains(':') || (text.len() > 8 && cell::is_digits(text))
}

/// Which of the first two numbers in `03/04/2021` is the day.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    /// The third of April.
    DayFirst,
    /// The fourth of March.
    MonthFirst,
}

impl DateOrder {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::DayFirst => "day-first",
            Self::MonthFirst => "month-first",
        }
    }
}

/// Reads `day-first` or `month-first`.
impl FromStr for DateOrder {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        [Self::DayFirst, Self::MonthFirst]
            .into_iter()
            .find(|order| order.name() == text)
            .ok_or_else(|| {
                Error::Value(format!(
                    "{} is not a date order; use day-first or month-first",
                    Quoted(text)
                ))
            })
    }
}

/// What one cell can mean before the rest of the file is known.
#[derive(Clone, Copy)]
pub(crate) enum Time {
    Exact(i64),
    /// A date that exists in only one order.
    Ordered(DateOrder, i64),
    Ambiguous {
        day_first: i64,
        month_first: i64,
    },
    /// A number too small to be a recent Unix time. It may count steps, or be a date in disguise.
    Small {
        as_seconds: i64,
        as_date: Option<i64>,
    },
}

impl Time {
    pub fn parse(text: &str) -> Result<Self, String> {
        /// As many digits as Unix seconds have.
        const ENOUGH_DIGITS: usize = 10;
        // Recent Unix seconds, of which a log has millions, need none of the rest.
        if let (9 | 10, Ok(seconds @ 100_000_000..)) = (text.len(), text.parse::<i64>()) {
            return Ok(Self::Exact(seconds * 1000));
        }
        let bare = &*cell::narrow(text.strip_prefix('\'').unwrap_or(text));
        if cell::scientific_digits(bare).is_some_and(|digits| digits < ENOUGH_DIGITS) {
            return Err(cell::rounded("time", text));
        }
        let time = number::parse(bare).or_else(|| calendar::parse(bare));
        time.ok_or_else(|| {
            format!(
                "{} is not a date or time; write it as 2024-03-09, 2024-03-09T18:30:00Z or Unix seconds",
                Quoted(text)
            )
        })
    }
}
