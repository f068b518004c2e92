//! Any other table, whose columns have obvious names or are mapped by the caller.
//!
//! A `time` column beside a `date` gives the time of day. With no column of a usual name, the one
//! column of dates is taken. A column named `id` is not the event's id, since it often only numbers
//! the rows.

use std::{collections::BTreeMap, str::FromStr};

use nearlore_core::Action;

use super::{Drafts, Former, Hints, Row};
use crate::{
    Error, catalog, cell,
    conventions::Draft,
    error::{Quoted, quoted_list},
    history, outside_id,
    subject::{self, Detail, Subject},
    table::{self, Column, Heading, Source},
    time::Time,
};

const COLUMNS: [Column; 15] = {
    let [user, item, date, clock, rating, action, id] = history::COLUMNS;
    [
        item.or_absent(),
        Column::optional(&[
            "title",
            "item_title",
            "item_name",
            "product_name",
            "film",
            "movie",
            "book",
        ]),
        user,
        date,
        clock,
        rating,
        action,
        id,
        Column::optional(&["year"]),
        Column::optional(&["maker", "author", "artist", "director", "brand"]),
        catalog::TAGS,
        Column::optional(&["imdb_id", "tconst", "imdb_url", "imdb"]),
        Column::optional(&["tmdb_id", "tmdb"]),
        Column::optional(&["isbn13", "isbn", "isbn10"]),
        Column::optional(&["original_title"]),
    ]
};

/// The position in `COLUMNS` of the date.
const DATE: usize = 3;

/// Which column of a plain file holds something, written as `rating=Stars given`.
///
/// Before the `=` comes `item_id`, `title`, `user_id`, `timestamp`, `time`, `rating`, `action`,
/// `event_id`, `year`, `maker`, `tags`, `imdb`, `tmdb`, `isbn` or `original_title`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mapping {
    /// A position in `COLUMNS`.
    field: usize,
    column: String,
}

impl FromStr for Mapping {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (field, column) = text.split_once('=').unwrap_or_default();
        let (field, column) = (table::key(field), cell::clean(column));
        match COLUMNS.iter().position(|known| known.is_called(&field)) {
            Some(field) if !column.is_empty() => Ok(Self { field, column: column.to_owned() }),
            _ => Err(Error::Value(format!(
                "{} is not a mapping; write FIELD=COLUMN, where FIELD is one of {}",
                Quoted(text),
                COLUMNS.map(|column| column.name()).join(", ")
            ))),
        }
    }
}

/// How many of the file's columns a plain history would read.
pub(super) fn columns_known(source: &Source<'_>) -> Result<usize, Error> {
    let present = source.heading(&COLUMNS)?.map(|heading| heading.present);
    Ok(present.into_iter().flatten().filter(|&present| present).count())
}

/// Whether it names items, and says of them when, how well or what was done.
pub(crate) fn has_events(source: &Source<'_>, hints: &Hints<'_>) -> Result<bool, Error> {
    let Some(Heading { present, .. }) = source.heading(&mapped(hints))? else { return Ok(false) };
    let [item, title, _, date, clock, rating, action, ..] = present;
    let is_mapped = hints.columns.iter().all(|mapping| present[mapping.field]);
    let has_event = date || clock || rating || action || !hints.columns.is_empty();
    Ok((item || title) && has_event && is_mapped && !is_catalog(source, present)?)
}

pub(super) fn read(source: &Source<'_>, hints: &Hints<'_>) -> Drafts {
    let mut columns = mapped(hints);
    let mut dated_by = Vec::new();
    if let Some(Heading { line, names, mut present }) = source.heading(&columns)? {
        let found = quoted_list(&names);
        if let Some(absent) = hints.columns.iter().find(|mapping| !present[mapping.field]) {
            return Err(Error::UnknownColumn { name: absent.column.clone(), line, found });
        }
        let [item, title, _, date, clock, ..] = present;
        if (item || title)
            && !(date || clock)
            && names.len() > present.iter().filter(|&&it| it).count()
        {
            dated_by = date_columns(source, &columns)?;
            present[DATE] = !dated_by.is_empty();
        }
        if hints.action.is_none() && hints.columns.is_empty() && is_catalog(source, present)? {
            return Err(Error::Catalog);
        }
        if !item && !title {
            return Err(Error::NoItems { line, names });
        }
    }
    match &dated_by[..] {
        [] => {}
        [name] => columns[DATE] = columns[DATE].mapped_to(name),
        several => return Err(Error::ChooseDate { names: several.to_vec() }),
    }
    let is_bare = super::is_titles_and_dates(source)?;
    let mut drafts = source.read(&columns, |line, cells| {
        let [item, title, user, date, clock, rating, action, id, year, maker, rest @ ..] = cells;
        let [tags, imdb, tmdb, isbn, original] = rest;
        let subject = describe(item, title, year, maker)?
            .tagged([maker].into_iter().chain(tags.split('|')))
            .with("maker", maker)
            .with("original_title", original)
            .with_year(cell::whole("year", year).ok().flatten())
            // A column named just `IMDb` may hold its ratings.
            .with_id("imdb", outside_id::imdb(imdb).filter(|_| imdb.len() > 4))
            .with_id("tmdb", outside_id::tmdb(tmdb))
            .with_id("isbn", outside_id::isbn(isbn));
        let action = cell::value(action).map(history::action).transpose()?;
        let action = action.or(hints.action).unwrap_or(Action::Finish);
        let (id, time) = (cell::id("event_id", id)?.map(str::to_owned), history::join(date, clock));
        let former = match is_bare {
            true => super::netflix::former(title, action),
            false => (!time.is_empty() && id.is_none()).then(|| Former::undated(action)),
        };
        let mut row = Row::new(subject, action).changed(|it| (it.id, it.former) = (id, former));
        row.person = cell::id("user_id", user)?.map(subject::text);
        Draft::new(line, row, &time, rating).map(Some)
    })?;
    drafts.notes.extend(
        dated_by.iter().map(|name| format!("times were read from the column {}", Quoted(name))),
    );
    Ok(drafts)
}

