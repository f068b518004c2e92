//! Task state, and the agent's loop.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use nearlore_device::{Draft, task};

use crate::events::stamped;
use crate::{Belief, Device, Recorded, Result, Stamp, budget, count, each, texts};

/// Something that has one value at a time.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Variable {
    /// Unique within the task.
    pub name: String,
    /// What it means.
    #[uniffi(default)]
    pub description: String,
    /// The values that it can take. Default: any text.
    #[uniffi(default)]
    pub choices: Option<Vec<String>>,
    /// Whether, having no choices, it takes only numbers.
    #[uniffi(default)]
    pub number: bool,
}

/// Something to do, and the variables that it depends on.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Step {
    /// Unique within the task.
    pub name: String,
    /// The variables that it cannot do without.
    pub needs: Vec<String>,
    /// Those that it uses if they have a value.
    #[uniffi(default)]
    pub takes: Vec<String>,
    /// What it does.
    #[uniffi(default)]
    pub description: String,
}

/// A value for a variable.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Reading {
    /// The variable's name.
    pub variable: String,
    /// Its value. An empty one takes back what was believed.
    pub value: String,
    /// From 0 to 1. Default: 1.
    #[uniffi(default)]
    pub probability: Option<f32>,
    /// The variables that it was worked out from.
    #[uniffi(default)]
    pub sources: Vec<String>,
}

/// What an observation did.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Observed {
    /// The event's id.
    pub id: String,
    /// The variables whose likeliest value has changed.
    pub changed: Vec<String>,
    /// Those that have gone stale because of it.
    pub stale: Vec<String>,
    /// Readings that do not fit the schema. They are kept, and changed nothing.
    pub misfits: Vec<String>,
    /// What a model failed at.
    #[uniffi(default)]
    pub warnings: Vec<String>,
}

/// What is known for a step. With no gaps, it is sufficient.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Brief {
    /// Each variable that can be relied on.
    pub known: HashMap<String, String>,
    /// Each that cannot: missing, stale, in doubt or over budget.
    pub gaps: HashMap<String, String>,
    /// The same for a prompt.
    pub text: String,
    /// About how many tokens that takes.
    pub tokens: u32,
}

/// A variable, and what is believed about it.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Held {
    /// Its name.
    pub name: String,
    /// known, missing, stale or in doubt.
    pub standing: String,
    /// Likeliest first. A belief's subject is the value, and its strength the probability.
    pub rivals: Vec<Belief>,
}

/// A step that it is time to take.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Call {
    /// The step's name.
    pub step: String,
    /// The variables to take it with.
    pub given: HashMap<String, String>,
}

/// What to do next.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Decision {
    /// One of the actions.
    pub action: String,
    /// The stage that is being worked on, if experience suggests one.
    pub stage: Option<String>,
    /// The action that experience advised, if any.
    pub advice: Option<String>,
    /// What a model failed at.
    pub warnings: Vec<String>,
}

/// One action of a demonstration.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Act {
    /// What could be seen beforehand.
    pub view: String,
    /// What was done.
    pub action: String,
    /// How much of the goal had been reached afterwards, from 0 to 1.
    pub progress: f32,
}

/// Something learned from attempts.
#[derive(Debug, Clone, uniffi::Record)]
pub struct TaskUnit {
    /// Its condition, transition and reason.
    pub sentence: String,
    /// How often it has been retrieved.
    pub uses: u32,
    /// From 0 to 1: how likely it is to help.
    pub utility: f32,
    /// The id of the episode that it comes from.
    pub event: String,
}

/// One attempt at a goal.
#[derive(uniffi::Object)]
pub struct Attempt(Mutex<task::Attempt>);

#[uniffi::export]
impl Attempt {
    /// Starts on a goal. Attempts with the same `task` learn from each other.
    #[uniffi::constructor]
    pub fn new(task: String, goal: String) -> Result<Self> {
        Ok(Self(task::Attempt::new(task.parse()?, goal).into()))
    }
}

impl Attempt {
    fn inner(&self) -> MutexGuard<'_, task::Attempt> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[uniffi::export]
impl Device {
    /// Adds variables and steps to a task. Declaring the same again stores nothing.
    pub fn declare(&self, task: String, variables: Vec<Variable>, steps: Vec<Step>) -> Result<()> {
        let mut schema = task::Schema::default();
        (schema.variables, schema.steps) = (each(variables), each(steps));
        Ok(self.0.declare(&task.parse()?, schema)?)
    }

