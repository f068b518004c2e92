//! People's own exports, with no catalogue.

use crate::support::*;

fn export(name: &str) -> String {
    format!("{}/../import/tests/exports/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn a_goodreads_export_gives_a_to_read_list_in_two_commands() {
    let home = Home::empty();
    let imported = home.json(&["import", &export("goodreads.csv")]);
    assert_eq!((&imported["kind"], &imported["events"]), (&"goodreads".into(), &5.into()));
    assert!(column(&home.json(&["recommend"]), "reason")[0].contains("wish"));
    assert_eq!(home.json(&["import", &export("goodreads.csv")])["already_known"], 5);
}

#[test]
fn a_file_that_leaves_a_question_changes_nothing_until_it_is_answered() {
    let home = Home::empty();
    assert!(home.fails(&["import", &export("netflix-ambiguous.csv")]).contains("--date-order"));
    assert!(home.fails(&["import", &export("netflix-activity.csv")]).contains("--profile"));
    assert_eq!(home.ok(&["export"]).lines().count(), 1);
    home.ok(&["import", &export("netflix-ambiguous.csv"), "--date-order", "day-first"]);
}

#[test]
fn what_was_erased_stays_out_of_a_later_import_unless_revived() {
    let (home, file) = (Home::empty(), export("goodreads.csv"));
    home.ok(&["import", &file]);
    home.ok(&["forget", "--matching", "1984"]);
    assert!(home.ok(&["import", &file]).contains("Left out 1 row: erased earlier"));
    assert_eq!(home.json(&["import", &file, "--revive"])["events"], 1);
}

#[test]
fn an_export_reads_back_as_an_array_or_in_utf_16() {
    let (old, new) = (Home::empty(), Home::empty());
    old.ok(&["import", &export("spotify-extended.json")]);
    let lines = old.ok(&["export"]);
    new.write("array.json", old.ok(&["--json", "export"]));
    new.write(
        "wide.jsonl",
        format!("\u{feff}{lines}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert_eq!(new.json(&["import", "array.json"])["events"], 2);
    assert_eq!(new.json(&["import", "wide.jsonl"])["already_known"], 2);
    assert_eq!(new.ok(&["export"]), lines);
}

#[test]
fn a_note_on_a_guess_names_the_flag_that_overrules_it() {
    let home = Home::empty();
    home.write("stars.csv", "title,rating\nUp,8\n");
    home.write("seen.csv", "title,date\nDark: Season 1: Lies,2024-03-09\n");
    for (file, flag) in [("stars.csv", "--rating-scale"), ("seen.csv", "--column title=Title")] {
        let said = String::from_utf8(home.command(&["import", file]).output().unwrap().stderr);
        assert!(said.unwrap().contains(flag), "{file}");
    }
    assert_eq!(home.json(&["import", "seen.csv", "--column", "title=Title"])["replaced"], 1);
    assert!(home.ok(&["events"]).contains("Dark: Season 1: Lies"));
}
