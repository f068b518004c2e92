//! The privacy filter: the only code that builds something to leave the device.

mod budget;
mod choices;
mod layout;
mod seeds;

use nearlore_protocol::{
    AXES, Cells, Destination, Entry, ItemKey, Share, Snapshot, Target, Unit, Vocabulary,
};
use nearlore_text::{normalize, one_line};

pub use self::budget::{Budget, SkipReason, Spending};
use crate::catalog::{Catalog, Item, Tree};
use crate::rank::PeerModel;
use crate::unit::{self, Steps};
use crate::{Event, Experience};

/// How many of the newest choices can be shared or serve as context.
const CHOICES: usize = 32;
/// How many arrivals, steps and reasons an upload has: where concepts are shared,
/// for a task, and beside items.
const FOR_CONCEPTS: [usize; 3] = [14, 14, 4];
const FOR_TASKS: [usize; 3] = [0, 28, 4];
const FOR_ITEMS: [usize; 3] = [0, 0, 2];
/// With no relay a device has one share. Most go to the smallest table, where the noise does least
/// harm.
const LOCAL_ODDS: [usize; 8] = [0, 0, 0, 0, 0, 0, 1, 2];

/// What an upload is made of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// One part of one unit between concepts, which this seed picks, for the device to randomise.
    Local(u64),
    /// The parts of units between concepts.
    Concepts,
    /// Items with their leanings, and a few reasons.
    Items {
        /// Whether a choice may count as more than one device. With no noise it must not, since
        /// the coordinator then withholds an item by its count alone.
        weighted: bool,
    },
}

/// The part of a history that sharing may draw on.
#[derive(Debug, Clone)]
pub struct Shareable {
    steps: Steps,
    keys: Vec<ItemKey>,
}

/// Shares that may be sent: each in a cell of its own, within the bound that the noise assumes.
#[derive(Debug, Clone, PartialEq)]
pub struct Disclosure {
    shares: Vec<Share>,
    entries: Vec<Entry>,
    sentences: Vec<String>,
}

impl Shareable {
    /// Reads `events`, oldest first, as if none were about an item with a `sensitive` tag. Those
    /// shape no share, not even as context. Nor does an item that the app's `catalog` lacks, unless
    /// the user's `own` catalogue links it to one there.
    pub fn of(catalog: &Catalog, own: &Catalog, events: &[Event], sensitive: &[String]) -> Self {
        let key = |tag: &String| normalize(&one_line(tag));
        let sensitive: Vec<String> = sensitive.iter().map(key).collect();
        let is_sensitive = |tag: &String| sensitive.contains(&key(tag));
        let is_allowed = |item: &Item| sensitive.is_empty() || !item.tags.iter().any(is_sensitive);
        let mut experience = Experience::default();
        for event in events {
            // The app's items have the same positions in both catalogues.
            let is_listed = |id| catalog.item(own.listed_id(id)).is_some();
            if event.item().is_some_and(|id| is_listed(id) && own.descriptions(id).all(is_allowed))
            {
                experience.observe(own, event);
            }
        }
        let steps = Steps::of(catalog, &experience, CHOICES);
        let keys = steps.liked.iter().take(CHOICES).map(|&item| catalog.key(item)).collect();
        Self { steps, keys }
    }

    /// The recent choices that an upload draws on, newest first.
    pub fn choices(&self) -> &[ItemKey] {
        &self.keys
    }

    /// The shares that fit in one upload, in the epoch after the snapshot of `peers`.
    pub fn disclose(&self, catalog: &Catalog, peers: &PeerModel, form: Form) -> Disclosure {
        let describe = |share: &Share| describe(catalog, peers, share);
        Disclosure::of(self.shares(catalog, peers, form), &peers.cells, describe)
    }

    /// The [entries](Disclosure::entries) of that upload, with no time spent on wording it.
    pub fn entries(&self, catalog: &Catalog, peers: &PeerModel, form: Form) -> Vec<Entry> {
        Disclosure::of(self.shares(catalog, peers, form), &peers.cells, |_| None).entries
    }

    fn shares(&self, catalog: &Catalog, peers: &PeerModel, form: Form) -> Vec<Share> {
        // A smaller concept would all but name the item.
        let hides = |to: Destination| peers.places.sizes[to.0 as usize] >= Tree::MIN_ITEMS;
        let mut units = unit::rewarding(&self.steps.units(catalog, &peers.places));
        units.retain(|unit| hides(unit.transition.destination));
        match form {
            Form::Local(seed) => {
                let table = LOCAL_ODDS[(seed >> 32) as usize % LOCAL_ODDS.len()];
                one_of(&units, table, seed, &peers.cells)
            }
            Form::Concepts => parts(&units, FOR_CONCEPTS, &peers.cells),
            Form::Items { weighted } => {
                let reasons = parts(&units, FOR_ITEMS, &peers.cells);
                let room = Entry::BOUND - Entry::squares(reasons.iter().flat_map(Share::values));
                let choices = &self.steps.liked[..self.keys.len()];
                [reasons, choices::shares(catalog, peers, choices, room, weighted)].concat()
            }
        }
    }
}

