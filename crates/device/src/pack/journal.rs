//! Embeddings saved as they are computed, so that an import can resume.
//!
//! The journal is a file of batches, each behind its length and its digest. A torn batch ends it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use nearlore_model::Embedder;
use nearlore_protocol::codec::{self, Format};

use crate::{Error, InvalidInput, Item, Result};

const FORMAT: Format<{ 64 << 20 }> = Format::new("embedding journal", *b"NLej", 1);
/// Items embedded between two saves, and two reports of progress.
const BATCH: usize = 128;

/// A digest of the embedder's id and the text.
type Key = [u8; 16];
type Batch = Vec<(Key, Vec<f32>)>;

/// A vector for each item, computing only those that the journal lacks.
pub(super) fn embed(
    journal: &Path,
    embedder: &dyn Embedder,
    items: &[Item],
    progress: &dyn Fn(usize, usize),
) -> Result<Vec<Vec<f32>>> {
    let texts: Vec<String> = items.iter().map(Item::text).collect();
    let key = |text: &str| codec::digest([embedder.id(), text]);
    let (mut known, intact) = read(journal);
    let mut file =
        File::options().create(true).append(true).open(journal).map_err(Error::io(journal))?;
    file.set_len(intact as u64).map_err(Error::io(journal))?;

    let is_missing = |text: &&str| !known.contains_key(&key(text));
    let missing: Vec<&str> = texts.iter().map(String::as_str).filter(is_missing).collect();
    let mut done = texts.len() - missing.len();
    progress(done, texts.len());
    for batch in missing.chunks(BATCH) {
        let vectors = embedder.embed(batch)?;
        if vectors.len() != batch.len() {
            return Err(InvalidInput::Embeddings.into());
        }
        let entries: Batch = batch.iter().map(|text| key(text)).zip(vectors).collect();
        let body = FORMAT.encode(&entries);
        let framed =
            [&(body.len() as u32).to_le_bytes()[..], &codec::digest::<8>([&body]), &body].concat();
        file.write_all(&framed).map_err(Error::io(journal))?;
        known.extend(entries);
        done += batch.len();
        progress(done, texts.len());
    }
    Ok(texts.iter().map(|text| known[&key(text)].clone()).collect())
}

/// The saved vectors, and how many bytes they take up. A journal that cannot be read only
/// costs time, so it counts as empty.
fn read(journal: &Path) -> (HashMap<Key, Vec<f32>>, usize) {
    fn next(bytes: &[u8]) -> Option<(Batch, &[u8])> {
        let (length, rest) = bytes.split_first_chunk()?;
        let (digest, rest) = rest.split_first_chunk::<8>()?;
        let (body, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        Some((FORMAT.decode(body).ok().filter(|_| codec::digest([body]) == *digest)?, rest))
    }
    let bytes = fs::read(journal).unwrap_or_default();
    let (mut known, mut rest) = (HashMap::new(), bytes.as_slice());
    while let Some((entries, after)) = next(rest) {
        known.extend(entries);
        rest = after;
    }
    (known, bytes.len() - rest.len())
}
