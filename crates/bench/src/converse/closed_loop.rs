//! The closed loop: recommend, see what is taken, learn, and recommend again.
//!
//! 30 users get a list of ten on each of 200 days. Variety is the effective number of broad
//! concepts in the last 50 lists, over that in the user's real history.
//!
//! | | movies | games | retail |
//! | --- | --- | --- | --- |
//! | variety, with `variety` and `exploration` at 0 | 0.39 ±0.07 | 0.73 ±0.16 | 0.36 ±0.10 |
//! | with the defaults | 1.12 ±0.11 | 1.30 ±0.27 | 1.07 ±0.15 |
//! | hits, with both at 0 | 31 ±8 | 30 ±8 | 34 ±5 |
//! | change with the defaults | +8.3 ±3.9 | +4.9 ±3.6 | +14.2 ±3.9 |
//!
//! Hits rise because these users' intents range over all their tastes. Someone with one narrow
//! taste would lose hits.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use nearlore_core::catalog::Catalog;
use nearlore_core::lifecycle::{Memory, Schedule};
use nearlore_core::rank::{Ranker, Request};
use nearlore_core::{Action, Content, Event, Experience, History, ItemId, Timestamp};
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::people::{People, Person, item};
use super::play::LIST_LENGTH;
use super::simulator::Simulator;
use crate::stats::Estimate;

const USERS: usize = 30;
const ROUNDS: usize = 200;
/// Variety is measured over this many of the last rounds.
const MEASURED: usize = 50;
/// The device starts with this many of a user's choices. Up to this many more are their intents.
const KNOWN: usize = 5;
const INTENTS: usize = 40;
/// An intent is met by any of this many items that look most like it to the user.
const NEAR: usize = 50;
const DAY: i64 = 86_400_000;

pub fn run(people: &People) -> Result<()> {
    let catalog = &*people.catalog;
    let users: Vec<&Person> =
        people.test.iter().filter(|person| person.choices.len() >= 20).take(USERS).collect();
    let requests =
        [Request::top(LIST_LENGTH).variety(0.0)?.exploration(0.0)?, Request::top(LIST_LENGTH)];
    let both = |person: &Person| {
        let user = Simulator::new(catalog, person);
        let choices = &person.choices[person.choices.len().saturating_sub(KNOWN + INTENTS)..];
        let intents: Vec<_> =
            choices[KNOWN..].iter().map(|intent| nearest(catalog, &user, item(intent))).collect();
        let own = variety(catalog, choices.iter().map(item));
        let outcome = |request| {
            let (hits, shown) = live(catalog, &user, &choices[..KNOWN], &intents, request)?;
            let latest = shown.iter().rev().take(MEASURED * LIST_LENGTH);
            anyhow::Ok([hits as f64, variety(catalog, latest) / own])
        };
        requests.iter().map(outcome).collect::<Result<Vec<_>>>()
    };
    let outcomes: Vec<_> = users.into_par_iter().map(both).collect::<Result<_>>()?;
    let column =
        |arm: usize, at: usize| outcomes.iter().map(|user| user[arm][at]).collect::<Vec<_>>();
    println!("| set | variety without | variety with | hits without | change in hits |");
    let [without, with, hits] = [column(0, 1), column(1, 1), column(0, 0)].map(Estimate::of);
    let change = Estimate::paired(&column(1, 0), &column(0, 0));
    println!("| {} | {without} | {with} | {hits} | {change:+} |", people.name);
    Ok(())
}

/// One round a day: how many ended with an item taken, and everything that was shown.
fn live(
    catalog: &Catalog,
    user: &Simulator,
    known: &[Event],
    intents: &[HashSet<&ItemId>],
    request: &Request,
) -> Result<(usize, Vec<ItemId>)> {
    let (mut history, mut experience) =
        (History::new(known.to_vec()), Experience::of(catalog, known));
    let (mut memory, mut hits, mut shown) = (Memory::default(), 0, Vec::new());
    for round in 0..ROUNDS {
        let now = Timestamp(known[KNOWN - 1].at.0 + DAY * (round as i64 + 1));
        memory.catch_up(catalog, &history, None, &mut { Schedule::BY_RULE }, || true);
        let ranker =
            Ranker::new(catalog, &experience, &memory.beliefs, None, memory.policy.clone(), now);
        let list: Vec<ItemId> = ranker.recommend(request).into_iter().map(|it| it.item).collect();
        let intent = intents.choose(&mut user.random(0, round)).expect("there are intents");
        let taken = list.iter().find(|item| intent.contains(item));
        hits += usize::from(taken.is_some());
        let impressions = list.iter().map(|item| (item, Action::Impression));
        let actions = impressions.chain(taken.map(|item| (item, Action::Finish)));
        for (at, (item, action)) in actions.enumerate() {
            let content = Content::Action { item: item.clone(), action, rating: None };
            let event = Event::new(format!("round-{round}-{at}").parse()?, now, content);
            experience.observe(catalog, &event);
            history.extend([event]);
        }
        shown.extend(list);
    }
    Ok((hits, shown))
}

fn nearest<'a>(catalog: &'a Catalog, user: &Simulator, intent: &ItemId) -> HashSet<&'a ItemId> {
    let mut items: Vec<_> =
        catalog.items().iter().map(|item| (user.likeness(&item.id, intent), &item.id)).collect();
    items.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    items.into_iter().take(NEAR).map(|(_, item)| item).collect()
}

/// How many broad concepts the items are spread over, in effect: the exponential of their entropy.
fn variety<'a>(catalog: &Catalog, items: impl Iterator<Item = &'a ItemId>) -> f64 {
    let mut counts: HashMap<_, f64> = HashMap::new();
    items.for_each(|item| *counts.entry(catalog.broad_concept_of(item)).or_default() += 1.0);
    let total: f64 = counts.values().sum();
    counts.values().map(|count| -count / total * (count / total).ln()).sum::<f64>().exp()
}
