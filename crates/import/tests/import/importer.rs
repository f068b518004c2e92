//! Plain files through the importer.

use nearlore_core::{Action, Timestamp, catalog::Item};
use nearlore_import::{FileKind, Imported, Mapping};

use crate::{MARCH_9, events, import, importer, items};

fn catalog() -> Vec<Item> {
    let file = "item_id,title,tags\nalien,Alien (1979),\ndune-84,Dune (1984),\ndune-21,Dune (2021),\n\
                amelie,Amélie (2001),\nb1,Dune,Frank Herbert\ngoodreads:7,Roma,Steven Saylor\n";
    crate::catalog(file).rows
}

fn with_catalog(file: &str) -> Imported {
    importer().catalog(&catalog()).read(file.as_bytes()).unwrap()
}

fn mapped(file: &str, mappings: &[&str]) -> Result<Imported, String> {
    let columns: Result<Vec<Mapping>, _> = mappings.iter().map(|text| text.parse()).collect();
    let imported = columns.and_then(|columns| importer().columns(&columns).read(file.as_bytes()));
    imported.map_err(|error| error.to_string())
}

/// The device links them, so that it does not matter whether the catalogue came first.
#[test]
fn a_row_with_a_title_gives_its_own_item_whatever_the_catalogue() {
    for file in [
        "Name,Year,Letterboxd URI,Rating\nDUNE,2021,,\n",
        "Book Id,Title,Author,Exclusive Shelf\n7,Roma,Steven Saylor,read\n",
        "Title,Date\nAlien,2024-03-09\n",
    ] {
        assert_eq!(with_catalog(file), import(file));
    }
}

#[test]
fn a_second_import_has_nothing_new() {
    let file = "title,author,rating\nEmma,Jane Austen,4\nEmma,Jane Austen,4\n";
    let first = import(file);
    assert_eq!(items(&first), ["Emma [Jane Austen]"]);
    assert_ne!(first.events[0].id, first.events[1].id);
    let second = importer().catalog(&first.items).read(file.as_bytes()).unwrap();
    assert_eq!((second.events, second.items), (first.events, first.items));
}

#[test]
fn a_file_of_ids_gives_the_events_of_its_rows() {
    let file = "item_id,timestamp,rating,action,event_id\nalien,2020-01-01,4,,\nb1,,,wish,e7\n";
    let rows = crate::history(file).rows;
    let expected: Result<Vec<_>, _> = nearlore_import::events(&rows, Timestamp(MARCH_9)).collect();
    assert_eq!(with_catalog(file).events, expected.unwrap());
}

#[test]
fn an_unknown_id_needs_a_title() {
    let imported =
        with_catalog("item_id,title,genres,action\nup,Up,family|comedy,\nheat,,,\nalien,,,adore\n");
    assert_eq!(
        (imported.kind, items(&imported)),
        (FileKind::Plain, vec!["Up [family|comedy]".into()])
    );
    let [heat, alien] = &imported.skipped[..] else { panic!("{:?}", imported.skipped) };
    assert!(heat.line == 3 && heat.reason.contains("no item \"heat\""), "{heat:?}");
    assert!(alien.line == 4 && alien.reason.contains("\"adore\""), "{alien:?}");
}

#[test]
fn titles_of_any_shape_get_ids_of_their_own() {
    let long = "very ".repeat(60);
    let imported = import(format!("title\n+\n÷\n=1+1\n<script>\n{long}long\n{long}short\n"));
    assert_eq!(imported.items.len(), 6);
    assert_eq!(items(&imported)[2..4], ["=1+1 []", "<script> []"]);
}

#[test]
fn the_caller_says_what_a_list_is() {
    let imported =
        importer().action(Action::Wish).read(b"title,action\nUp,\nHeat,watched\n").unwrap();
    assert_eq!(events(&imported), ["2024-03-09 wish title:up", "2024-03-09 finish title:heat"]);
}

#[test]
fn full_width_digits() {
    let imported = import("title,year,date,rating\nUp,２００９,２０２１／３／１３,４．５\n");
    assert_eq!(events(&imported), ["2021-03-13 finish title:up-2009 90%"]);
}

#[test]
fn a_file_that_only_looks_like_netflixs_does_not_lose_a_column_in_silence() {
    assert_eq!(import("Title,Date,Stars\nUp,,4\n").kind, FileKind::Plain);
    assert_eq!(import("Title,Date,Sterne\nUp,,4\n").notes, ["columns not read: \"Sterne\""]);
}

#[test]
fn anyones_table_of_titles_and_dates_keeps_its_titles_whole() {
    let titles = [
        "War: Book One: The Start",
        "War: Book Two: The End",
        "War: Volume 3: After",
        "War: Series 2: Again",
        "Saga: Episode 4",
        "Hunting: Open Season: A Memoir",
        "Notes: Lecture 2: Sorting",
        ": A Colon First",
    ];
    let file = format!("title,date\n{}", titles.map(|it| format!("{it},2024-03-09\n")).concat());
    let whole = |imported: &Imported| {
        titles.iter().all(|title| imported.items.iter().any(|item| item.title == *title))
    };
    let books = import(&file);
    assert!(books.kind == FileKind::Plain && whole(&books), "{:?}", items(&books));

    let mixed = import(file + "Dark: Season 1: Lies,2024-03-09\n");
    assert!(mixed.kind == FileKind::Netflix && whole(&mixed), "{:?}", items(&mixed));
    assert!(items(&mixed).contains(&"Dark [series]".to_owned()));
    assert!(mixed.notes[0].contains("to keep each title whole"), "{:?}", mixed.notes);
}

#[test]
fn mapped_columns() {
    let file = "Meine Filme\nitem;Note (Kritik);Note (meine);Gesehen\nUp;1;4;13.03.2021\n";
    let imported = mapped(file, &["title=item", "rating=Note (meine)", "Date = gesehen"]).unwrap();
    assert_eq!(events(&imported), ["2021-03-13 finish title:up 80%"]);

    let json =
        mapped("{\"was\":\"Up\"}\n{\"was\":\"Heat\",\"wie\":5}\n", &["title=was", "rating=wie"]);
    assert_eq!(events(&json.unwrap())[1], "2024-03-09 finish title:heat 100%");

    let not_netflix = mapped("Title,Date\nIt: Part 1: Derry,\n", &["title=Title"]).unwrap();
    assert_eq!(items(&not_netflix), ["It: Part 1: Derry []"]);
}

#[test]
fn a_wrong_or_missing_mapping_names_the_way_out() {
    for (mappings, words) in [
        (&[][..], "which column holds the titles"),
        (
            &["title=Was", "rating=Sterne"],
            "no column named \"Sterne\" (line 1 has \"Was\", \"Wie\")",
        ),
        (&["colour=Wie"], "one of item_id, title"),
        (&["title"], "FIELD=COLUMN"),
    ] {
        let message = mapped("Was,Wie\nUp,4\n", mappings).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
}
