//! IMDb's ratings, watchlist and other lists of titles.

use nearlore_core::Action;

use super::{Drafts, Hints, Row, SERIES};
use crate::{
    cell,
    conventions::Draft,
    outside_id,
    subject::{self, Detail, Subject},
    table::{self, Column, Source},
};

const COLUMNS: [Column; 11] = [
    Column::required(&["const"]),
    Column::required(&["title"]),
    Column::optional(&["year"]),
    Column::optional(&["title_type"]),
    Column::optional(&["genres"]),
    Column::optional(&["directors"]),
    Column::optional(&["your_rating", "you_rated"]),
    Column::optional(&["date_rated"]),
    Column::optional(&["created"]),
    Column::optional(&["release_date"]),
    Column::optional(&["original_title"]),
];

pub(super) fn read(source: &Source<'_>, hints: &Hints<'_>) -> Drafts {
    let mut assumed = false;
    let mut drafts = source.read(&COLUMNS, |line, cells| {
        let [id, title, year, form, genres, directors, rating, rated, listed, released, original] =
            cells;
        let title = subject::title(if title.is_empty() { original } else { title })?;
        let id = cell::id("Const", id)?.ok_or("the row has no Const; fill it in")?;
        let detail = cell::whole("Year", year)?.map_or(Detail::None, Detail::Year);
        let tags = genres.split([',', '|']).chain(directors.split([',', '|'])).chain(tag(form));
        let film = Subject::new(id, &title, detail)?
            .tagged(tags)
            .with_id("imdb", outside_id::imdb(id))
            .with("director", &directors.replace('|', ", "))
            .with("original_title", original);
        let action = match (cell::value(rating).or(cell::value(rated)), hints.action) {
            (Some(_), _) => Action::Finish,
            (None, Some(action)) => action,
            (None, None) => {
                assumed = true;
                Action::Wish
            }
        };
        let time = cell::value(rated).unwrap_or(listed);
        Ok(Some(Draft::new(line, Row::new(film, action), time, rating)?.with_other_time(released)))
    })?;
    let note =
        "titles without a rating were read as a watchlist; if not, say which action they stand for";
    drafts.notes.extend(assumed.then(|| note.to_owned()));
    Ok(drafts)
}

/// Older exports write `tvSeries`, and newer ones `TV Series` in the account's language.
fn tag(form: &str) -> Option<&'static str> {
    let form = nearlore_text::normalize(&table::key(form));
    let has = |parts: &[&str]| parts.iter().any(|part| form.contains(part));
    if has(&["podcast"]) {
        Some("podcast")
    } else if has(&["game", "spiel", "jeu", "juego", "gioco", "jogo"]) && !has(&["film"]) {
        Some("video game")
    } else {
        has(&["seri", "episod", "folge"]).then_some(SERIES)
    }
}
