//! Times written as a date and, perhaps, a time of day.

use jiff::{Timestamp, civil::DateTime, tz::Offset};

use super::{DateOrder, Time};
use crate::cell;

/// Each month in English, German, French and Spanish. Any start of three letters or more will do.
const MONTHS: [&str; 12] = [
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
];
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const FILLERS: [&str; 11] = ["t", "at", "of", "de", "st", "nd", "rd", "th", "年", "月", "日"];

/// No date is longer, and the bound keeps a cell of prose cheap to refuse.
const MAX_BYTES: usize = 100;

pub(super) fn parse(text: &str) -> Option<Time> {
    if text.len() > MAX_BYTES {
        return None;
    }
    if let Some(at) = iso(text) {
        return Some(Time::Exact(at));
    }
    let text = text.to_lowercase();
    let (date, clock) = match text.find(':') {
        Some(colon) => {
            let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
            (date, Clock::parse(&text[date.len()..])?)
        }
        None => (text.as_str(), Clock::default()),
    };
    let at = |year, month: &str, day: &str| clock.on(year, month.parse().ok()?, day.parse().ok()?);
    let (numbers, month) = date_parts(date)?;
    let exact = match (numbers.as_slice(), month) {
        (&[year, day], Some(month)) if year.len() == 4 => clock.on(year, month, day.parse().ok()?),
        (&[day, year], Some(month)) => clock.on(year, month, day.parse().ok()?),
        (&[year, month, day], None) if year.len() == 4 => at(year, month, day),
        (&[first, second, year], None) => {
            match (at(year, second, first), at(year, first, second)) {
                (Some(day_first), Some(month_first)) if day_first != month_first => {
                    return Some(Time::Ambiguous { day_first, month_first });
                }
                (Some(at), None) => return Some(Time::Ordered(DateOrder::DayFirst, at)),
                (None, Some(at)) => return Some(Time::Ordered(DateOrder::MonthFirst, at)),
                (either, _) => either,
            }
        }
        _ => None,
    };
    exact.map(Time::Exact)
}

/// ISO 8601, with or without an offset.
pub(super) fn iso(text: &str) -> Option<i64> {
    if let Ok(at) = text.parse::<Timestamp>() {
        return Some(at.as_millisecond());
    }
    // A named zone without its offset must not pass for UTC.
    utc(text.parse().ok().filter(|_| !text.contains('['))?)
}

fn utc(time: DateTime) -> Option<i64> {
    Some(Offset::UTC.to_timestamp(time).ok()?.as_millisecond())
}

/// The numbers in a date, and the month if a word names it.
fn date_parts(date: &str) -> Option<(Vec<&str>, Option<i8>)> {
    let abbreviates = |word: &str, names: &str| {
        word.len() >= 3 && names.split(' ').any(|name| name.starts_with(word))
    };
    let mut month = None;
    for word in date.split(|c: char| !c.is_alphabetic()) {
        if word.is_empty() || FILLERS.contains(&word) || abbreviates(word, WEEKDAYS) {
            continue;
        }
        let mut months = (1..).zip(MONTHS).filter(|(_, names)| abbreviates(word, names));
        if month.replace(months.next()?.0).is_some() || months.next().is_some() {
            return None;
        }
    }
    let numbers = date.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty());
    Some((numbers.collect(), month))
}

/// A time of day and its offset from UTC.
#[derive(Default)]
struct Clock {
    hour: i8,
    minute: i8,
    second: i8,
    /// Milliseconds to add for UTC: the fraction of a second, less the offset.
    shift: i64,
}

impl Clock {
    /// `18:30`, `6:30:15.25 pm`, `18:30:15 gmt+0100 (cet)`.
    fn parse(text: &str) -> Option<Self> {
        let end = text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c));
        let (digits, suffix) = text.split_at(end.unwrap_or(text.len()));
        let mut parts = digits.splitn(3, ':');
        let hour: i8 = parts.next()?.parse().ok()?;
        let minute = parts.next()?.parse().ok()?;
        let seconds = parts.next().map_or(Some(0.0), cell::decimal)?;

        let suffix = suffix.replace(|c: char| c.is_whitespace() || c == '.', "");
        let (hour, zone) = match suffix.split_at_checked(2) {
            Some(("am", zone)) if hour <= 12 => (hour % 12, zone),
            Some(("pm", zone)) if hour <= 12 => (hour % 12 + 12, zone),
            _ => (hour, suffix.as_str()),
        };
        let shift = (seconds.fract() * 1000.0).round() as i64 - offset_minutes(zone)? * 60_000;
        Some(Self { hour, minute, second: seconds as i8, shift })
    }

    fn on(&self, year: &str, month: i8, day: i8) -> Option<i64> {
        // The century turns where POSIX turns it.
        let year = match (year.len(), year.parse::<i16>().ok()?) {
            (2, year @ ..69) => 2000 + year,
            (2, year) => 1900 + year,
            (4, year) => year,
            _ => return None,
        };
        let time = DateTime::new(year, month, day, self.hour, self.minute, self.second, 0).ok()?;
        Some(utc(time)? + self.shift)
    }
}

/// Other abbreviations than UTC's are refused: `CST` and `IST` each name three zones.
fn offset_minutes(zone: &str) -> Option<i64> {
    let zone = ["utc", "gmt", "z"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    if zone.is_empty() {
        return Some(0);
    }
    let sign = if zone.starts_with('+') { 1 } else { -1 };
    let offset = zone.strip_prefix(['+', '-', '−'])?;
    let digits = offset.split(|c: char| c == '(' || c.is_alphabetic()).next()?.replace(':', "");
    let number = i64::from(digits.parse::<u16>().ok()?);
    let (hours, minutes) =
        if digits.len() <= 2 { (number, 0) } else { (number / 100, number % 100) };
    (hours < 24 && minutes < 60).then_some(sign * (hours * 60 + minutes))
}
