//! Having the language model read what the user has said.

use std::time::Duration;

use nearlore_core::{Event, ReadStatus};
use nearlore_model::Control;
use nearlore_speech::Message;
use nearlore_speech::reader::ModelReader;

use super::{Device, Recorded, State};
use crate::{Draft, Result, Warning};

/// What one round of reading did.
#[derive(Default)]
pub(super) struct Backlog {
    pub read: usize,
    /// Whether it stopped for lack of time.
    pub is_left: bool,
}

/// One in this many of a backlog's messages, the newest, is read ahead of its turn.
const READ_EARLY: usize = 32;
/// The most messages that are read side by side.
const BATCH: usize = 16;

impl Device {
    /// Records, and then waits up to `budget` for the reader to read the words. If it fails or
    /// the time runs out, the event is stored all the same, and maintenance reads it later.
    pub fn record_within(&self, draft: Draft, budget: Duration) -> Result<Recorded> {
        let (control, mut recorded) = (self.control(budget), self.record(draft)?);
        let Some(reader) = recorded.new.then(|| self.model_reader()).flatten() else {
            return Ok(recorded);
        };
        let is_it = |event: &Event| event.id == recorded.id;
        let pick = |events: &[Event]| {
            Vec::from_iter(events.iter().rposition(is_it).filter(|&at| self.is_unread(&events[at])))
        };
        if let Err(error) = self.read_messages(&reader, pick, &control, &control, &mut 0)? {
            recorded.warning.get_or_insert(Warning::Reader(error.to_string()));
        }
        recorded.claims = self.read(|state| {
            let event = state.history()?.events().iter().rfind(|event| is_it(event));
            Ok(event.map(|event| event.claims().to_vec()).unwrap_or_default())
        })?;
        Ok(recorded)
    }

    /// How many of the user's messages the reader has yet to read. Once there are none, how many
    /// need a second look, because an earlier message was read after them.
    pub fn unread(&self) -> Result<usize> {
        self.read(|state| {
            let (mut unread, mut outdated) = (0, 0);
            for event in state.history()?.events() {
                unread += usize::from(self.is_unread(event));
                outdated += usize::from(is_outdated(event));
            }
            Ok(if unread > 0 { unread } else { outdated })
        })
    }

    /// Reads the unread and the outdated messages, and starts no passage once `starts` has run out.
    pub(super) fn read_backlog(
        &self,
        starts: &Control,
        control: &Control,
        warnings: &mut Vec<Warning>,
    ) -> Result<Backlog> {
        let mut backlog = Backlog::default();
        let Some(reader) =
            (self.model.is_some() && self.unread()? > 0).then(|| self.model_reader()).flatten()
        else {
            return Ok(backlog);
        };
        // Batches start small, so that a short budget is not spent on one that it cannot finish.
        let mut sizes = (0..).map(|doublings| BATCH.min(1 << BATCH.min(doublings)));
        let pick = |events: &[Event]| self.next_to_read(events, sizes.next().unwrap_or(1));
        match self.read_messages(&reader, pick, starts, control, &mut backlog.read)? {
            Ok(()) => {}
            Err(_) if starts.check().is_err() => backlog.is_left = true,
            Err(error) => warnings.push(Warning::Reader(error.to_string())),
        }
        Ok(backlog)
    }

    pub(super) fn model_reader(&self) -> Option<ModelReader<'_>> {
        self.reader.on(self.model.as_deref()?, &self.scope)
    }

    pub(super) fn is_unread(&self, event: &Event) -> bool {
        event.status.is_unread_by(self.reader.version())
    }

    /// The places of up to `most` messages that can be read side by side, newest first.
    ///
    /// A message is read beside the beliefs that the earlier ones formed, so a backlog is read
    /// oldest first, one message after another. But recent words matter most, so the newest few
    /// are read before that. They are read again in their turn, if other beliefs are held by then.
    fn next_to_read(&self, events: &[Event], most: usize) -> Vec<usize> {
        let is_waiting = |event: &Event| self.is_unread(event) || is_outdated(event);
        let Some(oldest) = events.iter().position(is_waiting) else { return Vec::new() };
        let messages = (oldest..events.len()).filter(|&at| events[at].status != ReadStatus::New);
        let newest = messages.clone().rev().take(messages.count().div_ceil(READ_EARLY));
        let early = Vec::from_iter(newest.filter(|&at| self.is_unread(&events[at])).take(most));
        if early.is_empty() { vec![oldest] } else { early }
    }

    /// Reads and stores the messages at the places that `pick` gives, until it gives none or the
    /// model stops, and counts them in `read`.
    fn read_messages(
        &self,
        reader: &ModelReader,
        mut pick: impl FnMut(&[Event]) -> Vec<usize>,
        starts: &Control,
        control: &Control,
        read: &mut usize,
    ) -> Result<nearlore_model::Result<()>> {
        loop {
            let (generation, messages) = self.read(|state| {
                let history = state.history()?;
                let message = |place| Message::at(history, place, state.catalog.clone());
                Ok((
                    state.generation,
                    Vec::from_iter(pick(history.events()).into_iter().map(message)),
                ))
            })?;
            let control = match messages.len() {
                0 => return Ok(Ok(())),
                1 => control,
                // A batch could take all of the time that is kept for the beliefs.
                _ => starts,
            };
            let mut events: Vec<Event> = messages.iter().map(|it| it.event.clone()).collect();
            let outcome = Message::read_all(
                &messages,
                &self.interpreter,
                reader,
                &mut events,
                starts,
                control,
            );
            // Only what reading them one by one would have stored by now is kept.
            let finished =
                events.iter().take_while(|it| is_read(it) && !self.is_unread(it)).count();
            let first_looks = messages[..finished].iter().filter(|it| self.is_unread(&it.event));
            let mut changes = messages.iter().zip(events).take(finished + 1);
            let store = |state: &mut State| {
                changes.try_for_each(|(old, new)| match new == old.event {
                    true => Ok(()),
                    false => state.replace_words(&old.event, new),
                })
            };
            if self.commit(generation, store)? {
                *read += first_looks.count();
            }
            if outcome.is_err() {
                return Ok(outcome);
            }
        }
    }
}

fn is_read(event: &Event) -> bool {
    matches!(event.status, ReadStatus::Read { .. })
}

fn is_outdated(event: &Event) -> bool {
    matches!(event.status, ReadStatus::Outdated { .. })
}
