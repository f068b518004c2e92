//! The kinds of history file: telling them apart, and what a row of each means.

mod goodreads;
mod imdb;
mod letterboxd;
mod netflix;
mod plain;
mod spotify;

use std::fmt;
use std::path::Path;

use nearlore_core::Action;
pub use plain::Mapping;

use crate::{
    Error, Table,
    conventions::{Draft, Resolved},
    subject::Subject,
    table::{self, Column, Source},
};

/// Where a history file came from. Its columns tell, not its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A Goodreads library.
    Goodreads,
    /// A Letterboxd diary, or its ratings, reviews, watched films or watchlist.
    Letterboxd,
    /// IMDb ratings, or a list.
    Imdb,
    /// One profile's viewing history, or an account's viewing activity.
    Netflix,
    /// A streaming history, basic or extended.
    Spotify,
    /// Any other table, with obvious or mapped columns.
    Plain,
}

/// What the caller knows of a file that its rows do not say.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Hints<'a> {
    pub action: Option<Action>,
    pub file_name: Option<&'a Path>,
    pub columns: &'a [Mapping],
}

/// What one row says, apart from its time and rating.
pub(crate) struct Row {
    pub person: Option<String>,
    /// What was done, or why the row is left out.
    pub activity: Result<Activity, &'static str>,
}

pub(crate) struct Activity {
    pub subject: Subject,
    pub action: Action,
    /// With the action, time and rating, what makes this event the same in a later export.
    pub identity: String,
    /// The id that the file gives the event.
    pub id: Option<String>,
}

impl Row {
    fn new(subject: Subject, action: Action) -> Self {
        let identity = subject.item.id.to_string();
        Self::identified(subject, action, identity)
    }

    fn identified(subject: Subject, action: Action, identity: String) -> Self {
        Self { person: None, activity: Ok(Activity { subject, action, identity, id: None }) }
    }

    fn left_out(reason: &'static str) -> Self {
        Self { person: None, activity: Err(reason) }
    }
}

type Drafts = Result<Table<Draft<Row>>, Error>;

impl FileKind {
    /// Its name in lower case, for JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Goodreads => "goodreads",
            Self::Letterboxd => "letterboxd",
            Self::Imdb => "imdb",
            Self::Netflix => "netflix",
            Self::Spotify => "spotify",
            Self::Plain => "plain",
        }
    }

    pub(crate) fn of(source: &Source<'_>) -> Result<Self, Error> {
        /// Enough names to find any kind's header below a title.
        const SIGNS: [Column; 4] = [
            Column::optional(&["title", "name", "ms_played", "item_id"]),
            Column::optional(&["exclusive_shelf", "bookshelves", "letterboxd_uri", "const"]),
            Column::optional(&["date", "start_time", "end_time", "ts", "my_rating", "title_type"]),
            Column::optional(&["book_id", "year", "profile_name"]),
        ];
        let Some(heading) = source.heading(&SIGNS)? else { return Ok(Self::Plain) };
        let keys: Vec<String> = heading.names.iter().map(|name| table::key(name)).collect();
        let has = |names: &[&str]| names.iter().all(|name| keys.contains(&table::key(name)));
        Ok(if has(&["exclusive_shelf"]) || has(&["book_id", "my_rating", "bookshelves"]) {
            Self::Goodreads
        } else if has(&["letterboxd_uri"]) {
            Self::Letterboxd
        } else if has(&["const", "title"]) {
            Self::Imdb
        } else if has(&["ms_played"]) {
            Self::Spotify
        } else if has(&["profile_name", "start_time", "title"])
            || has(&["supplemental_video_type"])
            || (has(&["title", "date"]) && plain::columns_known(source)? == 2)
        {
            Self::Netflix
        } else {
            Self::Plain
        })
    }

    pub(crate) fn read(self, source: &Source<'_>, hints: &Hints<'_>) -> Drafts {
        let mut drafts = match self {
            Self::Goodreads => goodreads::read(source),
            Self::Letterboxd => letterboxd::read(source, hints),
            Self::Imdb => imdb::read(source, hints),
            Self::Netflix => netflix::read(source, hints),
            Self::Spotify => spotify::read(source),
            Self::Plain => return plain::read(source, hints),
        }?;
        // `Title,Date` could be anyone's file, with its ratings under a name that we do not know.
        if self != Self::Netflix || drafts.rows.iter().any(|draft| draft.row.person.is_some()) {
            drafts.drop_note_on_ignored_columns();
        }
        // No service lets anyone give a 0. Goodreads writes it for "not rated".
        for draft in &mut drafts.rows {
            draft.rating.take_if(|rating| rating.value == 0.0);
        }
        Ok(drafts)
    }

    pub(crate) fn rating_scale(self) -> Option<f32> {
        match self {
            Self::Goodreads | Self::Letterboxd => Some(5.0),
            Self::Imdb => Some(10.0),
            Self::Netflix | Self::Spotify | Self::Plain => None,
        }
    }

    /// Corrects what only all of one person's rows can tell.
    pub(crate) fn review(self, rows: &mut [Resolved<Row>]) {
        if self == Self::Netflix {
            netflix::review(rows);
        }
    }

    /// As much of a row's time as stays the same from one export to the next.
    pub(crate) fn time_in_id(self, row: &Resolved<Row>) -> Option<i64> {
        match self {
            // One row a book, whose dates change when it is edited.
            Self::Goodreads => None,
            // The day of logging, which the diary shares with the files of ratings and reviews.
            Self::Letterboxd => row.other_at.or(row.at),
            // The basic history has minutes, and a spreadsheet drops seconds when it saves.
            Self::Spotify | Self::Netflix => row.at.map(|at| at.div_euclid(60_000)),
            Self::Imdb | Self::Plain => row.at,
        }
    }
}

/// As in "Read a Goodreads export".
impl fmt::Display for FileKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Goodreads => "a Goodreads export",
            Self::Letterboxd => "a Letterboxd export",
            Self::Imdb => "an IMDb export",
            Self::Netflix => "a Netflix export",
            Self::Spotify => "a Spotify export",
            Self::Plain => "a plain history",
        })
    }
}
