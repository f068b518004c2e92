//! What each service's rows mean: statuses, dates, thumbs, episodes and boilerplate.

use jiff::tz::{self, TimeZone};
use nearlore_import::{Error, FileKind};
use serde_json::json;

use crate::exports::{file, left_out, text};
use crate::{added, attributes, events, import, importer, items, netflix, zip};

#[test]
fn storygraph_keeps_each_books_status_date_and_rating() {
    let imported = import(file("storygraph.csv"));
    assert_eq!(imported.kind, FileKind::StoryGraph);
    assert_eq!(
        events(&imported),
        [
            "2023-06-20 skip storygraph:terry-pratchett:good-omens",
            "2024-01-19 finish storygraph:octavia-e-butler:kindred 85%",
            "2024-02-01 open storygraph:stanisław-lem:solaris",
            "2024-02-15 wish storygraph:jane-austen:emma",
        ]
    );
    assert_eq!(attributes(&imported.items[0]), "author=Octavia E. Butler isbn=9780807083697");
    assert_eq!(attributes(&imported.items[1]), "author=Terry Pratchett|Neil Gaiman");
    let by_month = import("Title,Read Status,Last Date Read\nUp,read,2021/07\nIt,paused,\n");
    assert_eq!(events(&by_month)[0], "2021-07-01 finish storygraph:up");
}

#[test]
fn a_book_that_was_not_finished_is_a_skip() {
    for (shelves, action) in [
        (",did-not-finish", "skip"),
        ("\"dnf, fantasy\",read", "skip"),
        ("Didn't finish,", "skip"),
        ("dnf,to-read", "wish"),
    ] {
        let file = format!("Book Id,Title,Bookshelves,Exclusive Shelf\n1,Up,{shelves}\n");
        assert_eq!(events(&import(file)), [format!("2024-03-09 {action} goodreads:1")]);
    }
}

#[test]
fn history_rows_carry_what_links_them() {
    let goodreads = import(
        "Book Id,Title,Author,ISBN,Original Publication Year,Exclusive Shelf\n\
         1,Dune,Frank Herbert,\"=\"\"0441013597\"\"\",1965,read\n",
    );
    assert_eq!(
        attributes(&goodreads.items[0]),
        "author=Frank Herbert isbn=9780441013593 year=1965"
    );
    let imdb = import(
        "Const,Title,Original Title,Title Type,Year,Directors\n\
         tt0111161,Die Verurteilten,The Shawshank Redemption,Film,1994,Frank Darabont\n\
         tt0944947,Le Trône de fer,Game of Thrones,Série télévisée,2011,\n",
    );
    assert_eq!(
        attributes(&imdb.items[0]),
        "director=Frank Darabont imdb=tt0111161 original_title=The Shawshank Redemption year=1994"
    );
    assert_eq!(items(&imdb)[1], "Le Trône de fer (2011) [series]");
    let plain = import("title,imdbID,tmdbID,rating\nThe Matrix,133093,603.0,5\n");
    assert_eq!(attributes(&plain.items[0]), "imdb=tt0133093 tmdb=603");
}

#[test]
fn scrobbles_have_their_own_times_with_or_without_a_header() {
    let imported = import(file("lastfm.csv"));
    assert_eq!(
        events(&imported),
        [
            "2024-03-09T09:30:00Z finish lastfm:sigur-rós:hoppípolla",
            "2024-03-13T18:30:15Z finish lastfm:nina-simone:sinnerman",
        ]
    );
    assert_eq!(left_out(&imported), [("repeated rows", 1)]);
    for file in [
        "Queen,Jazz,Mustapha,\nNina Simone,Pastel Blues,Sinnerman,13 Mar 2024 18:30\n",
        "Artist,Album,Track,Date\nNina Simone,,Sinnerman,2024-03-13 18:30\n",
        "uts,utc_time,artist,track\n1.71E+09,\"13 Mar 2024, 18:30\",Nina Simone,Sinnerman\n",
    ] {
        let other = import(file);
        assert_eq!(
            (other.kind, other.events.len(), added(&imported, &other)),
            (FileKind::LastFm, 1, 0)
        );
    }
    let broken = importer()
        .read(b"Queen,Jazz,Mustapha,13 Mar 2024 18:30\nA,B,C,13 Mar 2024 18:40\nA,B,C,soon\n");
    assert_eq!(broken.unwrap().skipped[0].line, 3);
}

