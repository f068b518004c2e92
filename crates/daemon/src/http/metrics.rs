//! Counts of requests, in Prometheus's text format. They name no user.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// How many requests there have been and how long they took, by route and status.
#[derive(Default)]
pub(crate) struct Metrics(Mutex<BTreeMap<Labels, (u64, Duration)>>);

type Labels = (&'static str, u16);

impl Metrics {
    pub fn count(&self, route: &'static str, status: u16, took: Duration) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (count, total) = all.entry((route, status)).or_default();
        (*count, *total) = (*count + 1, *total + took);
    }

    pub(super) fn render(&self, open_stores: usize) -> String {
        let mut text = format!(
            "# TYPE nearlore_open_stores gauge\nnearlore_open_stores {open_stores}\n# TYPE nearlore_request_seconds summary\n"
        );
        for ((route, status), (count, total)) in
            &*self.0.lock().unwrap_or_else(PoisonError::into_inner)
        {
            let labels = format!("{{route=\"{route}\",status=\"{status}\"}}");
            text += &format!("nearlore_request_seconds_count{labels} {count}\n");
            text += &format!("nearlore_request_seconds_sum{labels} {}\n", total.as_secs_f64());
        }
        text
    }
}
