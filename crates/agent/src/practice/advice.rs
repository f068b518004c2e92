//! What the demonstrations advise in a position, and training the selectors on that.

use super::demonstration::{Demonstration, Move};
use super::experience::TaskExperience;
use super::phrase::{Substitutions, WordList};
use super::select::{Advice, Feature, Position, features, teach};

/// How many demonstrations with the likest goals are drawn on, and how many with any goal for a
/// stage that they share.
const NEAREST: usize = 12;
const WITH_SAME_STAGE: usize = 24;

/// A demonstration, how far its goal is from this one, and the words that differ.
pub(super) struct Neighbour<'a> {
    demonstration: &'a Demonstration,
    distance: f32,
    swaps: Substitutions,
}

impl TaskExperience {
    /// The demonstrations, those with the likest goals first, and the newest first among equals.
    pub(super) fn neighbours(&self, position: &Position) -> Vec<Neighbour<'_>> {
        let mut all = Vec::new();
        for demonstration in self.demonstrations.iter().rev() {
            let distance = demonstration.distance(position.goal);
            all.push(Neighbour { demonstration, distance, swaps: Substitutions::default() });
        }
        all.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        for Neighbour { demonstration, swaps, .. } in all.iter_mut().take(NEAREST) {
            swaps.align(&demonstration.goal, position.goal);
            // What this attempt chose at the same point stands for what the demonstration chose.
            for (action, after) in position.stages() {
                let twin = demonstration.moves.iter().find(|own| {
                    own.after == after && own.before < after && own.action.has_verb_of(action)
                });
                twin.inspect(|twin| swaps.align(&twin.action, action));
            }
        }
        all
    }

    pub(super) fn stage_advice(&self, position: &Position, from: &[Neighbour]) -> Vec<Advice> {
        let mut offered = Vec::new();
        for Neighbour { demonstration, distance, swaps } in from.iter().take(NEAREST) {
            let mut last: Option<WordList> = None;
            for own in demonstration.stages() {
                let adapted = swaps.apply(&own.action);
                let unadapted = (adapted != own.action).then(|| (own.action.clone(), 1.0));
                let lasts = last.as_ref().zip(position.last_stage());
                for (action, unadapted) in [(adapted.clone(), 0.0)].into_iter().chain(unadapted) {
                    let features = features(&[
                        (Feature::GoalDiffers, *distance),
                        (Feature::ProgressDiffers, apart(own.before, position.progress)),
                        (Feature::LastDiffers, lasts.map_or(0.3, |(a, b)| 1.0 - a.fit(b))),
                        (Feature::ViewDiffers, 1.0 - own.view.likeness(position.view)),
                        (Feature::Absent, 1.0 - position.view.share_of(action.objects())),
                        (Feature::Repeated, f32::from(position.has_finished(&action))),
                        (Feature::Useful, 2.0 * self.utility(own.stage_id) - 1.0),
                        (Feature::Unadapted, unadapted),
                        (Feature::Overdue, position.overdue(0)),
                    ]);
                    let (id, reaches) = (Some(own.stage_id), Some(own.after));
                    offered.push(Advice { id, action, reaches, features });
                }
                last = Some(adapted);
            }
        }
        offered
    }

    /// With a stage, it also draws on other goals that had this very stage, such as the way to a room.
    pub(super) fn action_advice(
        &self,
        position: &Position,
        from: &[Neighbour],
        stage: Option<&WordList>,
    ) -> Vec<Advice> {
        let (nearest, rest) = from.split_at(from.len().min(NEAREST));
        let has_stage =
            |other: &&Neighbour| other.demonstration.stages().any(|own| Some(&own.action) == stage);
        let from = nearest.iter().chain(rest.iter().filter(has_stage).take(WITH_SAME_STAGE));
        // The stage stands for the goal and the progress. Without one, they count for more.
        let weight = if stage.is_some() { 1.0 } else { 4.0 };
        let (mut offered, no_swaps) = (Vec::new(), &Substitutions::default());
        for Neighbour { demonstration: Demonstration { moves, .. }, distance, swaps } in from {
            for (at, own) in moves.iter().enumerate() {
                let end = &moves[own.stage_end].action;
                let is_adaptable =
                    swaps.apply(&own.action) != own.action || swaps.apply(end) != *end;
                let unadapted = is_adaptable.then_some((no_swaps, 1.0));
                for (swaps, unadapted) in [(swaps, 0.0)].into_iter().chain(unadapted) {
                    let stage_differs =
                        stage.map_or(0.0, |stage| 1.0 - swaps.apply(end).fit(stage));
                    if stage_differs == 1.0 {
                        continue;
                    }
                    let action = swaps.apply(&own.action);
                    let last = at.checked_sub(1).map(|at| swaps.apply(&moves[at].action));
                    let lasts = last.zip(position.done.last());
                    let was_in_sight = own.view.share_of(own.action.objects());
                    let absent = was_in_sight - position.view.share_of(action.objects());
                    let is_repeated =
                        position.tried.contains(&&action) || position.followed.contains(&action);
                    let usual = moves[..at].iter().filter(|other| other.stage_end == own.stage_end);
                    let progress_differs = apart(own.before, position.progress);
                    let features = features(&[
                        (Feature::GoalDiffers, distance * weight),
                        (Feature::ProgressDiffers, progress_differs * weight / 2.0),
                        (Feature::LastDiffers, lasts.map_or(0.5, |(a, b)| 1.0 - a.fit(b.0))),
                        (Feature::StageDiffers, stage_differs),
                        (Feature::ViewDiffers, 1.0 - own.view.likeness(position.view)),
                        (Feature::Absent, absent.max(0.0)),
                        (Feature::Repeated, f32::from(is_repeated)),
                        (Feature::Useful, 2.0 * self.utility(own.action_id) - 1.0),
                        (Feature::Unadapted, unadapted),
                        (Feature::Overdue, position.overdue(usual.count())),
                    ]);
                    let reaches = (own.stage_end == at).then_some(own.after);
                    offered.push(Advice { id: Some(own.action_id), action, reaches, features });
                }
            }
        }
        offered
    }

    /// Each selector learns from what it would have retrieved at each move of a new success: the
    /// unit that foretold the move if there was one, and otherwise nothing.
    pub(super) fn rehearse(&mut self, Demonstration { goal, moves, .. }: &Demonstration) {
        let all: Vec<_> = moves.iter().map(|own| (&own.action, own.before, own.after)).collect();
        for (at, own) in moves.iter().enumerate() {
            let (view, progress, done) = (&own.view, own.before, &all[..at]);
            let (tried, failed, followed) = Default::default();
            let position = Position { goal, view, progress, done, tried, failed, followed };
            let (neighbours, end) = (self.neighbours(&position), &moves[own.stage_end]);
            let starts_stage = at == 0 || moves[at - 1].stage_end != own.stage_end;
            let stages = starts_stage.then(|| self.stage_advice(&position, &neighbours));
            let actions = self.action_advice(&position, &neighbours, Some(&end.action));
            if let Some(stages) = stages {
                teach(&mut self.stages, &stages, |advice| foretells(advice, end));
            }
            teach(&mut self.actions, &actions, |advice| foretells(advice, own));
        }
    }
}

/// Another episode's object may be absent here, and is then replaced with one like it.
fn foretells(advice: &Advice, made: &Move) -> bool {
    let is_like = advice.reaches == Some(made.after) && advice.action.has_verb_of(&made.action);
    let is_absent = made.view.share_of(advice.action.objects()) < 1.0;
    advice.action == made.action || (is_like && made.after > made.before && is_absent)
}

/// Rises steeply at first: the same progress is a far better sign than nearly the same.
fn apart(a: f32, b: f32) -> f32 {
    (a - b).abs().sqrt()
}
