//! The days that an English text names, counted from the day on which it is said.

use std::ops::Range;

use jiff::ToSpan;
use jiff::civil::Date;
use nearlore_text::{Word, among, smallest_words};

use crate::cues::{gap, starts_sentence};
use crate::english::is_past;

const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const MONTHS: &str =
    "january february march april may june july august september october november december";

/// Some days that a text names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mention {
    /// Which of the text's words name them.
    pub(crate) words: Range<usize>,
    /// From the first of them up to the day after the last.
    pub days: Range<Date>,
    /// How they are named.
    pub form: Form,
}

/// How a [`Mention`] names its days.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// From the present, as "tomorrow", "on Friday" and "last month" do.
    Relative,
    /// By the calendar, with a year.
    Dated,
    /// By the calendar, with no year.
    Yearless,
    /// As "from 3 to 9 May" does, which is about each day and not just one of them.
    Throughout,
    /// As "every Friday" does. The days are the first such one.
    Weekly,
}

/// The days that `text` names, if it is said `today`. Its tense tells the last Friday from the next.
pub fn days_named(text: &str, today: Date) -> Vec<Mention> {
    mentions(text, &smallest_words(text), today)
}

/// The days that are meant by the time of a plan, such as "Fri at 3". `None` if it is unclear.
pub fn days_planned(when: &str, today: Date) -> Option<Range<Date>> {
    let all = smallest_words(when);
    let words: Vec<&str> = all.iter().map(|word| word.text.as_str()).collect();
    let sentence = Sentence { words: &words, today, is_past: false, is_time: true };
    let found = sentence.mentions(|_| true).into_iter();
    found.map(|it| it.days).min_by_key(|days| days.start.duration_until(days.end))
}

/// Whether a stem is one of those of which every date has one. Most passages have none.
pub(crate) fn may_name_days(stem: &str) -> bool {
    const STEMS: &str = "day week weekend fortnight month year today tonight tomorrow tmrw yesterday \
        morn afternoon even evening night januari februari juli";
    stem.starts_with(|first: char| first.is_ascii_digit())
        || among(stem, STEMS)
        || [WEEKDAYS, MONTHS].iter().any(|names| place_of(stem, names).is_some())
}

pub(crate) fn mentions(text: &str, all: &[Word], today: Date) -> Vec<Mention> {
    let (mut found, mut start) = (Vec::new(), 0);
    let words: Vec<&str> = all.iter().map(|word| word.text.trim_end_matches("'s")).collect();
    for end in (1..=all.len()).filter(|&at| at == all.len() || starts_sentence(text, all, at)) {
        let words = &words[start..end];
        let sentence = Sentence { words, today, is_past: is_past(words), is_time: false };
        let named = sentence.mentions(|at| !gap(text, all, start + at).trim().is_empty());
        found.extend(named.into_iter().map(|mention| Mention {
            words: start + mention.words.start..start + mention.words.end,
            ..mention
        }));
        start = end;
    }
    found
}

struct Sentence<'a> {
    words: &'a [&'a str],
    today: Date,
    is_past: bool,
    /// Whether the words are known to be a time, so that "sat" and "may" are not verbs.
    is_time: bool,
}

/// How many words name some days, the days if they exist, and how.
type Found = (usize, Option<Range<Date>>, Form);

