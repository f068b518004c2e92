//! Reading the settings and the evidence of a folder from before taste axes.

use nearlore_protocol::codec::{DecodeError, Format};
use nearlore_protocol::{Condition, Destination, Epoch, Epsilon, Layout, Table, Topic, Vocabulary};
use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::Evidence;
use super::tables::TableEvidence;
use crate::Settings;

const SETTINGS: Format<{ 64 << 20 }> = Format::new("coordinator's settings", *b"NLcs", 1);
const STATE: Format<{ 1 << 30 }> = Format::new("coordinator state", *b"NLco", 2);

#[derive(Deserialize)]
struct StoredSettings {
    /// The condition of each destination, and of each item.
    destinations: Vec<Condition>,
    items: Vec<Condition>,
    synonyms: Vec<[Topic; 2]>,
    epsilon: Option<Epsilon>,
    takes_items: bool,
    _prose: bool,
    consolidate: bool,
}

#[derive(Deserialize)]
struct StoredState {
    open: Epoch,
    _opened: u64,
    tables: [TableEvidence; 3],
    items: Option<StoredItems>,
    _snapshot: ByteBuf,
}

#[derive(Deserialize)]
struct StoredItems {
    _tree: (Vec<Condition>, u64, f32),
    /// Each item's count at each node of the tree.
    cells: Vec<Vec<(u8, f32)>>,
    /// How many epochs' worth the counts hold, and the variance of their noise.
    epochs: f32,
    variance: f32,
}

/// The settings, the evidence and the open epoch that these three records hold. An item's counts in
/// all cohorts become its popularity.
pub(crate) fn upgrade(
    vocabulary: &[u8],
    settings: &[u8],
    state: &[u8],
) -> Result<(Settings, Evidence, Epoch), DecodeError> {
    let vocabulary = Vocabulary::from_bytes(vocabulary)?;
    let (stored, state): (StoredSettings, StoredState) =
        (SETTINGS.decode(settings)?, STATE.decode(state)?);
    // Only an item's broad concept was stored, so the first narrow one within it stands in.
    let within = |item: &Condition| {
        stored.destinations.iter().position(|own| own == item).map(|at| Destination(at as u32))
    };
    let items = stored.items.iter().map(within).collect::<Option<_>>().ok_or(SETTINGS.damaged())?;
    let (destinations, synonyms) = (stored.destinations, stored.synonyms);
    let layout = Layout { destinations, items, synonyms, ..Layout::default() };
    let has_cells =
        |table: Table| state.tables[table as usize].counts.len() == vocabulary.cells(table);
    if !layout.fits(&vocabulary) || !Table::ALL.into_iter().all(has_cells) {
        return Err(SETTINGS.damaged());
    }
    let settings = Settings::new(vocabulary, layout)
        .epsilon(stored.epsilon)
        .items(stored.takes_items)
        .consolidate(stored.consolidate);

    let mut evidence = Evidence { tables: state.tables, ..Evidence::new(&settings) };
    let items = state.items.filter(|items| items.epochs > 0.0);
    if let Some((tastes, items)) = evidence.tastes.as_mut().zip(items) {
        let total = |cells: &Vec<(u8, f32)>| cells.iter().map(|cell| cell.1).sum::<f32>();
        let volume = items.cells.iter().map(total).sum::<f32>().max(1.0);
        tastes.volume = volume / items.epochs;
        for (row, cells) in tastes.rows.iter_mut().zip(&items.cells) {
            row.counted = row.counted.plus(0.0, [total(cells)], items.variance, volume);
        }
    }
    evidence.allot(&settings);
    Ok((settings, evidence, state.open))
}