#[test]
fn trakts_csv_and_json_agree() {
    let csv = import(file("trakt-history.csv"));
    let expected = [
        "2024-03-09T21:00:00Z finish trakt:series:dark-2017",
        "2024-03-09T21:00:00Z finish trakt:series:dark-2017",
        "2024-03-13T20:15:00Z finish trakt:léon-1994",
    ];
    assert_eq!(events(&csv), expected);
    assert_eq!(attributes(&csv.items[0]), "imdb=tt0110413 tmdb=101 year=1994");
    assert_eq!(attributes(&csv.items[1]), "imdb=tt5753856 year=2017");

    let film = json!({"title": "Léon", "year": 1994, "ids": {"trakt": 70, "imdb": "tt0110413"}});
    let show = json!({"title": "Dark", "year": 2017, "ids": {"trakt": 120, "imdb": null}});
    let episode = |number| json!({"watched_at": "2024-03-09T21:00:00.000Z", "type": "episode", "episode": {"season": 1, "number": number, "title": "x"}, "show": show});
    let history = json!([{"watched_at": "2024-03-13T20:15:00.000Z", "type": "movie", "movie": film}, episode(1), episode(2)]);
    assert_eq!(added(&csv, &import(history.to_string())), 0);

    let listed = json!([{"listed_at": "2024-04-01T10:00:00Z", "type": "show", "show": show}]);
    let all = import(zip(&[
        ("watched-history-1.json", history.to_string()),
        ("watched-movies.json", json!([{"plays": 1, "last_watched_at": "2024-03-13T20:15:00Z", "movie": film}]).to_string()),
        ("ratings-movies.json", json!([{"rated_at": "2024-03-20T08:00:00Z", "rating": 4, "type": "movie", "movie": film}]).to_string()),
        ("collection-movies.json", json!([{"collected_at": "2020-01-01T00:00:00Z", "movie": film}]).to_string()),
        ("lists-favorites.json", listed.to_string()),
        ("lists-list-7-worst.json", listed.to_string()),
        ("lists-watchlist.json", "[]".to_owned()),
    ]));
    let rest = [
        "2024-03-13T20:15:00Z finish trakt:léon-1994 40%",
        "2024-04-01T10:00:00Z like trakt:series:dark-2017",
    ];
    assert_eq!(events(&all), [&expected[..2], &rest].concat());
}

#[test]
fn a_date_column_of_any_name_is_read_or_refused() {
    for header in ["watched_at", "Gesehen am", "Fecha de visionado"] {
        let imported = import(format!("title,{header},Release Date\nUp,13.03.2021,2009-05-29\n"));
        assert_eq!(events(&imported), ["2021-03-13 finish title:up"], "{header}");
    }
    let unreadable = importer().read(b"title,Datum\nUp,last spring\n").unwrap();
    assert!(unreadable.events.is_empty() && unreadable.skipped[0].reason.contains("not a date"));
    let two = importer().read(b"title,Started,Ended\nUp,2021-03-01,2021-03-13\n");
    assert!(matches!(two, Err(Error::ChooseDate { names }) if names == ["Ended", "Started"]));
    assert_eq!(
        events(&import("title,pages,code\nUp,45360,9780441013593\n")),
        ["2024-03-09 finish title:up"]
    );
}