    /// Records something seen or said. Words with no readings are read by the tracker, or given a
    /// budget, by the language model.
    #[uniffi::method(default(stamp = None, budget_ms = None))]
    pub fn observe(
        &self,
        task: String,
        text: String,
        readings: Vec<Reading>,
        stamp: Option<Stamp>,
        budget_ms: Option<u32>,
    ) -> Result<Observed> {
        let observation =
            each(readings).into_iter().fold(task::Observation::of(text), task::Observation::with);
        let draft = stamped(Draft::observation(task.parse()?, observation), stamp)?;
        let observed = match budget_ms {
            Some(budget_ms) => self.0.observe_within(draft, crate::budget(budget_ms))?,
            None => self.0.observe(draft)?,
        };
        Ok(Observed {
            id: observed.id.to_string(),
            changed: observed.changed,
            stale: observed.stale,
            misfits: texts(observed.misfits),
            warnings: texts(observed.setback),
        })
    }

    /// What a step depends on and nothing else, within a budget of tokens, and what it lacks.
    pub fn brief(&self, task: String, step: Step, tokens: u32) -> Result<Brief> {
        let brief = self.0.brief(&task.parse()?, &step.into(), tokens as usize)?;
        let gaps =
            brief.gaps.into_iter().map(|gap| (gap.variable, gap.lack.name().to_owned())).collect();
        Ok(Brief {
            known: brief.values.into_iter().collect(),
            gaps,
            text: brief.text,
            tokens: count(brief.tokens),
        })
    }

    /// The step that the tracker would take now, if any.
    pub fn next_step(&self, task: String) -> Result<Option<Call>> {
        Ok(self
            .0
            .next_step(&task.parse()?)?
            .map(|call| Call { step: call.step, given: call.values.into_iter().collect() }))
    }

    /// All that is believed about a task.
    pub fn task_state(&self, task: String) -> Result<Vec<Held>> {
        let state = self.0.task(&task.parse()?)?;
        let held = |held: &task::Held| Held {
            name: held.variable.name.clone(),
            standing: state.standing(&held.variable.name).name().to_owned(),
            rivals: each(held.rivals.clone()),
        };
        Ok(state.variables().iter().map(held).collect())
    }

    /// Every task that has events.
    pub fn tasks(&self) -> Result<Vec<String>> {
        Ok(texts(self.0.tasks()?))
    }

    /// Chooses one of `actions`, at this much progress from 0 to 1. The language model has the
    /// budget to weigh stages.
    pub fn step(
        &self,
        attempt: &Attempt,
        view: String,
        actions: Vec<String>,
        progress: f32,
        budget_ms: u32,
    ) -> Result<Decision> {
        let stepped = self.0.step(
            &mut attempt.inner(),
            &task::Situation::new(view, actions, progress),
            budget(budget_ms),
        )?;
        let task::Decision { action, stage, advice, .. } = stepped.decision;
        Ok(Decision { action, stage, advice, warnings: texts(stepped.setbacks) })
    }

    /// Records an attempt, and learns from it.
    pub fn finish(&self, attempt: &Attempt, progress: f32, success: bool) -> Result<Recorded> {
        Ok(self.0.finish(attempt.inner().clone(), progress, success)?.into())
    }

    /// Records a way to reach a goal.
    pub fn demonstrate(&self, task: String, goal: String, acts: Vec<Act>) -> Result<Recorded> {
        let act = |before: &mut f32, act: Act| {
            Some(task::Act::new(
                act.view,
                act.action,
                std::mem::replace(before, act.progress),
                act.progress,
            ))
        };
        let episode = task::Episode::new(goal, acts.into_iter().scan(0.0, act).collect(), true);
        Ok(self.0.record(Draft::episode(task.parse()?, episode))?.into())
    }

    /// What has been learned from the attempts at a task.
    pub fn task_units(&self, task: String) -> Result<Vec<TaskUnit>> {
        let unit = |task::TaskUnit { sentence, uses, utility, event, .. }| TaskUnit {
            sentence,
            uses,
            utility,
            event: event.to_string(),
        };
        Ok(self.0.task_units(&task.parse()?)?.into_iter().map(unit).collect())
    }
}

impl From<Variable> for task::Variable {
    fn from(Variable { name, description, choices, number }: Variable) -> Self {
        let variable = Self::new(name).described(description);
        choices.into_iter().fold(if number { variable.number() } else { variable }, Self::one_of)
    }
}

impl From<Step> for task::Step {
    fn from(Step { name, needs, takes, description }: Step) -> Self {
        Self::new(name).described(description).needs(needs).takes(takes)
    }
}

impl From<Reading> for task::Reading {
    fn from(Reading { variable, value, probability, sources }: Reading) -> Self {
        Self::new(variable, value).probability(probability.unwrap_or(1.0)).derived_from(sources)
    }
}
