//! One utterance in its setting: all that any head may look at.

use nearlore_core::Source;
use nearlore_core::task::Step;

use super::head::Features;
use super::words::{Label, Utterance, group};
use crate::{Held, TaskState};

/// A schema's labels, which are slow to make and the same at every turn.
pub(super) struct Labels {
    pub variables: Vec<Label>,
    pub steps: Vec<Label>,
}

pub(super) struct Scene<'a> {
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
        let variables = state.variables().iter().map(|held| &held.variable);
        let mut variables: Vec<Label> =
            variables.map(|variable| Label::new(&variable.name, &variable.description)).collect();
        // A word that most descriptions of a group have, such as "flight", tells none apart.
        let abouts: Vec<(Vec<u32>, Vec<u32>)> =
            variables.iter().map(|label| (label.group.clone(), label.about.clone())).collect();
        for label in &mut variables {
            let users = |stem: &u32| {
                abouts
                    .iter()
                    .filter(|(group, about)| *group == label.group && about.contains(stem))
                    .count()
            };
            label.about = label.about.iter().copied().filter(|stem| users(stem) <= 3).collect();
        }
        let steps = state.steps().iter().map(|step| Label::new(&step.name, &step.description));
        Self { variables, steps: steps.collect() }
    }
}

impl<'a> Scene<'a> {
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

    /// The variables that the utterance may be about: those of the group in hand, and of the one
    /// that it is leaving.
    pub fn variables(&self) -> impl Iterator<Item = (&'a Held, &'a Label)> {
        let groups = [self.aim.map(|(step, _)| step), self.last_aim]
            .map(|step| step.map(|step| group(&step.name)));
        let in_hand = move |held: &Held| {
            let own = group(&held.variable.name);
            groups[0].is_none() || own.is_empty() || groups.contains(&Some(own))
        };
        self.state
            .variables()
            .iter()
            .zip(&self.labels.variables)
            .filter(move |(held, _)| in_hand(held))
    }

    /// How a variable stands to the step in hand and to the words.
    pub fn relate(&self, held: &Held, label: &Label, features: &mut Features) -> u32 {
        let name = &held.variable.name;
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
        let speaker = if self.is_user {
            ["name asked", "about asked"]
        } else {
            ["name before", "about before"]
        };
        features.count(speaker[0], self.before.has(&label.name));
        features.count(speaker[1], self.before.has(&label.about));
        now * 8 + then
    }
}
