//! The app's items.

use std::sync::Arc;

use nearlore_device::{self as lore, pack};

use crate::host::reporter;
use crate::{Embedder, NearloreError, ProgressListener, Result, count};

/// Something that can be recommended.
#[derive(Debug, Clone, uniffi::Record, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Item {
    /// The app's name for it.
    pub id: String,
    /// What the user knows it by.
    pub title: String,
    /// Genres, makers and the like.
    #[uniffi(default)]
    #[serde(default)]
    pub tags: Vec<String>,
    /// Any further words.
    #[uniffi(default)]
    #[serde(default)]
    pub description: String,
    /// Whether it can be recommended again once it has been had.
    #[uniffi(default)]
    #[serde(default)]
    pub repeatable: bool,
    /// Whether it is no longer on offer.
    #[uniffi(default)]
    #[serde(default)]
    pub withdrawn: bool,
}

/// The app's items, ready to rank. One can serve any number of devices.
#[derive(uniffi::Object)]
pub struct Catalog(pub(crate) Arc<lore::Catalog>);

#[uniffi::export]
impl Catalog {
    /// Reads a pack, such as one that `nearlore catalog import` built and the app ships.
    #[uniffi::constructor]
    pub fn load(path: String) -> Result<Self> {
        let missing = || NearloreError::NotFound(format!("there is no pack at {path}"));
        Ok(Self(pack::load(&path)?.ok_or_else(missing)?.into()))
    }

    /// Builds a pack at `path`, or adds to the one there. Devices that share must all have the
    /// same pack, so build that one once and ship it.
    #[uniffi::constructor(default(embedder = None, progress = None))]
    pub fn build(
        path: String,
        items: Vec<Item>,
        embedder: Option<Arc<Embedder>>,
        progress: Option<Arc<dyn ProgressListener>>,
    ) -> Result<Self> {
        let (report, mut options) = (reporter(progress), pack::Options::default());
        options.embedder = embedder.as_ref().map(|embedder| &*embedder.0);
        options.progress = Some(&report);
        Ok(Self(pack::import(path, Item::all(items)?, options)?.catalog.into()))
    }

    /// How many items it has.
    pub fn size(&self) -> u32 {
        count(self.0.items().len())
    }

    /// The item with this id.
    pub fn item(&self, id: String) -> Result<Option<Item>> {
        Ok(self.0.item(&id.parse()?).cloned().map(Item::from))
    }
}

impl Item {
    pub(crate) fn all(items: Vec<Self>) -> Result<Vec<lore::Item>> {
        let item = |Self { id, title, tags, description, repeatable, withdrawn }| {
            let mut item = lore::Item::new(id.parse()?, title).with_tags(tags);
            (item.description, item.repeatable, item.withdrawn) =
                (description, repeatable, withdrawn);
            Ok(item)
        };
        items.into_iter().map(item).collect()
    }
}

impl From<lore::Item> for Item {
    fn from(item: lore::Item) -> Self {
        let lore::Item { id, title, tags, description, repeatable, withdrawn, .. } = item;
        Self { id: id.to_string(), title, tags, description, repeatable, withdrawn }
    }
}
