//! One event for each viewing, however its files arrive.

use jiff::tz::{self, TimeZone};
use nearlore_core::{Event, EventId, merge::Erased};
use nearlore_import::{Error, Imported};

use crate::exports::text;
use crate::{events, import, importer, zip};

const DIARY: (&str, &str) = (
    "diary.csv",
    "Date,Name,Year,Letterboxd URI,Rating,Rewatch,Tags,Watched Date\n\
     2020-01-03,Alien,1979,a,4,,,2020-01-01\n\
     2023-05-02,Alien,1979,b,4.5,Yes,,2023-05-01\n\
     2022-02-02,Heat,1995,c,,,,2022-02-01\n",
);
const REVIEWS: (&str, &str) = (
    "reviews.csv",
    "Date,Name,Year,Letterboxd URI,Rating,Rewatch,Review,Tags,Watched Date\n\
     2023-05-02,Alien,1979,b,4.5,Yes,Still good,,2023-05-01\n",
);
const RATINGS: (&str, &str) = (
    "ratings.csv",
    "Date,Name,Year,Letterboxd URI,Rating\n\
     2023-05-04,Alien,1979,x,4.5\n2022-03-01,Heat,1995,y,3\n2021-06-06,Up,2009,z,5\n",
);
const WATCHED: (&str, &str) = (
    "watched.csv",
    "Date,Name,Year,Letterboxd URI\n\
     2020-01-03,Alien,1979,x\n2022-02-05,Heat,1995,y\n2021-06-01,Up,2009,z\n2019-09-09,Jaws,1975,w\n",
);
const LIKES: (&str, &str) =
    ("likes/films.csv", "Date,Name,Year,Letterboxd URI\n2019-09-09,Jaws,1975,w\n");

const ALL: [&str; 6] = [
    "2019-09-09 finish letterboxd:jaws-1975",
    "2019-09-09 like letterboxd:jaws-1975",
    "2020-01-01 finish letterboxd:alien-1979 80%",
    "2021-06-06 finish letterboxd:up-2009 100%",
    "2022-02-01 finish letterboxd:heat-1995 60%",
    "2023-05-01 finish letterboxd:alien-1979 90%",
];

/// What a device does with an import's events.
#[derive(Default)]
struct Store {
    events: Vec<Event>,
    erased: Erased,
    hours_east: i8,
}

impl Store {
    /// Says how many events were added or replaced.
    fn import(&mut self, name: &str, file: impl AsRef<[u8]>) -> usize {
        let zone = TimeZone::fixed(tz::offset(self.hours_east));
        let importer = importer().zone(zone).file_name(name).stored(&self.events, &self.erased);
        let Imported { mut events, replaced, .. } = importer.read(file.as_ref()).unwrap();
        replaced.iter().for_each(|id| self.erase(id));
        events.retain(|it| {
            !self.erased.refuses(&it.id) && self.events.iter().all(|old| old.id != it.id)
        });
        let changes = events.len() + replaced.len();
        self.events.extend(events);
        changes
    }

    fn erase(&mut self, id: &EventId) {
        self.events.retain(|event| event.id != *id);
        self.erased.0.insert(Erased::mark(id), true);
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.events.iter().map(crate::line));
        lines.sort();
        lines
    }
}

fn orders<T: Copy>(all: &[T]) -> Vec<Vec<T>> {
    let with_first = |first| {
        let mut rest = all.to_vec();
        let first = rest.remove(first);
        orders(&rest).into_iter().map(move |rest| [vec![first], rest].concat())
    };
    if all.is_empty() { vec![Vec::new()] } else { (0..all.len()).flat_map(with_first).collect() }
}

#[test]
fn letterboxds_zip_gives_each_viewing_once() {
    let deleted = ("deleted/diary.csv", &*DIARY.1.replace("Heat", "Cats"));
    let list = (
        "lists/worst.csv",
        "Letterboxd list export v7\nDate,Name,Tags,URL\n2024-01-01,Worst,,x\n\nPosition,Name,Year,URL\n1,Cats,2019,x\n",
    );
    let mut lines = events(&import(zip(&[DIARY, REVIEWS, RATINGS, WATCHED, LIKES, deleted, list])));
    lines.sort();
    assert_eq!(lines, ALL);
}

#[test]
fn separate_imports_in_any_order_come_to_the_same_and_then_add_nothing() {
    let files = [DIARY, REVIEWS, RATINGS, WATCHED, LIKES];
    for (order, hours_east) in orders(&files).into_iter().zip([0, -8, 9].into_iter().cycle()) {
        let mut store = Store { hours_east, ..Store::default() };
        order.iter().for_each(|(name, file)| _ = store.import(name, file));
        let names = Vec::from_iter(order.iter().map(|file| file.0));
        let mut days =
            Vec::from_iter(store.lines().iter().map(|line| line.replace("T08:00:00Z", "")));
        days.sort();
        assert_eq!(days, ALL, "{names:?}");
        let again: usize = files.iter().map(|(name, file)| store.import(name, file)).sum();
        assert_eq!(again + store.import("all.zip", zip(&files)), 0, "{names:?}");
    }
}

