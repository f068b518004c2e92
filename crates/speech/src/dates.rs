//! Turning the day of a plan into a date. The model only copies the words.

use jiff::civil::Date;
use jiff::{Span, ToSpan};
use nearlore_text::words;

use crate::among;
use crate::numbers::digits;

const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const MONTHS: &str =
    "january february march april may june july august september october november december";

/// What `when` means if it is said `today`: a day such as "2027-01-08", a month such as "2027-06",
/// or "week of 2027-01-04". `None` if it is unclear, as "3/4" is.
pub(crate) fn date_of(when: &str, today: Date) -> Option<String> {
    let when = when.to_lowercase();
    if let Some(date) = when.split_whitespace().find_map(|word| word.parse::<Date>().ok()) {
        return Some(date.to_string());
    }
    let words = when.split(|c: char| !c.is_alphanumeric() && c != ':' && c != '/');
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    if words.iter().any(|word| word.contains('/')) {
        return None;
    }
    by_calendar(&words, today).or_else(|| from_today(&words, today))
}

/// Whether the words can be a time at all, clear or not.
pub(crate) fn is_time(when: &str) -> bool {
    const LOOSE: &str = "spring summer autumn fall winter easter christmas xmas eid diwali \
        thanksgiving holidays term year years morning afternoon evening night noon first last \
        tomorow tommorow tmr weeks days";
    when.contains(char::is_numeric)
        || date_of(when, jiff::civil::date(2000, 1, 1)).is_some()
        || words(when).any(|word| among(word.text.trim_end_matches("'s"), LOOSE))
}

/// "14 March", "March 3rd 2028", "in June", "the 21st".
fn by_calendar(words: &[&str], today: Date) -> Option<String> {
    let month = words
        .iter()
        .enumerate()
        .find_map(|(at, word)| Some((at, place_of(word, MONTHS.split(' '))? + 1)));
    let Some((at, month)) = month else {
        let day = words.iter().find_map(|word| ordinal(word))?;
        let months =
            (0..3).filter_map(|ahead: i32| today.first_of_month().checked_add(ahead.months()).ok());
        let mut days = months.filter_map(|month| month.with().day(day).build().ok());
        return days.find(|&date| date >= today).map(|date| date.to_string());
    };
    let before = words[..at].iter().rev().find(|word| **word != "of");
    let after = words[at + 1..].iter().find(|word| **word != "the");
    let day = before.into_iter().chain(after).find_map(|word| ordinal(word).or(word.parse().ok()));
    let year =
        words.iter().find_map(|word| word.parse().ok().filter(|year| (2000..2200).contains(year)));
    let first = today.year().saturating_add(words.contains(&"year").into());
    let mut dates = year
        .map_or(first..=first.saturating_add(4), |year| year..=year)
        .filter_map(|year| Date::new(year, month, day.unwrap_or(1)).ok());
    let has_passed =
        |date: Date| if day.is_some() { date < today } else { date.last_of_month() < today };
    let date = dates.find(|&date| year.is_some() || !has_passed(date))?;
    Some(if day.is_some() { date.to_string() } else { date.strftime("%Y-%m").to_string() })
}

/// "tomorrow", "next Tuesday", "this weekend", "in two weeks", "a week on Friday".
fn from_today(words: &[&str], today: Date) -> Option<String> {
    let has = |word: &str| words.contains(&word);
    let plus = |span: Span| today.checked_add(span).ok();
    let since_monday = i64::from(today.weekday().to_monday_zero_offset());
    let weekday = words.iter().find_map(|word| place_of(word, WEEKDAYS.into_iter()));
    let count = |unit: &str| {
        let at = words.iter().position(|word| word.trim_end_matches('s') == unit)?;
        let number = if words[..at].ends_with(&["a"]) {
            "1".into()
        } else {
            digits(&words[..at].join(" "))?
        };
        number.parse::<i16>().ok().filter(|count| (0..1000).contains(count)).map(i64::from)
    };
    let weeks = count("week").or(has("fortnight").then_some(2));
    let days = match weekday.or(has("weekend").then_some(5)).map(i64::from) {
        Some(day) if has("next") => 7 + day - since_monday,
        Some(day) if day == since_monday && (has("this") || has("today")) => 0,
        Some(_) if has("weekend") && since_monday >= 5 => 0,
        Some(day) => (day - since_monday - 1).rem_euclid(7) + 1,
        None if has("tomorrow") || has("tmrw") => {
            1 + i64::from(
                words.starts_with(&["day", "after"]) || words.starts_with(&["the", "day", "after"]),
            )
        }
        None if has("today") || has("tonight") => 0,
        None if has("this") && ["morning", "afternoon", "evening"].into_iter().any(has) => 0,
        None if weeks.is_some() => 0,
        None if has("week") && (has("next") || has("this")) => {
            let ahead = 7 * (i64::from(has("next")) + i64::from(has("after")));
            return Some(format!("week of {}", plus((ahead - since_monday).days())?));
        }
        None if has("month") || has("months") => {
            let months = count("month").or(has("next").then_some(1)).unwrap_or(0);
            return Some(plus(months.months())?.strftime("%Y-%m").to_string());
        }
        None => count("day")?,
    };
    Some(plus((days + 7 * weeks.unwrap_or(0)).days())?.to_string())
}

/// The place of the name that `word` is, in full or shortened to three letters or more.
fn place_of<'a>(word: &str, names: impl Iterator<Item = &'a str>) -> Option<i8> {
    let word = if word == "weds" { "wed" } else { word };
    (0..).zip(names).find(|(_, name)| word.len() >= 3 && name.starts_with(word)).map(|it| it.0)
}

fn ordinal(word: &str) -> Option<i8> {
    ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending))?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_is_fixed_from_the_day_on_which_it_was_said() {
        let tuesday = jiff::civil::date(2026, 12, 29);
        let cases = [
            ("tomorrow at 9", "2026-12-30"),
            ("the day after tomorrow", "2026-12-31"),
            ("Thursday at 3", "2026-12-31"),
            ("Tuesday", "2027-01-05"),
            ("next Thurs", "2027-01-07"),
            ("a week on Friday", "2027-01-08"),
            ("this weekend", "2027-01-02"),
            ("in two weeks", "2027-01-12"),
            ("in 3 days", "2027-01-01"),
            ("next week", "week of 2027-01-04"),
            ("next month", "2027-01"),
            ("the 21st", "2027-01-21"),
            ("Friday the 3rd of March at 10", "2027-03-03"),
            ("Dec 31", "2026-12-31"),
            ("29 February", "2028-02-29"),
            ("June 2028", "2028-06"),
            ("2027-05-01 at noon", "2027-05-01"),
        ];
        for (when, date) in cases {
            assert_eq!(date_of(when, tuesday).as_deref(), Some(date), "{when}");
        }
        assert!(["Easter", "3/4", "Friday"].into_iter().all(is_time) && !is_time("free"));
        for unclear in ["3/4", "Easter", "31 April", "soon", "in 99999 weeks"] {
            assert_eq!(date_of(unclear, tuesday), None, "{unclear}");
        }
    }
}
