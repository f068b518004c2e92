//! The heads that read one utterance: which step it is about, and which values come up in it.

use std::ops::Range;

use nearlore_core::Claim;
use nearlore_core::task::{Observation, Reading};

use super::context::Context;
use super::head::Head;
use super::questions::choices;

/// A mention less probable than this is not kept.
const MIN_PROBABILITY: f32 = 0.04;

#[derive(Debug, Clone, Default)]
pub(super) struct Reader {
    /// Which step is the user after?
    pub aim: Head,
    /// Does a value start at this token, and where does it end?
    pub span: Head,
    /// Which variable is this value for?
    pub owner: Head,
    /// Which of this variable's choices is meant, or is any fine?
    pub choice: Head,
}

impl Reader {
    /// An observation with mentions and a step, but no readings.
    pub fn read(&self, context: &mut Context) -> Observation {
        let mut observation = Observation::of(context.said.text);
        if context.is_user && !context.state.steps().is_empty() {
            let chances = self.aim.ask(&context.aim_question());
            let steps = context.state.steps().iter().zip(&chances[1..]);
            let best =
                steps.max_by(|a, b| a.1.total_cmp(b.1)).filter(|&(_, &chance)| chance > chances[0]);
            // With nothing more to do, the last step stays, to say which group was in hand.
            let done = context.last_aim.map(|step| (step.name.clone(), 0.0));
            observation.step = best.map(|(step, &chance)| (step.name.clone(), chance)).or(done);
            context.aim_at(observation.step.as_ref());
        }
        let spans = self.spans(context);
        for (span, chance) in &spans {
            let owners = self.owner.ask(&context.owner_question(span));
            for (slot, owner) in context.open_slots().zip(&owners[1..]) {
                let mention = Reading::new(slot.name, context.said.slice(span));
                observation.mentions.push(mention.probability(chance * owner));
            }
        }
        let taken: Vec<Range<usize>> =
            spans.into_iter().filter(|&(_, chance)| chance > 0.5).map(|(span, _)| span).collect();
        for slot in context.active_slots() {
            let chances = self.choice.ask(&context.choice_question(slot, &taken));
            for (value, &chance) in choices(slot).zip(&chances[1..]) {
                observation.mentions.push(Reading::new(slot.name, value).probability(chance));
            }
        }
        observation.mentions.retain(|mention| {
            mention.probability >= MIN_PROBABILITY && mention.value.len() <= Claim::MAX_BYTES
        });
        observation.mentions.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        observation.mentions.truncate(64);
        // The state keeps the last few of a variable's mentions, which should be the likeliest.
        observation.mentions.reverse();
        observation
    }

    /// Each stretch that may be a value. One that overlaps a likelier one has less of a chance.
    fn spans(&self, context: &Context) -> Vec<(Range<usize>, f32)> {
        let mut spans = Vec::new();
        for start in 0..context.said.tokens.len() {
            let chances = self.span.ask(&context.span_question(start));
            let ends =
                (start + 1..).zip(&chances[1..]).filter(|&(_, &chance)| chance >= MIN_PROBABILITY);
            spans.extend(ends.map(|(end, &chance)| (start..end, chance)));
        }
        spans.sort_by(|a, b| b.1.total_cmp(&a.1));
        for at in 0..spans.len() {
            let span = &spans[at].0;
            if spans[..at].iter().any(|(other, _)| other.start < span.end && span.start < other.end)
            {
                spans[at].1 *= 0.5;
            }
        }
        spans
    }
}
