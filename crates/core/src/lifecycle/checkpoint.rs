//! How far into a history a memory reaches, and the points from which a replay can start.
//!
//! A replay can span many calls and restarts, and the old beliefs serve until it has caught up. So
//! a late event costs `record` and `recommend` nothing. Savepoints are kept in memory for the
//! newest 16,000 events or more; without one, a replay starts from the first event.

use std::sync::Arc;

use super::Memory;
use super::tally::Tallies;
use crate::catalog::Catalog;
use crate::{Experience, History};

/// The last two multiples of each of these counts of events are savepoints.
const SPACINGS: [usize; 3] = [64, 1024, 16_384];
/// An even number that changes when events come to form other beliefs, so that those which older
/// rules formed are formed again.
const RULES: u64 = 4;

/// A position in one history, read with one catalogue.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Checkpoint {
    /// How many events have been taken in.
    pub events: usize,
    /// How many of them said something of taste. Beliefs fade by this clock, so that they
    /// survive a long absence.
    pub signals: usize,
    /// The first half identifies those events and the catalogue. The second identifies only the
    /// events whose claims have been heard, so a late action does not disturb it.
    pub digest: [u8; 16],
}

/// Earlier states of a memory, closer together the newer they are. A late event costs a replay from
/// the last one before it.
#[derive(Debug, Clone, Default)]
pub struct Savepoints(Vec<Arc<Savepoint>>);

type Savepoint = (Memory, Experience, Tallies);

impl Checkpoint {
    /// How many events of this history need not be taken in again.
    pub(super) fn done(&self, catalog: &Catalog, history: &History) -> usize {
        let holds = self.halves()[0] == history.digest(seed(catalog) ^ RULES, self.events);
        if holds { self.events } else { 0 }
    }

    /// How many need not be heard again, unless claims have come, gone or changed among them.
    pub(super) fn heard(&self, catalog: &Catalog, history: &History) -> Option<usize> {
        let (mut digests, own) = (history.digests_of_claims(seed(catalog)), self.halves()[1]);
        digests.find(|&(_, digest)| digest == own).map(|(count, _)| count)
    }

    /// Notes that exactly the first `self.events` of this history have been taken in.
    pub(super) fn mark_done(&mut self, catalog: &Catalog, history: &History) {
        let heard = history.digests_of_claims(seed(catalog));
        let heard = heard.take_while(|&(count, _)| count <= self.events).last();
        self.set(history.digest(seed(catalog) ^ RULES, self.events), heard);
    }

    /// Notes that every claim has been heard, but out of turn, so no replay can go on from here.
    pub(super) fn mark_heard(&mut self, catalog: &Catalog, history: &History) {
        self.set(0, history.digests_of_claims(seed(catalog)).last());
    }

    fn set(&mut self, done: u64, heard: Option<(usize, u64)>) {
        let heard = heard.map_or(0, |(_, digest)| digest);
        self.digest = (u128::from(done) << 64 | u128::from(heard)).to_be_bytes();
    }

    fn halves(&self) -> [u64; 2] {
        let digest = u128::from_be_bytes(self.digest);
        [(digest >> 64) as u64, digest as u64]
    }
}

impl Savepoints {
    /// Whether one belongs after `count` of `total` events.
    pub(super) fn is_due(count: usize, total: usize) -> bool {
        SPACINGS.iter().any(|&spacing| count.is_multiple_of(spacing) && total - count < 2 * spacing)
    }

    /// The newest that still holds for this history. Later ones are dropped.
    pub(super) fn rewind(&mut self, catalog: &Catalog, history: &History) -> Option<&Savepoint> {
        while self.0.pop_if(|saved| saved.0.checkpoint.done(catalog, history) == 0).is_some() {}
        self.0.last().map(Arc::as_ref)
    }

    /// Adds one, and drops those that are no longer due in a history of `total` events.
    pub(super) fn push(&mut self, saved: Savepoint, total: usize) {
        let is_kept = |count| count < saved.0.checkpoint.events && Self::is_due(count, total);
        self.0.retain(|saved| is_kept(saved.0.checkpoint.events));
        self.0.push(Arc::new(saved));
    }
}

fn seed(catalog: &Catalog) -> u64 {
    u128::from_be_bytes(catalog.memory_digest) as u64 | 1
}
