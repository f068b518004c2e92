//! Many real devices and a real coordinator.

use std::fmt::Write;
use std::sync::Arc;

use nearlore_device::*;
use nearlore_protocol::Snapshot;
use nearlore_simulation::{Carrier, Dataset, Federation, User, rank_cases};

/// Twelve genres of eight items. Everyone goes from one of the first three genres to the genre six
/// further on, which no tag or title could tell a device.
fn dataset(users: usize) -> (Dataset, Arc<Catalog>) {
    let (mut items, mut events, mut cases) =
        ("item_id,title,tags\n".to_owned(), "user_id,item_id\n".to_owned(), String::new());
    for item in 0..96 {
        writeln!(items, "i{item},Title{item},genre{}", item / 8).unwrap();
    }
    for user in 0..users {
        let first = user % 24;
        writeln!(events, "u{user},i{first}").unwrap();
        if user < 3 {
            writeln!(
                cases,
                r#"{{"case": "c{user}", "user": "u{user}", "candidates": ["i90", "i30", "i50"]}}"#
            )
            .unwrap();
        } else {
            writeln!(events, "u{user},i{}", first + 48).unwrap();
        }
    }
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in
        [("items.csv", items), ("events.csv", events + "u0,unknown\n"), ("cases.jsonl", cases)]
    {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let dataset = Dataset::read(folder.path()).unwrap();
    let catalog = dataset.catalog(folder.path(), None, &|_, _| {}).unwrap();
    (dataset, Arc::new(catalog))
}

#[test]
fn memory_and_quic_publish_the_same_before_noise() {
    let (dataset, catalog) = dataset(103);
    for sharing in [None, Some(Sharing::Concepts), Some(Sharing::Items)] {
        let [memory, quic] = [Carrier::Memory, Carrier::Quic].map(|carrier| {
            let federation = match sharing {
                Some(sharing) => Federation::start(catalog.clone(), sharing, None, carrier),
                None => Federation::without_relay(catalog.clone(), None, carrier),
            };
            let federation = federation.unwrap();
            federation.contribute(&dataset.users, || ()).unwrap();
            learned(federation.close_epoch().unwrap())
        });
        assert!(!memory.branches.is_empty() && memory == quic, "{sharing:?}");
    }
}

/// The snapshot, less the name of its coordinator.
fn learned(snapshot: Snapshot) -> Snapshot {
    Snapshot { epoch: Epoch { coordinator: [0; 8], ..snapshot.epoch }, ..snapshot }
}

#[test]
fn lasting_devices_with_the_default_consent_report_items_in_the_first_four_rounds() {
    let (dataset, catalog) = dataset(300);
    let federation =
        Federation::start(catalog.clone(), Sharing::Items, Some(Epsilon::DEFAULT), Carrier::Memory)
            .unwrap();
    let open = |consent| {
        let device = Device::builder().catalog(catalog.clone()).sharing(consent);
        let device = device.open_in_memory().unwrap();
        device.import(dataset.users[7].events.clone()).map(|_| device).unwrap()
    };
    let lasting = open(federation.invite());
    for round in 0..6 {
        // Even with a whole allowance to spend.
        lasting.set_clock(Timestamp(now().0 + (round / 4) * 400 * 86_400_000)).unwrap();
        let simulated = federation.sync(&open(federation.enrol())).unwrap().sent;
        let synced = federation.sync(&lasting).unwrap();
        match round {
            ..4 => assert!(!simulated.is_empty() && synced.sent == simulated, "{round}"),
            _ => assert_eq!(synced.withheld, Some(SkipReason::NothingNew)),
        }
        federation.contribute(&dataset.users, || ()).unwrap();
        federation.close_epoch().unwrap();
    }
}

#[test]
fn taste_axes_teach_what_neither_the_catalogue_nor_popularity_could() {
    // Twenty-four genres in twelve pairs. Each user chooses within one pair, and every item is
    // as popular as any other.
    let genre = |item: usize| format!("genre{}", item / 32);
    let item = |item| {
        Item::new(format!("i{item}").parse().unwrap(), format!("Title{item}"))
            .with_tags([genre(item)])
    };
    let catalog = Arc::new(Catalog::build((0..24 * 32).map(item).collect(), None).unwrap());
    let choose = |items: [usize; 4]| -> Vec<Event> {
        let event = |(item, at)| {
            let item = format!("i{item}").parse().unwrap();
            let content = Content::Action { item, action: Action::Finish, rating: None };
            Event::new(format!("e{at}").parse().unwrap(), Timestamp(at), content)
        };
        items.into_iter().zip(0..).map(event).collect()
    };
    let user = |number: usize| {
        let (first, shelf) = (number % 384, number % 384 / 32 * 32);
        let second = shelf + (first + 1 + number / 384) % 32;
        User {
            name: number.to_string(),
            events: choose([first, second + 384, second, first + 384]),
        }
    };
    let users: Vec<User> = (0..6 * 384).map(user).collect();
    let federation =
        Federation::start(catalog.clone(), Sharing::Items, None, Carrier::Memory).unwrap();
    for _ in 0..3 {
        federation.contribute(&users, || ()).unwrap();
        federation.close_epoch().unwrap();
    }

    let finds_the_pair = |&genre: &usize| {
        let builder = Device::builder().catalog(catalog.clone()).sharing(federation.enrol());
        let device = builder.open_in_memory().unwrap();
        device.import(choose([0, 1, 2, 3].map(|item| genre * 32 + item))).unwrap();
        federation.sync(&device).unwrap();
        let others = (12..24).map(|other| format!("i{}", other * 32 + 9).parse().unwrap());
        let best = device.recommend(&Request::top(1).among(others)).unwrap().remove(0);
        let cites = |cause: &Cause| cause.contribution > 0.0 && cause.text.contains("as you do");
        best.item.as_str() == format!("i{}", (genre + 12) * 32 + 9) && best.causes.iter().any(cites)
    };
    let found = (0..12).filter(finds_the_pair).count();
    assert!(found >= 9, "{found} of 12, where chance finds 1");
}

#[test]
fn devices_rank_better_for_federating_over_quic() {
    let (dataset, catalog) = dataset(450);
    assert_eq!(dataset.warnings.len(), 1, "the row with an unknown item");
    let firsts = |federation| {
        rank_cases(&catalog, &dataset, federation, 1.0)
            .unwrap()
            .iter()
            .map(|ranking| ranking[0].to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(firsts(None), ["i90"; 3]);

    let federation = Federation::start(
        catalog.clone(),
        Sharing::Concepts,
        Some(Epsilon::DEFAULT),
        Carrier::Quic,
    )
    .unwrap();
    federation.contribute(&dataset.users, || ()).unwrap();
    federation.close_epoch().unwrap();
    assert_eq!(firsts(Some(&federation)), ["i50"; 3]);
}
