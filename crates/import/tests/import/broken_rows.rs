//! A broken row is reported and leaves its neighbours alone.

use crate::{assert_skipped, catalog, history, titles};

const HEADER: &str = "item_id,title,tags,description\n";

#[test]
fn each_kind_costs_only_its_own_row() {
    for (row, words) in [
        ("2,I, Robot,,", "put quotes around"),
        ("2,I, Robot,action,A detective", "header has 4 cells and this row has 5"),
        ("2,Cut", "for each empty cell"),
        ("2,\"Alien,horror,", "quote is opened"),
        ("2,\"Alien,horror,\"Ship, monster\"", "quote is opened"),
        (",Alien,,", "no item_id"),
        ("9.78E+12,Alien,,", "lost digits"),
        ("2\0,Alien,,", "control character"),
        (&"x,".repeat(20_000), "too many cells"),
    ] {
        for last in ["3,Heat,,", "3,\"Heat\",,", "3,Heat,,On 12\"", "3,Heat,,\"\""] {
            let table = catalog(format!("{HEADER}1,Up,,\n{row}\n{last}\n4,Jaws,,\n"));
            assert_eq!(titles(&table), ["Up", "Heat", "Jaws"], "{row} then {last}");
            assert_skipped(&table, &[(3, words)]);
        }
    }
}

#[test]
fn two_stray_quotes_in_one_column_do_not_join_their_rows() {
    let table = catalog(format!("{HEADER}1,\"Alien,,\n2,Heat,,\n3,Single 12\",,\n"));
    assert_eq!(titles(&table), ["Heat", "Single 12\""]);
    assert_skipped(&table, &[(2, "quote is opened")]);
}

#[test]
fn a_description_may_span_lines() {
    let table = catalog(format!(
        "{HEADER}1,Up,,\"A house flies.\n\nIt has dogs, birds, a boy, and more\"\n2,Heat,,\n,Jaws,,\n"
    ));
    assert_eq!(table.rows[0].description, "A house flies. It has dogs, birds, a boy, and more");
    assert_skipped(&table, &[(6, "no item_id")]);
}

#[test]
fn a_shifted_row_is_caught_under_a_header_with_a_spare_comma() {
    let table = catalog("item_id,title,tags,\n1,Up,family\n2,I, Robot,action\n3,Heat,crime\n");
    assert_eq!(titles(&table), ["Up", "Heat"]);
    assert_skipped(&table, &[(3, "put quotes around")]);
}

#[test]
fn a_total_is_not_an_event_and_does_not_set_the_scale() {
    let table = history("item_id,rating\na,4\nb,5\ntotal,3\nTotal,12\n");
    assert_eq!(table.rows.len(), 3);
    assert_eq!(table.rows[0].rating, Some(0.8));
    assert_skipped(&table, &[(5, "total of the others")]);
}

#[test]
fn json_lines() {
    let table = catalog(
        r#"{"item_id": 1, "title": "Up"}
{"item_id": 2, "title":
{"item_id": 3, "title": "Heat"}
{"title": "Alien"}
{"item_id": 5, "title": {"en": "Alien"}}
{"item_id": 123456789012345678901234, "title": "Alien"}
{"item_id": 7, "item_id": 8, "title": "Alien"}
[9, "Alien"]
{"item_id": 10}
{"item_id": 11, "tit"#,
    );
    assert_eq!(titles(&table), ["Up", "Heat", ""]);
    let not_json = "not a JSON object";
    let string = "write it as a string";
    assert_skipped(
        &table,
        &[
            (2, not_json),
            (4, "no item_id"),
            (5, string),
            (6, string),
            (7, "two item_id"),
            (8, not_json),
            (10, not_json),
        ],
    );
}

#[test]
fn a_json_array_with_something_other_than_an_object() {
    let table =
        catalog("[{\"id\": 1, \"title\": \"Up\"},\nnull,\n{\"id\": 2, \"title\": \"Heat\"}]");
    assert_eq!(titles(&table), ["Up", "Heat"]);
    assert_skipped(&table, &[(2, "not a JSON object")]);
}

#[test]
fn quoted_text_is_short_and_harmless() {
    let table = history(&format!("item_id,rating\na,\u{1b}[2J{}\n", "é".repeat(500)));
    assert_skipped(&table, &[(2, "\"\\u{1b}[2Jéé")]);
    assert!(table.skipped[0].reason.len() < 200);
}
