//! Training what to write, what to read and when to act, on fidelity and on the task's reward.

use nearlore_core::policy::Pace;
use nearlore_core::task::{Observation, Reading};

use super::super::Tracker;
use super::super::head::Random;
use super::super::next::Prospect;
use super::super::scene::Scene;
use super::super::writer::Revision;
use super::{Dialogue, Training, Turn};
use crate::TaskState;
use crate::held::key;

pub(super) const EPOCHS: usize = 5;
const RATE: f32 = 0.07;
/// What a right call is worth, where a right value at one turn is worth 1.
const REWARD: f32 = 0.5;
const PACE: Pace = Pace { rate: 0.005, pull: 0.0, bound: 2.0 };

/// One decision of the write head, and the weight that each option has earned.
struct Write {
    revision: Revision,
    chances: Vec<f32>,
    target: Vec<f32>,
}

pub(super) fn learn(
    tracker: &mut Tracker,
    dialogue: &Dialogue,
    heard: &[Observation],
    training: Training,
    random: &mut Random,
) {
    let ((mut state, labels), mut writes) = (dialogue.start(), Vec::new());
    for (turn, heard) in dialogue.turns.iter().zip(heard) {
        let mut scene = Scene::new(&state, &labels, turn.source(), &turn.text);
        scene.aim_at(heard.step.as_ref());
        let mut observation = heard.clone();
        for revision in scene.revisions(heard) {
            let chances = tracker.write.ask(&revision.question);
            observation.readings.extend(revision.readings(&chances));
            let mut write = Write { target: vec![0.0; chances.len()], revision, chances };
            write.reward_fidelity(&state, turn);
            writes.push(write);
        }
        if training == Training::Separate {
            let news =
                turn.state.iter().filter(|(name, _)| !is_right(turn, name, state.value(name)));
            observation.readings = news
                .flat_map(|(name, ways)| ways.first().map(|value| Reading::new(name, value)))
                .collect();
        }
        turn.tell(&mut state, observation);
        let Some(prospect) = Prospect::of(&state, &labels).filter(|_| turn.by_user) else {
            continue;
        };
        let given = turn
            .call
            .as_ref()
            .filter(|(step, _)| *step == prospect.step.name)
            .map(|(_, given)| given);
        let moves = prospect.moves(&tracker.read);
        let right = usize::from(given.is_some());
        tracker.policy.learn(&moves[right], &[moves[1 - right]], 1.0, PACE);
        tracker.read.learn(&prospect.timing, &answer(given.is_some()), RATE, random);
        let Some(given) = given else { continue };
        for (name, question) in &prospect.reads {
            let (is_given, read) =
                (given.iter().any(|own| own == name), tracker.read.ask(question)[1]);
            tracker.read.learn(question, &answer(is_given), RATE, random);
            if training == Training::Joint {
                // A stray value spoils the call only as far as it would be read.
                reward_call(&mut writes, turn, name, if is_given { REWARD } else { REWARD * read });
            }
        }
    }
    for Write { revision, target, .. } in writes {
        tracker.write.learn(&revision.question, &target, RATE, random);
    }
}

impl Write {
    /// Shares one unit among the options that leave the variable right, as far as each is likely.
    fn reward_fidelity(&mut self, state: &TaskState, turn: &Turn) {
        let name = &self.revision.variable;
        let keeps = f32::from(is_right(turn, name, state.value(name)));
        let shares: Vec<f32> = self
            .shares(turn, keeps)
            .map(|share| if share > 0.0 { share + 1e-6 } else { 0.0 })
            .collect();
        let total: f32 = shares.iter().sum();
        self.target
            .iter_mut()
            .zip(shares)
            .for_each(|(target, share)| *target += share / total.max(1e-9));
    }

    /// The probability that each option is taken and leaves the variable right for `turn`, if it
    /// was right beforehand with probability `before`.
    fn shares(&self, turn: &Turn, before: f32) -> impl Iterator<Item = f32> {
        let writes = self
            .revision
            .values
            .iter()
            .map(|value| f32::from(is_right(turn, &self.revision.variable, Some(value))));
        [before]
            .into_iter()
            .chain(writes)
            .zip(&self.chances)
            .map(|(right, chance)| right * chance.max(1e-9))
    }
}

/// Follows the gradient of the log-probability that a variable is right at a call, back through
/// every write so far: each gets the credit that it has for that.
fn reward_call(writes: &mut [Write], turn: &Turn, name: &str, reward: f32) {
    let mut own: Vec<&mut Write> =
        writes.iter_mut().filter(|write| write.revision.variable == name).collect();
    let (mut right, mut shares) = (f32::from(is_right(turn, name, None)), Vec::new());
    for write in &own {
        shares.push(write.shares(turn, right).collect::<Vec<f32>>());
        right = shares[shares.len() - 1].iter().sum();
    }
    // How probable it is that all later writes leave the variable be.
    let mut survival = 1.0;
    for (write, shares) in own.iter_mut().zip(shares).rev() {
        let credit = reward * survival / right.max(1e-4);
        write.target.iter_mut().zip(shares).for_each(|(target, share)| *target += credit * share);
        survival *= write.chances[0];
    }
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
