//! The app's catalogue with the items that only this user has. Those say what the user reads or
//! hears, so they live in the user's store and are erased with their events.

use std::sync::Arc;

use nearlore_core::catalog::Embeddings;

use crate::store::{LocalItems, PersonalPack, Store, VectorKey, Writer};
use crate::{Catalog, Item, Result};

/// A catalogue, and what to store so that it need not be derived again.
pub(super) struct Personal {
    pub catalog: Arc<Catalog>,
    items: LocalItems,
    pack: Option<PersonalPack>,
}

/// The user's catalogue, derived anew if the app's has changed.
pub(super) fn load(store: &Store, shipped: &Arc<Catalog>) -> Result<Arc<Catalog>> {
    let Some(items) = store.get::<LocalItems>()? else { return Ok(shipped.clone()) };
    let stored = store.get::<PersonalPack>()?;
    if let Some(stored) = stored.as_ref().filter(|stored| stored.shipped == shipped.digest())
        && let Ok(catalog) = Catalog::from_bytes(&stored.pack)
    {
        return Ok(Arc::new(catalog));
    }
    let embedder = stored.and_then(|stored| stored.embedder);
    let personal = Personal::derive(store, shipped, items.0, embedder.as_deref())?;
    if store.writable().is_ok() {
        store.write(|writer| personal.write(writer))?;
    }
    Ok(personal.catalog)
}

impl Personal {
    /// Adds `items` to `shipped`: by meaning if the store has `embedder`'s vector for each, and
    /// until then by words and tags.
    pub fn derive(
        store: &Store,
        shipped: &Arc<Catalog>,
        items: Vec<Item>,
        embedder: Option<&str>,
    ) -> Result<Self> {
        let own: Vec<Item> =
            items.iter().filter(|item| shipped.item(&item.id).is_none()).cloned().collect();
        if own.is_empty() {
            return Ok(Self { catalog: shipped.clone(), items: LocalItems(items), pack: None });
        }
        let mut embedded = None;
        if let Some(embedder) = embedder.filter(|embedder| accepts(shipped, embedder)) {
            let keys: Vec<_> =
                own.iter().map(|item| VectorKey::new(embedder, &item.text())).collect();
            let vectors: Option<Vec<Vec<f32>>> = store.vectors(&keys)?.into_iter().collect();
            embedded = vectors.map(|vectors| (embedder, vectors));
        }
        let embeddings =
            embedded.as_ref().map(|(embedder, vectors)| Embeddings { embedder, vectors });
        let catalog = if shipped.items().is_empty() {
            Catalog::build(own, embeddings)?
        } else {
            shipped.updated(own, embeddings.map_or(&[], |embeddings| embeddings.vectors))?
        };
        let embedder = embedded.map(|(embedder, _)| embedder.to_owned());
        let pack = PersonalPack { shipped: shipped.digest(), embedder, pack: catalog.to_bytes() };
        Ok(Self { catalog: Arc::new(catalog), items: LocalItems(items), pack: Some(pack) })
    }

    pub fn write(&self, writer: &Writer) -> Result<()> {
        if self.items.0.is_empty() {
            writer.remove::<LocalItems>()
        } else {
            writer.put(&self.items)
        }?;
        self.pack.as_ref().map_or_else(|| writer.remove::<PersonalPack>(), |pack| writer.put(pack))
    }
}

/// Whether this embedder's vectors can stand beside those of the app's items.
pub(super) fn accepts(shipped: &Catalog, embedder: &str) -> bool {
    shipped.items().is_empty() || shipped.embedder() == Some(embedder)
}

impl Store {
    pub(super) fn local_items(&self) -> Result<Vec<Item>> {
        Ok(self.get_or_default::<LocalItems>()?.0)
    }

    /// The embedder whose vectors the local items have in the catalogue.
    pub(super) fn local_embedder(&self) -> Result<Option<String>> {
        Ok(self.get::<PersonalPack>()?.and_then(|stored| stored.embedder))
    }
}
