//! What is counted. Uploads themselves are never kept.

use std::collections::BTreeMap;

use nearlore_protocol::{Condition, Direction, Prose, Share, Table, Vocabulary};
use serde::{Deserialize, Serialize};

/// Something that a device can add 1 to, once an epoch.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Cell {
    /// A cell of one of the vocabulary's tables.
    Concept(Table, u32),
    /// An item, and the cohort that chose it.
    Choice(u32, Condition),
    /// A branch, and a reason for it in words.
    Prose(Condition, Direction, Prose),
}

/// An epoch's counts before noise. Not for publication.
pub type Tallies = BTreeMap<Cell, u32>;

/// The cells in which a share that fits the vocabulary counts.
pub(crate) fn cells(vocabulary: &Vocabulary, share: Share) -> Vec<Cell> {
    let step = |condition, destination| {
        let transition = vocabulary.transition_cell(condition, destination) as u32;
        vec![
            Cell::Concept(Table::Destinations, destination.0),
            Cell::Concept(Table::Transitions, transition),
        ]
    };
    let reason = |condition, direction, reasoning| {
        let cell = vocabulary.reason_cell(condition, direction, reasoning);
        vec![Cell::Concept(Table::Reasons, cell as u32)]
    };
    match share {
        Share::Unit(unit) => [
            step(unit.condition, unit.transition.destination),
            reason(unit.condition, unit.transition.direction, unit.reasoning),
        ]
        .concat(),
        Share::Step { condition, destination } => step(condition, destination),
        Share::Reason { condition, direction, reasoning } => {
            reason(condition, direction, reasoning)
        }
        Share::Choice { cohort, item } => vec![Cell::Choice(item, cohort)],
        Share::Prose { condition, direction, text } => {
            vec![Cell::Prose(condition, direction, text)]
        }
        _ => Vec::new(),
    }
}
