//! The file that lists an app's items.

mod amount;
mod attributes;
mod files;

use std::collections::{HashMap, hash_map::Entry};
use std::hash::{BuildHasher, RandomState};

use nearlore_core::{
    ItemId,
    catalog::{Item, Value},
};

pub(crate) use self::files::is_movielens;
pub use self::files::{CatalogFiles, read_catalog_files};
use crate::subject;
use crate::{
    Error, MAX_DESCRIPTION_BYTES, MAX_TAG_BYTES, MAX_TAGS, MAX_TITLE_BYTES, Table, cell,
    error::Quoted,
    table::{Column, Source},
};

/// Reads a catalogue: `item_id,title[,tags,description,repeatable,withdrawn]`. Any other column
/// is an attribute.
///
/// Ids in the result are distinct. An exact repeat of a row is dropped, and a different row with
/// the same id is skipped.
pub fn read_catalog(bytes: &[u8]) -> Result<Table<Item>, Error> {
    let (mut seen, mut attributes) = (HashMap::new(), attributes::Columns::default());
    let hasher = RandomState::new();
    let mut table = Source::new(bytes)?.read_all(&COLUMNS, |line, cells, others| {
        let (item, place) = (parse(cells)?, seen.len());
        let Item { title, tags, description, repeatable, withdrawn, .. } = &item;
        let digest = hasher.hash_one((title, tags, description, repeatable, withdrawn, others));
        match seen.entry(item.id.clone()) {
            Entry::Vacant(entry) => {
                entry.insert((line, digest));
                attributes.add(place, line, others);
                Ok(Some(item))
            }
            Entry::Occupied(first) if first.get().1 == digest => Ok(None),
            Entry::Occupied(first) => Err(format!(
                "item_id {} is a different item on line {}; give each item its own id",
                Quoted(item.id.as_str()),
                first.get().0
            )),
        }
    })?;
    table.notes.extend(attributes.apply(&mut table.rows));
    for item in &mut table.rows {
        if let Some(year) = subject::year_of(&item.title).filter(|year| (1800..2100).contains(year))
        {
            item.attributes.entry("year".to_owned()).or_insert(Value::Number(year as f64));
        }
    }
    table.notes.extend(unsplit_tags(&table.rows).map(|item| {
        let (line, tag) = (seen[&item.id].0, Quoted(&item.tags[0]));
        format!("line {line}: {tag} was read as one tag; separate tags with |")
    }));
    Ok(table)
}

pub(crate) const TAGS: Column =
    Column::optional(&["tags", "tag", "genres", "genre", "categories", "category"]);

/// The names that an item's id has in catalogues and histories alike.
pub(crate) const ITEM_ID: Column =
    Column::required(&["item_id", "product_id", "movie_id", "film_id", "book_id"]);

pub(crate) const COLUMNS: [Column; 6] = [
    ITEM_ID.or_called(&["id", "sku", "item"]),
    Column::required(&["title", "item_title", "item_name", "product_name", "name"]),
    TAGS,
    Column::optional(&["description", "summary", "overview", "synopsis"]),
    Column::optional(&["repeatable"]),
    Column::optional(&["withdrawn"]),
];

fn parse(cells: [&str; 6]) -> Result<Item, String> {
    let [id, title, tags, description, repeatable, withdrawn] = cells;
    let description = cell::value(description).unwrap_or_default();
    cell::within("title", title, MAX_TITLE_BYTES)?;
    cell::within("description", description, MAX_DESCRIPTION_BYTES)?;
    let id = ItemId::new(cell::item_id(id)?).map_err(|error| error.to_string())?;
    let tags = split_tags(cell::value(tags).unwrap_or_default())?;
    let mut item = Item::new(id, subject::text(title)).with_tags(tags);
    item.description = subject::text(description);
    item.repeatable = cell::flag("repeatable", repeatable)?;
    item.withdrawn = cell::flag("withdrawn", withdrawn)?;
    Ok(item)
}

fn split_tags(text: &str) -> Result<Vec<String>, String> {
    let mut tags = Vec::new();
    for tag in text.split('|').map(cell::clean) {
        cell::within("tag", tag, MAX_TAG_BYTES)?;
        let tag = subject::text(tag);
        // MovieLens writes this for a film that has none.
        if !matches!(&*tag, "" | "(no genres listed)") && !tags.contains(&tag) {
            tags.push(tag);
        }
        if tags.len() > MAX_TAGS {
            return Err(format!("the item has more than {MAX_TAGS} tags; remove some"));
        }
    }
    Ok(tags)
}

/// A tag may hold a comma, but a file with no `|` at all probably means it as a separator.
fn unsplit_tags(items: &[Item]) -> Option<&Item> {
    let suspect = items.iter().find(|item| item.tags.iter().any(|tag| tag.contains([',', ';'])));
    suspect.filter(|_| items.iter().all(|item| item.tags.len() <= 1))
}
