//! How beliefs come and go: six operations, chosen by a planner and applied one event at a time.
//!
//! A [`Memory`] depends only on the events and their order, never on when maintenance ran. So an
//! erased or a late event is handled by replaying, and leaves no trace of the difference.

mod operation;
mod rules;

use nearlore_protocol::codec;

use self::operation::Operation;
pub use self::operation::Operations;
use self::rules::Situation;
use crate::catalog::Catalog;
use crate::rank::{self, Crowd, Ranker, RankingPolicy};
use crate::{Belief, Event, Experience, History};

/// What has been learned from a user's events.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Memory {
    /// The current beliefs, strongest first.
    pub beliefs: Vec<Belief>,
    /// The newest beliefs that have ended, oldest first.
    pub past: Vec<Belief>,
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

impl Default for Memory {
    fn default() -> Self {
        Self {
            beliefs: Vec::new(),
            past: Vec::new(),
            policy: rank::policy(|_| 0.0),
            checkpoint: Checkpoint::default(),
        }
    }
}

impl Memory {
    /// How many events [`Self::catch_up`] would have to take in.
    pub fn pending(&self, catalog: &Catalog, history: &History) -> usize {
        let holds = self.checkpoint.digest == digest(catalog, history, self.checkpoint.events);
        history.events().len() - if holds { self.checkpoint.events } else { 0 }
    }

    /// Takes in pending events for as long as `keep_going` allows, and counts what that did.
    ///
    /// Starts again from the first event if an earlier one has come or gone, or if the catalogue
    /// has changed.
    pub fn catch_up(
        &mut self,
        catalog: &Catalog,
        history: &History,
        crowd: Option<&Crowd>,
        mut keep_going: impl FnMut() -> bool,
    ) -> Operations {
        let events = history.events();
        let done = events.len() - self.pending(catalog, history);
        if done == 0 {
            *self = Self::default();
        }
        let mut experience = Experience::of(catalog, &events[..done]);
        let mut operations = Operations::default();
        for event in events[done..].iter().take_while(|_| keep_going()) {
            self.take_in(catalog, &mut experience, crowd, event, &mut operations);
            self.checkpoint.events += 1;
        }
        self.checkpoint.digest = digest(catalog, history, self.checkpoint.events);
        operations
    }

    fn take_in(
        &mut self,
        catalog: &Catalog,
        experience: &mut Experience,
        crowd: Option<&Crowd>,
        event: &Event,
        operations: &mut Operations,
    ) {
        let Some(signal) = experience.signal(catalog, event) else {
            return experience.observe(catalog, event);
        };
        // The policy learns from how it would have ranked the item before the event.
        let ranker =
            Ranker::new(catalog, experience, &self.beliefs, crowd, self.policy.clone(), event.at);
        self.policy = ranker.learn(signal, &event.id);
        experience.observe(catalog, event);
        self.checkpoint.signals += 1;

        let situation = Situation { catalog, experience, signal, signals: self.checkpoint.signals };
        for rule in rules::RULES {
            for operation in rule(&situation, &self.beliefs) {
                operations.count(&operation);
                Operation::apply(operation, self, event);
            }
        }
        self.beliefs.sort_by(|a, b| b.strength.abs().total_cmp(&a.strength.abs()));
    }
}

fn digest(catalog: &Catalog, history: &History, events: usize) -> [u8; 16] {
    codec::digest([catalog.digest(), history.digest(events)])
}
