//! Why a file or a value cannot be read.

use std::{fmt, io, path::PathBuf};

use crate::{
    MAX_ENTRIES, MAX_FILE_BYTES, MAX_HISTORY_ROWS, MAX_LOG_ROWS, MAX_ROW_BYTES, MAX_SKIPPED_ROWS,
    MAX_ZIP_RATIO,
};

/// Why a whole file, or a value given on its own, cannot be read.
///
/// Each message is one line that names the cause and the way out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Nothing exists at the path.
    #[error("there is no file at {0:?}; check the name and the folder")]
    NotFound(PathBuf),
    /// The path names a folder.
    #[error("{0:?} is a folder; name a file inside it")]
    Folder(PathBuf),
    /// The system refused to read the file.
    #[error("cannot read {path:?}: {cause}; check that the file is readable")]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file is over [`MAX_FILE_BYTES`].
    #[error("the file is larger than {} MiB; split it into smaller files", MAX_FILE_BYTES >> 20)]
    TooLarge,
    /// A history is over [`MAX_HISTORY_ROWS`].
    #[error("the file is over its limit of {MAX_HISTORY_ROWS} rows; split it into smaller files")]
    TooManyRows,
    /// A log is over [`MAX_LOG_ROWS`].
    #[error("the log is over its limit of {MAX_LOG_ROWS} rows; keep only its newest rows")]
    TooLongLog,
    /// A folder or a ZIP has over [`MAX_ENTRIES`] files.
    #[error("it holds more than {MAX_ENTRIES} files; name the folder or file that has the data")]
    TooManyEntries,
    /// The files to be read are too large together.
    #[error("there is more than {} GiB to read; split it up", .limit >> 30)]
    TooMuchData {
        /// The most that is read, in bytes.
        limit: u64,
    },
    /// The files to be read from a ZIP are over [`MAX_ZIP_RATIO`].
    #[error(
        "the ZIP unpacks to more than {MAX_ZIP_RATIO} times its size, which no real export does; \
         if you trust it, unpack it and import the folder"
    )]
    ZipBomb,
    /// One conversation or one note is too large to be held in memory.
    #[error("{what} is over its limit of {} MiB; remove it or split it up", .limit >> 20)]
    LongDocument {
        /// Which of the two.
        what: &'static str,
        /// Its limit in bytes.
        limit: usize,
    },
    /// A ZIP is cut off, or its headers are untrue.
    #[error("the file is a ZIP that is damaged or cut off ({0}); download it again")]
    DamagedZip(String),
    /// A folder or a ZIP lacks the file that is needed.
    #[error("it holds no {wanted}{found}")]
    NotAmong {
        /// What was looked for.
        wanted: &'static str,
        /// What it holds instead, and the way out.
        found: String,
    },
    /// A file inside a folder or a ZIP cannot be read.
    #[error("{}: {cause}", .name.escape_debug())]
    Within {
        /// Its path there.
        name: String,
        /// Why.
        cause: Box<Error>,
    },
    /// A line is over [`MAX_ROW_BYTES`].
    #[error("line {line} is over its limit of {} MiB; shorten it or remove it", MAX_ROW_BYTES >> 20)]
    LongLine {
        /// Which.
        line: usize,
    },
    /// The file holds nothing but white space.
    #[error("the file is empty; it needs a header row that names the columns, then the rows")]
    Empty,
    /// The file is not a table in readable text.
    #[error("the file is {kind}; {remedy}")]
    Unsupported {
        /// What the file looks like.
        kind: &'static str,
        /// How to get a readable file from it.
        remedy: &'static str,
    },
    /// A required column is absent.
    #[error(
        "the file has no {column} column (line {line} has {found}); \
         name one {column} in the header row, or in each JSON object"
    )]
    MissingColumn {
        /// The column's usual name.
        column: &'static str,
        /// The line that looks most like a header.
        line: u64,
        /// The names on that line, quoted.
        found: String,
    },
    /// Nothing in a plain file says what its rows are about.
    #[error(
        "the file has no item_id or title column (line {line} has {}); \
         name one so, or say which column holds the titles",
        quoted_list(.names)
    )]
    NoItems {
        /// The line that looks most like a header.
        line: u64,
        /// The names on that line.
        names: Vec<String>,
    },
    /// The caller mapped a column that the file lacks.
    #[error(
        "the file has no column named {} (line {line} has {found}); check its spelling",
        Quoted(.name)
    )]
    UnknownColumn {
        /// The name that the caller gave.
        name: String,
        /// The line that looks most like a header.
        line: u64,
        /// The names on that line, quoted.
        found: String,
    },
    /// The file holds several people and none was chosen, or it lacks the one who was.
    #[error("the file holds the history of {}; choose one", quoted_list(.names))]
    ChooseProfile {
        /// Everyone in the file, sorted.
        names: Vec<String>,
    },
    /// Letterboxd's `watched.csv` and `watchlist.csv` look alike, and this file was renamed.
    #[error("this Letterboxd file could list films seen or films to see; say which")]
    ChooseAction,
    /// What was given as a history lists items, and nothing that anyone did.
    #[error(
        "this is a catalogue, not one person's history; import it as a catalogue, \
         or if it lists what you have had, say which action it stands for"
    )]
    Catalog,
    /// A plain file has several columns of dates, and none has a usual name.
    #[error("{} could each say when a row happened; choose one of those columns", quoted_list(.names))]
    ChooseDate {
        /// Their names.
        names: Vec<String>,
    },
    /// Two columns have the same name.
    #[error("line {line} has two {column} columns; rename or remove one")]
    RepeatedColumn {
        /// The column's usual name.
        column: &'static str,
        /// The header's line.
        line: u64,
    },
    /// A JSON array is damaged, so that the rows after the damage cannot be found.
    #[error("line {line} is not valid JSON: {cause}; correct it or export the file again")]
    Json {
        /// Where the damage is.
        line: u64,
        /// What is wrong there.
        cause: String,
    },
    /// More than [`MAX_SKIPPED_ROWS`] rows are broken.
    #[error("more than {MAX_SKIPPED_ROWS} rows cannot be read, starting at line {line}: {reason}")]
    TooManySkipped {
        /// The first broken row.
        line: u64,
        /// What is wrong with it.
        reason: String,
    },
    /// A date reads both day first and month first, and the rest of the file does not settle it.
    #[error(
        "line {line}: {} could be day first or month first, and the other dates do not settle it; \
         say which comes first",
        Quoted(.value)
    )]
    DateOrder {
        /// The first such row.
        line: u64,
        /// Its date.
        value: String,
    },
    /// A value given on its own, such as a time or a rating, is unreadable.
    #[error("{0}")]
    Value(String),
}

