//! Training what to write, what to read and when to act.

use nearlore_core::policy::Pace;
use nearlore_core::task::{Observation, Reading};
use rand::Rng;

use super::super::Tracker;
use super::super::context::Context;
use super::super::next::PendingStep;
use super::super::writer::Revision;
use super::{Dialogue, Training, Turn};
use crate::TaskState;
use crate::variable::key;

pub(super) const EPOCHS: usize = 5;
const RATE: f32 = 0.07;
const PACE: Pace = Pace { rate: 0.005, pull: 0.0, bound: 2.0 };

pub(super) fn learn(
    tracker: &mut Tracker,
    dialogue: &Dialogue,
    heard: &[Observation],
    training: Training,
    random: &mut impl Rng,
) {
    let ((mut state, labels), mut writes) = (dialogue.start(), Vec::new());
    for (turn, heard) in dialogue.turns.iter().zip(heard) {
        let mut context = Context::new(&state, &labels, turn.source(), &turn.text);
        context.aim_at(heard.step.as_ref());
        let mut observation = heard.clone();
        for revision in context.revisions(heard) {
            let chances = tracker.write.ask(&revision.question);
            observation.readings.extend(revision.readings(&chances));
            writes.push((write_target(&revision, &chances, &state, turn), revision.question));
        }
        if training == Training::Separate {
            let news =
                turn.state.iter().filter(|(name, _)| !is_right(turn, name, state.value(name)));
            let truth = news.filter_map(|(name, ways)| Some(Reading::new(name, ways.first()?)));
            observation.readings = truth.collect();
        }
        turn.tell(&mut state, observation);
        let Some(pending) = PendingStep::of(&state, &labels).filter(|_| turn.by_user) else {
            continue;
        };
        let call = turn.call.as_ref().filter(|(step, _)| *step == pending.step.name);
        let moves = pending.moves(&tracker.read);
        let right = usize::from(call.is_some());
        tracker.policy.learn(&moves[right], &[moves[1 - right]], 1.0, PACE);
        tracker.read.learn(&pending.timing, &answer(call.is_some()), RATE, random);
        let Some((_, given)) = call else { continue };
        for (name, question) in &pending.reads {
            let is_given = given.iter().any(|own| own == name);
            tracker.read.learn(question, &answer(is_given), RATE, random);
        }
    }
    for (target, question) in writes {
        tracker.write.learn(&question, &target, RATE, random);
    }
}

/// Shares one unit among the options that leave the variable right, as far as each is likely.
fn write_target(revision: &Revision, chances: &[f32], state: &TaskState, turn: &Turn) -> Vec<f32> {
    let name = &revision.variable;
    let written = revision.values.iter().map(|value| Some(value.as_str()));
    let share = |(value, chance)| f32::from(is_right(turn, name, value)) * (chance + 1e-6);
    let shares =
        Vec::from_iter([state.value(name)].into_iter().chain(written).zip(chances).map(share));
    let total = shares.iter().sum::<f32>().max(1e-9);
    shares.iter().map(|share| share / total).collect()
}

fn is_right(turn: &Turn, name: &str, value: Option<&str>) -> bool {
    match (turn.state.get(name), value) {
        (Some(ways), Some(value)) => ways.iter().any(|way| key(way) == key(value)),
        (truth, value) => truth.is_none() && value.is_none(),
    }
}

fn answer(yes: bool) -> [f32; 2] {
    [f32::from(!yes), f32::from(yes)]
}
