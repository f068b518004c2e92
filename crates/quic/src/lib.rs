//! The QUIC transport from a nearlore device to its coordinator or relay.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use nearlore_protocol::{ALPN, Transport, TransportError, WireResponse};
use quinn::crypto::rustls::QuicClientConfig;
use quinn::{ClientConfig, Connection, ConnectionError, Endpoint};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use tokio::runtime::Runtime;
use tokio::task::JoinSet;
use tokio::time::timeout;

/// The longest wait for a whole response. Silence ends the wait much sooner.
const EXCHANGE_TIMEOUT: Duration = Duration::from_secs(120);

/// A connection to one server, whose certificate is always verified.
///
/// It connects at first use, runs only on the calling thread, and closes when dropped. Make one
/// for each sync: a socket does not survive a phone's sleep.
pub struct QuicTransport {
    host: String,
    port: u16,
    config: ClientConfig,
    idle_timeout: Duration,
    link: Option<Link>,
}

struct Link {
    connection: Connection,
    runtime: Runtime,
}

impl QuicTransport {
    /// `address` is `host:port`. The coordinator must show a certificate for that host which is
    /// one of the PEM `certificates`, or is signed by one. Nothing else is trusted.
    pub fn new(address: &str, certificates: &str) -> Result<Self, TransportError> {
        let parts = address
            .rsplit_once(':')
            .and_then(|(host, port)| Some((host.trim_matches(['[', ']']), port.parse().ok()?)));
        let (host, port) = parts.ok_or_else(|| unreachable("its address must be host:port"))?;
        let mut roots = rustls::RootCertStore::empty();
        roots.add_parsable_certificates(
            CertificateDer::pem_slice_iter(certificates.as_bytes()).flatten(),
        );
        if roots.is_empty() {
            return Err(TransportError::Untrusted("no PEM certificate was given".to_owned()));
        }
        // Named explicitly: if a host brings a second provider, rustls has no default.
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but is small and cross-compiles simply"
        )]
        let mut provider = rustls::crypto::ring::default_provider();
        // Offered P-384, a server insists on it, which is then most of the cost of an upload.
        provider.kx_groups.retain(|group| group.name() == rustls::NamedGroup::X25519);
        let mut tls = rustls::ClientConfig::builder_with_provider(Arc::new(provider))
            .with_protocol_versions(&[&rustls::version::TLS13])
            .expect("ring supports TLS 1.3")
            .with_root_certificates(roots)
            .with_no_client_auth();
        tls.alpn_protocols = vec![ALPN.to_vec()];
        // A resumed session would link one epoch's upload to the last.
        tls.resumption = rustls::client::Resumption::disabled();
        let mut config = ClientConfig::new(Arc::new(
            QuicClientConfig::try_from(tls).expect("ring has QUIC's cipher suite"),
        ));
        // So would a token that the server gave out to vouch for this address next time.
        config.token_store(Arc::new(quinn::NoneTokenStore));
        Ok(Self {
            host: host.to_owned(),
            port,
            config,
            idle_timeout: Duration::from_secs(8),
            link: None,
        })
    }

    /// How long the coordinator may stay silent before an exchange fails. Default: 8 seconds.
    #[must_use]
    pub fn idle_timeout(mut self, idle_timeout: Duration) -> Self {
        self.idle_timeout = idle_timeout;
        self
    }

    fn connect(&self) -> Result<Link, TransportError> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(unreachable)?;
        let addresses = (self.host.as_str(), self.port)
            .to_socket_addrs()
            .map_err(|_| unreachable("its host name is not known"))?;
        let mut transport = quinn::TransportConfig::default();
        transport.max_idle_timeout(self.idle_timeout.try_into().ok());
        // A busy server may take longer than that to verify an upload, but still answers these.
        transport.keep_alive_interval(Some(self.idle_timeout / 4));
        transport.max_concurrent_bidi_streams(0u8.into()).max_concurrent_uni_streams(0u8.into());
        let mut config = self.config.clone();
        config.transport_config(Arc::new(transport));

        // A name often has an IPv6 and an IPv4 address, of which one answers: try all at once.
        let connection = runtime.block_on(async {
            let mut attempts: JoinSet<_> = addresses
                .map(|address| dial(config.clone(), address, self.host.clone(), self.idle_timeout))
                .collect();
            let mut failure = unreachable("its host name has no address");
            while let Some(Ok(attempt)) = attempts.join_next().await {
                match attempt {
                    Err(error @ TransportError::Unreachable(_)) => failure = error,
                    settled => return settled,
                }
            }
            Err(failure)
        })?;
        Ok(Link { connection, runtime })
    }
}

impl Transport for QuicTransport {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
        // A link that has failed is dropped, so the next exchange starts afresh.
        let link = self.link.take().map_or_else(|| self.connect(), Ok)?;
        let exchange = async {
            let (mut send, mut receive) = link.connection.open_bi().await.map_err(describe)?;
            // A server that stops reading still says why, and any other failure shows in reading.
            if send.write_all(request).await.is_ok() {
                let _ = send.finish();
            }
            receive.read_to_end(WireResponse::MAX_BYTES).await.map_err(unreachable)
        };
        let response = link.runtime.block_on(async { timeout(EXCHANGE_TIMEOUT, exchange).await });
        let response = response.map_err(|_| unreachable("its answer took too long"))??;
        self.link = Some(link);
        Ok(response)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.connection.close(0u8.into(), &[]);
        // One turn of the runtime sends the goodbye, so the coordinator need not wait for a timeout.
        self.runtime.block_on(tokio::task::yield_now());
    }
}

async fn dial(
    config: ClientConfig,
    address: SocketAddr,
    host: String,
    idle_timeout: Duration,
) -> Result<Connection, TransportError> {
    let local = if address.is_ipv4() {
        (Ipv4Addr::UNSPECIFIED, 0).into()
    } else {
        (Ipv6Addr::UNSPECIFIED, 0).into()
    };
    let connecting = Endpoint::client(local)
        .map_err(unreachable)?
        .connect_with(config, address, &host)
        .map_err(unreachable)?;
    timeout(idle_timeout, connecting)
        .await
        .unwrap_or(Err(ConnectionError::TimedOut))
        .map_err(describe)
}

fn describe(error: ConnectionError) -> TransportError {
    match error {
        // QUIC reports TLS alerts as codes from 0x100. One raised on our side is about the certificate.
        ConnectionError::TransportError(error) if u64::from(error.code) >> 8 == 1 => {
            TransportError::Untrusted(error.reason)
        }
        ConnectionError::TimedOut => unreachable("it did not answer"),
        other => unreachable(other),
    }
}

fn unreachable(cause: impl ToString) -> TransportError {
    TransportError::Unreachable(cause.to_string())
}
