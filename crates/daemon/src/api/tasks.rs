//! The state of a task, across requests and sessions.

use nearlore_device::task::{self, Observation, Reading, Schema, Step, TaskState, Variable};
use nearlore_device::{Draft, Source, TaskId};

use super::{Call, Session, messages, time, warnings};
use crate::{Code, Result, parse_duration};

messages! {
    /// Adds variables and steps to a task, which starts with its first declaration.
    request Declare {
        /// The task's name.
        task: String,
        /// What there is to know. One with a known name takes the older one's place.
        #[serde(default)]
        variables: Vec<NewVariable>,
        /// What there is to do.
        #[serde(default)]
        steps: Vec<NewStep>,
    }

    /// Something that has one value at a time.
    request NewVariable {
        /// Unique within the task.
        name: String,
        /// What it means.
        description: Option<String>,
        /// The values that it can take. Default: any text.
        choices: Option<Vec<String>>,
        /// Whether it takes only numbers.
        #[serde(default)]
        number: bool,
    }

    /// Something to do, and the variables that it depends on.
    request NewStep {
        /// Unique within the task.
        name: String,
        /// What it does.
        description: Option<String>,
        /// The variables that it cannot do without.
        #[serde(default)]
        needs: Vec<String>,
        /// Those that it uses if they have a value.
        #[serde(default)]
        takes: Vec<String>,
    }

    /// Records something seen or said in a task. Words with no readings are read by the tracker, if one is
    /// configured, and otherwise by the language model, if it is on the disk.
    request Observe {
        /// The task's name.
        task: String,
        /// The words.
        text: Option<String>,
        /// What the variables now are. Several readings of one variable are rivals.
        #[serde(default)]
        readings: Vec<NewReading>,
        /// user, assistant or tool. Default: user.
        source: Option<String>,
        /// An id counts once, so give one wherever the request may be retried.
        id: Option<String>,
        /// When it happened. Default: now.
        at: Option<String>,
        /// Has the language model read the words, for up to this long. Default: 10s if there is no tracker.
        budget: Option<String>,
    }

    /// A value for a variable.
    request NewReading {
        /// The variable's name.
        variable: String,
        /// Its value. An empty one takes back what was believed.
        value: String,
        /// From 0 to 1. Default: 1.
        probability: Option<f32>,
        /// The variables that it was worked out from. It goes stale when one of them changes.
        #[serde(default)]
        from: Vec<String>,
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
        step: Option<String>,
        /// The variables that an undeclared step needs.
        needs: Option<Vec<String>>,
        /// The most tokens of text. Default: 1000.
        tokens: Option<usize>,
    }

    /// What is known for a step.
    reply Briefed {
        /// Whether the step can be taken on this alone.
        sufficient: bool,
        /// Each variable that can be relied on.
        values: std::collections::BTreeMap<String, String>,
        /// Each that cannot: missing, stale, in doubt or over budget.
        gaps: std::collections::BTreeMap<String, String>,
        /// The same for a prompt.
        text: String,
        /// About how many tokens that takes.
        tokens: usize,
    }

    /// All that is believed about a task, and the names of all tasks.
    request Task {
        /// The task's name. Without one, only the names are given.
        task: Option<String>,
    }

    /// A task's state.
    reply TaskView {
        /// Every task that has events.
        tasks: Vec<String>,
        /// This one's variables.
        variables: Vec<VariableView>,
        /// Its readings that do not fit the schema.
        misfits: Vec<String>,
    }

    /// A variable, and what is believed about it.
    reply VariableView {
        /// Its name.
        name: String,
        /// known, missing, stale or in doubt.
        standing: String,
        /// Each value that it may have, likeliest first.
        rivals: Vec<RivalView>,
    }

    /// One value that a variable may have.
    reply RivalView {
        /// The value.
        value: String,
        /// From 0 to 1.
        probability: f32,
        /// The ids of the observations that it rests on.
        evidence: Vec<String>,
    }
}

impl Call for Declare {
    const NAME: &str = "declare";
    type Reply = TaskView;

