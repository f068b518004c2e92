//! What uploads have cost, what became of them, and which choices they drew on.

use std::collections::HashSet;

use nearlore_core::privacy::{Budget, Spending};
use nearlore_core::{Event, Timestamp};
use nearlore_protocol::{Counted, Epoch, ItemKey, Loss};

use super::Consent;
use crate::device::State;
use crate::store::{Ledger, Reported};
use crate::{Catalog, LedgerEntry, Result, UploadOutcome};

/// The most uploads in a row that draw on no new choice, whatever a coordinator says.
const MAX_REPEATS: usize = 3;
const WEEK: i64 = 7 * 86_400_000;

impl Ledger {
    /// The bound that holds under `consent`.
    pub(super) fn budget(&self, consent: &Consent) -> Budget {
        consent.budget.unwrap_or(match self.has_earlier_default {
            true => Budget::Lifetime(Consent::EARLIER_LIMIT),
            false => Budget::Yearly(Consent::DEFAULT_ALLOWANCE),
        })
    }

    /// An upload dated in the future shows that the clock was or is wrong. So that it does not
    /// count as new for years, it is taken to be a week old for each epoch since its own.
    pub(super) fn spending(&self, now: Timestamp, open: Option<Epoch>) -> Vec<Spending> {
        let date = |entry: &LedgerEntry| match open {
            Some(open) if entry.at > now && open.coordinator == entry.epoch.coordinator => {
                let epochs = open.number.saturating_sub(entry.epoch.number);
                Timestamp(now.0.saturating_sub(i64::from(epochs) * WEEK))
            }
            _ => entry.at,
        };
        self.entries.iter().map(|entry| (date(entry), entry.loss)).collect()
    }

    /// Whether old choices are worth sending again: the last upload may not have counted, or the
    /// taste axes have moved since. `generation` is theirs, if items would be sent.
    pub(super) fn allows_repeat(&self, coordinator: [u8; 8], generation: Option<u32>) -> bool {
        let own = self.entries.iter().rev().filter(|it| it.epoch.coordinator == coordinator);
        let is_outdated = |last: &LedgerEntry| {
            matches!(last.outcome, UploadOutcome::Unconfirmed | UploadOutcome::NotCounted)
                || generation.is_some_and(|_| generation != last.generation)
        };
        own.clone().take_while(|entry| entry.is_repeat).count() < MAX_REPEATS
            && own.clone().next().is_some_and(is_outdated)
    }
}

impl Reported {
    /// Drops the marks of the items that `events` do not name, so that none outlasts its item.
    pub(in crate::device) fn keep_those_of(&mut self, events: &[Event], catalog: &Catalog) {
        if !self.0.is_empty() {
            let items = events.iter().filter_map(Event::item).map(|id| catalog.listed_id(id));
            let named: HashSet<_> = items.map(|id| ItemKey::of(id.as_str())).collect();
            self.0.retain(|(_, mark)| named.contains(mark));
        }
    }
}

impl State {
    pub(in crate::device) fn ledger(&self) -> Result<Ledger> {
        self.store.get_or_default()
    }

    /// Notes what became of the consent's uploads to the epochs before `open`, and gives the epochs
    /// in which one turns out not to have counted.
    pub(super) fn settle(
        &mut self,
        consent: &Consent,
        open: Epoch,
        counted: &Counted,
    ) -> Result<Vec<Epoch>> {
        let (before, mut lost) = (self.ledger()?, Vec::new());
        let mut ledger = before.clone();
        // An upload with an earlier invitation went to this server if it went the same way.
        let went_here = |entry: &LedgerEntry| match entry.loss {
            Loss::Gaussian(_) => entry.token.is_some() && consent.is_relayed(),
            Loss::Pure(_) => entry.token.is_some() && consent.is_direct(),
            Loss::Unbounded => entry.token == consent.token(),
        };
        let own = ledger.entries.iter_mut().rev();
        let own = own.filter(|it| it.epoch.coordinator == open.coordinator && went_here(it));
        for entry in own.filter(|entry| entry.epoch.number < open.number) {
            let next = Epoch { number: entry.epoch.number + 1, ..entry.epoch };
            entry.outcome = match entry.outcome {
                UploadOutcome::Received if counted.contains(entry.epoch) => UploadOutcome::Counted,
                // Only a restore undoes an upload that counted, along with every epoch after it.
                // So the older ones stand, even if this server has forgotten or never knew them.
                UploadOutcome::Counted
                    if counted.contains(entry.epoch) || counted.contains(next) =>
                {
                    break;
                }
                UploadOutcome::NotCounted => continue,
                _ if counted.contains(entry.epoch) => continue,
                _ => {
                    lost.insert(0, entry.epoch);
                    UploadOutcome::NotCounted
                }
            };
        }
        if ledger != before {
            self.store.put(&ledger)?;
        }
        Ok(lost)
    }

    /// Takes in the uploads of an export.
    pub(in crate::device) fn merge_ledger(&self, theirs: Ledger) -> Result<()> {
        if theirs.entries.is_empty() {
            return Ok(());
        }
        let mut ledger = self.ledger()?;
        ledger.merge(theirs);
        self.store.put(&ledger)
    }

    /// Takes in the marks of an export, after its events.
    pub(in crate::device) fn merge_reported(&self, mut theirs: Reported) -> Result<()> {
        if theirs.0.is_empty() {
            return Ok(());
        }
        if !self.erased()?.0.is_empty() {
            theirs.keep_those_of(self.history()?.events(), &self.catalog);
        }
        theirs.0.extend(self.store.get_or_default::<Reported>()?.0);
        self.store.put(&theirs)
    }
}
