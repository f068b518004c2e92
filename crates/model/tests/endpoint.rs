//! The OpenAI client against servers that misbehave. `llama_cpp.rs` has the real one.

mod support;

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use nearlore_model::{
    Adapter, Control, Endpoint, Error, Grammar, LanguageModel, Reply, Request, Result, Stop,
};
use serde_json::{Value, json};
use support::{prompt, refusal, server};

const STREAM: &str = "200 OK\r\ncontent-type: text/event-stream\r\n\r\n";
const HELLO: &str = "data: {\"choices\": [{\"delta\": {\"content\": \"Hello\"}}]}\n\n";

fn answering(response: String) -> Endpoint {
    let url = server::serve(move |_, stream| drop(write!(stream, "HTTP/1.1 {response}")));
    Endpoint::local(&url, "fake").unwrap()
}

fn ask(endpoint: &Endpoint) -> Result<Reply> {
    endpoint.generate(&Request::new(prompt("ann", "zebra-7731"), 5), &Control::default())
}

#[test]
fn only_this_computer_is_accepted_without_consent() {
    // Making an endpoint sends nothing.
    for url in ["http://127.0.0.1:8080/v1", "http://localhost:11434", "http://[::1]:8080/v1/"] {
        assert!(Endpoint::local(url, "any").is_ok(), "{url}");
    }
    for url in ["https://models.example/v1", "http://127.0.0.1.example/v1", "http://192.0.2.1/v1"] {
        refusal(Endpoint::local(url, "any"), "consent");
        assert!(Endpoint::remote(url, "any").is_ok());
    }
    for url in ["", "localhost:8080", "ftp://localhost", "http://localhost@models.example"] {
        refusal(Endpoint::remote(url, "any"), "must look like");
    }
}

#[test]
fn the_key_is_sent_and_events_without_choices_are_skipped() {
    let url = server::serve(|head, stream| {
        assert!(head.starts_with("POST /v1/chat/completions "));
        assert_eq!(server::header(head, "authorization"), Some("Bearer secret"));
        let end = r#"data: {"choices": [{"delta": {}, "finish_reason": "stop"}]}"#;
        writeln!(stream, "HTTP/1.1 {STREAM}: ping\n\ndata: {{\"choices\": []}}\n\n{HELLO}{end}\n")
            .unwrap();
    });
    let endpoint = Endpoint::local(&format!("{url}/v1"), "fake").unwrap().api_key("secret");
    assert_eq!(ask(&endpoint).unwrap(), Reply::new("Hello", Stop::Finished));
}

#[test]
fn an_answer_that_is_not_streamed_or_has_empty_events_is_read_whole() {
    let whole = r#"{"choices": [{"message": {"content": "Hello"}, "finish_reason": "stop"}]}"#;
    let end = r#"data: {"choices": [{"delta": null, "finish_reason": "stop"}]}"#;
    for response in [format!("200 OK\r\n\r\n{whole}"), format!("{STREAM}data:\n\n{HELLO}{end}\n\n")]
    {
        assert_eq!(ask(&answering(response)).unwrap(), Reply::new("Hello", Stop::Finished));
    }
    refusal(ask(&answering(format!("{STREAM}{HELLO}data: [DONE]\n\n"))), "broke off");
}

#[test]
fn each_failure_is_named_and_none_quotes_the_prompt() {
    let redirect = format!("307 -\r\nlocation: {}\r\n\r\n", server::closed_port());
    for (response, words) in [
        (format!("{STREAM}{HELLO}"), "broke off"),
        (
            format!("{STREAM}data: {{\"choices\": \"zebra-7731\"}}\n\n"),
            "does not follow the OpenAI API",
        ),
        ("200 OK\r\n\r\n<html>zebra-7731".into(), "does not follow the OpenAI API"),
        ("400 -\r\n\r\n{\"error\": {\"message\": \"zebra-7731\"}}".into(), "status 400"),
        ("401 -\r\n\r\n".into(), "API key"),
        ("500 -\r\n\r\nzebra-7731".into(), "answered 500"),
        (redirect, "answered 307"),
    ] {
        assert!(!format!("{:?}", refusal(ask(&answering(response)), words)).contains("zebra"));
    }
    refusal(
        ask(&Endpoint::local(&server::closed_port(), "fake").unwrap()),
        "is its server running",
    );
    let plain = answering("404 -\r\n\r\n".into());
    refusal(
        plain.score(&prompt("ann", "hi"), &["a"], &Control::default()),
        "needs llama.cpp's server",
    );
}

#[test]
fn a_prompt_with_an_adapter_is_refused_and_not_answered_without_it() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/adapters/smollm2-135m-reader.gguf");
    let prompt = prompt("ann", "hi").adapter(Adapter::open(file).unwrap());
    let (endpoint, control) = (answering(format!("{STREAM}{HELLO}")), Control::default());
    refusal(endpoint.score(&prompt, &["a"], &control), "cannot apply an adapter");
    refusal(endpoint.generate(&Request::new(prompt, 5), &control), "cannot apply an adapter");
    assert_eq!(endpoint.reader_adapter(), None);
}

#[test]
fn a_silent_server_does_not_hold_the_caller_past_its_deadline() {
    let url = server::serve(|_, stream| drop(stream.read(&mut [0])));
    let control = Control::default().within(Duration::from_millis(50));
    let result = Endpoint::local(&url, "fake")
        .unwrap()
        .generate(&Request::new(prompt("ann", "hi"), 5), &control);
    assert!(matches!(result, Err(Error::OutOfTime)));
}

/// The bodies of the requests that a server has had.
type Log = Arc<Mutex<Vec<Value>>>;

