use serde_json::json;

use crate::support::*;

const HISTORY: &str = "item_id,timestamp,rating\n\
    unforgiven-1992,2026-01-01,5\n\
    tombstone-1993,2026-01-02,4\n\
    no-such-film,2026-01-03,4\n\
    high-noon-1952,someday,5\n\
    stagecoach-1939,2026-01-05,5\n";

#[test]
fn a_history_file_becomes_beliefs_and_recommendations() {
    let home = Home::with_films();
    home.write("history.csv", HISTORY);
    let imported = home.json(&["import", "history.csv"]);
    assert_eq!((&imported["events"], &imported["skipped"]), (&json!(3), &json!(2)));
    assert!(column(&imported["problems"], "reason")[0].contains("no-such-film"));
    assert_eq!(home.json(&["import", "history.csv"])["events"], 0);

    assert!(home.ok(&["maintain"]).contains("there is no model"));
    let beliefs = home.json(&["beliefs"]);
    assert_eq!(
        (column(&beliefs, "statement")[0], beliefs[0]["evidence"].as_array().unwrap().len()),
        ("Likes westerns", 3)
    );
    assert!(home.ok(&["profile"]).starts_with("You like westerns"));
    let best = home.json(&["recommend", "-n", "1"]);
    let films = std::fs::read_to_string(FILMS).unwrap();
    assert!(
        films
            .lines()
            .any(|film| film.starts_with(column(&best, "item_id")[0]) && film.contains("westerns")),
        "{best}"
    );
}

#[test]
fn an_export_moves_a_memory_to_another_home() {
    let (old, new) = (Home::with_films(), Home::with_films());
    old.ok(&[
        "record",
        "alien-1979",
        "--rating",
        "9",
        "--at",
        "2020-01-01T00:30+09:00",
        "--id",
        "first",
    ]);
    old.ok(&["record", "grease-1978", "--action", "dislike"]);
    let export = old.ok(&["export"]);
    assert!(
        export.contains(r#""at":"2019-12-31T15:30:00Z""#) && export.contains(r#""rating":0.9"#),
        "{export}"
    );
    new.write("export.jsonl", &export);
    assert_eq!(new.json(&["import", "export.jsonl"])["events"], 2);
    assert_eq!((new.ok(&["export"]), new.ok(&["recommend"])), (export, old.ok(&["recommend"])));
    assert_eq!(new.json(&["forget", "--matching", "alien"])["erased"], 1);
}

#[test]
fn two_peoples_histories_are_never_merged() {
    let home = Home::with_films();
    home.write("both.csv", "user_id,item_id\nann,alien-1979\nbob,heat-1995\nbob,fargo-1996\n");
    assert!(home.fails(&["import", "both.csv"]).contains("choose one with --profile"));
    assert_eq!(home.json(&["--user", "bob", "import", "both.csv"])["events"], 2);
}

#[test]
fn a_title_cannot_command_the_terminal() {
    let home = Home::empty();
    home.write("items.csv", "item_id,title\na,\"Red\u{1b}[31m\u{9b}2J\nline\u{202e}\"\n");
    home.ok(&["catalog", "import", "items.csv"]);
    for printed in
        [home.ok(&["recommend"]), home.ok(&["--json", "recommend"]), home.ok(&["record", "a"])]
    {
        assert!(
            printed.contains("Red") && !printed.contains(['\u{1b}', '\u{9b}', '\u{202e}']),
            "{printed:?}"
        );
    }
}

#[test]
fn each_failure_names_its_cause_and_the_way_out() {
    let home = Home::empty();
    assert!(home.fails(&["recommend"]).contains("nearlore catalog import"));
    assert!(home.fails(&["catalog", "import", "missing.csv"]).contains("missing.csv"));
    assert!(home.fails(&["share", "sync"]).contains("nearlore share on"));
    assert!(home.fails(&["coordinator", "serve"]).contains("nearlore coordinator init"));
    let mut offline =
        home.command(&["--offline", "--model", "smollm2-135m", "catalog", "import", FILMS]);
    offline.env("NEARLORE_MODELS", home.path("no models"));
    assert!(failure(offline).contains("--model none"));

    home.ok(&["catalog", "import", FILMS]);
    assert!(home.fails(&["tell", "hello", "--at", "last week"]).contains("is not a date"));
    assert!(home.fails(&["record", "alien"]).contains("no item “alien”"));
    home.ok(&["record", "alien-1979"]);
    let pack = std::fs::read(home.path("catalog.pack")).unwrap();
    home.write("catalog.pack", &pack[..pack.len() / 2]);
    assert!(home.fails(&["recommend"]).contains("cut off or damaged; move it away"));
    home.write("catalog.pack", pack);
    assert_eq!(home.ok(&["export"]).lines().count(), 2);
}

#[test]
fn commands_run_at_once_all_take_effect() {
    let home = Home::with_films();
    let children: Vec<_> = (0..6)
        .map(|_| {
            home.command(&["record", "alien-1979"])
                .stdout(std::process::Stdio::null())
                .spawn()
                .unwrap()
        })
        .collect();
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!(home.ok(&["export"]).lines().count(), 7);
}
