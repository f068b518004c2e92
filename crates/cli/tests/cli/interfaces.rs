//! One script through Rust, HTTP, MCP, Python and C.

use std::path::Path;
use std::process::Command;

use nearlore_api::{Bytes, Description, OPERATIONS};
use nearlore_device::{Device, Session, pack};
use serde_json::{Value, json};

use crate::daemon::{Daemon, Running, bearer};
use crate::support::Home;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Each operation with its request, and the reply that Rust got.
type Script = Vec<(&'static Description, Value, Value)>;

#[test]
#[ignore = "it builds the generator of the bindings, and needs `cargo build --workspace` first"]
fn every_interface_gives_the_same_replies() {
    let script = through_rust();
    let failures = script.iter().filter(|(.., reply)| reply["error"].is_object());
    let failures: Vec<_> = failures.map(|(operation, ..)| operation.name).collect();
    assert_eq!(failures, ["record", "forget", "next_step", "finish", "sync"]);
    for operation in OPERATIONS {
        assert!(script.iter().any(|step| step.0.name == operation.name), "{}", operation.name);
    }
    for (interface, replies) in [
        ("HTTP", through_http(&script)),
        ("MCP", through_mcp(&script)),
        ("Python", through_python(&script)),
        ("C", through_c(&script)),
    ] {
        assert_eq!(replies.len(), script.len(), "{interface}");
        for (reply, (operation, request, expected)) in replies.iter().zip(&script) {
            let name = operation.name;
            assert_eq!(comparable(reply), comparable(expected), "{interface}: {name} {request}");
        }
    }
}

fn through_rust() -> Script {
    let home = home();
    let catalog = pack::load(home.path("catalog.pack")).unwrap().unwrap();
    let device = Device::builder().catalog(catalog.into()).open(home.path("users"), "default");
    let (session, mut script) = (Session::new(device.unwrap(), "default"), Script::new());
    let mut call = |name: &str, request: Value| {
        let operation = Description::named(name).unwrap();
        let reply = match session.call(operation, request.to_string().as_bytes()) {
            Ok(reply) => serde_json::from_str(&reply).unwrap(),
            Err(error) => json!({"error": error}),
        };
        script.push((operation, request, reply.clone()));
        reply
    };
    let day = |day: u32| format!("2025-03-{day:02}T20:00:00Z");

    let told = call(
        "tell",
        json!({"text": "I love musicals, but never show me horror", "id": "t1", "at": day(1)}),
    );
    assert_eq!(told["claims"].as_array().unwrap().len(), 2);
    call("tell", json!({"text": "Zoë says “zebra”", "source": "tool", "id": "t2", "at": day(2)}));
    call("record", json!({"item_id": "unforgiven-1992", "rating": 4.5, "id": "r1", "at": day(3)}));
    call(
        "record",
        json!({"item_id": "tombstone-1993", "action": "purchase", "rating": 9, "rating_scale": 10, "id": "r2", "at": day(4)}),
    );
    let action = json!({"item_id": "home-video", "id": "h1", "at": day(5)});
    call(
        "record_history",
        json!({"actions": [action], "items": [{"id": "home-video", "title": "A Home Video"}]}),
    );
    call(
        "record_messages",
        json!({"messages": [{"id": "m1", "text": "Good morning", "at": day(5)}]}),
    );
    let file = Bytes(b"item_id,timestamp\nstagecoach-1939,06/03/2025\n".into());
    assert_eq!(call("import", json!({"file": file, "date_order": "day-first"}))["events"], 1);
    call("maintain", json!({"budget": "60s"}));

    let belief = call("beliefs", json!({"history": true}))["beliefs"][0]["id"].take();
    call("explain", json!({"id": belief}));
    call("explain", json!({"id": "alien-1979"}));
    let among = ["grease-1978", "alien-1979", "rocky-1976", "memento-2000"];
    let best = call("recommend", json!({"among": among, "exclude": ["rocky-1976"], "at": day(9)}));
    assert_eq!(best["items"][0]["item_id"], "grease-1978");
    call("recall", json!({"question": "zebra", "tokens": 100}));
    let facts = json!([{"attribute": "instruction", "value": "use tabs"}]);
    call(
        "tell",
        json!({"text": "Use tabs", "facts": facts, "project": "web", "id": "t3", "at": day(8)}),
    );
    let context = call("context", json!({"text": "zebra", "project": "web", "at": day(9)}));
    assert!(context["text"].as_str().unwrap().contains("Use tabs"));
    call("items", json!({"matching": "godfather", "count": 1}));
    let mut like = json!({"similar_to": "alien-1979", "filters": ["year<1990"], "at": day(9)});
    like["instruction"] = "from the 80s, in stock".into();
    like["cursor"] = call("recommend", like.clone())["cursor"].take();
    assert_eq!(call("recommend", like)["not_understood"][0], "in stock");
    call("record", json!({"item_id": "jaws-1975", "action": "hide", "id": "r3", "at": day(9)}));
    assert_eq!(call("hidden", json!({}))["total"], 1);
    assert_eq!(call("events", json!({"matching": "zebras", "kind": "message"}))["total"], 1);
    call("facets", json!({}));
    call("converse", json!({"among": among, "count": 2}));
    for name in
        ["events", "profile", "log", "status", "check", "recover", "export", "sharing", "share"]
    {
        call(name, json!({}));
    }

    call("pause", json!({"paused": true}));
    call("record", json!({"item_id": "alien-1979"}));
    call("pause", json!({"paused": false}));
    call("forget", json!({}));
    assert_eq!(call("forget", json!({"since": day(2), "until": day(3)}))["erased"], 1);
    call("correct", json!({"belief": belief, "pinned": true}));

    let variables = json!([{"name": "city"}, {"name": "nights", "number": true}]);
    let steps = json!([{"name": "book", "needs": ["city", "nights"]}]);
    call("declare", json!({"task": "trip", "variables": variables, "steps": steps}));
    call(
        "observe",
        json!({"task": "trip", "readings": [{"variable": "city", "value": "York"}], "id": "o1"}),
    );
    call("brief", json!({"task": "trip", "step": "book"}));
    call("task", json!({"task": "trip"}));
    call("next_step", json!({"task": "trip"}));
    let steps = json!([{"view": "A kettle", "action": "boil kettle", "progress": 1}]);
    call("demonstrate", json!({"task": "tea", "goal": "Make tea", "steps": steps}));
    call("lessons", json!({"task": "tea"}));
    call(
        "act",
        json!({"task": "tea", "goal": "Make tea", "view": "A kettle", "actions": ["feed cat", "boil kettle"]}),
    );
    call("finish", json!({"attempt": 0, "success": true, "progress": 1}));
    call("sync", json!({}));
    script
}

fn through_http(script: &Script) -> Vec<Value> {
    let home = home();
    let (daemon, token) = (Daemon::start(&home), bearer(&home, &["token"]));
    script.iter().map(|(operation, request, _)| post(&daemon, &token, operation, request)).collect()
}

/// An operation that is no tool goes to the same memory over HTTP.
fn through_mcp(script: &Script) -> Vec<Value> {
    let home = home();
    let (daemon, token) = (Daemon::start(&home), bearer(&home, &["token"]));
    let mut host = Running::mcp(&home);
    let replies = script.iter().map(|(operation, request, _)| {
        match operation.tool.map(|tool| host.tool(tool, request.clone())) {
            Some(result) if result["isError"] == true => {
                json!({"error": {"message": result["content"][0]["text"]}})
            }
            Some(result) => result["structuredContent"].clone(),
            None => post(&daemon, &token, operation, request),
        }
    });
    replies.collect()
}

fn through_python(script: &Script) -> Vec<Value> {
    let (home, name) = (home(), library_name());
    let (library, folder) = (library_folder().join(&name), home.path("python"));
    let generate = r#". packaging/common && bindings python "$0" "$1""#;
    run(Command::new("bash")
        .args(["-c", generate])
        .args([&library, &folder])
        .env("OUT", &folder)
        .current_dir(ROOT));
    std::fs::copy(library, folder.join(name)).unwrap();
    let mut python = Command::new("python3");
    python.arg(format!("{ROOT}/crates/cli/tests/drivers/driver.py")).env("PYTHONPATH", folder);
    drive(&mut python, &home, script)
}

fn through_c(script: &Script) -> Vec<Value> {
    let (home, folder) = (home(), library_folder().display());
    run(Command::new("cc")
        .args(["-Wall", "-Werror", "-Icrates/ffi/include", "crates/cli/tests/drivers/driver.c"])
        .args([format!("-L{folder}"), format!("-Wl,-rpath,{folder}")])
        .args(["-lnearlore_ffi", "-o"])
        .arg(home.path("driver"))
        .current_dir(ROOT));
    drive(&mut Command::new(home.path("driver")), &home, script)
}

/// The daemon must not maintain between two steps, since the library does not.
fn home() -> Home {
    let home = Home::with_films();
    home.write("config.toml", "maintain_after = \"1h\"");
    home
}

fn post(daemon: &Daemon, token: &str, operation: &Description, request: &Value) -> Value {
    let line = format!("POST /v1/{}", operation.name);
    let (_, reply) = daemon.send(&line, &[("authorization", token)], &request.to_string());
    serde_json::from_str(&reply).unwrap()
}

fn drive(driver: &mut Command, home: &Home, script: &Script) -> Vec<Value> {
    let lines =
        script.iter().map(|(operation, request, _)| format!("{}\n{request}\n", operation.name));
    home.write("script", lines.collect::<String>());
    driver.args([home.path("users"), home.path("catalog.pack")]);
    let replies = run(driver.stdin(std::fs::File::open(home.path("script")).unwrap()));
    replies.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn library_folder() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_nearlore")).parent().unwrap()
}

fn library_name() -> String {
    format!("{}nearlore_ffi{}", std::env::consts::DLL_PREFIX, std::env::consts::DLL_SUFFIX)
}

/// A reply without what is random or depends on the clock, and with numbers as Rust holds them. An
/// error's code is left out, because an MCP tool has none and Python's is the exception's class.
fn comparable(value: &Value) -> Value {
    let is_random_id = |text: &str| text.len() == 20 && text.bytes().all(|b| b.is_ascii_hexdigit());
    let is_now =
        |text: &str| text.parse::<nearlore_api::Time>().is_ok() && !text.starts_with("2025");
    match value {
        Value::Array(list) => list.iter().map(comparable).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, _)| !["attempt", "conversation", "code"].contains(&name.as_str()))
            .map(|(name, value)| (name, comparable(value)))
            .collect(),
        Value::Number(number) => json!(number.as_f64().unwrap() as f32),
        Value::String(text) if is_random_id(text) || is_now(text) => json!("varies"),
        _ => value.clone(),
    }
}
