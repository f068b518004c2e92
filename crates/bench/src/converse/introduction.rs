//! Cold start: what ten questions are worth to a user with no history.
//!
//! With `--users 2000`, who answer from a history that the device lacks, the uniform hit rates were
//! these, each within ±0.022:
//!
//! | | movies | games | retail |
//! | --- | --- | --- | --- |
//! | ten random questions | 0.204 | 0.211 | 0.141 |
//! | ten chosen ones | 0.246 | 0.303 | 0.175 |
//! | the full history, without repeats | 0.445 | 0.505 | 0.287 |

use std::collections::HashMap;
use std::sync::Arc;

use nearlore_core::catalog::{Catalog, Meaning};
use nearlore_core::converse::{Aim, Dialogue, INTRODUCTION, Move, Turn};
use nearlore_core::lifecycle::Memory;
use nearlore_core::policy::Policy;
use nearlore_core::rank::{self, Boost, FEATURES, Feature, Features, Ranker, Request};
use nearlore_core::{Basis, Event, Experience, History, ItemId, Subject, Timestamp};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::people::{People, Person, item};
use super::play::{LIST_LENGTH, event};
use super::simulator::Simulator;
use crate::stats::Estimate;

/// How many training users from each folder, and rivals for each, the weight is fitted on.
const FITTED_ON: usize = 500;
const RIVALS: usize = 54;
/// The weights that are tried. A larger one would drown what other devices share.
const WEIGHTS: [u8; 4] = [1, 2, 4, 8];

pub fn run(people: &People, users: usize) {
    let (catalog, shares) = (&*people.catalog, shares(&people.catalog));
    let hits = |person: &Person| {
        let last = person.choices.last().expect("a test user has an answer");
        let [random, chosen] =
            [false, true].map(|chosen| introduce(catalog, person, &shares, chosen));
        [&[][..], &random, &chosen, person.past()].map(|events| {
            let (policy, features) = features(catalog, events, last.at, &person.candidates);
            let scores: Vec<f32> = features.iter().map(|features| policy.score(features)).collect();
            let best = scores.iter().copied().fold(f32::MIN, f32::max);
            let firsts =
                || person.candidates.iter().zip(&scores).filter(|&(_, &score)| score == best);
            firsts().filter(|&(id, _)| id == item(last)).count() as f64 / firsts().count() as f64
        })
    };
    let tested: Vec<&Person> =
        people.test.iter().filter(|person| !person.candidates.is_empty()).take(users).collect();
    let hits: Vec<[f64; 4]> = tested.into_par_iter().map(hits).collect();
    let arms = [0, 1, 2, 3].map(|arm| hits.iter().map(|hits| hits[arm]).collect::<Vec<_>>());
    let [none, random, chosen, full] = arms.each_ref().map(|arm| Estimate::of(arm.iter().copied()));
    let (set, gain) = (&people.name, Estimate::paired(&arms[2], &arms[1]));
    let (none, way) = (none.mean, 100.0 * (chosen.mean - none.mean) / (full.mean - none.mean));
    println!("| set | no history | random | chosen | their gap | full history | of the way |");
    println!("| {set} | {none:.3} | {random} | {chosen} | {gain:+} | {full} | {way:.0}% |");
}

/// The weight of [`Feature::Introduced`] that most often puts a training user's last choice first.
pub fn fit(sets: &[People]) -> f32 {
    let mut examples = Vec::new();
    for People { catalog, training, .. } in sets {
        let shares = shares(catalog);
        let example = |person: &Person| {
            let last = person.choices.last()?;
            let mut random = Simulator::new(catalog, person).random(1, 0);
            let rivals = catalog.items().sample(&mut random, RIVALS).map(|rival| rival.id.clone());
            let items: Vec<ItemId> = std::iter::once(item(last).clone()).chain(rivals).collect();
            Some(features(catalog, &introduce(catalog, person, &shares, true), last.at, &items).1)
        };
        examples.par_extend(training.par_iter().take(FITTED_ON).filter_map(example));
    }
    let firsts = |weight: &u8| {
        let mut weights = *rank::policy(|_| 0.0).weights();
        weights[Feature::Introduced as usize] = f32::from(*weight);
        let policy = Policy::new(weights, [0.0; FEATURES]);
        let wins = |items: &Vec<Features>| {
            let beats = |rival: &Features| policy.score(&items[0]) > policy.score(rival);
            items[1..].chunks_exact(9).filter(|rivals| rivals.iter().all(beats)).count()
        };
        examples.iter().map(wins).sum::<usize>()
    };
    WEIGHTS.into_iter().max_by_key(firsts).map_or(0.0, f32::from)
}

/// The events of an introduction. A random one asks for a choice between any two items, or about
/// any facet of any item, half the time each.
fn introduce(
    catalog: &Catalog,
    person: &Person,
    shares: &HashMap<Subject, f32>,
    chosen: bool,
) -> Vec<Event> {
    let (user, request) = (Simulator::new(catalog, person), Request::top(LIST_LENGTH));
    let (mut events, mut experience) = (Vec::<Event>::new(), Experience::default());
    for number in 0..INTRODUCTION {
        let made = if chosen {
            let ranker =
                Ranker::new(catalog, &experience, &[], None, rank::policy(|_| 0.0), Timestamp(0));
            let mut dialogue = Dialogue::new(&ranker, &request, 0, Aim::Introduce);
            events.iter().filter_map(Event::turn).for_each(|turn| dialogue.hear(turn));
            dialogue.next_move()
        } else {
            let mut random = user.random(2, number);
            let pair = catalog.items().sample_array::<_, 2>(&mut random);
            let pair = pair.map(|pair| pair.map(|item| item.id));
            pair.and_then(|pair| match random.random_bool(0.5) {
                true => catalog.subjects_of(&pair[0]).choose(&mut random).cloned().map(Move::Ask),
                false => Some(Move::Compare(pair)),
            })
        };
        let Some(made) = made.filter(|made| !matches!(made, Move::Recommend(_))) else { break };
        let answer = user.answer_for_good(&made, shares, &mut user.random(0, number));
        let turn = Turn::new(0, Aim::Introduce, made, answer).expect("it answers what is asked");
        events.push(event(turn, number));
        experience.observe(catalog, &events[number]);
    }
    events
}

/// The policy of a device with these events, and what it sees of these items.
fn features(
    catalog: &Catalog,
    events: &[Event],
    now: Timestamp,
    items: &[ItemId],
) -> (rank::RankingPolicy, Vec<Features>) {
    let memory = Memory::of(catalog, &History::new(events.to_vec()), None);
    let experience = Experience::of(catalog, events);
    let told = memory.beliefs.iter().filter(|belief| belief.claim.basis != Basis::Observed);
    let boosts = told.map(|belief| {
        Boost::of(belief, Arc::new(catalog.likeness(&belief.claim, Meaning::default())))
    });
    let ranker =
        Ranker::new(catalog, &experience, &memory.beliefs, None, memory.policy.clone(), now);
    let ranker = ranker.steered(boosts.collect());
    (memory.policy.clone(), items.iter().filter_map(|item| ranker.features_of(item)).collect())
}

/// Each subject's share of the catalogue.
fn shares(catalog: &Catalog) -> HashMap<Subject, f32> {
    let mut shares = HashMap::new();
    for subject in catalog.items().iter().flat_map(|item| catalog.subjects_of(&item.id)) {
        *shares.entry(subject).or_default() += 1.0 / catalog.items().len() as f32;
    }
    shares
}
