//! The routes: the API, MCP, the inspector page, changes, health and metrics.

mod arena;
mod guard;
mod inspector;
mod openapi;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use nearlore_api::{self as api, Code, Description, Failure, OPERATIONS};

use crate::daemon::{Daemon, User, blocking, http_status};
use crate::mcp;

/// An error on its way out as a response.
struct Rejection(api::Error);

type Result<T> = std::result::Result<T, Rejection>;

pub(crate) fn router(daemon: Arc<Daemon>, address: SocketAddr) -> Router {
    let mut router =
        if daemon.service.config.memory_arena { arena::routes() } else { Router::new() };
    router = router.merge(inspector::routes());
    for operation in OPERATIONS {
        let handler = move |State(daemon), request| call(daemon, operation, request);
        router = router.route(&format!("/v1/{}", operation.name), post(handler));
    }
    let tools = mcp::over_http(daemon.clone());
    let tools = move |State(daemon): State<Arc<Daemon>>, mut request: Request| async move {
        let user = guard::user(&daemon, &request)?;
        request.extensions_mut().insert(user);
        Result::Ok(tools.handle(request).await)
    };
    let health =
        serde_json::json!({"status": "ok", "version": env!("CARGO_PKG_VERSION")}).to_string();
    let hosts = guard::Hosts::new(address, &daemon.service.config.allowed_hosts);
    router
        .route("/mcp", any(tools))
        .route("/v1/health", get(|| async { json(health) }))
        .route("/v1/changes", get(changes))
        .route("/v1/metrics", get(metrics))
        .route("/v1/release", post(release))
        .route("/v1/openapi.json", get(|| async { json(openapi::document().to_string()) }))
        .fallback(async || {
            Rejection(Code::NotFound.because("there is no such route; /v1/openapi.json lists them"))
        })
        .method_not_allowed_fallback(async || {
            Rejection(Code::WrongMethod.because("this route takes another method"))
        })
        .layer(axum::middleware::from_fn_with_state(hosts, guard::check_site))
        .with_state(daemon)
}

async fn call(
    daemon: Arc<Daemon>,
    operation: &'static Description,
    request: Request,
) -> Result<Response> {
    let User(user) = guard::user(&daemon, &request)?;
    let declared = request.headers().get(header::CONTENT_LENGTH);
    if declared.and_then(|length| length.to_str().ok()?.parse().ok()) > Some(operation.limit as u64)
    {
        return Err(operation.too_large().into());
    }
    let body =
        to_bytes(request.into_body(), operation.limit).await.map_err(|_| operation.too_large())?;
    Ok(json(blocking(move || daemon.answer(&user, operation, &body)).await?))
}

/// Says whether the user's memory may have changed. It opens no store and does not put off
/// maintenance, so a page can ask every second.
async fn changes(State(daemon): State<Arc<Daemon>>, request: Request) -> Result<Response> {
    let User(user) = guard::user(&daemon, &request)?;
    daemon.upkeep.note_watcher();
    let (activity, pack) = (daemon.service.changes.of(&user), daemon.service.pack_stamp());
    let pack = pack.and_then(|(time, _)| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    let revision = format!("{:x}-{:x}", activity.revision, pack.as_millis());
    Ok(json(serde_json::json!({"revision": revision, "importing": activity.importing}).to_string()))
}

async fn metrics(State(daemon): State<Arc<Daemon>>, request: Request) -> Result<Response> {
    daemon.tokens.admit(guard::token(&request), None)?;
    let text = daemon.metrics.render(daemon.service.open_stores());
    Ok((
        [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
        text,
    )
        .into_response())
}

/// Closes every store, so that another process can convert it. Maintenance then takes up its work.
async fn release(State(daemon): State<Arc<Daemon>>, request: Request) -> Result<Response> {
    daemon.tokens.admit(guard::token(&request), None)?;
    let close = move || {
        daemon.service.close();
        Ok("{}".to_owned())
    };
    Ok(json(blocking(close).await?))
}

fn json(text: String) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], text).into_response()
}

impl From<api::Error> for Rejection {
    fn from(error: api::Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        let Self(error) = self;
        let status =
            StatusCode::from_u16(http_status(error.code)).expect("every code has a real status");
        let challenge =
            (error.code == Code::Unauthorized).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (status, challenge, json(api::to_json(&Failure { error }))).into_response()
    }
}
