use std::{fmt, str::FromStr, sync::Arc};

/// Something that happened. Events are the evidence for everything else.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// An event counts once however often its id is recorded.
    pub id: EventId,
    /// When it happened, by the caller's clock.
    pub at: Timestamp,
    /// Who did it. Only the user's own events are evidence of taste.
    pub source: Source,
    /// What happened.
    pub content: Content,
}

impl Event {
    /// An event of the user's own.
    pub fn new(id: EventId, at: Timestamp, content: Content) -> Self {
        Self { id, at, source: Source::User, content }
    }

    /// The same event from another source.
    #[must_use]
    pub fn with_source(self, source: Source) -> Self {
        Self { source, ..self }
    }

    /// The item that the event is about, if any.
    pub fn item(&self) -> Option<&ItemId> {
        match &self.content {
            Content::Action { item, .. } => Some(item),
        }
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
}

impl Action {
    /// Each action's name, then other words that people use for it.
    const WORDS: [(Self, &[&str]); 8] = [
        (Self::Impression, &["impression", "show", "shown"]),
        (Self::Skip, &["skip", "skipped"]),
        (Self::Open, &["open", "opened", "click", "clicked", "view", "viewed"]),
        (Self::Wish, &["wish", "wished", "wishlist", "save", "saved"]),
        (
            Self::Finish,
            &[
                "finish", "finished", "read", "watch", "watched", "play", "played", "listen",
                "listened", "rate", "rated", "rating", "like", "liked",
            ],
        ),
        (Self::Purchase, &["purchase", "purchased", "buy", "bought"]),
        (Self::Dislike, &["dislike", "disliked"]),
        (Self::Hide, &["hide", "hidden"]),
    ];

    /// The name used on the command line and in exports.
    pub fn name(self) -> &'static str {
        Self::WORDS[self as usize].1[0]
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

/// Who an event came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Source {
    /// The person whose memory this is.
    User,
    /// An assistant acting or speaking for the app.
    Assistant,
    /// A tool that the assistant called.
    Tool,
}

impl Source {
    /// The name used on the command line and in exports.
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::Tool => "tool",
        }
    }
}

impl FromStr for Source {
    type Err = InvalidInput;

    fn from_str(word: &str) -> Result<Self, InvalidInput> {
        let all = [Self::User, Self::Assistant, Self::Tool];
        all.into_iter().find(|source| source.name() == word).ok_or(InvalidInput::Source)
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

    /// The share of the best possible rating.
    pub fn get(self) -> f32 {
        self.0
    }
}

/// Milliseconds since 1970-01-01 00:00 UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub i64);

macro_rules! identifier {
    ($(#[$doc:meta])* $name:ident, $what:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(Arc<str>);

        impl $name {
            /// The longest id, in bytes.
            pub const MAX_BYTES: usize = 256;

            /// Any text of 1 to [`Self::MAX_BYTES`] bytes. Both Unicode forms of an accent are one id.
            pub fn new(id: &str) -> Result<Self, InvalidInput> {
                let id = crate::text::compose(id);
                match id.len() {
                    0 => Err(InvalidInput::Empty { what: $what }),
                    1..=Self::MAX_BYTES => Ok(Self(id.as_ref().into())),
                    _ => Err(InvalidInput::TooLarge { what: $what, limit: Self::MAX_BYTES, unit: "bytes" }),
                }
            }

            /// The id as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = InvalidInput;

            fn from_str(id: &str) -> Result<Self, InvalidInput> {
                Self::new(id)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

identifier!(
    /// The caller's name for an event.
    EventId,
    "an event id"
);
identifier!(
    /// The app's name for an item.
    ItemId,
    "an item id"
);

/// A value that nearlore cannot take. The value itself is left out, since it may be the user's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum InvalidInput {
    #[error("{what} cannot be empty")]
    Empty { what: &'static str },
    #[error("{what} is over its limit of {limit} {unit}")]
    TooLarge { what: &'static str, limit: usize, unit: &'static str },
    #[error("an action must be impression, skip, open, wish, finish, purchase, dislike or hide")]
    Action,
    #[error("a source must be user, assistant or tool")]
    Source,
    #[error("a rating must lie between 0 and the best of its scale")]
    Rating,
    #[error("a time must lie within 9,999 years of the year 0; it is counted in milliseconds")]
    Time,
    #[error("popularity must lie between 0 and 1")]
    Popularity,
    #[error("two items of the catalogue have the same id")]
    DuplicateItem,
    #[error(
        "the embedder must give one finite vector for each item, all of one size, at most 4096"
    )]
    Embeddings,
}

impl InvalidInput {
    /// Refuses a `size` over `limit`.
    pub fn check_size(
        what: &'static str,
        size: usize,
        limit: usize,
        unit: &'static str,
    ) -> Result<(), Self> {
        if size > limit { Err(Self::TooLarge { what, limit, unit }) } else { Ok(()) }
    }
}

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
