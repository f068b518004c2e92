//! The agent's loop, a step in each request.

use crate::Budget;

types! {
    attempt_types:

    /// Chooses the next action towards a goal, from what worked before. Start with `task` and `goal`;
    /// then send the reply's `attempt`. An attempt outlasts a restart, but not an erasure.
    request Act {
        /// At the start: the kind of task. Attempts at one kind learn from each other.
        task: Option<String> = default,
        /// At the start: what is to be done.
        goal: Option<String> = default,
        /// From the last reply.
        attempt: Option<u32> = default,
        /// What can be seen.
        view: String,
        /// What can be done. An action's first word is its verb, or the name of its tool.
        actions: Vec<String>,
        /// How much of the goal has been reached, from 0 to 1. Default: 0.
        progress: Option<f32> = default,
        /// How long the language model may take over a stage, such as 2s. Default: it is not used.
        budget: Option<Budget> = default,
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
        /// Whether a secret was blanked.
        warnings: Vec<String>,
    }

    /// Records a way to reach a goal, for later attempts to learn from.
    request Demonstrate {
        /// The kind of task.
        task: String,
        /// What was to be done.
        goal: String,
        /// The actions, in order.
        steps: Vec<DemonstratedStep>,
    }

    /// One action of a demonstration.
    request DemonstratedStep {
        /// What could be seen beforehand.
        view: String,
        /// What was done.
        action: String,
        /// How much of the goal had been reached afterwards, from 0 to 1.
        progress: f32,
    }

    /// Lists what has been learned from the attempts at a kind of task.
    request Lessons {
        /// The kind of task.
        task: String,
    }

    /// What attempts have taught.
    reply LessonList {
        /// The lessons.
        lessons: Vec<Lesson>,
    }

    /// Something learned from attempts.
    reply Lesson {
        /// Its condition, transition and reason.
        sentence: String,
        /// How often it has been retrieved.
        uses: u32,
        /// From 0 to 1: how likely it is to help.
        utility: f32,
        /// The id of the episode that it comes from.
        event: String,
    }
}
