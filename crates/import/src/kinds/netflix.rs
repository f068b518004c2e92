//! Netflix's viewing history (`Title,Date`) and its account-wide viewing activity, ratings and
//! list.
//!
//! An episode is an event about its series. Only the title tells one from a film.
//!
//! A title is an episode if it numbers a season in any language, as `Dark: Season 1: Lies` does, or
//! ends as in `(Episode 3)`, or if at least four titles start with the same name and two of them
//! were seen within a day. A thumb down is 1 out of 5, a thumb up 4, and two thumbs 5. Trailers,
//! views under two minutes and later sittings within a day are left out.
//!
//! Anyone can write a table of titles and dates. Unless the file's name says that it is Netflix's,
//! only a title that plainly names a season and an episode counts as one, and a file with no such
//! title is a plain history.

use std::collections::{HashMap, HashSet};

use nearlore_core::Action;
use nearlore_text::among;

use super::{Activity, Drafts, Former, Hints, MINUTE, Row, SERIES};
use crate::{
    Error, cell,
    conventions::{Draft, Resolved},
    subject::{self, Detail, Subject},
    table::{Column, Source},
    time::{DAY, Time},
    viewings::Mention,
};

const COLUMNS: [Column; 5] = [
    Column::required(&["title"]),
    Column::required(&["start_time", "date"]),
    Column::optional(&["profile_name"]),
    Column::optional(&["duration"]),
    Column::optional(&["supplemental_video_type"]),
];

const RATINGS: [Column; 6] = [
    Column::required(&["title_name"]),
    Column::optional(&["profile_name"]),
    Column::optional(&["thumbs_value"]),
    Column::optional(&["star_value"]),
    Column::optional(&["event_utc_ts", "region_view_date"]),
    Column::optional(&["utc_title_add_date"]),
];

const UNNAMED: &str = "titles that Netflix no longer names";

/// Whether it is one of the account's files, rather than a profile's own history.
pub(crate) fn names_profiles(source: &Source<'_>) -> Result<bool, Error> {
    Ok(source.heading(&RATINGS)?.is_some_and(|heading| heading.present[1]))
}

/// Whether a table of titles and dates is a profile's viewing history.
pub(super) fn is_history(source: &Source<'_>, hints: &Hints<'_>) -> bool {
    let episodes = || source.read(&COLUMNS, |_, [title, ..]| Ok(series_of(title, false).map(drop)));
    is_named_so(hints) || episodes().is_ok_and(|episodes| !episodes.rows.is_empty())
}

fn is_named_so(hints: &Hints<'_>) -> bool {
    ["netflix", "viewinghistory"].iter().any(|name| hints.stem().contains(name))
}

/// For a plain row with this title, in a table that has been read as a viewing history before.
pub(super) fn former(title: &str, action: Action) -> Option<Former> {
    let identity = Some(identity(&subject::title(title).ok()?).into());
    Some(Former { action, identity, time_unit: Some(MINUTE), is_rated: false })
}

fn identity(title: &str) -> String {
    format!("netflix:{}", subject::slug(title))
}

pub(super) fn read(source: &Source<'_>, hints: &Hints<'_>) -> Drafts {
    if source.heading(&RATINGS)?.is_some_and(|heading| heading.present[0]) {
        return read_ratings(source);
    }
    let is_bare = super::is_titles_and_dates(source)?;
    let is_certain = !is_bare || is_named_so(hints);
    let mut drafts =
        source.read(&COLUMNS, |line, [title, time, profile, duration, supplement]| {
            let mut row = if cell::value(supplement).is_some() {
                Row::left_out("trailers")
            } else if is_glimpse(duration) {
                Row::left_out("views under two minutes")
            } else if title.is_empty() || is_certain && title.starts_with(':') {
                Row::left_out(UNNAMED)
            } else {
                let title = subject::title(title)?;
                let subject = subject_of(&title, is_certain)?;
                let mention =
                    if subject.item.tags.is_empty() { Mention::Dated } else { Mention::Episode };
                Row::identified(subject, hints.action.unwrap_or(Action::Finish), identity(&title))
                    .mentioning(mention)
                    .changed(|it| it.may_be_anything = !is_certain)
            };
            row.person = Some(subject::text(profile)).filter(|name| !name.is_empty());
            Draft::new(line, row, time, "").map(Some)
        })?;
    drafts.notes.extend(is_bare.then(|| {
        "it was read as Netflix's viewing history, in which an episode counts towards its series; \
         to keep each title whole, name the title column"
            .to_owned()
    }));
    Ok(drafts)
}

