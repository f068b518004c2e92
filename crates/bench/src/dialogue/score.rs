//! Fidelity: joint and per-slot accuracy, calibration, drift, and the calls that followed.

use std::collections::{BTreeMap, HashSet};

use nearlore_agent::tracker::{Call, Turn};

use super::sgd::Case;
use crate::stats::Estimate;

/// Each variable's value, if it has one, and the probability of that.
pub type Guess = BTreeMap<String, (Option<String>, f32)>;

/// How one service's state stood after one turn.
struct Frame {
    is_unseen: bool,
    depth: usize,
    /// For each variable that has a value or was given one: whether it is right, and how sure.
    slots: Vec<(bool, f32)>,
}

#[derive(Default)]
pub struct Scores {
    frames: Vec<Frame>,
    /// For each turn that a call followed, and for each other turn: whether the policy was right.
    calls: Vec<f64>,
    waits: Vec<f64>,
    /// For each dialogue: its frames with every slot right, and all its frames.
    dialogues: Vec<(f64, f64)>,
}

pub const HEADER: &str = "| tracker | joint | seen | unseen | per slot | unseen | calibration error | joint at turns 1-3, 4-6, 7-9, 10+ | calls | waits |\n| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |";

impl Scores {
    /// Adds a dialogue, given the guess and the call after each of the user's turns.
    pub fn add(
        &mut self,
        case: &Case,
        seen: &HashSet<String>,
        guesses: &[(Guess, Option<Option<Call>>)],
    ) {
        let turns = case.dialogue.turns.iter().zip(&case.scored).filter(|(turn, _)| turn.by_user);
        let start = self.frames.len();
        for (depth, ((turn, services), (guess, call))) in turns.zip(guesses).enumerate() {
            for service in services {
                let variables = case
                    .dialogue
                    .schema
                    .variables
                    .iter()
                    .filter(|variable| variable.name.starts_with(&format!("{service}/")));
                let slots = variables.filter_map(|variable| {
                    let (value, chance) = guess.get(&variable.name).cloned().unwrap_or((None, 1.0));
                    let counts = value.is_some() || turn.state.contains_key(&variable.name);
                    counts.then(|| {
                        (value.is_some_and(|value| is_true(turn, &variable.name, &value)), chance)
                    })
                });
                self.frames.push(Frame {
                    is_unseen: !seen.contains(service),
                    depth,
                    slots: slots.collect(),
                });
            }
            match (&turn.call, call) {
                (Some((step, given)), Some(call)) => {
                    let is_right = |call: &Call| {
                        let is_given = |(name, value): &(String, String)| {
                            given.contains(name) && is_true(turn, name, value)
                        };
                        call.step == *step
                            && call.values.len() == given.len()
                            && call.values.iter().all(is_given)
                    };
                    self.calls.push(call.as_ref().is_some_and(is_right).into());
                }
                (None, Some(call)) => self.waits.push(call.is_none().into()),
                (_, None) => {}
            }
        }
        let own = &self.frames[start..];
        self.dialogues.push((own.iter().map(Frame::joint).sum(), own.len() as f64));
    }

    /// The gain in joint accuracy over `other`, with an interval over dialogues.
    pub fn gain_over(&self, other: &Self) -> Estimate {
        let usual = self.frames.len() as f64 / self.dialogues.len() as f64;
        Estimate::of(self.dialogues.iter().zip(&other.dialogues).map(|(a, b)| (a.0 - b.0) / usual))
    }

    pub fn call_gain_over(&self, other: &Self) -> Estimate {
        Estimate::paired(&self.calls, &other.calls)
    }

    pub fn row(&self, name: &str) -> String {
        let frames = |wanted: &dyn Fn(&Frame) -> bool| {
            self.frames.iter().filter(|frame| wanted(frame)).collect::<Vec<_>>()
        };
        let joint =
            |wanted: &dyn Fn(&Frame) -> bool| mean(frames(wanted).into_iter().map(Frame::joint));
        let slots = |wanted: &dyn Fn(&Frame) -> bool| {
            mean(frames(wanted).iter().flat_map(|frame| &frame.slots).map(|slot| slot.0.into()))
        };
        let depths = [0..3, 3..6, 6..9, 9..usize::MAX]
            .map(|range| joint(&|frame| range.contains(&frame.depth)));
        let (mut gaps, mut count) = ([0.0f32; 10], 0.0);
        for &(right, chance) in self.frames.iter().flat_map(|frame| &frame.slots) {
            gaps[((chance * 10.0) as usize).min(9)] += chance - f32::from(right);
            count += 1.0;
        }
        let cells = [
            joint(&|_| true),
            joint(&|frame| !frame.is_unseen),
            joint(&|frame| frame.is_unseen),
            slots(&|_| true),
            slots(&|frame| frame.is_unseen),
            format!("{:.3}", gaps.iter().map(|gap| gap.abs()).sum::<f32>() / count),
            depths.join(", "),
            mean(self.calls.iter().copied()),
            mean(self.waits.iter().copied()),
        ];
        format!("| {name} | {} |", cells.join(" | "))
    }
}

impl Frame {
    fn joint(&self) -> f64 {
        self.slots.iter().all(|slot| slot.0).into()
    }
}

/// Exact match, in any case, with one of the true spellings.
pub fn is_true(turn: &Turn, name: &str, value: &str) -> bool {
    turn.state
        .get(name)
        .is_some_and(|ways| ways.iter().any(|way| way.eq_ignore_ascii_case(value.trim())))
}

fn mean(values: impl Iterator<Item = f64>) -> String {
    Some(Estimate::of(values).mean)
        .filter(|mean| mean.is_finite())
        .map_or("-".to_owned(), |mean| format!("{mean:.3}"))
}
