//! Putting a [`Service`] on the network.

mod http;
mod limiter;
mod quic;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use nearlore_protocol::{Refusal, Role, WireRequest};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::{RwLock, Semaphore, oneshot};
use tokio::time::timeout;

use self::limiter::{Limiter, Uploading};
use crate::metrics::Outcomes;
use crate::{Error, Identity, Result, Service};

/// Connections beyond this are refused, which bounds memory.
const MAX_CONNECTIONS: usize = 10_000;
/// Large uploads beyond this wait to be read, which bounds their memory at 1 GB.
const MAX_UPLOADS: usize = 512;
/// How long a request may take to arrive, and its answer to leave.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(120);
/// How long stopping waits for the requests under way.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);
/// How often the rate limiter forgets addresses.
const PRUNE_INTERVAL: Duration = Duration::from_secs(60);
/// Requests wait for the disk together, so there are more threads than cores.
const BLOCKING_THREADS: usize = 64;

/// Where and how a [`Server`] listens.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Listen {
    quic: SocketAddr,
    http: Option<SocketAddr>,
    metrics: Option<SocketAddr>,
    rate: Option<u32>,
}

impl Listen {
    /// The default of [`Self::rate`]. A sync takes three requests, and many phones share an address.
    pub const DEFAULT_RATE: u32 = 600;

    /// QUIC on this UDP address. With port 0, the system picks one.
    pub fn on(quic: SocketAddr) -> Self {
        Self { quic, http: None, metrics: None, rate: Some(Self::DEFAULT_RATE) }
    }

    /// Also takes each request as a plain HTTP POST, for the host's own HTTPS proxy to pass on.
    /// Encrypting and rate-limiting that traffic is the proxy's job.
    pub fn http(self, http: Option<SocketAddr>) -> Self {
        Self { http, ..self }
    }

    /// Also serves [`Service::metrics`] at `/metrics`, to anyone who can reach this address.
    pub fn metrics(self, metrics: Option<SocketAddr>) -> Self {
        Self { metrics, ..self }
    }

    /// The most QUIC requests a minute from one address, a relay's apart, or no limit.
    pub fn rate(self, rate: Option<u32>) -> Self {
        Self { rate, ..self }
    }
}

/// A [`Service`] listening on a thread of its own. Dropping it stops it, once the requests under
/// way have been answered.
pub struct Server {
    bound: Listen,
    endpoint: quinn::Endpoint,
    /// Kept so that it is dropped outside the runtime, since dropping it may block.
    _service: Arc<dyn Service>,
    stop: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

/// What every connection shares.
struct Shared {
    service: Arc<dyn Service>,
    limiter: Option<Limiter>,
    uploading: Uploading,
    room: Semaphore,
    /// Refusals that the service never sees.
    refused: Outcomes,
    /// Read-locked by each request under way, so that stopping can wait for them.
    running: RwLock<()>,
}

impl Server {
    /// Starts listening.
    pub fn start(service: Arc<dyn Service>, identity: &Identity, listen: Listen) -> Result<Self> {
        let failed = |address| move |cause| Error::Listen { address, cause };
        let runtime = tokio::runtime::Builder::new_current_thread()
            .max_blocking_threads(BLOCKING_THREADS)
            .enable_all()
            .build()
            .map_err(failed(listen.quic))?;
        let shared = Arc::new(Shared {
            service: service.clone(),
            limiter: listen.rate.map(Limiter::per_minute),
            uploading: Uploading::default(),
            room: Semaphore::new(MAX_UPLOADS),
            refused: Outcomes::default(),
            running: RwLock::default(),
        });

        let context = runtime.enter();
        let endpoint = quic::bind(identity, listen.quic)?;
        tokio::spawn(quic::accept(endpoint.clone(), shared.clone()));
        let serve = |address: Option<SocketAddr>, router| {
            let Some(address) = address else { return Ok(None) };
            let bind = || {
                let listener = TcpListener::bind(address)?;
                listener.set_nonblocking(true)?;
                let bound = listener.local_addr()?;
                let listener = tokio::net::TcpListener::from_std(listener)?;
                tokio::spawn(http::accept(listener, router, shared.clone()));
                Ok(Some(bound))
            };
            bind().map_err(failed(address))
        };
        let bound = Listen {
            quic: endpoint.local_addr().map_err(failed(listen.quic))?,
            http: serve(listen.http, http::requests(shared.clone()))?,
            metrics: serve(listen.metrics, http::metrics(shared.clone()))?,
            ..listen
        };
        drop(context);

        let (stop, mut stopped) = oneshot::channel();
        let closing = endpoint.clone();
        let run = async move {
            while timeout(PRUNE_INTERVAL, &mut stopped).await.is_err() {
                shared.limiter.iter().for_each(Limiter::prune);
            }
            let _drained = timeout(SHUTDOWN_TIMEOUT, shared.running.write()).await;
            closing.close(0u8.into(), b"shutting down");
            let _ = timeout(Duration::from_secs(1), closing.wait_idle()).await;
        };
        let thread = std::thread::Builder::new().spawn(move || runtime.block_on(run));
        let stop = Some((stop, thread.map_err(failed(listen.quic))?));
        Ok(Self { bound, endpoint, _service: service, stop })
    }

    /// Shows another certificate to new connections. If it cannot be used, the old one stays.
    pub fn set_identity(&self, identity: &Identity) -> Result<()> {
        quic::config(identity).map(|config| self.endpoint.set_server_config(Some(config)))
    }

    /// Where it listens for QUIC.
    pub fn address(&self) -> SocketAddr {
        self.bound.quic
    }

    /// Where it listens for HTTP, if it does.
    pub fn http_address(&self) -> Option<SocketAddr> {
        self.bound.http
    }

    /// Where it serves its metrics, if it does.
    pub fn metrics_address(&self) -> Option<SocketAddr> {
        self.bound.metrics
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.stop.take() {
            drop(stop);
            // A panic on that thread has already been reported there.
            let _ = thread.join();
        }
    }
}

impl Shared {
    /// Reads one request from `stream` and answers it. Only an enrolled sender gets more than its
    /// head read, and `widen` is called before that. `None` if the stream failed.
    async fn answer(
        &self,
        mut stream: impl AsyncRead + Unpin,
        within_rate: impl FnOnce() -> bool,
        widen: impl FnOnce(),
    ) -> Option<Vec<u8>> {
        let refuse = |refusal| Some(self.refused.count(Err(refusal)));
        let mut request = Vec::new();
        let head = WireRequest::HEAD_BYTES as u64 + 1;
        (&mut stream).take(head).read_to_end(&mut request).await.ok()?;
        let sender = WireRequest::sender(&request);
        let is_relay = sender
            .is_some_and(|token| token.role == Role::Relay && self.service.admit(&token).is_ok());
        if !is_relay && !within_rate() {
            return refuse(Refusal::RateLimited);
        }
        let mut _room = None;
        if request.len() > WireRequest::HEAD_BYTES {
            let Some(token) = sender else { return refuse(Refusal::TooLarge) };
            if !is_relay {
                if let Err(refusal) = self.service.admit(&token) {
                    return refuse(refusal);
                }
                let Some(turn) = self.uploading.enter(token.id) else {
                    return refuse(Refusal::Unavailable);
                };
                _room = Some((turn, self.room.acquire().await.ok()?));
            }
            widen();
            let rest = WireRequest::MAX_BYTES as u64 + 1 - head;
            stream.take(rest).read_to_end(&mut request).await.ok()?;
        }
        let service = self.service.clone();
        tokio::task::spawn_blocking(move || service.handle(&request)).await.ok()
    }
}
