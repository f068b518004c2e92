//! `nearlore forget`, and how it and `import` show an erasure and ask about it.

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use nearlore_api::{self as api, BeliefChange, Forgotten};

use super::events::event_line;
use crate::output::{self, count};
use crate::{Context, parse};

/// An erasure of more events than this is large.
const LARGE: u32 = 10;
/// How many items are named before the rest are counted.
const LISTED: usize = 10;

#[derive(clap::Args)]
pub struct Forget {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    confirmation: Confirmation,
}

#[derive(clap::Args)]
#[group(required = true)]
struct Choice {
    /// Erase the events that have these whole words in a message, a project's name, or an item's title, tags or attributes, or as their item's id
    #[arg(long, value_name = "TEXT")]
    matching: Option<String>,
    /// Erase the events behind this belief. To end it but keep them, use `correct --strength 0`
    #[arg(long, value_name = "ID")]
    belief: Option<String>,
    /// Erase the events about this item
    #[arg(long, value_name = "ITEM_ID")]
    item: Option<String>,
    /// Erase this one event
    #[arg(long, value_name = "ID")]
    event: Option<String>,
    /// Erase the events from this time on
    #[arg(long, value_name = "TIME", value_parser = parse::time)]
    since: Option<api::Time>,
    /// Erase the events before this time
    #[arg(long, value_name = "TIME", value_parser = parse::time)]
    until: Option<api::Time>,
    /// Erase the events of this task
    #[arg(long, value_name = "NAME")]
    task: Option<String>,
    /// Erase the events of this project. An allergy or an intolerance that they stated stays
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Erase everything that is known about this user
    #[arg(long)]
    all: bool,
}

impl Forget {
    pub fn run(self, context: &Context) -> Result<()> {
        let Choice { matching, belief, item: item_id, event, since, until, task, project, all } =
            self.choice;
        let (dry_run, token) = (self.confirmation.dry_run, self.confirmation.token.clone());
        let mut request = api::Forget {
            matching,
            belief,
            item_id,
            event,
            since,
            until,
            task,
            project,
            all,
            dry_run,
            token,
            unhide: None,
        };
        if self.confirmation.may_ask() {
            let preview = context.call(&api::Forget { dry_run: true, ..request.clone() })?;
            if all || is_large(&preview) {
                lines(&preview).iter().for_each(output::note);
                ask(&preview)?;
            }
            request.token = Some(preview.token);
        }
        let forgotten = context.call(&request)?;
        output::warn(&forgotten.warnings);
        context.print(&forgotten, report(&forgotten))
    }
}

#[derive(clap::Args)]
pub struct Confirmation {
    /// Show what would happen, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask before erasing
    #[arg(long, short)]
    yes: bool,
    /// The token from a dry run. Nothing is erased unless the result would still be the same
    #[arg(long, conflicts_with = "dry_run")]
    pub token: Option<String>,
}

impl Confirmation {
    /// Whether the user has yet to see what would be erased.
    pub fn is_unseen(&self) -> bool {
        !self.dry_run && self.token.is_none()
    }

    /// Whether there is a question to ask, and a terminal to ask it on.
    pub fn may_ask(&self) -> bool {
        self.is_unseen() && !self.yes && io::stdin().is_terminal() && io::stderr().is_terminal()
    }
}

/// Whether it takes many events or a protection.
fn is_large(preview: &Forgotten) -> bool {
    preview.erased > LARGE || preview.changes.iter().any(|change| change.ends_protection)
}

/// Fails unless the user agrees.
pub fn ask(preview: &Forgotten) -> Result<()> {
    output::warn(&preview.warnings);
    confirm(&format!("Erase {} for good?", count(preview.erased, "event")))
}

/// Asks a question on the terminal, and fails unless the answer is yes.
pub fn confirm(question: &str) -> Result<()> {
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "nothing was changed");
    Ok(())
}

/// The [`lines`] of a command's result, and after a dry run the way to go on.
pub fn report(forgotten: &Forgotten) -> Vec<String> {
    let mut lines = lines(forgotten);
    if forgotten.dry_run && (forgotten.erased > 0 || !forgotten.unblocked.is_empty()) {
        let token = &forgotten.token;
        lines.push(format!("To erase exactly this, replace --dry-run with --token {token}"));
    }
    lines
}

/// The count, the samples and the consequences.
pub fn lines(forgotten: &Forgotten) -> Vec<String> {
    let Forgotten { dry_run, erased, samples, changes, kept, unblocked, .. } = forgotten;
    let verb = if *dry_run { "Would erase" } else { "Erased" };
    let end = match samples.len() {
        0 => ".",
        shown if shown < *erased as usize => ", such as:",
        _ => ":",
    };
    let mut lines = vec![format!("{verb} {}{end}", count(erased, "event"))];
    lines.extend(samples.iter().map(|event| format!("  {}", event_line(event))));
    let (reweighed, reworded): (Vec<_>, Vec<_>) =
        changes.iter().partition(|it| it.before == it.after);
    lines.extend(reworded.into_iter().map(change_line));
    if !reweighed.is_empty() {
        let statements: Vec<&str> = reweighed.iter().filter_map(|it| it.after.as_deref()).collect();
        lines.push(format!("Strength or basis changes: {}", statements.join("; ")));
    }
    lines.extend(kept.iter().map(|statement| format!("Stays, as a summary: {statement}")));
    if !unblocked.is_empty() {
        let more = if unblocked.len() > LISTED { ", …" } else { "" };
        let (items, ids) =
            (count(unblocked.len(), "item"), &unblocked[..unblocked.len().min(LISTED)]);
        lines.push(format!("Can be recommended again: {items} ({}{more})", ids.join(", ")));
    }
    lines
}

fn change_line(change: &BeliefChange) -> String {
    let label = match change {
        BeliefChange { ends_protection: true, .. } => "PROTECTION ENDS",
        BeliefChange { before: None, .. } => "Belief appears",
        BeliefChange { after: None, .. } => "Belief ends",
        _ => "Belief changes",
    };
    let statements: Vec<&str> =
        change.before.iter().chain(&change.after).map(String::as_str).collect();
    format!("{label}: {}", statements.join(" → "))
}
