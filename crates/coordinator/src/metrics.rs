//! What a server tells Prometheus.

use nearlore_protocol::{Refusal, WireResponse};
use prometheus_client::encoding::text::encode_registry;
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::ConstGauge};
use prometheus_client::registry::{Metric, Registry};

/// How many requests were answered, and how many were refused for each cause.
#[derive(Default)]
pub(crate) struct Outcomes(pub Family<[(&'static str, String); 1], Counter>);

impl Outcomes {
    /// Counts an answer, and gives its bytes.
    pub fn count(&self, answer: Result<WireResponse, Refusal>) -> Vec<u8> {
        let outcome = answer.as_ref().map_or_else(|why| format!("{why:?}"), |_| "Answered".into());
        self.0.get_or_create(&[("outcome", outcome)]).inc();
        answer.unwrap_or_else(WireResponse::Refused).to_bytes()
    }
}

/// The metrics of one scrape. Each name gets `nearlore_` before it, and a counter's `_total` after.
pub(crate) struct Scrape(Registry);

impl Scrape {
    pub fn new() -> Self {
        Self(Registry::with_prefix("nearlore"))
    }

    /// A value that could not be read is left out.
    pub fn gauge(mut self, name: &str, help: &str, value: Option<u64>) -> Self {
        if let Some(value) = value {
            self.0.register(name, help, ConstGauge::new(value as i64));
        }
        self
    }

    pub fn counter(mut self, name: &str, help: &str, counter: &(impl Metric + Clone)) -> Self {
        self.0.register(name, help, counter.clone());
        self
    }

    /// Without the line that ends a page, so that reports can be joined.
    pub fn text(&self) -> String {
        let mut text = String::new();
        encode_registry(&mut text, &self.0).expect("a string can be written to");
        text
    }
}
