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

use std::ops::Range;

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
    /// What each of the epoch's cells holds, or each of its local ones, in devices and with no bias.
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

    /// Takes in the sums of the epoch that followed [`Self::snapshot`], which gave these `cells`.
    pub fn add(&mut self, settings: &Settings, cells: &Cells, sums: &[Sum]) {
        for (evidence, table) in self.tables.iter_mut().zip(Table::ALL) {
            let (range, first) = cells.of_table(table);
            if let Some(part) = Pooled::of(sums, range.clone(), range.len()) {
                evidence.add(settings.consolidate, first, &part);
            }
        }
        if let Some(tastes) = &mut self.tastes
            && let Some(part) =
                Pooled::of(sums, cells.local_len()..cells.len(), cells.counts().len())
        {
            tastes.add(settings, cells, &part);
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

/// Some cells of an epoch's sums, added together.
struct Pooled {
    values: Vec<f32>,
    /// That of the noise in each.
    variance: f32,
    /// The total of the counts among them.
    volume: f32,
}

impl Pooled {
    /// Adds up `cells` of the sums that have them, and whose first `counts` of them hold more than
    /// noise. Each sum is weighted by how far it stands above its noise.
    fn of(sums: &[Sum], cells: Range<usize>, counts: usize) -> Option<Self> {
        let volume = |values: &[f32]| {
            let counts = values[..counts].iter().copied();
            counts.clone().sum::<f32>().max(counts.fold(1.0, f32::max))
        };
        let clear = |sum: &Sum| {
            let (own, deviation) = (&sum.counts.get(cells.clone())?[..counts], sum.variance.sqrt());
            let is_clear = own.iter().sum::<f32>() > 3.0 * deviation * (counts as f32).sqrt()
                || own.iter().any(|&count| count > 6.0 * deviation);
            is_clear.then(|| if sum.variance > 0.0 { volume(own) / sum.variance } else { 1.0 })
        };
        let worths = Vec::from_iter(sums.iter().filter_map(|sum| Some((sum, clear(sum)?))));
        let best = worths.iter().map(|&(_, worth)| worth).reduce(f32::max)?;
        let (mut values, mut variance) = (vec![0.0; cells.len()], 0.0);
        for (sum, worth) in worths {
            let (own, weight) = (&sum.counts[cells.clone()], worth / best);
            values.iter_mut().zip(own).for_each(|(all, own)| *all += weight * own);
            variance += weight * weight * sum.variance;
        }
        Some(Self { volume: volume(&values), values, variance })
    }
}
