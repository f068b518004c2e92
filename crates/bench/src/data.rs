//! Loading a ranking folder.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use nearlore_device::Catalog;
use nearlore_model::Models;
use nearlore_simulation::Dataset;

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
