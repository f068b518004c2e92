//! What goes into the index, what is asked of it, and what comes out.

/// One memory: a turn of a conversation, unless it is marked [`standalone`](Self::standalone).
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub(crate) text: &'a str,
    pub(crate) at: Option<i64>,
    pub(crate) vector: &'a [f32],
    pub(crate) standalone: bool,
}

impl<'a> Entry<'a> {
    /// A turn may start with its speaker, as in `Ann: I moved to Leeds`.
    ///
    /// Turns within an hour of each other are read together where the speaker changes or one asks
    /// a question, so that "Lisbon!" is found by the words of "Where did you go on holiday?".
    pub fn new(text: &'a str) -> Self {
        Self { text, at: None, vector: &[], standalone: false }
    }

    /// When it happened, in milliseconds since 1970 UTC.
    #[must_use]
    pub fn at(self, unix_ms: i64) -> Self {
        Self { at: Some(unix_ms), ..self }
    }

    /// The embedding of its text. Without one of the question's size, it is matched by words.
    #[must_use]
    pub fn vector(self, vector: &'a [f32]) -> Self {
        Self { vector, ..self }
    }

    /// Marks a belief or an action, which says nothing about the entries beside it.
    #[must_use]
    pub fn standalone(self) -> Self {
        Self { standalone: true, ..self }
    }
}

/// What to look for: a question, or just some words.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub(crate) text: &'a str,
    pub(crate) vector: &'a [f32],
    pub(crate) at: Option<i64>,
    pub(crate) multilingual: bool,
}

impl<'a> Question<'a> {
    /// A question that is matched by its words.
    pub fn new(text: &'a str) -> Self {
        Self { text, vector: &[], at: None, multilingual: false }
    }

    /// The embedding of its text, to match by meaning as well.
    #[must_use]
    pub fn vector(self, vector: &'a [f32]) -> Self {
        Self { vector, ..self }
    }

    /// When it is asked, in milliseconds since 1970 UTC, which gives "yesterday" a meaning.
    #[must_use]
    pub fn at(self, unix_ms: i64) -> Self {
        Self { at: Some(unix_ms), ..self }
    }

    /// Says that the embedder reads every script.
    ///
    /// Otherwise a question that is not mostly in Latin letters is matched by words alone, since
    /// to an English embedder any two Chinese sentences look alike.
    #[must_use]
    pub fn multilingual(self) -> Self {
        Self { multilingual: true, ..self }
    }
}

/// An entry that bears on the question.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// What [`Index::push`](crate::Index::push) returned for it.
    pub position: usize,
    /// Positive, and higher is better. Scores compare only within one search.
    pub score: f32,
}