    fn run(self, session: &Session) -> Result<TaskView> {
        let mut schema = Schema::default();
        for NewVariable { name, description, choices, number } in self.variables {
            let variable = Variable::new(name).described(description.unwrap_or_default());
            schema = schema.variable(match (choices, number) {
                (Some(_), true) => {
                    return Err(Code::InvalidInput
                        .because("a variable has choices or is a number, not both"));
                }
                (Some(choices), false) => variable.one_of(choices),
                (None, true) => variable.number(),
                (None, false) => variable,
            });
        }
        for NewStep { name, description, needs, takes } in self.steps {
            schema = schema.step(
                Step::new(name)
                    .described(description.unwrap_or_default())
                    .needs(needs)
                    .takes(takes),
            );
        }
        session.device.declare(&self.task.parse()?, schema)?;
        Task { task: Some(self.task) }.run(session)
    }
}

impl Call for Observe {
    const NAME: &str = "observe";
    const CHANGES: bool = true;
    type Reply = Observed;

    fn run(self, Session { device, service, .. }: &Session) -> Result<Observed> {
        let reading = |NewReading { variable, value, probability, from }| {
            Reading::new(variable, value).probability(probability.unwrap_or(1.0)).derived_from(from)
        };
        let observation = self
            .readings
            .into_iter()
            .map(reading)
            .fold(Observation::of(self.text.unwrap_or_default()), Observation::with);
        let (task, source): (TaskId, _) =
            (self.task.parse()?, self.source.as_deref().map_or(Ok(Source::User), str::parse)?);
        let draft = Draft::observation(task.clone(), observation).source(source);
        let draft = self.id.map(|id| id.parse()).transpose()?.into_iter().fold(draft, Draft::id);
        let draft = self.at.as_deref().map(time).transpose()?.into_iter().fold(draft, Draft::at);
        let default = || (service.config.tracker.is_none() && service.has_model()).then_some("10s");
        let observed = match self.budget.as_deref().or_else(default) {
            Some(budget) => device.observe_within(draft, parse_duration(budget)?)?,
            None => device.observe(draft)?,
        };
        let is_tracked = service.config.tracker.is_some() && source == Source::User;
        Ok(Observed {
            id: observed.id.to_string(),
            new: observed.new,
            misfits: misfits(&observed.misfits),
            changed: observed.changed,
            stale: observed.stale,
            warnings: warnings(observed.setback),
            next_step: if is_tracked {
                device.next_step(&task)?.map(|call| call.step)
            } else {
                None
            },
        })
    }
}

impl Call for Brief {
    const NAME: &str = "brief";
    type Reply = Briefed;

    fn run(self, Session { device, .. }: &Session) -> Result<Briefed> {
        let task = self.task.parse()?;
        let declared = |name: String| {
            device
                .task(&task)?
                .step(&name)
                .cloned()
                .ok_or(Code::NotFound.because("the task has no such step; declare it first"))
        };
        let steps: [Option<Result<Step>>; 2] =
            [self.step.map(declared), self.needs.map(|needs| Ok(Step::new("step").needs(needs)))];
        let brief = device.brief(
            &task,
            &super::one_of(steps, "step and needs")??,
            self.tokens.unwrap_or(1000),
        )?;
        Ok(Briefed {
            sufficient: brief.is_sufficient(),
            gaps: brief
                .gaps
                .into_iter()
                .map(|gap| (gap.variable, gap.lack.name().to_owned()))
                .collect(),
            values: brief.values.into_iter().collect(),
            text: brief.text,
            tokens: brief.tokens,
        })
    }
}

impl Call for Task {
    const NAME: &str = "task";
    type Reply = TaskView;

    fn run(self, Session { device, .. }: &Session) -> Result<TaskView> {
        let state =
            self.task.map(|task| device.task(&task.parse()?)).transpose()?.unwrap_or_default();
        let tasks = device.tasks()?.iter().map(TaskId::to_string).collect();
        Ok(TaskView { tasks, variables: variables(&state), misfits: misfits(state.misfits()) })
    }
}

fn variables(state: &TaskState) -> Vec<VariableView> {
    let view = |held: &task::Held| VariableView {
        name: held.variable.name.clone(),
        standing: state.standing(&held.variable.name).name().to_owned(),
        rivals: Vec::from_iter(held.values().zip(&held.rivals).map(
            |((value, probability), belief)| RivalView {
                value: value.to_owned(),
                probability,
                evidence: belief.evidence.iter().map(ToString::to_string).collect(),
            },
        )),
    };
    state.variables().iter().map(view).collect()
}

fn misfits(misfits: &[task::Misfit]) -> Vec<String> {
    misfits.iter().map(ToString::to_string).collect()
}
