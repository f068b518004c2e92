//! `nearlore maintain`, `status`, `beliefs`, `profile`, `correct`, `pin`, `unpin` and `log`.

use anyhow::Result;
use nearlore_api::{self as api, Belief, LogEntry, MemoryStatus};

use crate::Context;
use crate::output::{self, count};

#[derive(clap::Args)]
pub struct Maintain {
    /// Stop after this long, such as 500ms or 1h. The next run continues from there
    #[arg(long, default_value = "30s")]
    budget: api::Budget,
}

impl Maintain {
    pub fn run(self, context: &Context) -> Result<()> {
        let done = context.call(&api::Maintain { budget: Some(self.budget) })?;
        output::warn(&done.warnings);
        let ran = done.operations.iter().filter(|&(_, &times)| times > 0);
        let ran = match ran.map(|(name, times)| format!("{name} ×{times}")).collect::<Vec<_>>() {
            ran if ran.is_empty() => "nothing changed".to_owned(),
            ran => ran.join(", "),
        };
        let lines = [
            (done.read > 0).then(|| format!("Read {}.", count(done.read, "message"))),
            Some(format!("{} ({ran}); {}.", count(done.beliefs, "belief"), done.profile)),
            (done.folded > 0)
                .then(|| format!("Replaced {} with summaries.", count(done.folded, "old event"))),
            (!done.finished).then(|| {
                format!(
                    "The budget ran out with {} to go, {}and {} unread; run it again.",
                    count(done.pending, "event"),
                    to_embed(done.unembedded),
                    count(done.unread, "message")
                )
            }),
        ];
        context.print(&done, lines.into_iter().flatten())
    }
}

pub fn status(context: &Context) -> Result<()> {
    let status = context.call(&api::Status {})?;
    context.print(&status, [status_line(&status)])
}

fn to_embed(messages: Option<u32>) -> String {
    messages.filter(|&left| left > 0).map(|left| format!("{left} to embed, ")).unwrap_or_default()
}

pub fn status_line(status: &MemoryStatus) -> String {
    format!(
        "{} ({} pending, {}{} unread, {} with no item in the catalogue), {}{}",
        count(status.events, "event"),
        status.pending,
        to_embed(status.unembedded),
        status.unread,
        status.unmatched,
        count(status.beliefs, "belief"),
        if status.paused { "; paused" } else { "" }
    )
}

#[derive(clap::Args)]
pub struct Beliefs {
    /// Also list beliefs that are no longer held
    #[arg(long)]
    history: bool,
    /// Also list this project's beliefs
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// List the beliefs of every project
    #[arg(long, conflicts_with = "project")]
    all_projects: bool,
}

impl Beliefs {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { history, project, all_projects } = self;
        let listed = context.call(&api::Beliefs { history, project, all_projects })?;
        note_pending(listed.pending);
        if listed.pending == 0 && listed.beliefs.is_empty() {
            output::note(
                "No beliefs yet. Say something with `nearlore tell`, or import a history.",
            );
        }
        context.print(&listed.beliefs, listed.beliefs.iter().map(belief_line))
    }
}

pub fn profile(context: &Context, project: Option<String>) -> Result<()> {
    let profile = context.call(&api::Profile { project })?;
    note_pending(profile.pending);
    context.print(&profile, [&profile.text])
}

#[derive(clap::Args)]
pub struct Correct {
    /// The belief's id, from `nearlore beliefs`
    belief: String,
    /// The right strength, from -1 for a firm dislike to 1 for a firm liking. 0 ends the belief
    #[arg(long, allow_negative_numbers = true, required_unless_present_any = ["value", "never"])]
    strength: Option<f32>,
    /// The right value of a fact, or the right words of an instruction or a plan
    #[arg(long, value_name = "TEXT")]
    value: Option<String>,
    /// Make it a rule that this is never recommended
    #[arg(long)]
    never: bool,
}

impl Correct {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { belief, strength, value, never } = self;
        correct(context, &api::Correct { belief, strength, value, never, pinned: None })
    }
}

pub fn pin(context: &Context, belief: String, pinned: bool) -> Result<()> {
    correct(context, &api::Correct { belief, pinned: Some(pinned), ..Default::default() })
}

fn correct(context: &Context, correction: &api::Correct) -> Result<()> {
    let belief = context.call(correction)?;
    context.print(&belief, [belief_line(&belief)])
}

pub fn log(context: &Context) -> Result<()> {
    let operations = context.call(&api::Log {})?.operations;
    context.print(&operations, operations.iter().map(operation_line))
}

pub fn belief_line(belief: &Belief) -> String {
    let notes = [
        Some(count(belief.evidence.len(), "event")),
        (belief.basis != api::Basis::Observed).then(|| belief.basis.to_string()),
        belief.project.as_ref().map(|project| format!("in {project}")),
        belief.pinned.then(|| "pinned".to_owned()),
        belief.ended.as_ref().map(|ended| format!("{} {:.10}", ended.why, ended.at)),
    ];
    let notes: Vec<String> = notes.into_iter().flatten().collect();
    format!("{}  {:+.2}  {} ({})", belief.id, belief.strength, belief.statement, notes.join("; "))
}

pub fn operation_line(entry: &LogEntry) -> String {
    let target = entry.belief.as_ref().zip(entry.strength);
    let target =
        target.map_or("the profile".to_owned(), |(id, strength)| format!("{id} {strength:+.2}"));
    format!(
        "{:.10}  {:<12}  {target:<18}  {} [{}]",
        entry.at, entry.operation, entry.why, entry.event
    )
}

fn note_pending(pending: u32) {
    if pending > 0 {
        output::note(format!(
            "note: this does not reflect {} yet; run `nearlore maintain`",
            count(pending, "event")
        ));
    }
}
