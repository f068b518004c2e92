//! From one epoch's tallies to what may be published.
//!
//! Tallies are read only to add noise to them. Every later step works on the noisy counts, and so
//! costs no privacy however often it is repeated.

mod cohorts;
mod hierarchy;
mod items;
mod noise;
mod prose;

use nearlore_protocol::{Counts, Epoch, Snapshot, Table, Terms};
use serde::{Deserialize, Serialize};

use self::items::ItemEvidence;
use self::noise::{Budget, Noise};
use crate::{Cell, Settings, Tallies};

/// No count under this is published, so that none rests on a few devices.
const MIN_DEVICES: u32 = 5;
/// What earlier epochs' evidence is multiplied by at each release.
const FADE: f32 = 0.75;

/// The fading sum of every release so far.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Evidence {
    destinations: TableEvidence,
    transitions: TableEvidence,
    reasons: TableEvidence,
    items: Option<ItemEvidence>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct TableEvidence {
    counts: Vec<f32>,
    /// The variance of the noise in each count.
    variance: f32,
}

impl Evidence {
    pub fn new(settings: &Settings) -> Self {
        let [destinations, transitions, reasons] = Table::ALL.map(|table| TableEvidence {
            counts: vec![0.0; settings.vocabulary.cells(table)],
            variance: 0.0,
        });
        let items = settings.items.then(|| ItemEvidence::new(settings));
        Self { destinations, transitions, reasons, items }
    }

    /// Takes in one epoch, and publishes what is known after it.
    pub fn release(&mut self, settings: &Settings, epoch: Epoch, tallies: &Tallies) -> Snapshot {
        let fade = if settings.consolidate { FADE } else { 0.0 };
        // A device adds 1 to at most `UNITS` cells of each table.
        let released = |table, budget| {
            let noise = Noise::new(settings.epsilon, budget, (Terms::UNITS as f64).sqrt());
            let tally = |cell| tallies.get(&Cell::Concept(table, cell)).copied().unwrap_or(0);
            let cells = 0..settings.vocabulary.cells(table) as u32;
            let counts = cells.map(|cell| noise.guard(tally(cell))).collect();
            TableEvidence { counts, variance: noise.deviation().powi(2) }
        };
        let destinations = released(Table::Destinations, Budget::DESTINATIONS);
        // Where nobody shares concepts, these two tables would publish nothing but noise.
        let concepts = destinations.is_clear_of_noise();
        let transitions = concepts.then(|| released(Table::Transitions, Budget::TRANSITIONS));
        self.destinations.add(fade, concepts.then_some(destinations));
        self.transitions.add(fade, transitions);
        self.reasons.add(fade, Some(released(Table::Reasons, Budget::REASONS)));

        let mut branches = hierarchy::branches(settings, &self.reasons, &self.transitions);
        prose::attach(&mut branches, tallies);
        Snapshot {
            vocabulary: settings.vocabulary.id(),
            epoch,
            destinations: self.destinations.publish(),
            transitions: self.transitions.publish(),
            branches,
            items: self.items.as_mut().map(|items| items.release(settings, fade, tallies)),
        }
    }
}

impl TableEvidence {
    fn add(&mut self, fade: f32, release: Option<Self>) {
        self.counts.iter_mut().for_each(|count| *count *= fade);
        self.variance *= fade * fade;
        if let Some(Self { counts, variance }) = release {
            self.counts.iter_mut().zip(counts).for_each(|(count, released)| *count += released);
            self.variance += variance;
        }
    }

    fn is_clear_of_noise(&self) -> bool {
        self.counts.iter().sum::<f32>() > 3.0 * (self.variance * self.counts.len() as f32).sqrt()
    }

    /// The least count that stands this many deviations clear of the noise in a sum of `cells`.
    fn floor(&self, deviations: f32, cells: usize) -> f32 {
        (deviations * (self.variance * cells as f32).sqrt()).ceil().max(MIN_DEVICES as f32)
    }

    fn publish(&self) -> Counts {
        let counts = self.counts.iter().map(|count| count.round() as u32).enumerate();
        Counts::new(counts, self.variance.sqrt(), self.floor(2.0, 1) as u32)
    }
}
