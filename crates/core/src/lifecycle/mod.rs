//! How beliefs come and go: six operations, chosen by a planner and applied one event at a time.
//!
//! A [`Memory`] depends only on the events and their order, never on when maintenance ran. So an
//! erased or a late event is handled by replaying, and leaves no trace of the difference.

mod erasure;
mod hearing;
mod operation;
mod planner;
mod retention;
mod rules;

use std::collections::VecDeque;

use nearlore_protocol::codec;

pub use self::erasure::erase_matching;
use self::hearing::Keys;
pub use self::operation::{LogEntry, Operation, Operations, Why};
pub use self::planner::{Health, Plan, Planner, Schedule};
use self::rules::Situation;
use crate::catalog::Catalog;
use crate::profile::Outline;
use crate::rank::{self, PeerModel, Ranker, RankingPolicy};
use crate::{Basis, Belief, Event, Experience, History};

/// What has been learned from a user's events.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Memory {
    /// The current beliefs, strongest first.
    pub beliefs: Vec<Belief>,
    /// The newest beliefs that have ended, oldest first.
    pub past: Vec<Belief>,
    /// The newest operations, oldest first.
    pub log: VecDeque<LogEntry>,
    /// The ranker as this user has trained it.
    pub policy: RankingPolicy,
    /// How far into the history all this reaches.
    pub checkpoint: Checkpoint,
}

/// A position in one history, read with one catalogue.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Checkpoint {
    /// How many events have been taken in.
    pub events: usize,
    /// How many of them said something of taste. Beliefs fade by this clock, so that they
    /// survive a long absence.
    pub signals: usize,
    /// Identifies those events and the catalogue.
    pub digest: [u8; 16],
}

/// What one call to [`Memory::catch_up`] did.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Progress {
    /// How often each operation ran.
    pub operations: Operations,
    /// Whether the last plan held the profile back from being worded anew.
    pub keeps_profile: bool,
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            beliefs: Vec::new(),
            past: Vec::new(),
            log: VecDeque::new(),
            policy: rank::policy(|_| 0.0),
            checkpoint: Checkpoint::default(),
        }
    }
}

impl Memory {
    /// The memory of a whole history, planned by rule.
    pub fn of(catalog: &Catalog, history: &History, peers: Option<&PeerModel>) -> Self {
        let mut memory = Self::default();
        memory.catch_up(catalog, history, peers, &mut { Schedule::BY_RULE }, || true);
        memory
    }

    /// How many events [`Self::catch_up`] would have to take in.
    pub fn pending(&self, catalog: &Catalog, history: &History) -> usize {
        let holds = self.checkpoint.digest == digest(catalog, history, self.checkpoint.events);
        history.events().len() - if holds { self.checkpoint.events } else { 0 }
    }

    /// This memory with all that the user has said or corrected since, if there is any. Words take
    /// effect at once; only actions wait for maintenance.
    pub fn heard(&self, catalog: &Catalog, history: &History) -> Option<Self> {
        let events = history.events();
        let speaks = |event: &&Event| !event.claims().is_empty();
        let observed =
            |belief: &Belief| belief.claim.basis == Basis::Observed && !belief.claim.pinned;
        if self.beliefs.iter().all(observed) {
            events.iter().find(speaks)?;
        }
        let done = events.len() - self.pending(catalog, history);
        if done > 0 {
            events[done..].iter().find(speaks)?;
        }
        let (mut memory, mut keys) = (self.clone(), Keys::default());
        if done == 0 {
            memory.beliefs.retain(observed);
            memory.past.retain(observed);
            memory
                .log
                .retain(|entry| !matches!(entry.why, Why::Said | Why::Corrected | Why::Summarised));
        }
        for event in events[done..].iter().filter(speaks) {
            memory.hear(catalog, event, &mut keys, &mut Operations::default());
        }
        memory.sort();
        Some(memory)
    }

    /// Takes in pending events, a batch at a time, for as long as `keep_going` and the planner
    /// allow. Fewer than a batch stay pending.
    ///
    /// Starts again from the first event if an earlier one has come or gone, or if the catalogue
    /// has changed.
    pub fn catch_up(
        &mut self,
        catalog: &Catalog,
        history: &History,
        peers: Option<&PeerModel>,
        planner: &mut dyn Planner,
        mut keep_going: impl FnMut() -> bool,
    ) -> Progress {
        let events = history.events();
        let done = events.len() - self.pending(catalog, history);
        if done == 0 {
            *self = Self::default();
        }
        let experience = Experience::of(catalog, &events[..done]);
        let (keys, operations) = Default::default();
        let mut intake = Intake { catalog, peers, experience, keys, operations };
        let mut keeps_profile = false;
        for batch in events[done..].chunks_exact(planner.batch().get()).take_while(|_| keep_going())
        {
            let Some(plan) = planner.plan(&|| self.health(&intake, batch)) else { break };
            batch.iter().for_each(|event| self.take_in(&mut intake, event, plan));
            keeps_profile = !plan.allows(Operation::Resynthesise);
        }
        self.checkpoint.digest = digest(catalog, history, self.checkpoint.events);
        Progress { operations: intake.operations, keeps_profile }
    }

    /// Tries the batch on a copy, to see what there is to do.
    fn health(&self, intake: &Intake, batch: &[Event]) -> Health {
        let mut intake = Intake { operations: Operations::default(), ..intake.clone() };
        let mut trial = self.clone();
        batch.iter().for_each(|event| trial.take_in(&mut intake, event, Plan::EVERYTHING));
        if Outline::of(&trial.beliefs).digest() != Outline::of(&self.beliefs).digest() {
            intake.operations.add(Operation::Resynthesise);
        }
        Health { work: intake.operations }
    }

    fn take_in(&mut self, intake: &mut Intake, event: &Event, plan: Plan) {
        let Intake { catalog, peers, ref mut experience, ref mut keys, ref mut operations } =
            *intake;
        self.checkpoint.events += 1;
        if !event.claims().is_empty() {
            self.hear(catalog, event, keys, operations);
            self.sort();
        }
        let Some(signal) = experience.signal(catalog, event) else {
            return experience.observe(catalog, event);
        };
        // The policy learns from how it would have ranked the item before the event.
        let ranker =
            Ranker::new(catalog, experience, &self.beliefs, peers, self.policy.clone(), event.at);
        self.policy = ranker.learn(signal, &event.id);
        experience.observe(catalog, event);
        self.checkpoint.signals += 1;

        let situation = Situation { catalog, experience, signal, signals: self.checkpoint.signals };
        for rule in rules::RULES {
            for (change, why) in rule(&situation, &self.beliefs) {
                // No plan can let the memory grow without bound.
                if plan.allows(change.operation()) || why == Why::Crowded {
                    self.apply(change, why, event, operations);
                }
            }
        }
        self.sort();
    }

    fn sort(&mut self) {
        self.beliefs.sort_by(|a, b| b.claim.strength.abs().total_cmp(&a.claim.strength.abs()));
    }
}

/// What taking in events needs, and what it has done so far.
#[derive(Clone)]
struct Intake<'a> {
    catalog: &'a Catalog,
    peers: Option<&'a PeerModel>,
    experience: Experience,
    keys: Keys,
    operations: Operations,
}

fn digest(catalog: &Catalog, history: &History, events: usize) -> [u8; 16] {
    codec::digest([catalog.digest(), history.digest(events)])
}
