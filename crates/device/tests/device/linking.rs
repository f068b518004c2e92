//! A history's items joining the app's catalogue.

use std::sync::Arc;

use nearlore_core::catalog::Value;
use nearlore_device::*;

use crate::support::*;

/// An item written as `id; title; name=value; tag`.
pub fn item(line: &str) -> Item {
    let mut parts = line.split("; ");
    let mut item = Item::new(id(parts.next().unwrap()), parts.next().unwrap());
    for part in parts {
        let Some((name, text)) = part.split_once('=') else {
            item.tags.push(part.to_owned());
            continue;
        };
        let number = text.parse().ok().filter(|_| name == "year");
        item.attributes.insert(name.into(), number.map_or(Value::Text(text.into()), Value::Number));
    }
    item
}

const LISTED: &str = "matrix; Matrix, The (1999); imdb=tt0133093; tmdb=603; science fiction
    amelie; Amelie (Fabuleux destin d'Amélie Poulain, Le) (2001); romance
    seven; Seven (a.k.a. Se7en) (1995); horror
    avventura; Avventura, L' (Adventure, The) (1960)
    godfather; Godfather: Part II, The (1974)
    hope; Star Wars: Episode IV - A New Hope (1977); science fiction
    dune-84; Dune (1984)
    dune-21; Dune; year=2021
    emma-a; Emma (1996)
    emma-b; Emma (1996)
    fargo; Fargo (1996)
    frozen; Frozen (2013)
    jaws; Jaws (1975); imdb=tt0073195
    che-1; Che: Part One (2008)
    solaris; Solaris
    dark; Dark; series
    hobbit; The Hobbit; author=Tolkien, J. R. R.
    tehanu; Tehanu; Ursula K. Le Guin
    sapiens; Sapiens: A Brief History of Humankind; author=Yuval Noah Harari
    odyssey; The Odyssey; isbn=978-0-14-026886-7
    yesterday; Yesterday; artist=The Beatles";

fn listed() -> Arc<Catalog> {
    let items = LISTED.lines().map(|line| item(line.trim())).chain(films(4));
    Catalog::build(items.collect(), None).unwrap().into()
}

fn history(lines: &[&str]) -> Archive {
    let items: Vec<Item> = lines.iter().map(|line| item(line)).collect();
    let events = items.iter().zip(0..).map(|(item, at)| finished(item.id.as_str(), at));
    Archive::of(events.collect()).with_items(items)
}

fn device_with(lines: &[&str]) -> Device {
    let device = Device::builder().catalog(listed()).open_in_memory().unwrap();
    device.merge(history(lines)).unwrap();
    device
}

/// What the row is linked to, which must not depend on what came first.
fn link_of(row: &str) -> Option<String> {
    let late = Device::builder().open_in_memory().unwrap();
    late.merge(history(&[row])).unwrap();
    late.set_catalog(listed()).unwrap();
    let own = item(row).id;
    let [early, late] = [device_with(&[row]), late]
        .map(|it| (it.catalog().unwrap().listed_id(&own).clone(), top(&it, 100)));
    assert_eq!(early, late);
    assert!(!early.1.contains(&early.0.to_string()), "{row} comes back");
    (early.0 != own).then(|| early.0.to_string())
}

#[test]
fn rows_join_by_outside_id_or_by_title_with_year_or_maker_in_either_order() {
    for (row, listed) in [
        ("tt0133093; Matrix (1998)", "matrix"),
        ("trakt:1; La matrice; imdb=tt0133093", "matrix"),
        ("trakt:2; Матрица; tmdb=603", "matrix"),
        ("goodreads:1; Odysseia; isbn=0140268863", "odyssey"),
        ("letterboxd:a; The Matrix (1999)", "matrix"),
        ("letterboxd:b; The Matrix; year=2000", "matrix"),
        ("letterboxd:c; Amélie (2001)", "amelie"),
        (
            "tt0211915; Die fabelhafte Welt (2001); original_title=Le fabuleux destin d'Amélie Poulain",
            "amelie",
        ),
        ("letterboxd:d; Se7en (1995)", "seven"),
        ("letterboxd:e; L’Avventura (1960)", "avventura"),
        ("letterboxd:f; The Godfather Part 2 (1974)", "godfather"),
        ("letterboxd:g; Star Wars (1977)", "hope"),
        ("letterboxd:h; Dune (1984)", "dune-84"),
        ("letterboxd:i; Dune (2020)", "dune-21"),
        ("netflix:fargo; Fargo", "fargo"),
        ("netflix:dark; Dark; series", "dark"),
        ("goodreads:2; The Hobbit (Middle-earth, #0); author=J.R.R. Tolkien; year=2002", "hobbit"),
        ("goodreads:3; Tehanu (Earthsea Cycle, #4); Ursula K. Le Guin; Earthsea Cycle", "tehanu"),
        ("goodreads:4; Sapiens; author=Yuval Noah Harari", "sapiens"),
        ("spotify:the-beatles:yesterday; Yesterday - Remastered 2009; The Beatles", "yesterday"),
    ] {
        assert_eq!(link_of(row).as_deref(), Some(listed), "{row}");
    }
}

#[test]
fn a_doubtful_match_is_left_unlinked() {
    for row in [
        "letterboxd:a; Dune (2000)",
        "netflix:dune; Dune",
        "letterboxd:b; Emma (1996)",
        "netflix:fargo; Fargo; series",
        "netflix:dark; Dark",
        "tt9999999; The Matrix (1999)",
        "trakt:1; Another; tmdb=603; series",
        "letterboxd:c; Frozen: Behind the Ice (2013)",
        "letterboxd:d; Che: Part Two (2008)",
        "goodreads:1; Jaws; author=Peter Benchley; year=1974",
        "goodreads:2; Fargo; author=John Benteen; year=1996",
        "goodreads:3; The Hobbit; author=Chuck Dixon",
        "spotify:wet-wet-wet:yesterday; Yesterday; artist=Wet Wet Wet",
        "youtube:1; Frozen",
        "sku-17; Frozen",
        "title:madonna:frozen; Frozen; maker=Madonna",
    ] {
        assert_eq!(link_of(row), None, "{row}");
    }
    let both = device_with(&["letterboxd:a; Solaris (1972)", "letterboxd:b; Solaris (2002)"]);
    assert!(score(&both, "solaris").is_some());
}

#[test]
fn a_merge_counts_the_linked_rows_and_lists_the_others() {
    let rows = ["tt0133093; The Matrix (1999)", "netflix:fargo; Fargo", "netflix:roma; Roma"];
    let device = device_with(&[]);
    let preview = device.preview_merge(history(&rows)).unwrap();
    let Merged { linking, items, .. } = device.merge(history(&rows)).unwrap();
    assert_eq!((linking.linked, linking.unlinked, items, &linking.advice), (2, 1, 1, &None));
    assert_eq!(linking.unlinked_items, [item(rows[2])]);
    assert_eq!(linking.by_title_alone[0].title, "Fargo (1996)");
    assert_eq!(preview.linking, linking);
    assert_eq!(device.merge(history(&rows)).unwrap().linking, linking);
}

#[test]
fn one_film_from_two_services_is_one_item_even_without_a_catalogue() {
    let rows =
        ["netflix:roma; Roma", "letterboxd:roma-2018; Roma (2018)", "tt6155172; Roma (2018)"];
    for rows in [rows, [rows[2], rows[0], rows[1]]] {
        let device = Device::builder().open_in_memory().unwrap();
        rows.iter().for_each(|row| drop(device.merge(history(&[row])).unwrap()));
        assert_eq!(device.catalog().unwrap().items(), [item("tt6155172; Roma (2018)")]);
        assert_eq!(device.forget(&Erasure::Item(id("netflix:roma"))).unwrap(), 3);
    }
}

#[test]
fn a_linked_row_teaches_taste_and_explains_like_any_event() {
    let device = device_with(&["tt0133093; Matrix (1999)", "letterboxd:a; Star Wars (1977)"]);
    device.maintain(AMPLE).unwrap();
    assert_eq!(statements(&device), ["Likes science fiction"]);
    let grounds = device.explain_item(&id("matrix"), &Request::top(1)).unwrap().grounds;
    assert_eq!(grounds[0].events[0].id.as_str(), "tt0133093");

    act(&device, Action::Wish, "matrix");
    assert!(score(&device, "matrix").is_some());
    // A late event under one id is weighed with the later one under the other.
    device.record(Draft::action(id("tt0133093"), Action::Hide).at(Timestamp(5))).unwrap();
    assert!(score(&device, "matrix").is_some());
    act(&device, Action::Hide, "tt0133093");
    assert_eq!(score(&device, "matrix"), None);
}

#[test]
fn erasure_finds_a_linked_row_by_either_id_and_either_description() {
    let row = "tt0133093; Matrikkel (1999); director=Lana Wachowski; date night";
    let matching = ["Matrix", "Matrikkel", "Wachowski", "date night"];
    let matching = matching.map(|text| Erasure::Matching(text.into()));
    for erasure in matching.into_iter().chain(["matrix", "tt0133093"].map(id).map(Erasure::Item)) {
        let folder = tempfile::tempdir().unwrap();
        let device = open_with(Device::builder().catalog(listed()), &folder, None).unwrap();
        device.merge(history(&[row, "netflix:roma; Roma"])).unwrap();
        assert_eq!(device.forget(&erasure).unwrap(), 1, "{erasure:?}");
        assert!(score(&device, "matrix").is_some());
        for trace in ["Matrikkel", "Wachowski", "tt0133093"] {
            assert!(!any_file_holds(folder.path(), trace), "{trace}");
        }
    }
}

#[test]
fn attributes_and_links_outlast_a_restart_and_an_export() {
    let rows =
        ["trakt:1; La matrice; imdb=tt0133093", "goodreads:1; Kim; isbn=9780141442372; year=1901"];
    let folder = tempfile::tempdir().unwrap();
    let open = || open_with(Device::builder().catalog(listed()), &folder, None).unwrap();
    let first = open();
    first.merge(history(&rows)).unwrap();
    first.maintain(AMPLE).unwrap();
    let before = ranked(&first, 100);
    drop(first);
    let (device, other) = (open(), device_with(&[]));
    assert_eq!((ranked(&device, 100), device.pending().unwrap()), (before, 0));
    let export = device.export().unwrap();
    assert!(export.contains(r#""attributes":{"isbn":"9780141442372","year":1901}"#), "{export}");
    other.merge(Archive::from_export(&export).unwrap()).unwrap();
    assert_eq!((other.export().unwrap(), score(&other, "matrix")), (export, None));
    assert!(!any_file_holds(folder.path(), "Fabuleux destin"), "the store has a copy of the pack");
}

#[test]
fn a_secret_in_an_attribute_is_blanked() {
    let device = device_with(&["title:a; A; note=my password is hunter2-Xk9!"]);
    assert!(!device.export().unwrap().contains("hunter2"));
}

#[test]
fn a_linked_film_stays_finished_after_its_events_are_summarised() {
    let retention = Retention::Within(std::time::Duration::from_secs(3600));
    let device = Device::builder().catalog(listed()).retention(retention).open_in_memory().unwrap();
    device.merge(history(&["tt0133093; Matrikkel (1999)"])).unwrap();
    assert_eq!(device.maintain(AMPLE).unwrap().folded, 1);
    assert!(!device.export().unwrap().contains("Matrikkel"));
    assert_eq!(score(&device, "matrix"), None);
}

#[test]
fn sharing_draws_on_linked_rows_unless_either_description_is_sensitive() {
    use nearlore_core::privacy::{Form, Shareable};
    use nearlore_core::rank::PeerModel;

    let shares = |rows: &[&str]| {
        let (app, device) = (listed(), device_with(rows));
        let (own, events) = (device.catalog().unwrap(), device.events().unwrap());
        let peers = PeerModel::new(&app, &app.blank_snapshot()).unwrap();
        let shareable = Shareable::of(&app, &own, &events, &["health".into()]);
        shareable.disclose(&app, &peers, Form::Items { weighted: true }).shares().to_vec()
    };
    let direct = shares(&["matrix; Matrix", "fargo; Fargo"]);
    assert!(!direct.is_empty());
    assert_eq!(
        shares(&["tt0133093; Matrix", "netflix:roma; Roma", "netflix:fargo; Fargo"]),
        direct
    );
    assert_eq!(shares(&["tt0133093; Matrix; Health", "netflix:roma; Roma"]), []);
}
