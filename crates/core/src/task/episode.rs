use super::{check_list, check_share};
use crate::InvalidInput;

/// One attempt at a goal, from start to outcome.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Episode {
    /// What was to be done.
    pub goal: String,
    /// What was done, in order.
    pub acts: Vec<Act>,
    /// Whether the goal was reached.
    pub success: bool,
}

/// One action, and what it came to.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Act {
    /// What the agent could see beforehand.
    pub view: String,
    /// What it did.
    pub action: String,
    /// How much of the goal had been reached, from 0 to 1.
    pub before: f32,
    /// The same afterwards. A rise ends a stage, and a fall is a setback.
    pub after: f32,
    /// The units that were retrieved for it.
    pub consulted: Vec<UnitId>,
}

/// Names a unit that was drawn from an [`Episode`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct UnitId(pub [u8; 6]);

impl Episode {
    /// The longest goal, view or action, in bytes.
    pub const MAX_TEXT_BYTES: usize = 16 << 10;

    /// How many acts a stage gets before it counts as failed.
    pub const MAX_STAGE_ACTS: usize = 8;

    /// An attempt that has ended, such as a demonstration.
    pub fn new(goal: impl Into<String>, acts: Vec<Act>, success: bool) -> Self {
        Self { goal: goal.into(), acts, success }
    }

    /// Whether what was retrieved for the act at `at` helped: the next change in progress is a
    /// rise, and comes before the agent has gone [`Self::MAX_STAGE_ACTS`] acts without one.
    pub fn helped(&self, at: usize) -> bool {
        let mut soon = self.acts.iter().skip(at).take(Self::MAX_STAGE_ACTS);
        soon.find(|act| act.after != act.before).is_some_and(|act| act.after > act.before)
    }

    pub(super) fn texts(&self) -> Vec<&str> {
        let acts = self.acts.iter().flat_map(|act| [&act.view, &act.action]);
        acts.chain([&self.goal]).map(String::as_str).collect()
    }

    pub(super) fn check(&self) -> Result<(), InvalidInput> {
        InvalidInput::check_text("a goal", &self.goal, Self::MAX_TEXT_BYTES)?;
        check_list("an episode", &self.acts)?;
        self.acts.iter().try_for_each(Act::check)
    }
}

impl Act {
    /// An action that took the progress from `before` to `after`.
    pub fn new(
        view: impl Into<String>,
        action: impl Into<String>,
        before: f32,
        after: f32,
    ) -> Self {
        Self { view: view.into(), action: action.into(), before, after, consulted: Vec::new() }
    }

    /// Refuses an act that is over a limit.
    pub fn check(&self) -> Result<(), InvalidInput> {
        InvalidInput::check_size("a view", self.view.len(), Episode::MAX_TEXT_BYTES, "bytes")?;
        InvalidInput::check_text("an action", &self.action, Episode::MAX_TEXT_BYTES)?;
        InvalidInput::check_size("what was consulted", self.consulted.len(), 8, "units")?;
        [self.before, self.after].into_iter().try_for_each(|share| check_share("progress", share))
    }
}