#[test]
fn a_changed_rating_is_no_second_viewing() {
    let mut store = Store::default();
    store.import("all.zip", zip(&[DIARY, RATINGS]));
    let later = RATINGS.1.replace("2022-03-01,Heat,1995,y,3", "2024-01-01,Heat,1995,y,1");
    assert_eq!(
        [
            store.import("ratings.csv", &later),
            store.import("ratings.csv", &later),
            store.import(RATINGS.0, RATINGS.1)
        ],
        [1, 0, 0]
    );
    assert_eq!(store.lines().last().unwrap(), "2024-01-01 dislike letterboxd:heat-1995 20%");
}

#[test]
fn an_erased_rating_does_not_cost_the_viewing() {
    let mut store = Store::default();
    store.import(RATINGS.0, RATINGS.1);
    store.events.clone().iter().for_each(|event| store.erase(&event.id));
    store.import(WATCHED.0, WATCHED.1);
    assert_eq!((store.import(RATINGS.0, RATINGS.1), store.events.len()), (0, 4));
}

#[test]
fn an_event_that_the_app_recorded_is_not_replaced_by_a_later_viewing() {
    let mut store = Store::default();
    store.import(
        "app.csv",
        "item_id,title,date,event_id\nletterboxd:heat-1995,Heat,2015-01-01,mine\n",
    );
    store.import(DIARY.0, DIARY.1);
    assert_eq!(store.events.len(), 4);
}

#[test]
fn netflixs_history_activity_and_ratings_count_a_viewing_once() {
    let history = (
        "NetflixViewingHistory.csv",
        "Title,Date\nDark: Season 1: Lies,2023/01/14\nDark: Season 1: Secrets,2023/01/14\nRoma,2023/01/08\n",
    );
    let activity = (
        "ViewingActivity.csv",
        "Profile Name,Start Time,Duration,Title\n\
         A,2023-01-15 03:00:00,00:50:00,Dark: Season 1: Lies (Episode 2)\n\
         A,2023-01-15 02:00:00,00:50:00,Dark: Season 1: Secrets (Episode 1)\n\
         A,2023-01-08 22:30:00,01:00:00,Roma\nA,2023-01-08 20:00:00,01:15:00,Roma\n",
    );
    let ratings = (
        "Ratings.csv",
        "Profile Name,Title Name,Thumbs Value,Event Utc Ts\nA,Dark,2,2023-01-16 10:00:00\nA,Roma,1,2023-02-01 10:00:00\n",
    );
    let files = [history, activity, ratings];
    for order in orders(&files) {
        let mut store = Store::default();
        order.iter().for_each(|(name, file)| _ = store.import(name, file));
        let mut what = Vec::from_iter(
            store.lines().iter().map(|line| line.split_once(' ').unwrap().1.to_owned()),
        );
        what.sort();
        assert_eq!(
            what,
            ["finish netflix:dark", "finish netflix:dark 80%", "finish netflix:roma 20%"],
            "{order:?}"
        );
        assert_eq!(
            files.iter().map(|(name, file)| store.import(name, file)).sum::<usize>(),
            0,
            "{order:?}"
        );
    }
    assert_eq!(import(zip(&files)).events.len(), 3);

    let anothers = zip(&[activity, ("Ratings.csv", &ratings.1.replace("\nA,", "\nB,"))]);
    assert!(matches!(importer().read(&anothers), Err(Error::ChooseProfile { .. })));
}

#[test]
fn an_event_from_a_row_that_was_read_in_part_gives_way_to_the_right_one() {
    for (before, after) in [
        ("title\nKindred\nGood Omens\nSolaris\nEmma\n".to_owned(), text("storygraph.csv")),
        ("title,year\nLéon,1994\n".to_owned(), text("trakt-history.csv")),
        ("title,time\nWatched Sinnerman,2024-03-09T09:30:00Z\n".to_owned(), text("youtube.json")),
        (
            "title,rating\nUp,4\n".to_owned(),
            "title,rating,watched_at\nUp,4,2020-02-02\n".to_owned(),
        ),
        (
            "Book Id,Title,Exclusive Shelf\n1,Up,read\n".to_owned(),
            "Book Id,Title,Bookshelves,Exclusive Shelf\n1,Up,dnf,read\n".to_owned(),
        ),
    ] {
        let mut store = Store::default();
        store.import("before", before);
        store.import("after", &after);
        assert_eq!(store.events, import(&after).events);
    }
}

#[test]
fn a_table_that_was_once_taken_for_netflixs_neither_doubles_nor_revives_its_rows() {
    let file = "Title,Date\nWar: Book 1: Start,2024-03-09\nWar: Book 2: End,2024-03-08\n";
    let mut store = Store::default();
    store.import("NetflixViewingHistory.csv", file);
    store.erase(&store.events[0].id.clone());
    for _ in 0..2 {
        store.import("books.csv", file);
        assert_eq!(store.lines(), ["2024-03-09 finish title:war-book-1-start"]);
    }
}
