//! An attempt in progress.

use nearlore_core::task::{Act, Entry, Episode, UnitId};
use nearlore_core::{InvalidInput, TaskId};

use super::phrase::WordList;

/// What an agent acts in: a game, a shell, a set of tools.
pub trait Environment {
    /// What can be seen and done now. With no actions, the attempt is over; it has succeeded if
    /// the progress is 1.
    fn observe(&mut self) -> Situation;
    /// Carries out one of the actions.
    fn act(&mut self, decision: &Decision);
}

/// One attempt at a goal, from its first step until it is finished. The host holds it.
#[derive(Debug, Clone)]
#[must_use]
pub struct Attempt {
    task: TaskId,
    pub(super) episode: Episode,
    pub(super) retrieval: Retrieval,
    /// The stage in hand, and how many acts there had been when it was chosen.
    pub(super) stage: Option<(WordList, usize)>,
    /// The stages that were given up since the last progress.
    pub(super) failed: Vec<WordList>,
    /// The advice that has been followed since then.
    pub(super) followed: Vec<WordList>,
}

/// How experience is drawn on. The default uses both levels, and the gate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Retrieval {
    /// A stage and then an action, each only if it is expected to help.
    #[default]
    Gated,
    /// The same, but always the best unit that there is.
    Ungated,
    /// Actions alone, with the gate.
    OneLevel,
}

/// What the agent faces.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Situation {
    /// What it can see.
    pub view: String,
    /// What it can do. An action's first word is its verb, or the name of its tool.
    pub actions: Vec<String>,
    /// How much of the goal has been reached, from 0 to 1.
    pub progress: f32,
}

/// What to do next, and why.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Decision {
    /// One of the situation's actions.
    pub action: String,
    /// The stage that is being worked on, if the gate let one through.
    pub stage: Option<String>,
    /// The action that experience advised, if the gate let one through.
    pub advice: Option<String>,
    /// Whether the action is the advised one, or its like among those on offer.
    pub followed: bool,
    /// The units behind the stage and the advice.
    pub consulted: Vec<UnitId>,
}

impl Situation {
    /// The most actions on offer at once.
    pub const MAX_ACTIONS: usize = 100_000;

    /// What can be seen and done, at this much progress.
    pub fn new(view: impl Into<String>, actions: Vec<String>, progress: f32) -> Self {
        Self { view: view.into(), actions, progress }
    }

    pub(super) fn check(&self) -> Result<(), InvalidInput> {
        let what = "the list of actions";
        InvalidInput::check_size(what, self.actions.len(), Self::MAX_ACTIONS, "actions")?;
        let first = self.actions.first().ok_or(InvalidInput::Empty { what })?;
        let check = |action: &String| {
            InvalidInput::check_text("an action", action, Episode::MAX_TEXT_BYTES)
        };
        self.actions.iter().try_for_each(check)?;
        Act::new(&self.view, first, self.progress, self.progress).check()
    }
}

impl Attempt {
    /// Starts on a goal. Attempts with the same `task` learn from each other.
    pub fn new(task: TaskId, goal: impl Into<String>) -> Self {
        let episode = Episode::new(goal, Vec::new(), false);
        let (retrieval, stage, failed, followed) = Default::default();
        Self { task, episode, retrieval, stage, failed, followed }
    }

    /// Goes on from the acts of an unfinished [episode](Self::episode). The stage is chosen anew.
    pub fn resume(task: TaskId, episode: Episode) -> Self {
        Self { episode, ..Self::new(task, "") }
    }

    /// What has been done so far.
    pub fn episode(&self) -> &Episode {
        &self.episode
    }

    /// Sets how experience is drawn on.
    pub fn retrieving(self, retrieval: Retrieval) -> Self {
        Self { retrieval, ..self }
    }

    /// The kind of task.
    pub fn task(&self) -> &TaskId {
        &self.task
    }

    /// What is to be done.
    pub fn goal_mut(&mut self) -> &mut String {
        &mut self.episode.goal
    }

    /// Whether it has room for no more acts, and must be finished.
    pub fn is_full(&self) -> bool {
        let bytes = |act: &Act| act.view.len() + act.action.len() + 2;
        let spent = self.episode.acts.iter().map(bytes).sum::<usize>();
        self.episode.acts.len() >= Entry::MAX_LIST
            || spent + 4 * Episode::MAX_TEXT_BYTES > Entry::MAX_BYTES
    }

    /// The episode, ended at this much `progress`. Below the last, it marks the last act as a setback.
    pub fn finish(mut self, progress: f32, success: bool) -> Episode {
        self.reach(progress);
        self.episode.success = success;
        self.episode
    }

    /// Notes what the last act came to, and ends the stage if it is done or has had its time.
    pub(super) fn reach(&mut self, progress: f32) {
        let count = self.episode.acts.len();
        let Some(last) = self.episode.acts.last_mut() else { return };
        last.after = progress;
        let is_spent = |(stage, since): &mut (WordList, usize)| {
            count - *since >= Episode::MAX_STAGE_ACTS
                || WordList::new(&last.action) == *stage
                || self.followed.contains(stage)
        };
        if last.after > last.before {
            (self.stage, self.failed, self.followed) = Default::default();
        } else if let Some((stage, _)) = self.stage.take_if(is_spent) {
            self.failed.push(stage);
        }
    }
}
