//! The routes: the API, MCP, the inspector page, health and metrics.

mod arena;
mod guard;
mod metrics;
mod openapi;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::guard::User;
pub(crate) use self::metrics::Metrics;
use crate::api::{ROUTES, Route, to_json};
use crate::server::Daemon;
use crate::{Code, Error, Result, mcp};

/// The inspector page, which holds no data until it is given a token.
const FILES: [(&str, &str, &str); 4] = [
    ("/", "text/html; charset=utf-8", include_str!("../../inspector/index.html")),
    ("/inspector.css", "text/css; charset=utf-8", include_str!("../../inspector/inspector.css")),
    (
        "/inspector.js",
        "text/javascript; charset=utf-8",
        include_str!("../../inspector/inspector.js"),
    ),
    ("/icon.svg", "image/svg+xml", include_str!("../../inspector/icon.svg")),
];

/// The body of every reply whose status is not 200.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Failure {
    pub error: Error,
}

pub(crate) fn router(daemon: Arc<Daemon>, address: SocketAddr) -> Router {
    let mut router =
        if daemon.service.config.memory_arena { arena::routes() } else { Router::new() };
    for (path, kind, text) in FILES {
        router =
            router.route(path, get(move || async move { ([(header::CONTENT_TYPE, kind)], text) }));
    }
    for route in ROUTES {
        let handler = move |State(daemon), request| call(daemon, route, request);
        router = router.route(&format!("/v1/{}", route.name), post(handler));
    }
    let tools = mcp::over_http(daemon.clone());
    let tools = move |State(daemon): State<Arc<Daemon>>, mut request: Request| async move {
        let user = guard::user(&daemon, &request)?;
        request.extensions_mut().insert(user);
        Ok::<_, Error>(tools.handle(request).await)
    };
    let health =
        serde_json::json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")}).to_string();
    let hosts = guard::Hosts::new(address, &daemon.service.config.allowed_hosts);
    router
        .route("/mcp", any(tools))
        .route("/v1/health", get(|| async { json(health) }))
        .route("/v1/metrics", get(metrics))
        .route("/v1/openapi.json", get(|| async { json(openapi::document().to_string()) }))
        .fallback(async || {
            Code::NotFound.because("there is no such route; /v1/openapi.json lists them")
        })
        .method_not_allowed_fallback(async || {
            Code::WrongMethod.because("this route takes another method")
        })
        .layer(axum::middleware::from_fn_with_state(hosts, guard::check_site))
        .with_state(daemon)
}

async fn call(daemon: Arc<Daemon>, route: &'static Route, request: Request) -> Result<Response> {
    let User(user) = guard::user(&daemon, &request)?;
    let too_large = || {
        Code::TooLarge
            .because(format!("the request is over its limit of {} MiB", route.limit >> 20))
    };
    let declared = request.headers().get(header::CONTENT_LENGTH);
    if declared.and_then(|length| length.to_str().ok()?.parse().ok()) > Some(route.limit as u64) {
        return Err(too_large());
    }
    let body = to_bytes(request.into_body(), route.limit).await.map_err(|_| too_large())?;
    blocking(move || daemon.answer(&user, route, &body)).await.map(json)
}

/// Runs a call into the library, which blocks, off the server's own threads.
pub(crate) async fn blocking(
    work: impl FnOnce() -> Result<String> + Send + 'static,
) -> Result<String> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|_| {
        Code::Internal.because("the request met a fault in nearlore; please report it")
    })?
}

async fn metrics(State(daemon): State<Arc<Daemon>>, request: Request) -> Result<Response> {
    daemon.tokens.admit(guard::token(&request), None)?;
    let text = daemon.metrics.render(daemon.service.open_stores());
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text).into_response())
}

fn json(text: String) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], text).into_response()
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status =
            StatusCode::from_u16(self.code.status()).expect("every code has a real status");
        let challenge =
            (self.code == Code::Unauthorized).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (status, challenge, json(to_json(&Failure { error: self }))).into_response()
    }
}
