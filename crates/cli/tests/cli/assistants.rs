//! What an MCP host is offered, and what real hosts send.

use std::net::TcpListener;

use nearlore_daemon::{Config, Server, Service};
use nearlore_model::Models;
use serde_json::{Value, json};

use crate::daemon::{Daemon, Running};
use crate::support::*;

fn request(host: &mut Running, method: &str, params: Value) -> Value {
    host.write(json!({"jsonrpc": "2.0", "id": 2, "method": method, "params": params}));
    host.read()
}

fn objects(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(fields) => fields.values().flat_map(objects).chain([value]).collect(),
        Value::Array(list) => list.iter().flat_map(objects).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn every_tool_says_when_to_call_it_and_what_it_destroys_in_a_schema_that_any_host_takes() {
    let home = Home::empty();
    let _daemon = Daemon::start(&home);
    let tools =
        request(&mut Running::mcp(&home), "tools/list", json!({}))["result"]["tools"].take();
    assert!(column(&tools, "name").contains(&"context"));
    for tool in tools.as_array().unwrap() {
        let name = tool["name"].as_str().unwrap();
        assert!(tool["description"].as_str().unwrap().starts_with("Call this"), "{name}");
        let destroys = ["correct", "forget"].contains(&name);
        assert_eq!(tool["annotations"]["destructiveHint"], destroys, "{name}");
        let writes = destroys || ["remember", "feedback"].contains(&name);
        assert_eq!(tool["annotations"]["readOnlyHint"], !writes, "{name}");
        for schema in objects(tool) {
            assert!(
                !schema["type"].is_array() && !schema["format"].is_string(),
                "{name}: {schema}"
            );
            assert!(schema.get("$ref").is_none(), "{name}: {schema}");
        }
        let input = tool["inputSchema"].to_string();
        assert!(["anyOf", "oneOf", "null"].iter().all(|it| !input.contains(it)), "{input}");
    }
}

#[test]
fn a_blank_argument_counts_as_absent() {
    let home = Home::with_films();
    let _daemon = Daemon::start(&home);
    let mut host = Running::mcp(&home);
    let mut call = |tool: &str, arguments: Value| {
        let mut result = host.tool(tool, arguments);
        assert_eq!(result["isError"], false, "{result}");
        result["structuredContent"].take()
    };
    let fact =
        json!({"attribute": "likes", "value": "zebras", "about": "", "when": null, "replaces": ""});
    let told = json!({"text": "Zebras, though!", "facts": [fact], "ends": [""], "id": "", "at": "", "source": "", "project": " ", "budget": ""});
    assert_eq!(call("remember", told)["claims"], json!(["Likes Zebras"]));
    let context = call("context", json!({"text": "", "tokens": "", "project": ""}));
    assert!(context["text"].as_str().unwrap().contains("Likes Zebras"));
    let best = call(
        "recommend",
        json!({"count": 2, "instruction": "", "among": [], "exclude": "", "repeats": null}),
    );
    assert_eq!(best["items"].as_array().unwrap().len(), 2);
    assert_eq!(
        call("forget", json!({"matching": "zebras", "belief": "", "since": "", "token": ""}))["erased"],
        1
    );
    assert_eq!(host.tool("forget", json!({"matching": ""}))["isError"], true);
}

#[test]
fn the_context_is_the_same_as_a_command_a_tool_and_a_resource() {
    let home = Home::empty();
    let _daemon = Daemon::start(&home);
    home.ok(&["tell", "I'm allergic to sesame"]);
    home.ok(&["tell", "The staging server is heron", "--project", "Café site"]);
    let mut host = Running::mcp(&home);
    let listed = request(&mut host, "resources/list", json!({}));
    assert_eq!(column(&listed["result"]["resources"], "uri"), ["nearlore://context"]);
    for (path, project) in [("", None), ("/caf%C3%A9%20site", Some("café site"))] {
        let flags = project.iter().flat_map(|name| ["--project", name]);
        let printed = home.ok(&Vec::from_iter(["context"].into_iter().chain(flags)));
        assert!(
            printed.contains("sesame") && printed.contains("heron") == project.is_some(),
            "{printed}"
        );
        let read = request(
            &mut host,
            "resources/read",
            json!({"uri": format!("nearlore://context{path}")}),
        );
        assert_eq!(read["result"]["contents"][0]["text"], printed.trim_end());
        let called = host.tool("context", json!({"project": project}));
        assert_eq!(called["structuredContent"]["text"], printed.trim_end());
    }
    let unknown = request(&mut host, "resources/read", json!({"uri": "nearlore://contexts"}));
    assert!(unknown["error"]["message"].as_str().unwrap().contains("no such resource"));
}

#[test]
fn a_cancelled_call_holds_up_nothing() {
    let home = Home::empty();
    // A model that accepts the connection, and never answers.
    let model = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", model.local_addr().unwrap());
    let config = format!(
        "maintain_after = \"1h\"\nreader = \"prompt\"\n[endpoint]\nurl = \"{url}\"\nmodel = \"slow\""
    );
    home.write("config.toml", config);
    let _daemon = Daemon::start_with(&home, &["--model", "slow"]);
    let mut host = Running::mcp(&home);
    let call = json!({"name": "remember", "arguments": {"text": "I love jazz", "budget": "1h"}});
    host.write(json!({"jsonrpc": "2.0", "id": 9, "method": "tools/call", "params": call}));
    let _waiting = model.accept().unwrap();
    host.write(
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 9}}),
    );
    assert!(host.tool("beliefs", json!({})).to_string().contains("Loves jazz"));
    assert!(host.hang_up().success());
}

