//! The state of a task, across requests and sessions.

use crate::{Budget, Source, Time, Values};

/// What is wrong with each variable.
pub type Gaps = std::collections::BTreeMap<String, VariableStatus>;

types! {
    task_types:

    /// Adds variables and steps to a task, which starts with its first declaration.
    request Declare {
        /// The task's name.
        task: String,
        /// What there is to know. One with a known name takes the older one's place.
        variables: Vec<Variable> = default,
        /// What there is to do.
        steps: Vec<Step> = default,
    }

    /// Something that has one value at a time.
    request Variable {
        /// Unique within the task.
        name: String,
        /// What it means.
        description: Option<String> = default,
        /// The values that it can take. Default: any text.
        choices: Option<Vec<String>> = default,
        /// Whether it takes only numbers.
        number: bool = default,
    }

    /// Something to do, and the variables that it depends on.
    request Step {
        /// Unique within the task.
        name: String,
        /// What it does.
        description: Option<String> = default,
        /// The variables that it cannot do without.
        needs: Vec<String> = default,
        /// Those that it uses if they have a value.
        takes: Vec<String> = default,
    }

    /// Records something seen or said in a task. Words with no readings are read by the tracker, if one is
    /// configured, and otherwise by the language model, if it is on the disk.
    request Observe {
        /// The task's name.
        task: String,
        /// The words.
        text: Option<String> = default,
        /// What the variables now are. Several readings of one variable are rivals.
        readings: Vec<Reading> = default,
        /// Who it came from. Default: user.
        source: Option<Source> = default,
        /// An id counts once, so give one wherever the request may be retried.
        id: Option<String> = default,
        /// When it happened. Default: now.
        at: Option<Time> = default,
        /// Has the language model read the words, for up to this long. Default: 10s if there is no tracker.
        budget: Option<Budget> = default,
    }

    /// A value for a variable.
    request Reading {
        /// The variable's name.
        variable: String,
        /// Its value. An empty one takes back what was believed.
        value: String,
        /// From 0 to 1. Default: 1.
        probability: Option<f32> = default,
        /// The variables that it was worked out from. It goes stale when one of them changes.
        from: Vec<String> = default,
    }

    /// What an observation did.
    reply Observed {
        /// The event's id.
        id: String,
        /// False if an event with this id was there already.
        new: bool,
        /// The variables whose likeliest value has changed.
        changed: Vec<String>,
        /// Those that have gone stale because of it.
        stale: Vec<String>,
        /// Readings that do not fit the schema. They are kept, and changed nothing.
        misfits: Vec<String>,
        /// The step that the tracker would take now, if any.
        next_step: Option<String>,
        /// What a model failed at.
        warnings: Vec<String>,
    }

    /// Recalls what a step depends on and nothing else, and names what it lacks. Give `step` or `needs`.
    request Brief {
        /// The task's name.
        task: String,
        /// A declared step.
        step: Option<String> = default,
        /// The variables that an undeclared step needs.
        needs: Option<Vec<String>> = default,
        /// The most tokens of text. Default: 1000.
        tokens: Option<u32> = default,
    }

    /// What is known for a step.
    reply Briefed {
        /// Whether the step can be taken on this alone.
        sufficient: bool,
        /// Each variable that can be relied on.
        values: Values,
        /// Each that cannot, and why.
        gaps: Gaps,
        /// The same for a prompt.
        text: String,
        /// About how many tokens that takes.
        tokens: u32,
    }

    /// All that is believed about a task, and the names of all tasks.
    request ReadTask {
        /// The task's name. Without one, only the names are given.
        task: Option<String> = default,
    }

    /// A task's state.
    reply TaskState {
        /// Every task that has events.
        tasks: Vec<String>,
        /// This one's variables.
        variables: Vec<VariableState>,
        /// Its readings that do not fit the schema.
        misfits: Vec<String>,
    }

    /// A variable, and what is believed about it.
    reply VariableState {
        /// Its name.
        name: String,
        /// Whether it can be relied on.
        standing: VariableStatus,
        /// Each value that it may have, likeliest first.
        rivals: Vec<Rival>,
    }

    /// One value that a variable may have.
    reply Rival {
        /// The value.
        value: String,
        /// From 0 to 1.
        probability: f32,
        /// The ids of the observations that it rests on.
        evidence: Vec<String>,
    }

    /// Asks the tracker whether it is time to take one of a task's steps.
    request NextStep {
        /// The task's name.
        task: String,
    }

    /// What the tracker would do now.
    reply DueStep {
        /// The step's name, if it is time for one.
        step: Option<String>,
        /// The variables to take it with.
        values: Values,
    }

    /// Whether a variable can be relied on.
    enum VariableStatus {
        /// It can.
        Known = "known",
        /// It has no value.
        Missing = "missing",
        /// Something that it was worked out from has changed.
        Stale = "stale",
        /// No one of its values is likely enough.
        InDoubt = "in doubt",
        /// It did not fit in a brief's tokens.
        OverBudget = "over budget",
    }
}
