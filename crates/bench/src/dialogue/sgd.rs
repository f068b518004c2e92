//! Schema-Guided Dialogue, as tasks and labelled turns.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use nearlore_agent::tracker::{Dialogue, Turn};
use nearlore_device::task::{Reading, Schema, Step, Variable};
use serde::Deserialize;

use crate::data;

/// A dialogue, and for each turn the services whose state is scored there.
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
    let case = |Record { services: names, turns }| {
        let mut dialogue = Dialogue::default();
        for name in &names {
            let service = services.iter().find(|service| service.service_name == *name);
            let service = service.with_context(|| format!("{name} is not in the schema"))?;
            declare(service, &mut dialogue.schema);
        }
        dialogue.turns = label(&turns, &dialogue.schema);
        let scored = |turn: Spoken| {
            let frames = turn.frames.into_iter().filter(|frame| frame.state.is_some());
            frames.map(|frame| frame.service).collect()
        };
        Ok(Case { dialogue, scored: turns.into_iter().map(scored).collect(), services: names })
    };
    data::json_lines(&folder.join(format!("{name}.jsonl")))?.into_iter().map(case).collect()
}

fn declare(service: &Service, schema: &mut Schema) {
    let named = |name: &String| format!("{}/{name}", service.service_name);
    for Slot { name, description, is_categorical, possible_values } in &service.slots {
        let variable = Variable::new(named(name)).described(description);
        let variable = if *is_categorical { variable.one_of(possible_values) } else { variable };
        schema.variables.push(variable);
    }
    for Intent { name, description, required_slots, optional_slots } in &service.intents {
        let step = Step::new(named(name))
            .described(format!("{description}. {}", service.description))
            .needs(required_slots.iter().map(named))
            .takes(optional_slots.keys().map(named));
        schema.steps.push(step);
    }
}

fn label(spoken: &[Spoken], schema: &Schema) -> Vec<Turn> {
    let (mut state, mut service) = (BTreeMap::<String, Vec<String>>::new(), "");
    let value = |own: &String| if own == "dontcare" { Reading::ANY } else { own }.to_owned();
    let mut turns = Vec::new();
    for (at, said) in spoken.iter().enumerate() {
        let mut turn = Turn::default();
        (turn.by_user, turn.text) = (said.speaker == "USER", said.utterance.clone());
        for frame in &said.frames {
            for Action { slot, values } in &frame.actions {
                turn.mentions.extend(values.iter().map(|own| (frame.named(slot), value(own))));
            }
            let Some(own) = &frame.state else { continue };
            state.retain(|name, _| !name.starts_with(&frame.named("")));
            for (slot, values) in &own.slot_values {
                state.insert(frame.named(slot), values.iter().map(value).collect());
            }
        }
        turn.mentions.retain(|(name, _)| schema.variables.iter().any(|own| own.name == *name));
        // A turn with two frames closes one service and opens another.
        let opened = said.frames.iter().max_by_key(|frame| frame.service != service);
        if let Some(frame) = opened.filter(|_| turn.by_user) {
            service = &frame.service;
            let intent = frame.state.as_ref().map(|state| state.active_intent.as_str());
            turn.step = intent.filter(|&intent| intent != "NONE").map(|intent| frame.named(intent));
            turn.state.clone_from(&state);
            turn.call = spoken.get(at + 1).iter().flat_map(|next| &next.frames).find_map(|frame| {
                let call = frame.service_call.as_ref()?;
                // The rest are the service's own defaults.
                let is_given =
                    |name: &_| state.get(name).is_some_and(|ways| ways[0] != Reading::ANY);
                let given = call.parameters.keys().map(|slot| frame.named(slot)).filter(is_given);
                Some((frame.named(&call.method), given.collect()))
            });
        }
        turns.push(turn);
    }
    turns
}

impl Frame {
    fn named(&self, name: &str) -> String {
        format!("{}/{name}", self.service)
    }
}
