//! `nearlore import` and `export`.

use std::path::PathBuf;

use anyhow::{Context as _, Result, anyhow};
use nearlore_api as api;
use nearlore_device::Archive;
use nearlore_import::{Bundle, Error, Importer};

use super::erasure::{self, Confirmation};
use crate::output::{self, count};
use crate::{Context, parse};

const HELP: &str = "Examples:
  nearlore import goodreads_library_export.csv
  nearlore import chatgpt-export.zip
  nearlore import ViewingActivity.csv --profile Ann
  nearlore import books.tsv --column title=Book --column timestamp=Finished

Exports from these services are recognised: Goodreads, StoryGraph, Letterboxd, IMDb, Trakt, Netflix, \
YouTube, Spotify, Last.fm, ChatGPT, Claude and Mem0. So are Markdown notes and nearlore's own export.

Any other table needs item_id or title. Its fields, with other names that are recognised:
  item_id    product_id, movie_id, film_id, book_id, track_id, game_id, sku, asin, item
  title      item_title, item_name, product_name, film, movie, book
  maker      author, artist, director, brand
  timestamp  date_time, event_time, at, date, created_at, ts, when, time, watched_at
  rating     my_rating, your_rating, stars, score, overall
  action     event_type, event
  user_id    user, customer_id, user_name, customer, visitor_id
  year, tags, original_title, imdb, tmdb, isbn, event_id

A table that only lists items is taken for a catalogue; add --action finish if it is a history. \
One with only Title and Date is taken for Netflix's if its name says so or a title names a season; add \
--column title=Title if it is not.";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Import {
    /// A file, a ZIP or a folder
    file: PathBuf,
    /// How to read a date such as 03/04/21: day-first or month-first
    #[arg(long, value_name = "ORDER")]
    date_order: Option<api::DateOrder>,
    /// The best possible rating [default: the service's, or inferred from the file]
    #[arg(long, value_name = "BEST")]
    rating_scale: Option<f32>,
    /// Whose rows to read, in a file of several people
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// The action to record for rows that give none, such as finish or wish
    #[arg(long, value_parser = parse::action)]
    action: Option<api::Action>,
    /// Read a field from a column of another name, such as title=Book
    #[arg(long = "column", value_name = "FIELD=NAME")]
    columns: Vec<String>,
    /// The project that chats or notes belong to
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Also import events that were erased on this device
    #[arg(long)]
    revive: bool,
    /// List the items that were not found in the catalogue
    #[arg(long)]
    unlinked: bool,
    #[command(flatten)]
    confirmation: Confirmation,
}

impl Import {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self {
            file,
            date_order,
            rating_scale,
            profile,
            action,
            columns,
            project,
            revive,
            unlinked,
            confirmation,
        } = self;
        let dry_run = confirmation.dry_run;
        let options = api::Import {
            profile: profile.clone(),
            project,
            revive,
            dry_run,
            ..Default::default()
        };
        let named = || file.display().to_string();
        let mut bundle = Bundle::open(&file).with_context(named)?;
        if super::chats::import(context, &mut bundle, &options).with_context(named)? {
            return Ok(());
        }
        let name = file.file_name().map(|name| name.to_string_lossy().into_owned());
        let (bytes, notes) = contents(bundle, &columns).with_context(named)?;
        let is_export = Archive::is_export(&nearlore_import::decode_start(&bytes));
        let mut request = api::Import {
            name,
            date_order,
            rating_scale,
            profile,
            action,
            columns,
            revive,
            project: options.project,
            dry_run: confirmation.dry_run,
            token: confirmation.token.clone(),
            file: api::Bytes(bytes),
        };
        let call = |request: &api::Import| context.call(request).with_context(named);
        // Only another device's export can erase anything.
        if is_export && confirmation.is_unseen() {
            request.dry_run = true;
            if let Some(preview) = call(&request)?.erasure {
                output::note("The other device erased events that are still here.");
                erasure::lines(&preview).iter().for_each(output::note);
                if confirmation.may_ask() {
                    erasure::ask(&preview)?;
                }
                request.token = Some(preview.token);
            }
            request.dry_run = false;
        }
        let mut imported = call(&request)?;
        imported.notes.extend(notes);
        let (import, add) =
            if request.dry_run { ("Would import", "Would add") } else { ("Imported", "Added") };

