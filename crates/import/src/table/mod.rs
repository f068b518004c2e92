//! One way to read rows by column name, whatever the file's format.
//!
//! The contents decide the format, and not the file's name. Text is split by commas, tabs,
//! semicolons, `|` or the character on a `sep=` line. Up to 50 lines may come before the header.
//! Blank rows and repeated headers are passed over, and a `Total` row at the foot is skipped. Empty
//! cells may be added or left off at the end of a row only where the file does so as a habit, since
//! in one row it signals shifted cells.

mod columns;
mod delimited;
mod json;
mod records;
mod stream;

use std::borrow::Cow;

pub(crate) use columns::{Column, IGNORED, key};
pub(crate) use stream::stream;

use crate::{Error, MAX_FILE_BYTES, MAX_ROW_BYTES, MAX_SKIPPED_ROWS, cell, encoding};

/// What a file held.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Table<T> {
    /// The readable rows, in the file's order.
    pub rows: Vec<T>,
    /// The rows left out, in the file's order.
    pub skipped: Vec<Skipped>,
    /// What was inferred or ignored, for the user to check.
    pub notes: Vec<String>,
}

/// A row that was left out.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// The line on which the row starts, counted from 1 as an editor does.
    pub line: u64,
    /// The cause and the way out, on one line.
    pub reason: String,
}

/// Opens and closes a block of code in Markdown.
const FENCE: &str = "```";

/// A row's cells in the order of the columns asked for, and if they are wanted its others under
/// their names; or why it has none.
type Cells<'a, const N: usize> = Result<([&'a str; N], Vec<(&'a str, &'a str)>), String>;

/// A file's text, which can be read more than once.
pub(crate) struct Source<'a> {
    text: Cow<'a, str>,
    notes: Vec<String>,
    /// What to add to a line of the text to get the file's, where the text is only a part of it, or
    /// has a header that the file lacks.
    line_shift: i64,
}

/// The names that a file gives its columns.
pub(crate) struct Heading<const N: usize> {
    pub line: u64,
    pub names: Vec<String>,
    /// Which of the columns asked for are there.
    pub present: [bool; N],
}

impl<'a> Source<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::after_lines(bytes, 0)
    }

    fn after_lines(bytes: &'a [u8], lines_before: u64) -> Result<Self, Error> {
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(Error::TooLarge);
        }
        let mut notes = Vec::new();
        let text = encoding::decode(bytes, &mut notes)?;
        if text.chars().all(cell::is_padding) {
            return Err(Error::Empty);
        }
        if !json::is_json(&text)
            && let Some(at) = text.split('\n').position(|line| line.len() >= MAX_ROW_BYTES)
        {
            return Err(Error::LongLine { line: at + 1 + lines_before as usize });
        }
        Ok(Self { text, notes, line_shift: lines_before.cast_signed() })
    }

    /// A table that was made from a file of another form.
    pub fn of_text(text: String) -> Self {
        Self { text: text.into(), notes: Vec::new(), line_shift: 0 }
    }

    /// The same rows under a header, for a file that has none.
    pub fn under(self, header: &str) -> Self {
        Self { text: format!("{header}{}", self.text).into(), line_shift: -1, ..self }
    }

    pub fn is_json(&self) -> bool {
        json::is_json(&self.text)
    }

    /// Whether this text comes in about its first rows.
    pub fn starts_with_rows_of(&self, text: &str) -> bool {
        self.text[..self.text.floor_char_boundary(32 << 10)].contains(text)
    }

    /// The cells of its first lines, split by commas.
    pub fn first_rows(&self) -> Vec<Vec<String>> {
        let (mut cursor, mut cells, mut rows) = (Cursor::new(&self.text), Vec::new(), Vec::new());
        while rows.len() < 2 && !cursor.rest.trim_start().is_empty() {
            let _ = records::next(&mut cursor, ',', &mut cells);
            rows.push(cells.iter().map(|text| cell::clean(text).to_owned()).collect());
        }
        rows
    }

    /// Whether it has more than `limit` rows, told without parsing them. Each line counts, or in JSON
    /// each opening brace, so a cell of several lines or a nested object counts as more than one.
    pub fn has_more_rows_than(&self, limit: usize) -> bool {
        let mark = if json::is_json(&self.text) { '{' } else { '\n' };
        self.text.trim_end().matches(mark).nth(limit).is_some()
    }

    /// The header that names most of `columns`, or the keys of the first JSON objects.
    /// `None` for JSON without an object.
    pub fn heading<const N: usize>(
        &self,
        columns: &[Column; N],
    ) -> Result<Option<Heading<N>>, Error> {
        let found = if json::is_json(&self.text) {
            json::layout(&self.text, columns)?
        } else {
            Some(delimited::layout(&self.text, columns)?)
        };
        Ok(found.map(|(line, layout)| Heading {
            line,
            present: layout.positions.map(|position| position.is_some()),
            names: layout.names,
        }))
    }

    /// Hands `parse` each row's line and cleaned cells, in the order of `columns`.
    ///
    /// The cell of an absent column is empty. `parse` returns a row, `None` to drop it quietly, or
    /// the reason to skip it.
    pub fn read<T, const N: usize>(
        &self,
        columns: &[Column; N],
        mut parse: impl FnMut(u64, [&str; N]) -> Result<Option<T>, String>,
    ) -> Result<Table<T>, Error> {
        self.read_rows(columns, false, |line, cells, _| parse(line, cells))
    }

    /// The same, and hands `parse` each of the row's other cells too, under its column's name.
    pub fn read_all<T, const N: usize>(
        &self,
        columns: &[Column; N],
        parse: impl FnMut(u64, [&str; N], &[(&str, &str)]) -> Result<Option<T>, String>,
    ) -> Result<Table<T>, Error> {
        self.read_rows(columns, true, parse)
    }

    fn read_rows<T, const N: usize>(
        &self,
        columns: &[Column; N],
        wants_others: bool,
        mut parse: impl FnMut(u64, [&str; N], &[(&str, &str)]) -> Result<Option<T>, String>,
    ) -> Result<Table<T>, Error> {
        let mut table = Table::with_notes(self.notes.clone());
        let add = |line: u64, cells: Cells<'_, N>| {
            let line = line.saturating_add_signed(self.line_shift);
            let row = cells.and_then(|(cells, mut others)| {
                cells.iter().try_for_each(|text| cell::within("a value", text, MAX_ROW_BYTES))?;
                others.iter_mut().for_each(|other| other.1 = cell::clean(other.1));
                parse(line, cells.map(cell::clean), &others)
            });
            table.add(line, row)
        };
        let notes = if self.is_json() {
            json::read(&self.text, columns, wants_others, add)?
        } else {
            delimited::read(&self.text, columns, wants_others, add)?
        };
        table.notes.extend(notes);
        Ok(table)
    }
}

