//! How beliefs come and go: six operations, chosen by a planner and applied one event at a time.
//!
//! A [`Memory`] depends only on the events and their order, never on when maintenance ran. So an
//! erased or a late event is handled by replaying, and leaves no trace of the difference.

mod checkpoint;
pub mod erasure;
mod hearing;
mod operation;
mod planner;
mod retention;
mod rules;
mod tally;

use std::collections::VecDeque;

pub use self::checkpoint::{Checkpoint, Savepoints};
use self::hearing::Keys;
pub use self::operation::{LogEntry, Operation, Operations, Why};
pub use self::planner::{Health, Plan, Planner, Schedule};
use self::rules::Situation;
use self::tally::Tallies;
use crate::catalog::Catalog;
use crate::profile::Outline;
use crate::rank::{self, PeerModel, Ranker, RankingPolicy};
use crate::{Belief, Event, Experience, History};

/// Training the ranker is most of the cost of a replay. So after `SETTLED` signals, it learns from
/// only one in `SAMPLED`.
const SETTLED: usize = 2048;
const SAMPLED: usize = 4;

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
        history.events().len() - self.checkpoint.done(catalog, history)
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
        keep_going: impl FnMut() -> bool,
    ) -> Progress {
        self.catch_up_from(&mut Savepoints::default(), catalog, history, peers, planner, keep_going)
    }

    /// The same, but it starts again only from the newest savepoint that still holds, and leaves
    /// savepoints for the next call.
    pub fn catch_up_from(
        &mut self,
        savepoints: &mut Savepoints,
        catalog: &Catalog,
        history: &History,
        peers: Option<&PeerModel>,
        planner: &mut dyn Planner,
        mut keep_going: impl FnMut() -> bool,
    ) -> Progress {
        let (events, size) = (history.events(), planner.batch().get());
        match self.checkpoint.done(catalog, history) {
            0 => *self = Self::default(),
            done if events.len() - done < size => return Progress::default(),
            _ => {}
        }
        let (mut experience, mut tallies, mut observed) = Default::default();
        if let Some((memory, saved, counted)) = savepoints.rewind(catalog, history) {
            (experience, tallies) = (saved.clone(), counted.clone());
            observed = memory.checkpoint.events;
            if observed > self.checkpoint.events {
                *self = memory.clone();
            }
        }
        let (keys, operations, done) =
            (Keys::default(), Operations::default(), self.checkpoint.events);
        events[observed..done].iter().for_each(|it| tallies.observe(catalog, &mut experience, it));
        let mut intake = Intake { catalog, history, peers, experience, tallies, keys, operations };

        let mut keeps_profile = false;
        for batch in events[done..].chunks_exact(size).take_while(|_| keep_going()) {
            let Some(plan) = planner.plan(&|| self.health(&intake, batch)) else { break };
            batch.iter().for_each(|event| self.take_in(&mut intake, event, plan));
            keeps_profile = !plan.allows(Operation::Resynthesise);
            if Savepoints::is_due(self.checkpoint.events, events.len()) {
                self.checkpoint.mark_done(catalog, history);
                let saved = (self.clone(), intake.experience.clone(), intake.tallies.clone());
                savepoints.push(saved, events.len());
            }
        }
        self.checkpoint.mark_done(catalog, history);
        savepoints.push((self.clone(), intake.experience, intake.tallies), events.len());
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
        let Intake {
            catalog,
            history,
            peers,
            ref mut experience,
            ref mut tallies,
            ref mut keys,
            ref mut operations,
        } = *intake;
        self.checkpoint.events += 1;
        if !event.claims().is_empty() {
            self.hear(catalog, history, event, None, keys, operations);
            self.sort();
        }
        let Some(signal) = experience.signal(catalog, event) else {
            return experience.observe(catalog, event);
        };
        // The policy learns from how it would have ranked the item before the event. An item that
        // is already in the user's taste resembles itself, which teaches nothing.
        let signals = self.checkpoint.signals;
        if signal.before.action.is_none() && (signals < SETTLED || signals.is_multiple_of(SAMPLED))
        {
            let policy = self.policy.clone();
            let ranker = Ranker::new(catalog, experience, &self.beliefs, peers, policy, event.at);
            self.policy = ranker.learn(signal, &event.id);
        }
        tallies.observe(catalog, experience, event);
        self.checkpoint.signals += 1;

        let (signals, keys) = (self.checkpoint.signals, keys.into());
        let situation = Situation { catalog, experience, tallies, signal, signals, keys };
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
    history: &'a History,
    peers: Option<&'a PeerModel>,
    experience: Experience,
    tallies: Tallies,
    keys: Keys,
    operations: Operations,
}
