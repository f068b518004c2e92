//! `nearlore connect`: adds nearlore to an assistant's settings, or takes it out again.

mod hosts;
mod launch;
mod settings;

use std::io::{self, IsTerminal};

use anyhow::{Result, ensure};
use serde_json::json;

pub use self::hosts::{Host, Job};
use self::launch::Launch;
use self::settings::Change;
use super::erasure::confirm;
use crate::{Context, output};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  nearlore connect claude-desktop
  nearlore connect claude-code --hooks
  nearlore --user work connect cursor --hooks=context
  nearlore connect vscode --undo

The entry keeps the --home, --user and model options that you give here. The rest of the host's \
settings file stays as it is, and the old file is kept beside it as NAME.nearlore-backup. To see \
which files would change, use --dry-run.

A hook gives up after four seconds, and never holds back your message. If a message cannot be \
stored, daemon.log in the home folder says why. VS Code also runs Claude Code's hooks, so with those \
it remembers your messages too.")]
pub struct Connect {
    /// The app that runs the assistant
    host: Host,
    /// Also add hooks, which work without the assistant asking. With no value, add both
    #[arg(long, value_name = "WHICH", num_args = 0.., require_equals = true, value_delimiter = ',',
        default_missing_values = ["context", "remember"])]
    hooks: Vec<Job>,
    /// Remove nearlore and its hooks from the host's settings. The memory is kept
    #[arg(long, conflicts_with = "hooks")]
    undo: bool,
    /// Show the change without making it
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Connect {
    pub fn run(self, context: &Context) -> Result<()> {
        let (host, name) = (self.host, self.host.title());
        let (servers, hooks) = host.files()?;
        ensure!(hooks.is_some() || self.hooks.is_empty(), "{name} has no hooks; leave out --hooks");
        let launch = Launch::of(context)?;
        let server = host.server(&launch);
        let all_hooks = |jobs: &[Job]| host.hooks(&launch, jobs);
        // Every file is read before any is written, so a broken one leaves the others as they are.
        let mut changes = Vec::new();
        if self.undo {
            changes.push(Change::undoing(servers, &server)?);
            let edit = all_hooks(&[Job::Context, Job::Remember]);
            changes.extend(hooks.map(|file| Change::undoing(file, &edit)).transpose()?);
        } else {
            changes.push(Change::making(servers, &server)?);
            let (file, edit) = (hooks.filter(|_| !self.hooks.is_empty()), all_hooks(&self.hooks));
            changes.extend(file.map(|file| Change::making(file, &edit)).transpose()?);
        }
        changes.retain(Change::is_needed);

        let mut lines = Vec::from_iter(changes.iter().flat_map(Change::diff));
        let is_made = !self.dry_run && !changes.is_empty();
        if is_made && !self.yes && io::stdin().is_terminal() && io::stderr().is_terminal() {
            lines.drain(..).for_each(output::note);
            confirm("Make this change?")?;
        }
        let mut files = Vec::new();
        for change in &changes {
            let backup = if is_made { change.apply()? } else { None };
            lines.extend(
                backup.iter().map(|it| format!("The old file is kept as {}.", it.display())),
            );
            let (path, backup) =
                (change.path.to_string_lossy(), backup.map(|it| it.display().to_string()));
            files.push(json!({"path": path, "backup": backup, "diff": change.diff().join("\n")}));
        }
        lines.push(match (changes.is_empty(), is_made, self.undo) {
            (true, _, false) => format!("{name} is connected already; nothing was changed."),
            (true, _, true) => format!("{name} is not connected; nothing was changed."),
            (false, false, _) => "Nothing was changed, since this is a dry run.".to_owned(),
            (false, true, true) => format!("Disconnected {name}. The memory is as it was."),
            (false, true, false) => format!(
                "Connected {name}; restart it to begin. `nearlore connect {} --undo` takes this back.",
                host.name()
            ),
        });
        context.print(json!({"host": host.name(), "changed": is_made, "files": files}), lines)
    }
}
