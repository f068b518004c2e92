//! The file that lists what people did.

use std::borrow::Cow;

use crate::{
    DateOrder, Error, MAX_ID_BYTES, Skipped, Table, cell,
    rating::{self, Written},
    table::{self, Column},
    time::Time,
};

/// Reads a history: `[user_id,]item_id[,timestamp,rating,action,event_id]`.
///
/// Rows keep the file's order, and repeats are kept. Either every row names a user or none does.
pub fn read_history(bytes: &[u8], options: &HistoryOptions) -> Result<Table<HistoryRow>, Error> {
    if let Some(scale) = options.rating_scale.filter(|scale| !(scale.is_finite() && *scale > 0.0)) {
        return Err(Error::Value(format!(
            "--rating-scale is {scale}; give the best possible rating, such as 5 or 10"
        )));
    }
    let mut first_ambiguous = None;
    let mut drafts = table::read(bytes, &COLUMNS, |line, cells| {
        let [user, item, date, clock, rating, action, id] = cells;
        let time = join(cell::value(date), cell::value(clock));
        let action = cell::value(action);
        cell::within("action", action.unwrap_or_default(), MAX_ID_BYTES)?;
        let draft = Draft {
            row: HistoryRow {
                line,
                user: cell::id("user_id", user)?,
                item: cell::item_id(item)?,
                at: None,
                rating: None,
                action: action.map(|action| cell::one_line(action).to_lowercase()),
                id: cell::id("event_id", id)?,
            },
            time: time.as_deref().map(Time::parse).transpose()?,
            rating: cell::value(rating).map(Written::parse).transpose()?,
        };
        if let (Some(Time::Ambiguous { .. }), Some(value), None) =
            (draft.time, time, &first_ambiguous)
        {
            first_ambiguous = Some(Error::DateOrder { line, value: value.into_owned() });
        }
        Ok(Some(draft))
    })?;

    let Table { rows, notes, .. } = &mut drafts;
    let conventions = Conventions {
        names_users: rows.iter().any(|draft| draft.row.user.is_some()),
        date_order: match (options.date_order, first_ambiguous) {
            (None, Some(error)) => Some(infer_date_order(rows, notes).ok_or(error)?),
            (given, _) => given,
        },
        numbers_are_dates: infer_numbers_are_dates(rows, notes),
        rating_scale: options.rating_scale.or_else(|| infer_rating_scale(rows, notes)),
    };
    drafts.refine(|draft| {
        let line = draft.row.line;
        conventions.apply(draft).map_err(|reason| Skipped { line, reason })
    })
}

/// What a history file may not tell by itself.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct HistoryOptions {
    /// How to read `03/04/2021`. By default the file's other dates must settle it.
    pub date_order: Option<DateOrder>,
    /// The best possible rating. By default, the least of 5, 10 and 100 that holds the file's best.
    pub rating_scale: Option<f32>,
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
const COLUMNS: [Column; 7] = [
    Column::optional(&["user_id", "user", "customer_id", "user_name", "customer"]),
    Column::required(&["item_id", "product_id", "movie_id", "film_id", "book_id", "sku", "item"]),
    Column::optional(&[
        "timestamp",
        "date_time",
        "event_time",
        "at",
        "date",
        "created_at",
        "ts",
        "when",
    ]),
    Column::optional(&["time"]),
    Column::optional(&["rating", "my_rating", "your_rating", "stars", "score"]),
    Column::optional(&["action", "event_type", "event"]),
    Column::optional(&["event_id"]),
];

/// A `time` column holds the whole time, or the time of day that goes with a date column.
fn join<'a>(date: Option<&'a str>, clock: Option<&'a str>) -> Option<Cow<'a, str>> {
    match (date, clock) {
        (Some(date), Some(clock))
            if !date.contains(':') && !cell::is_digits(date) && clock.contains(':') =>
        {
            Some(format!("{date} {clock}").into())
        }
        _ => date.or(clock).map(Cow::from),
    }
}

