//! Letterboxd's diary, ratings, reviews, watched films, likes and watchlist.
//!
//! The files are `diary.csv`, `ratings.csv`, `reviews.csv`, `watched.csv`, `watchlist.csv` and
//! `likes/films.csv`. The last three have the same columns, so their names decide. The date is
//! Watched Date, or else the day of logging. Lists and deleted entries are not read.

use nearlore_core::Action;

use super::{Drafts, Hints, Row};
use crate::{
    Error, cell,
    conventions::Draft,
    subject::{self, Detail, Subject},
    table::{Column, Source},
    viewings::Mention,
};

// A diary's URI names the entry, not the film, so it is not read.
const COLUMNS: [Column; 7] = [
    Column::required(&["name"]),
    Column::optional(&["year"]),
    Column::optional(&["date"]),
    Column::optional(&["watched_date"]),
    Column::optional(&["rating"]),
    Column::optional(&["tags"]),
    Column::optional(&["rewatch"]),
];

pub(super) fn read(source: &Source<'_>, hints: &Hints<'_>) -> Drafts {
    let action = match source.heading(&COLUMNS)?.map(|heading| heading.present) {
        Some([true, _, _, false, false, ..]) => action_of_list(hints)?,
        _ => Action::Finish,
    };
    source.read(&COLUMNS, |line, [name, year, logged, watched, rating, tags, again]| {
        let detail = cell::whole("Year", year)?.map_or(Detail::None, Detail::Year);
        let film = Subject::named("letterboxd", &subject::title(name)?, detail)?;
        let mention = match cell::value(watched) {
            Some(_) if cell::flag("Rewatch", again).unwrap_or(true) => Mention::Rewatch,
            Some(_) => Mention::Dated,
            None => Mention::Undated,
        };
        // A like on the day of the viewing must not get the viewing's id.
        let identity =
            format!("{}{}", film.item.id, if action == Action::Like { " like" } else { "" });
        let row =
            Row::identified(film.tagged(tags.split(',')), action, identity).mentioning(mention);
        let draft = Draft::new(line, row, cell::value(watched).unwrap_or(logged), rating)?;
        Ok(Some(draft.with_other_time(logged)))
    })
}

/// `watched.csv`, `watchlist.csv` and `likes/films.csv` have one header.
fn action_of_list(hints: &Hints<'_>) -> Result<Action, Error> {
    let name = hints.stem();
    let is_likes = name.split([' ', '(']).next() == Some("films") || name.contains("like");
    let by_name = match (name.contains("watchlist"), name.contains("watched")) {
        (true, false) => Some(Action::Wish),
        (false, true) => Some(Action::Finish),
        (false, false) if is_likes => Some(Action::Like),
        _ => None,
    };
    hints.action.or(by_name).ok_or(Error::ChooseAction)
}
