use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

use nearlore_protocol::{Refusal, Response};

use crate::Result;

/// A coordinator or a relay, as a [`Server`](crate::Server) or the host's own web server sees it.
pub trait Service: Send + Sync {
    /// Answers one encoded request. Whatever the bytes are, the answer is a well-formed response.
    fn handle(&self, request: &[u8]) -> Vec<u8>;

    /// Whether a request that starts like this is an enrolled relay's, and so may be large.
    fn trusts(&self, start: &[u8]) -> bool;

    /// Reads the list of revoked tokens again. If it cannot be read, the old list stays.
    fn reload(&self) -> Result<()>;

    /// Its state and counters in Prometheus's text format. They are exact, so keep them private.
    fn metrics(&self) -> String;
}

/// How many requests were answered, and how many were refused for each cause.
#[derive(Default)]
pub(crate) struct Outcomes(Mutex<HashMap<Option<Refusal>, u64>>);

impl Outcomes {
    /// Counts an answer, and gives its bytes.
    pub fn note(&self, answer: Result<Vec<u8>, Refusal>) -> Vec<u8> {
        let refusal = answer.as_ref().err().copied();
        *self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(refusal).or_default() += 1;
        answer.unwrap_or_else(|refusal| Response::Refused(refusal).to_bytes())
    }

    pub fn metric(&self, name: &str, help: &str) -> String {
        let counts = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut lines: Vec<String> = counts
            .iter()
            .map(|(refusal, count)| {
                let outcome = refusal.map_or("Answered".to_owned(), |cause| format!("{cause:?}"));
                format!("nearlore_{name}{{outcome=\"{outcome}\"}} {count}\n")
            })
            .collect();
        lines.sort();
        heading(name, help) + &lines.concat()
    }
}

/// One sample. By Prometheus's convention, a name that ends in `_total` is a counter's.
pub(crate) fn metric(name: &str, help: &str, value: u64) -> String {
    let mut text = heading(name, help);
    writeln!(text, "nearlore_{name} {value}").expect("a string can be written to");
    text
}

fn heading(name: &str, help: &str) -> String {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    format!("# HELP nearlore_{name} {help}\n# TYPE nearlore_{name} {kind}\n")
}
