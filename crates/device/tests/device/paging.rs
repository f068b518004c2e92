//! Cursors, searching for items, and unknown candidates, as every interface but Rust's has them.

use std::collections::HashSet;

use nearlore_device::*;

use crate::support::*;

#[test]
fn pages_of_recommendations_repeat_and_miss_nothing_while_events_arrive() {
    for action in [Action::Impression, Action::Open, Action::Wish] {
        let session = Session::new(device_over(films(5)), "ann");
        let mut request = api::Recommend { count: Some(7), ..Default::default() };
        let mut served = Vec::new();
        loop {
            let page = session.recommend(request.clone()).unwrap();
            act(session.device(), action, &page.items[0].item_id);
            served.extend(page.items.into_iter().map(|item| item.item_id));
            request.cursor = page.cursor;
            if request.cursor.is_none() {
                break;
            }
        }
        assert_eq!((served.len(), HashSet::<&String>::from_iter(&served).len()), (30, 30));
    }
}

#[test]
fn pages_of_events_hold_while_events_are_recorded_and_erased() {
    // Imported events often share a moment.
    for (moments, erases) in [(20, false), (20, true), (2, false), (2, true)] {
        let session = Session::new(device(), "ann");
        let films: Vec<String> = genre("horror", 0..20).collect();
        let events = films.iter().zip(0..).map(|(film, at)| finished(film, at * moments / 20));
        session.device().import(events.collect()).unwrap();
        let mut request = api::Events { count: Some(6), ..Default::default() };
        let mut served = Vec::new();
        loop {
            let page = session.events(request.clone()).unwrap();
            served.extend(page.events.into_iter().map(|event| event.id));
            act(session.device(), Action::Open, "comedy-0");
            if erases {
                let event = served.last().cloned();
                session.forget(api::Forget { event, ..Default::default() }).unwrap();
            }
            request.cursor = page.cursor;
            if request.cursor.is_none() {
                break;
            }
        }
        served.reverse();
        assert_eq!(served, films);
    }
}

#[test]
fn a_search_gives_whole_words_first_and_goes_on_to_the_next_page() {
    let titles = ["Up", "Cup", "Upgrade", "Growing Up in America", "Her", "Other", "Talk to Her"];
    let mut items = Vec::from(titles.map(|title| Item::new(id(title), title)));
    items.push(Item::new(id("1"), "War and Peace").with_attribute("price", 9));
    items.push(Item::new(id("2"), "Warp").with_attribute("price", 3));
    items.push(Item::new(id("3"), "Ran").with_tags(["war"]));
    let session = Session::new(device_over(items), "ann");
    for (matching, filter, expected) in [
        ("up", None, "Up|Growing Up in America|Cup|Upgrade"),
        ("HER", None, "Her|Talk to Her|Other"),
        ("war", None, "War and Peace|Ran|Warp"),
        ("war", Some("price<5"), "Warp"),
    ] {
        let (matching, filters) = (matching.to_owned(), Vec::from_iter(filter.map(String::from)));
        let mut request = api::Items { matching, filters, count: Some(2), cursor: None };
        let mut titles = Vec::new();
        loop {
            let page = session.items(request.clone()).unwrap();
            assert_eq!(page.total as usize, expected.split('|').count());
            titles.extend(page.items.into_iter().map(|item| item.title));
            request.cursor = page.cursor;
            if request.cursor.is_none() {
                break;
            }
        }
        assert_eq!(titles.join("|"), expected);
    }
}

#[test]
fn a_cursor_from_elsewhere_is_refused() {
    let session = Session::new(device(), "ann");
    let recommended = session.recommend(api::Recommend::default()).unwrap().cursor;
    for cursor in [recommended, Some("page 2".into()), Some(String::new())] {
        let error = session.events(api::Events { cursor, ..Default::default() }).unwrap_err();
        assert_eq!(
            error.message,
            "this cursor did not come from this operation; start again from the first page"
        );
    }
}

#[test]
fn unknown_candidates_are_reported_and_the_rest_ranked() {
    let session = Session::new(device(), "ann");
    act(session.device(), Action::Finish, "horror-0");
    let long = "x".repeat(5000);
    for (among, ranked, unknown) in [
        (vec!["comedy-1", "nope", "horror-1"], vec!["horror-1", "comedy-1"], vec!["nope"]),
        (vec!["gone", "gone", "Comedy-1"], vec![], vec!["gone", "Comedy-1"]),
        (vec!["", "comedy-1", &long], vec!["comedy-1"], vec!["", &long]),
    ] {
        let among = Some(among.into_iter().map(String::from).collect());
        let reply = session.recommend(api::Recommend { among, ..Default::default() }).unwrap();
        assert_eq!(Vec::from_iter(reply.items.iter().map(|item| &*item.item_id)), ranked);
        assert_eq!(reply.unknown_items, unknown);
    }
    let request = Request::top(5).among(["nope", "comedy-1"].map(id));
    assert_eq!(session.device().recommend(&request).unwrap().len(), 1);
}
