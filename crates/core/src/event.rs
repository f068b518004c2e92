use std::str::FromStr;

use crate::catalog::{Catalog, Item};
use crate::converse::Turn;
use crate::named::named;
use crate::task::Entry;
use crate::{BeliefId, Claim, EventId, InvalidInput, ItemId, Project, TaskId};

/// Something that happened. Events are the evidence for everything else.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// An event counts once however often its id is recorded.
    pub id: EventId,
    /// When it happened, by the caller's clock.
    pub at: Timestamp,
    /// The time by which it is sorted instead, if `at` would put it in the wrong place because a
    /// clock was wrong. A device sets this when the event arrives.
    pub order: Option<Timestamp>,
    /// How many seconds the speaker's clock was ahead of UTC, which fixes what "tomorrow" meant.
    /// Without it, the system's time zone is used.
    pub utc_offset: Option<i32>,
    /// Who did it. Only the user's own events are evidence of taste.
    pub source: Source,
    /// The project that it belongs to, if any. Set it with [`Self::in_project`].
    pub project: Option<Project>,
    /// What happened.
    pub content: Content,
    /// For something that the user said, how far its words have been read.
    pub status: ReadStatus,
}

/// What a history is sorted by: first `order`, then `at`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// The event's date, unless a clock was wrong.
    pub order: Timestamp,
    /// The event's date.
    pub at: Timestamp,
}

/// How far the words of an [`Event`] have been read. `reader` is the version of the reader.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants document their fields")]
pub enum ReadStatus {
    /// The event is not stored yet, or holds no words of the user's.
    #[default]
    New,
    /// Only the grammar has read them.
    Unread,
    /// The reader has got through this many passages.
    Partly { reader: u32, passages: u32 },
    /// The reader has read them, beside the earlier beliefs of which `context` is a digest.
    Read { reader: u32, context: u32 },
    /// The same, but the earlier beliefs may have changed since.
    Outdated { reader: u32, context: u32 },
    /// No reader changes their claims: the caller gave those, or the user erased a belief that the
    /// words could form again.
    Final,
}

impl ReadStatus {
    /// Whether this version of the reader has yet to read the words.
    pub fn is_unread_by(self, version: u32) -> bool {
        match self {
            Self::New | Self::Final => false,
            Self::Unread | Self::Partly { .. } => true,
            Self::Read { reader, .. } | Self::Outdated { reader, .. } => reader < version,
        }
    }

    /// The status once something earlier has come, gone or been read differently.
    #[must_use]
    pub fn outdated(self) -> Self {
        match self {
            Self::Read { reader, context } => Self::Outdated { reader, context },
            other => other,
        }
    }
}

impl Event {
    /// An event of the user's own. A correction or a summary belongs to the project of its claim.
    pub fn new(id: EventId, at: Timestamp, content: Content) -> Self {
        let project = match &content {
            Content::Correction(claim) | Content::Summary { claim, .. } => claim.project.clone(),
            _ => None,
        };
        let (source, status) = (Source::User, ReadStatus::New);
        Self { id, at, order: None, utc_offset: None, source, project, content, status }
    }

    /// The same event from another source.
    #[must_use]
    pub fn with_source(self, source: Source) -> Self {
        Self { source, ..self }
    }

    /// The same event within a project, or in the user's general memory.
    #[must_use]
    pub fn in_project(mut self, project: Option<Project>) -> Self {
        self.project = project;
        self.scope_claims();
        self
    }

    /// Puts its claims in its project. An allergy or an intolerance is true of a person whatever
    /// they are working on, so it always holds everywhere.
    pub fn scope_claims(&mut self) {
        let claims = match &mut self.content {
            Content::Said { claims, .. } => &mut claims[..],
            Content::Correction(claim) | Content::Summary { claim, .. } => {
                std::slice::from_mut(&mut **claim)
            }
            _ => &mut [],
        };
        for claim in claims {
            claim.project = self.project.clone().filter(|_| !claim.is_medical());
        }
    }

    /// Where it goes in a history.
    pub fn position(&self) -> Position {
        Position { order: self.order.unwrap_or(self.at), at: self.at }
    }

    /// The words, if the event is something that the user said.
    pub fn words(&self) -> Option<&str> {
        match &self.content {
            Content::Said { text, .. } if self.source == Source::User => Some(text),
            _ => None,
        }
    }

    /// The item that the event is about, if any.
    pub fn item(&self) -> Option<&ItemId> {
        match &self.content {
            Content::Action { item, .. } => Some(item),
            _ => None,
        }
    }

