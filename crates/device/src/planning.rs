//! Who decides what maintenance does.
//!
//! The model planner is told every three events what kinds of work are waiting. Its score for each
//! operation is set against its score for doing nothing, each less its score with no findings. If
//! it fails, the rules stand in and the failure is reported.

use std::collections::HashMap;
use std::num::NonZeroUsize;

use nearlore_core::lifecycle::{Health, Operation, Plan, Planner};
use nearlore_model::{Control, Error, LanguageModel, Prompt, Scope};

use crate::scoring;

/// Which planner chooses the operations. What the user says takes effect at once under each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Planning {
    /// Each operation runs as soon as an event meets its condition. Needs no model.
    #[default]
    Rules,
    /// The language model chooses, every three events. Without one, or if it fails, rules do.
    Model,
    /// Every operation runs once this many events are pending.
    Interval(NonZeroUsize),
}

/// Each operation, what calls for it, and the word by which the model chooses it.
const CHOICES: [(Operation, &str, &str); 6] = [
    (Operation::Extract, "new patterns", " extract"),
    (Operation::Reinforce, "confirmed beliefs", " reinforce"),
    (Operation::Weaken, "doubtful beliefs", " weaken"),
    (Operation::Consolidate, "duplicate beliefs", " merge"),
    (Operation::Forget, "dead beliefs", " forget"),
    (Operation::Resynthesise, "stale profile", " rewrite"),
];
const NOTHING: &str = " nothing";

/// Shows the model what the pending events would call for, and scores each answer against how
/// likely it is anyway. The model sees counts, and none of the user's text.
pub(crate) struct ModelPlanner<'a> {
    model: &'a dyn LanguageModel,
    scope: &'a Scope,
    control: &'a Control,
    /// The same findings recur, and the model would answer them the same.
    answers: HashMap<String, Vec<f32>>,
    /// Why the rules took over, if they did.
    pub failure: Option<String>,
}

impl<'a> ModelPlanner<'a> {
    pub fn new(model: &'a dyn LanguageModel, scope: &'a Scope, control: &'a Control) -> Self {
        Self { model, scope, control, answers: HashMap::new(), failure: None }
    }

    fn choose(&mut self, health: &Health) -> Result<Plan, Error> {
        let found = CHOICES.iter().filter(|(operation, ..)| health.work.count(*operation) > 0);
        let found: Vec<&str> = found.map(|&(_, finding, _)| finding).collect();
        if found.is_empty() {
            return Ok(Plan::default());
        }
        let (scores, anyway) = (self.ask(&found.join(", "))?, self.ask("N/A")?);
        let lift = |at: usize| scores[at] - anyway[at];
        let chosen = (0..CHOICES.len()).filter(|&at| lift(at) > lift(CHOICES.len()));
        Ok(chosen.map(|at| CHOICES[at].0).collect())
    }

    fn ask(&mut self, findings: &str) -> Result<Vec<f32>, Error> {
        if let Some(scores) = self.answers.get(findings) {
            return Ok(scores.clone());
        }
        let examples = CHOICES.map(|(_, finding, word)| format!("Found: {finding}. Do:{word}\n"));
        let prompt = Prompt::new(self.scope.clone())
            .system(
                "You look after a memory of a person's tastes. Name an operation that it needs.",
            )
            .user(format!("{}Found: no change. Do:{NOTHING}", examples.concat()))
            .answer_start(format!("Found: {findings}. Do:"));
        let words: Vec<&str> = CHOICES.iter().map(|&(.., word)| word).chain([NOTHING]).collect();
        let scores = scoring::score(self.model, &prompt, &words, self.control)?;
        Ok(self.answers.entry(findings.to_owned()).or_insert(scores).clone())
    }
}

impl Planner for ModelPlanner<'_> {
    fn batch(&self) -> NonZeroUsize {
        const { NonZeroUsize::new(3).unwrap() }
    }

    fn plan(&mut self, health: &dyn Fn() -> Health) -> Option<Plan> {
        if self.failure.is_none() {
            match self.choose(&health()) {
                Ok(plan) => return Some(plan),
                Err(Error::Interrupted | Error::OutOfTime) => return None,
                Err(error) => self.failure = Some(error.to_string()),
            }
        }
        Some(Plan::EVERYTHING)
    }
}
