//! The language model alone, with the tables and the full history in its context.

use std::collections::BTreeSet;

use anyhow::Result;
use nearlore_model::{Control, Error, Grammar, LanguageModel, Prompt, Request, Scope};

use super::agent::city;
use super::tables::{Tables, Venue};
use super::trip::{Place, Plan, SLOTS, Trip};
use super::wish::Message;
use crate::data::alternatives;

/// It is told which slots to fill, keeps the first traveller's others, and can only name a venue
/// in the right city. Earlier members appear with the slots that they changed.
pub fn plans(model: &dyn LanguageModel, trip: &Trip, tables: &Tables) -> Result<Vec<Plan>> {
    let (base, scope) = (&trip.base_person, Scope::new("travel"));
    let days = base.daily_plans.len();
    let usual = |day, slot| Place { member: base.name.clone(), day, slot }.of(&base.daily_plans);
    let city_of = |day, slot| city(usual(day, slot), usual(day, SLOTS[0]), slot, day == days);
    let visited = || {
        Place::all(&base.name, days)
            .filter(|place| tables.find(place.slot, place.of(&base.daily_plans)).is_some())
    };
    let rows: BTreeSet<String> = visited()
        .flat_map(|place| tables.offers(place.slot, city_of(place.day, place.slot)))
        .map(row)
        .collect();
    let first: String = visited()
        .map(|place| format!("{}: {}\n", place.name(), place.of(&base.daily_plans)))
        .collect();
    let system = format!(
        "You plan a group's trip. A slot that a member does not mention keeps the first traveller's value.\nVenues:\n{}Plan:\n{first}",
        String::from_iter(rows)
    );
    let (mut party, mut history, mut plans) =
        (vec![base.name.clone()], Vec::<(String, String)>::new(), Vec::new());
    for said in &trip.questions {
        let message = Message::read(said, &party, days, &tables.cuisines);
        let (mut plan, mut answer) = (base.daily_plans.clone(), String::new());
        for wish in &message.wishes {
            let city = city_of(wish.day, wish.slot);
            let names = tables
                .offers(wish.slot, city)
                .map(|venue| format!(" {}, {city}", venue.name.replace('\n', " ")));
            let grammar = Grammar::Regex(alternatives(names.chain([" -".to_owned()])));
            answer += &format!(
                "{}:",
                Place { member: message.member.clone(), day: wish.day, slot: wish.slot }.name()
            );
            let reply = loop {
                let earlier = history
                    .iter()
                    .fold(Prompt::new(scope.clone()).system(&system), |prompt, (said, answer)| {
                        prompt.user(said).assistant(answer)
                    });
                let request = Request::new(earlier.user(said).answer_start(&answer), 64)
                    .grammar(grammar.clone());
                match model.generate(&request, &Control::default()) {
                    Err(Error::TooLong { .. }) if !history.is_empty() => {
                        drop(history.drain(..history.len().div_ceil(2)))
                    }
                    reply => break reply?.text,
                }
            };
            plan[wish.day - 1].insert(wish.slot.to_owned(), reply.trim().into());
            answer += &format!("{reply}\n");
        }
        history.push((said.clone(), answer));
        party.push(message.member);
        plans.push(plan);
    }
    Ok(plans)
}

fn row(venue: &Venue) -> String {
    let traits = venue
        .traits
        .iter()
        .cloned()
        .chain(venue.room.iter().map(|(kind, guests)| format!("{kind} for {guests}")));
    format!(
        "{}: ${}, {}, {}\n",
        venue.name,
        venue.price,
        venue.rating,
        traits.collect::<Vec<_>>().join(", ")
    )
}
