//! Finding the events that mention some words.

use foldhash::HashMap;
use nearlore_text::{Phrase, normalize, one_line};

use crate::catalog::{Catalog, Item};
use crate::{Claim, Content, Event, ItemId};

/// Some words to look for in events. A search and an erasure both ask it, so they find the same.
pub struct Search<'a> {
    catalog: &'a Catalog,
    phrase: Phrase,
    /// The words as an item's id.
    id: String,
    /// The answer for each item that an action has named. A long history has few items.
    items: HashMap<ItemId, bool>,
}

impl<'a> Search<'a> {
    /// A search for whole words, together and in order, in any case, accent or number.
    pub fn new(catalog: &'a Catalog, text: &str) -> Self {
        let id = normalize(&one_line(text));
        Self { catalog, phrase: Phrase::new(text), id, items: HashMap::default() }
    }

    /// Whether the event has the words in what was said, in its project's name or in its item's
    /// title or tags, or has them as its item's id.
    pub fn finds(&mut self, event: &Event) -> bool {
        if event.item().is_some_and(|item| self.describes(item)) {
            return true;
        }
        let has = |text: &str| self.phrase.is_in(text);
        let in_content = match &event.content {
            Content::Said { text, .. } => has(text),
            Content::Turn(turn) => {
                turn.made().subject().is_some_and(|subject| has(subject.name()))
                    || event.items().iter().any(|item| self.names(item))
            }
            Content::Task { task, entry } => {
                has(task.as_str()) || entry.texts().into_iter().any(has)
            }
            _ => false,
        };
        in_content
            || event.project.as_ref().is_some_and(|project| has(project.as_str()))
            || event.content.claims().iter().filter(|it| !it.ended).flat_map(Claim::texts).any(has)
    }

    /// Whether the words are the item's id, or are in its title, its tags or its attributes.
    pub(crate) fn describes(&mut self, id: &ItemId) -> bool {
        if let Some(&known) = self.items.get(id) {
            return known;
        }
        let has = |item: &Item| {
            let tags = item.tags.iter().map(String::as_str);
            tags.chain(item.texts()).any(|text| self.phrase.is_in(text))
        };
        let found = self.names(id) || self.catalog.descriptions(id).any(has);
        self.items.insert(id.clone(), found);
        found
    }

    /// Whether the words are the item's id, or are in its title.
    fn names(&self, id: &ItemId) -> bool {
        let is_id = |id: &ItemId| normalize(&one_line(id.as_str())) == self.id;
        let is_named = |item: &Item| is_id(&item.id) || self.phrase.is_in(&item.title);
        is_id(id) || self.catalog.descriptions(id).any(is_named)
    }
}
