//! What failed attempts teach: to try something else, starting from where they ended.

use foldhash::HashMap;
use nearlore_core::EventId;
use nearlore_core::task::Episode;

use super::demonstration::Demonstration;
use super::phrase::{Substitutions, WordList, WordSet};
use super::select::Position;

/// The acts of one failed episode that are to be avoided.
#[derive(Debug, Clone)]
pub(super) struct Failure {
    pub event: EventId,
    pub goal: WordList,
    pub acts: Vec<FailedAct>,
}

#[derive(Debug, Clone)]
pub(super) struct FailedAct {
    pub action: WordList,
    progress: f32,
    view: WordSet,
    previous: Option<WordList>,
}

impl Failure {
    /// Blames the episode's last stage. If `earlier` failures had tried all of that stage's acts,
    /// its alternatives are spent, so the stage before it is blamed too, as in backtracking.
    pub fn of(event: &EventId, episode: &Episode, earlier: &[Self]) -> Self {
        let (goal, acts) = (WordList::new(&episode.goal), &episode.acts);
        let known: Vec<(f32, WordList)> = earlier
            .iter()
            .flat_map(|failure| failure.towards(&goal))
            .map(|(act, action)| (act.progress, action))
            .collect();
        let action = |at: usize| WordList::new(&acts[at].action);
        let mut start = acts.len();
        for stage in acts.split_inclusive(|act| act.after > act.before).rev() {
            start -= stage.len();
            if stage.iter().any(|act| !known.contains(&(act.before, WordList::new(&act.action)))) {
                break;
            }
        }
        let blame = |at: usize| FailedAct {
            action: action(at),
            progress: acts[at].before,
            view: WordSet::new(&acts[at].view),
            previous: at.checked_sub(1).map(action),
        };
        Self { event: event.clone(), acts: (start..acts.len()).map(blame).collect(), goal }
    }

    /// Clears the acts that a later success has shown to be right.
    pub fn clear(&mut self, success: &Demonstration) {
        let Some(swaps) = self.substitutions(&success.goal) else { return };
        self.acts.retain(|act| {
            let action = swaps.apply(&act.action);
            !success.moves.iter().any(|own| own.before == act.progress && own.action == action)
        });
    }

    /// Its acts, each with what its action would be for `goal`. Another kind of goal has none.
    fn towards(&self, goal: &WordList) -> impl Iterator<Item = (&FailedAct, WordList)> + use<'_> {
        let swaps = self.substitutions(goal);
        self.acts.iter().map_while(move |act| Some((act, swaps.as_ref()?.apply(&act.action))))
    }

    /// `None` unless a few words in the place of others make its goal into `goal`.
    fn substitutions(&self, goal: &WordList) -> Option<Substitutions> {
        let mut swaps = Substitutions::default();
        swaps.align(&self.goal, goal);
        (swaps.apply(&self.goal) == *goal).then_some(swaps)
    }
}

/// How many failures took each action at this progress. One counts in full if it had the same view
/// and the same action before, and down to a third if not, so that another order is tried too.
pub(super) fn count_failures(failures: &[Failure], position: &Position) -> HashMap<WordList, f32> {
    let mut counts = HashMap::default();
    for failure in failures {
        let Some(swaps) = failure.substitutions(position.goal) else { continue };
        let mut weights: HashMap<WordList, f32> = HashMap::default();
        for act in failure.acts.iter().filter(|act| act.progress == position.progress) {
            let previous = act.previous.as_ref().map(|previous| swaps.apply(previous));
            let follows = f32::from(previous.as_ref() == position.done.last().map(|last| last.0));
            let weight = weights.entry(swaps.apply(&act.action)).or_default();
            *weight = weight.max((1.0 + follows + act.view.likeness(position.view)) / 3.0);
        }
        weights.into_iter().for_each(|(action, own)| *counts.entry(action).or_default() += own);
    }
    counts
}
