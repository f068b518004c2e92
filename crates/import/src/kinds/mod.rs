//! The kinds of history file: telling them apart, and what a row of each means.

mod goodreads;
mod imdb;
mod lastfm;
mod letterboxd;
pub(crate) mod netflix;
pub(crate) mod plain;
mod spotify;
mod storygraph;
pub(crate) mod trakt;
mod youtube;

use std::fmt;
use std::path::Path;

use nearlore_core::Action;
pub use plain::Mapping;

use crate::{
    Error, Table,
    conventions::{Draft, Resolved},
    encoding,
    subject::{self, Detail, Subject},
    table::{self, Column, Source},
    viewings::Mention,
};

/// Where a history file came from. Its columns tell, and its name only where they cannot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// A Goodreads library.
    Goodreads,
    /// A Letterboxd diary, or its ratings, reviews, watched films or watchlist.
    Letterboxd,
    /// IMDb ratings, or a list.
    Imdb,
    /// One profile's viewing history, or an account's viewing activity, ratings or list.
    Netflix,
    /// A streaming history, basic or extended.
    Spotify,
    /// A StoryGraph library.
    StoryGraph,
    /// Last.fm's scrobbles.
    LastFm,
    /// Trakt's history, ratings or lists.
    Trakt,
    /// The watch history in a Google Takeout.
    YouTube,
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

impl Hints<'_> {
    /// The file's name without its folder and extension, in lower case.
    fn stem(&self) -> String {
        self.file_name
            .and_then(Path::file_stem)
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
    }
}

const MINUTE: i64 = 60_000;

/// The tag of a series.
const SERIES: &str = "series";

/// A history's text, as a table with a header.
pub(crate) fn source(bytes: &[u8]) -> Result<Source<'_>, Error> {
    if encoding::decode_start(bytes).starts_with('<')
        && let Some(rows) = youtube::page_as_json(&String::from_utf8_lossy(bytes))
    {
        return Ok(Source::of_text(rows));
    }
    let source = Source::new(bytes)?;
    let lacks_header = !source.is_json() && lastfm::lacks_header(&source.first_rows());
    Ok(if lacks_header { source.under(lastfm::HEADER) } else { source })
}

/// Whether a title and a date are all that any kind of file would read in it.
fn is_titles_and_dates(source: &Source<'_>) -> Result<bool, Error> {
    const COLUMNS: [Column; 3] = [
        Column::optional(&["title"]),
        Column::optional(&["date"]),
        Column::optional(&["profile_name", "supplemental_video_type"]),
    ];
    let present = source.heading(&COLUMNS)?.map(|heading| heading.present);
    Ok(present == Some([true, true, false]) && plain::columns_known(source)? == 2)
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
    /// The action that goes into the event's id.
    pub action_in_id: Action,
    /// For a service that tells of one viewing in several files, what this row tells.
    pub mention: Option<Mention>,
    pub former: Option<Former>,
    /// Whether the file may not be the service's, so that the title must stay as it is.
    pub may_be_anything: bool,
}

/// What made the id of this row's event where less of the row was read. A store may still hold that
/// event, and the right one then takes its place.
pub(crate) struct Former {
    pub action: Action,
    /// If it was not the row's own.
    pub identity: Option<Box<str>>,
    /// If the id has the row's time, the unit of that in milliseconds.
    pub time_unit: Option<i64>,
    pub is_rated: bool,
}

impl Former {
    /// For a row whose date was not read.
    fn undated(action: Action) -> Self {
        Self { action, identity: None, time_unit: None, is_rated: true }
    }

    /// For a row that was taken for a plain one, of which only the title and year were read.
    fn of_plain_title(title: &str, year: Option<u64>) -> Self {
        let key = subject::key(
            title,
            &year.or(subject::year_of(title)).map_or(Detail::None, Detail::Year),
        );
        Self {
            identity: Some(format!("title:{key}").into()),
            is_rated: false,
            ..Self::undated(Action::Finish)
        }
    }
}

impl Activity {
    pub fn is_undated(&self) -> bool {
        self.mention == Some(Mention::Undated)
    }
}

impl Row {
    fn new(subject: Subject, action: Action) -> Self {
        let identity = subject.item.id.to_string();
        Self::identified(subject, action, identity)
    }

    fn identified(subject: Subject, action: Action, identity: String) -> Self {
        let activity = Activity {
            subject,
            action,
            identity,
            id: None,
            action_in_id: action,
            mention: None,
            former: None,
            may_be_anything: false,
        };
        Self { person: None, activity: Ok(activity) }
    }

    fn mentioning(self, mention: Mention) -> Self {
        self.changed(|it| it.mention = (it.action == Action::Finish).then_some(mention))
    }

