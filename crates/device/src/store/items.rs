//! The items that only this user's device knows, as they are stored and exported.

use nearlore_core::catalog::Item;
use nearlore_protocol::codec::{DecodeError, Format};
use serde::{Deserialize, Serialize};

use super::Record;

const ITEMS: Format<{ 1 << 30 }> = Format::new("list of local items", *b"NLli", 1);
const PACK: Format<{ 2 << 30 }> = Format::new("personal catalogue", *b"NLpc", 1);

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

impl Record for LocalItems {
    const NAME: &str = "local items";

    fn encode(&self) -> Vec<u8> {
        ITEMS.encode(&self.0.iter().map(StoredItem::of).collect::<Vec<_>>())
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let items = ITEMS.decode::<Vec<StoredItem>>(bytes)?.into_iter().map(StoredItem::read);
        items.collect::<Option<_>>().map(Self).ok_or(ITEMS.damaged())
    }
}

impl Record for PersonalPack {
    const NAME: &str = "personal pack";

    fn encode(&self) -> Vec<u8> {
        PACK.encode(self)
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        PACK.decode(bytes)
    }
}
