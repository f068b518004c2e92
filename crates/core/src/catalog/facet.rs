use super::{Catalog, ItemIndex};
use crate::{ItemId, Subject};

/// Something that items have in common, by its position in one catalogue. A [`Subject`] is the
/// same thing by name, which outlives a change of catalogue.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Facet {
    Tag(u32),
    Phrase(u32),
    Concept(u32),
}

impl Catalog {
    /// The tags, phrases and concepts that an item has.
    pub fn subjects_of(&self, id: &ItemId) -> Vec<Subject> {
        let facets = self.position(id).into_iter().flat_map(|item| self.facets(item));
        facets.map(|facet| self.subject(facet)).collect()
    }

    /// Every facet of an item that a belief could be about.
    pub(crate) fn facets(&self, item: ItemIndex) -> impl Iterator<Item = Facet> {
        let tags = self.tags.themes_of(item).map(Facet::Tag);
        let phrases = self.words.themes_of(item).map(Facet::Phrase);
        tags.chain(phrases).chain(self.tree.concepts_of(item).map(Facet::Concept))
    }

    pub(crate) fn has(&self, item: ItemIndex, facet: Facet) -> bool {
        match facet {
            Facet::Tag(term) => self.tags.has(item, term),
            Facet::Phrase(term) => self.words.has(item, term),
            Facet::Concept(concept) => self.tree.contains(concept, self.tree.leaf(item)),
        }
    }

    /// The share of all items that have the facet.
    pub(crate) fn share(&self, facet: Facet) -> f32 {
        let items = match facet {
            Facet::Tag(term) => self.tags.frequency(term),
            Facet::Phrase(term) => self.words.frequency(term),
            Facet::Concept(concept) => self.tree.size(concept),
        };
        items as f32 / self.items.len() as f32
    }

    pub(crate) fn subject(&self, facet: Facet) -> Subject {
        match facet {
            Facet::Tag(term) => Subject::Tag(self.tags.label(term).to_owned()),
            Facet::Phrase(term) => Subject::Phrase(self.words.label(term).to_owned()),
            Facet::Concept(id) => Subject::Concept {
                vocabulary: self.vocabulary.id(),
                id,
                name: self.tree.name(id).to_owned(),
            },
        }
    }

    /// The facet that a subject names here, if this catalogue has it.
    pub(crate) fn facet(&self, subject: &Subject) -> Option<Facet> {
        match subject {
            Subject::Tag(label) => self.tags.find(label).map(Facet::Tag),
            Subject::Phrase(label) => self.words.find(label).map(Facet::Phrase),
            Subject::Concept { vocabulary, id, .. } => (*vocabulary == self.vocabulary.id()
                && self.tree.is_concept(*id))
            .then_some(Facet::Concept(*id)),
            _ => None,
        }
    }
}
