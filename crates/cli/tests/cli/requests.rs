//! Filters, similar items, instructions and pages on the command line.

use crate::support::*;

/// Standard error, of a command that must succeed.
fn notes(home: &Home, arguments: &[&str]) -> String {
    let output = home.command(arguments).output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn filters_and_a_similar_item_narrow_the_list() {
    let home = Home::with_films();
    let filters = ["--where", "year>=1990,year<2000", "--where", "tag=science fiction"];
    let list = home.json(&[&["recommend", "--similar-to", "alien-1979"], &filters[..]].concat());
    assert!(column(&list, "item_id").contains(&"the-matrix-1999"));
    assert!(column(&list, "title").iter().all(|title| title.contains("(199")));
    assert!(column(&list, "reason")[0].contains("“Alien (1979)”"));
    let why = home.ok(&[&["explain", "alien-1979"], &filters[..]].concat());
    assert!(why.contains("it does not meet the condition year >= 1990 and year < 2000"), "{why}");
    assert!(home.fails(&["recommend", "--where", "price<10"]).contains("year (a number)"));
    assert!(home.fails(&["recommend", "--similar-to", "nope"]).contains("no item “nope”"));
}

#[test]
fn it_says_what_was_understood_and_what_was_passed_over() {
    let home = Home::with_films();
    let said = notes(&home, &["recommend", "--for", "a 90s thriller under £10"]);
    assert!(said.contains("Understood: “90s” as year >= 1990 and year <= 1999; “thriller”"));
    assert!(said.contains("Not understood, and so ignored: “under £10”."), "{said}");
    assert!(notes(&home, &["recommend", "--among", "nope,alien-1979"]).contains("“nope”"));
}

#[test]
fn a_cursor_gives_the_next_page_of_each_list() {
    let home = Home::with_films();
    for film in ["alien-1979", "rocky-1976", "grease-1978", "memento-2000"] {
        home.ok(&["record", film]);
    }
    let lists: [(&[&str], _); 3] =
        [(&["recommend"], "items"), (&["items", "comedy"], "items"), (&["events"], "events")];
    for (command, field) in lists {
        let run = |options: &[&str]| home.json(&[command, options].concat());
        let first = run(&["-n", "2", "--cursor"]);
        let second = run(&["-n", "2", "--cursor", first["cursor"].as_str().unwrap()]);
        let paged = [column(&first[field], "item_id"), column(&second[field], "item_id")];
        assert_eq!(paged.concat(), column(&run(&["-n", "4"]), "item_id"));
    }
}
