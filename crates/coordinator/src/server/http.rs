//! The least HTTP/1.1 that a reverse proxy and Prometheus need: one request on each connection.

use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::{MAX_CONNECTIONS, PATIENCE, Shared};

const MAX_HEAD_BYTES: usize = 8 << 10;
const TEXT: &str = "text/plain; version=0.0.4";

/// What a listener is for. Metrics have one of their own, so that no proxy exposes them.
#[derive(Clone, Copy)]
pub(super) enum Route {
    /// A POST to any path.
    Requests,
    /// `GET /metrics`.
    Metrics,
}

struct Head {
    method: String,
    path: String,
    length: Option<u64>,
    /// What was read of the body along with the head.
    body: Vec<u8>,
}

pub(super) async fn accept(listener: TcpListener, route: Route, shared: Arc<Shared>) {
    let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(permit) = room.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of file descriptors, most likely.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let shared = shared.clone();
        tokio::spawn(async move {
            let _ = timeout(PATIENCE, serve(stream, route, &shared)).await;
            drop(permit);
        });
    }
}

async fn serve(mut stream: TcpStream, route: Route, shared: &Shared) -> Option<()> {
    let head = read_head(&mut stream).await;
    let _running = shared.running.read().await;
    let refusal = |status, why: &str| (status, TEXT, format!("{why}\n").into_bytes());
    let (status, kind, body) = match (route, head) {
        (_, None) => refusal("400 Bad Request", "this is not HTTP/1.1, or its head is too long"),
        (Route::Metrics, Some(head)) if head.method == "GET" && head.path == "/metrics" => {
            let service = shared.service.clone();
            let metrics = tokio::task::spawn_blocking(move || service.metrics()).await.ok()?;
            let refused = shared.refused.metric("turned_away_total", "Requests refused unread.");
            ("200 OK", TEXT, (metrics + &refused).into_bytes())
        }
        (Route::Metrics, _) => refusal("404 Not Found", "only GET /metrics is served here"),
        (Route::Requests, Some(head)) => match (head.method.as_str(), head.length) {
            ("POST", Some(length)) => {
                let request = head.body.as_slice().chain(&mut stream).take(length);
                ("200 OK", "application/octet-stream", shared.answer(request, || true).await?)
            }
            ("POST", None) => refusal("411 Length Required", "a request needs a Content-Length"),
            _ => refusal("405 Method Not Allowed", "requests are POSTed"),
        },
    };
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    stream.write_all(&[head.as_bytes(), &body].concat()).await.ok()?;
    stream.shutdown().await.ok()
}

async fn read_head(stream: &mut TcpStream) -> Option<Head> {
    let mut bytes = Vec::with_capacity(MAX_HEAD_BYTES);
    while bytes.len() < MAX_HEAD_BYTES && stream.read_buf(&mut bytes).await.ok()? > 0 {
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        if let httparse::Status::Complete(end) = request.parse(&bytes).ok()? {
            let mut headers = request.headers.iter();
            let length = headers.find(|header| header.name.eq_ignore_ascii_case("content-length"));
            return Some(Head {
                method: request.method?.to_owned(),
                path: request.path?.to_owned(),
                length: length.and_then(|header| str::from_utf8(header.value).ok()?.parse().ok()),
                body: bytes[end..].to_vec(),
            });
        }
    }
    None
}
