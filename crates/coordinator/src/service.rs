use nearlore_protocol::{Refusal, Token, Transport, TransportError};

use crate::Result;

/// A coordinator or a relay, as a [`Server`](crate::Server) or the host's own web server sees it.
pub trait Service: Send + Sync {
    /// Answers one encoded request. Whatever the bytes are, the answer is a well-formed response.
    fn handle(&self, request: &[u8]) -> Vec<u8>;

    /// Whether it takes requests from this sender, so that a large one is worth reading. It must
    /// not block.
    fn admit(&self, sender: &Token) -> Result<(), Refusal>;

    /// Reads the list of revoked tokens again. If it cannot be read, the old list stays.
    fn reload(&self) -> Result<()>;

    /// Its state and counters in Prometheus's text format. They are exact, so keep them private.
    fn metrics(&self) -> String;
}

/// The transport to a service in the same process: the same bytes, with no socket.
impl Transport for &dyn Service {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
        Ok(self.handle(request))
    }
}
