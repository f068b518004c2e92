//! The privacy filter: the only code that builds something to leave the device.

use nearlore_protocol::{Epoch, Request, Ticket, Unit, Upload, VocabularyId};

use crate::LearnedUnit;
use crate::catalog::{Catalog, Tree};

/// Units that may be sent: a few, each to a concept of many items, in an order that tells nothing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Disclosure {
    vocabulary: VocabularyId,
    units: Vec<Unit>,
}

impl Disclosure {
    /// Chooses the first of `learned` that turned out well and lead to different places.
    pub fn of(catalog: &Catalog, learned: &[LearnedUnit]) -> Self {
        Self::filter(
            catalog,
            learned.iter().filter(|learned| learned.utility > 0.0).map(|learned| learned.unit),
        )
    }

    /// Passes units through the filter, such as those that waited in the outbox.
    pub fn filter(catalog: &Catalog, candidates: impl IntoIterator<Item = Unit>) -> Self {
        let vocabulary = catalog.vocabulary();
        let mut units: Vec<Unit> = Vec::new();
        // In a smaller catalogue, the one concept would all but name the item.
        if catalog.built_from() >= Tree::MIN_ITEMS {
            for unit in candidates.into_iter().filter(|unit| vocabulary.admits(unit)) {
                let is_new = units
                    .iter()
                    .all(|kept| kept.transition.destination != unit.transition.destination);
                if is_new && units.len() < Upload::MAX_UNITS {
                    units.push(unit);
                }
            }
        }
        units.sort_unstable();
        Self { vocabulary: vocabulary.id(), units }
    }

    /// Exactly what would be sent.
    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    /// The message that carries the units.
    pub fn upload(&self, epoch: Epoch, ticket: Ticket) -> Request {
        Request::Upload(Upload {
            vocabulary: self.vocabulary,
            epoch,
            ticket,
            units: self.units.clone(),
        })
    }
}