#[test]
fn no_file_keeps_the_name_of_a_user_who_shared_and_is_erased() {
    let home = Home::with_films();
    home.ok(&["coordinator", "init"]);
    home.write("invitation", home.json(&["coordinator", "invite"])["invitation"].as_str().unwrap());
    let run = |arguments: &[&str]| home.ok(&[&["--user", "zebulon"], arguments].concat());
    let is_named = |folder: &str| {
        let mut files = home.path(folder).read_dir().unwrap().map(|it| it.unwrap().path());
        files.any(|it| String::from_utf8_lossy(&std::fs::read(it).unwrap()).contains("zebulon"))
    };
    run(&["share", "on", "--invitation", "invitation", "--coordinator", "http://127.0.0.1:9/"]);
    for erasure in [&["forget", "--all"][..], &["forget", "--matching", "jazz"]] {
        run(&["tell", "I love jazz"]);
        assert!(is_named("sharing"));
        run(erasure);
        assert!(!is_named("sharing") && !is_named("users"));
    }
}

#[test]
fn no_call_waits_for_a_download() {
    let home = Home::with_films();
    // A hub that accepts the connection, and never answers.
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    let models =
        Models::new(home.path("models")).hub(format!("http://{}", hub.local_addr().unwrap()));
    home.write("config.toml", "listen = \"127.0.0.1:0\"");
    let folder = nearlore_daemon::Home::new(Some(home.path(""))).unwrap();
    let config = Config::load(&folder).unwrap();
    let server = Server::bind(Service::new(folder, config, models)).unwrap();
    std::thread::spawn(|| server.run());
    let _download = hub.accept().unwrap();
    let mut host = Running::mcp(&home);
    assert_eq!(
        host.tool("remember", json!({"text": "I love westerns", "budget": "1h"}))["isError"],
        false
    );
    for (tool, arguments) in [
        ("context", json!({"text": "westerns"})),
        ("recall", json!({"question": "westerns"})),
        ("recommend", json!({"rerank": "1h"})),
    ] {
        let result = host.tool(tool, arguments).to_string();
        assert!(
            result.contains("westerns") && result.contains("has not been downloaded yet"),
            "{result}"
        );
    }
}

#[test]
fn the_user_can_recall_from_every_project_and_an_assistant_cannot() {
    let home = Home::empty();
    let _daemon = Daemon::start(&home);
    home.ok(&["tell", "I love tulips", "--project", "garden"]);
    home.ok(&["tell", "The tulips arrive in boxes", "--project", "shop"]);
    assert_eq!(home.ok(&["recall", "tulips"]), "");
    let found = home.ok(&["recall", "tulips", "--all-projects"]);
    assert!(found.contains("Loves tulips") && found.contains("in boxes"), "{found}");
    let both = r#"{"question": "tulips", "project": "shop", "all_projects": true}"#;
    assert!(home.fails(&["call", "recall", both]).contains("not both"));

    let mut host = Running::mcp(&home);
    let tools = request(&mut host, "tools/list", json!({}));
    assert!(!tools.to_string().contains("all_projects"));
    for (tool, arguments) in [
        ("recall", json!({"question": "tulips", "all_projects": true})),
        ("beliefs", json!({"all_projects": true})),
    ] {
        let result = host.tool(tool, arguments);
        assert!(result["isError"] == false && !result.to_string().contains("tulips"), "{result}");
    }
}
