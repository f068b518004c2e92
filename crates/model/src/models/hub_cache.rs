//! Reading the cache that Hugging Face's own tools keep.
//!
//! A file lies at `models--OWNER--NAME/snapshots/COMMIT/PATH`, usually as a link to its contents.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::manifest::{Manifest, Published};
use crate::{Error, Result};

/// Whether the cache seems to have all of the manifest's files. None of them is read.
pub(super) fn has(cache: &Path, manifest: &Manifest) -> bool {
    manifest.files.iter().all(|file| !candidates(cache, manifest, file).is_empty())
}

/// Copies the file to `to`, if the cache has it intact.
pub(super) fn copy(cache: &Path, manifest: &Manifest, file: &Published, to: &Path) -> Result<()> {
    let mut candidates = candidates(cache, manifest, file).into_iter();
    let Some(from) = candidates.find(|path| file.matches(path).unwrap_or(false)) else {
        return Ok(());
    };
    let copy = || {
        to.parent().map(fs::create_dir_all).transpose()?;
        nearlore_files::write_with(to, |out| io::copy(&mut File::open(from)?, out).map(drop))
    };
    copy().map_err(Error::io(to))
}

/// The cached files of that name and size. Most commits leave the weights as they were, so where a
/// digest can tell, any commit's will do.
fn candidates(cache: &Path, manifest: &Manifest, file: &Published) -> Vec<PathBuf> {
    let repository = format!("models--{}", manifest.repository.replace('/', "--"));
    let snapshots = fs::read_dir(cache.join(repository).join("snapshots"));
    let has_size = |path: &PathBuf| {
        fs::metadata(path).is_ok_and(|found| file.bytes.is_none_or(|bytes| bytes == found.len()))
    };
    (snapshots.into_iter().flatten().flatten())
        .filter(|snapshot| file.sha256.is_some() || snapshot.file_name() == *manifest.revision)
        .map(|snapshot| snapshot.path().join(&file.path))
        .filter(has_size)
        .collect()
}