impl Sentence<'_> {
    /// `is_parted` says whether punctuation comes before a word.
    fn mentions(&self, is_parted: impl Fn(usize) -> bool) -> Vec<Mention> {
        let (mut found, mut at) = (Vec::<Mention>::new(), 0);
        while at < self.words.len() {
            let named = self.by_calendar(at, &is_parted).or_else(|| self.by_weekday(at));
            let Some((length, days, form)) = named.or_else(|| self.by_distance(at)) else {
                at += 1;
                continue;
            };
            let words = at..at + length;
            at = words.end;
            let Some(days) = days else { continue };
            let mut mention = Mention { words, days, form };
            let between = found.last().map(|last| &self.words[last.words.end..mention.words.start]);
            match between {
                // "Friday the 3rd" is one day, and the number is the surer.
                Some([] | ["the"]) if form != Form::Relative || self.words[at - 1].len() < 5 => {
                    mention.words.start = found.pop().map_or(0, |last| last.words.start);
                }
                Some(["to" | "until" | "till" | "through"] | ["to" | "until" | "till", "the"]) => {
                    let is_move = |word: &&str| among(word, "moved pushed changed rescheduled");
                    let first = found.pop().filter(|_| !self.words.iter().any(is_move));
                    if let Some(first) = first.filter(|it| it.days.start < mention.days.end) {
                        (mention.words.start, mention.days.start) =
                            (first.words.start, first.days.start);
                        mention.form = Form::Throughout;
                    }
                }
                _ => {}
            }
            found.push(mention);
        }
        found
    }

    fn word(&self, at: usize) -> &str {
        self.words.get(at).copied().unwrap_or_default()
    }

    /// The word before this one, apart from "the".
    fn before(&self, at: usize) -> &str {
        self.words[..at]
            .iter()
            .rev()
            .take(2)
            .find(|word| **word != "the")
            .copied()
            .unwrap_or_default()
    }

    /// "I booked it for Friday" is in the past, and its Friday is not.
    fn looks_back(&self, at: usize) -> bool {
        match self.before(at) {
            "last" | "since" | "past" => true,
            "for" | "to" | "by" | "until" | "till" | "next" | "coming" | "due" => false,
            _ => self.is_past,
        }
    }

    /// `8 May 2023`, `the 8th of May`, `May 8`, `in May`, `2023-05-08`, `in 2023`, `the 21st`.
    fn by_calendar(&self, at: usize, is_parted: impl Fn(usize) -> bool) -> Option<Found> {
        let word = |offset: usize| self.word(at + offset);
        let year = |offset| word(offset).parse().ok().filter(|year| (1900..2200).contains(year));
        let month = |offset| place_of(word(offset), MONTHS).map(|place| place + 1);
        let day = |offset| {
            let number = ordinal(word(offset)).or_else(|| word(offset).parse().ok());
            number.filter(|day| (1..=31).contains(day))
        };
        // Alone, May and June may be people, and 1984 a book.
        let is_introduced = || {
            let openers = "in during of early mid late last next this until by since for to";
            self.is_time || at > 0 && among(self.word(at - 1), openers)
        };
        if let Some(year) = year(0) {
            return match (day(1).filter(|_| word(1).len() == 2), day(2)) {
                (Some(month), Some(day)) => {
                    Some((3, Date::new(year, month, day).ok().and_then(one_day), Form::Dated))
                }
                _ => (is_introduced() && self.before(at) != "of")
                    .then(|| (1, whole_year(year), Form::Dated)),
            };
        }
        let (of, the) = (usize::from(word(1) == "of"), usize::from(word(1) == "the"));
        let (length, month, day) = match (day(0), month(0)) {
            (Some(day), _) if month(1 + of).is_some() => (2 + of, month(1 + of)?, Some(day)),
            (_, Some(month)) if day(1 + the).is_some() => (2 + the, month, day(1 + the)),
            (_, Some(month)) if is_introduced() || year(1).is_some() => (1, month, None),
            (Some(day), _) if ordinal(word(0)).is_some() => {
                // "The 4th floor" is no date.
                let follows = "at and for in so from to until but instead now this is i we with";
                let stands_alone =
                    word(1).is_empty() || among(word(1), follows) || is_parted(at + 1);
                let is_date = self.is_time || at > 0 && self.word(at - 1) == "the" && stands_alone;
                let step = if self.looks_back(at) { -1 } else { 1 };
                let months =
                    (0..3).filter_map(|n| self.today.checked_add((n * step).months()).ok());
                let days = months.filter_map(|month| month.with().day(day).build().ok());
                let days = self.nearest(at, days.filter_map(one_day));
                return is_date.then_some((1, days, Form::Relative));
            }
            _ => return None,
        };
        let in_year = |year: i16| match day {
            Some(day) => one_day(Date::new(year, month, day).ok()?),
            None => whole_month(Date::new(year, month, 1).ok()?),
        };
        let this_year = self.today.year();
        Some(match (year(length), word(length), word(length + 1)) {
            (Some(year), ..) => (length + 1, in_year(year), Form::Dated),
            (_, which @ ("last" | "this" | "next"), "year") => {
                (length + 2, in_year(this_year + i16::from(shift(which))), Form::Dated)
            }
            _ => {
                let step = if self.looks_back(at) { -1 } else { 1 };
                let days = self.nearest(at, (0..5).filter_map(|n| in_year(this_year + n * step)));
                (length, days, Form::Yearless)
            }
        })
    }

    /// The first of these that lies on the side of today that the word `at` this place looks to.
    fn nearest(
        &self,
        at: usize,
        mut all: impl Iterator<Item = Range<Date>>,
    ) -> Option<Range<Date>> {
        let looks_back = self.looks_back(at);
        all.find(|days| if looks_back { days.start <= self.today } else { days.end > self.today })
    }

    /// `on Friday`, `last Tue`, `next weekend`, `Friday next week`, `a week on Friday`, `Fridays`.
    fn by_weekday(&self, at: usize) -> Option<Found> {
        let (word, before) = (self.word(at), self.before(at));
        let plural = word.strip_suffix('s').filter(|one| among(one, WEEKDAYS));
        let is_weekend = word == "weekend";
        let weekday = if is_weekend { 5 } else { place_of(plural.unwrap_or(word), WEEKDAYS)? };
        let is_word = among(word, "sat sun wed mon");
        if is_word && !self.is_time && !among(self.word(at.wrapping_sub(1)), "on this next last by")
        {
            return None;
        }
        let today = self.today.weekday().to_monday_zero_offset();
        let (in_this_week, mut length) = (i32::from(weekday - today), 1);
        let ahead = (in_this_week - 1).rem_euclid(7) + 1;
        let is_weekly = plural.is_some()
            || among(self.word(at + 1), "mornings afternoons evenings nights")
            || among(before, "every each");
        let days = match (&self.words[..at], &self.words[at + 1..]) {
            _ if is_weekly => ahead % 7,
            (_, [which @ ("last" | "this" | "next"), "week", ..]) => {
                length = 3;
                in_this_week + 7 * i32::from(shift(which))
            }
            ([.., which @ ("last" | "this" | "next"), "week", "on"], _)
            | ([.., which @ ("last" | "this" | "next"), "week"], _) => {
                in_this_week + 7 * i32::from(shift(which))
            }
            ([.., count, "week" | "weeks", "on" | "from"], _) => ahead + 7 * number(count)?,
            ([.., "next"], _) => in_this_week + 7,
            ([.., "last"], _) if is_weekend => in_this_week - 7,
            _ if is_weekend && today >= 5 || in_this_week == 0 && before == "this" => in_this_week,
            _ if self.looks_back(at) => -((-in_this_week - 1).rem_euclid(7) + 1),
            _ => ahead,
        };
        let form = if is_weekly { Form::Weekly } else { Form::Relative };
        Some((length, self.days_from(days, 1 + i32::from(is_weekend)), form))
    }

    /// `yesterday`, `last week`, `in three days`, `a month ago`, `the past two weeks`.
    fn by_distance(&self, at: usize) -> Option<Found> {
        let unit = |word: &str| match word.strip_suffix('s').unwrap_or(word) {
            "day" => Some(1),
            "week" => Some(7),
            "fortnight" => Some(14),
            "month" => Some(30),
            "year" => Some(365),
            _ => None,
        };
        let (length, days) = match self.words[at..] {
            ["day", "after", "tomorrow", ..] => (3, self.days_from(2, 1)),
            ["day", "before", "yesterday", ..] => (3, self.days_from(-2, 1)),
            [count, "week" | "weeks", "from", "today" | "now", ..] => {
                (4, self.days_from(7 * number(count)?, 1))
            }
            [count, "week" | "weeks", day @ ("today" | "tomorrow"), ..]
                if !self.is_past && number(count).is_some() =>
            {
                (3, self.days_from(7 * number(count)? + i32::from(day == "tomorrow"), 1))
            }
            ["today" | "tonight", ..] => (1, self.days_from(0, 1)),
            ["this", "morning" | "afternoon" | "evening", ..] => (2, self.days_from(0, 1)),
            ["tomorrow" | "tmrw", ..] => (1, self.days_from(1, 1)),
            ["yesterday", ..] => (1, self.days_from(-1, 1)),
            ["last", "night", ..] => (2, self.days_from(-1, 1)),
            ["week", "after", "next", ..] => (3, self.whole(7, 2)),
            ["end", "of", "the", name @ ("week" | "month"), ..] => (4, self.whole(unit(name)?, 0)),
            // "The last week of May" is not counted from today, and a weekday says more than its week.
            [_, "week", "of", ..] => return None,
            [_, "week", "on", day, ..] | [_, "week", day, ..] if among(day, WEEKDAYS) => {
                return None;
            }
            ["past", name, ..] if unit(name).is_some() => {
                (2, self.days_from(-unit(name)?, unit(name)? + 1))
            }
            [which @ ("last" | "this" | "next"), name @ ("week" | "month" | "year"), ..] => {
                (2, self.whole(unit(name)?, shift(which).into()))
            }
            [which @ ("last" | "past" | "next"), count, name, ..] => {
                let days = unit(name)? * number(count)?;
                (3, self.days_from(if which == "next" { 0 } else { -days }, days + 1))
            }
            [count, name, "ago", ..] => (3, self.whole(unit(name)?, -number(count)?)),
            ["in", count, name, ..] if !self.is_past => {
                (3, self.ahead(unit(name)?, number(count)?))
            }
            [count, name, ..]
                if self.is_time && !self.words.iter().any(|it| among(it, WEEKDAYS)) =>
            {
                (2, self.ahead(unit(name)?, number(count)?))
            }
            _ => return None,
        };
        Some((length, days, Form::Relative))
    }

    fn days_from(&self, ahead: i32, count: i32) -> Option<Range<Date>> {
        let day = |ahead: i32| self.today.checked_add(ahead.days()).ok();
        Some(day(ahead)?..day(ahead + count)?)
    }

    /// "In two weeks" is a day, and "in two months" a month.
    fn ahead(&self, unit: i32, count: i32) -> Option<Range<Date>> {
        if unit < 30 { self.days_from(unit * count, 1) } else { self.whole(unit, count) }
    }

    /// The day, week, month or year that is `ahead` of this one. `unit` is about its length in days.
    fn whole(&self, unit: i32, ahead: i32) -> Option<Range<Date>> {
        let since_monday = i32::from(self.today.weekday().to_monday_zero_offset());
        match unit {
            1 => self.days_from(ahead, 1),
            30 => whole_month(self.today.checked_add(ahead.months()).ok()?),
            365 => whole_year(self.today.year().checked_add(ahead.try_into().ok()?)?),
            _ => self.days_from(unit * ahead - since_monday, 7),
        }
    }
}

