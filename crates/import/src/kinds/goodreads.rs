//! A Goodreads library: one row a book, on one exclusive shelf.

use nearlore_core::Action;

use super::{Drafts, Row};
use crate::{
    cell,
    conventions::Draft,
    subject::{self, MatchBy, Subject},
    table::{Column, Source},
};

const COLUMNS: [Column; 9] = [
    Column::optional(&["book_id"]),
    Column::required(&["title"]),
    Column::optional(&["author"]),
    Column::optional(&["my_rating"]),
    Column::optional(&["date_read"]),
    Column::optional(&["date_added"]),
    Column::optional(&["exclusive_shelf"]),
    Column::optional(&["bookshelves"]),
    Column::optional(&["read_count"]),
];

pub(super) fn read(source: &Source<'_>) -> Drafts {
    source.read(&COLUMNS, |line, cells| {
        let [id, title, author, rating, read, added, shelf, shelves, readings] = cells;
        let title = subject::title(title)?;
        let match_by = cell::value(author).map(subject::text).map_or(MatchBy::Id, MatchBy::Maker);
        let book = match cell::whole("Book Id", id)? {
            Some(id) => Subject::new(&format!("goodreads:{id}"), &title, match_by),
            None => Subject::named("goodreads", &title, match_by),
        }?;
        let shelves = || shelves.split(',').chain([shelf]);
        let action = match cell::value(shelf) {
            // A shelf of the user's own could mean anything, so it says nothing of taste.
            Some(shelf) => standard(shelf).unwrap_or(Action::Impression),
            None => shelves().find_map(standard).unwrap_or(Action::Finish),
        };
        let own_shelves = shelves().filter(|shelf| standard(shelf).is_none());
        let book = book.tagged([author].into_iter().chain(series(&title)).chain(own_shelves));

        // Reading a book again changes its row rather than adding one.
        let readings = cell::whole("Read Count", readings).ok().flatten().unwrap_or(1).max(1);
        let identity = format!("{} {readings}", book.item.id);
        let row = Row::identified(book, action, identity);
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

/// The `Earthsea` of `Tehanu (Earthsea, #4)`.
fn series(title: &str) -> Option<&str> {
    let (series, _) = subject::split_title(title).1?.split_once('#')?;
    Some(series.trim_end_matches([' ', ',']))
}
