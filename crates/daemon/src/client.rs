//! Running a request wherever the store is.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use crate::api::{Call, Route, to_json};
use crate::http::Failure;
use crate::{Code, Result, Service, Tokens};

/// How long to wait for another process to let go of a store, or for a daemon to come or go.
const PATIENCE: Duration = Duration::from_secs(15);

/// Runs one user's requests: through the home's daemon while one is up, and in this process if not.
pub struct Client {
    service: Service,
    user: String,
    agent: ureq::Agent,
    start_daemon: Option<Box<dyn Fn() + Send + Sync>>,
}

impl Client {
    /// A client for `user`, with `service` to fall back on.
    pub fn new(service: Service, user: &str) -> Self {
        // The token must never go to a proxy, or wherever a redirect points.
        let agent =
            ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        let agent = agent.timeout_connect(Some(Duration::from_secs(2))).build().new_agent();
        Self { service, user: user.to_owned(), agent, start_daemon: None }
    }

    /// Calls `start` whenever no daemon is up, and waits for one.
    #[must_use]
    pub fn starting_daemon(self, start: impl Fn() + Send + Sync + 'static) -> Self {
        Self { start_daemon: Some(Box::new(start)), ..self }
    }

    /// Carries out a request.
    pub fn call<C: Call>(&self, call: &C) -> Result<C::Reply> {
        let route = Route::named(C::NAME).expect("every call has a route");
        serde_json::from_str(&self.answer(route, &to_json(call))?).map_err(|_| foreign())
    }

    pub(crate) fn answer(&self, route: &Route, request: &str) -> Result<String> {
        let started = Instant::now();
        self.wait_for_daemon();
        loop {
            let result = match self.service.home.daemon() {
                Some(address) => self.post(address, route, request),
                None => {
                    let reply = self.service.answer(&self.user, route, request.as_bytes());
                    // A daemon or another command may be waiting for the store.
                    self.service.close();
                    reply
                }
            };
            match result {
                Err(error) if error.code == Code::Busy && started.elapsed() < PATIENCE => {
                    std::thread::sleep(Duration::from_millis(20));
                }
                result => return result,
            }
        }
    }

    /// Starts a daemon if this client is to and none is up. If none comes, requests run here.
    pub fn wait_for_daemon(&self) {
        let is_down = || self.service.home.daemon().is_none();
        if let Some(start) = self.start_daemon.as_ref().filter(|_| is_down()) {
            start();
            let started = Instant::now();
            while is_down() && started.elapsed() < PATIENCE / 3 {
                std::thread::sleep(Duration::from_millis(20));
            }
        }
    }

    fn post(&self, address: SocketAddr, route: &Route, request: &str) -> Result<String> {
        let token = Tokens::of(&self.service.home).user(&self.user)?;
        let unreachable = |error: ureq::Error| match error {
            // Nothing was sent, so it is safe to try again: the daemon is just starting or stopping.
            ureq::Error::Io(cause) if cause.kind() == std::io::ErrorKind::ConnectionRefused => {
                Code::Busy.because(format!("the daemon at {address} does not answer; restart it"))
            }
            error => Code::Unreachable.because(format!("lost the daemon at {address}: {error}")),
        };
        let post = self
            .agent
            .post(format!("http://{address}/v1/{}", route.name))
            .query("user", &self.user);
        let post = post
            .header("authorization", format!("Bearer {token}"))
            .content_type("application/json");
        let mut response = post.send(request).map_err(unreachable)?;
        let body = response
            .body_mut()
            .with_config()
            .limit(u64::MAX)
            .read_to_string()
            .map_err(unreachable)?;
        if response.status().is_success() {
            return Ok(body);
        }
        Err(serde_json::from_str::<Failure>(&body)
            .map_or_else(|_| foreign(), |failure| failure.error))
    }
}

fn foreign() -> crate::Error {
    Code::Unreachable
        .because("the daemon's answer cannot be read; if it is another version, restart it")
}
