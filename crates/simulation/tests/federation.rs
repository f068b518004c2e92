//! Many real devices and a real coordinator.

use std::fmt::Write;
use std::sync::Arc;

use nearlore_device::{Catalog, Epsilon};
use nearlore_simulation::{Carrier, Dataset, Federation, rank_cases};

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
fn memory_and_quic_give_the_same_tallies_before_noise() {
    let (dataset, catalog) = dataset(40);
    let [memory, quic] = [Carrier::Memory, Carrier::Quic].map(|carrier| {
        let federation =
            Federation::start(catalog.clone(), Some(Epsilon::DEFAULT), carrier).unwrap();
        federation.contribute(&dataset.users, || ()).unwrap();
        federation.coordinator().tallies().unwrap()
    });
    assert_eq!(memory.0[0].iter().sum::<u32>(), 77);
    assert_eq!(memory, quic);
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

    let federation =
        Federation::start(catalog.clone(), Some(Epsilon::DEFAULT), Carrier::Quic).unwrap();
    federation.contribute(&dataset.users, || ()).unwrap();
    federation.coordinator().close_epoch().unwrap();
    assert_eq!(firsts(Some(&federation)), ["i50"; 3]);
}
