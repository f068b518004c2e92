//! Each service's export. The files in `tests/exports` are invented rows in the real layouts.

use nearlore_core::{Action, Timestamp};
use nearlore_import::{DateOrder, Error, FileKind, Imported, Importer};

use crate::{added, events, import, importer, items, netflix};

pub fn file(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/exports/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn text(name: &str) -> String {
    String::from_utf8(file(name)).unwrap()
}

pub fn left_out(imported: &Imported) -> Vec<(&str, usize)> {
    imported.left_out.iter().map(|left| (left.reason, left.rows)).collect()
}

#[test]
fn goodreads() {
    let imported = import(file("goodreads.csv"));
    assert_eq!((imported.kind, &imported.notes), (FileKind::Goodreads, &vec![]));
    assert_eq!(
        events(&imported),
        [
            "2021-06-16 impression goodreads:105",
            "2022-01-15 finish goodreads:104 20%",
            "2023-11-20 finish goodreads:102",
            "2024-03-09 finish goodreads:101 100%",
            "2024-04-02 wish goodreads:103",
        ]
    );
    assert_eq!(
        items(&imported),
        [
            "Dune (Dune, #1) [Frank Herbert|Dune]",
            "Мастер и Маргарита [Mikhail Bulgakov]",
            "The Left Hand of Darkness [Ursula K. Le Guin]",
            "1984 [George Orwell]",
            "Ulysses [James Joyce|gave-up]",
        ]
    );
}

#[test]
fn a_later_goodreads_export_adds_only_what_happened_since() {
    let old = text("goodreads.csv");
    for (from, to, new) in [
        (",,2023/11/20", ",2023/12/24,2024/06/01", 0),
        ("Dune (Dune, #1)", "Dune", 0),
        ("to-read,to-read (#1),to-read,,,,0", ",,read,,,,1", 1),
        ("Again soon.\",,,1", "Again soon.\",,,2", 1),
        ("\"=\"\"\"\"\",1,", "\"=\"\"\"\"\",3,", 1),
    ] {
        assert!(old.contains(from));
        assert_eq!(added(&import(&old), &import(old.replace(from, to))), new, "{to}");
    }
}

#[test]
fn letterboxd_diary() {
    let imported = import(file("letterboxd-diary-semicolons.csv"));
    assert_eq!(imported.kind, FileKind::Letterboxd);
    assert_eq!(
        events(&imported),
        [
            "2019-10-31 finish letterboxd:alien-1979 90%",
            "2024-04-28 finish letterboxd:paris-texas-1984",
            "2024-05-02 finish letterboxd:untitled-short 10%",
        ]
    );
    assert_eq!(
        items(&imported),
        ["Alien (1979) []", "Paris, Texas (1984) []", "Untitled Short []"]
    );

    let ratings = import("Date,Name,Year,Letterboxd URI,Rating\n2024-05-01,Alien,1979,x,4.5\n");
    assert_eq!(events(&ratings), ["2024-05-01 finish letterboxd:alien-1979 90%"]);
    assert_eq!(added(&imported, &ratings), 0);
}

#[test]
fn letterboxds_lists_are_told_apart_by_name_or_by_the_caller() {
    let list = b"Date,Name,Year,Letterboxd URI\n2024-05-01,Heat,1995,x\n";
    for (importer, action) in [
        (importer().file_name("export/watched.csv"), "finish"),
        (importer().file_name("watched/Watchlist (1).csv"), "wish"),
        (importer().file_name("watched.csv").action(Action::Wish), "wish"),
    ] {
        let expected = format!("2024-05-01 {action} letterboxd:heat-1995");
        assert_eq!(events(&importer.read(list).unwrap()), [expected]);
    }
    let error = importer().file_name("mine.csv").read(list).unwrap_err();
    assert!(error.missing().unwrap().1 == ["finish", "wish"], "{error}");
}

#[test]
fn imdb_resaved_and_as_exported() {
    let resaved = import(file("imdb-resaved-in-excel.csv"));
    assert_eq!(resaved.kind, FileKind::Imdb);
    assert_eq!(
        events(&resaved),
        ["2019-08-27 finish tt0110413 20%", "2020-04-03 finish tt0211915 90%"]
    );
    assert_eq!(
        items(&resaved),
        ["Amélie (2001) [Comedy|Romance]", "Léon (1994) [Action|Crime|Drama]"]
    );

    let exported = import(
        "Const,Your Rating,Date Rated,Title,Original Title,Title Type,IMDb Rating,Year,Directors\n\
         tt0211915,9,2020-04-03,Amélie,Le fabuleux destin,Movie,8.3,2001,Jean-Pierre Jeunet\n\
         tt5753856,3,2021-01-01,Dark,Dark,TV Series,8.7,2017,\n",
    );
    assert_eq!(items(&exported), ["Amélie (2001) [Jean-Pierre Jeunet]", "Dark (2017) [series]"]);
    assert_eq!(added(&resaved, &exported), 1);
}

#[test]
fn imdbs_scale_is_known_and_a_release_date_can_settle_the_order() {
    let imported =
        import("Const,Your Rating,Date Rated,Title,Release Date\ntt1,4,03/04/2020,Up,25/04/2001\n");
    assert_eq!(events(&imported), ["2020-04-03 finish tt1 40%"]);
}

#[test]
fn imdb_watchlist() {
    let imported = import(
        "Position,Const,Created,Title,Your Rating,Date Rated\n\
         1,tt1,2020-01-01,Up,,\n2,tt2,2020-01-02,Heat,8,2021-01-01\n",
    );
    assert_eq!(events(&imported), ["2020-01-01 wish tt1", "2021-01-01 finish tt2 80%"]);
    assert!(imported.notes[0].contains("which action"));
}

#[test]
fn netflix_history_in_either_date_order() {
    let imported = import(file("netflix-month-first.csv"));
    assert_eq!(imported.kind, FileKind::Netflix);
    assert_eq!(
        events(&imported),
        [
            "2022-03-04 finish netflix:mission-impossible",
            "2022-10-03 finish netflix:dark",
            "2022-10-19 finish netflix:dark",
        ]
    );
    assert_eq!(items(&imported), ["Mission: Impossible []", "Dark [series]"]);
    assert_eq!(
        events(&import(file("netflix-day-first.csv"))),
        ["2021-04-03 finish netflix:lupin", "2021-06-18 finish netflix:lupin"]
    );
}

#[test]
fn netflix_history_whose_order_nothing_settles() {
    let file = file("netflix-ambiguous.csv");
    let message = importer().read(&file).unwrap_err().to_string();
    assert!(message.contains("do not settle") && message.contains("comes first"), "{message}");
    let importer = importer().file_name("NetflixViewingHistory.csv");
    let imported = importer.date_order(DateOrder::DayFirst).read(&file).unwrap();
    assert_eq!(
        events(&imported),
        ["2021-04-03 finish netflix:okja", "2021-04-03 finish netflix:roma"]
    );
}

#[test]
fn netflix_titles() {
    let read =
        |title| netflix(format!("Title,Date\n\"{title}\",2020/05/27\n")).items.remove(0).title;
    for (title, series) in [
        ("Lupin\u{a0}: Saison\u{a0}1\u{a0}: Chapitre\u{a0}2", "Lupin"),
        ("Élite: Temporada 2: Bienvenidos", "Élite"),
        ("Dark: Staffel 1: Lügen", "Dark"),
        ("全裸監督: シーズン1: 裏の世界", "全裸監督"),
        ("黑镜：第 1 季：国歌", "黑镜"),
        ("Star Trek: Voyager: Season 2: Tuvix: Part 1", "Star Trek: Voyager"),
        ("Maid: Limited Series: Dollar Store", "Maid"),
        ("Stranger Things: Stranger Things 4: Chapter One: The Hellfire Club", "Stranger Things"),
        ("Bodyguard: Episode 3", "Bodyguard"),
    ] {
        assert_eq!(read(title), series);
    }
    for film in [
        "Dune: Part Two",
        "Kill Bill: Vol. 1",
        "Star Wars: Episode VIII: The Last Jedi",
        "3:10 to Yuma",
        "1922",
    ] {
        assert_eq!(read(film), film);
    }
}

#[test]
fn netflix_episodes_without_a_season_are_found_by_their_company() {
    let rows = |name: &str, days: [u8; 4]| -> String {
        (1..).zip(days).map(|(n, day)| format!("{name}: No. {n},2020/05/{day}\n")).collect()
    };
    let one = netflix("Title,Date\nWednesday: No. 1,2020/05/20\n");
    let all = netflix(format!(
        "Title,Date\n{}{}",
        rows("Wednesday", [20, 20, 21, 22]),
        rows("Bond", [1, 5, 9, 13])
    ));
    assert_eq!((all.events.len(), all.items.len()), (8, 5));
    assert!(items(&all).contains(&"Wednesday [series]".to_owned()));
    assert_eq!(added(&one, &all), 7);
}

#[test]
fn netflix_activity_never_merges_profiles() {
    let file = file("netflix-activity.csv");
    for importer in [importer(), importer().user("ann"), importer().user("First").profile("Third")]
    {
        let error = importer.read(&file).unwrap_err();
        assert!(error.missing().unwrap().0 == "profile", "{error}");
        assert!(matches!(error, Error::ChooseProfile { names } if names == ["First", "Second"]));
    }
    let first = importer().profile("First").read(&file).unwrap();
    assert_eq!(events(&first), ["2023-01-08T20:01:10Z finish netflix:roma"]);
    assert_eq!(items(&first), ["Roma []"]);
    assert_eq!(left_out(&first), [("other people's", 1), ("trailers", 1)]);
    assert_eq!(items(&importer().user("Second").read(&file).unwrap()), ["Klaus []"]);

    let glimpse = text("netflix-activity.csv").replace(",HOOK,", ",,").replace("Second", "First");
    assert_eq!(left_out(&import(glimpse)), [("views under two minutes", 1)]);
}

#[test]
fn spotify_basic() {
    let imported = import(file("spotify-basic.json"));
    assert_eq!(imported.kind, FileKind::Spotify);
    assert_eq!(
        events(&imported),
        [
            "2025-02-01T07:30:00Z finish spotify:nina-simone:sinnerman",
            "2025-02-01T07:31:00Z skip spotify:queen:bicycle-race",
        ]
    );
    assert_eq!(items(&imported), ["Sinnerman [Nina Simone]", "Bicycle Race [Queen]"]);
    assert!(imported.items.iter().all(|item| item.repeatable));

    let grouped = text("spotify-basic.json").replace("622000", "\"622,000\"");
    assert_eq!(import(grouped), imported);
}

#[test]
fn spotify_extended() {
    let imported = import(file("spotify-extended.json"));
    assert_eq!(
        events(&imported),
        [
            "2023-03-01T08:00:00Z finish spotify:podcast:a-history-podcast",
            "2023-03-02T10:00:00Z finish spotify:miles-davis:blue-in-green",
        ]
    );
    assert_eq!(left_out(&imported), [("private sessions", 1)]);
    let everything = format!("{imported:?}");
    assert!(!everything.contains("192.0.2.7") && !everything.contains("ABBA"));
}

#[test]
fn spotifys_two_histories_agree_on_a_play() {
    let extended = import(text("spotify-extended.json").replace(":00Z", ":41Z"));
    let basic = import(
        r#"[{"endTime":"2023-03-02 10:00","artistName":"Miles Davis","trackName":"Blue in Green","msPlayed":337000},
            {"endTime":"2023-03-01 08:00","podcastName":"A History Podcast","episodeName":"Episode 1","msPlayed":1800000}]"#,
    );
    assert_eq!((basic.events.len(), added(&extended, &basic)), (2, 0));
}

/// A change to these ids would double every history that is imported again.
#[test]
fn event_ids_are_pinned() {
    for (name, id) in [
        ("goodreads.csv", "d24ec6fe080c29e7db5b"),
        ("letterboxd-diary-semicolons.csv", "995972a071227b22643f"),
        ("imdb-resaved-in-excel.csv", "fd52ede9a243c9c58086"),
        ("netflix-month-first.csv", "cc76c2d1a239ba9435f1"),
        ("spotify-basic.json", "e2e67b346bd27614b056"),
    ] {
        let imported = Importer::new(Timestamp(7)).read(&file(name)).unwrap();
        assert_eq!(imported.events[0].id.as_str(), id, "{name}");
    }
}
