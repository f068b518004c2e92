//! Files that cannot be read get a message with the cause and the way out.

use std::fs::{self, File};

use nearlore_import::{Error, MAX_FILE_BYTES, MAX_SKIPPED_ROWS, read_catalog, read_file};

#[test]
fn contents() {
    let noise: Vec<u8> = (1..=255).collect();
    let all_broken = format!("item_id,title\n{}", "x\n".repeat(MAX_SKIPPED_ROWS + 1));
    for (file, words) in [
        (&b""[..], "is empty"),
        (b"\xEF\xBB\xBF \r\n", "is empty"),
        (b",,\n,,\n", "header row"),
        (b"PK\x03\x04\x14\0", "save a workbook as CSV"),
        (b"\x1F\x8B\x08\0", "gzip; unpack it"),
        (b"<!doctype html>", "HTML or XML"),
        (&noise, "binary"),
        (b"\xFF\xFEi\0d", "cut off"),
        (b"i\0d\0,\0n\0a\0m\0e\0", "UTF-16 without a byte-order mark"),
        (b"1,Up\n2,Heat\n", "no item_id column (line 1 has \"1\", \"Up\")"),
        (b"Films\nitem_id;label\n1;Up\n", "no title column (line 2 has \"item_id\", \"label\")"),
        (b"item_id,title,Title\n", "two title columns"),
        (b"{\"items\": [{\"id\": 1, \"title\": \"Up\"}]}", "in each JSON object"),
        (b"[{\"id\": 1, \"title\": \"Up\"},\n", "cut off"),
        (b"[\n{\"id\": 1,\n\"title\": Up}]", "line 3 is not valid JSON"),
        (all_broken.as_bytes(), "rows cannot be read, starting at line 2"),
    ] {
        let message = read_catalog(file).unwrap_err().to_string();
        assert!(message.contains(words), "{message:?} lacks {words:?}");
    }
}

#[test]
fn a_table_without_rows_is_not_an_error() {
    for file in ["item_id,title", "[]"] {
        assert!(crate::catalog(file).rows.is_empty());
    }
}

#[test]
fn paths() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("items.csv");
    assert!(matches!(read_file(&path), Err(Error::NotFound(_))));
    assert!(matches!(read_file(folder.path()), Err(Error::Folder(_))));
    fs::write(&path, "text").unwrap();
    assert_eq!(read_file(&path).unwrap(), b"text");
    File::create(&path).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
    assert!(matches!(read_file(&path), Err(Error::TooLarge)));
}
