//! The agent's loop, a step in each request.

use nearlore_api::{self as api, Code, Result};

use super::replies::texts;
use super::{Session, parse};
use crate::Draft;
use crate::task::{Act, Attempt, Episode, Situation};

impl Session {
    /// See [`api::Act`].
    pub fn act(&self, request: api::Act) -> Result<api::Acted> {
        let (number, mut attempt) = match (request.attempt, request.task, request.goal) {
            (Some(number), None, None) => (number, self.attempt(number)?),
            // The number is random, so that one from an earlier session is not taken for this attempt's.
            (None, Some(task), Some(goal)) => {
                (u32::from_le_bytes(crate::draft::random()), Attempt::new(parse(task)?, goal))
            }
            _ => return Err(Code::InvalidInput.because("give either task and goal, or attempt")),
        };
        let situation =
            Situation::new(request.view, request.actions, request.progress.unwrap_or(0.0));
        let budget = request.budget.map(|budget| budget.0).unwrap_or_default();
        let stepped = self.device.step(&mut attempt, &situation, budget)?;
        self.device.put_attempt(number, Some(attempt), request.attempt.is_none())?;
        Ok(api::Acted {
            attempt: number,
            action: stepped.decision.action,
            stage: stepped.decision.stage,
            advice: stepped.decision.advice,
            warnings: texts(stepped.warnings),
        })
    }

    /// See [`api::Finish`].
    pub fn finish(&self, request: api::Finish) -> Result<api::Finished> {
        let attempt = self.attempt(request.attempt)?;
        let recorded = self.device.finish(attempt, request.progress, request.success)?;
        self.device.put_attempt(request.attempt, None, false)?;
        Ok(api::Finished { id: recorded.id.to_string(), warnings: texts(recorded.warning) })
    }

    /// See [`api::Demonstrate`].
    pub fn demonstrate(&self, request: api::Demonstrate) -> Result<api::Finished> {
        let acts = request.steps.into_iter().scan(0.0, |progress, step| {
            let before = std::mem::replace(progress, step.progress);
            Some(Act::new(step.view, step.action, before, step.progress))
        });
        let episode = Episode::new(request.goal, acts.collect(), true);
        let recorded = self.device.record(Draft::episode(parse(request.task)?, episode))?;
        Ok(api::Finished { id: recorded.id.to_string(), warnings: texts(recorded.warning) })
    }

    /// See [`api::Lessons`].
    pub fn lessons(&self, request: api::Lessons) -> Result<api::LessonList> {
        let lessons =
            self.device.task_units(&parse(request.task)?)?.into_iter().map(|unit| api::Lesson {
                sentence: unit.sentence,
                uses: unit.uses,
                utility: unit.utility,
                event: unit.event.to_string(),
            });
        Ok(api::LessonList { lessons: lessons.collect() })
    }

    fn attempt(&self, number: u32) -> Result<Attempt> {
        let found = self.device.open_attempt(number)?;
        found.ok_or_else(|| {
            Code::NotFound.because("no unfinished attempt has this number; start a new one")
        })
    }
}
