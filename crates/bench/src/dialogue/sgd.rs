//! Schema-Guided Dialogue, as tasks and labelled turns.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result};
use nearlore_agent::tracker::{Dialogue, Turn};
use nearlore_device::task::{Reading, Schema, Step, Variable};
use serde::Deserialize;

use crate::data;

/// A dialogue, and for each turn the services whose state is scored there.
#[derive(Clone)]
pub struct Case {
    pub dialogue: Dialogue,
    pub services: Vec<String>,
    pub scored: Vec<Vec<String>>,
}

#[derive(Deserialize)]
struct Service {
    service_name: String,
    description: String,
    slots: Vec<Slot>,
    intents: Vec<Intent>,
}

#[derive(Deserialize)]
struct Slot {
    name: String,
    description: String,
    is_categorical: bool,
    possible_values: Vec<String>,
}

#[derive(Deserialize)]
struct Intent {
    name: String,
    description: String,
    required_slots: Vec<String>,
    optional_slots: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Record {
    services: Vec<String>,
    turns: Vec<Spoken>,
}

#[derive(Deserialize)]
struct Spoken {
    speaker: String,
    utterance: String,
    frames: Vec<Frame>,
}

#[derive(Deserialize)]
struct Frame {
    service: String,
    actions: Vec<Action>,
    state: Option<State>,
    service_call: Option<ServiceCall>,
}

#[derive(Deserialize)]
struct Action {
    slot: String,
    values: Vec<String>,
}

#[derive(Deserialize)]
struct State {
    active_intent: String,
    slot_values: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
struct ServiceCall {
    method: String,
    parameters: BTreeMap<String, String>,
}

/// Reads `NAME.jsonl` and `NAME_schema.json`.
pub fn read(folder: &Path, name: &str) -> Result<Vec<Case>> {
    let path = folder.join(format!("{name}_schema.json"));
    let services: Vec<Service> =
        serde_json::from_str(&data::text(&path)?).with_context(|| path.display().to_string())?;
    let services: HashMap<&str, &Service> =
        services.iter().map(|service| (service.service_name.as_str(), service)).collect();
    let case = |record: Record| {
        let mut dialogue = Dialogue::default();
        for name in &record.services {
            declare(
                services
                    .get(name.as_str())
                    .with_context(|| format!("{name} is not in the schema"))?,
                &mut dialogue.schema,
            );
        }
        dialogue.turns = label(&record.turns, &dialogue.schema);
        let scored = |turn: &Spoken| {
            turn.frames
                .iter()
                .filter(|frame| frame.state.is_some())
                .map(|frame| frame.service.clone())
                .collect()
        };
        Ok(Case {
            dialogue,
            scored: record.turns.iter().map(scored).collect(),
            services: record.services,
        })
    };
    data::json_lines(&folder.join(format!("{name}.jsonl")))?.into_iter().map(case).collect()
}

fn declare(service: &Service, schema: &mut Schema) {
    let named = |name: &String| format!("{}/{name}", service.service_name);
    for slot in &service.slots {
        let variable = Variable::new(named(&slot.name)).described(&slot.description);
        schema.variables.push(if slot.is_categorical {
            variable.one_of(&slot.possible_values)
        } else {
            variable
        });
    }
    for intent in &service.intents {
        let step = Step::new(named(&intent.name))
            .described(format!("{}. {}", intent.description, service.description));
        schema.steps.push(
            step.needs(intent.required_slots.iter().map(named))
                .takes(intent.optional_slots.keys().map(named)),
        );
    }
}

fn label(spoken: &[Spoken], schema: &Schema) -> Vec<Turn> {
    let (mut state, mut service) = (BTreeMap::<String, Vec<String>>::new(), "");
    let value =
        |value: &String| if value == "dontcare" { Reading::ANY.to_owned() } else { value.clone() };
    let mut turns = Vec::new();
    for (at, said) in spoken.iter().enumerate() {
        let mut turn = Turn::default();
        (turn.by_user, turn.text) = (said.speaker == "USER", said.utterance.clone());
        for frame in &said.frames {
            let named = |name: &String| format!("{}/{name}", frame.service);
            let values = frame.actions.iter().flat_map(|action| {
                action.values.iter().map(|own| (named(&action.slot), value(own)))
            });
            turn.mentions.extend(values.filter(|(name, _)| {
                schema.variables.iter().any(|variable| variable.name == *name)
            }));
            let Some(own) = &frame.state else { continue };
            state.retain(|name, _| !name.starts_with(&named(&String::new())));
            state.extend(
                own.slot_values
                    .iter()
                    .map(|(name, values)| (named(name), values.iter().map(value).collect())),
            );
        }
        // A turn with two frames closes one service and opens another.
        if let Some(frame) =
            said.frames.iter().filter(|_| turn.by_user).max_by_key(|frame| frame.service != service)
        {
            service = &frame.service;
            let intent = frame
                .state
                .as_ref()
                .map(|state| &state.active_intent)
                .filter(|intent| *intent != "NONE");
            turn.step = intent.map(|intent| format!("{service}/{intent}"));
            turn.state.clone_from(&state);
            let next = spoken.get(at + 1).into_iter().flat_map(|next| &next.frames);
            turn.call = next.into_iter().find_map(|frame| {
                let (call, named) = (frame.service_call.as_ref()?, |name: &String| {
                    format!("{}/{name}", frame.service)
                });
                // The rest are the service's own defaults.
                let given = call
                    .parameters
                    .keys()
                    .map(named)
                    .filter(|name| state.get(name).is_some_and(|ways| ways[0] != Reading::ANY));
                Some((named(&call.method), given.collect()))
            });
        }
        turns.push(turn);
    }
    turns
}
