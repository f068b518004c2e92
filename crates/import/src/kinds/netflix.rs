//! Netflix's viewing history (`Title,Date`) and its account-wide viewing activity.
//!
//! An episode is an event about its series. Only the title tells one from a film.

use std::collections::{HashMap, HashSet};

use nearlore_core::Action;

use super::{Drafts, Hints, Row};
use crate::{
    cell,
    conventions::{Draft, Resolved},
    subject::{self, MatchBy, Subject},
    table::{Column, Source},
    time::Time,
};

const COLUMNS: [Column; 5] = [
    Column::required(&["title"]),
    Column::required(&["start_time", "date"]),
    Column::optional(&["profile_name"]),
    Column::optional(&["duration"]),
    Column::optional(&["supplemental_video_type"]),
];

const SERIES: &str = "series";

pub(super) fn read(source: &Source<'_>, hints: &Hints<'_>) -> Drafts {
    source.read(&COLUMNS, |line, [title, time, profile, duration, supplement]| {
        let mut row = if cell::value(supplement).is_some() {
            Row::left_out("trailers")
        } else if is_glimpse(duration) {
            Row::left_out("views under two minutes")
        } else if title.is_empty() || title.starts_with(':') {
            Row::left_out("titles that Netflix no longer names")
        } else {
            let title = subject::title(title)?;
            let subject = series_of(&title).map_or_else(|| named(&title), series)?;
            let identity = format!("netflix:{}", subject::slug(&title));
            Row::identified(subject, hints.action.unwrap_or(Action::Finish), identity)
        };
        row.person = Some(subject::text(profile)).filter(|name| !name.is_empty());
        Draft::new(line, row, time, "").map(Some)
    })
}

fn named(title: &str) -> Result<Subject, String> {
    Subject::named("netflix", title, subject::year_of(title).map_or(MatchBy::Film, MatchBy::Year))
}

fn series(name: &str) -> Result<Subject, String> {
    // Not matched by title: the catalogue's Fargo is the film.
    Ok(Subject::named("netflix", name, MatchBy::Id)?.tagged([SERIES]))
}

/// Whether playing stopped before it could show any interest. Much of that is autoplay.
fn is_glimpse(duration: &str) -> bool {
    const TWO_MINUTES: i64 = 120_000;
    duration.contains(':')
        && matches!(Time::parse(&format!("1970-01-01 {duration}")), Ok(Time::Exact(..TWO_MINUTES)))
}

/// The title's parts, each with all that comes before it.
fn parts(title: &str) -> impl Iterator<Item = (&str, &str)> {
    let colons = title.match_indices([':', '：']);
    colons.filter_map(|(at, colon)| {
        let after = &title[at + colon.len()..];
        // `3:10 to Yuma` and `Re:Zero` have one part.
        (colon != ":" || after.starts_with(' '))
            .then(|| (title[..at].trim_end(), after.trim_start()))
    })
}

/// The `Dark` of `Dark: Season 1: Lies`, in any of the languages below.
fn series_of(title: &str) -> Option<&str> {
    const SEASONS: &str = "season saison temporada staffel stagione seizoen säsong sæson sesong \
        kausi sezon sezonul série serie series évad сезон κύκλος الموسم עונה ซีซั่น musim mùa \
        シーズン 시즌 季 part partie parte teil deel del część パート 파트 volume vol volumen ausgabe \
        book livre libro buch livro collection sammlung colección coleção";
    const WHOLE: &str = "limited-series miniseries miniserie mini-série minissérie serie-limitada \
        série-limitée リミテッドシリーズ 리미티드-시리즈 迷你剧 迷你影集";
    const EPISODES: &str = "episode épisode episodio episódio folge aflevering avsnitt odcinek \
        bölüm エピソード 話 화 集";

    let has_word = |part: &str, words: &str| {
        let mut found = part.split(|c: char| c == '-' || c == '第' || c.is_ascii_digit());
        found.any(|found| words.split(' ').any(|word| word == found))
    };
    parts(title).find_map(|(before, rest)| {
        let next = parts(rest).next();
        let part = subject::slug(next.map_or(rest, |(part, _)| part));
        let is_short = part.split('-').count() <= 3;
        let is_series = match next {
            // `Dune: Part Two` is a film, since no episode follows.
            Some(_) => {
                let number =
                    part.strip_prefix(&subject::slug(before)).and_then(|end| end.strip_prefix('-'));
                (is_short && has_word(&part, SEASONS))
                    || WHOLE.split(' ').any(|name| name == part)
                    || number.is_some_and(cell::is_digits)
            }
            None => {
                is_short && has_word(&part, EPISODES) && part.contains(|c: char| c.is_ascii_digit())
            }
        };
        is_series.then_some(before)
    })
}

/// Puts the oldest row first, and finds the series whose episodes name no season.
///
/// `Show: Pilot` is an episode if the file has `Show` as a series, or has several titles that
/// start so, two of them within a day. Films that share a name are seldom watched like that.
pub(super) fn review(rows: &mut [Resolved<Row>]) {
    const SEVERAL: usize = 4;
    const DAY: u64 = 86_400_000;

    // The newest comes first, and within a day only the order tells which came last.
    if rows.first().map(|row| row.at) >= rows.last().map(|row| row.at) {
        rows.reverse();
    }
    let mut shows = HashSet::new();
    let mut groups: HashMap<&str, Vec<(&str, i64)>> = HashMap::new();
    for Resolved { row, at, .. } in &*rows {
        let Ok(activity) = &row.activity else { continue };
        let item = &activity.subject.item;
        if !item.tags.is_empty() {
            shows.insert(item.title.clone());
        } else if let (Some((start, _)), Some(at)) = (parts(&item.title).next(), at) {
            groups.entry(start).or_default().push((&item.title, *at));
        }
    }
    for (start, views) in groups {
        let titles: HashSet<&str> = views.iter().map(|view| view.0).collect();
        let in_a_row =
            |pair: &[(&str, i64)]| pair[0].0 != pair[1].0 && pair[0].1.abs_diff(pair[1].1) < DAY;
        if titles.len() >= SEVERAL && views.windows(2).any(in_a_row) {
            shows.insert(start.to_owned());
        }
    }
    for activity in rows.iter_mut().filter_map(|row| row.row.activity.as_mut().ok()) {
        let item = &activity.subject.item;
        let show = parts(&item.title).find(|part| item.tags.is_empty() && shows.contains(part.0));
        if let Some(Ok(subject)) = show.map(|(name, _)| series(name)) {
            activity.subject = subject;
        }
    }
}