    /// Every item that the event names, those shown in a conversation too.
    pub fn items(&self) -> &[ItemId] {
        match &self.content {
            Content::Action { item, .. } => std::slice::from_ref(item),
            Content::Turn(turn) => turn.made().items(),
            _ => &[],
        }
    }

    /// The turn of a conversation, if the event is one and the user answered it themselves.
    pub fn turn(&self) -> Option<&Turn> {
        match &self.content {
            Content::Turn(turn) if self.source == Source::User => Some(turn),
            _ => None,
        }
    }

    /// The task that the event belongs to, and its part in it.
    pub fn task(&self) -> Option<(&TaskId, &Entry)> {
        match &self.content {
            Content::Task { task, entry } => Some((task, entry)),
            _ => None,
        }
    }

    /// What the event claims outright. Only the user's own events claim anything, so an assistant
    /// that repeats a taste adds no evidence for it.
    pub fn claims(&self) -> &[Claim] {
        if self.source == Source::User { self.content.claims() } else { &[] }
    }

    /// The event in words, such as "You finished “Alien”" or "User: I love jazz".
    pub fn describe(&self, catalog: &Catalog) -> String {
        let (actor, speaker) = match self.source {
            Source::User => ("You", "User"),
            Source::Assistant => ("The assistant", "Assistant"),
            Source::Tool => ("A tool", "Tool"),
        };
        match &self.content {
            Content::Action { item, action, rating } => {
                let title = catalog.item(item).map_or(item.as_str(), Item::label);
                let actor = if *action == Action::Impression { "You" } else { actor };
                let stars = rating.map(|rating| (rating.get() * 50.0).round() / 10.0);
                let rated = stars.map(|stars| format!(", rated {stars} of 5")).unwrap_or_default();
                format!("{actor} {} “{title}”{rated}", action.past())
            }
            Content::Said { text, .. } => format!("{speaker}: {text}"),
            Content::Correction(claim) => {
                let pinned = if claim.pinned { " (pinned)" } else { "" };
                format!("{actor} set a belief: {}{pinned}", claim.statement())
            }
            Content::Summary { claim, .. } => format!("From earlier events: {}", claim.statement()),
            Content::Turn(turn) => turn.describe(catalog),
            Content::Task { task, entry } => {
                format!("{speaker}, in “{task}”: {}", entry.describe())
            }
        }
    }

    /// Refuses an event that is over a limit.
    pub fn check(&self) -> Result<(), InvalidInput> {
        if let Content::Said { text, claims } = &self.content {
            InvalidInput::check_text("what is said", text, Content::MAX_TEXT_BYTES)?;
            InvalidInput::check_size("what is said", claims.len(), Content::MAX_CLAIMS, "claims")?;
        }
        self.task().map_or(Ok(()), |(_, entry)| entry.check())?;
        self.content.claims().iter().try_for_each(Claim::check)
    }
}

/// What an [`Event`] says.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Content {
    /// An action on an item.
    Action {
        /// The item, by its id in the catalogue.
        item: ItemId,
        /// What was done.
        action: Action,
        /// The user's verdict, which outweighs whatever the action implies.
        rating: Option<Rating>,
    },
    /// Something said.
    Said {
        /// The words.
        text: String,
        /// What has been read from them. It is kept with them, so that a rebuild or another
        /// device comes to the same beliefs whatever models it has.
        claims: Vec<Claim>,
    },
    /// The user set a belief: corrected, pinned or unpinned it.
    Correction(Box<Claim>),
    /// Stands for events that are no longer kept, as evidence for one belief.
    Summary {
        /// The belief.
        belief: BeliefId,
        /// What those events had come to.
        claim: Box<Claim>,
        /// The time of the first of them.
        since: Timestamp,
    },
    /// A question or a recommendation in a conversation, and its answer.
    Turn(Box<Turn>),
    /// A part of a task.
    Task {
        /// The task.
        task: TaskId,
        /// What was declared, observed or attempted.
        entry: Box<Entry>,
    },
}

impl Content {
    /// The most that can be said in one event, in bytes.
    pub const MAX_TEXT_BYTES: usize = 64 << 10;
    /// The most claims in one event.
    pub const MAX_CLAIMS: usize = 4096;

    /// Its claims, whoever made them.
    pub fn claims(&self) -> &[Claim] {
        match self {
            Self::Action { .. } | Self::Task { .. } => &[],
            Self::Said { claims, .. } => claims,
            Self::Turn(turn) => turn.claims(),
            Self::Correction(claim) | Self::Summary { claim, .. } => std::slice::from_ref(claim),
        }
    }
}

