use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::*;

/// A coordinator's or a relay's process on loopback, killed when dropped.
pub struct Serving(Child, Value);

impl Serving {
    pub fn start(home: &Home, server: &str, address: &str, more: &[&str]) -> Self {
        let arguments = [&["--json", server, "serve", "--listen", address], more].concat();
        let mut child = home.command(&arguments).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self(child, line.parse().unwrap())
    }

    pub fn kill(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }

    pub fn address(&self, of: &str) -> String {
        self.1[of].as_str().unwrap().to_owned()
    }
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.kill();
    }
}

/// An operator with a new coordinator, and a phone with its catalogue.
pub fn homes(init: &[&str]) -> (Home, Home) {
    let (operator, phone) = (Home::with_films(), Home::empty());
    operator.ok(&[&["coordinator", "init"], init].concat());
    std::fs::copy(operator.path("catalog.pack"), phone.path("catalog.pack")).unwrap();
    (operator, phone)
}

pub fn certificate(home: &Home, server: &str) -> String {
    home.path(server).join("certificate.pem").to_str().unwrap().to_owned()
}

/// Puts a new invitation in `holder`'s folder, and gives its id.
pub fn invite(operator: &Home, holder: &Home, flags: &[&str]) -> String {
    let made = operator.json(&[&["coordinator", "invite"], flags].concat());
    holder.write("invitation", made["invitation"].as_str().unwrap());
    made["id"].as_str().unwrap().to_owned()
}

fn share_on<'a>(user: &'a str, address: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["--user", user, "share", "on", "--invitation", "invitation", "--coordinator", address], more]
        .concat()
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let tries = (0..600).map(|_| std::thread::sleep(std::time::Duration::from_millis(100)));
    assert!(tries.into_iter().any(|()| holds()), "it never came about that {what}");
}

#[test]
fn devices_learn_from_each_other_through_a_coordinator_process_that_is_killed() {
    let (operator, phone) = homes(&["--epsilon", "none"]);
    let serving =
        Serving::start(&operator, "coordinator", "127.0.0.1:0", &["--http", "127.0.0.1:0"]);
    let (address, url) =
        (serving.address("listening"), format!("http://{}/", serving.address("http")));
    let certificate = certificate(&operator, "coordinator");
    for user in ["a", "b", "c", "d", "e", "web", "newcomer"] {
        invite(&operator, &phone, &[]);
        phone.ok(&match user {
            "web" => share_on(user, &url, &["--unlimited"]),
            "newcomer" => share_on(user, &address, &["--certificate", &certificate]),
            _ => share_on(user, &address, &["--certificate", &certificate, "--unlimited"]),
        });
        if user != "newcomer" {
            phone.ok(&["--user", user, "record", "senna-2010"]);
            let preview = phone.json(&["--user", user, "share", "preview"]);
            assert_eq!(phone.json(&["--user", user, "share", "sync"])["sent"], preview);
        }
    }
    assert!(phone.fails(&["--user", "web", "share", "learned"]).contains("when an epoch ends"));
    drop(serving);
    let error = phone.fails(&["--user", "web", "share", "sync"]);
    assert!(error.contains("that it is running") && error.contains("no privacy was spent"));

    assert!(operator.ok(&["coordinator", "publish"]).contains("from 6 uploads"));
    // Another test may have taken the old port.
    let serving = Serving::start(&operator, "coordinator", "127.0.0.1:0", &[]);
    let newcomer = |arguments: &[&str]| phone.json(&[&["--user", "newcomer"], arguments].concat());
    let address = serving.address("listening");
    newcomer(&["share", "on", "--coordinator", &address, "--certificate", &certificate]);
    let best = || newcomer(&["recommend", "--among", "star-wars-1977,senna-2010"]);
    assert_eq!(column(&best(), "item_id")[0], "star-wars-1977");
    let synced = newcomer(&["share", "sync"]);
    assert!(
        synced["received_epoch"] == 1 && synced["withheld"].as_str().unwrap().contains("no noise")
    );
    assert_eq!(column(&best(), "item_id")[0], "senna-2010");
    assert!(column(&best(), "reason")[0].starts_with("Because other people"));
    let learned = newcomer(&["share", "learned"]);
    assert_eq!(learned["fingerprint"], operator.json(&["coordinator", "status"])["snapshot"]);
    assert!(
        learned["branches"][0]
            .as_str()
            .unwrap()
            .starts_with("After “a fresh start”, people explore")
    );
}

