//! The units that a task's episodes have left, and the selectors that they have trained.

use foldhash::HashMap;
use nearlore_core::policy::{Pace, Policy};
use nearlore_core::task::{Act, Entry, Episode, UnitId};
use nearlore_core::{Event, EventId, Source};
use nearlore_protocol::codec;

use super::phrase::{Bag, Phrase};
use super::select::{ACTION_PRIOR, Advice, FEATURES, NOTHING, Position, STAGE_PRIOR};

/// The newest successes and lessons that are drawn on.
const MAX_DEMONSTRATIONS: usize = 512;
const MAX_LESSONS: usize = 512;
const PACE: Pace = Pace { rate: 0.01, pull: 0.001, bound: 1.1 };

/// What has been learned from the attempts at one kind of task.
#[derive(Debug, Clone)]
pub struct Knowhow {
    pub(super) demonstrations: Vec<Demonstration>,
    pub(super) lessons: Vec<Lesson>,
    /// How often each unit was retrieved, and how often its stage then ended in progress.
    outcomes: HashMap<UnitId, (u32, u32)>,
    pub(super) stages: Policy<FEATURES>,
    pub(super) actions: Policy<FEATURES>,
}

/// A successful episode, less its detours.
#[derive(Debug, Clone)]
pub(super) struct Demonstration {
    event: EventId,
    pub goal: Phrase,
    pub moves: Vec<Move>,
}

#[derive(Debug, Clone)]
pub(super) struct Move {
    /// As a stage, and as an action.
    pub ids: [UnitId; 2],
    pub view: Bag,
    pub action: Phrase,
    pub before: f32,
    pub after: f32,
    /// The place of the move that ends its stage.
    pub closer: usize,
}

/// An action that set an attempt back.
#[derive(Debug, Clone)]
pub(super) struct Lesson {
    id: UnitId,
    event: EventId,
    pub goal: Phrase,
    pub action: Phrase,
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

impl Default for Knowhow {
    fn default() -> Self {
        let (demonstrations, lessons, outcomes) = Default::default();
        let [stages, actions] =
            [STAGE_PRIOR, ACTION_PRIOR].map(|prior| Policy::new(prior, [0.0; FEATURES]));
        Self { demonstrations, lessons, outcomes, stages, actions }
    }
}

impl Knowhow {
    /// What one task's events teach, oldest first.
    pub fn of(events: &[Event]) -> Self {
        let mut knowhow = Self::default();
        events.iter().for_each(|event| knowhow.take_in(event));
        knowhow
    }

    /// Takes in an episode that is newer than all the others. Other events change nothing.
    pub fn take_in(&mut self, event: &Event) {
        let Some((_, Entry::Finished(episode))) = event.task() else { return };
        for (at, act) in episode.acts.iter().enumerate() {
            let helped = episode.helped(at);
            for id in &act.consulted {
                let (uses, helps) = self.outcomes.entry(*id).or_default();
                (*uses, *helps) = (*uses + 1, *helps + u32::from(helped));
            }
            if act.after < act.before {
                let (goal, action) = (Phrase::new(&episode.goal), Phrase::new(&act.action));
                self.lessons.push(Lesson {
                    id: unit_id(&event.id, at, "lesson"),
                    event: event.id.clone(),
                    goal,
                    action,
                });
            }
        }
        if episode.success {
            let demonstration =
                Demonstration::of(&event.id, episode, event.source == Source::Assistant);
            self.rehearse(&demonstration);
            self.demonstrations.push(demonstration);
        }
        self.demonstrations.drain(..self.demonstrations.len().saturating_sub(MAX_DEMONSTRATIONS));
        self.lessons.drain(..self.lessons.len().saturating_sub(MAX_LESSONS));
    }

    /// Every unit, oldest first, and then the lessons.
    pub fn units(&self) -> Vec<TaskUnit> {
        let unit = |id: UnitId, level, sentence, event: &EventId| {
            let uses = self.outcomes.get(&id).map_or(0, |&(uses, _)| uses);
            TaskUnit { id, level, sentence, uses, utility: self.utility(id), event: event.clone() }
        };
        let mut units = Vec::new();
        for Demonstration { event, goal, moves } in &self.demonstrations {
            for (at, own) in moves.iter().enumerate() {
                let (action, stage) = (own.action.text(), moves[own.closer].action.text());
                let sentence = format!(
                    "In the stage “{stage}”, did “{action}”, and the stage ended in progress."
                );
                units.push(unit(own.ids[1], Level::Action, sentence, event));
                let (from, to) = (own.before * 100.0, own.after * 100.0);
                let sentence = format!(
                    "Towards “{}”, “{stage}” led from {from:.0}% to {to:.0}%.",
                    goal.text()
                );
                units.extend(
                    (own.closer == at).then(|| unit(own.ids[0], Level::Stage, sentence, event)),
                );
            }
        }
        units.extend(self.lessons.iter().map(|Lesson { id, event, goal, action }| {
            let sentence = format!("Towards “{}”, “{}” was a setback.", goal.text(), action.text());
            unit(*id, Level::Lesson, sentence, event)
        }));
        units
    }