impl Error {
    /// Whether the input is past one of the limits.
    pub fn is_past_a_limit(&self) -> bool {
        match self {
            Self::Within { cause, .. } => cause.is_past_a_limit(),
            Self::TooLarge | Self::TooManyRows | Self::LongLine { .. } | Self::TooLongLog => true,
            Self::TooManyEntries
            | Self::TooMuchData { .. }
            | Self::ZipBomb
            | Self::LongDocument { .. } => true,
            _ => false,
        }
    }

    /// Whether a catalogue was given where a history was wanted.
    pub fn is_catalog(&self) -> bool {
        matches!(self.cause(), Self::Catalog)
    }

    /// The choice that would make the file readable, if that is all it lacks: the name of the
    /// request's field, and the values that it could have.
    pub fn missing(&self) -> Option<(&'static str, Vec<String>)> {
        let mapped = |field, names: &[String]| {
            let named = names.iter().filter(|name| !name.is_empty());
            ("columns", named.map(|name| format!("{field}={name}")).collect())
        };
        let either = |field, both: [&str; 2]| (field, both.map(str::to_owned).into());
        Some(match self.cause() {
            Self::NoItems { names, .. } => mapped("title", names),
            Self::ChooseDate { names } => mapped("timestamp", names),
            Self::ChooseProfile { names } => ("profile", names.clone()),
            Self::ChooseAction => either("action", ["finish", "wish"]),
            Self::DateOrder { .. } => either("date_order", ["day-first", "month-first"]),
            _ => return None,
        })
    }

    fn cause(&self) -> &Self {
        if let Self::Within { cause, .. } = self { cause.cause() } else { self }
    }

    /// Why reading the file at `path` failed.
    pub(crate) fn io(path: impl Into<PathBuf>, cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::NotFound => Self::NotFound(path.into()),
            // Only unpacking gives these.
            io::ErrorKind::InvalidData
            | io::ErrorKind::InvalidInput
            | io::ErrorKind::UnexpectedEof => Self::DamagedZip(cause.to_string()),
            io::ErrorKind::Unsupported => Self::Unsupported {
                kind: "in a ZIP that is not compressed by Deflate",
                remedy: "unpack it and import the folder",
            },
            _ => Self::Io { path: path.into(), cause },
        }
    }
}

/// A piece of the user's text, made safe for one line of a terminal.
pub(crate) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_CHARS: usize = 40;
        match self.0.char_indices().nth(SHOWN_CHARS) {
            Some((end, _)) => write!(f, "{:?}…", &self.0[..end]),
            None => write!(f, "{:?}", self.0),
        }
    }
}

/// The first few of `names`, quoted.
pub(crate) fn quoted_list(names: &[impl AsRef<str>]) -> String {
    const SHOWN_NAMES: usize = 6;
    let shown = names.iter().take(SHOWN_NAMES);
    let shown: Vec<_> = shown.map(|name| Quoted(name.as_ref()).to_string()).collect();
    let more = if names.len() > SHOWN_NAMES { " and more" } else { "" };
    shown.join(", ") + more
}