#[test]
fn items_reach_the_coordinator_through_a_relay_process() {
    let ((operator, phone), other_party) = (homes(&["--items"]), Home::empty());
    let coordinator = Serving::start(&operator, "coordinator", "127.0.0.1:0", &[]);
    invite(&operator, &other_party, &["--for-relay"]);
    other_party.ok(&[
        "relay",
        "init",
        "--invitation",
        "invitation",
        "--coordinator",
        &coordinator.address("listening"),
        "--certificate",
        &certificate(&operator, "coordinator"),
    ]);
    let revoked = Home::empty();
    let id = invite(&operator, &revoked, &["--via-relay"]);
    other_party.ok(&["relay", "revoke", &id]);
    let mut relay = Serving::start(&other_party, "relay", "127.0.0.1:0", &["--every", "1s"]);
    let (address, certificate) = (relay.address("listening"), certificate(&other_party, "relay"));
    let flags = ["--certificate", &certificate, "--items", "--independent-relay"];
    for user in (0..11).map(|user| user.to_string()) {
        invite(&operator, &phone, &["--via-relay", "--name", &user]);
        if user == "10" {
            std::fs::copy(revoked.path("invitation"), phone.path("invitation")).unwrap();
        }
        phone.ok(&share_on(&user, &address, &flags));
        phone.ok(&["--user", &user, "record", "senna-2010"]);
        let sync = ["--user", &user, "share", "sync"];
        match user.as_str() {
            "10" => {
                let error = phone.fails(&sync);
                assert!(error.contains("revoked") && error.contains("privacy is spent"), "{error}");
            }
            _ => assert!(phone.ok(&sync).contains("Someone chose “Senna")),
        }
    }
    assert!(phone.fails(&share_on("new", &address, &flags[..3])).contains("independent"));
    assert!(phone.fails(&share_on("0", "http://shop.invalid/", &[])).contains("must be https"));
    assert!(phone.fails(&share_on("0", &address, &["--sensitive", "horor"])).contains("spelling"));
    eventually("the relay confirmed each upload", || {
        operator.json(&["coordinator", "status"])["relayed_uploads"] == 10
    });

    if cfg!(unix) {
        let stop = format!("kill -TERM {}", relay.0.id());
        std::process::Command::new("sh").args(["-c", &stop]).status().unwrap();
        assert!(relay.0.wait().unwrap().success());
    }
}

#[test]
fn sensitive_tags_stay_until_they_are_dropped() {
    let (operator, phone) = homes(&[]);
    invite(&operator, &phone, &[]);
    phone.ok(&["--user", "ann", "record", "senna-2010"]);
    let on = |flags: &[&str]| {
        phone.ok(&share_on("ann", "https://127.0.0.1:9/", flags));
        phone.json(&["--user", "ann", "share", "preview"]).as_array().unwrap().len()
    };
    assert_eq!(on(&["--sensitive", "documentaries"]), 0);
    assert_eq!(on(&[]), 0);
    assert_eq!(on(&["--limit", "8"]), 0);
    assert_eq!(phone.json(&["--user", "ann", "share", "off"])["mode"], "off");
    assert_eq!(on(&[]), 0);
    assert_eq!(on(&["--sensitive", "horror"]), 0);
    let tags =
        |flags| phone.json(&share_on("ann", "https://127.0.0.1:9/", flags))["sensitive"].clone();
    assert_eq!(tags(&["--sensitive", "Horror"]), json!(["documentaries", "horror"]));
    let mistyped = ["--user", "ann", "share", "on", "--drop-sensitive", "horor"];
    assert!(phone.fails(&mistyped).contains("not held back"));
    assert_eq!(tags(&["--drop-sensitive", "HORROR"]), json!(["documentaries"]));
    assert_eq!(tags(&["--no-sensitive", "--sensitive", "westerns"]), json!(["westerns"]));
    assert_eq!(tags(&["--no-sensitive"]), json!([]));
    assert_ne!(on(&[]), 0);
}

