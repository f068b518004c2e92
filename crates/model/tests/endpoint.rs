//! The OpenAI client against servers that misbehave. `llama_cpp.rs` has the real one.

mod support;

use std::io::{Read, Write};
use std::time::Duration;

use nearlore_model::{
    Adapter, Control, Endpoint, Error, LanguageModel, Reply, Request, Result, Stop,
};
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