impl<T> Table<T> {
    /// A second pass, for what only the whole file can tell. `finish` returns a row or the reason
    /// to skip it.
    pub(crate) fn refine<U>(
        self,
        mut finish: impl FnMut(T) -> Result<U, Skipped>,
    ) -> Result<Table<U>, Error> {
        let mut table = Table::with_notes(self.notes);
        table.skipped = self.skipped;
        table.rows.reserve_exact(self.rows.len());
        for row in self.rows {
            match finish(row) {
                Ok(row) => table.rows.push(row),
                Err(skipped) => table.add(skipped.line, Err(skipped.reason))?,
            }
        }
        table.skipped.sort_by_key(|skipped| skipped.line);
        Ok(table)
    }

    /// For a known layout, whose other columns are no surprise.
    pub(crate) fn drop_note_on_ignored_columns(&mut self) {
        self.notes.retain(|note| !note.starts_with(IGNORED));
    }

    /// Adds the next part of the same file.
    pub(crate) fn extend(&mut self, part: Self) -> Result<(), Error> {
        self.rows.extend(part.rows);
        for note in part.notes {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
        part.skipped.into_iter().try_for_each(|row| self.add(row.line, Err(row.reason)))
    }

    pub(crate) fn with_notes(notes: Vec<String>) -> Self {
        Self { rows: Vec::new(), skipped: Vec::new(), notes }
    }

    fn add(&mut self, line: u64, row: Result<Option<T>, String>) -> Result<(), Error> {
        match row {
            Ok(row) => self.rows.extend(row),
            Err(reason) => self.skipped.push(Skipped { line, reason }),
        }
        if self.skipped.len() > MAX_SKIPPED_ROWS {
            let Skipped { line, reason } = self.skipped.swap_remove(0);
            return Err(Error::TooManySkipped { line, reason });
        }
        Ok(())
    }
}

/// A place in a text whose lines end with `\n`.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    rest: &'a str,
    line: u64,
}

impl<'a> Cursor<'a> {
    fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1 }
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let (passed, rest) = self.rest.split_at(bytes);
        self.line += passed.bytes().filter(|&byte| byte == b'\n').count() as u64;
        self.rest = rest;
        passed
    }

    fn take_line(&mut self) -> &'a str {
        self.advance(self.rest.find('\n').map_or(self.rest.len(), |end| end + 1))
    }

    fn skip_while(&mut self, skip: impl Fn(char) -> bool) {
        self.advance(self.rest.len() - self.rest.trim_start_matches(skip).len());
    }
}