#[test]
fn settings_stay_for_one_coordinator_and_no_wider_one_passes_to_another() {
    let ((operator, phone), (stranger, _)) = (homes(&["--items"]), homes(&["--items"]));
    let trusted = certificate(&operator, "coordinator");
    let on = |flags: &[&str]| {
        let now = phone.json(&[&["share", "on"], flags].concat());
        assert_eq!(now["sensitive"], json!(["horror"]));
        format!("{} {} {}", now["mode"], now["coordinator"], now["budget"]["epsilon"])
            .replace('"', "")
    };
    assert!(phone.fails(&["share", "on", "--items"]).contains("give --coordinator or --relay"));
    invite(&operator, &phone, &["--via-relay"]);
    let relay = ["--relay", "127.0.0.1:9", "--certificate", &trusted, "--invitation", "invitation"];
    let widest = ["--items", "--independent-relay", "--unlimited", "--sensitive", "horror"];
    assert_eq!(on(&[&relay[..], &widest].concat()), "items 127.0.0.1:9 null");
    invite(&operator, &phone, &["--via-relay"]);
    for same in [&[][..], &relay[..2], &relay[2..4], &relay[4..], &relay] {
        assert_eq!(on(same), "items 127.0.0.1:9 null");
    }
    assert_eq!(on(&["--no-items"]), "concepts 127.0.0.1:9 null");
    assert_eq!(on(&["--items"]), "items 127.0.0.1:9 null");

    // A relay at another address has not been declared independent.
    let [first, second] = ["https://127.0.0.1:9/", "https://127.0.0.1:9/b"];
    assert_eq!(on(&["--relay", first, "--independent-relay"]), format!("items {first} null"));
    assert_eq!(on(&["--relay", second]), format!("concepts {second} null"));
    on(&widest);
    invite(&operator, &phone, &[]);
    assert_eq!(on(&relay[4..]), format!("concepts {second} null"));

    for (bound, kept) in [("--unlimited", 16), ("--limit=40", 16), ("--allowance=8", 8)] {
        invite(&operator, &phone, &["--via-relay"]);
        on(&[&relay[..], &widest[..2], &[bound]].concat());
        invite(&stranger, &phone, &["--via-relay"]);
        assert_eq!(on(&relay[4..]), format!("concepts 127.0.0.1:9 {kept}.0"));
    }
}

