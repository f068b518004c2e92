//! Recall for one step: the variables that it depends on, and nothing else.

use std::collections::HashSet;

use nearlore_core::task::Step;

use crate::{Status, TaskState};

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
    pub status: Status,
    /// The values that it may have, with their probabilities.
    pub rivals: Vec<(String, f32)>,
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
}

impl TaskState {
    /// What `step` depends on, within `budget` tokens as `count_tokens` counts them. A variable
    /// that it only takes is left out while it has no value.
    pub fn brief(&self, step: &Step, budget: usize, count_tokens: fn(&str) -> usize) -> Brief {
        let (mut text, mut tokens) = (String::new(), 0);
        // Line breaks are taken out, so that a value cannot pose as a variable.
        let mut write = |line: String| {
            let is_break = |c: char| c.is_control() || "\u{2028}\u{2029}".contains(c);
            let line = line.replace(is_break, " ") + "\n";
            let cost = count_tokens(&line);
            let fits = cost <= budget - tokens;
            if fits {
                text.push_str(&line);
                tokens += cost;
            }
            fits
        };
        let (mut values, mut gaps, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for (at, name) in step.uses().enumerate().filter(|&(_, name)| seen.insert(name)) {
            let value = self.value(name).unwrap_or_default();
            let status = match self.status(name) {
                Status::Known if write(format!("{name}: {value}")) => {
                    values.push((name.clone(), value.to_owned()));
                    continue;
                }
                Status::Known => Status::OverBudget,
                Status::Missing if at >= step.needs.len() => continue,
                status => status,
            };
            let rivals = self.variable(name).into_iter().flat_map(|known| known.values());
            let rivals = rivals.map(|(value, probability)| (value.to_owned(), probability));
            gaps.push(Gap { variable: name.clone(), status, rivals: rivals.collect() });
        }
        for Gap { variable, status, rivals } in &gaps {
            let label = format!("{variable} ({})", status.name());
            let rivals: Vec<&str> = rivals.iter().map(|(value, _)| value.as_str()).collect();
            write(match status {
                Status::Stale | Status::InDoubt => format!("{label}: {}", rivals.join(" or ")),
                _ => label,
            });
        }
        Brief { step: step.name.clone(), values, gaps, text, tokens }
    }
}
