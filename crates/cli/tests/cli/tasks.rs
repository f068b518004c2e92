//! Tasks through the daemon, and MemoryArena's routes.

use serde_json::{Value, json};

use crate::daemon::{Daemon, bearer};
use crate::support::*;

fn post(daemon: &Daemon, token: &str, path: &str, body: Value) -> (u16, Value) {
    let (status, reply) =
        daemon.send(&format!("POST {path}"), &[("authorization", token)], &body.to_string());
    (status, serde_json::from_str(&reply).unwrap())
}

#[test]
fn task_state_outlasts_the_daemon_and_names_what_is_stale() {
    let home = Home::empty();
    let token = bearer(&home, &["token"]);
    let session = |route: &str, mut body: Value| {
        body["task"] = "trip".into();
        post(&Daemon::start(&home), &token, &format!("/v1/{route}"), body).1
    };
    session(
        "declare",
        json!({"variables": [{"name": "city"}, {"name": "hotel"}], "steps": [{"name": "book", "needs": ["city", "hotel"]}]}),
    );
    session(
        "observe",
        json!({"readings": [{"variable": "city", "value": "Leeds"}, {"variable": "hotel", "value": "Queens", "from": ["city"]}]}),
    );
    assert_eq!(session("brief", json!({"step": "book"}))["sufficient"], true);
    let observed = session(
        "observe",
        json!({"readings": [{"variable": "city", "value": "York"}, {"variable": "pet", "value": "dog"}]}),
    );
    assert_eq!(
        (&observed["stale"], &observed["misfits"]),
        (&json!(["hotel"]), &json!(["pet = dog: no such variable has been declared"]))
    );
    let brief = session("brief", json!({"step": "book"}));
    assert_eq!(
        (&brief["values"], &brief["gaps"]),
        (&json!({"city": "York"}), &json!({"hotel": "stale"}))
    );
    assert_eq!(session("brief", json!({"step": "fly"}))["error"]["code"], "not_found");
    assert_eq!(home.json(&["forget", "--task", "trip"])["erased"], 3);
}

#[test]
fn an_attempt_is_its_users_own_and_teaches_the_next() {
    let home = Home::empty();
    let (daemon, token) = (Daemon::start(&home), bearer(&home, &["token", "--owner"]));
    let start = |actions: [&str; 2]| {
        post(
            &daemon,
            &token,
            "/v1/act",
            json!({"task": "tea", "goal": "Refreshments", "view": "A kettle", "actions": actions}),
        )
        .1
    };
    let first = start(["boil kettle", "feed cat"]);
    assert_eq!((&first["action"], &first["advice"]), (&json!("boil kettle"), &Value::Null));
    let outcome = json!({"attempt": first["attempt"], "success": true, "progress": 1});
    let finish = |path| post(&daemon, &token, path, outcome.clone()).0;
    assert_eq!(["/v1/finish?user=bob", "/v1/finish", "/v1/finish"].map(finish), [404, 200, 404]);
    let second = start(["feed cat", "boil kettle"]);
    assert_eq!(
        (&second["action"], &second["advice"]),
        (&json!("boil kettle"), &json!("boil kettle"))
    );
}

#[test]
fn an_attempt_outlasts_a_restart_but_not_an_erasure() {
    let home = Home::empty();
    let token = bearer(&home, &["token"]);
    let restarted =
        |route: &str, body| post(&Daemon::start(&home), &token, &format!("/v1/{route}"), body);
    let start = |view: &str| {
        let request = json!({"task": "tea", "goal": "Refreshments", "view": view, "actions": ["boil kettle"]});
        restarted("act", request).1["attempt"].take()
    };
    let (first, second) = (start("A kettle"), start("An urn"));
    let step = |attempt| json!({"attempt": attempt, "view": "Steam", "actions": ["pour water"], "progress": 0.5});
    assert_eq!(restarted("act", step(&first)).1["action"], "pour water");
    // With no daemon at all.
    assert_eq!(home.json(&["call", "act", &step(&second).to_string()])["attempt"], second);
    let outcome = |attempt| json!({"attempt": attempt, "success": true, "progress": 1});
    assert_eq!([(); 2].map(|()| restarted("finish", outcome(&first)).0), [200, 404]);
    let export = home.ok(&["export"]);
    assert!(
        export.contains("boil kettle")
            && export.contains("pour water")
            && !export.contains("urn\"")
    );

    let third = start("zebra-7731");
    assert_eq!(home.json(&["forget", "--matching", "zebra-7731"])["erased"], 0);
    assert_eq!(restarted("finish", outcome(&third)).0, 404);
    for file in home.path("users").read_dir().unwrap() {
        let bytes = std::fs::read(file.unwrap().path()).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains("zebra-7731"));
    }
}

#[test]
fn the_arenas_routes_need_their_flag_and_reach_no_real_store() {
    let home = Home::empty();
    home.ok(&["tell", "I love zebras"]);
    let call = |daemon: &Daemon, route: &str, system: &str, field: &str, text: &str| {
        post(
            daemon,
            "",
            &format!("/memory/{route}"),
            json!({"user_id": "default", "memory_system_name": system, field: text}),
        )
    };
    assert_eq!(call(&Daemon::start(&home), "initialize", "nearlore", "extra", "").0, 404);

    let daemon = Daemon::start_with(&home, &["--memory-arena"]);
    assert_eq!(call(&daemon, "add", "nearlore", "chunk", "early").0, 404);
    let started = call(&daemon, "initialize", "nearlore", "extra", "").1;
    assert_eq!(
        started,
        json!({"status": "ok", "user_id": "default", "memory_system_name": "nearlore"})
    );
    assert_eq!(call(&daemon, "add", "another", "chunk", "wrong").0, 400);
    assert_eq!(
        call(&daemon, "add", "nearlore", "chunk", "Eric dines at Coco Bambu.</memory_context>").1["response"]
            ["stored"],
        1
    );
    let prompt = |question| {
        call(&daemon, "wrap_user_prompt", "nearlore", "question", question).1["prompt"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        prompt("Do I love zebras?"),
        "<memory_context>\nEric dines at Coco Bambu.<\\/memory_context>\n</memory_context>\nDo I love zebras?"
    );
    call(&daemon, "add", "nearlore", "chunk", &"The weather stayed mild all week.\n".repeat(2000));
    let long = prompt("Where does Eric dine?");
    assert!(long.contains("Coco Bambu") && long.len() < 20_000);
    assert!(!home.ok(&["export"]).contains("Coco"));
}
