//! Putting a [`Service`] on the network.

mod http;
mod limiter;
mod quic;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use nearlore_protocol::{Refusal, WireRequest};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::{RwLock, oneshot};
use tokio::time::timeout;

use self::limiter::Limiter;
use crate::metrics::Outcomes;
use crate::{Error, Identity, Result, Service};

/// Connections beyond this are refused, which bounds memory.
const MAX_CONNECTIONS: usize = 10_000;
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

    /// The most QUIC requests a minute from one address, a relay's batches apart, or no limit.
    pub fn rate(self, rate: Option<u32>) -> Self {
        Self { rate, ..self }
    }
}

/// A [`Service`] listening on a thread of its own. Dropping it stops it, once the requests under
/// way have been answered.
pub struct Server {
    bound: Listen,
    stop: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

/// What every connection shares.
struct Shared {
    service: Arc<dyn Service>,
    limiter: Option<Limiter>,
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
        let (limiter, refused) = (listen.rate.map(Limiter::per_minute), Outcomes::default());
        let shared = Arc::new(Shared { service, limiter, refused, running: RwLock::default() });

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
        let run = async move {
            while timeout(PRUNE_INTERVAL, &mut stopped).await.is_err() {
                shared.limiter.iter().for_each(Limiter::prune);
            }
            let _drained = timeout(SHUTDOWN_TIMEOUT, shared.running.write()).await;
            endpoint.close(0u8.into(), b"shutting down");
            let _ = timeout(Duration::from_secs(1), endpoint.wait_idle()).await;
        };
        let thread = std::thread::Builder::new().spawn(move || runtime.block_on(run));
        Ok(Self { bound, stop: Some((stop, thread.map_err(failed(listen.quic))?)) })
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
    /// Reads one request from `stream` and answers it. Only an enrolled relay gets more read than
    /// a device may send. `None` if the stream failed.
    async fn answer(
        &self,
        mut stream: impl AsyncRead + Unpin,
        within_rate: impl FnOnce() -> bool,
    ) -> Option<Vec<u8>> {
        let mut request = Vec::new();
        (&mut stream)
            .take(WireRequest::MAX_BYTES as u64 + 1)
            .read_to_end(&mut request)
            .await
            .ok()?;
        if self.service.trusts(&request) {
            stream
                .take(WireRequest::MAX_BATCH_BYTES as u64)
                .read_to_end(&mut request)
                .await
                .ok()?;
        } else if !within_rate() {
            return Some(self.refused.count(Err(Refusal::RateLimited)));
        } else if request.len() > WireRequest::MAX_BYTES {
            let batch = WireRequest::batch_token(&request).is_some();
            let refusal = if batch { Refusal::NotEnrolled } else { Refusal::TooLarge };
            return Some(self.refused.count(Err(refusal)));
        }
        let service = self.service.clone();
        tokio::task::spawn_blocking(move || service.handle(&request)).await.ok()
    }
}
