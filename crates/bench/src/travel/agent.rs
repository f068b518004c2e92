//! The one agent that every memory is tried with: it asks for what it needs, and solves.

use std::collections::{BTreeMap, HashMap};

use super::solver::solve;
use super::tables::Tables;
use super::trip::{Place, Plan, SLOTS};
use super::wish::{Message, Wish};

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
    pub fn lines(&self) -> impl Iterator<Item = (Place, String)> {
        Place::all(&self.member, self.plan.len()).map(|place| {
            let line = format!("{}: {}\n", place.name(), place.of(&self.plan).replace('\n', " "));
            (place, line)
        })
    }

    /// All of it, as a turn of the history.
    pub fn turn(&self) -> String {
        format!(
            "{}{}\n{}",
            heading(&self.trip),
            self.said,
            self.lines().map(|(_, line)| line).collect::<String>()
        )
    }
}

pub fn heading(trip: &str) -> String {
    format!("Trip {trip}\n")
}

/// The first traveller's plan, and each slot that a wish refers to.
pub fn needs(message: &Message, days: usize) -> Vec<String> {
    let referred = message.wishes.iter().filter_map(|wish| wish.reference.clone());
    referred.chain(Place::all(&message.party[0], days)).map(|place| place.name()).collect()
}

/// Plans from whatever `context` holds of this trip. Also gives the wishes that no venue or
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
    let first = |day, slot| Place { member: message.party[0].clone(), day, slot };
    // Where a member's slot has been lost, the best guess is that they kept the first traveller's.
    let look = |place: &Place| {
        known
            .get(place.name().as_str())
            .or(known.get(first(place.day, place.slot).name().as_str()))
            .copied()
            .unwrap_or("-")
    };
    let (mut plan, mut sources, mut doubts) = (Plan::new(), HashMap::new(), Vec::new());
    for day in 1..=days {
        let mut slots = BTreeMap::from([("days".to_owned(), day.into())]);
        for slot in SLOTS {
            let own = Place { member: message.member.clone(), day, slot }.name();
            let (usual, wish) = (
                first(day, slot),
                message.wishes.iter().find(|wish| (wish.day, wish.slot) == (day, slot)),
            );
            let value = match wish {
                None => look(&usual).to_owned(),
                Some(Wish { reference, demands, .. }) if demands.is_empty() => {
                    look(reference.as_ref().unwrap_or(&usual)).to_owned()
                }
                Some(Wish { reference, demands, .. }) => {
                    let city = city(look(&usual), look(&first(day, SLOTS[0])), slot, day == days);
                    let theirs =
                        reference.as_ref().and_then(|place| tables.find(place.slot, look(place)));
                    let (best, fitting) = solve(tables.offers(slot, city), demands, theirs);
                    doubts.extend(
                        (fitting != 1).then(|| format!("{fitting} venues meet {own}: {demands:?}")),
                    );
                    best.map_or(look(&usual).to_owned(), |venue| {
                        format!("{}, {city}", venue.name.replace('\n', " "))
                    })
                }
            };
            sources.insert(
                own,
                wish.and_then(|wish| wish.reference.as_ref()).unwrap_or(&usual).name(),
            );
            slots.insert(slot.to_owned(), value.into());
        }
        plan.push(slots);
    }
    (
        Session {
            trip: trip.to_owned(),
            member: message.member.clone(),
            said: said.to_owned(),
            plan,
            sources,
        },
        doubts,
    )
}

/// Where the first traveller is for this slot, or else where the day's route has them.
pub fn city<'a>(usual: &'a str, route: &'a str, slot: &str, is_last_day: bool) -> &'a str {
    let ends = route.strip_prefix("from ").and_then(|route| route.split_once(" to "));
    let by_route =
        ends.map_or(route, |(from, to)| if is_last_day || slot == "breakfast" { from } else { to });
    usual.rsplit_once(',').map_or(by_route, |(_, city)| city.trim())
}
