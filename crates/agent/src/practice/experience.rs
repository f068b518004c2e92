//! The units that a task's episodes have left, and the selectors that they have trained.

use foldhash::HashMap;
use nearlore_core::policy::Policy;
use nearlore_core::task::{Entry, UnitId};
use nearlore_core::{Event, EventId, Source};

use super::demonstration::{Demonstration, unit_id};
use super::failure::Failure;
use super::phrase::WordList;
use super::select::{ACTION_PRIOR, FEATURES, STAGE_PRIOR};
use crate::Projection;

/// How many of the newest successes, of the newest failures and of the newest lessons are drawn on.
const MAX_KEPT: usize = 512;

/// What has been learned from the attempts at one kind of task.
#[derive(Debug, Clone)]
pub struct TaskExperience {
    pub(super) demonstrations: Vec<Demonstration>,
    pub(super) failures: Vec<Failure>,
    pub(super) lessons: Vec<Lesson>,
    /// How often each unit was retrieved, and how often its stage then ended in progress.
    outcomes: HashMap<UnitId, (u32, u32)>,
    pub(super) stages: Policy<FEATURES>,
    pub(super) actions: Policy<FEATURES>,
}

/// An action that set an attempt back.
#[derive(Debug, Clone)]
pub(super) struct Lesson {
    id: UnitId,
    event: EventId,
    pub goal: WordList,
    pub action: WordList,
}

/// A unit of a task, in words.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct TaskUnit {
    /// What a [`Decision`](super::Decision) calls it.
    pub id: UnitId,
    /// What it advises on.
    pub level: Level,
    /// Its condition, transition and reason.
    pub sentence: String,
    /// How often it has been retrieved.
    pub uses: u32,
    /// From 0 to 1: how likely it is to help. It starts at a half.
    pub utility: f32,
    /// The episode that it comes from.
    pub event: EventId,
}

/// What a [`TaskUnit`] advises on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Which stage to work on.
    Stage,
    /// What to do within it.
    Action,
    /// What not to do.
    Lesson,
}

impl Projection for TaskExperience {
    fn of(events: &[Event]) -> Self {
        let (demonstrations, failures, lessons, outcomes) = Default::default();
        let [stages, actions] =
            [STAGE_PRIOR, ACTION_PRIOR].map(|prior| Policy::new(prior, [0.0; FEATURES]));
        let mut experience = Self { demonstrations, failures, lessons, outcomes, stages, actions };
        events.iter().for_each(|event| experience.apply(event));
        experience
    }

    fn apply(&mut self, event: &Event) {
        let Some((_, Entry::Finished(episode))) = event.task() else { return };
        for (at, act) in episode.acts.iter().enumerate() {
            for id in &act.consulted {
                let (uses, helps) = self.outcomes.entry(*id).or_default();
                (*uses, *helps) = (*uses + 1, *helps + u32::from(episode.helped(at)));
            }
            if act.after < act.before {
                let (goal, action) = (WordList::new(&episode.goal), WordList::new(&act.action));
                let id = unit_id(&event.id, at, "lesson");
                self.lessons.push(Lesson { id, event: event.id.clone(), goal, action });
            }
        }
        if episode.success {
            let success = Demonstration::of(&event.id, episode, event.source == Source::Assistant);
            self.rehearse(&success);
            self.failures.iter_mut().for_each(|failure| failure.clear(&success));
            self.demonstrations.push(success);
        } else {
            self.failures.push(Failure::of(&event.id, episode, &self.failures));
        }
        self.failures.retain(|failure| !failure.acts.is_empty());
        self.demonstrations.drain(..self.demonstrations.len().saturating_sub(MAX_KEPT));
        self.failures.drain(..self.failures.len().saturating_sub(MAX_KEPT));
        self.lessons.drain(..self.lessons.len().saturating_sub(MAX_KEPT));
    }
}

impl TaskExperience {
    /// Every unit, oldest first, and then the lessons.
    pub fn units(&self) -> Vec<TaskUnit> {
        let mut units = Vec::new();
        let mut add = |id: UnitId, level, event: &EventId, sentence| {
            let uses = self.outcomes.get(&id).map_or(0, |&(uses, _)| uses);
            let (utility, event) = (self.utility(id), event.clone());
            units.push(TaskUnit { id, level, sentence, uses, utility, event });
        };
        let towards = |goal: &WordList, rest| format!("Towards “{}”, {rest}.", goal.text());
        for Demonstration { event, goal, moves } in &self.demonstrations {
            for (at, own) in moves.iter().enumerate() {
                let (action, stage) = (own.action.text(), moves[own.stage_end].action.text());
                let did = format!("did “{action}”, and the stage ended in progress");
                add(own.action_id, Level::Action, event, format!("In the stage “{stage}”, {did}."));
                if own.stage_end == at {
                    let (from, to) = (own.before * 100.0, own.after * 100.0);
                    let led = format!("“{stage}” led from {from:.0}% to {to:.0}%");
                    add(own.stage_id, Level::Stage, event, towards(goal, led));
                }
            }
        }
        for Lesson { id, event, goal, action } in &self.lessons {
            let fell = format!("“{}” was a setback", action.text());
            add(*id, Level::Lesson, event, towards(goal, fell));
        }
        for Failure { event, goal, acts } in &self.failures {
            let actions: Vec<String> = acts.iter().map(|act| act.action.text()).collect();
            let failed = format!("an attempt failed after “{}”", actions.join("; "));
            add(unit_id(event, 0, "failure"), Level::Lesson, event, towards(goal, failed));
        }
        units
    }

    pub(super) fn utility(&self, id: UnitId) -> f32 {
        let (uses, helps) = self.outcomes.get(&id).copied().unwrap_or_default();
        (helps as f32 + 1.0) / (uses as f32 + 2.0)
    }
}
