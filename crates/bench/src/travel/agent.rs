//! The one agent that every memory is tried with: it asks for what it needs, and solves.

use std::collections::HashMap;

use super::request::Message;
use super::solver::solve;
use super::tables::Tables;
use super::trip::{Plan, PlanSlot, SLOTS};

/// One member's session, as it is remembered.
#[derive(Clone)]
pub struct Session {
    pub trip: String,
    pub member: String,
    pub said: String,
    pub plan: Plan,
    /// The variable that each of the member's was worked out from, by name.
    pub sources: HashMap<String, String>,
}

impl Session {
    pub fn lines(&self) -> impl Iterator<Item = (PlanSlot, String)> {
        PlanSlot::all(&self.member, self.plan.len()).map(|place| {
            let line = format!("{}: {}\n", place.name(), place.of(&self.plan).replace('\n', " "));
            (place, line)
        })
    }

    /// All of it, as a turn of the history.
    pub fn turn(&self) -> String {
        let lines: String = self.lines().map(|(_, line)| line).collect();
        format!("{}{}\n{lines}", heading(&self.trip), self.said)
    }
}

pub fn heading(trip: &str) -> String {
    format!("Trip {trip}\n")
}

/// The first traveller's plan, and each slot that a request refers to.
pub fn needs(message: &Message, days: usize) -> Vec<String> {
    let referred = message.requests.iter().filter_map(|request| request.reference.clone());
    referred.chain(PlanSlot::all(&message.party[0], days)).map(|place| place.name()).collect()
}

/// Plans from whatever `context` holds of this trip. Also gives the requests that no venue or
/// several venues meet.
pub fn plan(
    trip: &str,
    said: &str,
    message: &Message,
    days: usize,
    context: &str,
    tables: &Tables,
) -> (Session, Vec<String>) {
    let (mut known, mut is_ours) = (HashMap::new(), false);
    for line in context.lines() {
        match line.strip_prefix("Trip ") {
            Some(id) => is_ours = id == trip,
            None => known.extend(line.split_once(": ").filter(|_| is_ours)),
        }
    }
    let first = |day, slot| PlanSlot::new(&message.party[0], day, slot);
    // Where a member's slot has been lost, the best guess is that they kept the first traveller's.
    let look = |place: &PlanSlot| {
        let names = [place.name(), first(place.day, place.slot).name()];
        names.iter().find_map(|name| known.get(name.as_str()).copied()).unwrap_or("-")
    };
    let (mut sources, mut remarks) = (HashMap::new(), Vec::new());
    let mut plan: Plan = (1..=days).map(|day| [("days".to_owned(), day.into())].into()).collect();
    for own @ PlanSlot { day, slot, .. } in PlanSlot::all(&message.member, days) {
        let request = message.requests.iter().find(|other| (other.day, other.slot) == (day, slot));
        let (usual, reference) = (first(day, slot), request.and_then(|it| it.reference.as_ref()));
        let source = reference.unwrap_or(&usual);
        let mut value = look(source).to_owned();
        if let Some(constraints) = request.map(|it| &it.constraints).filter(|it| !it.is_empty()) {
            let city = city(look(&usual), look(&first(day, SLOTS[0])), slot, day == days);
            let theirs = reference.and_then(|place| tables.find(place.slot, look(place)));
            let (best, fitting) = solve(tables.offers(slot, city), constraints, theirs);
            if fitting != 1 {
                remarks.push(format!("{fitting} venues meet {}: {constraints:?}", own.name()));
            }
            value = best.map_or(look(&usual).to_owned(), |venue| format!("{}, {city}", venue.name));
        }
        sources.insert(own.name(), source.name());
        plan[day - 1].insert(slot.to_owned(), value.into());
    }
    let (trip, member, said) = (trip.to_owned(), message.member.clone(), said.to_owned());
    (Session { trip, member, said, plan, sources }, remarks)
}

/// Where the first traveller is for this slot, or else where the day's route has them.
pub fn city<'a>(usual: &'a str, route: &'a str, slot: &str, is_last_day: bool) -> &'a str {
    let ends = route.strip_prefix("from ").and_then(|route| route.split_once(" to "));
    let by_route =
        ends.map_or(route, |(from, to)| if is_last_day || slot == "breakfast" { from } else { to });
    usual.rsplit_once(',').map_or(by_route, |(_, city)| city.trim())
}
