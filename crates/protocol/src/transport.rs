/// The application protocol that both ends of a QUIC connection must offer. Versions travel in
/// the messages, where a mismatch can get a readable answer.
pub const ALPN: &[u8] = b"nearlore";
/// The largest response, and so the largest snapshot.
pub(crate) const MAX_RESPONSE_BYTES: usize = 32 << 20;

/// Carries a device's encoded requests to a coordinator or a relay. Every byte that leaves goes
/// through here. Where UDP is blocked, implement it with one HTTPS POST for each exchange.
pub trait Transport {
    /// Sends one request and waits, for a bounded time, for its response.
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError>;
}

/// Why an exchange failed. The request may or may not have arrived.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum TransportError {
    #[error(
        "the server cannot be reached ({0}); check its address, that it is running, and that UDP is not blocked"
    )]
    Unreachable(String),
    #[error(
        "the server's certificate is not trusted ({0}); use the certificate and the host name that its operator gave"
    )]
    Untrusted(String),
}