    pub(super) fn utility(&self, id: UnitId) -> f32 {
        let (uses, helps) = self.outcomes.get(&id).copied().unwrap_or_default();
        (helps as f32 + 1.0) / (uses as f32 + 2.0)
    }

    /// Each selector learns from what it would have retrieved at each move of a new success: the
    /// unit that foretold the move if there was one, and otherwise nothing.
    fn rehearse(&mut self, demonstration: &Demonstration) {
        let Demonstration { goal, moves, .. } = demonstration;
        for (at, own) in moves.iter().enumerate() {
            let done: Vec<(&Phrase, f32, f32)> =
                moves[..at].iter().map(|done| (&done.action, done.before, done.after)).collect();
            let position = Position {
                goal,
                view: &own.view,
                progress: own.before,
                done: &done,
                tried: &[],
                failed: &[],
                followed: &[],
            };
            let closer = &moves[own.closer];
            // Another episode's object may be absent here, and is then replaced with one like it.
            let foretells = |advice: &Advice, made: &Move| {
                let is_like =
                    advice.reaches == Some(made.after) && advice.action.has_verb_of(&made.action);
                advice.action == made.action
                    || (is_like
                        && made.after > made.before
                        && made.view.share_of(advice.action.objects()) < 1.0)
            };
            let sources = self.sources(&position);
            let stages = (at == 0 || moves[at - 1].closer != own.closer)
                .then(|| self.stage_advice(&position, &sources));
            let actions = self.action_advice(&position, &sources, Some(&closer.action));
            if let Some(stages) = stages {
                teach(&mut self.stages, &stages, |advice| foretells(advice, closer));
            }
            teach(&mut self.actions, &actions, |advice| foretells(advice, own));
        }
    }
}

fn teach(selector: &mut Policy<FEATURES>, offered: &[Advice], is_right: impl Fn(&Advice) -> bool) {
    let (right, wrong): (Vec<&Advice>, Vec<&Advice>) =
        offered.iter().partition(|advice| is_right(advice));
    let mut others: Vec<[f32; FEATURES]> = wrong.iter().map(|advice| advice.features).collect();
    let best = right
        .iter()
        .map(|advice| advice.features)
        .max_by(|a, b| selector.score(a).total_cmp(&selector.score(b)));
    others.extend(best.map(|_| NOTHING));
    selector.learn(&best.unwrap_or(NOTHING), &others, 1.0, PACE);
}

impl Demonstration {
    /// In the agent's `own` episode, an act that changed nothing to be seen was a stab in the dark.
    fn of(event: &EventId, episode: &Episode, own: bool) -> Self {
        let mut moves: Vec<Move> = Vec::new();
        for (at, act) in episode.acts.iter().enumerate() {
            let is_idle = |next: &Act| next.view == act.view && act.after == act.before;
            if own && episode.acts.get(at + 1).is_some_and(is_idle) {
                continue;
            }
            let (view, ids) =
                (Bag::new(&act.view), ["stage", "action"].map(|level| unit_id(event, at, level)));
            // Coming back to an earlier sight with no progress, after seeing others, was a detour.
            let is_same = |earlier: &Move| earlier.view == view && earlier.before == act.before;
            if let Some(start) =
                moves.iter().position(is_same).filter(|&start| !moves[start..].iter().all(is_same))
            {
                moves.truncate(start);
            }
            moves.push(Move {
                ids,
                view,
                action: Phrase::new(&act.action),
                before: act.before,
                after: act.after,
                closer: 0,
            });
        }
        // An environment that reports no progress has one stage.
        let last = moves
            .iter()
            .rposition(|own| own.after > own.before)
            .unwrap_or(moves.len().saturating_sub(1));
        moves.truncate(last + 1);
        let mut closer = last;
        for (at, own) in moves.iter_mut().enumerate().rev() {
            closer = if own.after > own.before { at } else { closer };
            own.closer = closer;
        }
        Self { event: event.clone(), goal: Phrase::new(&episode.goal), moves }
    }
}

fn unit_id(event: &EventId, at: usize, level: &str) -> UnitId {
    UnitId(codec::digest([event.as_str(), &at.to_string(), level]))
}
