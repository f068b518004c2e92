//! Which unit, if any, is worth retrieving.

use nearlore_core::policy::{Pace, Policy, softmax};
use nearlore_core::task::UnitId;

use super::phrase::{WordList, WordSet};

/// The gate opens for advice that is at least this probable to be right.
const GATE: f32 = 0.4;
const PACE: Pace = Pace { rate: 0.01, pull: 0.001, bound: 1.1 };

/// A unit's features. Most are distances, so that a perfect match scores 0.
#[derive(Clone, Copy)]
pub(super) enum Feature {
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
pub(super) const STAGE_PRIOR: [f32; FEATURES] =
    [-5.0, -10.0, -6.0, -2.0, -1.0, -0.5, -0.3, -6.0, 2.5, -3.0, 2.0, -0.7, -1.0];
pub(super) const ACTION_PRIOR: [f32; FEATURES] =
    [-4.0, -1.5, -2.0, -1.0, -7.0, -4.0, -2.0, -5.0, 2.5, -0.5, 1.0, -0.7, -1.0];

/// Where an attempt stands.
pub(super) struct Position<'a> {
    pub goal: &'a WordList,
    pub view: &'a WordSet,
    pub progress: f32,
    /// Each action so far, and the progress before and after it.
    pub done: &'a [(&'a WordList, f32, f32)],
    /// The actions that were taken in this very view.
    pub tried: &'a [&'a WordList],
    /// The stages that were given up.
    pub failed: &'a [WordList],
    /// The advice that has been followed since the last progress.
    pub followed: &'a [WordList],
}

/// A unit as it applies here.
#[derive(Debug, Clone)]
pub(super) struct Advice {
    /// `None` for shared knowledge.
    pub id: Option<UnitId>,
    pub action: WordList,
    /// The progress that it brought, if it ended a stage.
    pub reaches: Option<f32>,
    pub features: [f32; FEATURES],
}

impl Position<'_> {
    /// The last action of each stage so far, and the progress that it brought.
    pub fn stages(&self) -> impl Iterator<Item = (&WordList, f32)> {
        let rises = self.done.iter().filter(|(_, before, after)| after > before);
        rises.map(|&(action, _, after)| (action, after))
    }

    pub fn last_stage(&self) -> Option<&WordList> {
        self.stages().last().map(|(action, _)| action)
    }

    /// How many more acts there have been since the last progress than `usual`, beyond a short detour.
    pub fn overdue(&self, usual: usize) -> f32 {
        let since = self.done.iter().rev().take_while(|(_, before, after)| after <= before);
        since.count().saturating_sub(usual + 1) as f32
    }

    pub fn has_finished(&self, stage: &WordList) -> bool {
        self.failed.contains(stage) || self.last_stage() == Some(stage)
    }
}

impl Advice {
    /// A stage that this `share` of other devices took next.
    pub fn shared(position: &Position, action: WordList, share: f32) -> Self {
        let features = features(&[
            // It ranks below a demonstration of the device's own that fits.
            (Feature::GoalDiffers, 0.4),
            (Feature::Shared, share),
            (Feature::Repeated, f32::from(position.has_finished(&action))),
        ]);
        Self { id: None, action, reaches: None, features }
    }
}

/// These values, and zero for every other feature.
pub(super) fn features(values: &[(Feature, f32)]) -> [f32; FEATURES] {
    let mut features = [0.0; FEATURES];
    values.iter().for_each(|&(feature, value)| features[feature as usize] = value);
    features
}

fn nothing() -> [f32; FEATURES] {
    features(&[(Feature::Nothing, 1.0)])
}

/// The best unit for each piece of advice, best first. If `gated`, there is none unless
/// the best, with those that agree with it, is likely enough to be right.
pub(super) fn retrieve(
    selector: &Policy<FEATURES>,
    mut offered: Vec<Advice>,
    gated: bool,
) -> Vec<Advice> {
    offered.sort_by(|a, b| selector.score(&b.features).total_cmp(&selector.score(&a.features)));
    let mut distinct: Vec<Advice> = Vec::new();
    for advice in offered {
        if distinct.len() < 16 && distinct.iter().all(|kept| kept.action != advice.action) {
            distinct.push(advice);
        }
    }
    let options = distinct.iter().map(|advice| advice.features).chain([nothing()]);
    let chances = softmax(options.map(|features| selector.score(&features)));
    let agreeing = distinct.iter().zip(chances).filter(|(other, _)| agree(&distinct[0], other));
    let support: f32 = agreeing.map(|(_, chance)| chance).sum();
    if gated && support < GATE { Vec::new() } else { distinct }
}

/// Teaches a selector the best of the advice that was right, or else to retrieve nothing.
pub(super) fn teach(
    selector: &mut Policy<FEATURES>,
    offered: &[Advice],
    is_right: impl Fn(&Advice) -> bool,
) {
    let (right, wrong): (Vec<&Advice>, Vec<_>) = offered.iter().partition(|own| is_right(own));
    let right = right.iter().map(|advice| advice.features);
    let best = right.max_by(|a, b| selector.score(a).total_cmp(&selector.score(b)));
    let others = wrong.iter().map(|advice| advice.features).chain(best.map(|_| nothing()));
    selector.learn(&best.unwrap_or_else(nothing), &Vec::from_iter(others), 1.0, PACE);
}

/// Whether two units advise the same, if perhaps of different objects.
pub(super) fn agree(a: &Advice, b: &Advice) -> bool {
    a.action == b.action
        || (a.reaches.is_some() && a.reaches == b.reaches && a.action.has_verb_of(&b.action))
}