        print_notes(&imported.notes, imported.problems.iter().map(|it| (it.line, &*it.reason)));
        let mut lines = vec![format!(
            "{import} {} from this {} file; {} already known, {} skipped.",
            count(imported.events, "event"),
            imported.kind,
            imported.already_known,
            imported.skipped
        )];
        lines.extend(
            imported
                .left_out
                .iter()
                .map(|left| format!("Left out {}: {}.", count(left.rows, "row"), left.reason)),
        );
        lines.extend(super::chats::revival(&imported));
        if imported.replaced > 0 {
            let (earlier, verb) = (
                count(imported.replaced, "earlier event"),
                if dry_run { "would take" } else { "took" },
            );
            lines.push(format!(
                "Rows that add a date, a rating or a whole title {verb} the place of {earlier}."
            ));
        }
        lines.extend(links(&imported, unlinked));
        if imported.items_added > 0 {
            lines.push(format!(
                "{add} {} that no catalogue has, for this user alone.",
                count(imported.items_added, "item")
            ));
        }
        if let Some(forgotten) = &imported.erasure {
            output::warn(&forgotten.warnings);
            lines.extend(erasure::report(forgotten));
        }
        context.print(&imported, lines)
    }
}

/// How many rows are linked to the catalogue, and `with_items`, what the others name.
fn links(imported: &api::Imported, with_items: bool) -> Vec<String> {
    let (linked, rows) = (imported.linked, imported.linked + imported.unlinked);
    imported.advice.iter().for_each(|advice| output::note(format!("note: {advice}")));
    let others = match (imported.unlinked_items.is_empty(), with_items) {
        (true, _) => ".",
        (false, true) => ". Not linked:",
        (false, false) => "; --unlinked lists the others.",
    };
    let summary = format!("Linked {linked} of {} to the catalogue{others}", count(rows, "row"));
    let items = imported.unlinked_items.iter().filter(|_| with_items);
    let items = items.map(|item| format!("    {} [{}]", item.title, item.item_id));
    (rows > 0).then_some(summary).into_iter().chain(items).collect()
}

/// What to send, and notes on the files that were passed over.
fn contents(mut bundle: Bundle, columns: &[String]) -> Result<(Vec<u8>, Vec<String>), Error> {
    if !bundle.is_lone_file() {
        let columns = columns.iter().map(|column| column.parse()).collect::<Result<Vec<_>, _>>()?;
        return nearlore_import::pack_histories(&mut bundle, &columns);
    }
    let entry = bundle.entries()[0].clone();
    let bytes = bundle.read(&entry)?.into_owned();
    // Sending a file takes several copies of it, so one that is past a limit stops here.
    if !Archive::is_export(&nearlore_import::decode_start(&bytes)) {
        Importer::check(&bytes)?;
    }
    Ok((bytes, Vec::new()))
}

/// Prints what was inferred and which rows were skipped, with the flags that would change that.
pub fn print_notes<'a>(notes: &[String], skipped: impl ExactSizeIterator<Item = (u64, &'a str)>) {
    const FLAGS: [(&str, &str); 3] = [
        ("give the rating scale", "--rating-scale"),
        ("change the date order", "--date-order"),
        ("name the title column", "--column title=Title"),
    ];
    let with_flag = |text: &str| {
        let add =
            |text: String, (advice, flag)| text.replace(advice, &format!("{advice} with {flag}"));
        FLAGS.into_iter().fold(text.to_owned(), add)
    };
    notes.iter().for_each(|note| output::note(format!("note: {}", with_flag(note))));
    output::note_some(skipped.map(|(line, reason)| format!("line {line}: {}", with_flag(reason))));
}

/// An error about a file, with the command or flag that leads out of it.
pub fn with_way_out(error: anyhow::Error) -> anyhow::Error {
    let (reply, own) = (error.downcast_ref::<api::Error>(), error.downcast_ref::<Error>());
    if own.is_some_and(Error::is_catalog)
        || reply.is_some_and(|it| it.code == api::Code::NotAHistory)
    {
        return anyhow!("{error:#}: `nearlore catalog import FILE`, or --action finish");
    }
    let asked = reply.and_then(|it| it.missing.as_ref()).map(|it| (&*it.field, it.choices.clone()));
    let Some((field, choices)) = asked.or_else(|| own?.missing()) else { return error };
    let flags = match (field, choices.first().and_then(|first| first.split_once('='))) {
        ("columns", mapping) => format!("--column {}=NAME", mapping.unwrap_or(("title", "")).0),
        ("profile", _) => "--profile NAME".to_owned(),
        _ => {
            let flag = |choice| format!("--{} {choice}", field.replace('_', "-"));
            choices.iter().map(flag).collect::<Vec<_>>().join(" or ")
        }
    };
    anyhow!("{error:#} with {flags}")
}

pub fn export(context: &Context) -> Result<()> {
    let export = context.call(&api::Export {})?.text;
    if context.json {
        return output::print_json(&format!("[{}]", export.lines().collect::<Vec<_>>().join(",")));
    }
    output::print_json(&export)
}
