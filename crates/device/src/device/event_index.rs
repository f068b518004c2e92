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

    /// Indexes the event that has just been put at `place`. A late one is indexed last all the same,
    /// which matters only to which turns of a conversation count as its neighbours.
    pub fn insert(
        &mut self,
        store: &Store,
        catalog: &Catalog,
        history: &History,
        place: usize,
    ) -> Result<()> {
        if place + 1 < history.events().len() {
            self.places.iter_mut().for_each(|later| *later += usize::from(*later >= place));
        }
        self.push(store, catalog, &history.events()[place], place)
    }

    /// Indexes all of `history`.
    pub fn extend(&mut self, store: &Store, catalog: &Catalog, history: &History) -> Result<()> {
        (0..).zip(history.events()).try_for_each(|(place, it)| self.push(store, catalog, it, place))
    }

    fn push(
        &mut self,
        store: &Store,
        catalog: &Catalog,
        event: &Event,
        place: usize,
    ) -> Result<()> {
        let Some(gist) = gist(event, catalog) else { return Ok(()) };
        let key = self.embedder.as_ref().map(|embedder| VectorKey::new(embedder, &gist));
        let stored = key.map(|key| store.vectors(&[key])).transpose()?;
        let vector = stored.and_then(|mut found| found.pop()?).unwrap_or_default();
        let item = event.item().and_then(|item| catalog.item(item));
        let text = item
            .map_or(gist, |item| format!("{} {}", event.describe(catalog), item.tags.join(", ")));
        let entry = Entry::new(&text).at(event.at.0).vector(&vector);
        self.index.push(if event.item().is_some() { entry.standalone() } else { entry });
        self.places.push(place);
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
