//! Requests that the caller can walk away from.
//!
//! A blocking read cannot be interrupted, so each request has a thread. Once the caller has left,
//! that thread closes the connection at the next event, which tells the server to stop.

use std::io::{BufRead, BufReader, Read};
use std::net::IpAddr;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::Uri;
use ureq::typestate::WithBody;
use ureq::{Agent, RequestBuilder};

use crate::{Control, Error, Result};

/// The most bytes taken from one response: room for a whole vocabulary's probabilities.
const LONGEST_RESPONSE: u64 = 64 << 20;

/// How long a server may stay silent. Reading a long prompt on a processor takes minutes.
const READ_TIMEOUT: Duration = Duration::from_secs(300);

pub(super) struct Server {
    agent: Agent,
    /// The address without `/v1`.
    root: String,
    host: String,
    pub key: Option<String>,
}

/// The JSON documents of one response: its events if it streams, or else its body.
pub(super) struct Events(Receiver<Result<String>>);

/// The outer form of a document from either completion route.
#[derive(Deserialize)]
pub(super) struct Choices<T> {
    pub choices: Vec<T>,
}

impl Server {
    pub fn new(url: &str) -> Option<Self> {
        let uri: Uri = url.parse().ok()?;
        // A name and password in the address would end up in messages.
        if !matches!(uri.scheme_str()?, "http" | "https") || url.contains(['@', '?', '#']) {
            return None;
        }
        let config = Agent::config_builder()
            .tls_config(crate::tls_config())
            .proxy(None)
            .max_redirects(0)
            .max_idle_connections(0)
            .http_status_as_error(false)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_per_read(Some(READ_TIMEOUT))
            .timeout_per_write(Some(READ_TIMEOUT));
        Some(Self {
            agent: config.build().into(),
            root: url.trim_end_matches('/').trim_end_matches("/v1").into(),
            host: uri.host()?.trim_matches(['[', ']']).into(),
            key: None,
        })
    }

    pub fn is_loopback(&self) -> bool {
        self.host == "localhost"
            || self.host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }

    pub fn post(&self, route: &str, body: &Value) -> Events {
        let url = format!("{}{route}", self.root);
        let mut request = self.agent.post(&url).content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {key}"));
        }
        let (body, (sender, receiver)) = (body.to_string(), sync_channel(16));
        // If no thread can start, the sender is dropped, and the caller sees a broken answer.
        let _ = std::thread::Builder::new().name("nearlore-endpoint".into()).spawn(move || {
            if let Err(error) = exchange(request, &url, &body, &sender) {
                let _ = sender.send(Err(error));
            }
        });
        Events(receiver)
    }
}

impl Events {
    /// Waits for the next document.
    pub fn next<T: DeserializeOwned>(&mut self, control: &Control) -> Result<T> {
        let text = loop {
            control.check()?;
            match self.0.recv_timeout(Duration::from_millis(10)) {
                Ok(text) => break text?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::Failed("the endpoint's answer broke off".into()));
                }
            }
        };
        // The parser's message could quote the answer.
        serde_json::from_str(&text).map_err(|_| {
            Error::Failed("the endpoint's answer does not follow the OpenAI API".into())
        })
    }
}

fn exchange(
    request: RequestBuilder<WithBody>,
    url: &str,
    body: &str,
    sender: &SyncSender<Result<String>>,
) -> Result<()> {
    let unreachable =
        |error| Error::Failed(format!("cannot reach {url} ({error}); is its server running?"));
    let response = request.send(body).map_err(unreachable)?;
    let (status, body) = (response.status().as_u16(), response.into_body());
    let streams = status == 200 && body.mime_type() == Some("text/event-stream");
    let reader = BufReader::new(body.into_reader().take(LONGEST_RESPONSE));
    let broke_off = |error| Error::Failed(format!("the answer from {url} broke off ({error})"));

    if !streams {
        let text = std::io::read_to_string(reader).map_err(broke_off)?;
        let _ =
            sender.send(if status == 200 { Ok(text) } else { Err(refusal(url, status, &text)) });
        return Ok(());
    }
    for line in reader.lines() {
        if let Some(event) = line.map_err(broke_off)?.strip_prefix("data:")
            // An empty event keeps the connection alive, and the last one only marks the end.
            && !["", "[DONE]"].contains(&event.trim())
            && sender.send(Ok(event.into())).is_err()
        {
            break;
        }
    }
    Ok(())
}

/// Takes only numbers from the server's explanation, whose words may quote the prompt.
fn refusal(url: &str, status: u16, body: &str) -> Error {
    let error = &serde_json::from_str::<Value>(body).unwrap_or_default()["error"];
    let number = |key: &str| usize::try_from(error[key].as_u64()?).ok();
    if let (Some(tokens), Some(context)) = (number("n_prompt_tokens"), number("n_ctx")) {
        return Error::TooLong { tokens, context };
    }
    match status {
        400 | 422 => {
            Error::Request(format!("{url} refused it with status {status}; see the server's log"))
        }
        401 | 403 => Error::Failed(format!("{url} answered {status}; check the API key")),
        404 if !url.contains("/v1/") => Error::Request("scoring needs llama.cpp's server".into()),
        404 => Error::Failed(format!("{url} answered 404; check the address and the model's name")),
        _ => Error::Failed(format!("{url} answered {status}; see the server's log")),
    }
}
