//! What the tiered memory, its planners and the language model are each worth.

pub mod planners;
pub mod profiles;
pub mod replay;
pub mod rerank;

use std::collections::HashSet;
use std::sync::Arc;

use nearlore_core::{Action, Content, Event, ItemId};
use nearlore_device::Catalog;
use nearlore_model::{LanguageModel, Models};
use nearlore_simulation::{Dataset, User};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};

/// A choice is ranked against this many items that the user never met, drawn evenly.
const RIVALS: usize = 9;

/// One event of a history, and the question that it answers.
#[derive(Clone)]
struct Step {
    event: Event,
    /// The rivals and then the event's item, last so that it wins no tie. Empty for the first
    /// event, a repeat or a poor rating, which are not worth predicting.
    candidates: Vec<ItemId>,
}

impl Step {
    fn item(&self) -> &ItemId {
        self.event.item().expect("a ranking folder holds only actions")
    }

    fn is_liked(&self) -> bool {
        let Content::Action { action, rating, .. } = &self.event.content else { return false };
        *action != Action::Dislike && rating.is_none_or(|rating| rating.get() >= 0.45)
    }
}

/// The first `longest` events of up to `users` histories that have `shortest`, drawn at random.
fn histories(dataset: &Dataset, users: usize, shortest: usize, longest: usize) -> Vec<Vec<Event>> {
    let mut long: Vec<_> =
        dataset.users.iter().filter(|user| user.events.len() >= shortest).collect();
    long.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(1));
    let start = |user: &User| user.events.iter().take(longest).cloned().collect();
    long.into_iter().take(users).map(start).collect()
}

/// Each event with its candidates.
fn steps(events: &[Event], catalog: &Catalog, seed: usize) -> Vec<Step> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed as u64);
    let met: HashSet<&ItemId> = events.iter().filter_map(Event::item).collect();
    let mut seen = HashSet::new();
    let mut step = |event: &Event| {
        let mut step = Step { event: event.clone(), candidates: Vec::new() };
        if seen.insert(step.item().clone()) && seen.len() > 1 && step.is_liked() {
            let drawn =
                catalog.items().sample(&mut random, RIVALS + met.len()).map(|item| &item.id);
            step.candidates.extend(drawn.filter(|item| !met.contains(item)).take(RIVALS).cloned());
            step.candidates.push(step.item().clone());
        }
        step
    };
    events.iter().map(&mut step).collect()
}

pub fn language_model(name: &str) -> anyhow::Result<Arc<dyn LanguageModel>> {
    Ok(Models::new(Models::default_folder()).language_model(name)?)
}

/// Starts a Markdown table, given its columns' names with " | " between them.
pub fn heading(columns: &str) {
    println!("| {columns} |\n{}|", "| --- ".repeat(columns.split('|').count()));
}
