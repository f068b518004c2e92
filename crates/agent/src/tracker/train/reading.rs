//! Training the heads that read one utterance.

use std::ops::Range;

use nearlore_core::task::{Observation, Reading};

use super::super::head::{Head, Question, Random, hash};
use super::super::questions::{LONGEST, choices};
use super::super::reader::Reader;
use super::super::scene::Scene;
use super::{Dialogue, Turn};
use crate::held::key;

const EPOCHS: usize = 4;
const RATE: f32 = 0.08;

/// One dialogue's questions and right answers, for each head of a [`Reader`].
#[derive(Default)]
pub(super) struct Lessons([Vec<(Question, usize)>; 4]);

impl Lessons {
    pub fn of(dialogue: &Dialogue) -> Self {
        let (mut lessons, (mut state, labels)) = (Self::default(), dialogue.start());
        for turn in &dialogue.turns {
            let mut scene = Scene::new(&state, &labels, turn.source(), &turn.text);
            let mut truth = Observation::of(&turn.text);
            truth
                .mentions
                .extend(turn.mentions.iter().map(|(name, value)| Reading::new(name, value)));
            if turn.by_user {
                let right =
                    state.steps().iter().position(|step| Some(&step.name) == turn.step.as_ref());
                lessons.0[0].push((scene.aim_question(), right.map_or(0, |at| at + 1)));
                let done = scene.last_aim.map(|step| (step.name.clone(), 0.0));
                truth.step = turn.step.clone().map(|step| (step, 1.0)).or(done);
                scene.aim_at(truth.step.as_ref());
            }
            lessons.add(&scene, turn);
            turn.tell(&mut state, truth);
        }
        lessons
    }

    fn add(&mut self, scene: &Scene, turn: &Turn) {
        let ([_, spans, owners, listed], mut random) =
            (&mut self.0, Random(hash(&turn.text).into()));
        let mut taken: Vec<Range<usize>> = Vec::new();
        for (at, (held, _)) in scene.open_variables().enumerate() {
            for (_, value) in turn
                .mentions
                .iter()
                .filter(|(name, value)| *name == held.variable.name && value != Reading::ANY)
            {
                let found = scene
                    .said
                    .find(value)
                    .into_iter()
                    .find(|span| !taken.contains(span) && span.len() <= LONGEST);
                owners.extend(found.iter().map(|span| (scene.owner_question(span), at + 1)));
                taken.extend(found);
            }
        }
        for (start, token) in scene.said.tokens.iter().enumerate() {
            let length = taken.iter().find(|span| span.start == start).map_or(0, Range::len);
            // Most tokens plainly start nothing, so a sample of those will do.
            let is_plain =
                length == 0 && turn.text[token.bytes.clone()].starts_with(char::is_lowercase);
            if !is_plain || random.below(3) == 0 {
                spans.push((scene.span_question(start), length));
            }
            let is_outside = !taken.iter().any(|span| span.contains(&start));
            if is_outside && token.is_word && !is_plain && start > 0 && random.below(3) == 0 {
                owners.push((scene.owner_question(&(start..start + 1)), 0));
            }
        }
        for (held, label) in scene.variables() {
            let is_meant = |choice: &str| {
                turn.mentions
                    .iter()
                    .any(|(name, value)| *name == held.variable.name && key(value) == key(choice))
            };
            let right = choices(held).position(is_meant).map_or(0, |at| at + 1);
            if right > 0 || !held.variable.choices().is_empty() || random.below(3) == 0 {
                listed.push((scene.choice_question(held, label, &taken), right));
            }
        }
    }
}

pub(super) fn train<'a>(lessons: impl Iterator<Item = &'a Lessons> + Clone) -> Reader {
    let [aim, span, owner, choice] = std::array::from_fn(|which| {
        let mut all: Vec<&(Question, usize)> =
            lessons.clone().flat_map(|lessons| &lessons.0[which]).collect();
        let (mut head, mut random) = (Head::default(), Random(which as u64));
        for _ in 0..EPOCHS {
            random.shuffle(&mut all);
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
