//! The agent's loop in a host's own environment.

use std::time::Duration;

use nearlore_agent::practice::{Attempt, Decision, Judge, Situation, TaskUnit};
use nearlore_core::task::Episode;
use nearlore_core::{Source, TaskId};
use nearlore_model::{Control, Prompt};

use super::Device;
use crate::{Draft, Recorded, Result, Setback};

/// What an agent acts in: a game, a shell, a set of tools.
pub trait Environment {
    /// What can be seen and done now. With no actions, the attempt is over; it has succeeded if
    /// the progress is 1.
    fn observe(&mut self) -> Situation;
    /// Carries out one of the actions.
    fn act(&mut self, decision: &Decision);
}

/// What [`Device::step`] chose.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Stepped {
    /// The action, and the experience behind it.
    pub decision: Decision,
    /// What a model failed at, or had no time for.
    pub setbacks: Vec<Setback>,
}

/// How [`Device::pursue`] went.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// What was done, and whether it succeeded. It has been recorded.
    pub episode: Episode,
    /// What a model failed at, each once.
    pub setbacks: Vec<Setback>,
}

impl Device {
    /// Runs an attempt to its end, or for at most `steps`, and records it. Each step has `budget`
    /// for the language model. [`Self::interrupt`] ends it after the step in hand.
    pub fn pursue(
        &self,
        mut attempt: Attempt,
        environment: &mut dyn Environment,
        steps: usize,
        budget: Duration,
    ) -> Result<Outcome> {
        let (control, mut situation, mut setbacks) =
            (self.control(Duration::MAX), environment.observe(), Vec::new());
        for _ in 0..steps {
            if situation.actions.is_empty() || attempt.is_full() || control.check().is_err() {
                break;
            }
            let stepped = self.step(&mut attempt, &situation, budget)?;
            environment.act(&stepped.decision);
            let fresh: Vec<Setback> = stepped
                .setbacks
                .into_iter()
                .filter(|setback| !setbacks.contains(setback))
                .collect();
            setbacks.extend(fresh);
            situation = environment.observe();
        }
        let success = situation.progress >= 1.0;
        let episode = attempt.clone().finish(situation.progress, success);
        self.finish(attempt, situation.progress, success)?;
        Ok(Outcome { episode, setbacks })
    }

    /// Chooses a stage if none is in hand, and then an action. The language model has `budget` to
    /// weigh the stages; with none, experience alone decides.
    pub fn step(
        &self,
        attempt: &mut Attempt,
        situation: &Situation,
        budget: Duration,
    ) -> Result<Stepped> {
        let consent = self.consent();
        let (generation, knowhow, shared) = self.read(|state| {
            Ok((
                state.generation,
                state.knowhow.get(&state.store, attempt.task())?,
                state.shared_stages(&consent, attempt.task())?,
            ))
        })?;
        let control = (!budget.is_zero()).then(|| self.control(budget));
        let mut models = Models { device: self, control, setbacks: Vec::new() };
        let decision = knowhow.decide(attempt, situation, &shared, &mut models)?;
        if self.read(|state| Ok(state.generation != generation))? {
            // The models may have cached something of what was erased meanwhile.
            self.drop_caches();
        }
        Ok(Stepped { decision, setbacks: models.setbacks })
    }

    /// Records an attempt that ended at this much `progress`. A success becomes a demonstration,
    /// a fall in progress a lesson, and each unit that was retrieved gains or loses utility.
    pub fn finish(&self, attempt: Attempt, progress: f32, success: bool) -> Result<Recorded> {
        let task = attempt.task().clone();
        self.record(
            Draft::episode(task, attempt.finish(progress, success)).source(Source::Assistant),
        )
    }

    /// What has been learned from the attempts at a task.
    pub fn task_units(&self, task: &TaskId) -> Result<Vec<TaskUnit>> {
        self.read(|state| Ok(state.knowhow.get(&state.store, task)?.units()))
    }
}

struct Models<'a> {
    device: &'a Device,
    control: Option<Control>,
    setbacks: Vec<Setback>,
}

impl Judge for Models<'_> {
    fn stages(&mut self, goal: &str, done: &[String], stages: &[String]) -> Option<Vec<f32>> {
        let (model, control) = self.device.model.as_deref().zip(self.control.as_ref())?;
        let done = if done.is_empty() { "nothing".to_owned() } else { done.join("; ") };
        let prompt = Prompt::new(self.device.scope.clone())
            .system("Name the next stage of the task, in a few words.")
            .user(format!("Task: {goal}\nDone so far: {done}"))
            .answer_start("Next:");
        let answers: Vec<String> = stages.iter().map(|stage| format!(" {stage}")).collect();
        let answers: Vec<&str> = answers.iter().map(String::as_str).collect();
        let scores = crate::scoring::score(model, &prompt, &answers, control);
        let scores =
            scores.map_err(|error| self.setbacks.push(Setback::Stages(error.to_string()))).ok()?;
        Some(
            scores
                .iter()
                .zip(stages)
                .map(|(score, stage)| score / stage.split(' ').count() as f32)
                .collect(),
        )
    }

    fn nearness(&mut self, ideals: &[String], texts: &[String]) -> Option<Vec<f32>> {
        let all: Vec<&str> = ideals.iter().chain(texts).map(String::as_str).collect();
        let vectors = self.device.interpreter.vectors(&all);
        let vectors = vectors
            .map_err(|error| self.setbacks.push(Setback::Embedder(error.to_string())))
            .ok()?;
        let (ideals, texts) = vectors.split_at_checked(ideals.len())?;
        let mean = |text: &[f32]| {
            ideals.iter().map(|ideal| nearlore_text::dot(ideal, text)).sum::<f32>()
                / ideals.len().max(1) as f32
        };
        Some(texts.iter().map(|text| mean(text)).collect())
    }
}