fn mapped<'a>(hints: &Hints<'a>) -> [Column<'a>; COLUMNS.len()] {
    let mut columns: [Column<'_>; _] = COLUMNS;
    for Mapping { field, column } in hints.columns {
        columns[*field] = columns[*field].mapped_to(column);
    }
    columns
}

/// A catalogue has ids and titles and no sign of a person. It may have a mean rating, or the date on
/// which each item was added, if it also has what only a shop would list. With no ids, it takes a
/// description, a price or a stock to tell it from someone's list of titles.
fn is_catalog(source: &Source<'_>, present: [bool; COLUMNS.len()]) -> Result<bool, Error> {
    let [_, _, user, date, clock, rating, action, event, ..] = present;
    let Some(heading) = source.heading(&catalog::COLUMNS)? else { return Ok(false) };
    let [id, title, _, description, repeatable, withdrawn] = heading.present;
    let has = |keys: &[&str]| heading.names.iter().any(|name| keys.contains(&&*table::key(name)));
    let is_stocked = repeatable || withdrawn || has(&["stock", "instock", "availability"]);
    let is_described = description || has(&["price"]);
    let is_personal = user || action || event || has(&["myrating", "yourrating"]);
    let is_listing = if id { !rating || is_described } else { !rating && is_described };
    Ok(title && !is_personal && (is_stocked || !(date || clock) && is_listing))
}

/// The columns of other names that seem to say when each row happened, by their names or their cells.
fn date_columns(
    source: &Source<'_>,
    columns: &[Column<'_>; COLUMNS.len()],
) -> Result<Vec<String>, Error> {
    const OF_EVENTS: &str = "date datum fecha timestamp zeitpunkt";
    const OF_ITEMS: &str =
        "releas publi birth aired airdate premier erschie sortie estreno updat modif";
    // For each column, how many cells are filled, and how many are dates.
    let mut counts: BTreeMap<String, (usize, usize)> = BTreeMap::new();
    let mut sampled = 0..1000;
    source.read_all(columns, |_, _, others| {
        for (name, text) in sampled.next().map_or(&[][..], |_| others) {
            if let Some(text) = cell::value(text) {
                let count = counts.entry((*name).to_owned()).or_default();
                *count = (count.0 + 1, count.1 + usize::from(is_date(text)));
            }
        }
        Ok(None::<()>)
    })?;
    counts.retain(|name, &mut (filled, dates)| {
        let key = table::key(name);
        let is_named =
            OF_EVENTS.split(' ').any(|word| key.starts_with(word) || key.ends_with(word));
        let is_of_items = OF_ITEMS.split(' ').any(|part| key.contains(part)) || key.ends_with("id");
        (is_named || name.ends_with("_at") || dates * 2 > filled) && !is_of_items
    });
    Ok(counts.into_keys().collect())
}

/// Any count could pass for a Unix time, so only one of the years 2001 to 2033 is taken for one.
fn is_date(text: &str) -> bool {
    if cell::is_digits(text) {
        return matches!(text.len(), 10 | 13) && text.starts_with('1');
    }
    let bare = text.trim_start_matches(['-', '\'']);
    cell::decimal(bare).or(cell::grouped(bare)).is_none() && Time::parse(text).is_ok()
}

fn describe(id: &str, title: &str, year: &str, maker: &str) -> Result<Subject, String> {
    if let Some(id) = cell::id("item_id", id)? {
        return Subject::new(id, &subject::text(title), Detail::None);
    }
    if title.is_empty() {
        return Err("the row has no item_id or title; fill one in".to_owned());
    }
    let title = subject::title(title)?;
    let year = cell::whole("year", year)?.or(subject::year_of(&title));
    let detail = match (year, cell::value(maker)) {
        (Some(year), _) => Detail::Year(year),
        (None, Some(maker)) => Detail::Maker(subject::text(maker)),
        (None, None) => Detail::None,
    };
    Subject::named("title", &title, detail)
}
