//! What a row is about: naming it as an item, and finding it in a catalogue.

use std::collections::HashMap;

use nearlore_core::{ItemId, catalog::Item};
use nearlore_protocol::codec;
use nearlore_text::{compose, lowercase, normalize};

use crate::{MAX_TAG_BYTES, MAX_TAGS, MAX_TITLE_BYTES, cell};

/// An item as a file describes it.
pub(crate) struct Subject {
    pub item: Item,
    pub match_by: MatchBy,
}

/// What a catalogue's item with another id must share, beside the title, to be the same thing.
pub(crate) enum MatchBy {
    /// Nothing will do: the file uses the catalogue's ids.
    Id,
    Year(u64),
    /// The author or artist, among its tags or in its description.
    Maker(String),
    /// Being the only item of that title.
    Title,
    /// The same, apart from imported books and songs.
    Film,
}

impl Subject {
    pub fn new(id: &str, title: &str, match_by: MatchBy) -> Result<Self, String> {
        let title = match match_by {
            MatchBy::Year(year) if split_title(title).1 != Some(&year.to_string()) => {
                format!("{title} ({year})")
            }
            _ => title.to_owned(),
        };
        cell::within("title", &title, MAX_TITLE_BYTES)?;
        let id = ItemId::new(id).map_err(|error| error.to_string())?;
        Ok(Self { item: Item::new(id, title), match_by })
    }

    /// A subject that its service knows only by name, which then makes its id.
    pub fn named(service: &str, title: &str, match_by: MatchBy) -> Result<Self, String> {
        let key = match &match_by {
            MatchBy::Year(year) => format!("{}-{year}", slug(name(title))),
            MatchBy::Maker(maker) => format!("{}:{}", slug(maker), slug(title)),
            MatchBy::Id | MatchBy::Title | MatchBy::Film => slug(title),
        };
        Self::new(&format!("{service}:{key}"), title, match_by)
    }

    pub fn tagged<'a>(mut self, tags: impl IntoIterator<Item = &'a str>) -> Self {
        add_tags(&mut self.item, tags);
        self
    }
}

/// A tag that is too long, or one too many, is not worth losing the row for.
pub(crate) fn add_tags<'a>(item: &mut Item, tags: impl IntoIterator<Item = &'a str>) {
    for tag in tags.into_iter().filter_map(|tag| cell::value(cell::clean(tag))).map(text) {
        let fits = (1..=MAX_TAG_BYTES).contains(&tag.len()) && item.tags.len() < MAX_TAGS;
        if fits && !item.tags.contains(&tag) {
            item.tags.push(tag);
        }
    }
}

/// A title's cell, on one line.
pub(crate) fn title(cell: &str) -> Result<String, String> {
    cell::within("title", cell, MAX_TITLE_BYTES)?;
    let title = text(cell);
    if title.is_empty() { Err("the row has no title; fill it in".to_owned()) } else { Ok(title) }
}

/// A cell on one line, with its accents composed.
pub(crate) fn text(cell: &str) -> String {
    cell::one_line(&compose(cell))
}

/// `Alien (1979)` and `Dune (Dune, #1)` as a name and the remark after it.
pub(crate) fn split_title(title: &str) -> (&str, Option<&str>) {
    let parts = title.strip_suffix(')').and_then(|title| title.rsplit_once(" ("));
    parts.map_or((title, None), |(name, remark)| (name, Some(remark)))
}

/// A name without its case, spacing and punctuation: `Paris, Texas` is `paris-texas`. Stored ids
/// are made from this, so it must not change.
pub(crate) fn slug(name: &str) -> String {
    /// Two slugs and a service's name fit in an id.
    const LONGEST: usize = 100;

    let lower = lowercase(name);
    let parts = |c: char| c.is_whitespace() || c.is_ascii_punctuation() || "‘’“”–—".contains(c);
    let words: Vec<&str> = lower.split(parts).filter(|word| !word.is_empty()).collect();
    let slug = words.join("-");
    if (1..=LONGEST).contains(&slug.len()) {
        slug
    } else {
        hex::encode(codec::digest::<10>([lower]))
    }
}

/// What two spellings of one name share: `Amélie` and `AMELIE` match.
fn match_key(name: &str) -> String {
    slug(&normalize(name))
}

/// A catalogue, ready to be searched.
pub(crate) struct CatalogIndex<'a> {
    by_id: HashMap<&'a ItemId, &'a Item>,
    /// By the [`match_key`] of the title without its year or series.
    by_name: HashMap<String, Vec<&'a Item>>,
}

impl<'a> CatalogIndex<'a> {
    pub fn new(items: &'a [Item]) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for item in items {
            by_name.entry(match_key(name(&item.title))).or_default().push(item);
        }
        Self { by_id: items.iter().map(|item| (&item.id, item)).collect(), by_name }
    }

    pub fn find(&self, Subject { item, match_by }: &Subject) -> Option<&'a Item> {
        if let Some(item) = self.by_id.get(&item.id) {
            return Some(item);
        }
        let mut namesakes = self.by_name.get(&match_key(name(&item.title)))?.iter().copied();
        match match_by {
            MatchBy::Id => None,
            MatchBy::Year(year) => namesakes.find(|known| year_of(&known.title) == Some(*year)),
            MatchBy::Maker(maker) => namesakes.find(|known| {
                let is_maker = |tag: &String| match_key(tag) == match_key(maker);
                known.tags.iter().any(is_maker) || known.description.contains(maker)
            }),
            MatchBy::Title => only(namesakes),
            MatchBy::Film => only(namesakes.filter(|known| {
                !["goodreads:", "spotify:"].iter().any(|start| known.id.as_str().starts_with(start))
            })),
        }
    }
}

fn only<T>(mut all: impl Iterator<Item = T>) -> Option<T> {
    all.next().filter(|_| all.next().is_none())
}

/// The year at the end of a title.
pub(crate) fn year_of(title: &str) -> Option<u64> {
    split_title(title).1.filter(|remark| remark.len() == 4)?.parse().ok()
}

/// The title without its year or series. Other remarks, as in `The Office (U.S.)`,
/// tell two things apart.
fn name(title: &str) -> &str {
    match split_title(title) {
        (name, Some(remark)) if year_of(title).is_some() || remark.contains('#') => name,
        _ => title,
    }
}
