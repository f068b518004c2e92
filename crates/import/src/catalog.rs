//! The file that lists an app's items.

use std::collections::{HashMap, hash_map::Entry};

use crate::subject;
use crate::{
    Error, MAX_DESCRIPTION_BYTES, MAX_TAG_BYTES, MAX_TAGS, MAX_TITLE_BYTES, Table, cell,
    error::Quoted,
    table::{Column, Source},
};

/// Reads a catalogue: `item_id,title[,tags,description,repeatable,withdrawn]`.
///
/// Ids in the result are distinct. An exact repeat of a row is dropped, and a different row with
/// the same id is skipped.
pub fn read_catalog(bytes: &[u8]) -> Result<Table<CatalogRow>, Error> {
    let mut seen = HashMap::new();
    let mut table = Source::new(bytes)?.read(&COLUMNS, |line, cells| {
        let row = CatalogRow::parse(line, cells)?;
        match seen.entry(row.id.clone()) {
            Entry::Vacant(entry) => Ok(Some(entry.insert(row).clone())),
            Entry::Occupied(entry) => {
                let first = entry.get();
                if *first == (CatalogRow { line: first.line, ..row }) {
                    return Ok(None);
                }
                Err(format!(
                    "item_id {} is a different item on line {}; give each item its own id",
                    Quoted(&first.id),
                    first.line
                ))
            }
        }
    })?;
    table.notes.extend(unsplit_tags_note(&table.rows));
    Ok(table)
}

/// One item of a catalogue.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CatalogRow {
    /// The line on which the row starts, counted from 1.
    pub line: u64,
    /// The app's id for the item. Never empty.
    pub id: String,
    /// The title, on one line. May be empty.
    pub title: String,
    /// Distinct tags, in the file's order and case.
    pub tags: Vec<String>,
    /// The description, on one line. May be empty.
    pub description: String,
    /// Whether the item may be recommended to someone who has already had it.
    pub repeatable: bool,
    /// Whether the item is no longer on offer.
    pub withdrawn: bool,
}

pub(crate) const TAGS: Column =
    Column::optional(&["tags", "tag", "genres", "genre", "categories", "category"]);

const COLUMNS: [Column; 6] = [
    Column::required(&[
        "item_id",
        "product_id",
        "movie_id",
        "film_id",
        "book_id",
        "id",
        "sku",
        "item",
    ]),
    Column::required(&["title", "item_title", "item_name", "product_name", "name"]),
    TAGS,
    Column::optional(&["description", "summary", "overview", "synopsis"]),
    Column::optional(&["repeatable"]),
    Column::optional(&["withdrawn"]),
];

impl CatalogRow {
    fn parse(line: u64, cells: [&str; 6]) -> Result<Self, String> {
        let [id, title, tags, description, repeatable, withdrawn] = cells;
        let description = cell::value(description).unwrap_or_default();
        cell::within("title", title, MAX_TITLE_BYTES)?;
        cell::within("description", description, MAX_DESCRIPTION_BYTES)?;
        Ok(Self {
            line,
            id: cell::item_id(id)?,
            title: subject::text(title),
            tags: split_tags(cell::value(tags).unwrap_or_default())?,
            description: subject::text(description),
            repeatable: cell::flag("repeatable", repeatable)?,
            withdrawn: cell::flag("withdrawn", withdrawn)?,
        })
    }
}

fn split_tags(text: &str) -> Result<Vec<String>, String> {
    let mut tags = Vec::new();
    for tag in text.split('|').map(cell::clean) {
        cell::within("tag", tag, MAX_TAG_BYTES)?;
        let tag = subject::text(tag);
        if !tag.is_empty() && !tags.contains(&tag) {
            tags.push(tag);
        }
        if tags.len() > MAX_TAGS {
            return Err(format!("the item has more than {MAX_TAGS} tags; remove some"));
        }
    }
    Ok(tags)
}

/// A tag may hold a comma, but a file with no `|` at all probably means it as a separator.
fn unsplit_tags_note(rows: &[CatalogRow]) -> Option<String> {
    if rows.iter().any(|row| row.tags.len() > 1) {
        return None;
    }
    let row = rows.iter().find(|row| row.tags.iter().any(|tag| tag.contains([',', ';'])))?;
    Some(format!(
        "line {}: {} was read as one tag; separate tags with |",
        row.line,
        Quoted(&row.tags[0])
    ))
}
