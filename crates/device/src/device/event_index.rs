//! The events, indexed for recall.

use nearlore_core::{Action, Content, Event, History, task};
use nearlore_recall::{Entry, Index, Question};

use crate::store::{Store, VectorKey};
use crate::{Catalog, Item, Result};

#[derive(Default)]
pub(super) struct EventIndex {
    index: Index,
    /// The place in the history of each entry.
    places: Vec<usize>,
    /// How many events have been looked at.
    seen: usize,
    embedder: Option<String>,
}

impl EventIndex {
    /// An empty index, which will use the stored vectors of this embedder.
    pub fn new(embedder: Option<&str>) -> Self {
        Self { embedder: embedder.map(str::to_owned), ..Self::default() }
    }

    /// The places in the history of up to `limit` relevant events, best first.
    pub fn search(&self, question: &Question, limit: usize) -> impl Iterator<Item = usize> {
        self.index.search(question, limit).into_iter().map(|hit| self.places[hit.position])
    }

    /// Indexes the events that have been added to the end of `history`.
    pub fn extend(&mut self, store: &Store, catalog: &Catalog, history: &History) -> Result<()> {
        for (place, event) in history.events().iter().enumerate().skip(self.seen) {
            let Some(gist) = gist(event, catalog) else { continue };
            let key = self.embedder.as_ref().map(|embedder| VectorKey::new(embedder, &gist));
            let stored = key.map(|key| store.vectors(&[key])).transpose()?;
            let vector = stored.and_then(|mut found| found.pop()?).unwrap_or_default();
            let item = event.item().and_then(|item| catalog.item(item));
            let text = item.map_or(gist, |item| {
                format!("{} {}", event.describe(catalog), item.tags.join(", "))
            });
            let entry = Entry::new(&text).at(event.at.0).vector(&vector);
            self.index.push(if event.item().is_some() { entry.standalone() } else { entry });
            self.places.push(place);
        }
        self.seen = history.events().len();
        Ok(())
    }
}

/// The text whose vector stands for an event that can be recalled.
pub(super) fn gist(event: &Event, catalog: &Catalog) -> Option<String> {
    match &event.content {
        Content::Said { text, .. } => Some(text.clone()),
        Content::Action { action: Action::Impression, .. } => None,
        Content::Action { item, .. } => {
            Some(catalog.item(item).map_or(item.to_string(), Item::text))
        }
        Content::Task { entry, .. } => match &**entry {
            task::Entry::Observed(seen) => Some(seen.text.clone()).filter(|text| !text.is_empty()),
            _ => None,
        },
        // What a correction or a summary says is recalled as a belief.
        _ => None,
    }
}
