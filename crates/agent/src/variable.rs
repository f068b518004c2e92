//! One variable's rival values, and how a reading revises them.

use std::collections::{HashMap, VecDeque};

use nearlore_core::task::{Kind, Reading, Variable};
use nearlore_core::{Basis, Belief, Claim, Ending, Event, Source, Subject};

/// A rival less probable than this is dropped.
const NEGLIGIBLE: f32 = 0.01;
/// How many ended beliefs and how many mentions each variable keeps.
pub(crate) const MAX_HISTORY: usize = 6;

/// A variable, and what is believed about it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct VariableState {
    /// As declared.
    pub variable: Variable,
    /// One belief for each rival value, likeliest first. A belief's strength is its probability,
    /// and what they leave over is the probability that there is no value.
    pub rivals: Vec<Belief>,
    /// The newest beliefs that were superseded, oldest first.
    pub past: VecDeque<Belief>,
    /// The newest values that came up without being settled on, newest first.
    pub mentions: VecDeque<Mention>,
    /// For each rival that was worked out from other variables: those, and their values then.
    pub(crate) sources: HashMap<String, Vec<(usize, Option<String>)>>,
    /// The clock when its value last changed.
    pub(crate) changed: usize,
}

/// A value that came up.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Mention {
    /// The value.
    pub value: String,
    /// How probable it is that this variable was meant.
    pub probability: f32,
    /// Who brought it up.
    pub source: Source,
    pub(crate) clock: usize,
}

/// Why a reading does not fit the schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum SchemaViolation {
    #[error("no such variable has been declared")]
    Undeclared,
    #[error("it is worked out from a variable that has not been declared")]
    UndeclaredSource,
    #[error("the value is not one of the variable's choices")]
    NotAChoice,
    #[error("the value is not a number")]
    NotANumber,
}

impl Mention {
    /// Whether this variable was more likely meant than not.
    pub(crate) fn is_likely(&self) -> bool {
        self.probability > 0.5
    }
}

impl VariableState {
    pub(crate) fn new(variable: Variable) -> Self {
        let (rivals, past, mentions, sources) = Default::default();
        Self { variable, rivals, past, mentions, sources, changed: 0 }
    }

    /// The likeliest value, unless it is likelier that there is none.
    pub fn value(&self) -> Option<&str> {
        self.leader().map(value_of)
    }

    /// The probability of [`Self::value`], be it a value or none.
    pub fn probability(&self) -> f32 {
        self.leader().map_or(self.unset(), |belief| belief.claim.strength)
    }

    /// Each rival value and its probability, likeliest first.
    pub fn values(&self) -> impl Iterator<Item = (&str, f32)> {
        self.rivals.iter().map(|belief| (value_of(belief), belief.claim.strength))
    }

    pub(crate) fn leader(&self) -> Option<&Belief> {
        self.rivals.first().filter(|belief| belief.claim.strength >= self.unset())
    }

    fn unset(&self) -> f32 {
        (1.0 - self.values().map(|(_, probability)| probability).sum::<f32>()).max(0.0)
    }

    /// The readings take their share of the probability, and the old values keep the rest.
    pub(crate) fn revise(&mut self, readings: &[(String, &Reading)], event: &Event, clock: usize) {
        let before = self.value().map(key);
        let total: f32 = readings.iter().map(|(_, reading)| reading.probability).sum();
        let old = self.rivals.clone();
        self.rivals.iter_mut().for_each(|belief| belief.claim.strength *= (1.0 - total).max(0.0));
        for (value, reading) in readings.iter().filter(|(value, _)| !value.is_empty()) {
            let share = reading.probability / total.max(1.0);
            match self.rivals.iter_mut().find(|belief| key(value_of(belief)) == key(value)) {
                Some(belief) => {
                    belief.claim.strength = (belief.claim.strength + share).min(1.0);
                    belief.cite(&event.id);
                }
                None => {
                    let (attribute, value) = (self.variable.name.clone(), value.clone());
                    let claim =
                        Claim::new(Subject::Fact { attribute, value }, share, Basis::Stated);
                    self.rivals.push(Belief::new(claim, event.id.clone(), event.at));
                }
            }
        }
        self.rivals.retain(|belief| belief.claim.strength >= NEGLIGIBLE);
        self.rivals.sort_by(|a, b| b.claim.strength.total_cmp(&a.claim.strength));
        for mut belief in old {
            if self.rivals.iter().all(|rival| rival.id != belief.id) {
                belief.ended = Some((event.at, Ending::Superseded));
                self.past.push_back(belief);
            }
        }
        self.past.drain(..self.past.len().saturating_sub(MAX_HISTORY));
        if self.value().map(key) != before {
            self.changed = clock;
        }
    }
}

/// The value as the variable spells it.
pub(crate) fn admit(variable: &Variable, value: &str) -> Result<String, SchemaViolation> {
    let value = value.trim();
    match &variable.kind {
        _ if value.is_empty() || value == Reading::ANY => Ok(value.to_owned()),
        Kind::Number => {
            let number = value.parse::<f64>().ok().filter(|number| number.is_finite());
            number.map(|_| value.to_owned()).ok_or(SchemaViolation::NotANumber)
        }
        Kind::Choice(choices) => {
            let choice = choices.iter().find(|choice| key(choice) == key(value));
            choice.cloned().ok_or(SchemaViolation::NotAChoice)
        }
        _ => Ok(value.to_owned()),
    }
}

/// Values with the same key are one value. Trained trackers hash it, so it must not change.
pub(crate) fn key(value: &str) -> String {
    nearlore_text::lowercase(value.trim())
}

pub(crate) fn value_of(belief: &Belief) -> &str {
    belief.claim.subject.name()
}
