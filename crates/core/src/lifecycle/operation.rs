use super::Memory;
use crate::{Belief, BeliefId, Ending, Event, Subject};

/// How many ended beliefs the history keeps.
const MAX_PAST: usize = 200;

/// A change to the beliefs. The sixth operation, resynthesise, changes the
/// [profile](crate::profile) instead.
#[derive(Debug, Clone)]
pub(super) enum Operation {
    /// Forms a belief.
    Extract(Belief),
    /// Moves a belief this share of the way to certainty, citing the event at hand.
    Reinforce { belief: BeliefId, share: f32 },
    /// Moves a belief this far towards zero.
    Weaken { belief: BeliefId, by: f32 },
    /// Replaces two beliefs with one about a subject that covers both.
    Consolidate { beliefs: [BeliefId; 2], into: Subject },
    /// Moves a belief to the history.
    Forget { belief: BeliefId, ending: Ending },
}

/// How often each of the six operations ran.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Operations {
    /// Beliefs formed.
    pub extracted: usize,
    /// Beliefs strengthened by new evidence.
    pub reinforced: usize,
    /// Beliefs weakened by contrary evidence, or by the lack of any.
    pub weakened: usize,
    /// Pairs of beliefs merged.
    pub consolidated: usize,
    /// Beliefs moved to the history.
    pub forgotten: usize,
    /// Profiles written anew.
    pub resynthesised: usize,
}

impl Operations {
    pub(super) fn count(&mut self, operation: &Operation) {
        *match operation {
            Operation::Extract(_) => &mut self.extracted,
            Operation::Reinforce { .. } => &mut self.reinforced,
            Operation::Weaken { .. } => &mut self.weakened,
            Operation::Consolidate { .. } => &mut self.consolidated,
            Operation::Forget { .. } => &mut self.forgotten,
        } += 1;
    }
}

impl Operation {
    /// Changes `memory` because of `event`. An operation on a belief that is gone does nothing.
    pub fn apply(self, memory: &mut Memory, event: &Event) -> Option<()> {
        let find = |id| memory.beliefs.iter().position(|belief| belief.id == id);
        match self {
            Self::Extract(belief) => memory.beliefs.push(belief),
            Self::Reinforce { belief, share } => {
                let at = find(belief)?;
                let belief = &mut memory.beliefs[at];
                belief.strength +=
                    share.clamp(0.0, 1.0) * (belief.strength.signum() - belief.strength);
                belief.cite(&event.id);
            }
            Self::Weaken { belief, by } => {
                let at = find(belief)?;
                let belief = &mut memory.beliefs[at];
                belief.strength = (belief.strength.abs() - by).max(0.01).copysign(belief.strength);
            }
            Self::Consolidate { beliefs, into } => {
                let mut pair =
                    [find(beliefs[0])?, find(beliefs[1])?].map(|at| memory.beliefs[at].clone());
                pair.sort_by_key(|belief| belief.since);
                let [older, newer] = &pair;
                let strength =
                    older.strength.abs().max(newer.strength.abs()).copysign(older.strength);
                let mut merged =
                    Belief::new(into, strength, older.evidence[0].clone(), older.since);
                older.evidence.iter().chain(&newer.evidence).for_each(|cited| merged.cite(cited));
                memory.beliefs.retain(|belief| !beliefs.contains(&belief.id));
                for belief in pair {
                    if belief.subject == merged.subject {
                        merged.id = belief.id;
                    } else {
                        retire(memory, belief, Ending::Merged, event);
                    }
                }
                memory.beliefs.push(merged);
            }
            Self::Forget { belief, ending } => {
                let at = find(belief)?;
                let belief = memory.beliefs.remove(at);
                retire(memory, belief, ending, event);
            }
        }
        Some(())
    }
}

fn retire(memory: &mut Memory, belief: Belief, ending: Ending, event: &Event) {
    memory.past.push(Belief { ended: Some((event.at, ending)), ..belief });
    memory.past.drain(..memory.past.len().saturating_sub(MAX_PAST));
}
