//! The file that lists what people did.

use std::borrow::Cow;

use nearlore_core::{Action, InvalidInput};

use crate::{
    Error, HistoryOptions, MAX_ID_BYTES, Table, cell,
    conventions::{self, Draft, Resolved},
    error::Quoted,
    table::{self, Column, Source},
};

/// Reads a history: `[user_id,]item_id[,timestamp,rating,action,event_id]`.
///
/// Rows keep the file's order, and repeats are kept. Either every row names a user or none does.
pub fn read_history(bytes: &[u8], options: &HistoryOptions) -> Result<Table<HistoryRow>, Error> {
    let drafts = Source::new(bytes)?.read(&COLUMNS, |line, cells| {
        let [user, item, date, clock, rating, action, id] = cells;
        let action = cell::value(action);
        cell::within("action", action.unwrap_or_default(), MAX_ID_BYTES)?;
        let row = HistoryRow {
            line,
            user: cell::id("user_id", user)?.map(str::to_owned),
            item: cell::item_id(item)?.to_owned(),
            at: None,
            rating: None,
            action: action.map(|action| cell::one_line(action).to_lowercase()),
            id: cell::id("event_id", id)?.map(str::to_owned),
        };
        Draft::new(line, row, &join(date, clock), rating).map(Some)
    })?;
    conventions::resolve(drafts, options, |row| row.user.as_deref())?
        .refine(|Resolved { row, at, rating, .. }| Ok(HistoryRow { at, rating, ..row }))
}

/// One thing that a person did.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct HistoryRow {
    /// The line on which the row starts, counted from 1.
    pub line: u64,
    /// Who did it, if the file names users.
    pub user: Option<String>,
    /// The item's id. Never empty.
    pub item: String,
    /// When, in Unix milliseconds.
    pub at: Option<i64>,
    /// The rating divided by its scale: 0 is the worst and 1 the best.
    pub rating: Option<f32>,
    /// The action's name, trimmed and in lower case. The caller gives it a meaning.
    pub action: Option<String>,
    /// The event's own id.
    pub id: Option<String>,
}

// A bare `id` is not taken for the event's. It often numbers the rows, and then the events of a
// second file would pass for repeats of the first's.
pub(crate) const COLUMNS: [Column; 7] = [
    Column::optional(&[
        "user_id",
        "user",
        "customer_id",
        "user_name",
        "customer",
        "visitor_id",
        "reviewer_id",
        "member_id",
        "account_id",
        "uid",
    ]),
    crate::catalog::ITEM_ID.or_called(&[
        "sku",
        "item",
        "track_id",
        "song_id",
        "game_id",
        "video_id",
        "article_id",
        "stock_code",
        "asin",
    ]),
    Column::optional(&[
        "timestamp",
        "date_time",
        "event_time",
        "at",
        "date",
        "created_at",
        "ts",
        "when",
        "watched_at",
        "watched_date",
        "date_watched",
        "watched_on",
        "played_at",
        "listened_at",
        "date_read",
        "rated_at",
        "date_rated",
        "purchased_at",
        "order_date",
        "invoice_date",
        "uts",
        "unix_time",
        "unix_review_time",
        "utc_time",
    ]),
    Column::optional(&["time"]),
    Column::optional(&[
        "rating",
        "my_rating",
        "your_rating",
        "stars",
        "score",
        "star_rating",
        "user_rating",
        "overall",
    ]),
    Column::optional(&["action", "event_type", "event"]),
    Column::optional(&["event_id"]),
];

/// A `time` column holds the whole time, or the time of day that goes with a date column.
pub(crate) fn join<'a>(date: &'a str, clock: &'a str) -> Cow<'a, str> {
    match (cell::value(date), cell::value(clock)) {
        (Some(date), Some(clock))
            if !date.contains(':') && !cell::is_digits(date) && clock.contains(':') =>
        {
            format!("{date} {clock}").into()
        }
        (date, clock) => date.or(clock).unwrap_or_default().into(),
    }
}

/// The action that a cell names, in nearlore's words or those of the usual logs.
pub(crate) fn action(word: &str) -> Result<Action, String> {
    word.parse().or_else(|error: InvalidInput| match &*table::key(word) {
        "addtocart" | "cart" | "addtowishlist" => Ok(Action::Wish),
        "transaction" | "order" => Ok(Action::Purchase),
        "scrobble" | "checkin" => Ok(Action::Finish),
        _ => Err(format!("{} is unknown: {error}", Quoted(word))),
    })
}
