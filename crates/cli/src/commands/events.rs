//! `nearlore record`, `import`, `export` and `forget`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use nearlore_device::{
    Action, Content, Device, Draft, Erasure, Error, EventId, ItemId, Rating, Timestamp,
};
use nearlore_import::{DateOrder, HistoryOptions, HistoryRow};
use serde_json::json;

use crate::output::{self, count};
use crate::{Context, parse};

#[derive(clap::Args)]
pub struct Record {
    /// The item's id in the catalogue
    item_id: ItemId,
    /// impression, skip, open, wish, finish, purchase, dislike or hide
    #[arg(long, default_value = "finish")]
    action: Action,
    /// Such as 4/5 or 8/10. A bare number is out of 5, or out of 10 if it is over 5
    #[arg(long, value_parser = parse::rating)]
    rating: Option<(Rating, String)>,
    /// The event's id; one that is sent again counts once [default: random]
    #[arg(long)]
    id: Option<EventId>,
    /// When it happened, such as 2026-03-01T20:15+01:00 [default: now]
    #[arg(long, value_parser = parse::time, value_name = "TIME")]
    at: Option<Timestamp>,
}

impl Record {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { item_id: item, action, rating, id, at } = self;
        let device = context.device()?;
        let mut draft = Draft::of(Content::Action {
            item: item.clone(),
            action,
            rating: rating.as_ref().map(|rating| rating.0),
        });
        draft = id.into_iter().fold(draft, Draft::id);
        let recorded = match device.record(at.into_iter().fold(draft, Draft::at)) {
            Err(Error::UnknownItem) => bail!(
                "the catalogue has no item “{item}”; check the id, or add it with `nearlore catalog import FILE`"
            ),
            recorded => recorded?,
        };
        let title =
            device.catalog()?.item(&item).map(|item| item.label().to_owned()).unwrap_or_default();
        let rated = rating.map(|(_, words)| format!(", {words}")).unwrap_or_default();
        let line = match recorded.new {
            true => format!("Recorded {}: {} “{title}”{rated}.", recorded.id, action.name()),
            false => format!("Event {} was already recorded; nothing changed.", recorded.id),
        };
        context.print(json!({"id": recorded.id.as_str(), "new": recorded.new}), [line])
    }
}

#[derive(clap::Args)]
pub struct Import {
    /// CSV, TSV or JSON Lines with item_id and, if known, timestamp, rating, action and event_id
    file: PathBuf,
    /// How to read a date such as 03/04/21: day-first or month-first
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// The best possible rating [default: inferred from the file]
    #[arg(long, value_name = "BEST")]
    rating_scale: Option<f32>,
}

/// What became of a file's rows.
#[derive(Default)]
struct Outcome {
    read: usize,
    new: usize,
    skipped: Vec<(u64, String)>,
}

impl Import {
    pub fn run(self, context: &Context) -> Result<()> {
        let bytes = nearlore_import::read_file(&self.file)?;
        let device = context.device()?;
        let outcome = match std::str::from_utf8(&bytes)
            .ok()
            .filter(|text| nearlore_device::is_export(text))
        {
            Some(export) => {
                let read = export.lines().filter(|line| !line.trim().is_empty()).count() - 1;
                Outcome { read, new: device.restore(export)?, ..Outcome::default() }
            }
            None => self
                .history(&bytes, &device, context)
                .with_context(|| self.file.display().to_string())?,
        };
        let Outcome { read, new, skipped } = outcome;
        output::note_some(skipped.iter().map(|(line, reason)| format!("line {line}: {reason}")));
        if read == 0 && !skipped.is_empty() {
            bail!("no row of {} could be used, so nothing was imported", self.file.display());
        }
        let problems: Vec<_> =
            skipped.iter().map(|(line, reason)| json!({"line": line, "reason": reason})).collect();
        let json = json!({"events": new, "already_known": read - new, "skipped": skipped.len(), "problems": problems});
        context.print(
            json,
            [format!(
                "Imported {}; {} already known, {} skipped.",
                count(new, "event"),
                read - new,
                skipped.len()
            )],
        )
    }

