//! Searching and filtering the events, hidden items, and facets.

use nearlore_device::*;

use crate::support::*;

fn found(session: &Session, request: api::Events) -> Vec<String> {
    let page = session.events(request).unwrap();
    assert_eq!(page.total as usize, page.events.len());
    page.events.into_iter().map(|event| event.id).collect()
}

fn say(session: &Session, id: &str, text: &str, at: i64, more: api::Tell) {
    let (id, at) = (Some(id.into()), Some(api::Time(at).into()));
    session.tell(api::Tell { id, text: text.into(), at, ..more }).unwrap();
}

fn diary() -> Session {
    let session = Session::new(device(), "ann");
    let assistant = api::Tell { source: Some(api::Source::Assistant), ..Default::default() };
    let at_work = api::Tell { project: Some("work".into()), ..Default::default() };
    say(&session, "lunch", "Lunch with Zoë Müller's team", 1000, api::Tell::default());
    say(&session, "reply", "Say hello to ZOE MULLER", 2000, assistant);
    say(&session, "plans", "The planning of the horrors went well", 3000, at_work);
    session.device().import(vec![finished("horror-0", 4000), finished("comedy-0", 5000)]).unwrap();
    session
}

#[test]
fn a_search_finds_exactly_what_erasing_its_words_would_take() {
    let session = diary();
    for (words, expected) in [
        ("zoe muller", &["reply", "lunch"][..]),
        ("Ann", &[]),
        ("horror", &["horror-0", "plans"]),
        ("comedy-0", &["comedy-0"]),
        ("work", &["plans"]),
        ("muller zoe", &[]),
    ] {
        let request = api::Events { matching: Some(words.into()), ..Default::default() };
        assert_eq!(found(&session, request), expected, "{words}");
        let erased = session.device().preview_forget(&Erasure::Matching(words.into())).unwrap();
        assert!(erased.events.iter().rev().map(EventId::as_str).eq(expected.iter().copied()));
    }
}

#[test]
fn every_condition_on_events_must_hold() {
    let (session, all) = (diary(), api::Events::default);
    let (since, until) = (Some(api::Time(2000)), Some(api::Time(4000)));
    let source = Some(api::Source::User);
    for (request, expected) in [
        (
            api::Events { kind: Some(api::EventKind::Action), ..all() },
            &["comedy-0", "horror-0"][..],
        ),
        (api::Events { source: Some(api::Source::Assistant), ..all() }, &["reply"]),
        (api::Events { project: Some("work".into()), ..all() }, &["plans"]),
        (api::Events { since, until, ..all() }, &["plans", "reply"]),
        (api::Events { source, matching: Some("Zoe".into()), ..all() }, &["lunch"]),
    ] {
        assert_eq!(found(&session, request), expected);
    }
    for request in [
        api::Events { since: until, until: since, ..all() },
        api::Events { matching: Some(" ".into()), ..all() },
    ] {
        assert_eq!(session.events(request).unwrap_err().code, api::Code::InvalidInput);
    }
}

#[test]
fn a_search_goes_on_from_page_to_page() {
    let session = diary();
    let mut request =
        api::Events { matching: Some("horror".into()), count: Some(1), ..Default::default() };
    let first = session.events(request.clone()).unwrap();
    act(session.device(), Action::Open, "horror-1");
    request.cursor = first.cursor;
    let second = session.events(request).unwrap();
    assert_eq!((first.total, &*second.events[0].id, second.cursor), (2, "plans", None));
}

#[test]
fn a_hidden_item_is_listed_and_comes_back_with_its_other_events_kept() {
    let session = Session::new(device(), "ann");
    let device = session.device();
    let opened = act(device, Action::Open, "comedy-0");
    for (action, item) in [
        (Action::Hide, "comedy-0"),
        (Action::Dislike, "horror-0"),
        (Action::Hide, "horror-1"),
        (Action::Wish, "horror-1"),
        (Action::Dislike, "comedy-0"),
    ] {
        act(device, action, item);
    }
    let hidden = || {
        let items = session.hidden(api::Hidden::default()).unwrap().items;
        Vec::from_iter(items.into_iter().map(|item| item.item_id))
    };
    assert_eq!(hidden(), ["comedy-0", "horror-0"]);
    assert_eq!(score(device, "comedy-0"), None);
    let done = unhide(&session, "comedy-0");
    assert_eq!((done.erased, done.unblocked), (2, vec!["comedy-0".to_owned()]));
    assert_eq!(hidden(), ["horror-0"]);
    assert!(score(device, "comedy-0").is_some());
    assert_eq!(device.events().unwrap()[0].id, opened);
}

#[test]
fn a_poorly_rated_item_is_listed_and_comes_back() {
    let session = Session::new(device(), "ann");
    let device = session.device();
    for (item, stars) in
        [("comedy-0", 1.0), ("comedy-1", 2.5), ("comedy-2", 2.0), ("comedy-2", 5.0)]
    {
        let record =
            api::Record { item_id: item.into(), rating: Some(stars), ..Default::default() };
        session.record(record).unwrap();
    }
    let [listed] = &session.hidden(api::Hidden::default()).unwrap().items[..] else { panic!() };
    assert_eq!((&*listed.item_id, listed.action), ("comedy-0", api::Action::Dislike));
    let done = unhide(&session, "comedy-0");
    assert_eq!((done.erased, done.unblocked, done.warnings.len()), (1, vec!["comedy-0".into()], 0));
    assert!(score(device, "comedy-0").is_some());

    // Its poor rating no longer counts, so that viewing is not erased.
    act(device, Action::Hide, "comedy-2");
    assert_eq!(unhide(&session, "comedy-2").erased, 1);
}

#[test]
fn unhiding_does_not_promise_an_item_that_is_still_kept_out() {
    let session = Session::new(device(), "ann");
    let device = session.device();
    act(device, Action::Finish, "comedy-0");
    device.tell("Never show me horror").unwrap();
    for item in ["comedy-0", "horror-0"] {
        act(device, Action::Hide, item);
        let done = unhide(&session, item);
        assert_eq!((done.erased, done.unblocked.len(), score(device, item)), (1, 0, None));
        assert!(done.warnings[0].contains("still not recommended"));
    }
}

fn unhide(session: &Session, item: &str) -> api::Forgotten {
    session.forget(api::Forget { unhide: Some(item.into()), ..Default::default() }).unwrap()
}

#[test]
fn facets_give_each_attributes_kind_and_values() {
    let book = |name: &str, price: i32, tags: &[&str]| {
        let item = Item::new(id(name), name).with_tags(tags.iter().copied());
        let item = item.with_attribute("price", price).with_attribute("in_stock", price < 9);
        item.with_attribute("isbn", "9780141439587")
    };
    let items = vec![book("Emma", 7, &["Romance", "Classic"]), book("Kim", 12, &["Classic"])];
    let facets = Session::new(device_over(items), "ann").facets(api::Facets {}).unwrap().facets;
    let [stock, price, tags] = &facets[..] else { panic!("{facets:?}") };
    assert!(stock.name == "in_stock" && stock.is_flag && !price.is_flag);
    assert_eq!((price.least, price.most), (Some(7.0), Some(12.0)));
    assert_eq!(tags.values, ["classic", "romance"]);
}
