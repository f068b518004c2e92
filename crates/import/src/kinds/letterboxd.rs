//! Letterboxd's diary, ratings, reviews, watched films and watchlist.

use nearlore_core::Action;

use super::{Drafts, Row};
use crate::{
    Error, Importer, cell,
    conventions::Draft,
    subject::{self, Likeness, Subject},
    table::{Column, Source},
};

// A diary's URI names the entry, not the film, so it is not read.
const COLUMNS: [Column; 6] = [
    Column::required(&["name"]),
    Column::optional(&["year"]),
    Column::optional(&["date"]),
    Column::optional(&["watched_date"]),
    Column::optional(&["rating"]),
    Column::optional(&["tags"]),
];

pub(super) fn read(source: &Source<'_>, importer: &Importer<'_>) -> Drafts {
    let action = match source.heading(&COLUMNS)?.map(|heading| heading.present) {
        Some([true, _, _, false, false, _]) => action_of_list(importer)?,
        _ => Action::Finish,
    };
    source.read(&COLUMNS, |line, [name, year, logged, watched, rating, tags]| {
        let likeness = cell::whole("Year", year)?.map_or(Likeness::Film, Likeness::Year);
        let film = Subject::named("letterboxd", &subject::title(name)?, likeness)?;
        let row = Row::new(film.tagged(tags.split(',')), action);
        let draft = Draft::new(line, row, cell::value(watched).unwrap_or(logged), rating)?;
        Ok(Some(draft.with_other_time(logged)))
    })
}

/// `watched.csv`, `watchlist.csv` and `likes/films.csv` have one header.
fn action_of_list(importer: &Importer<'_>) -> Result<Action, Error> {
    let name = importer.file_name.and_then(|path| path.file_stem()).unwrap_or_default();
    let name = name.to_string_lossy().to_lowercase();
    let by_name = match (name.contains("watchlist"), name.contains("watched") || name == "films") {
        (true, false) => Some(Action::Wish),
        (false, true) => Some(Action::Finish),
        _ => None,
    };
    importer.action.or(by_name).ok_or(Error::ChooseAction)
}
