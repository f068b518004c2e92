//! Recording, importing, exporting and erasing events.

use nearlore_device::{self as lore, Draft};

use crate::{Device, Item, Result, count, texts};

/// What can be done with an item.
#[derive(Debug, Clone, Copy, PartialEq, Eq, uniffi::Enum)]
pub enum Action {
    /// It was shown.
    Impression,
    /// It was passed over.
    Skip,
    /// It was opened.
    Open,
    /// It was put on a list for later.
    Wish,
    /// It was read, watched or heard.
    Finish,
    /// It was bought.
    Purchase,
    /// The user does not like it.
    Dislike,
    /// The user does not want to see it.
    Hide,
}

/// Who an event came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, uniffi::Enum)]
pub enum Source {
    /// The person whose memory this is.
    User,
    /// An assistant.
    Assistant,
    /// A tool.
    Tool,
}

/// An event's id, time and source.
#[derive(Debug, Clone, Default, uniffi::Record)]
pub struct Stamp {
    /// An id counts once, so give one wherever a call may be retried. Default: a random one.
    #[uniffi(default)]
    pub id: Option<String>,
    /// Milliseconds since 1970. Default: now.
    #[uniffi(default)]
    pub at: Option<i64>,
    /// Default: the user.
    #[uniffi(default)]
    pub source: Option<Source>,
}

/// One action of a history.
#[derive(Debug, Clone, uniffi::Record)]
pub struct PastAction {
    /// An id counts once, so a history can be imported again.
    pub id: String,
    /// Milliseconds since 1970.
    pub at: i64,
    /// The item's id.
    pub item: String,
    /// What was done.
    pub action: Action,
    /// From 0 to 1.
    #[uniffi(default)]
    pub rating: Option<f32>,
}

/// The acknowledgement of an event: it is on the disk.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Recorded {
    /// The event's id.
    pub id: String,
    /// False if it was there already, or was erased.
    pub is_new: bool,
    /// What it was taken to claim.
    pub claims: Vec<String>,
    /// What a model failed at.
    pub warnings: Vec<String>,
}

/// Which events to erase.
#[derive(Debug, Clone, uniffi::Enum)]
#[allow(missing_docs, reason = "the variants document their fields")]
pub enum Erasure {
    /// All of them.
    Everything,
    /// The one with this id.
    OneEvent { id: String },
    /// Those about this item.
    AboutItem { id: String },
    /// Those with this text in their words, or in their item's title or tags.
    Matching { text: String },
    /// Those that this belief rests on.
    BehindBelief { id: String },
    /// Those of this task.
    OfTask { task: String },
    /// Those from one time up to, but not at, another.
    Between { since: i64, until: i64 },
}

/// What an import or a merge did.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Merged {
    /// Events that were new.
    pub added: u32,
    /// Events that were here already.
    pub known: u32,
    /// Events that were left out because they had been erased.
    pub refused: u32,
    /// Events here that the other device had erased.
    pub erased: u32,
}

#[uniffi::export]
impl Device {
    /// Stores an action durably, with a rating from 0 to 1 if there is one.
    #[uniffi::method(default(rating = None, stamp = None))]
    pub fn record(
        &self,
        item: String,
        action: Action,
        rating: Option<f32>,
        stamp: Option<Stamp>,
    ) -> Result<Recorded> {
        Ok(self.0.record(stamped(Draft::of(acted(&item, action, rating)?), stamp)?)?.into())
    }

    /// Records what was said, and believes what the user plainly states. Maintenance reads the rest.
    #[uniffi::method(default(stamp = None))]
    pub fn tell(&self, text: String, stamp: Option<Stamp>) -> Result<Recorded> {
        Ok(self.0.record(stamped(Draft::said(text), stamp)?)?.into())
    }

    /// The same, and then waits up to the budget for the language model to read the words.
    #[uniffi::method(default(stamp = None))]
    pub fn tell_within(
        &self,
        text: String,
        budget_ms: u32,
        stamp: Option<Stamp>,
    ) -> Result<Recorded> {
        let draft = stamped(Draft::said(text), stamp)?;
        Ok(self.0.record_within(draft, crate::budget(budget_ms))?.into())
    }

