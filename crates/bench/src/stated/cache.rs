//! An embedder that remembers its vectors in a file.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use nearlore_model::Embedder;

/// The file is a run of records: a text's length as 4 bytes, the text, and its vector.
pub struct Cached {
    inner: Arc<dyn Embedder>,
    state: Mutex<(HashMap<String, Vec<f32>>, File)>,
}

impl Cached {
    pub fn open(inner: Arc<dyn Embedder>, folder: &Path) -> Result<Self> {
        let path = folder.join(format!("{}.vectors", inner.id()));
        let context = || format!("opening {}", path.display());
        std::fs::create_dir_all(folder).with_context(context)?;
        let file = File::options().create(true).append(true).open(&path).with_context(context)?;
        let bytes = std::fs::read(&path).with_context(context)?;
        let (mut known, mut rest) = (HashMap::new(), &bytes[..]);
        while let Some((text, vector, later)) = record(rest, inner.dimensions()) {
            known.insert(text, vector);
            rest = later;
        }
        // An interrupted run may have left half a record.
        file.set_len((bytes.len() - rest.len()) as u64).with_context(context)?;
        Ok(Self { inner, state: Mutex::new((known, file)) })
    }
}

fn record(bytes: &[u8], dimensions: usize) -> Option<(String, Vec<f32>, &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (text, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    let (vector, rest) = rest.split_at_checked(4 * dimensions)?;
    let vector = vector.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    Some((str::from_utf8(text).ok()?.into(), vector, rest))
}

impl Embedder for Cached {
    fn id(&self) -> &str {
        self.inner.id()
    }

    fn dimensions(&self) -> usize {
        self.inner.dimensions()
    }

    fn embed(&self, texts: &[&str]) -> nearlore_model::Result<Vec<Vec<f32>>> {
        let (known, file) = &mut *self.state.lock().expect("no holder of the lock panics");
        let new: BTreeSet<&str> =
            texts.iter().copied().filter(|text| !known.contains_key(*text)).collect();
        for new in Vec::from_iter(new).chunks(256) {
            let mut bytes = Vec::new();
            for (&text, vector) in new.iter().zip(self.inner.embed(new)?) {
                bytes.extend((text.len() as u32).to_le_bytes());
                bytes.extend(text.bytes().chain(vector.iter().flat_map(|x| x.to_le_bytes())));
                known.insert(text.into(), vector);
            }
            if let Err(error) = file.write_all(&bytes) {
                eprintln!("warning: vectors are not being cached: {error}");
            }
        }
        Ok(texts.iter().map(|text| known[*text].clone()).collect())
    }
}
