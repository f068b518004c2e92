//! Every table as one vector, in which an upload sets a few ones.

use std::ops::Range;

use crate::{Share, Table, Target, Tastes, Vocabulary};

/// The numbering of the vector that is summed in the epoch after a snapshot.
///
/// The vocabulary's tables come first, and then the cells of each row of the tastes. It follows
/// from the snapshot alone, so which cells get noise never depends on what was uploaded.
#[derive(Debug, Clone)]
pub struct Cells {
    vocabulary: Vocabulary,
    items: usize,
    windows: [Window; 3],
    /// Where each row's cells begin, and then where the last one's end.
    starts: Vec<u32>,
}

/// The part of a table that has cells. A table over its limit takes turns, a part in each epoch.
#[derive(Debug, Clone)]
struct Window {
    /// Its first cell in the vector.
    start: usize,
    part: Range<usize>,
}

#[expect(clippy::len_without_is_empty, reason = "every table has a cell")]
impl Cells {
    /// The most ones in an upload. The noise is calibrated to this.
    pub const ONES: usize = 32;
    /// The most cells, which keeps an upload under 2 MB.
    pub const MAX: usize = 160_000;

    /// The cells of a layout of this many `items`, after this many `releases`.
    pub(crate) fn new(
        vocabulary: &Vocabulary,
        items: usize,
        tastes: Option<&Tastes>,
        releases: u32,
    ) -> Self {
        let mut next = 0;
        let windows = Table::ALL.map(|table| {
            let (size, limit) = (vocabulary.cells(table), Self::limit(table, tastes.is_some()));
            let first = releases as usize % size.div_ceil(limit) * limit;
            let window = Window { start: next, part: first..size.min(first + limit) };
            next += window.part.len();
            window
        });
        let mut starts = vec![next as u32];
        for row in tastes.iter().flat_map(|tastes| &tastes.rows) {
            next += row.detail.cells();
            starts.push(next as u32);
        }
        Self { vocabulary: vocabulary.clone(), items, windows, starts }
    }

    /// The most cells that a table gets, alone or beside items.
    pub fn limit(table: Table, has_items: bool) -> usize {
        match table {
            Table::Transitions if !has_items => 128_000,
            _ => 16_000,
        }
    }

    /// How many cells there are.
    pub fn len(&self) -> usize {
        self.starts[self.starts.len() - 1] as usize
    }

    /// How many of them, from the first, belong to the vocabulary's tables. A device with no relay
    /// can name no others.
    pub fn local_len(&self) -> usize {
        self.starts[0] as usize
    }

    /// The share's cell, if it has one in this epoch.
    pub fn cell(&self, share: &Share) -> Option<u32> {
        let vocabulary = &self.vocabulary;
        let (table, cell) = match *share {
            Share::Arrival(to) => {
                (Table::Destinations, vocabulary.has_destination(to).then_some(to.0 as usize)?)
            }
            Share::Step { condition, destination } => {
                let fits =
                    vocabulary.has_condition(condition) && vocabulary.has_destination(destination);
                let cell = fits.then(|| vocabulary.transition_cell(condition, destination))?;
                (Table::Transitions, cell)
            }
            Share::Reason { condition, direction, reasoning } => {
                let fits =
                    vocabulary.has_condition(condition) && vocabulary.has_reasoning(reasoning);
                let cell = fits.then(|| vocabulary.reason_cell(condition, direction, reasoning))?;
                (Table::Reasons, cell)
            }
            Share::Choice { target, side } => {
                let row = match target {
                    Target::Item(item) => Some(item as usize).filter(|&item| item < self.items)?,
                    Target::Concept(concept) => self.items + concept.0 as usize,
                };
                let within =
                    side.map_or(0, |it| 1 + 2 * u32::from(it.axis) + u32::from(it.positive));
                let cell = self.starts.get(row)? + within;
                return (cell < *self.starts.get(row + 1)?).then_some(cell);
            }
        };
        let Window { start, part } = &self.windows[table as usize];
        part.contains(&cell).then(|| (start + cell - part.start) as u32)
    }

    /// The cells of the vector that a table has, and the first of its own that they stand for.
    pub fn of_table(&self, table: Table) -> (Range<usize>, usize) {
        let Window { start, part } = &self.windows[table as usize];
        (*start..start + part.len(), part.start)
    }

    /// The cells of each row of the tastes: its count, and then for each axis the negative side and
    /// the positive.
    pub fn of_rows(&self) -> impl Iterator<Item = Range<usize>> {
        self.starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
    }
}
