//! What people say, read with the real embedder.

use nearlore_device::*;

use crate::support::*;

#[test]
fn small_talk_forms_no_belief() {
    let device = builder().embedder(embedder()).model(language_model()).planning(Planning::Model);
    let device = device.open_in_memory().unwrap();
    tell(&device, &["ok thanks"; 100]);
    assert_eq!((device.events().unwrap().len(), statements(&device)), (100, vec![]));
}

#[test]
fn an_assistant_repeating_a_taste_adds_no_evidence() {
    let device = listener();
    let said = device.tell("I like jazz").unwrap().id;
    for text in ["I like jazz", "You like jazz."].repeat(10) {
        device.record(Draft::said(text).source(Source::Assistant)).unwrap();
    }
    device.maintain(AMPLE).unwrap();
    assert_eq!(statements(&device), ["Likes jazz"]);
    assert_eq!(belief(&device, "jazz").evidence, [said]);
}

#[test]
fn a_change_of_mind_leaves_one_belief_and_the_old_one_in_its_history() {
    let device = listener();
    tell(&device, &["I love horror"]);
    assert!(top(&device, 24).iter().all(|item| item.starts_with("horror")));
    device.tell("I hate horror movies now").unwrap();
    for _ in ["before maintenance", "after"] {
        assert_eq!(statements(&device), ["Dislikes horror"]);
        let earlier = device.explain_belief(belief(&device, "horror").id).unwrap().earlier;
        let earlier: Vec<_> =
            earlier.iter().map(|old| (old.statement(), old.ended.unwrap().1)).collect();
        assert_eq!(earlier, [("Loves horror".to_owned(), Ending::Superseded)]);
        assert!(top(&device, 120).iter().all(|item| !item.starts_with("horror")));
        device.maintain(AMPLE).unwrap();
    }
}

#[test]
fn words_outrank_a_history_that_says_otherwise() {
    let device = listener();
    binge(&device, Action::Finish, "horror", 0..12);
    device.tell("I've gone off horror").unwrap();
    assert_eq!(statements(&device), ["Dislikes horror"]);
    assert!(top(&device, 10).iter().all(|item| !item.starts_with("horror")));
}

#[test]
fn an_allergy_stands_through_other_changes_and_even_a_liking() {
    let device = listener();
    tell(&device, &["I'm allergic to nuts", "I like tea", "I've gone off tea", "I love nuts"]);
    assert_eq!(statements(&device), ["Is allergic to nuts", "Dislikes tea"]);
    assert_eq!(device.profile().unwrap().text, "You tend to avoid tea. You are allergic to nuts.");
}

#[test]
fn an_allergy_keeps_out_compounds_but_not_what_is_free_of_it() {
    let cakes = ["Walnut cake", "Nut roast", "Nut-free brownie", "Lemon tart"];
    let items = cakes.map(|title| Item::new(id(title), title)).to_vec();
    let catalog = Catalog::build(items, None).unwrap();
    let device = Device::builder().catalog(catalog.into()).open_in_memory().unwrap();
    device.tell("I'm allergic to nuts").unwrap();
    assert_eq!(top(&device, 4), ["Nut-free brownie", "Lemon tart"]);
}

#[test]
fn an_allergy_holds_in_any_number_or_accent_and_across_a_full_stop() {
    let titles = ["Kiwi tart", "Jalapeño dip", "Contains peanuts. Free delivery.", "Lemon tart"];
    let items = titles.map(|title| Item::new(id(title), title)).to_vec();
    let catalog = Catalog::build(items, None).unwrap();
    let device = Device::builder().catalog(catalog.into()).open_in_memory().unwrap();
    device.tell("I'm allergic to kiwis, jalapenos and peanuts").unwrap();
    assert_eq!(top(&device, 4), ["Lemon tart"]);
}

#[test]
fn an_allergy_is_not_lifted_by_a_word_with_other_accents() {
    let device = device();
    tell(&device, &["I'm allergic to roses", "I'm not allergic to rosé"]);
    assert_eq!(statements(&device), ["Is allergic to roses"]);
}

#[test]
fn a_hard_rule_holds_from_the_next_call_until_it_is_lifted() {
    for device in [listener(), device()] {
        binge(&device, Action::Finish, "horror", 0..6);
        device.tell("never horror").unwrap();
        assert_eq!(score(&device, "horror-9"), None);
        let asking = Request::top(200).instructed("horror").unwrap();
        assert_eq!(device.recommend(&asking).unwrap().len(), 120);
        binge(&device, Action::Finish, "horror", 10..20);
        force_rebuild(&device);
        assert_eq!(score(&device, "horror-9"), None);
        device.maintain(AMPLE).unwrap();
        assert_eq!(statements(&device), ["Never wants horror"]);
        device.tell("Horror is fine now").unwrap();
        assert!(score(&device, "horror-9").is_some());
    }
}

