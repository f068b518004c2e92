//! Training a tracker on labelled dialogues.

mod memory;
mod reading;

use std::collections::BTreeMap;

use nearlore_core::policy::Policy;
use nearlore_core::task::{Entry, Observation, Schema};
use nearlore_core::{Content, Event, Source, Timestamp};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::context::{Context, Labels};
use super::head::{Head, hash};
use super::reader::Reader;
use super::tokens::group;
use super::{PRIOR, Tracker};
use crate::{Projection, TaskState};

/// The parts that the dialogues are split into, so that each can be read by heads that have not
/// seen it.
const FOLDS: u32 = 3;

/// A dialogue with its labels.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Dialogue {
    /// The task's variables and steps.
    pub schema: Schema,
    /// The utterances, in order.
    pub turns: Vec<Turn>,
}

/// One utterance with its labels.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Turn {
    /// Whether the user says it. The last three fields are for those turns only.
    pub by_user: bool,
    /// The words.
    pub text: String,
    /// Each variable that comes up, and its value: in the utterance's own words, or as a choice.
    pub mentions: Vec<(String, String)>,
    /// The step that the user is after, if any.
    pub step: Option<String>,
    /// Each variable that has a value by now, and the ways to write that value.
    pub state: BTreeMap<String, Vec<String>>,
    /// The step that was taken straight afterwards, if any, and the variables that it was given.
    pub call: Option<(String, Vec<String>)>,
}

/// How the write head, the read head and the policy are trained.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Training {
    /// Each on its own labels, given the true state.
    Separate,
    /// Together, on the beliefs that they form themselves.
    Joint,
}

/// Holds the trained reading heads, which every way of [`Training`] shares.
pub struct Trainer<'a> {
    dialogues: &'a [Dialogue],
    reader: Reader,
    /// What heads that had not seen each dialogue read in it, mistakes and all.
    heard: Vec<Vec<Observation>>,
}

impl<'a> Trainer<'a> {
    /// Trains the heads that read utterances.
    pub fn new(dialogues: &'a [Dialogue]) -> Self {
        let examples: Vec<reading::Examples> =
            dialogues.iter().map(reading::Examples::of).collect();
        // By group, so that the later heads learn how well an unknown schema is read.
        let fold = |dialogue: &Dialogue| {
            hash(dialogue.schema.steps.last().map_or("", |step| group(&step.name))) % FOLDS
        };
        let mut heard = vec![Vec::new(); dialogues.len()];
        for left_out in 0..FOLDS {
            let others =
                examples.iter().zip(dialogues).filter(|(_, dialogue)| fold(dialogue) != left_out);
            let reader = reading::train(others.map(|(examples, _)| examples));
            for (heard, dialogue) in
                heard.iter_mut().zip(dialogues).filter(|(_, dialogue)| fold(dialogue) == left_out)
            {
                let (mut state, labels) = dialogue.start();
                for turn in &dialogue.turns {
                    let mut context = Context::new(&state, &labels, turn.source(), &turn.text);
                    heard.push(reader.read(&mut context));
                    turn.tell(&mut state, heard[heard.len() - 1].clone());
                }
            }
        }
        Self { dialogues, reader: reading::train(examples.iter()), heard }
    }

    /// Trains the rest.
    pub fn train(&self, training: Training) -> Tracker {
        let (reader, policy) = (self.reader.clone(), Policy::new(PRIOR, Default::default()));
        let mut tracker = Tracker { reader, write: Head::default(), read: Head::default(), policy };
        let mut dialogues: Vec<_> = self.dialogues.iter().zip(&self.heard).collect();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for epoch in 0..memory::EPOCHS {
            // Untrained heads form no beliefs worth learning from.
            let training = if epoch == 0 { Training::Separate } else { training };
            dialogues.shuffle(&mut random);
            for (dialogue, heard) in &dialogues {
                memory::learn(&mut tracker, dialogue, heard, training, &mut random);
            }
        }
        tracker
    }
}

impl Dialogue {
    fn start(&self) -> (TaskState, Labels) {
        let mut state = TaskState::default();
        state.declare(&self.schema);
        let labels = Labels::of(&state);
        (state, labels)
    }
}

impl Turn {
    /// Who says it.
    pub fn source(&self) -> Source {
        if self.by_user { Source::User } else { Source::Assistant }
    }

    fn tell(&self, state: &mut TaskState, observation: Observation) {
        let name = "training";
        let content = Content::Task {
            task: name.parse().expect("it is a name"),
            entry: Entry::Observed(observation).into(),
        };
        let event = Event::new(name.parse().expect("it is an id"), Timestamp(0), content);
        state.apply(&event.with_source(self.source()));
    }
}
