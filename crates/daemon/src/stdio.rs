//! MCP's transport over standard input and output.
//!
//! rmcp's own drops a line that it cannot parse, such as one with a lone surrogate, and the host
//! then waits for ever. This one answers with an error under the request's id.

use std::io::{BufRead, Read};

use nearlore_api::REQUEST_LIMIT;
use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use tokio::io::{Empty, Stdout};
use tokio::sync::mpsc;

/// How much of a line that is over the limit is read, to find its id.
const MAX_LINE_BYTES: u64 = 64 << 20;

/// A message, or the reply that refuses it.
type Incoming = Result<ClientJsonRpcMessage, Box<ServerJsonRpcMessage>>;

pub(crate) struct Stdio {
    input: mpsc::Receiver<Incoming>,
    output: AsyncRwTransport<RoleServer, Empty, Stdout>,
}

/// What can be learned of any JSON object. serde_json passes over the other fields at any depth,
/// and without checking their escapes.
#[derive(Deserialize)]
struct Envelope {
    id: Option<RequestId>,
}

impl Stdio {
    pub fn open() -> Self {
        let (sender, input) = mpsc::channel(1);
        std::thread::spawn(move || {
            let mut messages = std::iter::from_fn(read_line).filter_map(|line| parse(&line));
            messages.try_for_each(|message| sender.blocking_send(message).ok())
        });
        Self { input, output: AsyncRwTransport::new(tokio::io::empty(), tokio::io::stdout()) }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = std::io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = std::io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.input.recv().await? {
                Ok(message) => return Some(message),
                // On a task of its own, because rmcp may drop this future at any await.
                Err(refusal) => drop(tokio::spawn(self.output.send(*refusal))),
            }
        }
    }

    async fn close(&mut self) -> std::io::Result<()> {
        self.output.close().await
    }
}

fn read_line() -> Option<Vec<u8>> {
    let (mut input, mut line) = (std::io::stdin().lock(), Vec::new());
    input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok()?;
    if *line.last()? != b'\n' {
        input.skip_until(b'\n').ok()?;
    }
    Some(line)
}

/// `None` for a blank line, and for an unreadable notification, which must get no reply.
fn parse(line: &[u8]) -> Option<Incoming> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    let error = match line.len() {
        0 => return None,
        1..=REQUEST_LIMIT => match serde_json::from_slice(line) {
            Ok(message) => return Some(Ok(message)),
            Err(error) if error.is_data() => ErrorData::invalid_request(error.to_string(), None),
            Err(error) => ErrorData::parse_error(error.to_string(), None),
        },
        _ => ErrorData::invalid_request("the request is over its limit of 1 MiB", None),
    };
    let id = match serde_json::from_slice(line) {
        Ok(Envelope { id }) => Some(id?),
        Err(_) => None,
    };
    Some(Err(ServerJsonRpcMessage::error(error, id).into()))
}
