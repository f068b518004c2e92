//! Which unit, if any, is worth retrieving.

use nearlore_core::policy::Policy;
use nearlore_core::task::UnitId;

use super::knowhow::{Demonstration, Knowhow};
use super::phrase::{Bag, Phrase, Swaps};
use crate::tracker::softmax;

/// How many demonstrations with the likest goals are drawn on, and how many with any goal for a
/// stage that they share.
const SOURCES: usize = 12;
const HELPERS: usize = 24;
/// The gate opens for advice that is at least this probable to be right.
const GATE: f32 = 0.4;

/// A unit's features. Most are distances, so that a perfect match scores 0.
enum Feature {
    /// Set only for retrieving nothing.
    Nothing,
    GoalDiffers,
    ProgressDiffers,
    /// The last stage, or the last action, was not the one that came before the unit.
    LastDiffers,
    StageDiffers,
    ViewDiffers,
    /// What it acts on is not in sight.
    Absent,
    /// It has been done already, or has been tried to no avail.
    Repeated,
    /// Its utility, from -1 to 1.
    Useful,
    /// It was left as it was, although the goal differs in its words.
    Unadapted,
    /// The share of other devices that went this way.
    Shared,
    /// The attempt has gone longer without progress than the demonstration had at that point.
    Overdue,
    /// The language model's doubt about it.
    Unlikely,
}

pub(super) const FEATURES: usize = Feature::Unlikely as usize + 1;
pub(super) const NOTHING: [f32; FEATURES] = {
    let mut features = [0.0; FEATURES];
    features[Feature::Nothing as usize] = 1.0;
    features
};
pub(super) const STAGE_PRIOR: [f32; FEATURES] =
    [-5.0, -10.0, -6.0, -2.0, -1.0, -0.5, -0.3, -6.0, 2.5, -3.0, 2.0, -0.7, -1.0];
pub(super) const ACTION_PRIOR: [f32; FEATURES] =
    [-4.0, -1.5, -2.0, -1.0, -7.0, -4.0, -2.0, -5.0, 2.5, -0.5, 1.0, -0.7, -1.0];

/// Where an attempt stands.
pub(super) struct Position<'a> {
    pub goal: &'a Phrase,
    pub view: &'a Bag,
    pub progress: f32,
    /// Each action so far, and the progress before and after it.
    pub done: &'a [(&'a Phrase, f32, f32)],
    /// The actions that were taken in this very view, and the stages that were given up.
    pub tried: &'a [&'a Phrase],
    pub failed: &'a [Phrase],
    /// The advice that has been followed since the last progress.
    pub followed: &'a [Phrase],
}

/// A unit as it applies here.
#[derive(Debug, Clone)]
pub(super) struct Advice {
    /// `None` for shared knowledge.
    pub id: Option<UnitId>,
    pub action: Phrase,
    /// The progress that it brought, if it ended a stage.
    pub reaches: Option<f32>,
    pub features: [f32; FEATURES],
}

/// A demonstration, how far its goal is from this one, and the words that differ.
pub(super) struct Source {
    at: usize,
    distance: f32,
    swaps: Swaps,
}

impl Position<'_> {
    pub fn last_stage(&self) -> Option<&Phrase> {
        self.done.iter().rev().find(|(_, before, after)| after > before).map(|&(action, ..)| action)
    }

    /// How many more acts there have been since the last progress than `usual`, beyond a short detour.
    fn overdue(&self, usual: usize) -> f32 {
        self.done
            .iter()
            .rev()
            .take_while(|(_, before, after)| after <= before)
            .count()
            .saturating_sub(usual + 1) as f32
    }

    fn has_finished(&self, stage: &Phrase) -> bool {
        self.failed.contains(stage) || self.last_stage() == Some(stage)
    }
}

impl Advice {
    /// A stage that this `share` of other devices took next.
    pub fn shared(position: &Position, action: Phrase, share: f32) -> Self {
        let mut features = [0.0; FEATURES];
        // It ranks below a demonstration of the device's own that fits.
        features[Feature::GoalDiffers as usize] = 0.4;
        features[Feature::Shared as usize] = share;
        features[Feature::Repeated as usize] = f32::from(position.has_finished(&action));
        Self { id: None, action, reaches: None, features }
    }

