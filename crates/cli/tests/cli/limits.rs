//! Each kind of input, past its limit, under a cap on memory and on processor time.

use std::fs::File;

use serde_json::json;

use crate::daemon::{Daemon, bearer};
use crate::support::*;

/// 500 MB of data, and 20 seconds.
const CAPS: &str = "-d 500000 -t 20";

#[test]
fn an_outsize_or_deeply_nested_file_is_refused_within_the_caps() {
    let home = Home::with_films();
    let header = "{\"nearlore_export\":1}\n";
    let said = |text: String| json!({"type": "said", "id": "a", "at": "2026-01-01T00:00:00Z", "source": "user", "text": text, "claims": []});
    let files = [
        ("nested.json", "[".repeat(5_000_000)),
        ("nested.jsonl", "{\"title\":".repeat(1_000_000)),
        ("nested-export.jsonl", format!("{header}{}", "[".repeat(5_000_000))),
        ("long-export.jsonl", format!("{header}{}", said("a".repeat(5_000_000)))),
        ("wide.csv", "a,".repeat(5_000_000)),
        (
            "wide.json",
            format!(
                "[{{{}\"z\":1}}]",
                String::from_iter((0..500_000).map(|at| format!("\"k{at}\":1,")))
            ),
        ),
        ("broken.csv", format!("item_id,rating\n{}", "a,superb\n".repeat(200_000))),
        ("unclosed.csv", format!("item_id,title\n{}", "a,\"b\n".repeat(1_000_001))),
    ];
    files.iter().for_each(|(name, text)| home.write(name, text));
    File::create(home.path("huge.csv")).unwrap().set_len(8 << 30).unwrap();
    for name in files.iter().map(|&(name, _)| name).chain(["huge.csv"]) {
        for command in [&["import", name][..], &["catalog", "import", name]] {
            let output = limited(&home.command(command), CAPS).output().unwrap();
            let message = String::from_utf8_lossy(&output.stderr);
            assert!(
                output.status.code() == Some(1) && message.len() < 4000,
                "{command:?}: {:?} {message:.300}",
                output.status
            );
        }
    }
    assert_eq!(home.ok(&["export"]).lines().count(), 1);
}

#[test]
fn millions_of_rows_or_one_vast_value_are_refused_by_a_stated_limit() {
    let (home, vast) = (Home::with_films(), "x".repeat(60_000_000));
    for (text, words) in [
        (format!("item_id,rating\n{}", "alien-1979,4.5\n".repeat(7_000_000)), "1000000 rows"),
        (format!("[{}{{}}]", r#"{"title":"Up"},"#.repeat(3_000_000)), "1000000 rows"),
        (format!("title,rating\nUp,4\n{vast},5\n"), "line 3 is over its limit of 1 MiB"),
        (format!(r#"{{"title":"{vast}"}}"#), "line 1: a value"),
    ] {
        home.write("history.txt", text);
        let message = failure(limited(&home.command(&["import", "history.txt"]), CAPS));
        assert!(message.contains(words), "{message:.300}");
    }
}

#[test]
fn an_outsize_file_of_the_home_folder_is_refused_unread() {
    for (name, config) in
        [("catalog.pack", ""), ("tracker.bin", "tracker = 'tracker.bin'"), ("config.toml", "")]
    {
        let home = Home::empty();
        home.write("config.toml", config);
        File::create(home.path(name)).unwrap().set_len(8 << 30).unwrap();
        let message = failure(limited(&home.command(&["beliefs"]), CAPS));
        assert!(message.contains(name) && message.contains("limit"), "{message}");
    }
}

#[test]
fn the_longest_words_are_read_within_the_caps_and_longer_ones_are_refused() {
    let home = Home::with_films();
    for words in ["I love jazz and ", "not ", "a", "(", "my sister's ", "科幻"] {
        let longest = words.repeat((64 << 10) / words.len());
        assert!(
            limited(&home.command(&["tell", &longest]), CAPS).output().unwrap().status.success(),
            "{words}"
        );
        for command in
            [&["tell"][..], &["recall"], &["recommend", "--for"], &["forget", "--matching"]]
        {
            let longer = longest.clone() + &"x".repeat(20);
            assert!(
                failure(limited(&home.command(&[command, &[&longer]].concat()), CAPS))
                    .contains("limit"),
                "{command:?}"
            );
        }
    }
    assert!(limited(&home.command(&["maintain"]), CAPS).output().unwrap().status.success());
}

#[test]
fn a_request_past_a_limit_is_refused_and_the_daemon_goes_on() {
    let home = Home::empty();
    let (daemon, token) = (Daemon::start(&home), bearer(&home, &["token"]));
    let status = |route: &str, body: &str| {
        daemon.send(&format!("POST /v1/{route}"), &[("authorization", &token)], body).0
    };
    let many = |each: serde_json::Value, count: usize| vec![each; count];
    let requests = [
        ("declare", json!({"task": "t", "variables": many(json!({"name": "a"}), 1025)})),
        (
            "observe",
            json!({"task": "t", "readings": many(json!({"variable": "a", "value": "b"}), 1025)}),
        ),
        (
            "observe",
            json!({"task": "t", "readings": [{"variable": "a", "value": "b".repeat(1025)}]}),
        ),
        ("brief", json!({"task": "t", "needs": many(json!("a"), 1025)})),
        (
            "act",
            json!({"task": "t", "goal": "g", "view": "", "actions": many(json!("a"), 100_001)}),
        ),
        ("act", json!({"task": "t", "goal": "g", "view": "v".repeat(20_000), "actions": ["a"]})),
    ];
    requests
        .iter()
        .for_each(|(route, body)| assert_eq!(status(route, &body.to_string()), 413, "{route}"));
    assert_eq!(status("tell", &format!("{{\"text\":{}", "[".repeat(500_000))), 400);
    assert_eq!(
        status(
            "act",
            &json!({"task": "t", "goal": "g", "view": "", "actions": many(json!("a"), 100_000)})
                .to_string()
        ),
        200
    );
}
