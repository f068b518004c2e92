//! `nearlore import`, for chats, notes and other assistants' memories.

use std::cell::OnceCell;

use anyhow::Result;
use nearlore_api as api;
use nearlore_device::session::import_chats;
use nearlore_import::Bundle;

use crate::context::with_remedy;
use crate::output::{self, count};
use crate::{Context, progress};

/// Imports what the bundle holds, and says whether that was chats, notes or memories.
///
/// The file is read here and goes to the store in batches, so neither this process nor a daemon
/// ever holds much of it.
pub fn import(context: &Context, bundle: &mut Bundle, request: &api::Import) -> Result<bool> {
    let (client, bar, mut stored) = (context.client().keeping_open(), OnceCell::new(), 0);
    let imported = import_chats(bundle, request, &context.user, |batch, done, total| {
        let shown = (done < total).then(|| bar.get_or_init(|| progress::bar("importing", total)));
        let reply = client.call(&batch)?;
        shown.inspect(|bar| bar.set_position(done as u64));
        stored += if batch.dry_run { 0 } else { reply.events };
        Ok(reply)
    });
    drop((client, bar));
    if imported.is_err() && stored > 0 {
        let stored = count(stored, "message");
        output::note(format!(
            "note: the import stopped after {stored}; importing again adds the rest"
        ));
    }
    let Some(imported) = imported.map_err(with_remedy)? else { return Ok(false) };

    imported.notes.iter().for_each(|note| output::note(format!("note: {note}")));
    let (origin, unit) = match imported.kind {
        api::FileKind::Chatgpt => ("ChatGPT", "message"),
        api::FileKind::Claude => ("Claude", "message"),
        api::FileKind::Mem0 => ("Mem0", "record"),
        _ => ("Markdown notes", "paragraph"),
    };
    let mut lines = vec![format!(
        "{} {} from {origin}, {} in your own words; {} already known.",
        if request.dry_run { "Would import" } else { "Imported" },
        count(imported.events, unit),
        imported.unread,
        imported.already_known
    )];
    let left_out = imported.left_out.iter();
    lines.extend(left_out.map(|it| format!("Left out {}: {}.", count(it.rows, unit), it.reason)));
    lines.extend(revival(&imported));
    if imported.events > 0 && !request.dry_run {
        lines.push(whats_next(context, &imported));
    }
    context.print(&imported, lines).map(|()| true)
}

/// How to take in the rows that were left out because they had been erased.
pub fn revival(imported: &api::Imported) -> Option<String> {
    (imported.revivable > 0).then(|| "--revive brings back what was erased.".to_owned())
}

fn whats_next(context: &Context, imported: &api::Imported) -> String {
    const NOW: &str = "They can be recalled by their words now.";
    let work = format!("{} to embed and {} to read", imported.events, imported.unread);
    if context.home.daemon().is_some() {
        format!(
            "{NOW} The daemon has {work} in the background; `nearlore status` shows the progress."
        )
    } else if context.config.uses_models() {
        format!(
            "{NOW} There are still {work}. Run `nearlore maintain`, or let `nearlore serve` or a \
             connected assistant do it in the background. `nearlore status` shows the progress."
        )
    } else {
        format!("{NOW} With no model, only plainly worded tastes, rules and facts were read.")
    }
}
