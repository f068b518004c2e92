//! Stage units as ids in a public vocabulary, so that they federate like any others.

use nearlore_core::TaskId;
use nearlore_protocol::{
    Condition, Destination, Direction, ReasonKind, Reasoning, Snapshot, Transition, Unit,
    Vocabulary, codec,
};
use nearlore_text::lowercase;

use super::TaskExperience;
use super::phrase::{MAX_WORDS, WordList, pieces};
use super::select::{Advice, Position};

/// The vocabulary of a kind of task whose stages end with these actions. Only those can be
/// shared. `None` if there are none, or more than about 2,800.
pub fn vocabulary(task: &TaskId, stages: &[impl AsRef<str>]) -> Option<Vocabulary> {
    // Coordinators hold these spellings, so they must not change.
    let spell = |stage| Vec::from_iter(pieces(stage).take(MAX_WORDS).map(lowercase)).join(" ");
    let stages: Vec<String> = stages.iter().map(|stage| spell(stage.as_ref())).collect();
    let conditions = ["the start".to_owned()].into_iter().chain(stages.iter().cloned()).collect();
    Vocabulary::new(codec::digest(["task", task.as_str()]), conditions, stages, Vec::new())
}

/// Which stages other devices took next. The default knows of none.
#[derive(Debug, Clone, Default)]
pub struct Shared(Vec<StageCount>);

#[derive(Debug, Clone)]
struct StageCount {
    /// Empty at the start.
    last: WordList,
    next: WordList,
    count: f32,
}

impl Shared {
    /// What a snapshot of this task says of the stages in `known`, its [`vocabulary`]. The
    /// coordinator may list others, but its words must not become advice.
    pub fn new(known: &Vocabulary, snapshot: &Snapshot) -> Self {
        let vocabulary = &snapshot.vocabulary;
        let (stages, counts) = (vocabulary.destinations(), &snapshot.transitions);
        // A lower cut would let through stages that nobody took.
        let clear = counts.iter().filter(|&(_, count)| count as f32 > 3.0 * counts.noise());
        let read = |(cell, count): (usize, u32)| {
            let last = vocabulary.conditions().get(cell / stages.len())?;
            let last = WordList::new(if cell < stages.len() { "" } else { last });
            known.destinations().contains(&stages[cell % stages.len()]).then(|| StageCount {
                last,
                next: WordList::new(&stages[cell % stages.len()]),
                count: count as f32,
            })
        };
        Self(clear.filter_map(read).collect())
    }

    /// Each stage that has followed the attempt's last one, spelled as among `actions` if it is there.
    pub(super) fn advice(&self, position: &Position, actions: &[WordList]) -> Vec<Advice> {
        let last = position.last_stage().cloned().unwrap_or_default();
        let following = || self.0.iter().filter(|own| own.last.spells(&last));
        let total: f32 = following().map(|own| own.count).sum();
        let advise = |StageCount { next, count, .. }: &StageCount| {
            let stage = actions.iter().find(|action| action.spells(next)).unwrap_or(next);
            Advice::shared(position, stage.clone(), count / total)
        };
        following().map(advise).collect()
    }
}

impl TaskExperience {
    /// The steps from stage to stage that `vocabulary` can name and that have not proved useless,
    /// newest first. They hold no goal, view or other action.
    pub fn public_units(&self, vocabulary: &Vocabulary) -> Vec<Unit> {
        let stages = Vec::from_iter(vocabulary.destinations().iter().map(|own| WordList::new(own)));
        let mut units = Vec::new();
        for demonstration in self.demonstrations.iter().rev() {
            let (goal, mut last) = (&demonstration.goal.0, Some(0));
            for own in demonstration.stages() {
                let place = stages.iter().position(|stage| stage.spells(&own.action));
                if let Some((from, to)) = last.zip(place)
                    && self.utility(own.stage_id) >= 0.5
                {
                    let is_asked = own.action.objects().iter().all(|word| goal.contains(word));
                    let kind = if is_asked { ReasonKind::AskedFor } else { ReasonKind::Habit };
                    let destination = Destination(to as u32);
                    units.push(Unit {
                        condition: Condition(from as u32),
                        transition: Transition { direction: Direction::Continue, destination },
                        reasoning: Reasoning { kind, topic: None },
                    });
                }
                last = place.map(|place| place + 1);
            }
        }
        units
    }
}
