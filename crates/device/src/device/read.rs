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

impl Device {
    /// Records, and then waits up to `budget` for the reader to read the words. If it fails or
    /// the time runs out, the event is stored all the same, and maintenance reads it later.
    pub fn record_within(&self, draft: Draft, budget: Duration) -> Result<Recorded> {
        let (control, mut recorded) = (self.control(budget), self.record(draft)?);
        let Some(reader) = recorded.new.then(|| self.model_reader()).flatten() else {
            return Ok(recorded);
        };
        let is_it = |event: &Event| event.id == recorded.id;
        let pick = |events: &[Event]| events.iter().rposition(|it| is_it(it) && self.is_unread(it));
        if let Err(error) = self.read_messages(&reader, &pick, &control, &control, &mut 0)? {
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
            let events = state.history()?.events();
            Ok(match events.iter().filter(|event| self.is_unread(event)).count() {
                0 => events.iter().filter(|event| is_outdated(event)).count(),
                unread => unread,
            })
        })
    }

    /// Reads the unread messages, newest first, and starts no passage once `starts` has run out.
    ///
    /// A change of mind is then read before what it changes. So a second pass, oldest first, reads
    /// again each message for which other beliefs have turned out to be held.
    pub(super) fn read_backlog(
        &self,
        starts: &Control,
        control: &Control,
        warnings: &mut Vec<Warning>,
    ) -> Result<Backlog> {
        let mut backlog = Backlog::default();
        let Some(reader) = (self.unread()? > 0).then(|| self.model_reader()).flatten() else {
            return Ok(backlog);
        };
        let pick = |events: &[Event]| {
            let newest = events.iter().rposition(|event| self.is_unread(event));
            newest.or_else(|| events.iter().position(is_outdated))
        };
        match self.read_messages(&reader, &pick, starts, control, &mut backlog.read)? {
            Ok(()) => {}
            Err(_) if starts.check().is_err() => backlog.is_left = true,
            Err(error) => warnings.push(Warning::Reader(error.to_string())),
        }
        Ok(backlog)
    }

    pub(super) fn model_reader(&self) -> Option<ModelReader<'_>> {
        self.reader.on(self.model.as_deref()?, &self.scope)
    }

    fn is_unread(&self, event: &Event) -> bool {
        event.status.is_unread_by(self.reader.version())
    }

    /// Reads and stores the message at each place that `pick` gives, until it gives none or the
    /// model stops, and counts them in `read`.
    fn read_messages(
        &self,
        reader: &ModelReader,
        pick: &dyn Fn(&[Event]) -> Option<usize>,
        starts: &Control,
        control: &Control,
        read: &mut usize,
    ) -> Result<nearlore_model::Result<()>> {
        let next = |state: &State| {
            let history = state.history()?;
            let message = |place| Message::at(history, place, state.catalog.clone());
            Ok(pick(history.events()).map(|place| (state.generation, message(place))))
        };
        while let Some((generation, message)) = self.read(next)? {
            let mut event = message.event.clone();
            let outcome = message.read(&self.interpreter, reader, &mut event, starts, control);
            let is_first_look = self.is_unread(&message.event) && outcome.is_ok();
            if event != message.event {
                let store = |state: &mut State| state.replace_words(&message.event, event);
                *read += usize::from(self.commit(generation, store)? && is_first_look);
            }
            if outcome.is_err() {
                return Ok(outcome);
            }
        }
        Ok(Ok(()))
    }
}

fn is_outdated(event: &Event) -> bool {
    matches!(event.status, ReadStatus::Outdated { .. })
}
