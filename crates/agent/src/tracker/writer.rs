//! The head for what to write: which of the values that have come up does a variable now have?

use nearlore_core::Source;
use nearlore_core::task::{Observation, Reading};

use super::context::{Context, Slot};
use super::head::{Features, Question};
use super::tokens::{Utterance, group};
use crate::variable::{admit, key};

/// A value less probable than this is not written.
const MIN_PROBABILITY: f32 = 0.02;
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
        let likely =
            self.values.iter().zip(&chances[1..]).filter(|&(_, &chance)| chance >= MIN_PROBABILITY);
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

impl Context<'_> {
    /// A question for each variable that the user's utterance could change.
    pub fn revisions(&self, heard: &Observation) -> Vec<Revision> {
        let steps = self.state.steps();
        let is_used = |name| steps.iter().any(|step| step.uses().any(|used| used == name));
        let slots = self.active_slots().filter(|slot| steps.is_empty() || is_used(slot.name));
        let revisions = slots.filter(|_| self.is_user).map(|slot| self.revision(slot, heard));
        revisions.filter(|revision| !revision.values.is_empty()).collect()
    }

    fn revision(&self, slot: Slot, heard: &Observation) -> Revision {
        let Slot { state, label, name, .. } = slot;
        let mut shared = Features::default();
        label.describe(&mut shared);
        let (roles, is_set) = (self.relate(slot, &mut shared), u32::from(state.value().is_some()));
        shared.add("set", is_set);
        shared.chance("aim", self.aim.map_or(0.0, |(_, chance)| chance));
        shared.count("mentions", heard.mentions.iter().filter(|own| own.probability > 0.5).count());
        self.said.bag("word", &mut shared);
        self.said.pairs("pair", &mut shared);
        self.before.bag("before", &mut shared);
        let question = Question { shared, options: vec![Features::of("keep", roles * 2 + is_set)] };
        let mut revision = Revision { variable: name.clone(), question, values: Vec::new() };

        let (own, others): (Vec<&Reading>, Vec<_>) =
            heard.mentions.iter().partition(|mention| mention.variable == *name);
        let spoken = own.last().map_or(0.0, |mention| mention.probability);
        for (rank, mention) in own.iter().rev().enumerate() {
            let Some(option) = revision.option(&mention.value) else { continue };
            option.chance("said", mention.probability);
            option.add("said rank", rank.min(2) as u32);
            option.add("said role", roles * 2 + is_set);
            let rivals = others.iter().filter(|other| other.value == mention.value);
            option.chance("said of a rival", rivals.map(|own| own.probability).fold(0.0, f32::max));
        }
        // The same words, where they were first taken for another variable's.
        for mention in others.iter().filter(|mention| mention.probability > 0.3) {
            if let Some(other) = self.slots().find(|other| *other.name == mention.variable)
                && let Some(value) = transfer(&mention.value, other, slot)
                && let Some(option) = revision.option(&value)
            {
                let theirs_is_set = u32::from(other.state.value().is_some());
                option.chance("said of another", mention.probability);
                option.add("said of another set", theirs_is_set * 2 + is_set);
            }
        }
        let mut newer = 0;
        for mention in &state.mentions {
            let Some(option) = revision.option(&mention.value) else { continue };
            let age = (self.state.clock - mention.clock).min(6) as u32;
            let by_user = u32::from(mention.source == Source::User);
            let place = (u32::from(age == 0) * 2 + by_user) * 2 + newer;
            option.chance(["offered", "said earlier"][by_user as usize], mention.probability);
            option.add("age", age * 2 + by_user);
            option.add("place", place * 2 + is_set);
            option.add("place and role", (roles * 8 + place) * 2 + is_set);
            option.add("since set", u32::from(mention.clock > state.changed) * 2 + is_set);
            option.chance("overruled", spoken);
            option.cross("name and place", &label.name, place);
            newer |= u32::from(mention.is_likely());
        }
        if is_set == 0 || state.probability() <= 0.9 {
            self.carry_over(slot, roles * 2 + is_set, spoken, &mut revision);
        }
        for (value, option) in revision.values.iter().zip(&mut revision.question.options[1..]) {
            let rival = state.values().find(|(own, _)| key(own) == key(value));
            option.chance("held", rival.map_or(0.0, |(_, chance)| chance));
            option.add("is any", value == Reading::ANY);
            let tokens = Utterance::new(value).tokens;
            option.all("inner", tokens.iter().take(3).map(|token| token.word));
            for token in tokens.iter().take(2) {
                option.cross("name and shape", &label.name, token.shape);
            }
        }
        revision
    }

    /// Offers the values of other groups: the hotel is likely to be where the flight goes.
    fn carry_over(&self, slot: Slot, role: u32, spoken: f32, revision: &mut Revision) {
        let common = |a: &[u32], b: &[u32]| a.iter().filter(|stem| b.contains(stem)).count();
        for other in self.slots().filter(|other| group(other.name) != group(slot.name)) {
            let offered = other.raised().next().map(|mention| mention.value.as_str());
            let value = other.state.value().or(offered).and_then(|own| transfer(own, other, slot));
            let Some(value) = value.filter(|value| value != Reading::ANY) else { continue };
            let Some(option) = revision.option(&value) else { continue };
            let (label, theirs) = (slot.label, other.label);
            let crosswise = common(&label.name, &theirs.about) + common(&label.about, &theirs.name);
            option.add("carried", other.state.value().is_some());
            option.add("carried role", role);
            option.chance("carried though said", spoken);
            option.count("same name", common(&label.name, &theirs.name));
            option.count("same about", common(&label.about, &theirs.about));
            option.count("name in about", crosswise);
            option.count("theirs said", self.said.has(&theirs.name));
            option.cross("their name", &theirs.name, 0u32);
            option.cross("their about", &theirs.about, 0u32);
            theirs.name.iter().for_each(|&word| option.cross("names", &label.name, word));
            option.add("carried though raised", slot.was_raised());
            let mut siblings = self.group_of(slot.name).filter_map(|own| own.state.value());
            option.add("a sister has it", siblings.any(|own| key(own) == key(&value)));
        }
    }
}

/// One variable's value as another would spell it, if both have listed values or neither has.
fn transfer(value: &str, from: Slot, to: Slot) -> Option<String> {
    let is_alike = from.choices.is_empty() == to.choices.is_empty();
    admit(&to.state.variable, value).ok().filter(|_| is_alike)
}
