//! Seeing and correcting what is believed.

use nearlore_device as lore;

use crate::{Device, Result, count, each, texts};

/// A revisable claim, with the events that it rests on.
#[derive(Debug, Clone, serde::Serialize, uniffi::Record)]
pub struct Belief {
    /// What `correct`, `explain_belief` and `forget` take.
    pub id: String,
    /// What it is about.
    pub subject: String,
    /// The claim in words.
    pub statement: String,
    /// From -1, a firm dislike, to 1.
    pub strength: f32,
    /// observed, stated, corrected, rule, intolerance or allergy.
    pub basis: String,
    /// Whether only a correction changes it.
    pub pinned: bool,
    /// The ids of its events.
    pub evidence: Vec<String>,
    /// When it began.
    pub since: i64,
    /// When it ended, if it has.
    pub until: Option<i64>,
}

/// Something that happened.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Event {
    /// Its id.
    pub id: String,
    /// When.
    pub at: i64,
    /// user, assistant or tool.
    pub source: String,
    /// The item that it is about, if any.
    pub item: Option<String>,
    /// The event in words.
    pub text: String,
}

/// One operation on the beliefs.
#[derive(Debug, Clone, uniffi::Record)]
pub struct LogEntry {
    /// The operation's name.
    pub operation: String,
    /// The belief that it changed, if any.
    pub belief: Option<String>,
    /// Its cause.
    pub why: String,
    /// The event that set it off.
    pub event: String,
    /// That event's time.
    pub at: i64,
}

/// Why something is believed.
#[derive(Debug, Clone, uniffi::Record)]
pub struct BeliefExplanation {
    /// The belief.
    pub belief: Belief,
    /// The events that it rests on.
    pub evidence: Vec<Event>,
    /// What has happened to it.
    pub log: Vec<LogEntry>,
    /// Earlier beliefs about the same subject.
    pub earlier: Vec<Belief>,
}

/// What bears on a question.
#[derive(Debug, Clone, serde::Serialize, uniffi::Record)]
pub struct Recalled {
    /// Beliefs, then events, each best first.
    pub memories: Vec<Recollection>,
    /// About how many tokens they take.
    pub tokens: u32,
    /// What a model failed at.
    pub warnings: Vec<String>,
}

/// One belief or event, ready for a prompt.
#[derive(Debug, Clone, serde::Serialize, uniffi::Record)]
pub struct Recollection {
    /// Its words.
    pub text: String,
    /// The belief's id, if it is one.
    pub belief: Option<String>,
    /// The event's id, if it is one.
    pub event: Option<String>,
}

/// What the user says of a belief.
#[derive(Debug, Clone, uniffi::Enum)]
#[allow(missing_docs, reason = "the variants document their fields")]
pub enum Correction {
    /// A taste is this strong, from -1 to 1.
    Strength { strength: f32 },
    /// A fact has this value.
    NewValue { text: String },
    /// Never recommend this.
    NeverAgain,
    /// Keep it as it is.
    Pin,
    /// Let it change again.
    Unpin,
}

#[uniffi::export]
impl Device {
    /// What is believed, strongest first.
    pub fn beliefs(&self) -> Result<Vec<Belief>> {
        Ok(each(self.0.beliefs()?))
    }

    /// Beliefs that are no longer held.
    pub fn past_beliefs(&self) -> Result<Vec<Belief>> {
        Ok(each(self.0.past_beliefs()?))
    }

    /// A short narrative of the strongest beliefs.
    pub fn profile(&self) -> Result<String> {
        Ok(self.0.profile()?.text)
    }

    /// A page of the events, newest first.
    #[uniffi::method(default(count = 50, offset = 0))]
    pub fn events(&self, count: u32, offset: u32) -> Result<Vec<Event>> {
        self.worded(self.0.events()?.into_iter().rev().skip(offset as usize).take(count as usize))
    }

    /// The newest operations on the beliefs.
    pub fn log(&self) -> Result<Vec<LogEntry>> {
        Ok(each(self.0.log()?))
    }

    /// Why something is believed.
    pub fn explain_belief(&self, id: String) -> Result<BeliefExplanation> {
        let lore::BeliefExplanation { belief, evidence, log, earlier, .. } =
            self.0.explain_belief(id.parse()?)?;
        Ok(BeliefExplanation {
            belief: belief.into(),
            evidence: self.worded(evidence)?,
            log: each(log),
            earlier: each(earlier),
        })
    }

    /// Sets a belief. The correction outranks all evidence.
    pub fn correct(&self, id: String, correction: Correction) -> Result<Belief> {
        let correction = match correction {
            Correction::Strength { strength } => lore::Correction::Strength(strength),
            Correction::NewValue { text } => lore::Correction::Value(text),
            Correction::NeverAgain => lore::Correction::Never,
            Correction::Pin => lore::Correction::Pin,
            Correction::Unpin => lore::Correction::Unpin,
        };
        Ok(self.0.correct(id.parse()?, correction)?.into())
    }

    /// The beliefs and events that bear on a question, within a budget of tokens.
    pub fn recall(&self, question: String, tokens: u32) -> Result<Recalled> {
        let recalled = self.0.recall(&question, tokens as usize)?;
        let memory = |memory: lore::Recollection| Recollection {
            text: memory.text,
            belief: memory.belief.map(|id| id.to_string()),
            event: memory.event.map(|id| id.to_string()),
        };
        let memories = recalled.memories.into_iter().map(memory).collect();
        Ok(Recalled { memories, tokens: count(recalled.tokens), warnings: texts(recalled.setback) })
    }
}

impl Device {
    pub(crate) fn worded(
        &self,
        events: impl IntoIterator<Item = lore::Event>,
    ) -> Result<Vec<Event>> {
        let catalog = self.0.catalog()?;
        let event = |event: lore::Event| Event {
            id: event.id.to_string(),
            at: event.at.0,
            source: event.source.name().to_owned(),
            item: event.item().map(ToString::to_string),
            text: event.describe(&catalog),
        };
        Ok(events.into_iter().map(event).collect())
    }
}

impl From<lore::Belief> for Belief {
    fn from(belief: lore::Belief) -> Self {
        Self {
            id: belief.id.to_string(),
            subject: belief.claim.subject.name().to_owned(),
            statement: belief.statement(),
            strength: belief.claim.strength,
            basis: belief.claim.basis.name().to_owned(),
            pinned: belief.claim.pinned,
            evidence: texts(belief.evidence),
            since: belief.since.0,
            until: belief.ended.map(|(at, _)| at.0),
        }
    }
}

impl From<lore::LogEntry> for LogEntry {
    fn from(entry: lore::LogEntry) -> Self {
        Self {
            operation: entry.operation.name().to_owned(),
            belief: entry.belief.map(|(id, _)| id.to_string()),
            why: entry.why.name().to_owned(),
            event: entry.event.to_string(),
            at: entry.at.0,
        }
    }
}
