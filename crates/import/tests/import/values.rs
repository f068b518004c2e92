//! Times and ratings given on their own.

use nearlore_import::{DateOrder, parse_rating, parse_time};

use crate::{DAY, HOUR, MARCH_9};

#[track_caller]
fn assert_time(expected: i64, spellings: &str) {
    for text in spellings.split('|') {
        assert_eq!(parse_time(text).ok(), Some(expected), "{text}");
    }
}

#[test]
fn dates() {
    assert_time(MARCH_9, "2024-03-09|2024/3/9|2024.03.09|20240309|2024年3月9日|45360|'2024-03-09");
    assert_time(
        MARCH_9,
        "9 March 2024|Saturday, March 9th, 2024|9-Mar-24|9. März 2024|9 de marzo de 2024",
    );
    assert_time(MARCH_9 + 4 * DAY, "13.03.2024|3/13/24");
    assert_time(MARCH_9 - 6 * DAY, "03/03/2024");
    assert_time(-DAY, "31/12/69|1969-12-31|-86400");
}

#[test]
fn unix_times() {
    assert_time(MARCH_9, "1709942400|1709942400.0|1,709,942,400|1.709942400E+09");
    assert_time(MARCH_9 + 250, "1709942400.25|1709942400250|1709942400250000|1709942400250000000");
    assert_time(0, "0");
}

#[test]
fn times_of_day() {
    let evening = MARCH_9 + 18 * HOUR + HOUR / 2;
    assert_time(evening, "2024-03-09T18:30:00Z|2024-03-09 18:30|20240309T183000Z|20240309183000");
    assert_time(
        evening,
        "2024-03-10T03:30+09:00|2024-03-09 13:30:00 -0500|2024-03-09 18:30:00 UTC",
    );
    assert_time(
        evening,
        "Mar 9, 2024 at 6:30\u{202f}PM|2024/03/09 6:30 p.m.|Sat, 09 Mar 2024 18:30:00 GMT",
    );
    assert_time(evening, "Sun Mar 10 2024 00:00:00 GMT+0530 (India Standard Time)");
    assert_time(evening + 250, "2024-03-09T18:30:00.250|2024/03/09 18:30:00,25");
    assert_time(MARCH_9, "9 Mar 2024 12:00 AM");
    assert_time(MARCH_9 + 12 * HOUR, "9 Mar 2024 12:00 PM");
}

#[test]
fn a_time_is_not_guessed() {
    let unreadable = "|soon|2024-02-30|2024-03|18:30|2024-03-09 25:00|2024-03-09 18:30 CST|9 jui 2024|\
                      2024-03-09T18:30[Asia/Tokyo]|99999999999999999999999";
    for text in unreadable.split('|') {
        assert!(parse_time(text).unwrap_err().to_string().contains("is not a date"), "{text}");
    }
    assert!(parse_time("09/03/2024").unwrap_err().to_string().contains("write it year first"));
    assert!(parse_time("1.71E+09").unwrap_err().to_string().contains("lost digits"));
}

#[test]
fn date_orders() {
    assert_eq!("day-first".parse().ok(), Some(DateOrder::DayFirst));
    assert_eq!("month-first".parse().ok(), Some(DateOrder::MonthFirst));
    assert!("dmy".parse::<DateOrder>().is_err());
}

#[test]
fn ratings() {
    for (text, expected) in [
        ("4/5", (4.0, 5.0)),
        (" 3 / 10 ", (3.0, 10.0)),
        ("4,5", (4.5, 5.0)),
        ("5", (5.0, 5.0)),
        ("5.5", (5.5, 10.0)),
        ("80%", (80.0, 100.0)),
        ("3 out of 4 Stars", (3.0, 4.0)),
        ("★★★☆☆", (3.0, 5.0)),
    ] {
        let rating = parse_rating(text).unwrap();
        assert_eq!((rating.value, rating.scale), expected, "{text}");
    }
    for text in ["", "11", "6/5", "0/0", "-1", "NaN", "good", "4/5/2024", "1/1e99"] {
        assert!(parse_rating(text).is_err(), "{text}");
    }
}
