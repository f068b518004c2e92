//! One utterance in its setting: all that any head may look at.

use nearlore_core::Source;
use nearlore_core::task::Step;

use super::head::Features;
use super::tokens::{Label, Utterance, group};
use crate::{Mention, TaskState, VariableState};

/// A schema's labels, which are slow to make and the same at every turn.
pub(super) struct Labels {
    variables: Vec<Label>,
    pub steps: Vec<Label>,
}

/// A variable with its label.
#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub state: &'a VariableState,
    pub label: &'a Label,
    pub name: &'a String,
    pub choices: &'a [String],
}

pub(super) struct Context<'a> {
    pub state: &'a TaskState,
    pub labels: &'a Labels,
    pub is_user: bool,
    pub said: Utterance<'a>,
    /// What was said just before.
    pub before: Utterance<'a>,
    /// The step that was being worked towards before this utterance.
    pub last_aim: Option<&'a Step>,
    /// The same after it, once that has been read, and its probability.
    pub aim: Option<(&'a Step, f32)>,
}

impl Labels {
    pub fn of(state: &TaskState) -> Self {
        let variables = state.variables().iter().map(|known| &known.variable);
        let mut variables: Vec<Label> =
            variables.map(|variable| Label::new(&variable.name, &variable.description)).collect();
        // A word that most descriptions of a group have, such as "flight", tells none apart.
        let abouts: Vec<(Vec<u32>, Vec<u32>)> =
            variables.iter().map(|label| (label.group.clone(), label.about.clone())).collect();
        for label in &mut variables {
            let siblings = || abouts.iter().filter(|(group, _)| *group == label.group);
            label.about.retain(|stem| siblings().filter(|own| own.1.contains(stem)).count() <= 3);
        }
        let steps = state.steps().iter().map(|step| Label::new(&step.name, &step.description));
        Self { variables, steps: steps.collect() }
    }

    pub fn slots<'a>(&'a self, state: &'a TaskState) -> impl Iterator<Item = Slot<'a>> {
        state.variables().iter().zip(&self.variables).map(|(state, label)| Slot {
            state,
            label,
            name: &state.variable.name,
            choices: state.variable.choices(),
        })
    }
}

impl<'a> Slot<'a> {
    /// The values that have likely come up for it, newest first.
    pub fn raised(self) -> impl Iterator<Item = &'a Mention> {
        self.state.mentions.iter().filter(|mention| mention.is_likely())
    }

    pub fn was_raised(self) -> bool {
        self.raised().next().is_some()
    }
}

impl<'a> Context<'a> {
    pub fn new(state: &'a TaskState, labels: &'a Labels, source: Source, text: &'a str) -> Self {
        let aim = state.aims.front().and_then(|(name, chance)| Some((state.step(name)?, *chance)));
        Self {
            is_user: source == Source::User,
            said: Utterance::new(text),
            before: Utterance::new(state.latest.front().map_or("", |(_, text)| text)),
            last_aim: aim.map(|(step, _)| step),
            aim,
            state,
            labels,
        }
    }

    pub fn aim_at(&mut self, step: Option<&(String, f32)>) {
        self.aim =
            step.and_then(|(name, chance)| Some((self.state.step(name)?, *chance))).or(self.aim);
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot<'a>> {
        self.labels.slots(self.state)
    }

    /// The variables in the same group as `name`.
    pub fn group_of(&self, name: &str) -> impl Iterator<Item = Slot<'a>> {
        self.slots().filter(|slot| group(slot.name) == group(name))
    }

    /// The variables that the utterance may be about: those of the group in hand, and of the one
    /// that it is leaving.
    pub fn active_slots(&self) -> impl Iterator<Item = Slot<'a>> {
        let steps = [self.aim.map(|(step, _)| step), self.last_aim];
        let groups = steps.map(|step| step.map(|step| group(&step.name)));
        self.slots().filter(move |slot| {
            let own = group(slot.name);
            groups[0].is_none() || own.is_empty() || groups.contains(&Some(own))
        })
    }

    /// Those of them whose values are not listed.
    pub fn open_slots(&self) -> impl Iterator<Item = Slot<'a>> {
        self.active_slots().filter(|slot| slot.choices.is_empty())
    }

    /// How a variable stands to the step in hand and to the words.
    pub fn relate(&self, Slot { name, label, .. }: Slot, features: &mut Features) -> u32 {
        let role = |step: Option<&Step>| match step {
            None => 0u32,
            Some(step) if step.needs.contains(name) => 1,
            Some(step) if step.takes.contains(name) => 2,
            Some(step) if group(&step.name) != group(name) => 3,
            Some(_) if self.state.steps().iter().any(|step| step.needs.contains(name)) => 4,
            Some(_) if self.state.steps().iter().any(|step| step.takes.contains(name)) => 5,
            Some(_) => 6,
        };
        let (now, then) = (role(self.aim.map(|(step, _)| step)), role(self.last_aim));
        features.add("role", now);
        features.add("roles", now * 8 + then);
        features.count("name said", self.said.has(&label.name));
        features.count("about said", self.said.has(&label.about));
        let (name_before, about_before) = match self.is_user {
            true => ("name asked", "about asked"),
            false => ("name before", "about before"),
        };
        features.count(name_before, self.before.has(&label.name));
        features.count(about_before, self.before.has(&label.about));
        now * 8 + then
    }
}
