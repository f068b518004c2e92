//! What a history's columns mean, and what only the whole file can tell.

use nearlore_import::{DateOrder, HistoryOptions, HistoryRow, Table, read_history};

use crate::{DAY, HOUR, MARCH_9, assert_noted, assert_skipped, history};

/// A history with one column beside the item.
fn column(name: &str, cells: &[&str]) -> String {
    format!("item_id;{name}\na;{}\n", cells.join("\na;"))
}

fn times(table: &Table<HistoryRow>) -> Vec<i64> {
    table.rows.iter().filter_map(|row| row.at).collect()
}

fn ratings(table: &Table<HistoryRow>) -> Vec<f32> {
    table.rows.iter().filter_map(|row| row.rating).collect()
}

#[test]
fn every_column() {
    let table = history(
        "userId,movieId,timestamp,rating,action,event_id\n7.0,up,1709942400,4, Finish ,e1\n8,up,,n/a,,\n",
    );
    let rows: Vec<_> = (table.rows.iter())
        .map(|row| {
            (
                row.line,
                row.user.as_deref(),
                &*row.item,
                row.at,
                row.rating,
                row.action.as_deref(),
                row.id.as_deref(),
            )
        })
        .collect();
    assert_eq!(
        rows,
        [
            (2, Some("7"), "up", Some(MARCH_9), Some(0.8), Some("finish"), Some("e1")),
            (3, Some("8"), "up", None, None, None, None)
        ]
    );
}

#[test]
fn a_list_of_items_is_a_history() {
    let table = history("item_id\nup\nheat\nup\n");
    assert!(table.rows.iter().map(|row| &row.item).eq(["up", "heat", "up"]));
}

#[test]
fn a_row_number_is_not_an_event_id() {
    assert_eq!(history("id,item_id\n1,up\n").rows[0].id, None);
}

#[test]
fn a_row_without_a_user_is_nobodys_when_others_have_one() {
    let table = history("user_id,item_id,date\n,up,\nann,up,soon\nann,heat,\n");
    assert_skipped(&table, &[(2, "no user_id"), (3, "\"soon\" is not a date")]);
    assert_eq!(history("user_id,item_id\n,up\n").rows[0].user, None);
}

#[test]
fn a_later_date_settles_the_order() {
    for dates in [["09/03/2024", "13/03/2024"], ["3/9/24", "3/13/24"]] {
        let table = history(&column("date", &dates));
        assert_eq!(times(&table), [MARCH_9, MARCH_9 + 4 * DAY]);
        assert_noted(&table, "as line 3 requires");
    }
}

#[test]
fn an_unsettled_order_names_the_line_the_value_and_the_flag() {
    for dates in [&["03/03/2024", "09/03/2024"][..], &["13/03/2024", "09/03/2024", "03/13/2024"]] {
        let error = read_history(column("date", dates).as_bytes(), &HistoryOptions::default());
        let message = error.unwrap_err().to_string();
        assert!(message.starts_with("line 3: \"09/03/2024\""), "{message}");
        assert!(message.contains("say which comes first"), "{message}");
    }
}

#[test]
fn a_given_order_holds_for_every_row() {
    let mut options = HistoryOptions::default();
    options.date_order = Some(DateOrder::MonthFirst);
    let file = column("date", &["03/09/2024", "13/03/2024", "2024-03-09"]);
    let table = read_history(file.as_bytes(), &options).unwrap();
    assert_eq!(times(&table), [MARCH_9, MARCH_9]);
    assert_skipped(&table, &[(3, "day-first, not month-first")]);
}

#[test]
fn a_time_column_completes_a_date_column() {
    let table = history("item_id,date,time\na,2024-03-09,6:00 PM\na,2024-03-09,\na,,1709942400\n");
    assert_eq!(times(&table), [MARCH_9 + 18 * HOUR, MARCH_9, MARCH_9]);
}

#[test]
fn small_numbers_are_dates_only_if_all_of_them_can_be() {
    let serials = history(&column("date", &["45360", "45360,5"]));
    assert_eq!(times(&serials), [MARCH_9, MARCH_9 + 12 * HOUR]);
    let steps = history(&column("timestamp", &["1", "45360"]));
    assert_eq!(times(&steps), [1000, 45_360_000]);
    assert_noted(&steps, "Unix seconds");
}

#[test]
fn the_best_bare_rating_sets_the_scale() {
    for (cells, expected, note) in [
        (["1", "5", "90/100"], [0.2, 1.0, 0.9], "out of 5"),
        (["0", "5,5", "4/5"], [0.0, 0.55, 0.8], "out of 10, because of line 3"),
        (["5", "1.0E+02", "★★½"], [0.05, 1.0, 0.5], "out of 100"),
    ] {
        let table = history(&column("rating", &cells));
        assert_eq!(ratings(&table), expected);
        assert_noted(&table, note);
    }
}

#[test]
fn a_wild_rating_does_not_set_the_scale() {
    let table = history(&column("rating", &["4", "2024", "-1", "inf"]));
    assert_eq!(ratings(&table), [0.8]);
    assert_skipped(&table, &[(3, "give the rating scale"), (4, "0 or more"), (5, "not a number")]);
}

#[test]
fn a_given_scale() {
    let file = column("rating", &["3", "5", "5/10"]);
    let read = |scale| {
        let mut options = HistoryOptions::default();
        options.rating_scale = Some(scale);
        read_history(file.as_bytes(), &options)
    };
    let table = read(4.0).unwrap();
    assert_eq!(ratings(&table), [0.75, 0.5]);
    assert_skipped(&table, &[(3, "above the scale")]);
    assert!(table.notes.is_empty());
    for scale in [0.0, -5.0, f32::NAN, f32::INFINITY] {
        assert!(read(scale).unwrap_err().to_string().contains("the rating scale is"));
    }
}
