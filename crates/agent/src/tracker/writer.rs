//! The head for what to write: which of the values that have come up does a variable now have?

use nearlore_core::Source;
use nearlore_core::task::{Observation, Reading};

use super::head::{Features, Question};
use super::scene::Scene;
use super::words::{Label, Utterance, group};
use crate::Held;
use crate::held::{admit, key};

/// A value less probable than this is not written.
const FAINT: f32 = 0.02;
/// The most values that are considered for one variable.
const MAX_VALUES: usize = 32;

/// The question for one variable. Its first option is to leave the variable be.
pub(super) struct Revision {
    pub variable: String,
    pub question: Question,
    /// The value of each further option.
    pub values: Vec<String>,
}

impl Revision {
    pub fn readings(&self, chances: &[f32]) -> impl Iterator<Item = Reading> {
        let likely = self.values.iter().zip(&chances[1..]).filter(|&(_, &chance)| chance >= FAINT);
        likely.map(|(value, &chance)| Reading::new(&self.variable, value).probability(chance))
    }

    fn option(&mut self, value: &str) -> Option<&mut Features> {
        let known = self.values.iter().position(|other| key(other) == key(value));
        if known.is_none() && self.values.len() < MAX_VALUES {
            self.values.push(value.to_owned());
            self.question.options.push(Features::default());
            return self.question.options.last_mut();
        }
        self.question.options.get_mut(known? + 1)
    }
}

