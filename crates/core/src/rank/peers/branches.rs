//! Choosing among the branches of the shared hierarchy, with the user's two memories.
//!
//! The semantic memory, their beliefs, favours branches whose distinctive reasons are about what
//! they like. The decision memory, their own units, favours the ways that they tend to go and the
//! branches that are taken for the reasons that they go by.

use nearlore_protocol::{Branch, Destination, Direction, Reason, Reasoning};

use super::bounded_log;
use super::places::Places;
use crate::Experience;
use crate::catalog::{Catalog, Facet, ItemIndex, Tree};
use crate::rank::{Feature, Features};
use crate::unit::Steps;

/// How many of the user's newest steps make up the decision memory.
const STEPS: usize = 12;
/// How many of the user's own steps the shared counts are worth.
const SHARED_WEIGHT: f32 = 4.0;
/// What a step adds to another direction's branch that is taken for the same reason.
const SAME_REASON: f32 = 0.5;

/// A value for each direction.
type Ways = [f32; Direction::ALL.len()];

#[derive(Debug)]
pub(super) struct Hierarchy {
    pub branches: Vec<Branch>,
    /// The share of the catalogue that each condition holds.
    sizes: Vec<f32>,
}

/// How one user leans among the branches of the condition that they are in.
pub(super) struct Leaning<'a> {
    branches: &'a [Branch],
    places: &'a Places,
    /// The direction in which each condition's items lie.
    directions: Vec<Direction>,
    /// The log of how much likelier than chance each direction is, by the counts and the semantic
    /// memory; and how much likelier again by the decision memory.
    shared: Ways,
    own: Ways,
    /// The tags that are distinctive reasons for a direction, and what each is worth to this user.
    topics: Vec<(Direction, Reasoning, u32, f32)>,
}

impl Hierarchy {
    pub fn new(places: &Places, branches: &[Branch]) -> Self {
        let mut sizes = vec![0.0; places.vocabulary.conditions().len()];
        for (destination, share) in (0..).map(Destination).zip(places.shares()) {
            sizes[places.within(destination).0 as usize] += share;
        }
        Self { branches: branches.to_vec(), sizes }
    }

    /// `None` if the user has chosen nothing yet, or nothing is known of their condition.
    pub fn leaning<'a>(
        &'a self,
        catalog: &Catalog,
        places: &'a Places,
        experience: &Experience,
        liking: impl Fn(Facet) -> f32,
    ) -> Option<Leaning<'a>> {
        let mut areas = experience.liked().map(|item| places.condition(catalog, item));
        let condition = areas.next()?;
        let mut conditions = self.branches.chunk_by(|a, b| a.condition == b.condition);
        let branches = conditions.find(|branches| branches[0].condition == condition)?;
        let reasons = || {
            branches
                .iter()
                .flat_map(|branch| branch.reasons.iter().map(|reason| (branch.direction, reason)))
        };
        // A reason too rare to be published may have as many as the rarest one that is.
        let unseen = reasons().map(|(_, reason)| reason.count.max(1)).min()? as f32;

        let mut directions = vec![Direction::Explore; self.sizes.len()];
        areas.for_each(|area| directions[area.0 as usize] = Direction::Return);
        directions[condition.0 as usize] = Direction::Continue;
        let mut chance = Ways::default();
        directions.iter().zip(&self.sizes).for_each(|(&way, size)| chance[way as usize] += size);

        let tag = |reason: &Reason| {
            places.tags[reason.reasoning.topic.filter(|_| reason.distinctive)?.0 as usize]
        };
        let fit = |reason| 1.0 + tag(reason).map_or(0.0, |tag| liking(Facet::Tag(tag)));
        let mut peers = chance.map(|chance| 2.0 * unseen * chance);
        reasons()
            .for_each(|(way, reason)| peers[way as usize] += reason.count as f32 * fit(reason));
        let peers = shares(peers, chance);

        let mut both = peers.map(|share| SHARED_WEIGHT * share);
        let steps = Steps::of(catalog, experience, STEPS).units(catalog, places);
        for (unit, _) in steps.into_iter().filter(|step| step.1 > 0.0) {
            both[unit.transition.direction as usize] +=
                f32::from(unit.condition != Tree::FRESH_START);
            let same = |(_, reason): &(_, &Reason)| {
                reason.distinctive && reason.reasoning == unit.reasoning
            };
            reasons().filter(same).for_each(|(way, _)| both[way as usize] += SAME_REASON);
        }
        let both = shares(both, chance);

        let topics = branches.iter().flat_map(|branch| {
            branch.reasons.iter().filter_map(|reason| {
                let worth = fit(reason) * reason.count as f32 / branch.support().max(1.0);
                Some((branch.direction, reason.reasoning, tag(reason)?, worth))
            })
        });
        let gain = |after: Ways, before: Ways| {
            std::array::from_fn(|way| bounded_log((after[way] + 1e-6) / (before[way] + 1e-6)))
        };
        let (shared, own) = (gain(peers, chance), gain(both, peers));
        Some(Leaning { branches, places, directions, shared, own, topics: topics.collect() })
    }
}

impl Leaning<'_> {
    pub fn describe(&self, catalog: &Catalog, item: ItemIndex, features: &mut Features) {
        let way = self.direction(catalog, item) as usize;
        features[Feature::Branch as usize] = self.shared[way];
        features[Feature::OwnBranch as usize] = self.own[way];
        features[Feature::Topic as usize] =
            self.topic(catalog, item).map_or(0.0, |(_, worth)| worth);
    }

    pub fn causes(
        &self,
        catalog: &Catalog,
        item: ItemIndex,
        part: impl Fn(Feature) -> f32,
    ) -> Vec<(f32, String)> {
        let (vocabulary, direction) = (&self.places.vocabulary, self.direction(catalog, item));
        let from = &vocabulary.conditions()[self.branches[0].condition.0 as usize];
        let (go, shared, own) =
            (direction.present(), part(Feature::Branch), part(Feature::OwnBranch));
        let how = if shared > 0.0 { "often" } else { "less often" };
        let tend = if own > 0.0 { "more" } else { "less" };
        let mut causes = vec![
            (shared, format!("after “{from}”, people {how} {go}")),
            (own, format!("you {go} {tend} than others do after “{from}”")),
        ];
        causes.extend(self.topic(catalog, item).map(|(reasoning, _)| {
            let when = vocabulary.because(reasoning);
            (part(Feature::Topic), format!("after “{from}”, people {go} above all when {when}"))
        }));
        causes
    }

    fn direction(&self, catalog: &Catalog, item: ItemIndex) -> Direction {
        self.directions[self.places.condition(catalog, item).0 as usize]
    }

    /// The best of the distinctive reasons of the item's branch that holds for it.
    fn topic(&self, catalog: &Catalog, item: ItemIndex) -> Option<(Reasoning, f32)> {
        let direction = self.direction(catalog, item);
        let holding = self
            .topics
            .iter()
            .filter(|&&(way, _, tag, _)| way == direction && catalog.tags.has(item, tag));
        holding
            .map(|&(_, reasoning, _, worth)| (reasoning, worth))
            .max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// The weights as shares of the directions that are open to this user.
fn shares(weights: Ways, chance: Ways) -> Ways {
    let open: Ways = std::array::from_fn(|way| if chance[way] > 0.0 { weights[way] } else { 0.0 });
    let total = open.iter().sum::<f32>().max(1e-6);
    open.map(|weight| weight / total)
}
