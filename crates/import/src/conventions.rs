//! What only the whole file can tell: the order of day and month, and the scale of ratings.

use crate::{
    DateOrder, Error, Skipped, Table, cell,
    rating::{self, RawRating},
    time::Time,
};

/// What a history file may not tell by itself.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct HistoryOptions {
    /// How to read `03/04/2021`. By default the file's other dates must settle it.
    pub date_order: Option<DateOrder>,
    /// The best possible rating. By default, the least of 5, 10 and 100 that holds the file's best.
    pub rating_scale: Option<f32>,
}

/// A row whose time and rating wait for the rest of the file.
pub(crate) struct Draft<T> {
    line: u64,
    pub row: T,
    time: Option<Time>,
    /// The time as it was written, if it reads in both orders.
    ambiguous: Option<String>,
    other_time: Option<Time>,
    pub rating: Option<RawRating>,
}

impl<T> Draft<T> {
    /// From the cells of its time and rating, which may be empty.
    pub fn new(line: u64, row: T, time: &str, rating: &str) -> Result<Self, String> {
        let parsed = cell::value(time).map(Time::parse).transpose()?;
        Ok(Self {
            line,
            row,
            time: parsed,
            ambiguous: matches!(parsed, Some(Time::Ambiguous { .. })).then(|| time.to_owned()),
            other_time: None,
            rating: cell::value(rating).map(RawRating::parse).transpose()?,
        })
    }

    /// Adds another of the row's dates, which may settle the order. It need not be readable.
    pub fn with_other_time(self, time: &str) -> Self {
        Self { other_time: cell::value(time).and_then(|time| Time::parse(time).ok()), ..self }
    }
}

/// A row with its times in Unix milliseconds and its rating as a share of the scale.
pub(crate) struct Resolved<T> {
    pub line: u64,
    pub row: T,
    pub at: Option<i64>,
    pub other_at: Option<i64>,
    pub rating: Option<f32>,
}

/// Reads every time and rating by one set of conventions. `user` gives a row's person.
pub(crate) fn resolve<T>(
    mut drafts: Table<Draft<T>>,
    options: &HistoryOptions,
    user: impl Fn(&T) -> Option<&str>,
) -> Result<Table<Resolved<T>>, Error> {
    if let Some(scale) = options.rating_scale.filter(|scale| !(scale.is_finite() && *scale > 0.0)) {
        return Err(Error::Value(format!(
            "--rating-scale is {scale}; give the best possible rating, such as 5 or 10"
        )));
    }
    let Table { rows, notes, .. } = &mut drafts;
    let first_ambiguous = rows.iter().find_map(|draft| {
        Some(Error::DateOrder { line: draft.line, value: draft.ambiguous.clone()? })
    });
    let names_users = rows.iter().any(|draft| user(&draft.row).is_some());
    let conventions = Conventions {
        date_order: match (options.date_order, first_ambiguous) {
            (None, Some(error)) => Some(infer_date_order(rows, notes).ok_or(error)?),
            (None, None) => infer_date_order(rows, &mut Vec::new()),
            (given, _) => given,
        },
        numbers_are_dates: infer_numbers_are_dates(rows, notes),
        rating_scale: options.rating_scale.or_else(|| infer_rating_scale(rows, notes)),
    };
    drafts.refine(|draft| {
        let line = draft.line;
        // Otherwise the row would land in the memory of whoever runs the import.
        let resolved = if names_users && user(&draft.row).is_none() {
            Err("the row has no user_id, though others do; fill it in".to_owned())
        } else {
            conventions.apply(draft)
        };
        resolved.map_err(|reason| Skipped { line, reason })
    })
}

/// What holds for every row of one file.
struct Conventions {
    /// CatalogIndex whenever a row's own time is ambiguous.
    date_order: Option<DateOrder>,
    numbers_are_dates: bool,
    rating_scale: Option<f32>,
}

impl Conventions {
    fn apply<T>(&self, draft: Draft<T>) -> Result<Resolved<T>, String> {
        Ok(Resolved {
            line: draft.line,
            row: draft.row,
            at: draft.time.map(|time| self.instant(time)).transpose()?,
            other_at: draft.other_time.and_then(|time| self.instant(time).ok()),
            rating: draft.rating.map(|rating| self.fraction(rating)).transpose()?,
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

    fn fraction(&self, RawRating { value, scale }: RawRating) -> Result<f32, String> {
        match scale.or(self.rating_scale) {
            Some(scale) if value <= scale => Ok(value / scale),
            _ => Err(format!(
                "rating {value} is above the scale; correct it, or give the best rating with --rating-scale"
            )),
        }
    }
}

/// The order of the dates that have only one, if there are any and they agree.
fn infer_date_order<T>(drafts: &[Draft<T>], notes: &mut Vec<String>) -> Option<DateOrder> {
    let mut evidence = drafts.iter().flat_map(|draft| {
        [draft.time, draft.other_time].into_iter().filter_map(|time| match time {
            Some(Time::Ordered(order, _)) => Some((order, draft.line)),
            _ => None,
        })
    });
    let (order, line) = evidence.next()?;
    notes.push(format!("dates were read {}, as line {line} requires", order.name()));
    evidence.all(|(other, _)| other == order).then_some(order)
}

/// A counter passes through numbers that look like dates, so all of them must.
fn infer_numbers_are_dates<T>(drafts: &[Draft<T>], notes: &mut Vec<String>) -> bool {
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

fn infer_rating_scale<T>(drafts: &[Draft<T>], notes: &mut Vec<String>) -> Option<f32> {
    let (scale, line) = (drafts.iter())
        .filter_map(|draft| {
            let bare = draft.rating.filter(|rating| rating.scale.is_none())?;
            Some((rating::usual_scale(bare.value)?, draft.line))
        })
        .reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    let because = if scale > 5.0 { format!(", because of line {line}") } else { String::new() };
    notes
        .push(format!("ratings were read as out of {scale}{because}; if not, give --rating-scale"));
    Some(scale)
}
