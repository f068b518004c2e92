//! Loading a ranking folder, and files of JSON Lines.
//!
//! A ranking folder is what `nearlore simulate` reads, with an `answers.jsonl` of `{"case",
//! "item"}` lines. A `uniform` case has the withheld item and nine drawn evenly, and a `popular`
//! case nine drawn by popularity. A `catalog` case has no candidates, and is a hit if the item is
//! among the best ten of the whole catalogue.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use nearlore_device::{Catalog, Epsilon, Item, Sharing};
use nearlore_model::Models;
use nearlore_simulation::{Carrier, Dataset, Federation, User, cached_pack};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// The folder, and its pack with the default embedder.
pub fn load(folder: &Path) -> Result<(Dataset, Arc<Catalog>)> {
    let dataset = Dataset::read(folder)?;
    let catalog = pack(dataset.items.clone())?;
    Ok((dataset, catalog))
}

/// The pack of these items, with the default embedder.
pub fn pack(items: Vec<Item>) -> Result<Arc<Catalog>> {
    let embedder = Models::new(Models::default_folder()).embedder(Models::DEFAULT_EMBEDDER)?;
    let cache = Dataset::default_cache();
    Ok(Arc::new(cached_pack(items, &cache, Some(embedder.as_ref()), &|_, _| {})?))
}

/// A federation after one epoch in which these users shared concepts, at the default epsilon.
pub fn federate(catalog: &Arc<Catalog>, users: &[User]) -> Result<Federation> {
    let federation = Federation::start(
        catalog.clone(),
        Sharing::Concepts,
        Some(Epsilon::DEFAULT),
        Carrier::Memory,
    )?;
    federation.contribute(users, || ())?;
    federation.close_epoch()?;
    Ok(federation)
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
    let answers = json_lines(&folder.join("answers.jsonl"))?;
    Ok(answers.into_iter().map(|Answer { case, item }| (case, item)).collect())
}

/// One value from each line.
pub fn json_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let text = text(path)?;
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let read = |(number, line)| {
        serde_json::from_str(line).with_context(|| format!("{}, line {number}", path.display()))
    };
    lines.map(read).collect()
}

pub fn text(path: &Path) -> Result<String> {
    let text =
        std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// A regular expression for any one of these texts.
pub fn alternatives(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let escaped: Vec<String> =
        texts.into_iter().map(|text| regex_syntax::escape(text.as_ref())).collect();
    format!("({})", escaped.join("|"))
}
