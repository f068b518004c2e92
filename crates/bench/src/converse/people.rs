//! A ranking folder's users, with some of their real choices withheld as targets.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use nearlore_core::catalog::Catalog;
use nearlore_core::{Action, Content, Event, History, ItemId, Timestamp};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::data;

/// The most conversations that one person holds, and the fewest items left in their history.
const CONVERSATIONS: usize = 4;
const HISTORY: usize = 2;

pub struct People {
    pub name: String,
    pub catalog: Arc<Catalog>,
    /// Those with no cases, and those with cases. Each is in a random order.
    pub training: Vec<Person>,
    pub test: Vec<Person>,
}

pub struct Person {
    pub seed: u64,
    pub kind: &'static UserType,
    /// Each item's first event, oldest first. For a test user the last is the withheld answer.
    pub choices: Vec<Event>,
    /// For a test user, the answer and nine items drawn evenly.
    pub candidates: Vec<ItemId>,
}

pub struct UserType {
    pub name: &'static str,
    /// The chance of "I don't know" for a tag, a phrase, a concept and a choice of two.
    pub unsure: [f64; 4],
    /// The chance of the opposite answer.
    pub errs: f64,
    /// How many questions in a row they put up with.
    pub patience: usize,
}

pub static USER_TYPES: [UserType; 4] = [
    UserType { name: "decided", unsure: [0.05, 0.05, 0.15, 0.5], errs: 0.03, patience: 8 },
    UserType { name: "browsing", unsure: [0.5, 0.6, 0.7, 0.05], errs: 0.03, patience: 8 },
    UserType { name: "impatient", unsure: [0.1, 0.15, 0.3, 0.15], errs: 0.03, patience: 2 },
    UserType { name: "vague", unsure: [0.25, 0.3, 0.45, 0.3], errs: 0.1, patience: 5 },
];

impl People {
    pub fn load(folder: &Path) -> Result<Self> {
        let ((mut dataset, catalog), answers) = (data::load(folder)?, data::answers(folder)?);
        let mut tested: HashMap<&str, (ItemId, Vec<ItemId>)> = HashMap::new();
        for case in &dataset.cases {
            let Some(answer) = answers.get(&case.name) else { continue };
            let (_, candidates) = tested.entry(&case.user).or_insert((answer.parse()?, Vec::new()));
            if case.name.starts_with("uniform") {
                *candidates = case.candidates.clone().unwrap_or_default();
            }
        }
        dataset.users.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(1));
        let (mut training, mut test) = (Vec::new(), Vec::new());
        for (user, seed) in dataset.users.into_iter().zip(0..) {
            let (mut seen, mut choices) =
                (HashSet::new(), History::new(user.events).events().to_vec());
            choices.retain(|event| event.item().is_some_and(|item| seen.insert(item.clone())));
            let kind = &USER_TYPES[seed as usize % USER_TYPES.len()];
            if let Some((item, candidates)) = tested.remove(&*user.name) {
                let at = choices.last().map_or(Timestamp(0), |last| last.at);
                let content = Content::Action { item, action: Action::Finish, rating: None };
                choices.push(Event::new("withheld".parse()?, at, content));
                test.push(Person { seed, kind, choices, candidates });
            } else if choices.len() > HISTORY {
                training.push(Person { seed, kind, choices, candidates: Vec::new() });
            }
        }
        Ok(Self { name: data::name(folder), catalog, training, test })
    }

    /// Puts the later half of the training users in the place of the test users.
    pub fn hold_out_training_users(&mut self) {
        self.test = self.training.split_off(self.training.len() / 2);
        for person in &mut self.test {
            let mut random = Xoshiro256PlusPlus::seed_from_u64(person.seed);
            let rivals = self.catalog.items().sample(&mut random, 9).map(|item| item.id.clone());
            person.candidates = rivals.chain(person.choices.last().map(item).cloned()).collect();
        }
    }
}

impl Person {
    /// What the device knows at first, and the choices that the conversations are after.
    pub fn split(&self) -> (&[Event], &[Event]) {
        let targets = self.choices.len().saturating_sub(HISTORY).clamp(1, CONVERSATIONS);
        self.choices.split_at(self.choices.len() - targets)
    }

    /// Every item but the last, which stands for what they choose next.
    pub fn past(&self) -> &[Event] {
        &self.choices[..self.choices.len() - 1]
    }
}

pub fn item(choice: &Event) -> &ItemId {
    choice.item().expect("a choice is of an item")
}
