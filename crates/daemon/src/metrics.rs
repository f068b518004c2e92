//! Counts of requests, for Prometheus. They name no user.

use std::time::Duration;

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

pub(crate) struct Metrics {
    registry: Registry,
    open_stores: Gauge,
    requests: Family<[(&'static str, String); 2], Histogram>,
}

impl Metrics {
    pub fn new() -> Self {
        let (mut registry, open_stores) = (Registry::with_prefix("nearlore"), Gauge::default());
        let buckets: fn() -> Histogram = || Histogram::new(exponential_buckets(0.001, 4.0, 9));
        let requests = Family::new_with_constructor(buckets);
        registry.register("open_stores", "How many stores are open", open_stores.clone());
        registry.register("request_seconds", "How long requests took", requests.clone());
        Self { registry, open_stores, requests }
    }

    pub fn count(&self, route: &str, status: u16, took: Duration) {
        let labels = [("route", route.to_owned()), ("status", status.to_string())];
        self.requests.get_or_create(&labels).observe(took.as_secs_f64());
    }

    pub fn render(&self, open_stores: usize) -> String {
        self.open_stores.set(open_stores as i64);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a string takes any text");
        text
    }
}