#[test]
fn a_date_without_a_time_is_that_day_in_any_zone() {
    for file in [
        "title,at\nUp,2021-03-13\n",
        "Title,Date\nUp,3/13/21\n",
        "Const,Title,Date Rated\ntt1,Up,44268\n",
    ] {
        for hours in [-11, -5, 0, 9, 13] {
            let zone = TimeZone::fixed(tz::offset(hours));
            let imported = importer().zone(zone.clone()).read(file.as_bytes()).unwrap();
            let at = jiff::Timestamp::from_millisecond(imported.events[0].at.0).unwrap();
            assert_eq!(zone.to_datetime(at).date().to_string(), "2021-03-13", "{file} {hours}");
            assert_eq!(added(&import(file), &imported), 0);
        }
    }
    let west = importer().zone(TimeZone::fixed(tz::offset(-5)));
    let timed = west.read(b"title,at\nUp,2021-03-13T00:00:00Z\nIt,1615593600\n").unwrap();
    assert_eq!(events(&timed), ["2021-03-13 finish title:up", "2021-03-13 finish title:it"]);
}

#[test]
fn a_series_is_one_item_in_any_language() {
    for title in [
        "Temný: 1. řada: Tajemství",
        "Temný: Řada 2: Lži (2. díl)",
        "Temný: 1. Sezon: Sırlar",
        "Temný: Mini Dizi: Sırlar (3. Bölüm)",
        "Temný: 2. Kısım: Yalanlar",
        "Temný: Secrets (Episode 3)",
        "Temný: Season 1: Lies (Episode 12)",
        "Temný (Folge 4)",
        "Temný: Hooaeg 1: Saladused",
    ] {
        assert_eq!(
            items(&netflix(format!("Title,Date\n{title},13. 3. 2021\n"))),
            ["Temný [series]"],
            "{title}"
        );
    }
}

#[test]
fn netflixs_thumbs_are_ratings() {
    let imported = import(file("netflix-ratings.csv"));
    assert_eq!(
        events(&imported),
        [
            "2015-11-30T09:00:00Z finish netflix:amélie 60%",
            "2021-02-23T19:00:00Z finish netflix:dark 80%",
            "2022-05-02T21:10:00Z finish netflix:léon 20%",
            "2023-01-19T08:00:00Z finish netflix:roma 100%",
        ]
    );
    assert_eq!(left_out(&imported), [("ratings that were taken back", 1)]);
    let list =
        import("Profile Name,Title Name,Country,Utc Title Add Date\nFirst,Okja,GB,2020-07-04\n");
    assert_eq!(events(&list), ["2020-07-04 wish netflix:okja"]);
}

#[test]
fn youtubes_titles_lose_their_boilerplate_in_any_language() {
    let english = import(file("youtube.json"));
    assert_eq!(english.kind, FileKind::YouTube);
    let expected = ["How to fold a crêpe [Small Kitchen]", "Sinnerman [Nina Simone]"];
    assert_eq!(items(&english), expected);
    assert_eq!(left_out(&english), [("adverts", 1), ("videos that YouTube no longer names", 1)]);
    for (before, after) in [
        ("", " angesehen"),
        ("Vous avez regardé ", ""),
        ("", "を視聴しました"),
        ("Vaatasite videot ", ""),
        ("Ön ezt: ", " megnézte"),
    ] {
        let mut rows: Vec<serde_json::Value> = serde_json::from_str(&text("youtube.json")).unwrap();
        for row in &mut rows {
            row["title"] =
                format!("{before}{}{after}", &row["title"].as_str().unwrap()[8..]).into();
        }
        let imported = import(json!(rows).to_string());
        assert_eq!(items(&imported), expected, "{before}…{after}");
        assert_eq!(added(&english, &imported), 0);
    }
}

