//! One request and one response on each stream.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use nearlore_protocol::WireRequest;
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{Endpoint, EndpointConfig, Incoming, ServerConfig, TokioRuntime, TransportConfig};
use tokio::time::timeout;

use super::{MAX_CONNECTIONS, REQUEST_TIMEOUT, Shared};
use crate::{Error, Identity, Result};

/// With this many connections, a new peer must first show that its address is its own.
const BUSY_CONNECTIONS: usize = 1000;
/// How long a connection is kept with no request on it.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
/// How much a peer can send ahead of what has been read, until its token has been checked.
const NARROW_WINDOW: u32 = 4 * WireRequest::HEAD_BYTES as u32;

/// Must be called within a runtime.
pub(super) fn bind(identity: &Identity, address: SocketAddr) -> Result<Endpoint> {
    let config = config(identity)?;
    let listen = |socket| {
        Endpoint::new(EndpointConfig::default(), Some(config), socket, Arc::new(TokioRuntime))
    };
    UdpSocket::bind(address).and_then(listen).map_err(|cause| Error::Listen { address, cause })
}

pub(super) fn config(identity: &Identity) -> Result<ServerConfig> {
    let tls = QuicServerConfig::try_from(identity.tls()?).expect("ring has QUIC's cipher suite");
    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(2u8.into())
        .max_concurrent_uni_streams(0u8.into())
        .receive_window(NARROW_WINDOW.into())
        .datagram_receive_buffer_size(None);
    let mut config = ServerConfig::with_crypto(Arc::new(tls));
    config.transport_config(Arc::new(transport));
    Ok(config)
}

pub(super) async fn accept(endpoint: Endpoint, shared: Arc<Shared>) {
    while let Some(incoming) = endpoint.accept().await {
        let open = endpoint.open_connections();
        let address = incoming.remote_address().ip();
        let is_flooding = shared.limiter.as_ref().is_some_and(|it| it.is_flooding(address));
        if open >= MAX_CONNECTIONS || is_flooding {
            incoming.refuse();
        } else if open >= BUSY_CONNECTIONS && !incoming.remote_address_validated() {
            let _ = incoming.retry();
        } else {
            tokio::spawn(serve(incoming, shared.clone()));
        }
    }
}

/// Answers one peer. Any failure just ends the connection, and the peer will try again.
async fn serve(incoming: Incoming, shared: Arc<Shared>) -> Option<()> {
    let connection = incoming.await.ok()?;
    // Only after the handshake, so that nobody can use up the allowance of another's address.
    let within_rate =
        || shared.limiter.as_ref().is_none_or(|it| it.admit(connection.remote_address().ip()));
    loop {
        let (mut send, receive) = timeout(IDLE_TIMEOUT, connection.accept_bi()).await.ok()?.ok()?;
        let _running = shared.running.read().await;
        let exchange = async {
            let widen = || connection.set_receive_window((WireRequest::MAX_BYTES as u32).into());
            let answer = shared.answer(receive, within_rate, widen).await?;
            connection.set_receive_window(NARROW_WINDOW.into());
            send.write_all(&answer).await.ok()?;
            send.finish().ok()?;
            // Until the peer has the answer, closing would lose it.
            send.stopped().await.ok()
        };
        timeout(REQUEST_TIMEOUT, exchange).await.ok()??;
    }
}