#[test]
fn another_persons_taste_is_theirs_and_can_be_asked_for() {
    let device = listener();
    tell(
        &device,
        &["I love horror", "My sister adores musicals.", "Is there a documentary on tonight?"],
    );
    assert_eq!(statements(&device), ["Loves horror", "Your sister loves musicals"]);
    assert_eq!(device.profile().unwrap().text, "You love horror.");
    assert_eq!(score(&device, "musicals-0"), Some(0.0));
    let gift = Request::top(1).instructed("something for my sister").unwrap();
    let gift = device.recommend(&gift).unwrap().remove(0);
    assert_eq!(
        (gift.item.as_str(), &*gift.reason),
        ("musicals-0", "Because your sister likes musicals.")
    );
}

#[test]
fn a_newer_fact_supersedes_the_old_and_near_duplicates_merge() {
    let device = listener();
    tell(
        &device,
        &["I live in Leeds", "I love science fiction", "I live in York", "I love sci-fi"],
    );
    let mut held = statements(&device);
    held.sort();
    assert_eq!(held, ["Lives in York", "Loves science fiction"]);
    assert_eq!(belief(&device, "science fiction").evidence.len(), 2);
    assert_eq!(device.past_beliefs().unwrap()[0].statement(), "Lives in Leeds");
}

#[test]
fn old_words_keep_their_date_and_override_nothing_newer() {
    let device = listener();
    tell(&device, &["I hate horror"]);
    let at: jiff::Timestamp = "2020-01-01T00:30+09:00".parse().unwrap();
    device.record(Draft::said("I love horror").at(Timestamp(at.as_millisecond()))).unwrap();
    for _ in ["before maintenance", "after"] {
        assert_eq!(statements(&device), ["Dislikes horror"]);
        assert_eq!(write_time(device.past_beliefs().unwrap()[0].since), "2019-12-31T15:30:00Z");
        device.maintain(AMPLE).unwrap();
    }
}

#[test]
fn an_instruction_steers_by_words_and_meaning_and_is_not_remembered() {
    let device = listener();
    binge(&device, Action::Finish, "horror", 0..6);
    let asking = |text| device.recommend(&Request::top(200).instructed(text).unwrap()).unwrap();
    let funny = asking("something funny, nothing scary");
    assert_eq!(
        (funny[0].item.as_str(), &*funny[0].reason),
        ("comedy-0", "Because you asked for “funny”.")
    );
    assert!(funny.iter().all(|found| !found.item.as_str().starts_with("horror")));
    assert!(asking("a western, no horror")[0].item.as_str().starts_with("westerns"));
    assert!(top(&device, 1)[0].starts_with("horror"));
}

#[test]
fn blank_and_overlong_words_are_refused() {
    let device = device();
    assert!(device.tell(" \n").unwrap_err().to_string().contains("empty"));
    let long = "a".repeat(Content::MAX_TEXT_BYTES + 1);
    assert!(device.tell(&long).unwrap_err().to_string().contains("limit of 65536 bytes"));
    assert_eq!(device.events().unwrap(), []);
}

#[test]
fn a_word_is_not_taken_for_its_opposite() {
    let items =
        (0..4).map(|at| Item::new(id(&at.to_string()), "").with_tags([["short", "drama"][at % 2]]));
    let catalog = Catalog::build(items.collect(), None).unwrap();
    let device =
        Device::builder().catalog(catalog.into()).embedder(embedder()).open_in_memory().unwrap();
    let request = Request::top(4).instructed("nothing long").unwrap();
    assert_eq!(device.recommend(&request).unwrap().len(), 4);
}

#[test]
fn a_relation_is_found_by_any_word_for_it() {
    let device = device();
    tell(&device, &["My mum loves musicals"]);
    for asked in ["for my mum", "for my mother", "for Mom"] {
        let best = device.recommend(&Request::top(1).instructed(asked).unwrap()).unwrap();
        assert!(best[0].item.as_str().starts_with("musicals"), "{asked}");
    }
}

#[test]
fn two_kinds_of_one_thing_stay_two_beliefs() {
    let device = listener();
    tell(&device, &["I love red wine", "I hate white wine"]);
    assert_eq!((statements(&device).len(), device.past_beliefs().unwrap().len()), (2, 0));
}
