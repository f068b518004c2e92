//! `nearlore maintain`, `beliefs` and `profile`.

use std::time::Duration;

use anyhow::Result;
use nearlore_device::{Belief, Device, EventId, Maintenance, Wording};
use serde_json::{Value, json};

use crate::output::{self, count, number};
use crate::{Context, parse};

#[derive(clap::Args)]
pub struct Maintain {
    /// Stop after this long; the next run goes on from there
    #[arg(long, default_value = "30s", value_parser = parse::duration)]
    budget: Duration,
}

impl Maintain {
    pub fn run(self, context: &Context) -> Result<()> {
        let device = context.open(context.with_model(Device::builder())?)?;
        let Maintenance { operations: done, pending, wording, .. } =
            device.maintain(self.budget)?;
        if matches!(wording, Wording::Failed(_) | Wording::Rejected(_)) {
            output::note(format!("warning: {wording}"));
        }
        let counts = [
            ("extracted", done.extracted),
            ("reinforced", done.reinforced),
            ("weakened", done.weakened),
            ("consolidated", done.consolidated),
            ("forgotten", done.forgotten),
            ("resynthesised", done.resynthesised),
        ];
        let beliefs = device.beliefs()?.len();
        let operations: Value = counts.into_iter().collect();
        let json = json!({"operations": operations, "beliefs": beliefs, "pending": pending, "profile": wording.to_string()});
        let ran: Vec<String> = counts
            .iter()
            .filter(|(_, times)| *times > 0)
            .map(|(name, times)| format!("{times} {name}"))
            .collect();
        let ran = if ran.is_empty() { "nothing changed".to_owned() } else { ran.join(", ") };
        let left = (pending > 0).then(|| {
            format!("The budget ran out with {} to go; run it again.", count(pending, "event"))
        });
        context.print(
            json,
            [format!("{} ({ran}); {wording}.", count(beliefs, "belief"))].into_iter().chain(left),
        )
    }
}

#[derive(clap::Args)]
pub struct Beliefs {
    /// Also list beliefs that are no longer held
    #[arg(long)]
    history: bool,
}

impl Beliefs {
    pub fn run(self, context: &Context) -> Result<()> {
        let device = context.device()?;
        let mut beliefs = device.beliefs()?;
        if self.history {
            beliefs.extend(device.past_beliefs()?);
        }
        if !note_pending(&device)? && beliefs.is_empty() {
            output::note("No beliefs yet: one takes at least two events with something in common.");
        }
        context.print(beliefs.iter().map(belief_json).collect(), beliefs.iter().map(belief_line))
    }
}

pub fn profile(context: &Context) -> Result<()> {
    let device = context.device()?;
    note_pending(&device)?;
    let profile = device.profile()?;
    context.print(json!({"text": profile.text, "model": profile.model}), [&profile.text])
}

pub fn belief_json(belief: &Belief) -> Value {
    json!({
        "id": belief.id.to_string(),
        "subject": belief.subject.name(),
        "kind": belief.subject.kind(),
        "statement": belief.statement(),
        "strength": number(belief.strength),
        "evidence": belief.evidence.iter().map(EventId::as_str).collect::<Vec<_>>(),
        "since": output::time(belief.since),
        "ended": belief.ended.map(|(at, ending)| json!({"at": output::time(at), "why": ending.name()})),
    })
}

pub fn belief_line(belief: &Belief) -> String {
    let ended = belief
        .ended
        .map(|(at, ending)| format!("; {} {:.10}", ending.name(), output::time(at)))
        .unwrap_or_default();
    format!(
        "{}  {:+.2}  {} ({}{ended})",
        belief.id,
        belief.strength,
        belief.statement(),
        count(belief.evidence.len(), "event")
    )
}

fn note_pending(device: &Device) -> Result<bool> {
    let pending = device.pending()?;
    if pending > 0 {
        output::note(format!(
            "note: this does not reflect {} yet; run `nearlore maintain`",
            count(pending, "event")
        ));
    }
    Ok(pending > 0)
}
