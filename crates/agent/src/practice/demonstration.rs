//! An episode as the moves that can be advised again.

use nearlore_core::EventId;
use nearlore_core::task::{Act, Episode, UnitId};
use nearlore_protocol::codec;

use super::phrase::{WordList, WordSet};

/// A successful episode, less its detours.
#[derive(Debug, Clone)]
pub(super) struct Demonstration {
    pub event: EventId,
    pub goal: WordList,
    pub moves: Vec<Move>,
}

#[derive(Debug, Clone)]
pub(super) struct Move {
    pub stage_id: UnitId,
    pub action_id: UnitId,
    pub view: WordSet,
    pub action: WordList,
    pub before: f32,
    pub after: f32,
    /// The place of the move that ends its stage.
    pub stage_end: usize,
}

impl Demonstration {
    /// In the agent's `own` episode, an act that changed nothing to be seen was only a guess.
    pub fn of(event: &EventId, episode: &Episode, own: bool) -> Self {
        let mut moves: Vec<Move> = Vec::new();
        for (at, act @ &Act { before, after, .. }) in episode.acts.iter().enumerate() {
            let is_idle = |next: &Act| next.view == act.view && after == before;
            if own && episode.acts.get(at + 1).is_some_and(is_idle) {
                continue;
            }
            let (view, action) = (WordSet::new(&act.view), WordList::new(&act.action));
            // Coming back to an earlier sight with no progress, after seeing others, was a detour.
            let is_same = |earlier: &Move| earlier.view == view && earlier.before == before;
            let start = moves.iter().position(is_same);
            if let Some(start) = start.filter(|&start| !moves[start..].iter().all(is_same)) {
                moves.truncate(start);
            }
            let [stage_id, action_id] = ["stage", "action"].map(|level| unit_id(event, at, level));
            moves.push(Move { stage_id, action_id, view, action, before, after, stage_end: 0 });
        }
        // An environment that reports no progress has one stage.
        let last_rise = moves.iter().rposition(|own| own.after > own.before);
        let mut stage_end = last_rise.unwrap_or(moves.len().saturating_sub(1));
        moves.truncate(stage_end + 1);
        for (at, own) in moves.iter_mut().enumerate().rev() {
            stage_end = if own.after > own.before { at } else { stage_end };
            own.stage_end = stage_end;
        }
        Self { event: event.clone(), goal: WordList::new(&episode.goal), moves }
    }

    /// The last move of each stage.
    pub fn stages(&self) -> impl Iterator<Item = &Move> {
        self.moves.iter().enumerate().filter(|(at, own)| own.stage_end == *at).map(|(_, own)| own)
    }

    /// A word of its goal that its actions repeat is a parameter, and another can take its place.
    /// Any other difference may make it another task altogether.
    pub fn distance(&self, goal: &WordList) -> f32 {
        let is_acted_on = |word| self.moves.iter().any(|own| own.action.objects().contains(word));
        let costs = self.goal.differences(goal).map(|(own, theirs)| {
            if !theirs.is_empty() && own.iter().any(is_acted_on) { 0.02 } else { 0.2 }
        });
        0.75 * (costs.sum::<f32>().min(1.0) + 1.0 - self.goal.likeness(goal))
    }
}

pub(super) fn unit_id(event: &EventId, at: usize, level: &str) -> UnitId {
    UnitId(codec::digest([event.as_str(), &at.to_string(), level]))
}
