//! A Goodreads library: one row a book, on one exclusive shelf.
//!
//! `read` is `finish`, `to-read` is `wish`, `currently-reading` and `paused` are `open`, and
//! `did-not-finish`, `dnf` and `abandoned` are `skip`. Any other exclusive shelf becomes a tag, and
//! its book an `impression`. A rating of 0 is no rating. The date is that of the last reading, or
//! else Date Added.

use nearlore_core::Action;

use super::{Drafts, Former, Row};
use crate::{
    cell,
    conventions::Draft,
    outside_id,
    subject::{self, Detail, Subject},
    table::{self, Column, Source},
};

const COLUMNS: [Column; 12] = [
    Column::optional(&["book_id"]),
    Column::required(&["title"]),
    Column::optional(&["author"]),
    Column::optional(&["my_rating"]),
    Column::optional(&["date_read"]),
    Column::optional(&["date_added"]),
    Column::optional(&["exclusive_shelf"]),
    Column::optional(&["bookshelves"]),
    Column::optional(&["read_count"]),
    Column::optional(&["isbn13"]),
    Column::optional(&["isbn"]),
    Column::optional(&["original_publication_year", "year_published"]),
];

pub(super) fn read(source: &Source<'_>) -> Drafts {
    source.read(&COLUMNS, |line, cells| {
        let [id, title, author, rating, read, added, shelf, shelves, readings, rest @ ..] = cells;
        let [isbn13, isbn, year] = rest;
        let title = subject::title(title)?;
        let detail = cell::value(author).map(subject::text).map_or(Detail::None, Detail::Maker);
        let book = match cell::whole("Book Id", id)? {
            Some(id) => Subject::new(&format!("goodreads:{id}"), &title, detail),
            None => Subject::named("goodreads", &title, detail),
        }?;
        let shelves = || shelves.split(',').chain([shelf]);
        let shelved = match cell::value(shelf) {
            // A shelf of the user's own could mean anything, so it says nothing of taste.
            Some(shelf) => standard(shelf).unwrap_or(Action::Impression),
            None => shelves().find_map(standard).unwrap_or(Action::Finish),
        };
        let own_shelves =
            shelves().filter(|shelf| standard(shelf).is_none() && !is_unfinished(shelf));
        let book = book
            .tagged([author].into_iter().chain(series(&title)).chain(own_shelves))
            .with("author", author)
            .with_id("isbn", outside_id::isbn(isbn13).or_else(|| outside_id::isbn(isbn)))
            .with_year(cell::whole("year", year).ok().flatten());

        // Reading a book again changes its row rather than adding one.
        let readings = cell::whole("Read Count", readings).ok().flatten().unwrap_or(1).max(1);
        let identity = format!("{} {readings}", book.item.id);
        let row = if matches!(shelved, Action::Finish | Action::Impression)
            && shelves().any(is_unfinished)
        {
            Row::identified(book, Action::Skip, identity).formerly(Former::undated(shelved))
        } else {
            Row::identified(book, shelved, identity)
        };
        let draft = Draft::new(line, row, cell::value(read).unwrap_or(added), rating)?;
        Ok(Some(draft.with_other_time(added)))
    })
}

/// What one of the three shelves that everyone has means.
fn standard(shelf: &str) -> Option<Action> {
    match subject::slug(shelf).as_str() {
        "read" => Some(Action::Finish),
        "to-read" => Some(Action::Wish),
        "currently-reading" => Some(Action::Open),
        _ => None,
    }
}

fn is_unfinished(shelf: &str) -> bool {
    const NAMES: &str = "didnotfinish dnf dnfed didntfinish couldntfinish couldnotfinish \
        notfinished unfinished abandoned";
    let key = table::key(shelf);
    NAMES.split(' ').any(|name| name == key)
}

/// What a status that readers commonly use means.
pub(super) fn status(name: &str) -> Option<Action> {
    let is_paused = table::key(name) == "paused";
    standard(name)
        .or(is_unfinished(name).then_some(Action::Skip))
        .or(is_paused.then_some(Action::Open))
}

/// The `Earthsea` of `Tehanu (Earthsea, #4)`.
fn series(title: &str) -> Option<&str> {
    let (series, _) = subject::split_title(title).1?.split_once('#')?;
    Some(series.trim_end_matches([' ', ',']))
}
