//! Files as people bring them, through the public interface.

mod broken_rows;
mod catalog;
mod forms;
mod history;
mod properties;
mod refusals;
mod values;

use nearlore_import::{CatalogRow, HistoryOptions, HistoryRow, Table, read_catalog, read_history};

/// 2024-03-09 at midnight UTC.
const MARCH_9: i64 = 1_709_942_400_000;
const HOUR: i64 = 3_600_000;
const DAY: i64 = 24 * HOUR;

#[track_caller]
fn catalog(file: impl AsRef<[u8]>) -> Table<CatalogRow> {
    read_catalog(file.as_ref()).unwrap()
}

#[track_caller]
fn history(file: &str) -> Table<HistoryRow> {
    read_history(file.as_bytes(), &HistoryOptions::default()).unwrap()
}

fn titles(table: &Table<CatalogRow>) -> Vec<&str> {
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
