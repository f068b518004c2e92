//! A task's entries as they are stored and exported.

use nearlore_core::task::{
    Act, Entry, Episode, Kind, Observation, Reading, Schema, Step, UnitId, Variable,
};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StoredTaskEntry {
    Declared {
        variables: Vec<StoredVariable>,
        steps: Vec<StoredStep>,
    },
    Observed {
        text: String,
        readings: Vec<StoredReading>,
        mentions: Vec<StoredReading>,
        step: Option<(String, f32)>,
    },
    Finished {
        goal: String,
        acts: Vec<StoredAct>,
        success: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredVariable {
    name: String,
    description: String,
    kind: StoredKind,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredKind {
    Text,
    Number,
    Choice(Vec<String>),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredStep {
    name: String,
    description: String,
    needs: Vec<String>,
    takes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredReading {
    variable: String,
    value: String,
    probability: f32,
    from: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredAct {
    view: String,
    action: String,
    before: f32,
    after: f32,
    consulted: Vec<[u8; 6]>,
}

impl StoredTaskEntry {
    pub fn of(entry: &Entry) -> Self {
        let variable = |Variable { name, description, kind, .. }| {
            let kind = match kind {
                Kind::Text => StoredKind::Text,
                Kind::Number => StoredKind::Number,
                Kind::Choice(choices) => StoredKind::Choice(choices),
                _ => unreachable!("every kind of variable has a stored form"),
            };
            StoredVariable { name, description, kind }
        };
        let step = |Step { name, description, needs, takes, .. }| StoredStep {
            name,
            description,
            needs,
            takes,
        };
        let reading = |Reading { variable, value, probability, from, .. }| StoredReading {
            variable,
            value,
            probability,
            from,
        };
        let act = |Act { view, action, before, after, consulted, .. }| StoredAct {
            view,
            action,
            before,
            after,
            consulted: each(consulted, |id| id.0),
        };
        match entry.clone() {
            Entry::Declared(Schema { variables, steps, .. }) => {
                Self::Declared { variables: each(variables, variable), steps: each(steps, step) }
            }
            Entry::Observed(Observation { text, readings, mentions, step, .. }) => Self::Observed {
                text,
                readings: each(readings, reading),
                mentions: each(mentions, reading),
                step,
            },
            Entry::Finished(Episode { goal, acts, success, .. }) => {
                Self::Finished { goal, acts: each(acts, act), success }
            }
            _ => unreachable!("every entry has a stored form"),
        }
    }

    pub fn read(self) -> Entry {
        let variable = |StoredVariable { name, description, kind }| {
            let variable = Variable::new(name).described(description);
            match kind {
                StoredKind::Text => variable,
                StoredKind::Number => variable.number(),
                StoredKind::Choice(choices) => variable.one_of(choices),
            }
        };
        let step = |StoredStep { name, description, needs, takes }| {
            Step::new(name).described(description).needs(needs).takes(takes)
        };
        let reading = |StoredReading { variable, value, probability, from }| {
            Reading::new(variable, value).probability(probability).derived_from(from)
        };
        let act = |StoredAct { view, action, before, after, consulted }| {
            let mut act = Act::new(view, action, before, after);
            act.consulted = each(consulted, UnitId);
            act
        };
        match self {
            Self::Declared { variables, steps } => {
                let mut schema = Schema::default();
                (schema.variables, schema.steps) = (each(variables, variable), each(steps, step));
                Entry::Declared(schema)
            }
            Self::Observed { text, readings, mentions, step } => {
                let mut observation = Observation::of(text);
                (observation.readings, observation.mentions) =
                    (each(readings, reading), each(mentions, reading));
                observation.step = step;
                Entry::Observed(observation)
            }
            Self::Finished { goal, acts, success } => {
                Entry::Finished(Episode::new(goal, each(acts, act), success))
            }
        }
    }
}

fn each<A, B>(list: Vec<A>, convert: impl FnMut(A) -> B) -> Vec<B> {
    list.into_iter().map(convert).collect()
}
