//! Taking in one event.

use nearlore_core::{Claim, Content, Event, EventId, InvalidInput, Source};

use super::{Device, State};
use crate::store::{Settings, VectorKey};
use crate::{Draft, Error, Result, Setback};

/// A longer silence than this, in milliseconds, and the user is not answering the assistant.
const REPLY_WITHIN: i64 = 3_600_000;

/// The acknowledgement of an event: it is on the disk.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Recorded {
    /// The event's id.
    pub id: EventId,
    /// False if an event with this id was there already, or was erased; then nothing changed.
    pub new: bool,
    /// What a new event was taken to claim. Empty if there was nothing to learn, or if unsure.
    pub claims: Vec<Claim>,
    /// Set if the embedder failed, and the words were read without it.
    pub setback: Option<Setback>,
}

impl Device {
    /// Stores one event durably. It affects the very next recommendation.
    pub fn record(&self, draft: Draft) -> Result<Recorded> {
        self.record_event(draft.into_event())
    }

    pub(super) fn record_event(&self, mut event: Event) -> Result<Recorded> {
        check(&event)?;
        let setback = self.read_claims(&mut event)?;
        // With its vector, what was said can be recalled by meaning at once. Maintenance makes up
        // for one that fails.
        let vector = self.vector_of_words(&event);
        self.write(|state| {
            if state.settings.paused && !matches!(event.content, Content::Correction(_)) {
                return Err(Error::Paused);
            }
            if event.item().is_some_and(|item| state.catalog.item(item).is_none()) {
                return Err(Error::UnknownItem);
            }
            let (id, mut claims) = (event.id.clone(), event.claims().to_vec());
            let new = !state.erased()?.refuses(&id)
                && state.append(vec![event], |writer| {
                    vector.map_or(Ok(()), |vector| writer.put_vectors([vector]))
                })? == 1;
            claims.retain(|_| new);
            Ok(Recorded { id, new, claims, setback })
        })
    }

    /// Records what the user said, and believes what it states: likes, dislikes, hard rules, facts
    /// and other people's tastes. Use [`Draft::said`] for another speaker or time.
    pub fn tell(&self, text: &str) -> Result<Recorded> {
        self.record(Draft::said(text))
    }

    /// Stops or resumes recording, until further notice. While paused, [`Self::record`] fails with
    /// [`Error::Paused`]; everything else works, corrections and imports included.
    pub fn set_paused(&self, paused: bool) -> Result<()> {
        self.write(|state| {
            let settings = Settings { paused };
            state.store.write(|writer| writer.put(&settings))?;
            state.settings = settings;
            Ok(())
        })
    }

    /// Whether recording is paused.
    pub fn is_paused(&self) -> Result<bool> {
        self.read(|state| Ok(state.settings.paused))
    }

    /// Fills in what the user's words claim, unless the caller has.
    fn read_claims(&self, event: &mut Event) -> Result<Option<Setback>> {
        let Content::Said { text, claims } = &mut event.content else { return Ok(None) };
        if event.source != Source::User || !claims.is_empty() {
            return Ok(None);
        }
        let (catalog, previous, held) = self.read(|state| {
            Ok((
                state.catalog.clone(),
                state.question_before(event.at.0)?,
                state.heard()?.beliefs.clone(),
            ))
        })?;
        let setback;
        (*claims, setback) = self.interpreter.read(text, &previous, &catalog, &held);
        Ok(setback)
    }

    fn vector_of_words(&self, event: &Event) -> Option<(VectorKey, Vec<f32>)> {
        let Content::Said { text, .. } = &event.content else { return None };
        let key = VectorKey::new(self.interpreter.embedder()?.id(), text);
        Some((key, self.interpreter.embed(&[text]).ok()?.pop()?))
    }
}

impl State {
    /// What the assistant has just said at `at`, if it was the last to speak.
    fn question_before(&self, at: i64) -> Result<String> {
        let events = self.history()?.events();
        let earlier = events[..events.partition_point(|event| event.at.0 <= at)].iter().rev();
        let mut lately = earlier.take_while(|event| at - event.at.0 <= REPLY_WITHIN);
        let last = lately.find_map(|event| match &event.content {
            Content::Said { text, .. } if event.source != Source::Tool => {
                Some((event.source, text))
            }
            _ => None,
        });
        Ok(last
            .filter(|&(source, _)| source == Source::Assistant)
            .map(|(_, text)| text.clone())
            .unwrap_or_default())
    }
}

/// Also keeps out times that could not be exported, such as microseconds mistaken for milliseconds.
pub(super) fn check(event: &Event) -> Result<(), InvalidInput> {
    jiff::Timestamp::from_millisecond(event.at.0).map_err(|_| InvalidInput::Time)?;
    event.check()
}
