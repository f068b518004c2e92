//! The day, month or year that an English question names. Days are in UTC.

use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{Span, Timestamp};
use nearlore_text::Word;

use crate::english::MONTHS;

const DAY_MS: f32 = 86_400_000.0;

/// A stretch of time that a question names.
pub struct Period {
    /// Which of the question's words name it.
    pub words: Range<usize>,
    /// In milliseconds since 1970. A date without a year is one stretch in each year.
    stretches: Vec<Range<i64>>,
}

impl Period {
    /// The first that `words` name. `times` are those of the entries.
    pub fn find(
        words: &[Word],
        now: Option<i64>,
        times: impl Iterator<Item = i64>,
    ) -> Option<Self> {
        let words: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        let today = now.and_then(date);
        (0..words.len()).find_map(|at| relative(&words, at, today?)).or_else(|| {
            let (words, named) = (0..words.len()).find_map(|at| named(&words, at))?;
            Some(Self { words, stretches: named.stretches(times)? })
        })
    }

    /// 1 within the period, and falling to 0 outside it.
    ///
    /// People tell of things for days afterwards, so for something `said` it falls slowly then.
    /// Otherwise it allows only for time zones.
    pub fn nearness(&self, at: i64, said: bool) -> f32 {
        let each = self.stretches.iter().map(|stretch| {
            let days_from = |edge: i64| at.abs_diff(edge) as f32 / DAY_MS;
            match (at < stretch.start, at >= stretch.end) {
                (true, _) => 1.0 - 2.0 * days_from(stretch.start),
                (_, true) if said => 0.8 * (1.0 - days_from(stretch.end) / 14.0),
                (_, true) => 1.0 - 2.0 * days_from(stretch.end),
                _ => 1.0,
            }
        });
        each.fold(0.0, f32::max)
    }
}

/// `yesterday`, `last week`, `this year`.
fn relative(words: &[&str], at: usize, today: Date) -> Option<Period> {
    let (length, back, unit) = match words[at..] {
        ["today", ..] => (1, false, "day"),
        ["yesterday", ..] => (1, true, "day"),
        // "The last week of May" is not counted from today.
        [_, _, "of", ..] => return None,
        ["last", "night", ..] => (2, true, "day"),
        [which @ ("last" | "this"), unit, ..] => (2, which == "last", unit),
        _ => return None,
    };
    let (start, span) = match unit {
        "day" => (today, Span::new().days(1)),
        "week" => {
            let since_monday = Span::new().days(today.weekday().to_monday_zero_offset());
            (today.checked_sub(since_monday).ok()?, Span::new().weeks(1))
        }
        "month" => (today.first_of_month(), Span::new().months(1)),
        "year" => (today.first_of_year(), Span::new().years(1)),
        _ => return None,
    };
    let start = if back { start.checked_sub(span).ok()? } else { start };
    Some(Period { words: at..at + length, stretches: vec![stretch(start, span)?] })
}

/// The parts of a date that were given.
#[derive(Clone, Copy)]
struct Named {
    year: Option<i16>,
    month: Option<i8>,
    day: Option<i8>,
}

/// `8 May 2023`, `the 8th of May`, `May 8, 2023`, `in May`, `2023-05-08`, `in 2023`.
fn named(words: &[&str], at: usize) -> Option<(Range<usize>, Named)> {
    let word = |offset: usize| words.get(at + offset).copied().unwrap_or_default();
    let year = |offset| word(offset).parse().ok().filter(|year| (1900..2200).contains(year));
    let month =
        |offset| (1..).zip(MONTHS).find(|month| month.1 == word(offset)).map(|month| month.0);
    let day = |offset| {
        let digits = ["st", "nd", "rd", "th"].iter().find_map(|end| word(offset).strip_suffix(end));
        digits.unwrap_or(word(offset)).parse().ok().filter(|day| (1..=31).contains(day))
    };
    // Alone, May and June may be people, and 1984 a book.
    let is_introduced =
        at > 0 && ["in", "during", "of", "early", "mid", "late", "last"].contains(&words[at - 1]);

    if year(0).is_some() {
        let is_iso = word(1).len() == 2 && day(1).is_some() && day(2).is_some();
        let (length, month, day) = if is_iso { (3, day(1), day(2)) } else { (1, None, None) };
        return (is_iso || is_introduced)
            .then_some((at..at + length, Named { year: year(0), month, day }));
    }
    let of = usize::from(word(1) == "of");
    let (length, month, day) = match (day(0), month(1 + of), month(0), day(1)) {
        (Some(day), Some(month), ..) => (2 + of, month, Some(day)),
        (_, _, Some(month), Some(day)) => (2, month, Some(day)),
        (_, _, Some(month), None) if is_introduced || year(1).is_some() => (1, month, None),
        _ => return None,
    };
    let year = year(length);
    Some((at..at + length + usize::from(year.is_some()), Named { year, month: Some(month), day }))
}

impl Named {
    fn stretches(self, times: impl Iterator<Item = i64>) -> Option<Vec<Range<i64>>> {
        const MOST_YEARS: usize = 100;

        let years = match self.year {
            Some(year) => year..=year,
            None => {
                let ends = times.map(|at| (at, at)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
                date(ends.0)?.year() - 1..=date(ends.1)?.year()
            }
        };
        let span = match (self.month, self.day) {
            (None, _) => Span::new().years(1),
            (_, None) => Span::new().months(1),
            _ => Span::new().days(1),
        };
        let starts = years.rev().take(MOST_YEARS).filter_map(|year| {
            Date::new(year, self.month.unwrap_or(1), self.day.unwrap_or(1)).ok()
        });
        Some(starts.filter_map(|start| stretch(start, span)).collect())
    }
}

fn stretch(start: Date, span: Span) -> Option<Range<i64>> {
    let instant = |day: Date| Some(Offset::UTC.to_timestamp(day.into()).ok()?.as_millisecond());
    Some(instant(start)?..instant(start.checked_add(span).ok()?)?)
}

fn date(unix_ms: i64) -> Option<Date> {
    Some(Offset::UTC.to_datetime(Timestamp::from_millisecond(unix_ms).ok()?).date())
}
