//! The agent's loop, a step in each request.

use nearlore_device::task::{Attempt, Situation};

use super::{Call, Session, messages, warnings};
use crate::{Code, Result};

messages! {
    /// Chooses the next action towards a goal, from what worked before. Start with `task` and `goal`;
    /// then send the reply's `attempt`. An attempt is forgotten if the daemon stops before it is finished.
    request Act {
        /// At the start: the kind of task. Attempts at one kind learn from each other.
        task: Option<String>,
        /// At the start: what is to be done.
        goal: Option<String>,
        /// From the last reply.
        attempt: Option<u32>,
        /// What can be seen.
        view: String,
        /// What can be done. An action's first word is its verb, or the name of its tool.
        actions: Vec<String>,
        /// How much of the goal has been reached, from 0 to 1. Default: 0.
        progress: Option<f32>,
        /// How long the language model may take over a stage, such as 2s. Default: it is not used.
        budget: Option<String>,
    }

    /// What to do.
    reply Acted {
        /// To send with the next step, and with the outcome.
        attempt: u32,
        /// One of the actions.
        action: String,
        /// The stage that is being worked on, if experience suggests one.
        stage: Option<String>,
        /// The action that experience advised, if any.
        advice: Option<String>,
        /// What a model failed at.
        warnings: Vec<String>,
    }

    /// Ends an attempt, and learns from it.
    request Finish {
        /// From the last step.
        attempt: u32,
        /// Whether the goal was reached.
        success: bool,
        /// How much of it was, from 0 to 1. Less than before marks the last action as a setback.
        progress: f32,
    }

    /// An attempt that has been recorded.
    reply Finished {
        /// The event's id.
        id: String,
    }
}

impl Call for Act {
    const NAME: &str = "act";
    const LIMIT: usize = 8 << 20;
    type Reply = Acted;

    fn run(self, Session { device, service, user }: &Session) -> Result<Acted> {
        let budget =
            self.budget.as_deref().map(crate::parse_duration).transpose()?.unwrap_or_default();
        let mut attempt = match (self.attempt, self.task, self.goal) {
            (Some(number), None, None) => service.attempts.get(user, number)?,
            (None, Some(task), Some(goal)) => Attempt::new(task.parse()?, goal),
            _ => return Err(Code::InvalidInput.because("give either task and goal, or attempt")),
        };
        let stepped = device.step(
            &mut attempt,
            &Situation::new(self.view, self.actions, self.progress.unwrap_or(0.0)),
            budget,
        )?;
        let (decision, attempt) =
            (stepped.decision, service.attempts.put(user, self.attempt, attempt));
        Ok(Acted {
            attempt,
            action: decision.action,
            stage: decision.stage,
            advice: decision.advice,
            warnings: warnings(stepped.setbacks),
        })
    }
}

impl Call for Finish {
    const NAME: &str = "finish";
    const CHANGES: bool = true;
    type Reply = Finished;

    fn run(self, Session { device, service, user }: &Session) -> Result<Finished> {
        let recorded = device.finish(
            service.attempts.get(user, self.attempt)?,
            self.progress,
            self.success,
        )?;
        service.attempts.remove(user, Some(self.attempt));
        Ok(Finished { id: recorded.id.to_string() })
    }
}
