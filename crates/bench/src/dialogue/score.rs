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
    /// Adds the policy's choice after one of the user's turns.
    pub fn add_call(&mut self, turn: &Turn, call: Option<Call>) {
        let Some((step, given)) = &turn.call else { return self.waits.push(call.is_none().into()) };
        let is_right = call.is_some_and(|Call { step: own, values, .. }| {
            let is_given =
                |(name, value): &(_, String)| given.contains(name) && is_true(turn, name, value);
            own == *step && values.len() == given.len() && values.iter().all(is_given)
        });
        self.calls.push(is_right.into());
    }

    /// Adds a dialogue, given the guess after each of the user's turns.
    pub fn add(&mut self, case: &Case, seen: &HashSet<String>, guesses: &[Guess]) {
        let turns = case.dialogue.turns.iter().zip(&case.scored).filter(|(turn, _)| turn.by_user);
        let start = self.frames.len();
        for (depth, ((turn, services), guess)) in turns.zip(guesses).enumerate() {
            let score = |name: &String| {
                let (value, chance) = guess.get(name).cloned().unwrap_or((None, 1.0));
                let counts = value.is_some() || turn.state.contains_key(name);
                counts.then(|| (value.is_some_and(|value| is_true(turn, name, &value)), chance))
            };
            for service in services {
                let names = case.dialogue.schema.variables.iter().map(|variable| &variable.name);
                let own = names.filter(|name| name.starts_with(&format!("{service}/")));
                let slots = own.filter_map(score).collect();
                self.frames.push(Frame { is_unseen: !seen.contains(service), depth, slots });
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
        let joint = |wanted: &dyn Fn(&&Frame) -> bool| {
            mean(self.frames.iter().filter(wanted).map(Frame::joint))
        };
        let slots = |wanted: fn(&&Frame) -> bool| {
            let slots = self.frames.iter().filter(wanted).flat_map(|frame| &frame.slots);
            mean(slots.map(|slot| slot.0.into()))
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
            slots(|_| true),
            slots(|frame| frame.is_unseen),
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
fn is_true(turn: &Turn, name: &str, value: &str) -> bool {
    turn.state.get(name).into_iter().flatten().any(|way| way.eq_ignore_ascii_case(value.trim()))
}

fn mean(values: impl Iterator<Item = f64>) -> String {
    let mean = Estimate::of(values).mean;
    if mean.is_finite() { format!("{mean:.3}") } else { "-".to_owned() }
}
