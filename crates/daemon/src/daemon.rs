//! What every request to a running daemon reaches, whether it came over HTTP or MCP.

use std::time::Instant;

use nearlore_api::{Code, Description, Operation, RecordMessages, Result};

use crate::metrics::Metrics;
use crate::upkeep::Upkeep;
use crate::{Service, Tokens};

pub(crate) struct Daemon {
    pub service: Service,
    pub tokens: Tokens,
    pub upkeep: Upkeep,
    pub metrics: Metrics,
}

/// The user whom a request has been admitted to.
#[derive(Clone)]
pub(crate) struct User(pub String);

impl Daemon {
    /// Answers a request, and has maintenance follow.
    pub fn answer(&self, user: &str, operation: &Description, request: &[u8]) -> Result<String> {
        let (started, was_open) = (Instant::now(), self.service.is_open(user));
        self.upkeep.note(None);
        let result = self.service.answer(user, operation, request);
        if !operation.reads {
            self.service.changes.note(user);
        }
        if operation.name == RecordMessages::NAME && result.is_ok() {
            self.upkeep.postpone(user);
        }
        // A store that has just been opened may have changed while no daemon ran.
        let changed = operation.changes || !was_open;
        self.upkeep.note((changed && result.is_ok()).then_some(user));
        let status = result.as_ref().map_or_else(|error| http_status(error.code), |_| 200);
        self.metrics.count(operation.name, status, started.elapsed());
        result
    }
}

/// Runs a call into the library, which blocks, off the server's own threads.
pub(crate) async fn blocking(
    work: impl FnOnce() -> Result<String> + Send + 'static,
) -> Result<String> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|_| {
        Code::Internal.because("the request failed because of a bug in nearlore; please report it")
    })?
}

pub(crate) fn http_status(code: Code) -> u16 {
    match code {
        Code::InvalidInput | Code::BadFile | Code::NotAHistory => 400,
        Code::Unauthorized => 401,
        Code::Forbidden => 403,
        Code::NotFound => 404,
        Code::WrongMethod => 405,
        Code::Paused | Code::NoCatalog | Code::SharingOff | Code::NotAllowed => 409,
        Code::StalePreview => 409,
        Code::TooLarge => 413,
        Code::Unreachable | Code::Refused => 502,
        Code::Busy | Code::Closed => 503,
        _ => 500,
    }
}
