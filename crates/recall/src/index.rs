//! The index, and what goes in and comes out.

use crate::meaning::Vector;
use crate::terms::terms;
use crate::words::Words;

/// Memories, ready to be searched. It keeps no copy of their texts.
#[derive(Clone, Default)]
pub struct Index {
    words: Words,
    vectors: Vec<Option<Vector>>,
}

impl Index {
    /// Adds an entry and returns its position, counted from 0. Push entries in time order.
    pub fn push(&mut self, entry: Entry<'_>) -> usize {
        self.words.push(terms(entry.text));
        self.vectors.push(Vector::new(entry.vector));
        self.vectors.len() - 1
    }

    /// Up to `limit` relevant entries, best first; none if nothing is relevant.
    pub fn search(&self, question: &Question<'_>, limit: usize) -> Vec<Hit> {
        let asked = Vector::new(question.vector);
        let mut hits = Vec::new();
        for (position, share) in self.words.coverage(&terms(question.text)).into_iter().enumerate()
        {
            let pair = asked.as_ref().zip(self.vectors[position].as_ref());
            let score = share + pair.and_then(|(a, b)| a.cosine(b)).unwrap_or(0.0);
            if score >= 0.3 {
                hits.push(Hit { position, score });
            }
        }
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits.truncate(limit);
        hits
    }
}

/// One memory: a turn of a conversation, unless it is marked [`standalone`](Self::standalone).
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    text: &'a str,
    at: Option<i64>,
    vector: &'a [f32],
    standalone: bool,
}

impl<'a> Entry<'a> {
    /// A turn may start with its speaker, as in `Ann: I moved to Leeds`.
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
    text: &'a str,
    vector: &'a [f32],
}

impl<'a> Question<'a> {
    /// A question that is matched by its words.
    pub fn new(text: &'a str) -> Self {
        Self { text, vector: &[] }
    }

    /// The embedding of its text, to match by meaning as well.
    #[must_use]
    pub fn vector(self, vector: &'a [f32]) -> Self {
        Self { vector, ..self }
    }
}

/// An entry that bears on the question.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// What [`Index::push`] returned for it.
    pub position: usize,
    /// Positive, and higher is better. Scores compare only within one search.
    pub score: f32,
}
