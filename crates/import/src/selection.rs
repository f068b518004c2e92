//! Finding the histories among the many files that a service hands out.

use std::io::{self, Cursor};

use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::{
    Bundle, Entry, Error, FileKind, MAX_FILE_BYTES, MAX_HISTORY_BYTES, catalog,
    error::quoted_list,
    kinds::{self, Hints},
};

/// How much of a file's start tells what it is. A page of Takeout starts with 140 kB of styles.
const START_BYTES: usize = 256 << 10;

/// The files of a bundle that are read as histories.
pub(crate) struct Selection {
    pub entries: Vec<Entry>,
    pub notes: Vec<String>,
}

/// A ZIP of only the histories in a folder or a ZIP, which is small enough to send wherever the
/// [`Importer`](crate::Importer) runs; and notes on what was passed over.
pub fn pack_histories(
    bundle: &mut Bundle<'_>,
    columns: &[crate::Mapping],
) -> Result<(Vec<u8>, Vec<String>), Error> {
    let Selection { entries, notes } = select(bundle, &Hints { columns, ..Hints::default() })?;
    let fits = entries.iter().map(|entry| entry.size).sum::<u64>() < MAX_FILE_BYTES / 2;
    let method = if fits { CompressionMethod::Stored } else { CompressionMethod::Deflated };
    let options = SimpleFileOptions::default().compression_method(method);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for entry in &entries {
        let failed = |cause| Error::io(&entry.name, cause).within(entry, false);
        zip.start_file(&entry.name, options).map_err(|error| failed(error.into()))?;
        io::copy(&mut bundle.reader(entry)?, &mut zip).map_err(failed)?;
    }
    let zip = zip.finish().map_err(|error| Error::io("the ZIP", error.into()))?;
    Ok((zip.into_inner(), notes))
}

/// How surely a file is a history. Only the surest of a bundle's files are read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Not,
    /// A plain table that says when, how well or what was done.
    Events,
    Service,
}

pub(crate) fn select(bundle: &mut Bundle<'_>, hints: &Hints<'_>) -> Result<Selection, Error> {
    if bundle.is_lone_file() {
        return Ok(Selection { entries: bundle.entries().to_vec(), notes: Vec::new() });
    }
    let files = classify(bundle, hints)?;
    let best = files.iter().map(|file| file.1).max().unwrap_or(Fit::Not);
    if best < Fit::Service && catalog::is_movielens(bundle) {
        return Err(Error::Catalog);
    }
    // A table that is alone is read like a lone file, so that it gets the same errors.
    if files.len() != 1 && best == Fit::Not {
        return Err(Error::not_among("history that can be read", bundle));
    }
    let (read, passed): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| file.1 == best);
    let entries: Vec<Entry> = read.into_iter().map(|file| file.0).collect();
    if let Some(entry) = entries.iter().find(|entry| entry.size > MAX_FILE_BYTES) {
        return Err(Error::TooLarge.within(entry, false));
    }
    if entries.iter().map(|entry| entry.size).sum::<u64>() > MAX_HISTORY_BYTES {
        return Err(Error::TooMuchData { limit: MAX_HISTORY_BYTES });
    }
    let inner_zips = bundle.entries().iter().filter(|entry| entry.extension() == "zip");
    let mut passed: Vec<&Entry> = inner_zips.chain(passed.iter().map(|file| &file.0)).collect();
    passed.sort_by_key(|entry| entry.name.matches('/').count());
    let passed: Vec<_> = passed.into_iter().map(short_name).collect();
    let note = format!("files not read: {}", quoted_list(&passed));
    Ok(Selection { entries, notes: Vec::from_iter((!passed.is_empty()).then_some(note)) })
}

/// A file's name with its folder's, which tells `likes/films.csv` from any other.
pub(crate) fn short_name(entry: &Entry) -> &str {
    let start = entry.name.rmatch_indices('/').nth(1).map_or(0, |(at, _)| at + 1);
    let name = &entry.name[start..];
    if name.chars().count() > 40 { name.rsplit('/').next().unwrap_or(name) } else { name }
}

/// Each table, by its start. Photos, videos and the like are never opened.
fn classify(bundle: &mut Bundle<'_>, hints: &Hints<'_>) -> Result<Vec<(Entry, Fit)>, Error> {
    /// Bounds the work on a ZIP of very many files that each unpack to a long start.
    const MOST_BYTES: u64 = 512 << 20;
    let is_table = |entry: &&Entry| entry.is_table() || entry.extension() == "html";
    let tables: Vec<Entry> = bundle.entries().iter().filter(is_table).cloned().collect();
    let length =
        |entry: &Entry| if entry.extension() == "html" { START_BYTES } else { START_BYTES / 8 };
    if tables.iter().map(|entry| entry.size.min(length(entry) as u64)).sum::<u64>() > MOST_BYTES {
        return Err(Error::TooManyEntries);
    }
    let classified = tables.into_iter().map(|entry| {
        let start =
            bundle.start(&entry, length(&entry)).map_err(|error| error.within(&entry, false))?;
        let fit = fit(&entry, &start, hints).unwrap_or(Fit::Not);
        Ok((entry, fit))
    });
    classified.collect()
}

fn fit(entry: &Entry, start: &[u8], hints: &Hints<'_>) -> Result<Fit, Error> {
    let source = kinds::source(start)?;
    let path = entry.name.to_lowercase();
    Ok(match FileKind::of(&source, &Hints { file_name: Some(entry.name.as_ref()), ..*hints })? {
        FileKind::Plain if kinds::plain::has_events(&source, hints)? => Fit::Events,
        // `Title,Date` could be anyone's file.
        FileKind::Netflix
            if !kinds::netflix::names_profiles(&source)? && !path.contains("viewing") =>
        {
            Fit::Events
        }
        FileKind::Letterboxd
            if path.split('/').any(|part| matches!(part, "deleted" | "orphaned")) =>
        {
            Fit::Not
        }
        FileKind::Trakt if !kinds::trakt::is_history(&source, &path)? => Fit::Not,
        FileKind::Plain => Fit::Not,
        _ => Fit::Service,
    })
}
