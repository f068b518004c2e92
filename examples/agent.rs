//! An agent that learns from what worked: `cargo run --example agent`.

use std::time::Duration;

use nearlore_device::Device;
use nearlore_device::task::{Attempt, Decision, Environment, Situation};

/// Three tools that work only in one order, and one that undoes everything.
struct Pipeline {
    service: &'static str,
    done: usize,
    broken: bool,
}

const ORDER: [&str; 3] = ["build", "test", "deploy"];

impl Environment for Pipeline {
    fn observe(&mut self) -> Situation {
        let tools = ["delete", "deploy", "lint", "test", "build"];
        let is_over = self.broken || self.done == ORDER.len();
        let actions =
            tools.iter().filter(|_| !is_over).map(|tool| format!("{tool} {}", self.service));
        let progress = if self.broken { 0.0 } else { (self.done + 1) as f32 / 4.0 };
        Situation::new(
            format!("{} has passed: {:?}", self.service, &ORDER[..self.done]),
            actions.collect(),
            progress,
        )
    }

    fn act(&mut self, decision: &Decision) {
        self.broken = decision.action.starts_with("delete");
        self.done += usize::from(decision.action.starts_with(ORDER[self.done]));
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::builder().open_in_memory()?;
    for service in ["billing", "search", "mail", "maps"] {
        let attempt =
            Attempt::new("releases".parse()?, format!("Ship the new version of {service}"));
        let mut pipeline = Pipeline { service, done: 0, broken: false };
        let episode = device.pursue(attempt, &mut pipeline, 20, Duration::ZERO)?.episode;
        let actions: Vec<&str> = episode.acts.iter().map(|act| act.action.as_str()).collect();
        println!("{}: {}", if episode.success { "Shipped" } else { "Failed " }, actions.join(", "));
    }
    Ok(())
}
