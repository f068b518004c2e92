//! The end of an epoch: uploads stop, the relays give up their sums, and a snapshot is published.
//!
//! Nothing here depends on how many uploads a relay had. Any process can take any step, and
//! nobody sees a release before it is saved, so no epoch is published twice.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use nearlore_protocol::{Entry, Epoch, Randomiser, Snapshot, Terms};
use prio::field::Field64;

use super::state::{Part, State, now};
use super::{Coordinator, Overview, members};
use crate::release::{Evidence, Sum};
use crate::storage::{Rows, StorageExt};
use crate::sums::{Header, Key, Sums};
use crate::{Result, Settings, noise};

impl Coordinator {
    /// Takes no more uploads for the open epoch, and asks each relay for its sum.
    pub fn begin_close(&self) -> Result<()> {
        self.admin.begin_close(self.current()?.state.status.open)
    }

    /// Publishes the open epoch now, with the sums that it has, and opens the next. Where there
    /// are relays, first [begin the close](Self::begin_close) and let each [sync](crate::Relay::sync).
    pub fn close_epoch(&self) -> Result<Snapshot> {
        self.close_with(None)
    }

    /// For a server to call every so often. It begins to close an epoch that has lasted `length`,
    /// and publishes it once every relay has given its sum, or has had `patience` to do so.
    /// Gives the epoch as it ended, if this call published one.
    pub fn advance(&self, length: Duration, patience: Duration) -> Result<Option<Overview>> {
        let current = self.current()?;
        let State { status, opened, closing, is_forced, .. } = current.state;
        let has_passed = |since: u64, time: Duration| now().saturating_sub(since) >= time.as_secs();
        if closing.is_none() && !has_passed(opened, length.max(Duration::from_secs(1))) {
            return Ok(None);
        } else if closing.is_none() {
            self.admin.begin_close(status.open)?;
        }
        // First, so that no relay joins after the look at who has.
        current.sums.write(|rows| if rows.is_open()? { rows.close() } else { Ok(()) })?;
        let overview = self.overview_of(&current)?;
        // No relay can give its sum to a coordinator that is not running.
        let is_due =
            is_forced || has_passed(closing.unwrap_or_else(now).max(self.started), patience);
        if overview.awaited_relays > 0 && !is_due {
            return Ok(None);
        }
        Ok(self.publish(status.open, None)?.map(|parts| {
            let (counted, left_out): (Vec<_>, _) = parts.iter().partition(|it| it.is_counted);
            let relayed_uploads = counted.iter().map(|part| part.uploads).sum();
            Overview { relayed_uploads, awaited_relays: left_out.len(), ..overview }
        }))
    }

    /// What the open epoch would publish from: the estimates from its direct reports, if there
    /// are any, and the noisy sum of each relay that has given its own up.
    pub fn sums(&self) -> Result<Vec<Sum>> {
        let current = self.current()?;
        Ok(current.sums.write(|rows| gather(rows, &current.state.status.terms))?.0)
    }

    pub(super) fn close_with(&self, more: Option<Sum>) -> Result<Snapshot> {
        let open = self.current()?.state.status.open;
        self.admin.begin_close(open)?;
        self.publish(open, more).map(|_| self.snapshot())
    }

    /// Deletes the sums of closed epochs. If those of the open one are missing, the state is from
    /// a backup, and that epoch may have been published since.
    pub(super) fn settle(&self) -> Result<()> {
        if self.current()?.sums.read::<Header>(Key::Header)?.is_none() {
            self.storage().locked(|records| {
                let state = State::load(records)?;
                let sums = Sums::new(self.admin.0.clone(), state.status.open.number);
                if sums.read::<Header>(Key::Header)?.is_some() {
                    return Ok(());
                }
                tracing::warn!(
                    "The open epoch's sums are gone, as after a restore: skipping ahead."
                );
                state.skip_ahead(self.storage(), records, 0)
            })?;
        }
        let open = self.current()?.state.status.open.number;
        if self.swept.load(Relaxed) != open {
            self.storage().discard_before(open)?;
            self.swept.store(open, Relaxed);
        }
        Ok(())
    }

    /// Gives each relay's part, or `None` if another process was first.
    fn publish(&self, epoch: Epoch, more: Option<Sum>) -> Result<Option<Vec<Part>>> {
        let published = self.storage().locked(|records| {
            let state = State::load(records)?;
            if state.status.open != epoch {
                return Ok(None);
            }
            let (mut sums, parts) = self.storage().write(epoch.number, |rows| {
                rows.close()?;
                gather(rows, &state.status.terms)
            })?;
            sums.extend(more);
            let counted = state.counted_after(&parts);
            let mut settings = Settings::from_bytes(&state.settings)?;
            let mut evidence = Evidence::from_bytes(&state.evidence)?;
            evidence.add(&settings, &Snapshot::from_bytes(&state.snapshot)?.cells(), &sums);
            if let Some(next) = &state.next_settings {
                let next = Settings::from_bytes(next)?;
                evidence.carry_over(&settings, &next);
                settings = next;
            }
            let next = State::after(epoch, &settings, &evidence)?;
            State { counted, inherited: state.inherited, ..next }.begin(self.storage(), records)?;
            Ok(Some(parts))
        })?;
        self.settle().map(|()| published)
    }
}

/// The sums that count, and each relay's part in them.
fn gather(rows: &mut dyn Rows, terms: &Terms) -> Result<(Vec<Sum>, Vec<Part>)> {
    let (reports, named) = (rows.tally(None)?.uploads, rows.vector(Key::Sum(None))?);
    let mut sums = Vec::from_iter((reports > 0).then(|| direct_sum(terms, reports, &named)));
    let mut parts = Vec::new();
    for relay in members::relays(rows)? {
        let way = Some(relay.id());
        let (released, uploads) = (rows.vector(Key::Released(way))?, rows.tally(way)?.uploads);
        let (is_counted, ids) = (!released.is_empty(), relay.tokens.iter().map(|token| token.id));
        sums.extend(is_counted.then(|| relayed_sum(terms, &released)));
        parts.push(Part { way, ids: ids.collect(), uploads, is_counted });
    }
    Ok((sums, parts))
}

fn direct_sum(terms: &Terms, reports: u64, named: &[Field64]) -> Sum {
    let randomiser = Randomiser::new(terms);
    let count = |cell: u32| {
        let named =
            named.get(cell as usize).map_or(0, |&named| u64::from(named) / Entry::ONE as u64);
        randomiser.map_or(named as f64, |it| it.estimate(named, reports)) as f32
    };
    let variance = randomiser.map_or(0.0, |it| it.variance(reports) as f32);
    Sum { counts: (0..terms.local_cells).map(count).collect(), variance }
}

pub(super) fn relayed_sum(terms: &Terms, noisy: &[Field64]) -> Sum {
    let counts = noisy.iter().copied().map(noise::count).collect();
    Sum { counts, variance: noise::total_variance(terms) }
}