    pub fn doubt(&mut self, doubt: f32) {
        self.features[Feature::Unlikely as usize] = doubt.clamp(0.0, 2.0);
    }
}

impl Demonstration {
    /// A word of its goal that its actions repeat is a parameter, and another can take its place.
    /// Any other difference may make it another task altogether.
    fn distance(&self, goal: &Phrase) -> f32 {
        let is_acted_on =
            |word: &String| self.moves.iter().any(|own| own.action.objects().contains(word));
        let cost = |(own, theirs): (&[String], &[String])| {
            if !theirs.is_empty() && own.iter().any(is_acted_on) { 0.02 } else { 0.2 }
        };
        let differences: f32 = self.goal.differences(goal).map(cost).sum();
        0.75 * (differences.min(1.0) + 1.0 - self.goal.likeness(goal))
    }
}

impl Knowhow {
    /// The demonstrations, those with the likest goals first, and the newest first among equals.
    pub(super) fn sources(&self, position: &Position) -> Vec<Source> {
        let distance = |(at, own): (usize, &Demonstration)| Source {
            at,
            distance: own.distance(position.goal),
            swaps: Swaps::default(),
        };
        let mut sources: Vec<Source> =
            self.demonstrations.iter().enumerate().rev().map(distance).collect();
        sources.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        for source in sources.iter_mut().take(SOURCES) {
            let Demonstration { goal, moves, .. } = &self.demonstrations[source.at];
            source.swaps.align(goal, position.goal);
            // What this attempt chose at the same point stands for what the demonstration chose.
            for &(action, _, after) in
                position.done.iter().filter(|(_, before, after)| after > before)
            {
                let twin = moves.iter().find(|own| {
                    own.after == after && own.before < after && own.action.has_verb_of(action)
                });
                twin.inspect(|twin| source.swaps.align(&twin.action, action));
            }
        }
        sources
    }

