//! Turning a user's choices into Condition-Transition-Reasoning units.

use nearlore_protocol::{Direction, ReasonKind, Reasoning, Topic, Transition, Unit};

use crate::Experience;
use crate::catalog::{Catalog, ItemIndex, Tree};
use crate::experience::Encounter;

/// A choice whose words or meaning are this close to a recent one's is "like a favourite".
const ALIKE: f32 = 0.3;
/// How many earlier choices count as recent.
const RECENT: usize = 8;

/// Each unit whose `steps` turned out well on the whole, in the order in which they first appear.
pub(crate) fn rewarding(steps: &[(Unit, f32)]) -> Vec<Unit> {
    let mut totals: Vec<(Unit, f32)> = Vec::new();
    for &(unit, outcome) in steps {
        match totals.iter_mut().find(|(known, _)| *known == unit) {
            Some((_, total)) => *total += outcome,
            None => totals.push((unit, outcome)),
        }
    }
    totals.into_iter().filter(|&(_, total)| total > 0.0).map(|(unit, _)| unit).collect()
}

/// The step to each recent item, newest first, and how well it turned out: about 1 for a
/// purchase, and -1 for a dislike.
pub(crate) fn steps(
    catalog: &Catalog,
    experience: &Experience,
) -> impl Iterator<Item = (Unit, f32)> {
    let liked: Vec<ItemIndex> = experience.liked().collect();
    let mut passed = 0;
    experience.recent().map(move |met| {
        passed += usize::from(met.standing.weight() > 0.0);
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
    let named_tag = shared_tag.filter(|_| kind == ReasonKind::SharedTag);
    let topic = named_tag.and_then(|tag| topic(catalog, item, tag));
    let transition = Transition { direction, destination: tree.destination(item) };
    Unit { condition, transition, reasoning: Reasoning { kind, topic } }
}

/// The tag as a public topic, unless naming it would narrow down the item within its concept.
fn topic(catalog: &Catalog, item: ItemIndex, tag: u32) -> Option<Topic> {
    let Catalog { tree, tags, .. } = catalog;
    let topic = catalog.vocabulary().topics().iter().position(|name| name == tags.label(tag))?;
    let holders = tree.members(tree.leaf(item)).iter().filter(|&&other| tags.has(other, tag));
    (holders.count() >= Tree::MIN_ITEMS).then_some(Topic(topic as u32))
}
