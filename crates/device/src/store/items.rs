//! The items that only this user's device knows, as they are stored and exported.

use nearlore_core::catalog::Item;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default)]
pub(crate) struct LocalItems(pub Vec<Item>);

/// The app's catalogue with the [`LocalItems`] added, kept because it is slow to derive.
#[derive(Serialize, Deserialize)]
pub(crate) struct PersonalPack {
    /// The digest of the app's catalogue.
    pub shipped: [u8; 16],
    /// The embedder whose vectors the local items have, if they have any yet.
    pub embedder: Option<String>,
    #[serde(with = "serde_bytes")]
    pub pack: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredItem {
    item_id: String,
    title: String,
    tags: Vec<String>,
    description: String,
    repeatable: bool,
}

impl StoredItem {
    pub fn of(item: &Item) -> Self {
        let Item { id, title, tags, description, repeatable, .. } = item.clone();
        Self { item_id: id.to_string(), title, tags, description, repeatable }
    }

    pub fn read(self) -> Option<Item> {
        let mut item = Item::new(self.item_id.parse().ok()?, self.title).with_tags(self.tags);
        (item.description, item.repeatable) = (self.description, self.repeatable);
        Some(item)
    }
}

impl LocalItems {
    pub(super) fn stored(&self) -> Vec<StoredItem> {
        self.0.iter().map(StoredItem::of).collect()
    }

    pub(super) fn read(stored: Vec<StoredItem>) -> Option<Self> {
        stored.into_iter().map(StoredItem::read).collect::<Option<_>>().map(Self)
    }
}