fn one_day(day: Date) -> Option<Range<Date>> {
    Some(day..day.tomorrow().ok()?)
}

fn whole_month(day: Date) -> Option<Range<Date>> {
    Some(day.first_of_month()..day.last_of_month().tomorrow().ok()?)
}

fn whole_year(year: i16) -> Option<Range<Date>> {
    let first = Date::new(year, 1, 1).ok()?;
    Some(first..first.last_of_year().tomorrow().ok()?)
}

fn shift(which: &str) -> i8 {
    i8::from(which == "next") - i8::from(which == "last")
}

/// The place of the name that `word` is, in full or shortened to three letters or more.
fn place_of(word: &str, names: &str) -> Option<i8> {
    let word = if word == "weds" { "wed" } else { word };
    let mut names = (0..).zip(names.split(' ')).take_while(|_| (3..10).contains(&word.len()));
    names.find(|(_, name)| name.starts_with(word)).map(|(place, _)| place)
}

fn ordinal(word: &str) -> Option<i8> {
    ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending))?.parse().ok()
}

fn number(word: &str) -> Option<i32> {
    const NAMES: &str = "one two three four five six seven eight nine ten eleven twelve";
    let named = (1..).zip(NAMES.split(' ')).find(|(_, name)| *name == word);
    match word {
        "a" => Some(1),
        "couple" => Some(2),
        "few" => Some(3),
        _ => named.map(|it| it.0).or(word.parse().ok()).filter(|count| (0..1000).contains(count)),
    }
}
