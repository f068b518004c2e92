//! Previews of erasures, and the question on a terminal.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::*;

/// Twelve messages about zebras, and an allergy.
fn home() -> Home {
    let home = Home::empty();
    let said =
        (0..12).map(|number| format!("zebra {number}")).chain(["I'm allergic to nuts".into()]);
    let lines = said.enumerate().map(|(id, text)| {
        format!(
            r#"{{"type":"said","id":"{id}","at":"2026-01-01T00:00:00Z","source":"user","text":"{text}","claims":[]}}"#
        )
    });
    let header = r#"{"nearlore_export":2}"#.to_owned();
    home.write("all.jsonl", [header].into_iter().chain(lines).collect::<Vec<_>>().join("\n"));
    home.ok(&["import", "all.jsonl"]);
    home
}

fn events(home: &Home) -> usize {
    home.json(&["events"]).as_array().unwrap().len()
}

/// What a terminal shows when the command is run on it and `typed` is typed.
fn on_terminal(home: &Home, arguments: &str, typed: &str) -> String {
    let line = format!("'{}' --home . --model none {arguments}", env!("CARGO_BIN_EXE_nearlore"));
    let mut script = Command::new("script");
    script.current_dir(home.path("")).args(["-qc", &line, "/dev/null"]);
    let mut child = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(typed.as_bytes()).unwrap();
    String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
fn a_dry_run_changes_nothing_and_its_token_holds_the_erasure_to_it() {
    let home = home();
    let shown = home.ok(&["forget", "--all", "--dry-run"]);
    assert!(shown.starts_with("Would erase 13 events, such as:"), "{shown}");
    assert!(shown.contains("PROTECTION ENDS: Is allergic to nuts"), "{shown}");
    let preview = home.json(&["forget", "--matching", "zebra", "--dry-run"]);
    let erase = ["forget", "--matching", "zebra", "--token", preview["token"].as_str().unwrap()];
    home.ok(&["tell", "one more zebra", "--id", "new"]);
    assert!(home.fails(&erase).contains("preview it again"));
    home.ok(&["forget", "--event", "new"]);
    assert_eq!((home.ok(&erase).trim(), events(&home)), ("Erased 12 events.", 1));
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_asks_before_a_large_erasure_or_the_end_of_a_protection() {
    for (arguments, typed, asks, left) in [
        ("--matching zebra", "\n", true, 13),
        ("--matching zebra", "y\n", true, 1),
        ("--matching zebra --yes", "", false, 1),
        ("--matching nuts", "no\n", true, 13),
        ("--event 3", "", false, 12),
    ] {
        let home = home();
        let shown = on_terminal(&home, &format!("forget {arguments}"), typed);
        assert_eq!((shown.contains("[y/N]"), events(&home)), (asks, left), "{shown}");
    }
}

#[test]
fn an_import_says_what_it_erases_first_and_in_its_result() {
    let (home, other) = (home(), home());
    other.ok(&["forget", "--matching", "zebra"]);
    home.write("other.jsonl", other.ok(&["export"]));
    assert!(home.ok(&["import", "other.jsonl", "--dry-run"]).contains("Would erase 12 events"));
    if cfg!(target_os = "linux") {
        assert!(on_terminal(&home, "import other.jsonl", "n\n").contains("Erase 12 events"));
    }
    home.ok(&["pause"]);
    assert!(home.fails(&["import", "other.jsonl"]).contains("nearlore resume"));
    home.ok(&["resume"]);
    assert_eq!(events(&home), 13);

    let output = home.command(&["import", "other.jsonl"]).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("Would erase 12 events"));
    assert!(String::from_utf8_lossy(&output.stdout).contains("Erased 12 events."));
}
