//! A question, with the circumstances in which it is asked.

use nearlore_core::{Event, Project, Timestamp};

/// What [`Device::recall_with`](crate::Device::recall_with) is asked. Unless told otherwise, it is
/// asked now, in the system's time zone, and the answer takes up to 500 tokens.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub struct Inquiry<'a> {
    pub(crate) text: &'a str,
    pub(crate) tokens: usize,
    pub(crate) at: Option<Timestamp>,
    pub(crate) utc_offset: Option<i32>,
    pub(crate) project: Option<Project>,
    pub(crate) all_projects: bool,
}

impl<'a> Inquiry<'a> {
    /// A question, a request or a few words, in any script.
    pub fn new(text: &'a str) -> Self {
        Self { text, tokens: 500, at: None, utc_offset: None, project: None, all_projects: false }
    }

    /// The most tokens to give.
    pub fn tokens(self, tokens: usize) -> Self {
        Self { tokens, ..self }
    }

    /// The present, from which "yesterday" is counted and plans come due.
    pub fn at(self, at: Timestamp) -> Self {
        Self { at: Some(at), ..self }
    }

    /// How many seconds the user's clock is ahead of UTC.
    pub fn utc_offset(self, seconds: i32) -> Self {
        Self { utc_offset: Some(seconds), ..self }
    }

    /// Also searches this project's memory, if there is one.
    pub fn project(self, project: Option<Project>) -> Self {
        Self { project, ..self }
    }

    /// Whether to recall from every project's memory, as a screen for the user's own eyes would.
    /// A context never does.
    pub fn all_projects(self, all_projects: bool) -> Self {
        Self { all_projects, ..self }
    }

    pub(super) fn sees(&self, event: &Event) -> bool {
        self.all_projects || event.is_seen_from(self.project.as_ref())
    }
}
