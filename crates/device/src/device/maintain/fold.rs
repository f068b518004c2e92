//! Replacing the events that are past keeping with summaries.

use std::collections::HashSet;
use std::time::Duration;

use nearlore_core::lifecycle::{Memory, Schedule};
use nearlore_core::{Event, ItemId, Timestamp, TrustedTime};
use nearlore_model::Control;

use super::share;
use crate::device::personal::Personal;
use crate::device::{Device, State};
use crate::store::{Record, Replay};
use crate::{Error, Result, Retention};

/// The share of the time by which the old events must have been replayed, and the share by which
/// the new store must have been filled. The rest is for committing it, which cannot be stopped.
const REPLAYING: f64 = 0.3;
const FILLING: f64 = 0.6;
/// With less time than this for each event, the store cannot be written anew, so no call begins to.
const PER_EVENT: Duration = Duration::from_micros(5);

impl Device {
    /// Summarises what is past keeping, and says how many events went. `None` if `time` proves too
    /// short, and then no call tries again with less than twice as much.
    pub(super) fn summarise_expired(
        &self,
        control: &Control,
        time: Duration,
    ) -> Result<Option<usize>> {
        if self.retention == Retention::Forever {
            return Ok(Some(0));
        }
        let (replaying, filling) = (share(control, time, REPLAYING), share(control, time, FILLING));
        let (generation, catalog, history, expired) = self.write(|state| {
            let (now, history) = (state.now(), state.shared_history()?.clone());
            let is_by_age = matches!(self.retention, Retention::Within(_));
            let trusted = if is_by_age { state.trusted_time(now)? } else { now };
            let least = PER_EVENT.mul_f64(history.events().len() as f64);
            let has_time = time > least && time / 2 > state.too_short_to_fold;
            let expired = if has_time { history.expired(self.retention, trusted, now) } else { 0 };
            Ok((state.generation, state.catalog.clone(), history, expired))
        })?;
        if expired == 0 {
            return Ok(Some(0));
        }
        let (mut earlier, mut steps, mut schedule) =
            (Memory::default(), 0..expired, Schedule::BY_RULE);
        earlier.catch_up(&catalog, &history, None, &mut schedule, || {
            steps.next().is_some() && replaying.check().is_ok()
        });
        // Each round writes the whole store, so a part is worth it only if it is large.
        let is_enough = earlier.checkpoint.events >= expired.min(history.events().len() / 8).max(1);
        drop(history);

        let mut count = None;
        self.commit(generation, |state| {
            // A late event may have come among the old ones meanwhile.
            let history = state.history()?;
            if earlier.pending(&catalog, history) + earlier.checkpoint.events
                > history.events().len()
            {
                return Ok(());
            }
            count = if is_enough { state.fold(earlier, &filling)? } else { None };
            if count.is_none() && control.check().is_ok() {
                state.too_short_to_fold = time;
            }
            Ok(())
        })?;
        if count.is_some() {
            self.drop_caches();
        }
        Ok(count)
    }
}

impl State {
    /// Takes in a reading of the clock, and gives the time that has surely come.
    fn trusted_time(&self, now: Timestamp) -> Result<Timestamp> {
        // In a store from before there were readings, only the first event's time is sure.
        let first = self.history()?.events().first().map_or(now, |event| event.at);
        let mut time = self.store.get()?.unwrap_or_else(|| TrustedTime::new(first));
        time.observe(now);
        self.store.put(&time).map(|()| time.trusted)
    }

    /// Writes the store anew with summaries for the events that `earlier` has taken in, and says how
    /// many went. If `control` stops it, nothing changes.
    fn fold(&mut self, earlier: Memory, control: &Control) -> Result<Option<usize>> {
        let (mut memory, mut folded) = (self.heard()?.clone(), self.folded()?.clone());
        let (history, count) =
            memory.summarise_oldest(&self.catalog, self.history()?, earlier, &mut folded);
        if count == 0 || control.check().is_err() {
            return Ok(None);
        }
        let (mut local, mut personal) = (self.store.local_items()?, None);
        if !local.is_empty() {
            let named: HashSet<&ItemId> = history.events().iter().flat_map(Event::items).collect();
            if local.extract_if(.., |item| !named.contains(&item.id)).count() > 0 {
                let embedder = self.store.local_embedder()?;
                personal =
                    Some(Personal::derive(&self.store, &self.shipped, local, embedder.as_deref())?);
            }
        }
        let catalog = personal.as_ref().map_or(&self.catalog, |it| &it.catalog).clone();
        let vectors = self.vectors_to_keep(&catalog, &history)?;
        let mut is_stopped = false;
        let written = self.store.rewrite(
            |name| name != Replay::NAME,
            &vectors,
            |writer| {
                let events = history.events().iter().take_while(|_| control.check().is_ok());
                is_stopped = writer.append(events.cloned())?.len() < history.events().len();
                if is_stopped {
                    // Any error discards the new store.
                    return Err(Error::Closed);
                }
                personal.iter().try_for_each(|personal| personal.write(writer))?;
                writer.put(&folded).and_then(|()| writer.put(&memory))
            },
        );
        if is_stopped {
            return Ok(None);
        }
        written?;
        self.rewritten_with(catalog, memory, history);
        Ok(Some(count))
    }
}
