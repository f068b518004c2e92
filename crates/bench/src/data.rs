//! Loading a ranking folder.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use nearlore_device::Catalog;
use nearlore_model::Models;
use nearlore_simulation::Dataset;
use serde::Deserialize;

/// The folder, and its pack with the default embedder.
pub fn load(folder: &Path) -> Result<(Dataset, Arc<Catalog>)> {
    let dataset = Dataset::read(folder)?;
    let embedder = Models::new(Models::default_folder()).embedder(Models::DEFAULT_EMBEDDER)?;
    let catalog =
        dataset.catalog(&Dataset::default_cache(), Some(embedder.as_ref()), &|_, _| {})?;
    Ok((dataset, Arc::new(catalog)))
}

/// What a report calls the folder.
pub fn name(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

#[derive(Deserialize)]
struct Answer {
    case: String,
    item: String,
}

/// The withheld item of each case.
pub fn answers(folder: &Path) -> Result<HashMap<String, String>> {
    let path = folder.join("answers.jsonl");
    let text = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines
        .map(|line| Ok(serde_json::from_str(line).map(|Answer { case, item }| (case, item))?))
        .collect()
}
