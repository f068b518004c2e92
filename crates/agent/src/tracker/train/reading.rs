//! Training the heads that read one utterance.

use std::ops::Range;

use nearlore_core::task::{Observation, Reading};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::super::context::Context;
use super::super::head::{Head, Question, hash};
use super::super::questions::{MAX_SPAN, choices};
use super::super::reader::Reader;
use super::{Dialogue, Turn};
use crate::variable::key;

const EPOCHS: usize = 4;
const RATE: f32 = 0.08;

/// One dialogue's questions and right answers, for each head of a [`Reader`].
#[derive(Default)]
pub(super) struct Examples([Vec<(Question, usize)>; 4]);

impl Examples {
    pub fn of(dialogue: &Dialogue) -> Self {
        let (mut examples, (mut state, labels)) = (Self::default(), dialogue.start());
        for turn in &dialogue.turns {
            let mut context = Context::new(&state, &labels, turn.source(), &turn.text);
            let mut truth = Observation::of(&turn.text);
            truth.mentions = turn.mentions.iter().map(|own| Reading::new(&own.0, &own.1)).collect();
            if turn.by_user {
                let right =
                    state.steps().iter().position(|step| Some(&step.name) == turn.step.as_ref());
                examples.0[0].push((context.aim_question(), right.map_or(0, |at| at + 1)));
                let done = context.last_aim.map(|step| (step.name.clone(), 0.0));
                truth.step = turn.step.clone().map(|step| (step, 1.0)).or(done);
                context.aim_at(truth.step.as_ref());
            }
            examples.add(&context, turn);
            turn.tell(&mut state, truth);
        }
        examples
    }

    fn add(&mut self, context: &Context, turn: &Turn) {
        let [_, spans, owners, listed] = &mut self.0;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(hash(&turn.text).into());
        let values_of =
            |name| turn.mentions.iter().filter(move |own| own.0 == name).map(|own| &own.1);
        let mut taken: Vec<Range<usize>> = Vec::new();
        for (at, slot) in context.open_slots().enumerate() {
            for value in values_of(slot.name.as_str()).filter(|&value| value != Reading::ANY) {
                let mut found = context.said.find(value).into_iter();
                let found = found.find(|span| !taken.contains(span) && span.len() <= MAX_SPAN);
                owners.extend(found.iter().map(|span| (context.owner_question(span), at + 1)));
                taken.extend(found);
            }
        }
        for (start, token) in context.said.tokens.iter().enumerate() {
            let length = taken.iter().find(|span| span.start == start).map_or(0, Range::len);
            // Most tokens plainly start nothing, so a sample of those will do.
            let is_plain = length == 0 && turn.text[token.start..].starts_with(char::is_lowercase);
            if !is_plain || random.random_ratio(1, 3) {
                spans.push((context.span_question(start), length));
            }
            let is_outside = !taken.iter().any(|span| span.contains(&start));
            if is_outside && token.is_word && !is_plain && start > 0 && random.random_ratio(1, 3) {
                owners.push((context.owner_question(&(start..start + 1)), 0));
            }
        }
        for slot in context.active_slots() {
            let is_meant = |choice| values_of(slot.name).any(|value| key(value) == key(choice));
            let right = choices(slot).position(is_meant).map_or(0, |at| at + 1);
            if right > 0 || !slot.choices.is_empty() || random.random_ratio(1, 3) {
                listed.push((context.choice_question(slot, &taken), right));
            }
        }
    }
}

pub(super) fn train<'a>(examples: impl Iterator<Item = &'a Examples> + Clone) -> Reader {
    let [aim, span, owner, choice] = std::array::from_fn(|which| {
        let mut all: Vec<&(Question, usize)> =
            examples.clone().flat_map(|examples| &examples.0[which]).collect();
        let (mut head, mut random) =
            (Head::default(), Xoshiro256PlusPlus::seed_from_u64(which as u64));
        for _ in 0..EPOCHS {
            all.shuffle(&mut random);
            for (question, right) in &all {
                let target: Vec<f32> =
                    (0..question.options.len()).map(|at| f32::from(at == *right)).collect();
                head.learn(question, &target, RATE, &mut random);
            }
        }
        head
    });
    Reader { aim, span, owner, choice }
}
