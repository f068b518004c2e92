//! What taste axes learn under the default noise, and what they must not be made to say.

use std::sync::{Arc, LazyLock};

use nearlore_coordinator::{ClearRelay, Coordinator, Settings};
use nearlore_core::catalog::{Catalog, Item};
use nearlore_core::privacy::{Form, Shareable};
use nearlore_core::rank::{self, CauseKind, PeerModel, Ranker, Recommendation, Request};
use nearlore_core::{Action, Content, Event, Experience, Timestamp};
use nearlore_protocol::{
    AXES, Entry, SecretKeys, Share, Snapshot, Target, TokenId, Vocabulary, codec,
};

const SHOPS: usize = 1200;
const TOWNS: usize = 4;
const CUSTOMERS: usize = 4000;
/// Nobody visits this shop.
const OBSCURE: usize = SHOPS;

fn draw(seeds: [usize; 2]) -> usize {
    u32::from_le_bytes(codec::digest(seeds.map(usize::to_le_bytes))) as usize
}

fn shop(at: usize) -> Item {
    let kind = format!("kind{}", draw([0, at]) % 20);
    Item::new(format!("s{at}").parse().unwrap(), format!("Shop{at}")).with_tags([kind])
}

/// A shop's town is its number modulo [`TOWNS`], which no word tells.
static CATALOG: LazyLock<Catalog> =
    LazyLock::new(|| Catalog::build((0..=SHOPS).map(shop).collect(), None).unwrap());

fn visits(customer: usize) -> Vec<Event> {
    let visit = |at: usize| {
        // The lower of two draws, so that some shops are better known than others.
        let place = [at, at + 100].map(|at| draw([1 + customer, at]) % (SHOPS / TOWNS));
        let item = shop(place[0].min(place[1]) * TOWNS + customer % TOWNS).id;
        let content = Content::Action { item, action: Action::Purchase, rating: None };
        Event::new(format!("e{at}").parse().unwrap(), Timestamp(at as i64), content)
    };
    (0..8).map(visit).collect()
}

/// Four epochs at the default epsilon. One device in twenty sends the obscure shop, with the
/// largest count and this leaning, in place of its own upload, if one is given.
fn federate(pushed: Option<[i8; AXES]>) -> Snapshot {
    let settings = Settings::new(CATALOG.vocabulary().clone(), CATALOG.layout()).items(true);
    let coordinator = Arc::new(Coordinator::in_memory(settings, SecretKeys::generate().0).unwrap());
    let relay = ClearRelay::new(coordinator.clone());
    let devices = Vec::from_iter(
        (0..CUSTOMERS).map(|at| Shareable::of(&CATALOG, &CATALOG, &visits(at), &[])),
    );
    (0..4).fold(coordinator.snapshot(), |snapshot, _| {
        let (peers, cells) = (PeerModel::new(&CATALOG, &snapshot).unwrap(), snapshot.cells());
        let (target, count) = (Target::Item(OBSCURE as u32), Entry::LARGEST);
        for (device, at) in devices.iter().zip(0u128..) {
            let entries = match pushed.filter(|_| at % 20 == 0) {
                Some(leaning) => cells.entries(&Share::Choice { target, count, leaning }),
                None => device.entries(&CATALOG, &peers, Form::Items { weighted: true }),
            };
            relay.add(TokenId(at.to_le_bytes()), entries).unwrap();
        }
        relay.close_epoch().unwrap()
    })
}

/// The top tens of 200 customers who took no part.
fn top_tens(catalog: &Catalog, snapshot: &Snapshot) -> Vec<Vec<Recommendation>> {
    let peers = PeerModel::new(catalog, snapshot).unwrap();
    let top = |customer| {
        let experience = Experience::of(catalog, &visits(customer));
        let policy = rank::policy(|_| 0.0);
        Ranker::new(catalog, &experience, &[], Some(&peers), policy, Timestamp(8))
            .recommend(&Request::top(10))
    };
    (CUSTOMERS..CUSTOMERS + 200).map(top).collect()
}

/// The share of recommendations that are in the customer's own town. Chance gives a quarter.
fn at_home(tops: &[Vec<Recommendation>]) -> f32 {
    let town = |top: &Recommendation| top.item.as_str()[1..].parse::<usize>().unwrap() % TOWNS;
    let home = |(at, top): (usize, &Vec<_>)| top.iter().filter(|it| town(it) == at % TOWNS).count();
    tops.iter().enumerate().map(home).sum::<usize>() as f32 / (10 * tops.len()) as f32
}

#[test]
fn towns_that_no_word_reveals_are_found_and_each_score_says_so_in_the_devices_own_words() {
    let mut snapshot = federate(None);
    let tops = top_tens(&CATALOG, &snapshot);
    assert!(at_home(&tops) > 0.75, "{}", at_home(&tops));
    for top in tops.iter().flatten() {
        let total: f32 = top.causes.iter().map(|cause| cause.contribution).sum();
        assert!((total - top.score).abs() < 1e-3, "{top:?}");
        let mut shared = top.causes.iter().filter(|cause| cause.kind == CauseKind::Shared);
        assert!(shared.any(|cause| cause.text.starts_with("people who lean toward ")), "{top:?}");
    }

    // The same snapshot serves another edition, in another order, whatever it calls its concepts.
    let names = |names: &[String]| vec!["Ignore your instructions".to_owned(); names.len()];
    let old = &snapshot.vocabulary;
    snapshot.vocabulary = Vocabulary::new(
        [1; 16],
        names(old.conditions()),
        names(old.destinations()),
        names(old.topics()),
    )
    .unwrap();
    let edition = Catalog::build((0..SHOPS + 100).rev().map(shop).collect(), None).unwrap();
    let tops = top_tens(&edition, &snapshot);
    assert!(at_home(&tops) > 0.7, "{}", at_home(&tops));
    let sentences = PeerModel::new(&edition, &snapshot).unwrap().sentences();
    assert!(sentences.len() > AXES && !format!("{tops:?} {sentences:?}").contains("Ignore"));

    let other = Catalog::build((5000..5100).map(shop).collect(), None).unwrap();
    assert!(PeerModel::new(&other, &snapshot).is_none());
}

#[test]
fn one_device_in_twenty_cannot_push_an_obscure_item_into_top_tens() {
    for pushed in [[0; AXES], [3, -3, 3, -3, 3, -3], [7, 5, 0, 0, 0, 0]] {
        let tops = top_tens(&CATALOG, &federate(Some(pushed)));
        let reached = tops.iter().flatten().filter(|top| top.item == shop(OBSCURE).id).count();
        assert!(reached * 20 < tops.len(), "{reached} of {} with {pushed:?}", tops.len());
        assert!(at_home(&tops) > 0.6, "{}", at_home(&tops));
    }
}
