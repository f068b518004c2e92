//! Learning from a conversation, on the device.

use super::{Aim, Answer, Dialogue, Move, Opening, Turn};
use crate::policy::Pace;
use crate::rank::{Feature, Features, Ranker, RankingPolicy, Request};

/// How much of a conversation's outcome its last move earns, and what each earlier one keeps of that.
const OUTCOME: f32 = 0.3;
const DISCOUNT: f32 = 0.8;

/// One turn as the policy saw it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Step {
    /// The move that was made.
    pub chosen: Features,
    /// Those that were not.
    pub others: Vec<Features>,
    /// How it went.
    pub turn: Turn,
}

impl Step {
    /// `turn`, among the `openings` that there were. A replay lacks the request that the turn was
    /// made under, so its move may be missing; the first of its kind then stands for it.
    pub fn new(mut openings: Vec<Opening>, turn: Turn) -> Option<Self> {
        let find = |same: fn(&Move, &Move) -> bool| {
            openings.iter().position(|opening| same(&opening.made, turn.made()))
        };
        let at = find(|a, b| a == b).or_else(|| find(|a, b| a.name() == b.name()))?;
        let chosen = openings.remove(at).features;
        let others = openings.into_iter().map(|opening| opening.features).collect();
        Some(Self { chosen, others, turn })
    }
}

/// Learns from one whole conversation: each move earns a share of the outcome, and what its own
/// answer says of it.
pub fn adapt(policy: &mut RankingPolicy, steps: &[Step]) {
    let found = steps.last().is_some_and(|step| step.turn.accepted().is_some());
    let mut outcome = if found { OUTCOME } else { -OUTCOME };
    for Step { chosen, others, turn } in steps.iter().rev() {
        let own = match (turn.made(), turn.answer()) {
            (_, Answer::Leave) => -2.0,
            (Move::Recommend(_), _) => {
                f32::from(turn.accepted().is_some()) - chosen[Feature::OfferChance as usize]
            }
            (_, Answer::Unsure) => -0.5,
            _ => 0.1,
        };
        policy.learn(chosen, others, own + outcome, Pace::IN_CONVERSATION);
        outcome *= DISCOUNT;
    }
}

/// The ranker's policy after the user's newest conversation, which is played again for it.
pub(crate) fn learn(ranker: &Ranker) -> RankingPolicy {
    let (turns, mut policy) = (&ranker.experience.talk.newest, ranker.policy.clone());
    let Some(first) = turns.first().filter(|first| first.aim() == Aim::Find) else { return policy };
    let shown = turns.iter().find(|turn| matches!(turn.made(), Move::Recommend(_)));
    let request = Request::top(shown.map_or(10, |turn| turn.made().items().len()));
    if let Ok(mut dialogue) = Dialogue::new(ranker, &request, first.conversation(), Aim::Find) {
        let step = |turn: &Turn| {
            let step = Step::new(dialogue.openings(), turn.clone());
            dialogue.hear(turn);
            step
        };
        adapt(&mut policy, &turns.iter().filter_map(step).collect::<Vec<_>>());
    }
    policy
}
