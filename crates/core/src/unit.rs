//! Turning a user's choices into Condition-Transition-Reasoning units.

use nearlore_protocol::{Direction, ReasonKind, Reasoning, Topic, Transition, Unit};

use crate::Experience;
use crate::catalog::{Catalog, ItemIndex, Tree};
use crate::experience::Encounter;

/// A choice whose words or meaning are this close to a recent one's is "like a favourite".
const ALIKE: f32 = 0.3;
/// How many earlier choices count as recent.
const RECENT: usize = 8;

/// A unit as one device has lived it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct LearnedUnit {
    /// The situation, the step and its reason.
    pub unit: Unit,
    /// How many times it happened.
    pub support: u32,
    /// How well it turned out on average: about 1 for a purchase, -1 for a dislike.
    pub utility: f32,
}

/// The units in the user's recent choices, the most recently lived first.
pub fn learn_units(catalog: &Catalog, experience: &Experience) -> Vec<LearnedUnit> {
    let mut learned: Vec<LearnedUnit> = Vec::new();
    for (unit, outcome) in steps(catalog, experience) {
        match learned.iter_mut().find(|known| known.unit == unit) {
            Some(known) => {
                known.support += 1;
                known.utility += (outcome - known.utility) / known.support as f32;
            }
            None => learned.push(LearnedUnit { unit, support: 1, utility: outcome }),
        }
    }
    learned
}

/// The step to each recent item, newest first, and how well it turned out.
pub(crate) fn steps(
    catalog: &Catalog,
    experience: &Experience,
) -> impl Iterator<Item = (Unit, f32)> {
    let is_liked = |met: &&Encounter| met.standing.weight() > 0.0;
    let liked: Vec<ItemIndex> = experience.recent().filter(is_liked).map(|met| met.item).collect();
    let mut passed = 0;
    experience.recent().map(move |met| {
        passed += usize::from(is_liked(&met));
        (step(catalog, met, &liked[passed..]), met.standing.weight())
    })
}

/// The step to `met` from what was liked `before` it, newest first.
fn step(catalog: &Catalog, met: &Encounter, before: &[ItemIndex]) -> Unit {
    let Catalog { tree, words, tags, vectors, .. } = catalog;
    let (item, area) = (met.item, tree.condition(met.item));
    let condition = before.first().map_or(Tree::FRESH_START, |&last| tree.condition(last));
    let direction = if area == condition {
        Direction::Continue
    } else if before.iter().any(|&earlier| tree.condition(earlier) == area) {
        Direction::Return
    } else {
        Direction::Explore
    };

    let query = vectors.query(item);
    let alike = |&earlier: &ItemIndex| {
        words.similarity(item, earlier).max(vectors.dot(earlier, &query)) >= ALIKE
    };
    let shared_tags =
        tags.themes_of(item).filter(|&tag| before.first().is_some_and(|&last| tags.has(last, tag)));
    let shared_tag = shared_tags.min_by_key(|&tag| tags.frequency(tag));
    let kind = if met.standing.wished {
        ReasonKind::AskedFor
    } else if met.standing.consumed > 1
        || before.iter().filter(|&&earlier| tree.leaf(earlier) == tree.leaf(item)).count() > 1
    {
        ReasonKind::Habit
    } else if shared_tag.is_some() {
        ReasonKind::SharedTag
    } else if before.iter().take(RECENT).any(alike) {
        ReasonKind::LikeFavourite
    } else {
        ReasonKind::ChangeOfScene
    };
    let topic = shared_tag
        .filter(|_| kind == ReasonKind::SharedTag)
        .and_then(|tag| topic(catalog, item, tag));
    Unit {
        condition,
        transition: Transition { direction, destination: tree.destination(item) },
        reasoning: Reasoning { kind, topic },
    }
}

/// The tag as a public topic, unless naming it would narrow down the item within its concept.
fn topic(catalog: &Catalog, item: ItemIndex, tag: u32) -> Option<Topic> {
    let topic =
        catalog.vocabulary().topics().iter().position(|name| name == catalog.tags.label(tag))?;
    let holders = catalog
        .tree
        .members(catalog.tree.leaf(item))
        .iter()
        .filter(|&&other| catalog.tags.has(other, tag));
    (holders.count() >= Tree::MIN_ITEMS).then_some(Topic(topic as u32))
}
