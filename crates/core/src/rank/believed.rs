//! What the beliefs formed from actions add to an item's features.

use std::ops::Range;

use super::{Feature, Features};
use crate::catalog::{Catalog, Facet, ItemIndex, TermSums};

/// A value for each believed facet, such that summing an item's does not try each belief in turn.
pub(super) struct Believed {
    tags: TermSums<1>,
    phrases: TermSums<1>,
    /// The nodes under each concept.
    concepts: Vec<(Range<u32>, f32)>,
}

impl Believed {
    pub fn new(catalog: &Catalog, values: impl Iterator<Item = (Facet, f32)>) -> Self {
        let [mut tags, mut phrases] = [&catalog.tags, &catalog.words].map(TermSums::new);
        let mut concepts = Vec::new();
        for (facet, value) in values {
            match facet {
                Facet::Tag(term) => tags.of(term)[0] += value,
                Facet::Phrase(term) => phrases.of(term)[0] += value,
                Facet::Concept(concept) => concepts.push((catalog.tree.nodes_of(concept), value)),
            }
        }
        Self { tags, phrases, concepts }
    }

    pub fn describe(&self, catalog: &Catalog, item: ItemIndex, features: &mut Features) {
        let leaf = catalog.tree.leaf(item);
        let concepts = self.concepts.iter().map(|(nodes, value)| {
            f32::from(leaf.wrapping_sub(nodes.start) < nodes.end - nodes.start) * value
        });
        features[Feature::ConceptBelief as usize] = concepts.sum();
        [features[Feature::TagBelief as usize]] = self.tags.total(&catalog.tags, item);
        [features[Feature::PhraseBelief as usize]] = self.phrases.total(&catalog.words, item);
    }
}
