//! Reading a log of many people, for the commands that take one.

use std::path::Path;

use anyhow::{Context as _, Result};
use nearlore_device::pack::Log;
use nearlore_import::{DateOrder, HistoryOptions};

use super::files;
use crate::progress;

/// What a log may not tell by itself.
#[derive(clap::Args, Default)]
pub struct Conventions {
    /// How to read a date such as 03/04/21: day-first or month-first
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// The best possible rating [default: inferred from the file]
    #[arg(long, value_name = "BEST")]
    rating_scale: Option<f32>,
}

/// The log's readable rows, having said what was inferred and what was skipped.
pub fn read(path: &Path, conventions: &Conventions) -> Result<Log> {
    let mut options = HistoryOptions::default();
    (options.date_order, options.rating_scale) = (conventions.date_order, conventions.rating_scale);
    let bar = progress::counting("reading the log, in kB");
    let progress = |done: u64, total: u64| bar(done as usize / 1000, total as usize / 1000);
    let file = nearlore_import::read_log(path, &options, &progress)
        .with_context(|| path.display().to_string())
        .map_err(files::with_way_out)?;
    files::print_notes(&file.notes, file.skipped.iter().map(|row| (row.line, &*row.reason)));
    Ok(file.log)
}