    fn formerly(self, former: Former) -> Self {
        self.changed(|activity| activity.former = Some(former))
    }

    fn changed(mut self, change: impl FnOnce(&mut Activity)) -> Self {
        if let Ok(activity) = &mut self.activity {
            change(activity);
        }
        self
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
            Self::StoryGraph => "storygraph",
            Self::LastFm => "lastfm",
            Self::Trakt => "trakt",
            Self::YouTube => "youtube",
            Self::Plain => "plain",
        }
    }

    pub(crate) fn of(source: &Source<'_>, hints: &Hints<'_>) -> Result<Self, Error> {
        /// Enough names to find any kind's header below a title.
        const SIGNS: [Column; 5] = [
            Column::optional(&["title", "name", "ms_played", "item_id", "title_name", "track"]),
            Column::optional(&["exclusive_shelf", "bookshelves", "letterboxd_uri", "const"]),
            Column::optional(&["read_status", "artist", "trakt_id", "title_url"]),
            Column::optional(&["date", "start_time", "end_time", "ts", "my_rating", "title_type"]),
            Column::optional(&["book_id", "year", "profile_name"]),
        ];
        let Some(heading) = source.heading(&SIGNS)? else { return Ok(Self::Plain) };
        let keys: Vec<String> = heading.names.iter().map(|name| table::key(name)).collect();
        let is_there = |name| keys.contains(&table::key(name));
        let has = |names: &'static str| names.split(' ').all(is_there);
        let has_any = |names: &'static str| names.split(' ').any(is_there);
        if has("nearlore_export") {
            return Err(Error::Unsupported {
                kind: "nearlore's own export",
                remedy: "unpack it and import it alone",
            });
        }
        let is_trakts_json =
            has_any("movie show") && source.is_json() && source.starts_with_rows_of("\"ids\"");
        let has_timed_tracks = has_any("track track_name")
            && has_any("date date_uts timestamp date_time played_at scrobbled_at");
        // Reading an app's own file as scrobbles would lose these.
        let is_an_apps = has_any("item_id user_id rating action");
        Ok(if !hints.columns.is_empty() {
            Self::Plain
        } else if has("exclusive_shelf") || has("book_id my_rating bookshelves") {
            Self::Goodreads
        } else if has("read_status title")
            && has_any("isbn_uid star_rating last_date_read dates_read")
        {
            Self::StoryGraph
        } else if has("letterboxd_uri") {
            Self::Letterboxd
        } else if has("const title") {
            Self::Imdb
        } else if has("ms_played") {
            Self::Spotify
        } else if is_trakts_json
            || (has("trakt_id title") && has_any("watched_at rated_at listed_at"))
        {
            Self::Trakt
        } else if has("title time")
            && (has("header") && source.starts_with_rows_of("YouTube")
                || has("title_url") && !has("header") && source.starts_with_rows_of("youtube.com"))
        {
            Self::YouTube
        } else if has_any("artist artist_name")
            && !is_an_apps
            && (has_any("uts utc_time") || has_timed_tracks)
        {
            Self::LastFm
        } else if has("profile_name start_time title")
            || has("supplemental_video_type")
            || (has("title_name") && has_any("thumbs_value star_value utc_title_add_date"))
            || (is_titles_and_dates(source)? && netflix::is_history(source, hints))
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
            Self::StoryGraph => storygraph::read(source),
            Self::LastFm => lastfm::read(source),
            Self::Trakt => trakt::read(source, hints),
            Self::YouTube => youtube::read(source),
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
            Self::Goodreads | Self::Letterboxd | Self::StoryGraph => Some(5.0),
            Self::Imdb | Self::Trakt => Some(10.0),
            Self::Netflix | Self::Spotify | Self::LastFm | Self::YouTube | Self::Plain => None,
        }
    }

    /// Whether its rows are timed so closely that two which say the same are one event.
    pub(crate) fn repeats_rows(self) -> bool {
        matches!(self, Self::Spotify | Self::LastFm | Self::Trakt | Self::YouTube)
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
            Self::Goodreads | Self::StoryGraph => None,
            // The day of logging, which the diary shares with the files of ratings and reviews.
            Self::Letterboxd => row.other_at.or(row.at),
            Self::Imdb | Self::Plain => row.at,
            _ if row.row.activity.as_ref().is_ok_and(Activity::is_undated) => row.at,
            // Some forms have only minutes, and a spreadsheet drops seconds when it saves.
            _ => row.at.map(|at| at.div_euclid(MINUTE)),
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
            Self::StoryGraph => "a StoryGraph export",
            Self::LastFm => "a Last.fm export",
            Self::Trakt => "a Trakt export",
            Self::YouTube => "a YouTube export",
            Self::Plain => "a plain history",
        })
    }
}
