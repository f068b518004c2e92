//! The language model alone, with the tables and the full history in its context.

use std::collections::BTreeSet;

use anyhow::Result;
use nearlore_model::{Control, Error, Grammar, LanguageModel, Prompt, Request, Scope};

use super::agent::city;
use super::request::Message;
use super::tables::{Tables, Venue};
use super::trip::{Plan, PlanSlot, SLOTS, Trip};
use crate::data::alternatives;

const SYSTEM: &str = "You plan a group's trip. A slot that a member does not mention keeps the first traveller's value.";

/// It is told which slots to fill, keeps the first traveller's others, and can only name a venue
/// in the right city. Earlier members appear with the slots that they changed.
pub fn plans(model: &dyn LanguageModel, trip: &Trip, tables: &Tables) -> Result<Vec<Plan>> {
    let (name, base) = (&trip.base_person.name, &trip.base_person.daily_plans);
    let usual = |day, slot| PlanSlot::new(name, day, slot).of(base);
    let city_of = |day, slot| city(usual(day, slot), usual(day, SLOTS[0]), slot, day == base.len());
    let (mut rows, mut first) = (BTreeSet::new(), String::new());
    for place @ PlanSlot { day, slot, .. } in PlanSlot::all(name, base.len()) {
        if tables.find(slot, usual(day, slot)).is_some() {
            rows.extend(tables.offers(slot, city_of(day, slot)).map(row));
            first += &format!("{}: {}\n", place.name(), usual(day, slot));
        }
    }
    let system = format!("{SYSTEM}\nVenues:\n{}Plan:\n{first}", String::from_iter(rows));
    let start = Prompt::new(Scope::new("travel")).system(system);
    let (mut party, mut history, mut plans) = (vec![name.clone()], Vec::new(), Vec::new());
    for said in &trip.questions {
        let message = Message::read(said, &party, base.len(), &tables.cuisines);
        let (mut plan, mut answer) = (base.clone(), String::new());
        for (day, slot) in message.requests.iter().map(|request| (request.day, request.slot)) {
            let city = city_of(day, slot);
            let names = tables.offers(slot, city).map(|venue| format!(" {}, {city}", venue.name));
            let grammar = Grammar::Regex(alternatives(names.chain([" -".to_owned()])));
            answer += &format!("{}:", PlanSlot::new(&message.member, day, slot).name());
            let reply = loop {
                let add = |all: Prompt, turn: &(&str, String)| all.user(turn.0).assistant(&turn.1);
                let prompt =
                    history.iter().fold(start.clone(), add).user(said).answer_start(&answer);
                let request = Request::new(prompt, 64).grammar(grammar.clone());
                match model.generate(&request, &Control::default()) {
                    Err(Error::TooLong { .. }) if !history.is_empty() => {
                        drop(history.drain(..history.len().div_ceil(2)))
                    }
                    reply => break reply?.text,
                }
            };
            plan[day - 1].insert(slot.to_owned(), reply.trim().into());
            answer += &format!("{reply}\n");
        }
        history.push((said.as_str(), answer));
        party.push(message.member);
        plans.push(plan);
    }
    Ok(plans)
}

fn row(Venue { name, price, rating, traits, room, .. }: &Venue) -> String {
    let room = room.iter().map(|(kind, guests)| format!("{kind} for {guests}"));
    let traits: Vec<String> = traits.iter().cloned().chain(room).collect();
    format!("{name}: ${price}, {rating}, {}\n", traits.join(", "))
}