#[test]
fn takeouts_web_page_reads_like_its_json() {
    let entry = |product, body: &str, details| {
        format!(
            "<div class=\"outer-cell mdl-cell\"><p class=\"mdl-typography--title\">{product}<br></p>\
         <div class=\"content-cell mdl-typography--body-1\">{body}<br></div>\
         <div class=\"content-cell mdl-typography--caption\"><b>Products:</b><br>&emsp;YouTube<br>{details}\
         <b>Why is this here?</b><br>Your Google Account, <a href=\"https://example.com\">here</a>.</div></div>"
        )
    };
    let watched = |id, title, rest| {
        format!(
            "Watched\u{a0}<a href=\"https://www.youtube.com/watch?v={id}\">{title}</a><br>{rest}"
        )
    };
    let page = format!(
        "<html><head><style>{}</style></head><body>{}{}</body></html>",
        "p{}".repeat(50_000),
        entry(
            "YouTube",
            &watched(
                "aaaaaaaaaaa",
                "Tom &amp; Jerry&#39;s",
                "<a href=\"c\">Cartoons</a><br>Mar 13, 2024, 1:30:00\u{202f}PM EST"
            ),
            ""
        ),
        entry(
            "YouTube",
            &watched("c", "Buy", "Mar 9, 2024, 9:29:00 AM EST"),
            "<b>Details:</b><br>&emsp;From Google Ads<br>"
        ),
    );
    for imported in [
        import(&page),
        import(zip(&[
            ("Takeout/YouTube/history/watch-history.html", &page),
            ("Takeout/archive_browser.html", &"<html>".to_owned()),
        ])),
    ] {
        assert_eq!(items(&imported), ["Tom & Jerry's [Cartoons]"]);
        assert_eq!(events(&imported), ["2024-03-13T18:30:00Z finish youtube:aaaaaaaaaaa"]);
        assert_eq!(added(&import(file("youtube.json")), &imported), 0);
    }
}

#[test]
fn spotifys_skips_and_repeated_rows() {
    let play = |time: &str, skipped| json!({"ts": format!("2023-03-02T{time}:00Z"), "ms_played": 95_000, "master_metadata_track_name": "So What", "skipped": skipped});
    let rows = json!([
        play("10:00", Some(true)),
        play("11:00", Some(false)),
        play("11:00", Some(false)),
        play("12:00", None)
    ]);
    let expected = ["10:00:00Z skip", "11:00:00Z finish", "12:00:00Z finish"]
        .map(|it| format!("2023-03-02T{it} spotify:so-what"));
    let imported = import(rows.to_string());
    assert_eq!(
        (events(&imported), left_out(&imported)),
        (expected.to_vec(), vec![("repeated rows", 1)])
    );

    let basic =
        json!([{"endTime": "2023-03-02 10:00", "trackName": "So What", "msPlayed": 95_000}]);
    let files = [
        ("a/StreamingHistory0.json", basic),
        ("b/Audio_0.json", rows.clone()),
        ("b/Audio_1.json", rows),
    ];
    assert_eq!(events(&import(zip(&files.map(|(name, rows)| (name, rows.to_string()))))), expected);
}

#[test]
fn a_catalogue_is_not_taken_for_a_history() {
    for file in [
        "item_id,title,tags,description\nup,Up,family,A house flies\n",
        "movieId,title,genres\n1,Up (2009),Comedy\n",
        "sku,name,price,rating\nA1,Kettle,19.99,4.4\n",
        "id,title,in stock,created_at\n1,Kettle,yes,2024-01-01\n",
        "title,genres,overview\nUp,Comedy,A house flies\n",
        "product_name,price\nKettle,19.99\n",
        "title,author,in stock\nEmma,Jane Austen,yes\n",
        "[{\"item_id\": 1, \"title\": \"Up\"}]",
    ] {
        assert!(matches!(importer().read(file.as_bytes()), Err(Error::Catalog)), "{file}");
    }
    for file in [
        "item_id,title,rating\nup,Up,4\n",
        "item_id,title,price,date\nup,Up,4,2024-01-01\n",
        "title,author\nEmma,Jane Austen\n",
        "title,rating,description\nUp,4,A house flies\n",
        "title,price,date\nKettle,19.99,2024-01-01\n",
    ] {
        assert_eq!(import(file).events.len(), 1, "{file}");
    }
    let told = importer().action(nearlore_core::Action::Wish).read(b"item_id,title\nup,Up\n");
    assert_eq!(events(&told.unwrap()), ["2024-03-09 wish up"]);
}

#[test]
fn a_like_is_a_liking_and_keeps_the_id_that_it_had() {
    let file = |action| format!("title,action\nUp,{action}\n");
    for word in ["like", "Liked", "favourite"] {
        assert_eq!(events(&import(file(word))), ["2024-03-09 like title:up"]);
        assert_eq!(added(&import(file("finish")), &import(file(word))), 0);
    }
}
