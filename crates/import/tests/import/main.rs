//! Files as people bring them, through the public interface.

mod attributes;
mod broken_rows;
mod bundles;
mod catalog;
mod chats;
mod exports;
mod forms;
mod history;
mod importer;
mod logs;
mod properties;
mod refusals;
mod services;
mod values;
mod viewings;

use std::io::{Cursor, Write};

use nearlore_core::catalog::{Item, Value};
use nearlore_core::{Content, Event, Timestamp};
use nearlore_import::{
    HistoryOptions, HistoryRow, Imported, Importer, Table, read_catalog, read_history,
};

/// 2024-03-09 at midnight UTC.
const MARCH_9: i64 = 1_709_942_400_000;
const HOUR: i64 = 3_600_000;
const DAY: i64 = 24 * HOUR;

#[track_caller]
fn catalog(file: impl AsRef<[u8]>) -> Table<Item> {
    read_catalog(file.as_ref()).unwrap()
}

#[track_caller]
fn history(file: &str) -> Table<HistoryRow> {
    read_history(file.as_bytes(), &HistoryOptions::default()).unwrap()
}

fn importer<'a>() -> Importer<'a> {
    Importer::new(Timestamp(MARCH_9))
}

#[track_caller]
fn import(file: impl AsRef<[u8]>) -> Imported {
    let imported = importer().read(file.as_ref()).unwrap();
    assert_eq!(imported.skipped, []);
    imported
}

/// A profile's viewing history, under the name that Netflix gives it.
#[track_caller]
fn netflix(file: impl AsRef<[u8]>) -> Imported {
    importer().file_name("NetflixViewingHistory.csv").read(file.as_ref()).unwrap()
}

/// Each event as `2024-03-09 finish alien-1979 90%`, with its time of day if it has one.
fn events(imported: &Imported) -> Vec<String> {
    imported.events.iter().map(line).collect()
}

fn line(event: &Event) -> String {
    let Content::Action { item, action, rating } = &event.content else {
        panic!("{event:?} is not an action");
    };
    let at = jiff::Timestamp::from_millisecond(event.at.0).unwrap().to_string();
    let rating = rating.map(|rating| format!(" {:.0}%", rating.get() * 100.0));
    let at = at.trim_end_matches("T00:00:00Z");
    format!("{at} {} {item}{}", action.name(), rating.unwrap_or_default())
}

/// As `price=4.5 year=1979`.
fn attributes(item: &Item) -> String {
    let each = item.attributes.iter().map(|(name, value)| match value {
        Value::Flag(flag) => format!("{name}={flag}"),
        Value::Number(number) => format!("{name}={number}"),
        Value::Text(text) => format!("{name}={text}"),
    });
    Vec::from_iter(each).join(" ")
}

fn zip(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Each new item as `Alien (1979) [horror|space]`.
fn items(imported: &Imported) -> Vec<String> {
    imported.items.iter().map(|item| format!("{} [{}]", item.title, item.tags.join("|"))).collect()
}

/// How many of the later file's events the earlier one lacks.
fn added(earlier: &Imported, later: &Imported) -> usize {
    later.events.iter().filter(|new| earlier.events.iter().all(|old| old.id != new.id)).count()
}

fn titles(table: &Table<Item>) -> Vec<&str> {
    table.rows.iter().map(|row| row.title.as_str()).collect()
}

/// Checks the line of every skipped row, and some words of its reason.
#[track_caller]
fn assert_skipped<T>(table: &Table<T>, expected: &[(u64, &str)]) {
    assert_eq!(table.skipped.len(), expected.len(), "{:?}", table.skipped);
    for (skipped, (line, words)) in table.skipped.iter().zip(expected) {
        assert!(skipped.line == *line && skipped.reason.contains(words), "{skipped:?}");
    }
}

#[track_caller]
fn assert_noted<T>(table: &Table<T>, words: &str) {
    assert!(table.notes.iter().any(|note| note.contains(words)), "{:?}", table.notes);
}