    pub(super) fn stage_advice(&self, position: &Position, sources: &[Source]) -> Vec<Advice> {
        let mut offered = Vec::new();
        for Source { at, distance, swaps } in sources.iter().take(SOURCES) {
            let moves = &self.demonstrations[*at].moves;
            let mut last = None;
            for own in
                moves.iter().enumerate().filter(|(at, own)| own.closer == *at).map(|(_, own)| own)
            {
                let adapted = swaps.apply(&own.action);
                let unadapted = (adapted != own.action).then(|| (own.action.clone(), 1.0));
                for (action, unadapted) in [(adapted.clone(), 0.0)].into_iter().chain(unadapted) {
                    let mut features = [0.0; FEATURES];
                    features[Feature::GoalDiffers as usize] = *distance;
                    features[Feature::ProgressDiffers as usize] =
                        apart(own.before, position.progress);
                    features[Feature::LastDiffers as usize] = last
                        .as_ref()
                        .zip(position.last_stage())
                        .map_or(0.3, |(a, b)| 1.0 - Phrase::fit(a, b));
                    features[Feature::ViewDiffers as usize] =
                        1.0 - own.view.likeness(position.view);
                    features[Feature::Absent as usize] =
                        1.0 - position.view.share_of(action.objects());
                    features[Feature::Repeated as usize] =
                        f32::from(position.has_finished(&action));
                    features[Feature::Useful as usize] = 2.0 * self.utility(own.ids[0]) - 1.0;
                    features[Feature::Unadapted as usize] = unadapted;
                    features[Feature::Overdue as usize] = position.overdue(0);
                    offered.push(Advice {
                        id: Some(own.ids[0]),
                        action,
                        reaches: Some(own.after),
                        features,
                    });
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
        sources: &[Source],
        stage: Option<&Phrase>,
    ) -> Vec<Advice> {
        let shares_stage = |source: &&Source| {
            let moves = &self.demonstrations[source.at].moves;
            moves.iter().any(|own| Some(&moves[own.closer].action) == stage)
        };
        let helpers = sources.iter().skip(SOURCES).filter(shares_stage).take(HELPERS);
        let mut offered = Vec::new();
        for Source { at, distance, swaps } in sources.iter().take(SOURCES).chain(helpers) {
            let moves = &self.demonstrations[*at].moves;
            for (at, own) in moves.iter().enumerate() {
                let closer = &moves[own.closer].action;
                let is_adaptable =
                    swaps.apply(&own.action) != own.action || swaps.apply(closer) != *closer;
                for (swaps, unadapted) in [(swaps, 0.0), (&Swaps::default(), 1.0)]
                    .into_iter()
                    .take(1 + usize::from(is_adaptable))
                {
                    let stage_differs =
                        stage.map_or(0.0, |stage| 1.0 - swaps.apply(closer).fit(stage));
                    if stage_differs == 1.0 {
                        continue;
                    }
                    let (action, mut features) = (swaps.apply(&own.action), [0.0; FEATURES]);
                    let last = at.checked_sub(1).map(|at| swaps.apply(&moves[at].action));
                    // The stage stands for the goal and the progress. Without one, they count for more.
                    let weight = if stage.is_some() { 1.0 } else { 4.0 };
                    features[Feature::GoalDiffers as usize] = *distance * weight;
                    features[Feature::ProgressDiffers as usize] =
                        apart(own.before, position.progress) * weight / 2.0;
                    features[Feature::LastDiffers as usize] =
                        last.zip(position.done.last()).map_or(0.5, |(a, (b, ..))| 1.0 - a.fit(b));
                    features[Feature::StageDiffers as usize] = stage_differs;
                    features[Feature::ViewDiffers as usize] =
                        1.0 - own.view.likeness(position.view);
                    let in_sight = |view: &Bag, action: &Phrase| view.share_of(action.objects());
                    features[Feature::Absent as usize] = (in_sight(&own.view, &own.action)
                        - in_sight(position.view, &action))
                    .max(0.0);
                    features[Feature::Repeated as usize] = f32::from(
                        position.tried.contains(&&action) || position.followed.contains(&action),
                    );
                    features[Feature::Useful as usize] = 2.0 * self.utility(own.ids[1]) - 1.0;
                    features[Feature::Unadapted as usize] = unadapted;
                    features[Feature::Overdue as usize] = position.overdue(
                        moves[..at].iter().filter(|earlier| earlier.closer == own.closer).count(),
                    );
                    offered.push(Advice {
                        id: Some(own.ids[1]),
                        action,
                        reaches: (own.closer == at).then_some(own.after),
                        features,
                    });
                }
            }
        }
        offered
    }
}

/// Rises steeply at first: the same progress is a far better sign than nearly the same.
fn apart(a: f32, b: f32) -> f32 {
    (a - b).abs().sqrt()
}

/// The best unit for each piece of advice and its probability, best first. If `gated`, there is
/// none unless the best, with those that agree with it, is likely enough to be right.
pub(super) fn retrieve(
    selector: &Policy<FEATURES>,
    mut offered: Vec<Advice>,
    gated: bool,
) -> Vec<(Advice, f32)> {
    offered.sort_by(|a, b| selector.score(&b.features).total_cmp(&selector.score(&a.features)));
    let mut distinct: Vec<Advice> = Vec::new();
    for advice in offered {
        if distinct.len() < 16 && distinct.iter().all(|kept| kept.action != advice.action) {
            distinct.push(advice);
        }
    }
    let scores = distinct
        .iter()
        .map(|advice| &advice.features)
        .chain([&NOTHING])
        .map(|features| selector.score(features));
    let chances = softmax(scores.collect());
    let ranked: Vec<(Advice, f32)> = distinct.into_iter().zip(chances).collect();
    let support = |best: &Advice| {
        ranked.iter().filter(|(other, _)| agree(best, other)).map(|(_, chance)| chance).sum::<f32>()
    };
    if gated && ranked.first().is_none_or(|(best, _)| support(best) < GATE) {
        Vec::new()
    } else {
        ranked
    }
}

/// Whether two units advise the same, if perhaps of different objects.
pub(super) fn agree(a: &Advice, b: &Advice) -> bool {
    a.action == b.action
        || (a.reaches.is_some() && a.reaches == b.reaches && a.action.has_verb_of(&b.action))
}
