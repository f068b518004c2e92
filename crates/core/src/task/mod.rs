//! What is recorded of a task: its variables, what was observed of them, and finished attempts.

mod episode;
mod observation;
mod schema;

pub use self::episode::{Act, Episode, UnitId};
pub use self::observation::{Observation, Reading};
pub use self::schema::{Kind, Schema, Step, Variable};
use crate::InvalidInput;

/// One event's part in a task.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Entry {
    /// Adds variables and steps. One with a known name takes the older one's place.
    Declared(Schema),
    /// Something seen or said.
    Observed(Observation),
    /// One whole attempt at a goal.
    Finished(Episode),
}

impl Entry {
    /// The most text in one entry, in bytes.
    pub const MAX_BYTES: usize = 1 << 20;
    /// The longest name of a variable or a step, in bytes.
    pub const MAX_NAME_BYTES: usize = 256;
    /// The longest list in an entry: of variables, steps, choices, readings or acts.
    pub const MAX_LIST: usize = 1024;

    /// Every piece of text in it.
    pub fn texts(&self) -> Vec<&str> {
        match self {
            Self::Declared(schema) => schema.texts(),
            Self::Observed(observation) => observation.texts(),
            Self::Finished(episode) => episode.texts(),
        }
    }

    /// The entry in words.
    pub fn describe(&self) -> String {
        match self {
            Self::Declared(schema) => format!("declared {} variables", schema.variables.len()),
            Self::Observed(observation) => observation.describe(),
            Self::Finished(Episode { goal, success: true, .. }) => format!("succeeded at: {goal}"),
            Self::Finished(Episode { goal, .. }) => format!("failed at: {goal}"),
        }
    }

    /// Refuses an entry that is over a limit.
    pub fn check(&self) -> Result<(), InvalidInput> {
        // An empty text takes room too.
        let bytes = self.texts().iter().map(|text| text.len() + 1).sum();
        InvalidInput::check_size("a task's entry", bytes, Self::MAX_BYTES, "bytes")?;
        match self {
            Self::Declared(schema) => schema.check(),
            Self::Observed(observation) => observation.check(),
            Self::Finished(episode) => episode.check(),
        }
    }
}

fn check_name(name: &str) -> Result<(), InvalidInput> {
    InvalidInput::check_text("the name of a variable or a step", name, Entry::MAX_NAME_BYTES)
}

fn check_list<T>(what: &'static str, list: &[T]) -> Result<(), InvalidInput> {
    InvalidInput::check_size(what, list.len(), Entry::MAX_LIST, "entries")
}

fn check_share(what: &'static str, share: f32) -> Result<(), InvalidInput> {
    (0.0..=1.0).contains(&share).then_some(()).ok_or(InvalidInput::Share { what })
}

fn names(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}
