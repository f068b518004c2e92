use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::Value;

use crate::support::*;

/// A coordinator process on loopback, killed when dropped.
struct Serving(Child, String);

impl Serving {
    fn start(home: &Home, address: &str) -> Self {
        let mut child = home
            .command(&["--json", "coordinator", "serve", "--listen", address])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self(
            child,
            serde_json::from_str::<Value>(&line).unwrap()["listening"].as_str().unwrap().to_owned(),
        )
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn devices_learn_from_each_other_through_a_coordinator_process_that_is_killed() {
    let (operator, phone) = (Home::with_films(), Home::empty());
    operator.ok(&["coordinator", "init", "--epsilon", "none"]);
    std::fs::copy(operator.path("catalog.pack"), phone.path("catalog.pack")).unwrap();
    std::fs::copy(operator.path("coordinator/certificate.pem"), phone.path("certificate.pem"))
        .unwrap();
    let serving = Serving::start(&operator, "127.0.0.1:0");
    let address = serving.1.clone();
    for user in ["a", "b", "c", "d", "e", "f", "newcomer"] {
        phone.ok(&[
            "--user",
            user,
            "share",
            "on",
            "--coordinator",
            &address,
            "--certificate",
            "certificate.pem",
        ]);
        if user != "newcomer" {
            phone.ok(&["--user", user, "record", "senna-2010"]);
            let preview = phone.json(&["--user", user, "share", "preview"]);
            assert_eq!(phone.json(&["--user", user, "share", "sync"])["sent"], preview);
        }
    }
    drop(serving);
    assert!(phone.fails(&["--user", "a", "share", "sync"]).contains("that it is running"));

    assert!(operator.ok(&["coordinator", "publish"]).contains("from 6 uploads"));
    let _serving = Serving::start(&operator, &address);
    let best =
        || phone.json(&["--user", "newcomer", "recommend", "--among", "star-wars-1977,senna-2010"]);
    assert_eq!(column(&best(), "item_id")[0], "star-wars-1977");
    assert_eq!(phone.json(&["--user", "newcomer", "share", "sync"])["received_epoch"], 1);
    assert_eq!(column(&best(), "item_id")[0], "senna-2010");
    assert!(column(&best(), "reason")[0].starts_with("Because other people"));
    assert_eq!(
        phone.json(&["--user", "a", "share", "status"])["ledger"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn the_demo_runs_with_the_real_models() {
    let story = Home::empty().json(&["--model", "smollm2-135m", "demo"]);
    assert_eq!(story["profile"]["model"], "smollm2-135m");
    assert!(story["profile"]["text"].as_str().unwrap().contains("science fiction"));
    assert!(!column(&story["sent"], "sentence").is_empty());
    assert_ne!(story["before"], story["after"]);
}

#[test]
fn simulate_writes_a_ranking_for_each_case() {
    let home = Home::empty();
    home.write("items.csv", std::fs::read(FILMS).unwrap());
    home.write("events.csv", "user_id,item_id\nu1,unforgiven-1992\nu2,frozen-2013\n");
    home.write("cases.jsonl", "{\"case\":\"a\",\"user\":\"u1\",\"candidates\":[\"up-2009\",\"tombstone-1993\"]}\n{\"case\":\"b\",\"user\":\"u2\"}\n");
    for sharing in
        [&["off"][..], &["concepts", "--transport", "quic", "--epsilon", "none", "--rounds", "2"]]
    {
        let mut command = home
            .command(&[&["simulate", ".", "--out", "out.jsonl", "--sharing"], sharing].concat());
        assert!(
            command.env("NEARLORE_MODELS", home.path("cache")).output().unwrap().status.success()
        );
        let lines: Vec<Value> = std::fs::read_to_string(home.path("out.jsonl"))
            .unwrap()
            .lines()
            .map(|line| line.parse().unwrap())
            .collect();
        assert_eq!(
            lines[0],
            serde_json::json!({"case": "a", "ranking": ["tombstone-1993", "up-2009"]})
        );
        assert_eq!(lines[1]["ranking"].as_array().unwrap().len(), 10);
    }
}