impl Scene<'_> {
    /// A question for each variable that the user's utterance could change.
    pub fn revisions(&self, heard: &Observation) -> Vec<Revision> {
        let steps = self.state.steps();
        let is_used = |name: &String| {
            steps.is_empty() || steps.iter().any(|step| step.uses().any(|used| used == name))
        };
        let variables =
            self.variables().filter(|(held, _)| self.is_user && is_used(&held.variable.name));
        variables
            .map(|(held, label)| self.revision(held, label, heard))
            .filter(|revision| !revision.values.is_empty())
            .collect()
    }

    fn revision(&self, held: &Held, label: &Label, heard: &Observation) -> Revision {
        let name = &held.variable.name;
        let mut revision =
            Revision { variable: name.clone(), question: Question::default(), values: Vec::new() };
        let shared = &mut revision.question.shared;
        label.describe(shared);
        let roles = self.relate(held, label, shared);
        let is_set = u32::from(held.value().is_some());
        shared.add("set", is_set);
        shared.chance("aim", self.aim.map_or(0.0, |(_, chance)| chance));
        shared.count(
            "mentions",
            heard.mentions.iter().filter(|mention| mention.probability > 0.5).count(),
        );
        self.said.bag("word", shared);
        self.said.pairs("pair", shared);
        self.before.bag("before", shared);
        let mut keep = Features::default();
        keep.add("keep", roles * 2 + is_set);
        revision.question.options.push(keep);

        let now = || heard.mentions.iter().rev().filter(|mention| mention.variable == *name);
        let spoken = now().next().map_or(0.0, |mention| mention.probability);
        for (rank, mention) in now().enumerate() {
            let Some(option) = revision.option(&mention.value) else { continue };
            option.chance("said", mention.probability);
            option.add("said rank", rank.min(2) as u32);
            option.add("said role", roles * 2 + is_set);
            let is_rival =
                |other: &&Reading| other.value == mention.value && other.variable != *name;
            option.chance(
                "said of a rival",
                heard
                    .mentions
                    .iter()
                    .filter(is_rival)
                    .map(|other| other.probability)
                    .fold(0.0, f32::max),
            );
        }
        // The same words, where they were first taken for another variable's.
        for mention in heard
            .mentions
            .iter()
            .filter(|mention| mention.variable != *name && mention.probability > 0.3)
        {
            let is_like = |other: &Held| {
                other.variable.choices().is_empty() == held.variable.choices().is_empty()
            };
            let Some(other) = self.state.variable(&mention.variable).filter(|other| is_like(other))
            else {
                continue;
            };
            let Ok(value) = admit(&held.variable, &mention.value) else { continue };
            let Some(option) = revision.option(&value) else { continue };
            option.chance("said of another", mention.probability);
            option.add("said of another set", u32::from(other.value().is_some()) * 2 + is_set);
        }
        let mut newer = 0;
        for mention in &held.mentions {
            let Some(option) = revision.option(&mention.value) else { continue };
            let (age, by_user) = (
                (self.state.clock - mention.clock).min(6) as u32,
                u32::from(mention.source == Source::User),
            );
            let place = (u32::from(age == 0) * 2 + by_user) * 2 + newer;
            option.chance(["offered", "said earlier"][by_user as usize], mention.probability);
            option.add("age", age * 2 + by_user);
            option.add("place", place * 2 + is_set);
            option.add("place and role", (roles * 8 + place) * 2 + is_set);
            option.add("since set", u32::from(mention.clock > held.changed) * 2 + is_set);
            option.chance("overruled", spoken);
            option.cross("name and place", &label.name, place);
            newer |= u32::from(mention.probability > 0.5);
        }
        self.carry_over(held, label, roles, spoken, &mut revision);
        for (value, option) in revision.values.iter().zip(&mut revision.question.options[1..]) {
            let standing = held.values().find(|(own, _)| key(own) == key(value));
            option.chance("held", standing.map_or(0.0, |(_, chance)| chance));
            option.add("is any", value == Reading::ANY);
            let tokens = Utterance::new(value).tokens;
            option.all("inner", tokens.iter().take(3).map(|token| token.word));
            tokens
                .iter()
                .take(2)
                .for_each(|token| option.cross("name and shape", &label.name, token.shape));
        }
        revision
    }

    /// Offers the values of other groups: the hotel is likely to be where the flight goes.
    fn carry_over(
        &self,
        held: &Held,
        label: &Label,
        roles: u32,
        spoken: f32,
        revision: &mut Revision,
    ) {
        if held.value().is_some() && held.probability() > 0.9 {
            return;
        }
        let others = self.state.variables().iter().zip(&self.labels.variables);
        for (other, theirs) in
            others.filter(|(other, _)| group(&other.variable.name) != group(&held.variable.name))
        {
            let offered = other.mentions.iter().find(|mention| mention.probability > 0.5);
            let Some(value) = other.value().or(offered.map(|mention| mention.value.as_str()))
            else {
                continue;
            };
            let is_alike =
                other.variable.choices().is_empty() == held.variable.choices().is_empty();
            let Some(value) =
                admit(&held.variable, value).ok().filter(|value| is_alike && value != Reading::ANY)
            else {
                continue;
            };
            let Some(option) = revision.option(&value) else { continue };
            let common = |a: &[u32], b: &[u32]| a.iter().filter(|stem| b.contains(stem)).count();
            option.add("carried", u32::from(other.value().is_some()));
            option.add("carried role", roles * 2 + u32::from(held.value().is_some()));
            option.chance("carried though said", spoken);
            option.count("same name", common(&label.name, &theirs.name));
            option.count("same about", common(&label.about, &theirs.about));
            option.count(
                "name in about",
                common(&label.name, &theirs.about) + common(&label.about, &theirs.name),
            );
            option.count("theirs said", self.said.has(&theirs.name));
            option.cross("their name", &theirs.name, 0u32);
            option.cross("their about", &theirs.about, 0u32);
            theirs.name.iter().for_each(|&word| option.cross("names", &label.name, word));
            let known = held.mentions.iter().any(|mention| mention.probability > 0.5);
            option.add("carried though raised", known);
            let sisters = self
                .state
                .variables()
                .iter()
                .filter(|sister| group(&sister.variable.name) == group(&held.variable.name));
            option.add(
                "a sister has it",
                sisters.filter_map(Held::value).any(|own| key(own) == key(&value)),
            );
        }
    }
}
