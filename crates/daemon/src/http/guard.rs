//! Keeping out other sites, and other users.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use nearlore_api::{Code, Result};
use serde::Deserialize;

use super::Rejection;
use crate::daemon::{Daemon, User};

/// The page may load nothing from elsewhere, run no inline script, turn no text into markup, and
/// sit in no frame.
const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

/// The names by which the daemon may be addressed.
#[derive(Clone)]
pub(super) struct Hosts(Arc<[String]>);

impl Hosts {
    pub fn new(address: SocketAddr, allowed: &[String]) -> Self {
        let own = if address.is_ipv4() {
            address.ip().to_string()
        } else {
            format!("[{}]", address.ip())
        };
        let usual = ["localhost", "127.0.0.1", "[::1]", &own].map(str::to_owned);
        Self(allowed.iter().cloned().chain(usual).collect())
    }
}

/// A web page can make a browser call loopback, under the page's own host name too. So the host
/// must be one of ours, and the origin, if there is one, that very host.
pub(super) async fn check_site(
    State(hosts): State<Hosts>,
    request: Request,
    next: Next,
) -> Response {
    let [host, origin] = [header::HOST, header::ORIGIN].map(|name| {
        request.headers().get(name).map(|value| value.to_str().unwrap_or_default().to_owned())
    });
    let host = host.unwrap_or_default();
    let is_ours = |authority: Authority| {
        hosts.0.iter().any(|name| name.eq_ignore_ascii_case(authority.host()))
    };
    let is_same = |origin: String| {
        origin.split_once("://").is_some_and(|(_, from)| from.eq_ignore_ascii_case(&host))
    };
    let refuse = |why| Rejection(Code::Forbidden.because(why)).into_response();
    let mut response = if !host.parse().is_ok_and(is_ours) {
        refuse("the daemon does not answer to this host name; see allowed_hosts")
    } else if !origin.is_none_or(is_same) {
        refuse("requests from other sites are refused")
    } else {
        next.run(request).await
    };
    response
        .headers_mut()
        .extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// The user that the request names, if its token reaches them.
pub(super) fn user(daemon: &Daemon, request: &Request) -> Result<User> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Parameters {
        user: Option<String>,
    }
    let parameters = Query::<Parameters>::try_from_uri(request.uri());
    let user = parameters.map(|Query(given)| given.user.unwrap_or_else(|| "default".to_owned()));
    daemon.tokens.admit(token(request), user.as_deref().ok())?;
    user.map(User)
        .map_err(|_| Code::InvalidInput.because("the only query parameter is `user`, once"))
}

pub(super) fn token(request: &Request) -> Option<&str> {
    let (scheme, token) =
        request.headers().get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}