    /// Stops or resumes recording.
    pub fn set_paused(&self, paused: bool) -> Result<()> {
        Ok(self.0.set_paused(paused)?)
    }

    /// Whether recording is paused.
    pub fn is_paused(&self) -> Result<bool> {
        Ok(self.0.is_paused()?)
    }

    /// Erases events and all that followed from them, down to the file's bytes. Says how many.
    pub fn forget(&self, erasure: Erasure) -> Result<u32> {
        let erasure = match erasure {
            Erasure::Everything => lore::Erasure::Everything,
            Erasure::OneEvent { id } => lore::Erasure::Event(id.parse()?),
            Erasure::AboutItem { id } => lore::Erasure::Item(id.parse()?),
            Erasure::Matching { text } => lore::Erasure::Matching(text),
            Erasure::BehindBelief { id } => lore::Erasure::Belief(id.parse()?),
            Erasure::OfTask { task } => lore::Erasure::Task(task.parse()?),
            Erasure::Between { since, until } => {
                lore::Erasure::Between(lore::Timestamp(since)..lore::Timestamp(until))
            }
        };
        Ok(count(self.0.forget(&erasure)?))
    }

    /// Stores a history, all or none, with any of its items that the catalogue lacks.
    pub fn import_history(&self, actions: Vec<PastAction>, items: Vec<Item>) -> Result<Merged> {
        let event = |past: PastAction| {
            Ok(lore::Event::new(
                past.id.parse()?,
                lore::Timestamp(past.at),
                acted(&past.item, past.action, past.rating)?,
            ))
        };
        let events = actions.into_iter().map(event).collect::<Result<_>>()?;
        Ok(self.0.merge(lore::Archive::of(events).with_items(Item::all(items)?))?.into())
    }

    /// Everything, as JSON Lines. It is not encrypted.
    pub fn export_all(&self) -> Result<String> {
        Ok(self.0.export()?)
    }

    /// Takes in another device's export, all or none.
    pub fn merge(&self, exported: String) -> Result<Merged> {
        Ok(self.0.merge(lore::Archive::from_export(&exported)?)?.into())
    }
}

pub(crate) fn stamped(draft: Draft, stamp: Option<Stamp>) -> Result<Draft> {
    let Stamp { id, at, source } = stamp.unwrap_or_default();
    let draft = draft.source(match source {
        Some(Source::User) | None => lore::Source::User,
        Some(Source::Assistant) => lore::Source::Assistant,
        Some(Source::Tool) => lore::Source::Tool,
    });
    let draft = at.map(lore::Timestamp).into_iter().fold(draft, Draft::at);
    Ok(id.map(|id| id.parse()).transpose()?.into_iter().fold(draft, Draft::id))
}

fn acted(item: &str, action: Action, rating: Option<f32>) -> Result<lore::Content> {
    let action = match action {
        Action::Impression => lore::Action::Impression,
        Action::Skip => lore::Action::Skip,
        Action::Open => lore::Action::Open,
        Action::Wish => lore::Action::Wish,
        Action::Finish => lore::Action::Finish,
        Action::Purchase => lore::Action::Purchase,
        Action::Dislike => lore::Action::Dislike,
        Action::Hide => lore::Action::Hide,
    };
    let rating = rating.map(|share| lore::Rating::out_of(share, 1.0)).transpose()?;
    Ok(lore::Content::Action { item: item.parse()?, action, rating })
}

impl From<lore::Recorded> for Recorded {
    fn from(recorded: lore::Recorded) -> Self {
        let claims = recorded.claims.iter().map(lore::Claim::statement).collect();
        Self {
            id: recorded.id.to_string(),
            is_new: recorded.new,
            claims,
            warnings: texts(recorded.setback),
        }
    }
}

impl From<lore::Merged> for Merged {
    fn from(merged: lore::Merged) -> Self {
        let [added, known, refused, erased] =
            [merged.added, merged.known, merged.refused, merged.erased].map(count);
        Self { added, known, refused, erased }
    }
}