    fn history(&self, bytes: &[u8], device: &Device, context: &Context) -> Result<Outcome> {
        let catalog = device.catalog()?;
        if catalog.items().is_empty() {
            bail!(
                "there is no catalogue to find its items in; build one with `nearlore catalog import FILE`"
            );
        }
        let mut options = HistoryOptions::default();
        (options.date_order, options.rating_scale) = (self.date_order, self.rating_scale);
        let table = nearlore_import::read_history(bytes, &options)?;
        table.notes.iter().for_each(|note| output::note(format!("note: {note}")));
        let rows = one_users_rows(table.rows, &context.user)?;

        let mut skipped: Vec<(u64, String)> =
            table.skipped.into_iter().map(|row| (row.line, row.reason)).collect();
        let mut events = Vec::new();
        for (event, row) in nearlore_import::events(&rows, nearlore_device::now()).zip(&rows) {
            match event {
                Ok(event) if event.item().is_none_or(|item| catalog.item(item).is_some()) => {
                    events.push(event)
                }
                Ok(_) => skipped.push((
                    row.line,
                    format!(
                        "the catalogue has no item “{}”; add it there and import again",
                        row.item
                    ),
                )),
                Err(error) => skipped.push((row.line, error.to_string())),
            }
        }
        skipped.sort();
        Ok(Outcome { read: events.len(), new: device.import(events)?, skipped })
    }
}

/// Two people's histories must never be merged, so a file of several needs `--user` to pick one.
fn one_users_rows(mut rows: Vec<HistoryRow>, user: &str) -> Result<Vec<HistoryRow>> {
    let name = |row: &HistoryRow| {
        row.user.as_deref().map(|name| nearlore_device::compose(name).into_owned())
    };
    let users: BTreeSet<String> = rows.iter().filter_map(name).collect();
    if users.len() > 1 {
        let user = nearlore_device::compose(user);
        if !users.contains(user.as_ref()) {
            let some: Vec<&str> = users.iter().take(3).map(String::as_str).collect();
            bail!(
                "it holds the histories of {} people ({}); choose one with --user NAME",
                users.len(),
                some.join(", ")
            );
        }
        output::note(format!(
            "note: the file holds {} people; only the rows of “{user}” are read",
            users.len()
        ));
        rows.retain(|row| name(row).as_deref() == Some(&user));
    }
    Ok(rows)
}

pub fn export(context: &Context) -> Result<()> {
    let export = context.device()?.export()?;
    if context.json {
        return output::print_json(&format!("[{}]", export.lines().collect::<Vec<_>>().join(",")));
    }
    output::print_json(&export)
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Forget {
    /// The events whose item has this text in its title or tags
    #[arg(long, value_name = "TEXT")]
    matching: Option<String>,
    /// The events about this item
    #[arg(long, value_name = "ITEM_ID")]
    item: Option<ItemId>,
    /// One event
    #[arg(long, value_name = "ID")]
    event: Option<EventId>,
    /// Everything that is known of this user
    #[arg(long)]
    all: bool,
}

impl Forget {
    pub fn run(self, context: &Context) -> Result<()> {
        let chosen = [
            self.matching.map(Erasure::Matching),
            self.item.map(Erasure::Item),
            self.event.map(Erasure::Event),
            self.all.then_some(Erasure::Everything),
        ];
        let erasure = chosen.into_iter().flatten().next().context("say what to forget")?;
        let device = context.device()?;
        let erased = device.forget(&erasure)?;
        if erased > 0 && !device.ledger()?.is_empty() {
            output::note("note: units that were already shared cannot be recalled");
        }
        context.print(json!({"erased": erased}), [format!("Erased {}.", count(erased, "event"))])
    }
}
