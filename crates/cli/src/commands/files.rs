//! `nearlore import` and `export`.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use nearlore_api as api;
use nearlore_device::Archive;
use nearlore_import::Importer;

use crate::output::{self, count};
use crate::{Context, parse};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  nearlore import goodreads_library_export.csv
  nearlore import ViewingActivity.csv --profile Ann
  nearlore import books.tsv --column title=Book --column timestamp=Finished")]
pub struct Import {
    /// An export of Goodreads, Letterboxd, IMDb, Netflix, Spotify or nearlore; or CSV, TSV or JSON Lines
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
    /// What was done, where the file does not say: finish, wish, and so on
    #[arg(long, value_parser = parse::action)]
    action: Option<api::Action>,
    /// Which column holds what, such as title=Book
    #[arg(long = "column", value_name = "FIELD=NAME")]
    columns: Vec<String>,
    /// Bring back events that were erased here
    #[arg(long)]
    revive: bool,
}

impl Import {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { file, date_order, rating_scale, profile, action, columns, revive } = self;
        let name = file.file_name().map(|name| name.to_string_lossy().into_owned());
        let bytes = nearlore_import::read_file(&file)?;
        // Sending a file takes several copies of it, so one that is past a limit stops here.
        if !nearlore_import::decode_text(&bytes).is_ok_and(|text| Archive::is_export(&text)) {
            Importer::check(&bytes).with_context(|| file.display().to_string())?;
        }
        let request = api::Import {
            name,
            date_order,
            rating_scale,
            profile,
            action,
            columns,
            revive,
            file: api::Bytes(bytes),
        };
        let imported = context.call(&request).with_context(|| file.display().to_string())?;

        imported.notes.iter().for_each(|note| output::note(format!("note: {note}")));
        output::note_some(
            imported.problems.iter().map(|row| format!("line {}: {}", row.line, row.reason)),
        );
        let mut lines = vec![format!(
            "Imported {} from this {} file; {} already known, {} skipped.",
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
        if imported.items_added > 0 {
            lines.push(format!(
                "Added {} that no catalogue has, for this user alone.",
                count(imported.items_added, "item")
            ));
        }
        if imported.erased > 0 {
            lines.push(format!(
                "Erased {} that the other device had erased.",
                count(imported.erased, "event")
            ));
        }
        context.print(&imported, lines)
    }
}

pub fn export(context: &Context) -> Result<()> {
    let export = context.call(&api::Export {})?.text;
    if context.json {
        return output::print_json(&format!("[{}]", export.lines().collect::<Vec<_>>().join(",")));
    }
    output::print_json(&export)
}