/// A server that refuses a request for which `model` gives nothing, and otherwise streams the deltas
/// that it gives, as far as the request's limit. A null delta is a token that is not shown.
fn serving(
    model: impl Fn(&Value) -> Option<Vec<Value>> + Send + Sync + 'static,
) -> (Endpoint, Log) {
    let log = Log::default();
    let requests = log.clone();
    let url = server::serve_with_body(move |_, body, stream| {
        let body: Value = serde_json::from_slice(body).unwrap();
        requests.lock().unwrap().push(body.clone());
        let Some(deltas) = model(&body) else {
            return drop(write!(stream, "HTTP/1.1 400 -\r\n\r\n"));
        };
        let limit = body.get("max_tokens").unwrap_or(&body["max_completion_tokens"]);
        let limit = limit.as_u64().unwrap() as usize;
        let end = json!({ "finish_reason": if deltas.len() > limit { "length" } else { "stop" } });
        let choices = deltas.iter().take(limit).map(|delta| json!({ "delta": delta })).chain([end]);
        let events = choices.map(|choice| format!("data: {}\n\n", json!({ "choices": [choice] })));
        let _ =
            stream.write_all(format!("HTTP/1.1 {STREAM}{}", String::from_iter(events)).as_bytes());
    });
    (Endpoint::local(&url, "fake").unwrap(), log)
}

fn deltas(field: &str, pieces: &[&str]) -> Vec<Value> {
    pieces.iter().map(|piece| json!({ field: piece })).collect()
}

fn under_a_grammar(text: &str) -> Request {
    Request::new(prompt("ann", text), 5).grammar(Grammar::Regex("Hello|Bye".into()))
}

#[test]
fn a_strict_server_gets_only_the_fields_that_it_knows() {
    for known in [
        &["max_tokens", "temperature", "reasoning_effort"][..],
        &["max_tokens", "temperature"],
        &["max_completion_tokens"],
    ] {
        let (endpoint, log) = serving(move |body| {
            let is_known = |field: &String| {
                ["model", "messages", "stream"].iter().chain(known).any(|known| known == field)
            };
            body.as_object()?.keys().all(is_known).then(|| deltas("content", &["Hello"]))
        });
        let ask = || endpoint.generate(&under_a_grammar("hi"), &Control::default()).unwrap();
        assert_eq!(ask(), Reply::new("Hello", Stop::Finished));
        log.lock().unwrap().clear();
        assert_eq!(ask().text, "Hello");
        let log = log.lock().unwrap();
        assert_eq!(log.len(), 1, "what the server takes is remembered");
        assert!(known.iter().all(|field| log[0].get(field).is_some()), "{log:?}");
    }
}

#[test]
fn a_request_refused_for_its_own_fault_costs_later_ones_no_field() {
    let (endpoint, log) = serving(|body| {
        let is_faulty = body["messages"][0]["content"] == "faulty" && body["grammar"].is_string();
        (!is_faulty).then(|| deltas("content", &["Hello"]))
    });
    refusal(endpoint.generate(&under_a_grammar("faulty"), &Control::default()), "status 400");
    endpoint.generate(&under_a_grammar("hi"), &Control::default()).unwrap();
    let last = log.lock().unwrap().pop().unwrap();
    assert!(last["cache_prompt"] == false && last["grammar"].is_string(), "{last}");
}

#[test]
fn a_model_is_asked_not_to_think_in_each_servers_way() {
    for (field, off) in [
        ("reasoning_effort", json!("none")),
        ("chat_template_kwargs", json!({ "enable_thinking": false })),
    ] {
        let (endpoint, log) = serving(move |body| {
            Some(deltas(if body[field] == off { "content" } else { "reasoning" }, &["Hello"]))
        });
        assert_eq!((&*ask(&endpoint).unwrap().text, log.lock().unwrap().len()), ("Hello", 1));
    }
}

#[test]
fn a_model_that_thinks_anyway_gets_room_and_only_its_answer_counts() {
    let tagged = [&["\n<th", "ink>"][..], &["é, </thinking aloud"; 300], &["</", "think", ">\n"]];
    for thinking in [
        deltas("reasoning_content", &["hm"; 300]),
        deltas("reasoning", &["hm"; 3]),
        deltas("content", &tagged.concat()),
        vec![Value::Null; 300],
    ] {
        let all = [thinking, deltas("content", &["a", " b", " c", " d", " e"])].concat();
        let (endpoint, log) = serving(move |_| Some(all.clone()));
        assert_eq!(ask(&endpoint).unwrap(), Reply::new("a b c d e", Stop::Finished));
        let short = endpoint.generate(&Request::new(prompt("ann", "hi"), 2), &Control::default());
        assert_eq!(short.unwrap(), Reply::new("a b", Stop::MaxTokens));
        assert_eq!(log.lock().unwrap().len(), 3, "that it thinks is remembered");
    }
}

#[test]
fn thinking_with_no_answer_is_an_error_and_not_an_empty_reply() {
    for thinking in [
        deltas("reasoning", &["zebra-7731"; 5000]),
        deltas("reasoning_content", &["zebra-7731"]),
        deltas("content", &["<think>", "zebra-7731"]),
    ] {
        let error = refusal(ask(&serving(move |_| Some(thinking.clone())).0), "gave no answer");
        assert!(!format!("{error:?}").contains("zebra"));
    }
}

#[test]
fn an_answer_that_only_resembles_thinking_is_kept_whole() {
    for pieces in [&["<", "thin", "g>"][..], &["<th"], &[" a <think>", "b</think>"], &[" "], &[]] {
        let (endpoint, _) = serving(move |_| Some(deltas("content", pieces)));
        assert_eq!(ask(&endpoint).unwrap(), Reply::new(pieces.concat(), Stop::Finished));
    }
}