#[test]
fn an_allowance_or_a_limit_stays_until_it_is_changed() {
    let (operator, phone) = homes(&[]);
    invite(&operator, &phone, &[]);
    let arguments = |flags: &[&'static str]| share_on("ann", "https://127.0.0.1:9/", flags);
    let on = |flags| {
        let budget = &phone.json(&arguments(flags))["budget"];
        format!("{} {}", budget["kind"].as_str().unwrap(), budget["epsilon"])
    };
    assert_eq!(on(&[]), "yearly 16.0");
    assert_eq!([on(&["--limit", "8"]), on(&[])], ["lifetime 8.0"; 2]);
    assert_eq!(on(&["--allowance", "12"]), "yearly 12.0");
    phone.ok(&["--user", "ann", "share", "off"]);
    for flags in [&["--allowance", "NaN"], &["--limit", "inf"]] {
        let refused = phone.command(&arguments(flags)).output().unwrap();
        assert!(String::from_utf8_lossy(&refused.stderr).contains("a number of at least 0"));
    }
    assert_eq!(on(&[]), "yearly 12.0");
    assert_eq!(on(&["--unlimited"]), "unlimited null");
}

#[test]
fn a_consent_from_an_earlier_release_keeps_its_terms_until_an_allowance_is_set() {
    let (operator, phone) = homes(&[]);
    invite(&operator, &phone, &[]);
    let on = |flags| phone.json(&share_on("ann", "https://127.0.0.1:9/", flags))["budget"].clone();
    on(&[]);
    let mut files = phone.path("sharing").read_dir().unwrap().map(|file| file.unwrap().path());
    let file = files.find(|path| path.extension() == Some("json".as_ref())).unwrap();
    let invitation = std::fs::read_to_string(phone.path("invitation")).unwrap();
    let status_under = |terms: &str| {
        let share = format!(r#""coordinator":"https://127.0.0.1:9/","invitation":"{invitation}""#);
        let text = format!(r#"{{"version":2,"user":"ann","share":{{{share},{terms}}}}}"#);
        std::fs::write(&file, text).unwrap();
        phone.ok(&["--user", "ann", "share", "status"])
    };
    assert!(status_under(r#""unlimited":true,"prose":false"#).contains("has no limit"));
    assert!(status_under(r#""limit":40.0"#).contains("epsilon 40 in all"));
    let status = status_under(r#""unlimited":false,"sensitive":["horror"],"prose":true"#);
    assert!(["epsilon 16 in all", "--allowance", "horror"].iter().all(|it| status.contains(it)));
    phone.ok(&["--user", "ann", "share", "off"]);
    assert_eq!(on(&[])["kind"], "lifetime");
    assert_eq!(on(&["--allowance", "16"])["kind"], "yearly");
}

#[test]
fn the_ledger_moves_with_an_export() {
    let ((operator, phone), new_phone) = (homes(&[]), Home::with_films());
    let serving = Serving::start(&operator, "coordinator", "127.0.0.1:0", &[]);
    let (address, certificate) =
        (serving.address("listening"), certificate(&operator, "coordinator"));
    invite(&operator, &phone, &[]);
    phone.ok(&share_on("ann", &address, &["--certificate", &certificate]));
    let ann =
        |home: &Home, arguments: &[&str]| home.json(&[&["--user", "ann"], arguments].concat());
    ann(&phone, &["record", "senna-2010"]);
    assert_eq!(ann(&phone, &["share", "fetch"])["sent"], json!([]));
    assert_eq!(ann(&phone, &["share", "sync"])["sent"].as_array().unwrap().len(), 1);
    new_phone.write("export.jsonl", phone.ok(&["--user", "ann", "export"]));
    ann(&new_phone, &["import", "export.jsonl"]);
    let [old, new] = [&phone, &new_phone].map(|home| ann(home, &["share", "status"]));
    assert_eq!((&new["ledger"], &new["total_epsilon"]), (&old["ledger"], &4.0.into()));
    assert_eq!(new["ledger"][0]["randomised"], true);
}

#[test]
fn the_demo_runs_with_the_real_models() {
    let story = Home::empty().json(&["--model", "smollm2-360m", "demo"]);
    assert_eq!(story["profile"]["model"], "smollm2-360m");
    let [ended, formed] = ["ended", "formed"].map(|list| story["change"][0][list].to_string());
    assert!(ended.contains("westerns") && formed.contains("musicals"), "{ended} {formed}");
    let reasons = |list: &str| column(&story[list], "reason").concat();
    assert!(reasons("first").contains("westerns") && !reasons("before").contains("westerns"));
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
    let direct_items = ["simulate", ".", "--out", "out.jsonl", "--sharing", "items", "--no-relay"];
    assert!(home.fails(&direct_items).contains("only through a relay"));
    for sharing in [
        &["off"][..],
        &["concepts", "--transport", "quic", "--epsilon", "none", "--rounds", "2"],
        &["concepts", "--no-relay"],
        &["items"],
    ] {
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
        assert_eq!(lines[0], json!({"case": "a", "ranking": ["tombstone-1993", "up-2009"]}));
        assert_eq!(lines[1]["ranking"].as_array().unwrap().len(), 10);
    }
}
