use super::{check_list, check_name, check_share, names};
use crate::{Claim, Content, InvalidInput};

/// Something seen or said during a task, and what it tells of the variables.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
#[must_use]
pub struct Observation {
    /// The words, if there were any.
    pub text: String,
    /// What the variables now are. Several readings of one variable are rivals.
    pub readings: Vec<Reading>,
    /// Values that came up without being settled on, such as an offer. They change no belief.
    pub mentions: Vec<Reading>,
    /// The step that is being worked towards, and how probable that is.
    pub step: Option<(String, f32)>,
}

/// A value for a variable.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Reading {
    /// The variable's name.
    pub variable: String,
    /// Its value. An empty one takes back what was believed.
    pub value: String,
    /// From 0 to 1. What the readings of a variable leave over stays with its earlier values.
    pub probability: f32,
    /// The variables that the value was worked out from. It goes stale when one of them changes.
    pub from: Vec<String>,
}

impl Observation {
    /// These words, with no readings yet.
    pub fn of(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Adds a reading.
    pub fn with(mut self, reading: Reading) -> Self {
        self.readings.push(reading);
        self
    }

    pub(super) fn describe(&self) -> String {
        if !self.text.is_empty() {
            return self.text.clone();
        }
        let pair = |reading: &Reading| format!("{} = {}", reading.variable, reading.value);
        self.readings.iter().map(pair).collect::<Vec<_>>().join("; ")
    }

    pub(super) fn texts(&self) -> Vec<&str> {
        let all = self.readings.iter().chain(&self.mentions);
        let read = all.flat_map(|one| [&one.variable, &one.value].into_iter().chain(&one.from));
        let step = self.step.iter().map(|(name, _)| name);
        read.chain(step).chain([&self.text]).map(String::as_str).collect()
    }

    pub(super) fn check(&self) -> Result<(), InvalidInput> {
        let what = "an observation";
        if self.text.trim().is_empty() && self.readings.is_empty() {
            return Err(InvalidInput::Empty { what });
        }
        InvalidInput::check_size(what, self.text.len(), Content::MAX_TEXT_BYTES, "bytes")?;
        check_list("the list of readings", &self.readings)?;
        check_list("the list of mentions", &self.mentions)?;
        for reading in self.readings.iter().chain(&self.mentions) {
            check_list("what a value comes from", &reading.from)?;
            reading.from.iter().chain([&reading.variable]).try_for_each(|name| check_name(name))?;
            InvalidInput::check_size("a value", reading.value.len(), Claim::MAX_BYTES, "bytes")?;
            check_share("a probability", reading.probability)?;
        }
        self.step.iter().try_for_each(|&(_, probability)| check_share("a probability", probability))
    }
}

impl Reading {
    /// The value that says that any will do. Every variable takes it.
    pub const ANY: &str = "any";

    /// A value that is certain.
    pub fn new(variable: impl Into<String>, value: impl Into<String>) -> Self {
        Self { variable: variable.into(), value: value.into(), probability: 1.0, from: Vec::new() }
    }

    /// Sets how probable it is.
    pub fn probability(self, probability: f32) -> Self {
        Self { probability, ..self }
    }

    /// Names the variables that it was worked out from.
    pub fn derived_from(self, variables: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { from: names(variables), ..self }
    }
}
