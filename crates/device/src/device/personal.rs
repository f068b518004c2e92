//! The app's catalogue with the items that only this user has. Those say what the user reads or
//! hears, so they live in the user's store and are erased with their events.
//!
//! A row that retention has summarised loses its title, so it cannot be linked afterwards.

use std::sync::Arc;

use nearlore_core::catalog::{Embeddings, Supplement};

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
    let Some(LocalItems(items)) = store.get()? else { return Ok(shipped.clone()) };
    let stored = store.get::<PersonalPack>()?;
    let embedder = stored.as_ref().and_then(|stored| stored.embedder.as_deref());
    let current = stored.as_ref().filter(|stored| stored.shipped == shipped.digest());
    if let Some(mut supplement) = current.and_then(|it| Supplement::from_bytes(&it.supplement)) {
        // With no items of the app's, the supplement has the vectors itself.
        let own = supplement.unlinked(shipped, &items);
        let vectors =
            store.vectors_of(if shipped.items().is_empty() { &[] } else { &own }, embedder)?;
        let embeddings = embeddings(embedder, &vectors);
        if embeddings.is_some() == embedder.is_some()
            && let Ok(catalog) = supplement.apply(shipped, &items, embeddings)
        {
            return Ok(Arc::new(catalog));
        }
    }
    let personal = Personal::derive(store, shipped, items, embedder)?;
    if store.writable().is_ok() {
        store.write(|writer| personal.write(writer))?;
    }
    Ok(personal.catalog)
}

impl Personal {
    /// Links `items` to those of `shipped`, and adds the rest: by meaning if the store has
    /// `embedder`'s vector for each, and until then by words and tags.
    pub fn derive(
        store: &Store,
        shipped: &Arc<Catalog>,
        items: Vec<Item>,
        embedder: Option<&str>,
    ) -> Result<Self> {
        if items.iter().all(|item| shipped.item(&item.id).is_some()) {
            return Ok(Self { catalog: shipped.clone(), items: LocalItems(items), pack: None });
        }
        let mut supplement = Supplement::new(shipped, &items);
        let embedder = embedder.filter(|embedder| accepts(shipped, embedder));
        let vectors = store.vectors_of(&supplement.unlinked(shipped, &items), embedder)?;
        let embeddings = embeddings(embedder, &vectors);
        let catalog = supplement.apply(shipped, &items, embeddings)?;
        let pack = PersonalPack {
            shipped: shipped.digest(),
            embedder: embeddings.map(|it| it.embedder.to_owned()),
            supplement: supplement.to_bytes(),
        };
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

fn embeddings<'a>(
    embedder: Option<&'a str>,
    vectors: &'a Option<Vec<Vec<f32>>>,
) -> Option<Embeddings<'a>> {
    Some(Embeddings { embedder: embedder?, vectors: vectors.as_ref()? })
}

impl Store {
    /// `None` unless there is an embedder, and the store has its vector for each item.
    fn vectors_of(&self, items: &[&Item], embedder: Option<&str>) -> Result<Option<Vec<Vec<f32>>>> {
        let Some(embedder) = embedder else { return Ok(None) };
        let keys: Vec<_> =
            items.iter().map(|item| VectorKey::new(embedder, &item.text())).collect();
        Ok(self.vectors(&keys)?.into_iter().collect())
    }

    pub(super) fn local_items(&self) -> Result<Vec<Item>> {
        Ok(self.get_or_default::<LocalItems>()?.0)
    }

    /// The embedder whose vectors the local items have in the catalogue.
    pub(super) fn local_embedder(&self) -> Result<Option<String>> {
        Ok(self.get::<PersonalPack>()?.and_then(|stored| stored.embedder))
    }
}
