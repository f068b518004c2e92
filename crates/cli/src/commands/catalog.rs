//! `nearlore catalog`.

use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use nearlore_daemon::Home;
use nearlore_device::pack::{self, Rebuild};
use nearlore_device::{Catalog, Item};
use serde_json::json;

use crate::output::{self, count};
use crate::{Context, progress};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add or update items from a file with the columns item_id and title, and perhaps tags and description
    Import {
        /// CSV, TSV or JSON Lines; tags are split by |
        file: PathBuf,
        /// Withdraw the items that the file does not list
        #[arg(long)]
        replace: bool,
        /// Derive the concepts anew, which gives a new vocabulary
        #[arg(long)]
        rebuild: bool,
    },
    /// Describe the catalogue and list its broad concepts
    Show,
}

pub fn run(command: Command, context: &Context) -> Result<()> {
    match command {
        Command::Import { file, replace, rebuild } => import(&file, replace, rebuild, context),
        Command::Show => show(&*context.catalog()?, context),
    }
}

fn import(file: &std::path::Path, replace: bool, rebuild: bool, context: &Context) -> Result<()> {
    let table = nearlore_import::read_catalog(&nearlore_import::read_file(file)?)
        .with_context(|| file.display().to_string())?;
    table.notes.iter().for_each(|note| output::note(format!("note: {note}")));
    output::note_some(table.skipped.iter().map(|row| format!("line {}: {}", row.line, row.reason)));
    if table.rows.is_empty() {
        bail!("{} has no readable item, so the catalogue is unchanged", file.display());
    }
    if replace && !table.skipped.is_empty() {
        bail!("--replace would withdraw the items on the skipped rows; mend those first");
    }
    let items: Vec<Item> = table.rows;

    let (embedder, progress) = (context.embedder()?, progress::for_embedding());
    let mut options = pack::Options::default();
    options.embedder = embedder.as_deref();
    options.progress = Some(&progress);
    (options.withdraw_missing, options.rebuild) = (replace, rebuild);
    let pack::Imported { catalog, added, changed, rebuilt, .. } =
        pack::import(context.home.pack_path(), items, options).map_err(Home::pack_error)?;

    if let Some(why) = rebuilt.filter(|&why| why != Rebuild::First) {
        let why = match why {
            Rebuild::EmbedderChanged => "the embedder has changed",
            Rebuild::Outgrown => "the catalogue has more than doubled",
            _ => "you asked",
        };
        output::note(format!(
            "note: the concepts were derived anew because {why}; run `nearlore maintain`, and give any coordinator the new pack"
        ));
    }
    let (items, concepts, skipped) =
        (catalog.items().len(), catalog.vocabulary().destinations().len(), table.skipped.len());
    let json = json!({"items": items, "added": added, "changed": changed, "skipped": skipped, "concepts": concepts, "embedder": catalog.embedder(), "rebuilt": rebuilt.is_some()});
    context.print(
        json,
        [format!("{added} added, {changed} changed, {skipped} skipped. {}", summary(&catalog))],
    )
}

fn show(catalog: &Catalog, context: &Context) -> Result<()> {
    let vocabulary = catalog.vocabulary();
    let broad = &vocabulary.conditions()[1..];
    let json = json!({
        "items": catalog.items().len(),
        "embedder": catalog.embedder(),
        "vocabulary": vocabulary.id().to_string(),
        "pack": context.home.pack_path().to_string_lossy(),
        "broad_concepts": broad,
        "concepts": vocabulary.destinations(),
    });
    let head = [
        summary(catalog),
        format!("Pack: {}", context.home.pack_path().display()),
        format!("Vocabulary: {}", vocabulary.id()),
    ];
    context.print(json, head.into_iter().chain(broad.iter().map(|name| format!("  {name}"))))
}

pub fn summary(catalog: &Catalog) -> String {
    let by = if catalog.embedder().is_some() {
        "words, tags and meaning"
    } else {
        "words and tags alone"
    };
    let concepts = count(catalog.vocabulary().destinations().len(), "concept");
    format!(
        "The catalogue has {} in {concepts}, matched by {by}.",
        count(catalog.items().len(), "item")
    )
}