/// `Ratings.csv` and `MyList.csv`.
fn read_ratings(source: &Source<'_>) -> Drafts {
    source.read(&RATINGS, |line, [title, profile, thumbs, stars, rated, listed]| {
        // 1 is a thumb down, 2 a thumb up, and 3 two thumbs up. Stars under 1 are no rating.
        let rating = match (cell::whole("Thumbs Value", thumbs)?, cell::whole("Star Value", stars))
        {
            (Some(1), _) => "1/5".to_owned(),
            (Some(2), _) => "4/5".to_owned(),
            (Some(3), _) => "5/5".to_owned(),
            (Some(value @ 4..), _) => {
                return Err(format!("Thumbs Value is {value}; write 1, 2 or 3"));
            }
            (_, Ok(Some(stars @ 1..))) => format!("{stars}/5"),
            _ => String::new(),
        };
        let subject = || subject_of(&subject::title(title)?, true);
        let mut row = match (title, &*rating, listed) {
            ("", ..) => Row::left_out(UNNAMED),
            (_, "", "") => Row::left_out("ratings that were taken back"),
            (_, "", _) => Row::new(subject()?, Action::Wish),
            _ => Row::new(subject()?, Action::Finish).mentioning(Mention::Undated),
        };
        row.person = Some(subject::text(profile)).filter(|name| !name.is_empty());
        Draft::new(line, row, cell::value(rated).unwrap_or(listed), &rating).map(Some)
    })
}

fn subject_of(title: &str, is_certain: bool) -> Result<Subject, String> {
    let detail = subject::year_of(title).map_or(Detail::None, Detail::Year);
    series_of(title, is_certain).map_or_else(|| Subject::named("netflix", title, detail), series)
}

fn series(name: &str) -> Result<Subject, String> {
    Ok(Subject::named("netflix", name, Detail::None)?.tagged([SERIES]))
}

