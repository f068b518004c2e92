//! `nearlore catalog`.

use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use nearlore_daemon::Home;
use nearlore_device::pack::{self, Rebuild};
use nearlore_device::{Catalog, InvalidInput, Item};
use nearlore_import::CatalogFiles;
use serde_json::{Value, json};

use crate::output::{self, count};
use crate::{Context, progress};

const COLUMNS: &str = "Columns, with the other names that are recognised:
  item_id      Required. Also product_id, movie_id, film_id, book_id, id, sku or item
  title        Required. Also item_title, item_name, product_name or name
  tags         Separated by |, or a JSON list. Also tag, genres, genre, categories or category
  description  Also summary, overview or synopsis
  repeatable   yes if the item can be recommended again to someone who has had it
  withdrawn    yes if the item is no longer on offer

For yes and no you can also write true and false, or 1 and 0. An empty cell is no.

Every other column becomes an attribute, which `recommend --where` can filter on. It is a flag if \
its cells are words for yes and no, a number if nearly all are numbers such as £4.99 or 15%, and \
otherwise a text. Currencies are not converted. The columns imdb, tmdb, isbn, author and year help \
to link people's histories to the catalogue.

A folder with items.csv and events.csv is imported like MovieLens: the events are learned as a log. \
If an import is interrupted, running it again continues from where it stopped.";

const RATINGS: &str = "Ratings can be on any scale up to 100, such as 1 to 5, 0 or 1, or -1 or 1. \
Larger numbers are taken for counts and ignored. Where zeros are common, they mean \"not rated\". A \
note says how the ratings were read.

The action like counts as the best rating, and dislike as the worst. Impressions, skips and hidden \
items are left out, and any other action is a choice.

Learning again replaces what was learned before. Importing items keeps it.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add or update items from a file that has the columns item_id and title
    #[command(after_help = COLUMNS)]
    Import {
        /// A CSV, TSV or JSON Lines file, or a MovieLens ZIP or folder
        file: PathBuf,
        /// Withdraw the items that the file does not list
        #[arg(long)]
        replace: bool,
        /// Group the items into concepts again. A coordinator then needs the new pack
        #[arg(long)]
        rebuild: bool,
    },
    /// Learn which items suit the same people, and how popular each is, from a log of many people
    #[command(after_help = RATINGS)]
    Learn {
        /// A file with the columns user_id and item_id, and perhaps time, rating and action
        log: PathBuf,
        #[command(flatten)]
        conventions: super::log::Conventions,
    },
    /// Describe the catalogue, and list its main groups of similar items
    Show,
}

pub fn run(command: Command, context: &Context) -> Result<()> {
    match command {
        Command::Import { file, replace, rebuild } => import(&file, replace, rebuild, context),
        Command::Learn { log, conventions } => {
            context.catalog()?;
            let log = super::log::read(&log, &conventions)?;
            let (json, lines) = learn(log, context).map_err(Home::pack_error)?;
            context.print(json, lines)
        }
        Command::Show => show(&*context.catalog()?, context),
    }
}

fn import(file: &std::path::Path, replace: bool, rebuild: bool, context: &Context) -> Result<()> {
    let CatalogFiles { table, has_log, .. } =
        nearlore_import::read_catalog_files(file).with_context(|| file.display().to_string())?;
    table.notes.iter().for_each(|note| output::note(format!("note: {note}")));
    output::note_some(table.skipped.iter().map(|row| format!("line {}: {}", row.line, row.reason)));
    if table.rows.is_empty() {
        bail!("{} has no readable item, so the catalogue is unchanged", file.display());
    }
    if replace && !table.skipped.is_empty() {
        bail!("--replace would withdraw the items on the skipped rows; correct those rows first");
    }
    let items: Vec<Item> = table.rows;
    // It is read first, so that a damaged download changes nothing.
    let log = has_log.then(|| super::log::read(file, &Default::default())).transpose()?;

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
            "note: the items were grouped into new concepts because {why}; run `nearlore maintain`, and give any coordinator the new pack"
        ));
    }
    let (items, concepts, skipped) =
        (catalog.items().len(), catalog.vocabulary().destinations().len(), table.skipped.len());
    let mut json = json!({"items": items, "added": added, "changed": changed, "skipped": skipped, "concepts": concepts, "embedder": catalog.embedder(), "rebuilt": rebuilt.is_some()});
    let mut lines =
        vec![format!("{added} added, {changed} changed, {skipped} skipped. {}", summary(&catalog))];
    drop((catalog, embedder));
    if let Some(log) = log {
        match learn(log, context) {
            Ok((learned, more)) => {
                json["learned"] = learned;
                lines.extend(more);
            }
            Err(nearlore_device::Error::Invalid(why @ InvalidInput::SparseLog { .. })) => {
                output::note(format!("note: nothing was learned: {why}"));
            }
            Err(error) => return Err(Home::pack_error(error).into()),
        }
    }
    context.print(json, lines)
}

/// Learns into the pack, and says what came of it in JSON and in words.
fn learn(log: pack::Log, context: &Context) -> nearlore_device::Result<(Value, Vec<String>)> {
    let pack::Learned { people, events, items, unknown, .. } =
        pack::learn(context.home.pack_path(), log, &progress::counting("learning tastes"))?;
    let from = if people == 1 { "1 person".to_owned() } else { format!("{people} people") };
    let mut lines = vec![format!(
        "Learned from {} by {from}. Enough people chose {}; any others are placed by their words and tags.",
        count(events, "choice"),
        count(items, "item"),
    )];
    if unknown > 0 {
        lines.push(format!(
            "Left out {} about items that are not in the catalogue.",
            count(unknown, "row")
        ));
    }
    Ok((json!({"people": people, "events": events, "items": items, "unknown": unknown}), lines))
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
