//! Every table as one vector, in which an upload has a few entries.

use std::ops::Range;

use crate::{AXES, Detail, Entry, Share, Table, Target, Tastes, Vocabulary};

/// The numbering of the vector that is summed in the epoch after a snapshot.
///
/// The vocabulary's tables come first, then the count of each row of the tastes, and then each
/// row's leaning. It follows from the snapshot alone, so which cells get noise never depends on what was uploaded.
#[derive(Debug, Clone)]
pub struct Cells {
    vocabulary: Vocabulary,
    items: usize,
    windows: [Window; 3],
    /// Where each row's count and its leaning begin, and then where the last ones end.
    counts: Vec<u32>,
    leanings: Vec<u32>,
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
    /// The most cells, which bounds an upload's size and the time that its proofs take.
    pub const MAX: usize = 112_000;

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
        let mut starts = |cells: fn(Detail) -> usize| {
            let mut starts = vec![next as u32];
            for row in tastes.iter().flat_map(|tastes| &tastes.rows) {
                next += cells(row.detail);
                starts.push(next as u32);
            }
            starts
        };
        let counts = starts(|detail| detail.cells().min(1));
        let leanings = starts(|detail| detail.cells().saturating_sub(1));
        Self { vocabulary: vocabulary.clone(), items, windows, counts, leanings }
    }

    /// The most cells that a table gets, alone or beside items.
    pub fn limit(table: Table, has_items: bool) -> usize {
        match table {
            Table::Transitions if !has_items => 80_000,
            _ => 16_000,
        }
    }

    /// How many cells there are.
    pub fn len(&self) -> usize {
        self.leanings[self.leanings.len() - 1] as usize
    }

    /// How many of them, from the first, belong to the vocabulary's tables. A device with no relay
    /// can name no others.
    pub fn local_len(&self) -> usize {
        self.counts[0] as usize
    }

    /// The cells that hold the rows' counts.
    pub fn counts(&self) -> Range<usize> {
        self.local_len()..self.leanings[0] as usize
    }

    /// The share's entries that have a cell in this epoch, and are not zero.
    pub fn entries(&self, share: &Share) -> Vec<Entry> {
        let leaning = match *share {
            Share::Choice { target, .. } => self.row(target).and_then(|it| self.of_row(it)?.1),
            _ => None,
        };
        let cells =
            self.cell(share).into_iter().chain(leaning.into_iter().flatten().map(|it| it as u32));
        let entries = cells.zip(share.values()).map(|(cell, value)| Entry { cell, value });
        entries.filter(|entry| entry.value != 0).collect()
    }

    /// The cell that counts the share, if it has one in this epoch.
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
            Share::Choice { target, .. } => return Some(self.of_row(self.row(target)?)?.0 as u32),
        };
        let Window { start, part } = &self.windows[table as usize];
        part.contains(&cell).then(|| (start + cell - part.start) as u32)
    }

    /// The cells of the vector that a table has, and the first of its own that they stand for.
    pub fn of_table(&self, table: Table) -> (Range<usize>, usize) {
        let Window { start, part } = &self.windows[table as usize];
        (*start..start + part.len(), part.start)
    }

    /// The cell of a row's count, and those of its leaning, as far as it has them.
    pub fn of_row(&self, row: usize) -> Option<(usize, Option<Range<usize>>)> {
        let own = |starts: &[u32]| Some(*starts.get(row)? as usize..*starts.get(row + 1)? as usize);
        Some((own(&self.counts)?.next()?, own(&self.leanings).filter(|it| it.len() == AXES)))
    }

    fn row(&self, target: Target) -> Option<usize> {
        match target {
            Target::Item(item) => Some(item as usize).filter(|&item| item < self.items),
            Target::Concept(concept) => Some(self.items + concept.0 as usize),
        }
    }
}
