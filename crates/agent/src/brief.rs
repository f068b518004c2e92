//! Recall for one step: the variables that it depends on, and nothing else.

use std::collections::HashSet;

use nearlore_core::task::Step;
use nearlore_recall::estimate_tokens;

use crate::{Standing, TaskState};

/// What is known for a step. Each variable that the step needs is either in `values` or in `gaps`.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct Brief {
    /// The step's name.
    pub step: String,
    /// Each variable that can be relied on, with its value.
    pub values: Vec<(String, String)>,
    /// Those that cannot, so that the agent can ask or look back.
    pub gaps: Vec<Gap>,
    /// The same for a prompt, one variable a line, as far as the budget goes.
    pub text: String,
    /// About how many tokens that takes, erring on the high side. Never over the budget.
    pub tokens: usize,
}

/// A variable that a step depends on and cannot rely on.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Gap {
    /// Its name.
    pub variable: String,
    /// What is wrong.
    pub lack: Lack,
    /// The values that it may have, with their probabilities.
    pub rivals: Vec<(String, f32)>,
}

/// Why a variable is a [`Gap`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lack {
    /// See [`Standing::Missing`].
    Missing,
    /// See [`Standing::Stale`].
    Stale,
    /// See [`Standing::InDoubt`].
    InDoubt,
    /// It is known, but the budget had no room for it.
    OverBudget,
}

impl Lack {
    /// "missing", "stale", "in doubt" or "over budget".
    pub fn name(self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Stale => "stale",
            Self::InDoubt => "in doubt",
            Self::OverBudget => "over budget",
        }
    }
}

impl Brief {
    /// Whether the step can be taken on this alone.
    pub fn is_sufficient(&self) -> bool {
        self.gaps.is_empty()
    }

    /// The value of a variable, if it can be relied on.
    pub fn value(&self, variable: &str) -> Option<&str> {
        self.values.iter().find(|(name, _)| name == variable).map(|(_, value)| value.as_str())
    }

    /// Adds a line if it fits. Line breaks are taken out, so that a value cannot pose as a variable.
    fn write(&mut self, line: &str, budget: usize) -> bool {
        let line =
            line.replace(|c: char| c.is_control() || "\u{2028}\u{2029}".contains(c), " ") + "\n";
        let cost = estimate_tokens(&line);
        let fits = cost <= budget - self.tokens;
        if fits {
            self.text.push_str(&line);
            self.tokens += cost;
        }
        fits
    }
}

impl TaskState {
    /// What `step` depends on, within `budget` tokens. A variable that it only takes is left out
    /// while it has no value.
    pub fn brief(&self, step: &Step, budget: usize) -> Brief {
        let mut brief = Brief { step: step.name.clone(), ..Brief::default() };
        let mut seen = HashSet::new();
        for (at, name) in step.uses().enumerate().filter(|&(_, name)| seen.insert(name)) {
            let value = self.value(name).unwrap_or_default();
            let lack = match self.standing(name) {
                Standing::Known if brief.write(&format!("{name}: {value}"), budget) => {
                    brief.values.push((name.clone(), value.to_owned()));
                    continue;
                }
                Standing::Known => Lack::OverBudget,
                Standing::Missing if at >= step.needs.len() => continue,
                Standing::Missing => Lack::Missing,
                Standing::Stale => Lack::Stale,
                Standing::InDoubt => Lack::InDoubt,
            };
            let rivals = self.variable(name).into_iter().flat_map(|held| held.values());
            let rivals = rivals.map(|(value, probability)| (value.to_owned(), probability));
            brief.gaps.push(Gap { variable: name.clone(), lack, rivals: rivals.collect() });
        }
        for Gap { variable, lack, rivals } in brief.gaps.clone() {
            let values: Vec<&str> = rivals.iter().map(|(value, _)| value.as_str()).collect();
            let line = match lack {
                Lack::Stale | Lack::InDoubt => {
                    format!("{variable} ({}): {}", lack.name(), values.join(" or "))
                }
                _ => format!("{variable} ({})", lack.name()),
            };
            brief.write(&line, budget);
        }
        brief
    }
}
