//! Counter-pressure, so that recommending and learning from the result does not close in on the user.
//!
//! These are no features of the policy, which would learn to turn them down.

use super::{Cause, CauseKind, Request};
use crate::catalog::{Catalog, ItemIndex};

/// What variety and exploration weigh at their highest setting.
const VARIETY: f32 = 2.0;
const EXPLORATION: f32 = 4.0;
/// What each impression counts after one more. About the last 200 matter.
const DECAY: f32 = 0.995;
/// How many impressions of one concept are as nothing. It softens the first few.
const SLACK: f32 = 10.0;
/// Impressions start to press at the first of these totals, and do so in full at the second.
const ONSET: [f32; 2] = [20.0, 60.0];

/// How much of each broad concept the user has been shown lately, and has ever chosen.
#[derive(Debug, Clone, Default)]
pub(crate) struct Exposure {
    shown: Vec<f32>,
    chosen: Vec<f32>,
}

impl Exposure {
    pub fn show(&mut self, catalog: &Catalog, item: ItemIndex) {
        self.shown.iter_mut().for_each(|count| *count *= DECAY);
        *cell(&mut self.shown, catalog, item) += 1.0;
    }

    pub fn choose(&mut self, catalog: &Catalog, item: ItemIndex) {
        *cell(&mut self.chosen, catalog, item) += 1.0;
    }
}

fn cell<'a>(counts: &'a mut Vec<f32>, catalog: &Catalog, item: ItemIndex) -> &'a mut f32 {
    counts.resize(catalog.vocabulary().conditions().len(), 0.0);
    &mut counts[catalog.tree.condition(item).0 as usize]
}

/// The pressure on one request.
pub(super) struct Pressure<'a> {
    exposure: &'a Exposure,
    variety: f32,
    exploration: f32,
    /// From 0 to 1: how far impressions count yet.
    onset: f32,
    /// What an item higher in the same list counts, as a share of an impression. In a first list,
    /// spreading costs hits and there is no loop to break yet, so only a high setting does it.
    crowding: f32,
    /// The impressions that are due to a concept, for each unit of its appeal.
    due: f32,
}

impl<'a> Pressure<'a> {
    pub fn new(exposure: &'a Exposure, request: &Request) -> Self {
        let shown: f32 = exposure.shown.iter().sum();
        let appeal: f32 = (0..exposure.shown.len()).map(|at| appeal(exposure, at)).sum();
        let onset = ((shown - ONSET[0]) / (ONSET[1] - ONSET[0])).clamp(0.0, 1.0);
        Self {
            exposure,
            variety: VARIETY * request.variety,
            exploration: EXPLORATION * request.exploration,
            onset,
            crowding: onset.max(2.0 * request.variety - 1.0),
            due: shown / appeal.max(f32::MIN_POSITIVE),
        }
    }

    /// What variety and exploration add to an item of this broad concept, with `above` others of it
    /// higher in the list. It never rises with `above`, so a concept keeps its own order.
    pub fn parts(&self, concept: usize, above: usize) -> [f32; 2] {
        let shown = self.exposure.shown.get(concept).copied().unwrap_or(0.0);
        let due = self.due * appeal(self.exposure, concept);
        let excess = (self.onset * shown + self.crowding * above as f32 + SLACK)
            / (self.onset * due + SLACK);
        let novelty = self.onset / (1.0 + shown + above as f32).sqrt();
        [-self.variety * libm::logf(excess), self.exploration * novelty]
    }

    pub fn causes(&self, concept: usize, above: usize) -> impl Iterator<Item = Cause> {
        let [variety, novelty] = self.parts(concept, above);
        let balance = match variety > 0.0 {
            true => "a taste of yours has had little room lately",
            false => "others like it have had much room already",
        };
        [(variety, balance), (novelty, "you have been shown few of its kind")]
            .into_iter()
            .filter(|&(contribution, _)| contribution != 0.0)
            .map(|(contribution, text)| Cause {
                kind: CauseKind::Variety,
                contribution,
                text: text.to_owned(),
            })
    }
}

/// The root keeps room for minor tastes, which the loop itself would starve of choices.
fn appeal(exposure: &Exposure, concept: usize) -> f32 {
    exposure.chosen.get(concept).map_or(0.0, |chosen| chosen.sqrt())
}