/// Whether playing stopped before it could show any interest. Much of that is autoplay.
fn is_glimpse(duration: &str) -> bool {
    const TWO_MINUTES: i64 = 2 * MINUTE;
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

/// The `Dark` of `Dark: Season 1: Lies`, in the languages below or any that numbers its seasons.
/// Unless it `is_certain` that Netflix wrote the title, what a book's title could say does not count.
fn series_of(title: &str, is_certain: bool) -> Option<&str> {
    const SEASONS: &str = "season saison temporada staffel stagione seizoen säsong sæson sesong \
        kausi sezon sezonul évad сезон κύκλος الموسم עונה ซีซั่น musim mùa シーズン 시즌 季 řada \
        sezóna sezona";
    const PARTS: &str = "série serie series part partie parte teil deel del część パート 파트 volume vol volumen ausgabe \
        book livre libro buch livro collection sammlung colección coleção séria část časť \
        kısım kitap svazek cilt";
    const WHOLE: &str = "limited-series miniseries miniserie mini-série minissérie serie-limitada \
        série-limitée リミテッドシリーズ 리미티드-시리즈 迷你剧 迷你影集 minisérie mini-dizi \
        miniserial minisarja minisorozat";
    const EPISODES: &str = "episode épisode episodio episódio folge aflevering avsnitt odcinek \
        bölüm エピソード 話 화 集 díl epizoda epizóda epizód jakso afsnit episod серия επεισόδιο";

    let has_word = |part: &str, words: &str| {
        let mut found = part.split(|c: char| c == '-' || c == '第' || c.is_ascii_digit());
        found.any(|found| among(found, words))
    };
    let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
    let is_numbered = |part: &str| {
        let part = subject::slug(part);
        let mut words = part.split('-');
        words.clone().count() == 2 && words.any(|word| word.len() <= 2 && cell::is_digits(word))
    };
    // The viewing activity ends an episode's title with `(Episode 3)`.
    let (name, remark) = subject::split_title(title);
    let is_episode = remark
        .is_some_and(|it| is_certain && has_digit(it) && has_word(&subject::slug(it), EPISODES));
    let by_season = parts(title).find_map(|(before, rest)| {
        let next = parts(rest).next();
        let part = subject::slug(next.map_or(rest, |(part, _)| part));
        let is_short = part.split('-').count() <= 3;
        let is_series = match next {
            // `Dune: Part Two` is a film, since no episode follows.
            Some(_) => {
                let number =
                    part.strip_prefix(&subject::slug(before)).and_then(|end| end.strip_prefix('-'));
                let is_season = is_short && has_word(&part, SEASONS);
                let is_part = is_short && has_word(&part, PARTS);
                among(&part, WHOLE)
                    || is_season && has_digit(&part)
                    || is_certain && (is_season || is_part || number.is_some_and(cell::is_digits))
            }
            None => is_certain && is_short && has_word(&part, EPISODES) && has_digit(&part),
        };
        is_series.then_some(before)
    });
    let by_number =
        || parts(title).find(|(_, rest)| parts(rest).next().is_some_and(|it| is_numbered(it.0)));
    let by_remark = || is_episode.then(|| parts(name).next().map_or(name, |part| part.0));
    by_season.or_else(|| by_number().filter(|_| is_certain).map(|part| part.0)).or_else(by_remark)
}

/// Puts the oldest row first, joins the sittings of one viewing, and finds the series whose episodes
/// name no season.
///
/// `Show: Pilot` is an episode if the file has `Show` as a series, or has several titles that
/// start so, two of them within a day. Films that share a name are seldom watched like that.
pub(super) fn review(rows: &mut [Resolved<Row>]) {
    const SEVERAL: usize = 4;
    // Ratings and lists name whole titles, and people rate a run of sequels in one go.
    let is_viewing = |it: &Activity| !it.is_undated() && it.action != Action::Wish;

    // The newest comes first, and within a day only the order tells which came last.
    if rows.first().map(|row| row.at) >= rows.last().map(|row| row.at) {
        rows.reverse();
    }
    let mut started: HashMap<String, i64> = HashMap::new();
    for Resolved { row, at, is_day, .. } in &mut *rows {
        if let (Ok(activity), Some(at), false) = (&row.activity, *at, *is_day)
            && is_viewing(activity)
        {
            match started.get(&activity.identity) {
                Some(start) if (at - start).abs() < DAY => {
                    row.activity = Err("later sittings of one viewing")
                }
                _ => _ = started.insert(activity.identity.clone(), at),
            }
        }
    }
    let mut shows = HashSet::new();
    let mut groups: HashMap<&str, Vec<(&str, i64)>> = HashMap::new();
    for Resolved { row, at, .. } in &*rows {
        let Some(activity) = row.activity.as_ref().ok().filter(|it| is_viewing(it)) else {
            continue;
        };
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
            |pair: &[(&str, i64)]| pair[0].0 != pair[1].0 && (pair[0].1 - pair[1].1).abs() < DAY;
        if titles.len() >= SEVERAL && views.windows(2).any(in_a_row) {
            shows.insert(start.to_owned());
        }
    }
    for activity in
        rows.iter_mut().filter_map(|row| row.row.activity.as_mut().ok()).filter(|it| is_viewing(it))
    {
        let item = &activity.subject.item;
        let is_open = item.tags.is_empty() && !activity.may_be_anything;
        let show = parts(&item.title).find(|part| is_open && shows.contains(part.0));
        if let Some(Ok(subject)) = show.map(|(name, _)| series(name)) {
            activity.subject = subject;
            activity.mention = activity.mention.map(|_| Mention::Episode);
        }
    }
}
