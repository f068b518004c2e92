//! Having the language model read what the user has said.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use nearlore_core::{Claim, Content, Event, Key, ReadStatus};
use nearlore_model::Control;
use nearlore_protocol::codec;
use nearlore_speech::reader::{ModelReader, Passage};

use super::{Device, Recorded, State};
use crate::{Catalog, Draft, Result, Setback, statements};

/// The most earlier claims that a message could end, which is as many as are believed.
const EARLIER: usize = 1000;
/// A message of more passages is simply read again when earlier beliefs change. Finding out
/// whether they bear on it might not fit in a budget.
const COMPARED: usize = 4;

/// What one round of reading did.
#[derive(Default)]
pub(super) struct Backlog {
    pub read: usize,
    /// Whether it stopped for lack of time.
    pub is_left: bool,
}

/// One message, with all that reading it needs, so that no lock is held meanwhile.
struct Message {
    generation: u64,
    catalog: Arc<Catalog>,
    event: Event,
    previous: String,
    /// Newest first. The first `latest` are from the user's message before this one.
    earlier: Vec<Claim>,
    latest: usize,
    rules: Vec<Claim>,
    corrected: HashSet<Key>,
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
            recorded.setback = Some(Setback::Reader(error.to_string()));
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
        setbacks: &mut Vec<Setback>,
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
            Err(error) => setbacks.push(Setback::Reader(error.to_string())),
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
        while let Some(message) = self.read(|state| {
            pick(state.history()?.events()).map(|place| state.message(place)).transpose()
        })? {
            let mut event = message.event.clone();
            let outcome = self.read_message(reader, &message, &mut event, starts, control);
            let is_first_look = self.is_unread(&message.event) && outcome.is_ok();
            if event != message.event {
                let store = |state: &mut State| state.replace_words(&message.event, event);
                *read += usize::from(self.commit(message.generation, store)? && is_first_look);
            }
            if outcome.is_err() {
                return Ok(outcome);
            }
        }
        Ok(Ok(()))
    }

    /// Brings `event` up to date a passage at a time, so that it is worth storing even on failure.
    fn read_message(
        &self,
        reader: &ModelReader,
        message: &Message,
        event: &mut Event,
        starts: &Control,
        control: &Control,
    ) -> nearlore_model::Result<()> {
        starts.check()?;
        let Message { catalog, previous, earlier, latest, .. } = message;
        let (text, version) = (message.event.words().unwrap_or_default(), self.reader.version());
        let passages = Passage::all(text, previous);
        let context = (passages.len() <= COMPARED).then(|| self.context(&passages, message));
        let held = || earlier.iter().chain(&message.rules);

        let (done, mut claims) = match event.status {
            ReadStatus::Outdated { reader, context: old }
                if reader >= version && Some(old) == context =>
            {
                event.status = ReadStatus::Read { reader, context: old };
                return Ok(());
            }
            ReadStatus::Partly { reader, passages } if reader == version => {
                (passages as usize, event.claims().to_vec())
            }
            _ => {
                let mut plain = self.interpreter.read(text, previous, event.at, catalog, held());
                self.interpreter.rename(&mut plain, catalog, held());
                let words = format!("{previous} {text}");
                (0, statements::restart(event.claims(), plain, &words, &message.corrected))
            }
        };
        for (number, passage) in (1..).zip(&passages).skip(done) {
            starts.check()?;
            let own: Vec<Claim> =
                claims.iter().rev().filter(|it| it.by_model && !it.ended).cloned().collect();
            let own = &own[..if number == 1 { 0 } else { own.len() }];
            let candidates: Vec<&Claim> = own.iter().chain(earlier).collect();
            let latest = if own.is_empty() { *latest } else { own.len().min(2) };
            let shown = self.interpreter.nearest_held(passage.text(), &candidates, latest);
            let labels: Vec<_> = shown.iter().copied().map(statements::label).collect();
            let found = reader.read(passage, &labels, control)?;

            let mut new = statements::claims(found.statements, event.at);
            self.interpreter.rename(&mut new, catalog, held());
            new.into_iter().for_each(|claim| statements::add(&mut claims, claim, passage.text()));
            found.ended.iter().for_each(|&place| statements::end(&mut claims, shown[place]));
            event.content = Content::Said { text: text.to_owned(), claims: claims.clone() };
            event.status = ReadStatus::Partly { reader: version, passages: number };
        }
        event.status = ReadStatus::Read { reader: version, context: context.unwrap_or_default() };
        Ok(())
    }

    /// A digest of the earlier beliefs that the reader is shown with these passages.
    fn context(&self, passages: &[Passage], message: &Message) -> u32 {
        let earlier: Vec<&Claim> = message.earlier.iter().collect();
        let shown =
            |it: &Passage| self.interpreter.nearest_held(it.text(), &earlier, message.latest);
        let lines = passages.iter().flat_map(shown).map(Claim::statement);
        u32::from_le_bytes(codec::digest(lines))
    }
}

impl State {
    fn message(&self, place: usize) -> Result<Message> {
        let history = self.history()?;
        let (before, after) = history.events().split_at(place);
        let event = after[0].clone();
        let last = before.iter().rposition(|event| event.words().is_some());
        let earlier: Vec<(usize, &Claim)> = history.stated_before(place).take(EARLIER).collect();
        let corrections = after.iter().filter(|it| matches!(it.content, Content::Correction(_)));
        Ok(Message {
            generation: self.generation,
            catalog: self.catalog.clone(),
            previous: history.question_before(place, event.at).to_owned(),
            latest: earlier
                .iter()
                .take_while(|(at, _)| last.is_some_and(|last| *at >= last))
                .count(),
            earlier: earlier.into_iter().map(|(_, claim)| claim.clone()).collect(),
            rules: before
                .iter()
                .flat_map(Event::claims)
                .filter(|it| it.is_rule())
                .cloned()
                .collect(),
            corrected: corrections.flat_map(Event::claims).map(Claim::key).collect(),
            event,
        })
    }
}

fn is_outdated(event: &Event) -> bool {
    matches!(event.status, ReadStatus::Outdated { .. })
}
