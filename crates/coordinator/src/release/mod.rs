//! From the noisy sums of each epoch to what is published.
//!
//! Everything here works on counts that already have their noise, and so costs no privacy however
//! often it is repeated.

mod allotment;
mod estimate;
mod hierarchy;
pub(crate) mod legacy;
mod succession;
mod tables;
mod tastes;

use nearlore_protocol::codec::{DecodeError, Format};
use nearlore_protocol::{Cells, Epoch, Snapshot, Table};
use serde::{Deserialize, Serialize};

use self::tables::TableEvidence;
use self::tastes::TasteEvidence;
use crate::Settings;

const FORMAT: Format<{ 1 << 30 }> = Format::new("coordinator's evidence", *b"NLev", 1);
/// With no noise, nothing is taken from an epoch in which fewer devices reported it.
const MIN_DEVICES: f32 = 5.0;

/// One noisy sum of an epoch's uploads.
#[derive(Debug, Clone)]
pub struct Sum {
    /// An unbiased count for each of the epoch's cells, or for each of its local ones.
    pub counts: Vec<f32>,
    /// The variance of the noise in each count.
    pub variance: f32,
}

/// What every release so far adds up to.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Evidence {
    releases: u32,
    /// In the order of [`Table::ALL`].
    tables: [TableEvidence; 3],
    tastes: Option<TasteEvidence>,
}

impl Evidence {
    pub fn new(settings: &Settings) -> Self {
        let tables = Table::ALL.map(|table| TableEvidence::new(settings.vocabulary.cells(table)));
        let tastes = settings.takes_items().then(|| TasteEvidence::new(&settings.layout));
        let mut evidence = Self { releases: 0, tables, tastes };
        evidence.allot(settings);
        evidence
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        FORMAT.decode(bytes)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(self)
    }

    /// What is known after `epoch`, and the cells of the next.
    pub fn snapshot(&self, settings: &Settings, epoch: Epoch) -> Snapshot {
        let [destinations, transitions, reasons] = &self.tables;
        Snapshot {
            epoch,
            releases: self.releases,
            destinations: destinations.publish(),
            transitions: transitions.publish(),
            branches: hierarchy::branches(settings, reasons, transitions),
            tastes: self.tastes.as_ref().map(|tastes| tastes.publish(&settings.layout)),
            ..Snapshot::blank(settings.vocabulary.clone(), settings.layout.published())
        }
    }

    /// Takes in the sums of the epoch that followed [`Self::snapshot`].
    pub fn add(&mut self, settings: &Settings, sums: &[Sum]) {
        let cells = self.snapshot(settings, Epoch { coordinator: [0; 8], number: 0 }).cells();
        for (evidence, table) in self.tables.iter_mut().zip(Table::ALL) {
            let (range, first) = cells.of_table(table);
            let parts = sums.iter().filter_map(|sum| sum.part(range.clone()));
            if let Some(sum) = Sum::pool(parts.collect()) {
                evidence.add(settings.consolidate, first, &sum);
            }
        }
        if let Some(tastes) = &mut self.tastes {
            let parts = sums.iter().filter_map(|sum| sum.part(cells.local_len()..cells.len()));
            if let Some(sum) = Sum::pool(parts.collect()) {
                tastes.add(settings, &cells, &sum);
            }
        }
        self.releases = self.releases.wrapping_add(1);
        self.allot(settings);
    }

    /// Shares out the cells that the vocabulary's tables leave.
    fn allot(&mut self, settings: &Settings) {
        let size = |table| settings.vocabulary.cells(table).min(Cells::limit(table, true));
        let room = Cells::MAX - Table::ALL.into_iter().map(size).sum::<usize>();
        if let Some(tastes) = &mut self.tastes {
            tastes.allot(&settings.layout, room, self.releases);
        }
    }
}

impl Sum {
    /// The same for some of its cells, if it has them and they hold more than noise.
    fn part(&self, range: std::ops::Range<usize>) -> Option<Self> {
        let (counts, deviation) = (self.counts.get(range)?, self.variance.sqrt());
        let is_clear = counts.iter().sum::<f32>() > 3.0 * deviation * (counts.len() as f32).sqrt()
            || counts.iter().any(|&count| count > 6.0 * deviation);
        is_clear.then(|| Self { counts: counts.to_vec(), variance: self.variance })
    }

    fn total(&self) -> f32 {
        self.counts.iter().sum::<f32>().max(self.counts.iter().copied().fold(1.0, f32::max))
    }

    /// Adds sums of the same cells, each weighted by how far it stands above its noise.
    fn pool(sums: Vec<Self>) -> Option<Self> {
        let worth = |sum: &Self| if sum.variance > 0.0 { sum.total() / sum.variance } else { 1.0 };
        let best = sums.iter().map(worth).reduce(f32::max)?;
        let mut pooled = Self { counts: vec![0.0; sums[0].counts.len()], variance: 0.0 };
        for sum in &sums {
            let weight = worth(sum) / best;
            pooled.counts.iter_mut().zip(&sum.counts).for_each(|(all, own)| *all += weight * own);
            pooled.variance += weight * weight * sum.variance;
        }
        Some(pooled)
    }
}
