//! What only the whole file can tell: the order of day and month, and the scale of ratings.

use crate::{
    DateOrder, Error, Skipped, Table, cell,
    rating::{self, RawRating},
    time::{self, DAY, Time},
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

impl HistoryOptions {
    pub(crate) fn check(&self) -> Result<(), Error> {
        match self.rating_scale {
            Some(scale) if !(scale.is_finite() && scale > 0.0) => Err(Error::Value(format!(
                "the rating scale is {scale}; give the best possible rating, such as 5 or 10"
            ))),
            _ => Ok(()),
        }
    }
}

/// A row whose time and rating wait for the rest of the file.
pub(crate) struct Draft<T> {
    line: u64,
    pub row: T,
    time: Option<Time>,
    /// The time as it was written, if it reads in both orders.
    ambiguous: Option<String>,
    has_clock: bool,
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
            has_clock: time::has_clock(time),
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
    /// Whether `at` is a date alone, given as its midnight in UTC.
    pub is_day: bool,
    pub other_at: Option<i64>,
    pub rating: Option<f32>,
}

/// Reads every time and rating by one set of conventions. `user` gives a row's person.
pub(crate) fn resolve<T>(
    mut drafts: Table<Draft<T>>,
    options: &HistoryOptions,
    user: impl Fn(&T) -> Option<&str>,
) -> Result<Table<Resolved<T>>, Error> {
    options.check()?;
    let Table { rows, notes, .. } = &mut drafts;
    let mut dates = Dates::default();
    for Draft { line, time, ambiguous, other_time, .. } in &*rows {
        time.inspect(|&time| dates.add(*line, time, ambiguous.as_deref().unwrap_or_default()));
        other_time.inspect(|&time| dates.add_order(*line, time));
    }
    let names_users = rows.iter().any(|draft| user(&draft.row).is_some());
    let conventions = Conventions {
        date_order: options.date_order.or_else(|| dates.order(notes)),
        numbers_are_dates: dates.numbers_are_dates(notes),
        rating_scale: options.rating_scale.or_else(|| infer_rating_scale(rows, notes)),
    };
    dates.check(conventions.date_order)?;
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
    /// Known whenever a row's own time is ambiguous.
    date_order: Option<DateOrder>,
    numbers_are_dates: bool,
    rating_scale: Option<f32>,
}

impl Conventions {
    fn apply<T>(&self, draft: Draft<T>) -> Result<Resolved<T>, String> {
        let at = draft.time.map(|time| self.instant(time)).transpose()?;
        Ok(Resolved {
            line: draft.line,
            row: draft.row,
            at,
            is_day: !draft.has_clock && at.is_some_and(|at| at % DAY == 0),
            other_at: draft.other_time.and_then(|time| self.instant(time).ok()),
            rating: draft.rating.map(|rating| self.fraction(rating)).transpose()?,
        })
    }

    fn instant(&self, time: Time) -> Result<i64, String> {
        instant(time, self.date_order, self.numbers_are_dates)
    }

    fn fraction(&self, RawRating { value, scale }: RawRating) -> Result<f32, String> {
        match scale.or(self.rating_scale) {
            Some(scale) if value <= scale => Ok(value / scale),
            _ => Err(format!(
                "rating {value} is above the scale; correct it, or give the rating scale"
            )),
        }
    }
}

/// A time in Unix milliseconds, by a file's conventions.
pub(crate) fn instant(
    time: Time,
    order: Option<DateOrder>,
    numbers_are_dates: bool,
) -> Result<i64, String> {
    match (time, order) {
        (Time::Ordered(found, _), Some(order)) if found != order => Err(format!(
            "the date is {}, not {}; correct it, or change the date order",
            found.name(),
            order.name()
        )),
        (Time::Exact(at) | Time::Ordered(_, at), _) => Ok(at),
        (Time::Ambiguous { month_first, .. }, Some(DateOrder::MonthFirst)) => Ok(month_first),
        (Time::Ambiguous { day_first, .. }, _) => Ok(day_first),
        (Time::Small { as_date: Some(at), .. }, _) if numbers_are_dates => Ok(at),
        (Time::Small { as_seconds, .. }, _) => Ok(as_seconds),
    }
}

/// What a file's times say of how they are written.
#[derive(Default)]
pub(crate) struct Dates {
    /// The first date that exists in only one order, and its line.
    ordered: Option<(DateOrder, u64)>,
    orders_differ: bool,
    /// The line and the text of the first date that reads in both orders.
    ambiguous: Option<(u64, String)>,
    /// Whether every small number could be a date, if there are any.
    all_dates: Option<bool>,
}

impl Dates {
    pub fn add(&mut self, line: u64, time: Time, text: &str) {
        match time {
            Time::Ambiguous { .. } => _ = self.ambiguous.get_or_insert_with(|| (line, text.into())),
            Time::Small { as_date, .. } => *self.all_dates.get_or_insert(true) &= as_date.is_some(),
            _ => self.add_order(line, time),
        }
    }

    fn add_order(&mut self, line: u64, time: Time) {
        if let Time::Ordered(order, _) = time {
            self.orders_differ |= self.ordered.get_or_insert((order, line)).0 != order;
        }
    }

    /// The order of the dates that have only one, if there are any and they agree.
    pub fn order(&self, notes: &mut Vec<String>) -> Option<DateOrder> {
        let (order, line) = self.ordered.filter(|_| !self.orders_differ)?;
        if self.ambiguous.is_some() {
            notes.push(format!("dates were read {}, as line {line} requires", order.name()));
        }
        Some(order)
    }

    /// Fails if a date needs an order and there is none.
    pub fn check(&self, order: Option<DateOrder>) -> Result<(), Error> {
        let unsettled = self.ambiguous.clone().filter(|_| order.is_none());
        unsettled.map_or(Ok(()), |(line, value)| Err(Error::DateOrder { line, value }))
    }

    /// A counter passes through numbers that look like dates, so all of them must.
    pub fn numbers_are_dates(&self, notes: &mut Vec<String>) -> bool {
        notes.extend(self.all_dates.map(|all_dates| {
            let reading = if all_dates {
                "calendar dates or spreadsheet day numbers"
            } else {
                "Unix seconds"
            };
            format!("times too small to be recent Unix times were read as {reading}")
        }));
        self.all_dates == Some(true)
    }
}

fn infer_rating_scale<T>(drafts: &[Draft<T>], notes: &mut Vec<String>) -> Option<f32> {
    let (scale, line) = (drafts.iter())
        .filter_map(|draft| {
            let bare = draft.rating.filter(|rating| rating.scale.is_none())?;
            Some((rating::usual_scale(bare.value)?, draft.line))
        })
        .reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    let because = if scale > 5.0 { format!(", because of line {line}") } else { String::new() };
    notes.push(format!(
        "ratings were read as out of {scale}{because}; if not, give the rating scale"
    ));
    Some(scale)
}