/// The first few different arrivals, steps and reasons of `units` that have a cell.
fn parts(units: &[Unit], most: [usize; 3], cells: &Cells) -> Vec<Share> {
    let mut shares = Vec::new();
    for (table, most) in most.into_iter().enumerate() {
        let end = shares.len() + most;
        for share in units.iter().map(|&unit| Share::parts(unit)[table]) {
            if shares.len() < end && !shares.contains(&share) && cells.cell(&share).is_some() {
                shares.push(share);
            }
        }
    }
    shares
}

/// One of the newest parts of `units` that belong to this table.
fn one_of(units: &[Unit], table: usize, seed: u64, cells: &Cells) -> Vec<Share> {
    let newest = parts(units, std::array::from_fn(|at| if at == table { 8 } else { 0 }), cells);
    Vec::from_iter((seed as u32 as usize).checked_rem(newest.len()).map(|at| newest[at]))
}

impl Disclosure {
    /// The shares of a task's `units`, newest first, in the epoch after `snapshot`.
    pub fn of_units(snapshot: &Snapshot, units: &[Unit], form: Form) -> Self {
        let cells = snapshot.cells();
        let shares = match form {
            Form::Local(seed) => one_of(units, 1, seed, &cells),
            Form::Concepts | Form::Items { .. } => parts(units, FOR_TASKS, &cells),
        };
        Self::of(shares, &cells, |share| describe_part(&snapshot.vocabulary, share))
    }

    /// Puts `shares` in an order that tells nothing.
    fn of(
        mut shares: Vec<Share>,
        cells: &Cells,
        describe: impl Fn(&Share) -> Option<String>,
    ) -> Self {
        shares.sort_by_key(|share| cells.cell(share));
        let mut entries = Vec::from_iter(shares.iter().flat_map(|share| cells.entries(share)));
        entries.sort_unstable();
        let sentences = shares.iter().map(|share| describe(share).unwrap_or_default()).collect();
        Self { shares, entries, sentences }
    }

    /// Exactly what would be sent, before it is split or randomised.
    pub fn shares(&self) -> &[Share] {
        &self.shares
    }

    /// The shares' entries, in the order of their cells.
    pub fn entries(&self) -> Vec<Entry> {
        self.entries.clone()
    }

    /// Each share in words.
    pub fn sentences(&self) -> &[String] {
        &self.sentences
    }
}

/// A share in words, saying all that it holds but for the sizes of its numbers, and naming only its
/// strongest leaning. `None` if it is of another federation.
pub fn describe(catalog: &Catalog, peers: &PeerModel, share: &Share) -> Option<String> {
    let Share::Choice { target, leaning, .. } = *share else {
        return describe_part(&peers.places.vocabulary, share);
    };
    let chosen = match target {
        Target::Item(at) => format!("“{}”", catalog.items().get(peers.places.item(at)?)?.label()),
        Target::Concept(concept) => {
            let group = peers.places.vocabulary.destinations().get(concept.0 as usize)?;
            format!("something from the “{group}” group")
        }
    };
    let axes = (0..AXES).filter(|&axis| leaning[axis] != 0);
    let Some(axis) = axes.clone().max_by_key(|&axis| leaning[axis].unsigned_abs()) else {
        return Some(format!("Someone chose {chosen}."));
    };
    let toward = peers.axes.as_ref()?.leaning(axis, leaning[axis] > 0);
    let others = if axes.count() > 1 { ", among other tastes," } else { "" };
    Some(format!("Someone who leans {toward}{others} chose {chosen}."))
}

/// The same for a share that names no item, as those of a task do not.
pub fn describe_part(vocabulary: &Vocabulary, share: &Share) -> Option<String> {
    let after = |at: u32| Some(format!("After “{}”", vocabulary.conditions().get(at as usize)?));
    let place = |to: &Destination| vocabulary.destinations().get(to.0 as usize);
    Some(match share {
        Share::Arrival(destination) => format!("Someone went to “{}”.", place(destination)?),
        Share::Step { condition, destination } => {
            format!("{}, went to “{}”.", after(condition.0)?, place(destination)?)
        }
        Share::Reason { condition, direction, reasoning } => {
            let because = vocabulary.because(*reasoning);
            format!("{}, {}, because {because}.", after(condition.0)?, direction.past())
        }
        _ => return None,
    })
}
