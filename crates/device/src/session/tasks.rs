//! The state of a task, across requests and sessions.

use std::time::Duration;

use nearlore_api::{self as api, Code, Result};

use super::events::stamp;
use super::replies::{count, texts, variant};
use super::{Session, one_of, parse};
use crate::task::{Observation, Reading, Schema, Step, Variable};
use crate::{Draft, TaskId};

/// How long the language model may read an observation, unless the request says.
const READING_BUDGET: Duration = Duration::from_secs(10);

impl Session {
    /// See [`api::Declare`].
    pub fn declare(&self, request: api::Declare) -> Result<api::TaskState> {
        let mut schema = Schema::default();
        for api::Variable { name, description, choices, number } in request.variables {
            let variable = Variable::new(name).described(description.unwrap_or_default());
            schema = schema.variable(match (choices, number) {
                (Some(_), true) => {
                    return Err(Code::InvalidInput
                        .because("a variable can have choices or be a number, but not both"));
                }
                (Some(choices), false) => variable.one_of(choices),
                (None, true) => variable.number(),
                (None, false) => variable,
            });
        }
        for api::Step { name, description, needs, takes } in request.steps {
            let step = Step::new(name).described(description.unwrap_or_default());
            schema = schema.step(step.needs(needs).takes(takes));
        }
        self.device.declare(&parse(&request.task)?, schema)?;
        self.task(api::ReadTask { task: Some(request.task) })
    }

    /// See [`api::Observe`].
    pub fn observe(&self, request: api::Observe) -> Result<api::Observed> {
        let mut observation = Observation::of(request.text.unwrap_or_default());
        for api::Reading { variable, value, probability, from } in request.readings {
            let reading = Reading::new(variable, value).probability(probability.unwrap_or(1.0));
            observation = observation.with(reading.derived_from(from));
        }
        let task: TaskId = parse(request.task)?;
        let draft = Draft::observation(task.clone(), observation);
        let draft = stamp(draft, request.id, request.at, request.source)?;
        let has_tracker = self.device.has_tracker();
        let default = || (!has_tracker && self.host.has_model()).then_some(READING_BUDGET);
        let observed = match request.budget.map(|budget| budget.0).or_else(default) {
            Some(budget) => self.device.observe_within(draft, budget)?,
            None => self.device.observe(draft)?,
        };
        let is_tracked = has_tracker && request.source.is_none_or(|who| who == api::Source::User);
        let next = if is_tracked { self.device.next_step(&task)? } else { None };
        Ok(api::Observed {
            id: observed.id.to_string(),
            new: observed.new,
            changed: observed.changed,
            stale: observed.stale,
            misfits: texts(observed.misfits),
            next_step: next.map(|call| call.step),
            warnings: texts(observed.warning),
        })
    }

    /// See [`api::Brief`].
    pub fn brief(&self, request: api::Brief) -> Result<api::Briefed> {
        let task = parse(request.task)?;
        let declared = |name: String| {
            let step = self.device.task(&task)?.step(&name).cloned();
            step.ok_or_else(|| {
                Code::NotFound.because("the task has no such step; declare it first")
            })
        };
        let undeclared = |needs| Ok(Step::new("step").needs(needs));
        let step =
            one_of([request.step.map(declared), request.needs.map(undeclared)], "step and needs")??;
        let brief = self.device.brief(&task, &step, request.tokens.unwrap_or(1000) as usize)?;
        Ok(api::Briefed {
            sufficient: brief.is_sufficient(),
            gaps: brief
                .gaps
                .into_iter()
                .map(|gap| (gap.variable, variant(gap.status.name())))
                .collect(),
            values: brief.values.into_iter().collect(),
            text: brief.text,
            tokens: count(brief.tokens),
        })
    }

    /// See [`api::ReadTask`].
    pub fn task(&self, request: api::ReadTask) -> Result<api::TaskState> {
        let state = request.task.map(|task| self.device.task(&parse(task)?));
        let state = state.transpose()?.unwrap_or_default();
        let variables = state.variables().iter().map(|held| {
            let rivals =
                held.values().zip(&held.rivals).map(|((value, probability), belief)| api::Rival {
                    value: value.to_owned(),
                    probability,
                    evidence: texts(&belief.evidence),
                });
            api::VariableState {
                name: held.variable.name.clone(),
                standing: variant(state.status(&held.variable.name).name()),
                rivals: rivals.collect(),
            }
        });
        Ok(api::TaskState {
            tasks: texts(self.device.tasks()?),
            variables: variables.collect(),
            misfits: texts(state.misfits()),
        })
    }

    /// See [`api::NextStep`].
    pub fn next_step(&self, request: api::NextStep) -> Result<api::DueStep> {
        let call = self.device.next_step(&parse(request.task)?)?;
        let (step, values) = call.map(|call| (call.step, call.values)).unzip();
        Ok(api::DueStep { step, values: values.into_iter().flatten().collect() })
    }
}
