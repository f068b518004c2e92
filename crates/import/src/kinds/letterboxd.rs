//! Letterboxd's diary, ratings, reviews, watched films and watchlist.

use nearlore_core::Action;

use super::{Drafts, Hints, Row};
use crate::{
    Error, cell,
    conventions::Draft,
    subject::{self, MatchBy, Subject},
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

pub(super) fn read(source: &Source<'_>, hints: &Hints<'_>) -> Drafts {
    let action = match source.heading(&COLUMNS)?.map(|heading| heading.present) {
        Some([true, _, _, false, false, _]) => action_of_list(hints)?,
        _ => Action::Finish,
    };
    source.read(&COLUMNS, |line, [name, year, logged, watched, rating, tags]| {
        let match_by = cell::whole("Year", year)?.map_or(MatchBy::Film, MatchBy::Year);
        let film = Subject::named("letterboxd", &subject::title(name)?, match_by)?;
        let row = Row::new(film.tagged(tags.split(',')), action);
        let draft = Draft::new(line, row, cell::value(watched).unwrap_or(logged), rating)?;
        Ok(Some(draft.with_other_time(logged)))
    })
}

/// `watched.csv`, `watchlist.csv` and `likes/films.csv` have one header.
fn action_of_list(hints: &Hints<'_>) -> Result<Action, Error> {
    let name = hints.file_name.and_then(|path| path.file_stem()).unwrap_or_default();
    let name = name.to_string_lossy().to_lowercase();
    let by_name = match (name.contains("watchlist"), name.contains("watched") || name == "films") {
        (true, false) => Some(Action::Wish),
        (false, true) => Some(Action::Finish),
        _ => None,
    };
    hints.action.or(by_name).ok_or(Error::ChooseAction)
}
