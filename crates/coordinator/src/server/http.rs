//! HTTP/1.1 for a reverse proxy and for Prometheus: one request on each connection.

use std::io;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::http::{StatusCode, header::CONTENT_TYPE};
use axum::routing::{get, post};
use axum::serve::Listener;
use futures_util::TryStreamExt;
use hyper::server::conn::http1;
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use nearlore_protocol::WireRequest;
use tokio::io::AsyncReadExt;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use tokio_util::io::StreamReader;

use super::{MAX_CONNECTIONS, REQUEST_TIMEOUT, Shared};
use crate::metrics::Scrape;

const MAX_HEAD_BYTES: usize = 8 << 10;
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// A POST to any path.
pub(super) fn requests(shared: Arc<Shared>) -> Router {
    Router::new().fallback_service(post(async move |body: Body| {
        let mut request = StreamReader::new(body.into_data_stream().map_err(io::Error::other));
        let answer = shared.answer(&mut request, || true, || ()).await;
        // Closing with a refused upload unread would reset the connection, and lose the answer.
        let mut rest = request.take(WireRequest::MAX_BYTES as u64);
        _ = tokio::io::copy(&mut rest, &mut tokio::io::sink()).await;
        answer.ok_or(StatusCode::BAD_REQUEST)
    }))
}

/// `GET /metrics`. It has a listener of its own, so that no proxy exposes it.
pub(super) fn metrics(shared: Arc<Shared>) -> Router {
    let page = move || {
        let refused =
            Scrape::new().counter("turned_away", "Requests refused unread", &shared.refused.0);
        let text = shared.service.metrics() + &refused.text() + "# EOF\n";
        ([(CONTENT_TYPE, OPEN_METRICS)], text)
    };
    let scrape =
        async move || spawn_blocking(page).await.or(Err(StatusCode::INTERNAL_SERVER_ERROR));
    Router::new().route("/metrics", get(scrape))
}

/// `axum::serve` would limit neither the number of connections nor how long each may last.
pub(super) async fn accept(mut listener: TcpListener, router: Router, shared: Arc<Shared>) {
    let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(permit) = room.clone().acquire_owned().await {
        let (stream, _) = Listener::accept(&mut listener).await;
        let connection = http1::Builder::new()
            .keep_alive(false)
            .half_close(true)
            .max_buf_size(MAX_HEAD_BYTES)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone()));
        let shared = shared.clone();
        tokio::spawn(async move {
            let _held = (permit, shared.running.read().await);
            let _ = timeout(REQUEST_TIMEOUT, connection).await;
        });
    }
}
