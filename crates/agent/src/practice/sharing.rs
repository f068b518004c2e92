//! Stage units as ids in a public vocabulary, so that they federate like any others.

use std::collections::BTreeMap;

use nearlore_core::TaskId;
use nearlore_protocol::{
    Condition, Destination, Direction, ReasonKind, Reasoning, Snapshot, Transition, Unit,
    Vocabulary, codec,
};

use super::Knowhow;
use super::phrase::Phrase;

/// The vocabulary of a kind of task whose stages end with these actions. Only those can be
/// shared. `None` if there are none, or more than about 2,800.
pub fn vocabulary(task: &TaskId, stages: &[impl AsRef<str>]) -> Option<Vocabulary> {
    let stages: Vec<String> =
        stages.iter().map(|stage| Phrase::new(stage.as_ref()).text()).collect();
    let conditions = ["the start".to_owned()].into_iter().chain(stages.iter().cloned()).collect();
    Vocabulary::new(codec::digest(["task", task.as_str()]), conditions, stages, Vec::new())
}

/// Which stages other devices took next. The default knows of none.
#[derive(Debug, Clone, Default)]
pub struct Shared(BTreeMap<Option<String>, Vec<(String, u32)>>);

impl Shared {
    /// What a snapshot says, if it is over this [`vocabulary`].
    pub fn new(vocabulary: &Vocabulary, snapshot: &Snapshot) -> Self {
        let (stages, counts, mut shared) =
            (vocabulary.destinations(), &snapshot.transitions, Self::default());
        if !snapshot.fits(vocabulary) {
            return shared;
        }
        // A lower cut would let through stages that nobody took.
        let is_clear = |&(_, count): &(usize, u32)| count as f32 > 3.0 * counts.noise();
        for (cell, count) in counts.iter().filter(is_clear) {
            let Some(condition) = vocabulary.conditions().get(cell / stages.len()) else { break };
            let last = (cell >= stages.len()).then(|| condition.clone());
            shared.0.entry(last).or_default().push((stages[cell % stages.len()].clone(), count));
        }
        shared
    }

    /// Each stage that has followed `last`, and its share.
    pub(super) fn after(&self, last: Option<&Phrase>) -> impl Iterator<Item = (Phrase, f32)> {
        let next = self.0.get(&last.map(Phrase::text)).map_or(&[][..], Vec::as_slice);
        let total: f32 = next.iter().map(|&(_, count)| count as f32).sum();
        next.iter().map(move |(stage, count)| (Phrase::new(stage), *count as f32 / total))
    }
}

impl Knowhow {
    /// The steps from stage to stage that `vocabulary` can name and that have not proved useless,
    /// newest first. They hold no goal, view or other action.
    pub fn public_units(&self, vocabulary: &Vocabulary) -> Vec<Unit> {
        let mut units = Vec::new();
        for demonstration in self.demonstrations.iter().rev() {
            let mut last = Some(0);
            for (_, own) in
                demonstration.moves.iter().enumerate().filter(|(at, own)| own.closer == *at)
            {
                let place =
                    vocabulary.destinations().iter().position(|stage| *stage == own.action.text());
                if let Some((from, to)) =
                    last.zip(place).filter(|_| self.utility(own.ids[0]) >= 0.5)
                {
                    let is_asked =
                        own.action.objects().iter().all(|word| demonstration.goal.0.contains(word));
                    units.push(Unit {
                        condition: Condition(from as u32),
                        transition: Transition {
                            direction: Direction::Continue,
                            destination: Destination(to as u32),
                        },
                        reasoning: Reasoning {
                            kind: if is_asked { ReasonKind::AskedFor } else { ReasonKind::Habit },
                            topic: None,
                        },
                    });
                }
                last = place.map(|place| place + 1);
            }
        }
        units
    }
}
