//! Turning a user's choices into Condition-Transition-Reasoning units.

use nearlore_protocol::{Direction, ReasonKind, Reasoning, Transition, Unit};

use crate::Experience;
use crate::catalog::{Catalog, ItemIndex, Tree};
use crate::experience::Encounter;
use crate::rank::Places;

/// A choice whose words or meaning are this close to a recent one's is "like a favourite".
const ALIKE: f32 = 0.3;
/// How many earlier choices count as recent.
const RECENT: usize = 8;

/// The newest steps of a history, and why each was taken. A federation's concepts make them units.
#[derive(Debug, Clone)]
pub(crate) struct Steps {
    /// The items that the user took to, newest first.
    pub liked: Vec<ItemIndex>,
    steps: Vec<Step>,
}

#[derive(Debug, Clone, Copy)]
struct Step {
    item: ItemIndex,
    /// Where in `liked` the choices before it begin.
    before: usize,
    kind: ReasonKind,
    /// The tag that it shares with the choice before, if that may be named.
    tag: Option<u32>,
    /// About 1 for a purchase, and -1 for a dislike.
    outcome: f32,
}

impl Steps {
    pub fn of(catalog: &Catalog, experience: &Experience, count: usize) -> Self {
        let (liked, mut before): (Vec<ItemIndex>, _) = (experience.liked().collect(), 0);
        let step = |met: &Encounter| {
            before += usize::from(met.standing.weight() > 0.0);
            let (kind, tag) = reason(catalog, met, &liked[before..]);
            Step { item: met.item, before, kind, tag, outcome: met.standing.weight() }
        };
        let steps = experience.recent().take(count).map(step).collect();
        Self { liked, steps }
    }

    /// Each step's unit and outcome, newest first.
    pub fn units(&self, catalog: &Catalog, places: &Places) -> Vec<(Unit, f32)> {
        let areas = Vec::from_iter(self.liked.iter().map(|&item| places.condition(catalog, item)));
        let unit = |&Step { item, before, kind, tag, outcome }: &Step| {
            let (destination, before) = (places.destination(catalog, item), &areas[before..]);
            let condition = before.first().copied().unwrap_or(Tree::FRESH_START);
            let direction = match places.within(destination) {
                area if area == condition => Direction::Continue,
                area if before.contains(&area) => Direction::Return,
                _ => Direction::Explore,
            };
            let reasoning = Reasoning { kind, topic: tag.and_then(|tag| places.topic(tag)) };
            (
                Unit { condition, transition: Transition { direction, destination }, reasoning },
                outcome,
            )
        };
        self.steps.iter().map(unit).collect()
    }
}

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

/// Why the user went to `met` from what they liked `before` it, newest first.
fn reason(catalog: &Catalog, met: &Encounter, before: &[ItemIndex]) -> (ReasonKind, Option<u32>) {
    let (Catalog { tree, words, tags, vectors, .. }, item) = (catalog, met.item);
    let query = vectors.query(item);
    let alike = |&earlier: &ItemIndex| {
        words.similarity(item, earlier).max(vectors.dot(earlier, &query)) >= ALIKE
    };
    let shared_tags =
        tags.themes_of(item).filter(|&tag| before.first().is_some_and(|&last| tags.has(last, tag)));
    if met.standing.wished {
        (ReasonKind::AskedFor, None)
    } else if met.standing.consumed > 1
        || before.iter().filter(|&&earlier| tree.leaf(earlier) == tree.leaf(item)).count() > 1
    {
        (ReasonKind::Habit, None)
    } else if let Some(tag) = shared_tags.min_by_key(|&tag| tags.frequency(tag)) {
        // Naming it must not narrow down the item within its concept.
        let holders = tree.members(tree.leaf(item)).iter().filter(|&&other| tags.has(other, tag));
        (ReasonKind::SharedTag, (holders.count() >= Tree::MIN_ITEMS).then_some(tag))
    } else if before.iter().take(RECENT).any(alike) {
        (ReasonKind::LikeFavourite, None)
    } else {
        (ReasonKind::ChangeOfScene, None)
    }
}
