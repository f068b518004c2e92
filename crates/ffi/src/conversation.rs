//! Asking and recommending in turns.

use std::sync::{Mutex, MutexGuard, PoisonError};

use nearlore_device as lore;

use crate::{Device, Item, Recommendation, Request, Result, each};

/// A conversation in progress.
#[derive(uniffi::Object)]
pub struct Conversation(Mutex<lore::Conversation>);

/// What to put to the user next.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Prompt {
    /// ask, compare, recommend or over.
    pub kind: String,
    /// The question, or why the conversation is over.
    pub text: String,
    /// The two items to choose between, or the recommended ones.
    pub items: Vec<Item>,
    /// The recommended ones, with their reasons.
    pub recommendations: Vec<Recommendation>,
    /// The id of the item that the user took, once they have.
    pub accepted: Option<String>,
    /// Set if not all that the user said can be met.
    pub note: Option<String>,
}

/// The user's answer to a prompt.
#[derive(Debug, Clone, uniffi::Enum)]
#[allow(missing_docs, reason = "the variants document their fields")]
pub enum Answer {
    /// Yes.
    Yes,
    /// No, or none of these.
    No,
    /// They do not know.
    Unsure,
    /// The item at this place, from 0.
    Pick { place: u32 },
    /// They want to stop.
    Leave,
    /// Anything that they typed or said.
    Words { text: String },
}

#[uniffi::export]
impl Conversation {
    /// Starts one that finds an item, or with `introduce` one that asks about lasting taste.
    #[uniffi::constructor(default(introduce = false))]
    pub fn new(request: Request, introduce: bool) -> Result<Self> {
        let aim = if introduce { lore::Aim::Introduce } else { lore::Aim::Find };
        Ok(Self(lore::Conversation::new(aim).within(request.read()?).into()))
    }

    /// Goes on with one that was saved.
    #[uniffi::constructor]
    pub fn restore(saved: Vec<u8>, request: Request) -> Result<Self> {
        Ok(Self(lore::Conversation::restore(&saved)?.within(request.read()?).into()))
    }

    /// Its state, for when the app is put away.
    pub fn save(&self) -> Result<Vec<u8>> {
        Ok(self.inner().save())
    }
}

impl Conversation {
    fn inner(&self) -> MutexGuard<'_, lore::Conversation> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[uniffi::export]
impl Device {
    /// The next question or list.
    pub fn prompt(&self, conversation: &Conversation) -> Result<Prompt> {
        let prompt = self.0.prompt(&mut conversation.inner())?;
        Ok(Prompt {
            kind: prompt.made.as_ref().map_or("over", lore::Move::name).to_owned(),
            text: prompt.text,
            items: each(prompt.items),
            recommendations: each(prompt.recommendations),
            accepted: prompt.accepted.map(|item| item.to_string()),
            note: prompt.note,
        })
    }

    /// Records the answer to the last prompt, and lists what its words were taken to state for good.
    pub fn answer(&self, conversation: &Conversation, answer: Answer) -> Result<Vec<String>> {
        let answer = match answer {
            Answer::Yes => lore::Answer::Yes,
            Answer::No => lore::Answer::No,
            Answer::Unsure => lore::Answer::Unsure,
            Answer::Pick { place } => lore::Answer::Pick(place as usize),
            Answer::Leave => lore::Answer::Leave,
            Answer::Words { text } => {
                return Ok(self
                    .0
                    .reply(&mut conversation.inner(), &text)?
                    .claims
                    .iter()
                    .map(lore::Claim::statement)
                    .collect());
            }
        };
        self.0.answer(&mut conversation.inner(), answer)?;
        Ok(Vec::new())
    }
}