/// A row whose time and rating wait for the rest of the file.
struct Draft {
    row: HistoryRow,
    time: Option<Time>,
    rating: Option<Written>,
}

/// What holds for every row of one file.
struct Conventions {
    names_users: bool,
    /// Known whenever a date is ambiguous.
    date_order: Option<DateOrder>,
    numbers_are_dates: bool,
    rating_scale: Option<f32>,
}

impl Conventions {
    fn apply(&self, Draft { row, time, rating }: Draft) -> Result<HistoryRow, String> {
        // Otherwise the row would land in the memory of whoever runs the import.
        if self.names_users && row.user.is_none() {
            return Err("the row has no user_id, though others do; fill it in".to_owned());
        }
        Ok(HistoryRow {
            at: time.map(|time| self.instant(time)).transpose()?,
            rating: rating.map(|rating| self.fraction(rating)).transpose()?,
            ..row
        })
    }

    fn instant(&self, time: Time) -> Result<i64, String> {
        match (time, self.date_order) {
            (Time::Ordered(found, _), Some(order)) if found != order => Err(format!(
                "the date is {}, not {}; correct it, or change --date-order",
                found.name(),
                order.name()
            )),
            (Time::Exact(at) | Time::Ordered(_, at), _) => Ok(at),
            (Time::Ambiguous { month_first, .. }, Some(DateOrder::MonthFirst)) => Ok(month_first),
            (Time::Ambiguous { day_first, .. }, _) => Ok(day_first),
            (Time::Small { as_date: Some(at), .. }, _) if self.numbers_are_dates => Ok(at),
            (Time::Small { as_seconds, .. }, _) => Ok(as_seconds),
        }
    }

    fn fraction(&self, Written { value, scale }: Written) -> Result<f32, String> {
        match scale.or(self.rating_scale) {
            Some(scale) if value <= scale => Ok(value / scale),
            _ => Err(format!(
                "rating {value} is above the scale; correct it, or give the best rating with --rating-scale"
            )),
        }
    }
}

/// The order of the dates that have only one, if there are any and they agree.
fn infer_date_order(drafts: &[Draft], notes: &mut Vec<String>) -> Option<DateOrder> {
    let mut evidence = drafts.iter().filter_map(|draft| match draft.time {
        Some(Time::Ordered(order, _)) => Some((order, draft.row.line)),
        _ => None,
    });
    let (order, line) = evidence.next()?;
    notes.push(format!("dates were read {}, as line {line} requires", order.name()));
    evidence.all(|(other, _)| other == order).then_some(order)
}

/// A counter passes through numbers that look like dates, so all of them must.
fn infer_numbers_are_dates(drafts: &[Draft], notes: &mut Vec<String>) -> bool {
    let readings = drafts.iter().filter_map(|draft| match draft.time {
        Some(Time::Small { as_date, .. }) => Some(as_date.is_some()),
        _ => None,
    });
    let all_dates = readings.reduce(|all, this| all && this);
    notes.extend(all_dates.map(|all_dates| {
        let reading =
            if all_dates { "calendar dates or spreadsheet day numbers" } else { "Unix seconds" };
        format!("times too small to be recent Unix times were read as {reading}")
    }));
    all_dates == Some(true)
}

fn infer_rating_scale(drafts: &[Draft], notes: &mut Vec<String>) -> Option<f32> {
    let (scale, line) = (drafts.iter())
        .filter_map(|draft| {
            let bare = draft.rating.filter(|rating| rating.scale.is_none())?;
            Some((rating::usual_scale(bare.value)?, draft.row.line))
        })
        .reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    let because = if scale > 5.0 { format!(", because of line {line}") } else { String::new() };
    notes
        .push(format!("ratings were read as out of {scale}{because}; if not, give --rating-scale"));
    Some(scale)
}
