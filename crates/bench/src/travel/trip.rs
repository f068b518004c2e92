//! The tasks, and plans as named variables.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The parts of a day, in the order in which they are written.
pub const SLOTS: [&str; 7] = [
    "current_city",
    "transportation",
    "breakfast",
    "attraction",
    "lunch",
    "dinner",
    "accommodation",
];

/// The value of each slot on each day.
pub type Plan = Vec<BTreeMap<String, Value>>;

#[derive(Clone, Deserialize)]
pub struct Trip {
    pub id: Value,
    pub base_person: FirstTraveller,
    /// What each further member says, in order.
    pub questions: Vec<String>,
}

#[derive(Clone, Deserialize)]
pub struct FirstTraveller {
    pub name: String,
    pub query: String,
    pub daily_plans: Plan,
}

/// A plan for each further member.
#[derive(Serialize, Deserialize)]
pub struct Plans {
    pub id: Value,
    pub plans: Vec<Plan>,
}

/// One member's slot on one day, counted from 1.
#[derive(Debug, Clone, PartialEq)]
pub struct PlanSlot {
    pub member: String,
    pub day: usize,
    pub slot: &'static str,
}

impl PlanSlot {
    pub fn new(member: &str, day: usize, slot: &'static str) -> Self {
        Self { member: member.to_owned(), day, slot }
    }

    pub fn all(member: &str, days: usize) -> impl Iterator<Item = Self> {
        (1..=days).flat_map(move |day| SLOTS.map(|slot| Self::new(member, day, slot)))
    }

    pub fn name(&self) -> String {
        format!("{}/day {}/{}", self.member, self.day, self.slot)
    }

    pub fn of<'a>(&self, plan: &'a Plan) -> &'a str {
        plan.get(self.day - 1).and_then(|day| day.get(self.slot)?.as_str()).unwrap_or_default()
    }
}

/// The benchmark's exact match: only case and runs of white space are forgiven.
pub fn is_same(a: &Plan, b: &Plan) -> bool {
    let scored = PlanSlot::all("", a.len().max(b.len())).filter(|place| place.slot != SLOTS[0]);
    scored.into_iter().all(|place| match_key(place.of(a)) == match_key(place.of(b)))
}

pub fn match_key(text: &str) -> String {
    nearlore_text::one_line(&text.to_lowercase())
}