/// What can be done with an item. Each is a different signal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Action {
    /// It was shown. Says nothing of taste; the item sinks a little each time.
    Impression,
    /// It was passed over. The item sinks, and weighs slightly against its like.
    Skip,
    /// It was opened. Weak evidence for its like.
    Open,
    /// It was put on a list for later. The item rises, and so does its like.
    Wish,
    /// It was read, watched or heard. Not recommended again unless repeatable.
    Finish,
    /// It was bought. As [`Action::Finish`], but stronger.
    Purchase,
    /// The user does not like it. Never recommended again, and weighs against its like.
    Dislike,
    /// The user does not want to see it. Never recommended again; says nothing of taste.
    Hide,
    /// The user likes it. The strongest evidence short of a rating, and not another viewing. Not
    /// recommended again unless repeatable.
    Like,
}

impl Action {
    /// Each action's name, then other words that people use for it.
    const WORDS: [(Self, &[&str]); 9] = [
        (Self::Impression, &["impression", "show", "shown"]),
        (Self::Skip, &["skip", "skipped"]),
        (Self::Open, &["open", "opened", "click", "clicked", "view", "viewed"]),
        (Self::Wish, &["wish", "wished", "wishlist", "save", "saved"]),
        (
            Self::Finish,
            &[
                "finish", "finished", "read", "watch", "watched", "play", "played", "listen",
                "listened", "rate", "rated", "rating",
            ],
        ),
        (Self::Purchase, &["purchase", "purchased", "buy", "bought"]),
        (Self::Dislike, &["dislike", "disliked"]),
        (Self::Hide, &["hide", "hidden"]),
        (Self::Like, &["like", "liked", "love", "loved", "favorite", "favourite"]),
    ];

    /// The name used on the command line and in exports.
    pub fn name(self) -> &'static str {
        Self::WORDS[self as usize].1[0]
    }

    /// The verb in "you … it".
    pub(crate) fn past(self) -> &'static str {
        match self {
            Self::Impression => "were shown",
            Self::Skip => "skipped",
            Self::Open => "opened",
            Self::Wish => "wished for",
            Self::Finish => "finished",
            Self::Purchase => "bought",
            Self::Dislike => "disliked",
            Self::Hide => "hid",
            Self::Like => "liked",
        }
    }
}

impl FromStr for Action {
    type Err = InvalidInput;

    fn from_str(word: &str) -> Result<Self, InvalidInput> {
        let word = word.trim().to_lowercase();
        let found = Self::WORDS.iter().find(|(_, words)| words.contains(&word.as_str()));
        found.map(|&(action, _)| action).ok_or(InvalidInput::Action)
    }
}

named! {
    /// Who an event came from.
    Source {
        /// The person whose memory this is.
        User = "user",
        /// An assistant acting or speaking for the app.
        Assistant = "assistant",
        /// A tool that the assistant called.
        Tool = "tool",
    }
}

impl FromStr for Source {
    type Err = InvalidInput;

    fn from_str(word: &str) -> Result<Self, InvalidInput> {
        Self::named(word).ok_or(InvalidInput::Source)
    }
}

/// A verdict between 0, the worst, and 1, the best.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct Rating(f32);

impl Rating {
    /// `value` out of `best`, as in 4 out of 5.
    pub fn out_of(value: f32, best: f32) -> Result<Self, InvalidInput> {
        let share = value / best;
        (best > 0.0 && (0.0..=1.0).contains(&share))
            .then_some(Self(share))
            .ok_or(InvalidInput::Rating)
    }

    /// Whether it counts as a dislike. People mostly rate what they chose themselves, so the middle
    /// of a scale is mild approval.
    pub(crate) fn is_poor(self) -> bool {
        self.0 < 0.45
    }

    /// The share of the best possible rating.
    pub fn get(self) -> f32 {
        self.0
    }
}

/// Milliseconds since 1970-01-01 00:00 UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub i64);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_action_is_read_back_from_its_name() {
        for (action, _) in Action::WORDS {
            assert_eq!(action.name().parse(), Ok(action));
        }
        assert_eq!(" Bought ".parse(), Ok(Action::Purchase));
        assert_eq!("adored".parse::<Action>(), Err(InvalidInput::Action));
    }

    #[test]
    fn a_rating_stays_on_its_scale() {
        assert_eq!(Rating::out_of(4.0, 5.0).map(Rating::get), Ok(0.8));
        for (value, best) in [(6.0, 5.0), (-1.0, 5.0), (f32::NAN, 5.0), (0.0, 0.0), (-1.0, -5.0)] {
            assert_eq!(Rating::out_of(value, best), Err(InvalidInput::Rating));
        }
    }
}
