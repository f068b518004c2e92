//! Turning the day of a plan into a date. The model only copies the words.

use jiff::civil::Date;
use nearlore_recall::days_planned;
use nearlore_text::{among, words};

/// What `when` means if it is said `today`: a day such as "2027-01-08", a month such as "2027-06",
/// or "week of 2027-01-04". `None` if it is unclear, as "3/4" is.
pub(crate) fn date_of(when: &str, today: Date) -> Option<String> {
    let days = days_planned(when, today).filter(|_| !when.contains('/'))?;
    match days.start.duration_until(days.end).as_hours() / 24 {
        7 => Some(format!("week of {}", days.start)),
        28..=31 if days.start.day() == 1 => Some(days.start.strftime("%Y-%m").to_string()),
        ..28 => Some(days.start.to_string()),
        _ => None,
    }
}

/// Whether the words can be a time at all, clear or not.
pub(crate) fn is_time(when: &str) -> bool {
    const LOOSE: &str = "spring summer autumn fall winter easter christmas xmas eid diwali \
        thanksgiving holidays term year years morning afternoon evening night noon first last \
        tomorow tommorow tmr week weeks days month months";
    when.contains(char::is_numeric)
        || date_of(when, jiff::civil::date(2000, 1, 1)).is_some()
        || words(when).any(|word| among(word.text.trim_end_matches("'s"), LOOSE))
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
