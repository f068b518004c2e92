//! The folder of a coordinator that spoke wire 2.
//!
//! Its keys and invitations work as they are, and its evidence is converted. Its open epoch is
//! published on the way, from its tallies of concepts, which hold every direct upload whole.

use nearlore_protocol::codec::Format;
use nearlore_protocol::{Cells, Counted, Entry, Snapshot, Table, Terms, vdaf};
use redb::{ReadableDatabase, ReadableTable, TableDefinition, TableError};
use serde::Deserialize;

use super::state::State;
use crate::release::{self, Sum};
use crate::storage::{Folder, Owner, STATE, StorageExt};
use crate::{Error, Location, Result, gate, noise};

const STATE_2: &[u8] = b"NLco\x02";
const TALLIES: TableDefinition<&[u8], u32> = TableDefinition::new("tallies");
const CELL: Format<256> = Format::new("tally", *b"NLce", 1);

/// Its other variants, of cohorts and of prose, have no place in the new vector.
#[derive(Deserialize)]
enum Cell {
    Concept(Table, u32),
}

pub(super) fn migrate(location: &Location) -> Result<()> {
    let folder = location.local(Owner::Coordinator);
    if !folder.has_records() || location.is_in_database() {
        return Ok(());
    }
    folder.locked(|records| {
        let old = records.get(STATE)?;
        if !old.starts_with(STATE_2) {
            return Ok(());
        }
        let (vocabulary, settings) = (records.get("vocabulary")?, records.get("settings")?);
        let (settings, mut evidence, open) =
            release::legacy::upgrade(&vocabulary, &settings, &old)?;
        let (mut state, inherited) =
            (State::after(open, &settings, &evidence)?, Counted::before(open));
        let tallies = tallies(&folder, open.number)?;
        if !tallies.is_empty() {
            let cells = Snapshot::from_bytes(&state.snapshot)?.cells();
            evidence.add(&settings, &cells, &[noisy_sum(state.status.terms, &cells, &tallies)]);
            state = State::after(open, &settings, &evidence)?;
        }
        let mut direct = inherited.clone();
        direct.push(open);
        (state.counted, state.inherited) = ([(None, direct)].into(), Some(inherited));
        gate::date_revocations(records)?;
        state.begin(&folder, records)?;
        folder.discard_before(state.status.open.number)?;
        ["vocabulary", "settings"].iter().try_for_each(|name| records.put(name, &[]))
    })
}

/// An upload added 1 to at most 24 of these cells, so one server's noise keeps its guarantee.
fn noisy_sum(terms: Terms, cells: &Cells, tallies: &[(Cell, u32)]) -> Sum {
    let mut sum = noise::draw(&terms);
    for &(Cell::Concept(table, cell), count) in tallies {
        let (mut part, first) = cells.of_table(table);
        if let Some(at) = (cell as usize).checked_sub(first).and_then(|at| part.nth(at)) {
            sum[at] += vdaf::element(i64::from(count) * i64::from(Entry::ONE));
        }
    }
    let counts = sum[..cells.local_len()].iter().copied().map(noise::count).collect();
    Sum { counts, variance: noise::total_variance(&terms) / 2.0 }
}

fn tallies(folder: &Folder, epoch: u32) -> Result<Vec<(Cell, u32)>> {
    let Some(database) = folder.epoch(epoch, false)? else { return Ok(Vec::new()) };
    let read = || {
        let table = match database.begin_read()?.open_table(TALLIES) {
            Err(TableError::TableDoesNotExist(_)) => return Ok(Vec::new()),
            table => table?,
        };
        let mut tallies = Vec::new();
        for row in table.iter()? {
            let (cell, count) = row?;
            tallies.extend(CELL.decode(cell.value()).map(|cell| (cell, count.value())));
        }
        Ok::<_, redb::Error>(tallies)
    };
    read().map_err(Error::storage)
}
