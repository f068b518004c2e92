use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use nearlore_protocol::Request;
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{Endpoint, EndpointConfig, Incoming, ServerConfig, TokioRuntime, TransportConfig};
use tokio::time::timeout;

use crate::{Coordinator, Error, Identity, Result};

/// Connections beyond this are refused, which bounds memory.
const MAX_CONNECTIONS: usize = 10_000;
/// A sync takes three requests and a few seconds. These leave room for retries and slow links.
const MAX_REQUESTS: usize = 16;
const MAX_LIFETIME: Duration = Duration::from_secs(300);

/// A [`Coordinator`] listening for QUIC on a thread of its own. Dropping it stops it.
pub struct Server {
    endpoint: Endpoint,
    address: SocketAddr,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    /// Starts listening. With port 0, the system picks one; see [`Self::address`].
    pub fn start(
        coordinator: Arc<Coordinator>,
        identity: &Identity,
        address: SocketAddr,
    ) -> Result<Self> {
        let tls =
            QuicServerConfig::try_from(identity.tls()?).expect("ring has QUIC's cipher suite");
        let mut transport = TransportConfig::default();
        transport.max_concurrent_bidi_streams(2u8.into()).max_concurrent_uni_streams(0u8.into());
        transport
            .receive_window((4 * Request::MAX_BYTES as u32).into())
            .datagram_receive_buffer_size(None);
        let mut config = ServerConfig::with_crypto(Arc::new(tls));
        config.transport_config(Arc::new(transport));

        let listen = || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .max_blocking_threads(8)
                .enable_all()
                .build()?;
            let socket = UdpSocket::bind(address)?;
            let endpoint = runtime.block_on(async {
                Endpoint::new(
                    EndpointConfig::default(),
                    Some(config),
                    socket,
                    Arc::new(TokioRuntime),
                )
            })?;
            let (accepting, address) = (endpoint.clone(), endpoint.local_addr()?);
            let thread = std::thread::Builder::new()
                .spawn(move || runtime.block_on(accept(accepting, coordinator)))?;
            Ok(Self { endpoint, address, thread: Some(thread) })
        };
        listen().map_err(|cause| Error::Listen { address, cause })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.endpoint.close(0u8.into(), b"shutting down");
        if let Some(thread) = self.thread.take() {
            // A panic on that thread has already been reported there.
            let _ = thread.join();
        }
    }
}

async fn accept(endpoint: Endpoint, coordinator: Arc<Coordinator>) {
    while let Some(incoming) = endpoint.accept().await {
        if endpoint.open_connections() < MAX_CONNECTIONS {
            tokio::spawn(timeout(MAX_LIFETIME, serve(incoming, coordinator.clone())));
        } else {
            incoming.refuse();
        }
    }
    let _ = timeout(Duration::from_secs(1), endpoint.wait_idle()).await;
}

/// Answers one device. Any failure just ends the connection, and the device will try again.
async fn serve(incoming: Incoming, coordinator: Arc<Coordinator>) -> Option<()> {
    let connection = incoming.await.ok()?;
    for _ in 0..MAX_REQUESTS {
        let (mut send, mut receive) = connection.accept_bi().await.ok()?;
        let request = receive.read_to_end(Request::MAX_BYTES).await.ok()?;
        let coordinator = coordinator.clone();
        let response =
            tokio::task::spawn_blocking(move || coordinator.handle(&request)).await.ok()?;
        send.write_all(&response).await.ok()?;
        send.finish().ok()?;
    }
    connection.closed().await;
    Some(())
}
