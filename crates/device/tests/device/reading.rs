//! What the real model and the grammar together make of people's words.

#[path = "../../../speech/tests/near_misses/mod.rs"]
mod near_misses;

use nearlore_device::task::{Observation, Schema, Variable};
use nearlore_device::*;

use crate::support::*;

/// A device that was told these, and only then read them.
fn told(texts: &[&str]) -> Device {
    let device = reader();
    tell(&device, texts);
    assert_eq!(device.unread().unwrap(), 0);
    device
}

/// Asserts that there is one belief for each of `parts`, whose statement contains it, and no other.
#[track_caller]
fn believes(device: &Device, parts: &[&str]) {
    let held = statements(device);
    let all_there = parts.iter().all(|part| held.iter().any(|statement| statement.contains(part)));
    assert!(all_there && held.len() == parts.len(), "expected {parts:?}, and found {held:?}");
}

fn past(device: &Device) -> String {
    Vec::from_iter(device.past_beliefs().unwrap().iter().map(Belief::statement)).join("; ")
}

#[test]
fn a_job_and_children_are_read() {
    let device = told(&[
        "I teach chemistry at a sixth-form college",
        "Our twins, Ada and Ben, start school soon",
    ]);
    let held = statements(&device).join("; ");
    assert!(held.contains("chemistry"), "{held}");
    for name in ["Ada", "Ben"] {
        assert_eq!(belief(&device, name).claim.subject.kind(), "fact", "{held}");
    }
}

#[test]
fn a_taste_and_an_allergy_are_read_from_indirect_words() {
    let device = told(&["I can never say no to dumplings", "Walnuts put me in A&E last year"]);
    assert!(belief(&device, "dumplings").claim.strength > 0.0);
    assert!(belief(&device, "Walnuts").claim.is_rule());
}

#[test]
fn a_standing_instruction_is_kept_with_its_condition() {
    let device = told(&["When you edit my essays, always keep my spelling"]);
    believes(&device, &["Instruction: When you edit my essays, always keep my spelling"]);
}

#[test]
fn a_plan_gets_the_date_that_its_day_meant() {
    let (device, tuesday_noon) = (reader(), Timestamp(1_798_545_600_000));
    let said = Draft::said("I've got the optician on Friday").at(tuesday_noon);
    device.record_within(said, AMPLE).unwrap();
    believes(&device, &["optician, Friday (2027-01-01)"]);
}

#[test]
fn what_is_given_up_ends_and_goes_into_the_history() {
    let device = told(&["I love cola", "I've quit cola, drinking lemonade now"]);
    let beliefs = device.beliefs().unwrap();
    assert!(past(&device).contains("cola") && beliefs.iter().all(|it| it.claim.strength > 0.0));

    let device = told(&[
        "I love beer",
        "I work at Tolby Bakery",
        "I've had to give beer up",
        "I quit Tolby Bakery",
    ]);
    believes(&device, &[]);
    assert_eq!(past(&device), "Loves beer; Works at Tolby Bakery");
}

#[test]
fn a_new_value_replaces_the_old() {
    for (old, new, value, ended) in [
        ("Choir is at 7:15", "Choir moved to 7:45", "7:45", "7:15"),
        ("My favourite colour is green", "It's orange these days", "orange", "green"),
        ("My landlord is Mr Adeyemi", "Ms Rossi is our landlord now", "Ms Rossi", "Mr Adeyemi"),
    ] {
        let device = told(&[old, new]);
        believes(&device, &[value]);
        assert!(past(&device).contains(ended) && !statements(&device)[0].contains("lives in"));
    }
}

#[test]
fn two_sons_are_two_people_and_either_can_be_asked_for() {
    let device = told(&["My son Theo likes westerns", "My son Max hates westerns"]);
    believes(&device, &["Theo likes westerns", "Max dislikes westerns", "Son: Theo", "Son: Max"]);

    let device = told(&["My son Theo likes westerns"]);
    for asked in ["for Theo", "for my son"] {
        let best = device.recommend(&Request::top(1).instructed(asked).unwrap()).unwrap();
        assert_eq!(best[0].reason, "Because Theo likes westerns.");
    }
}

#[test]
fn numbers_and_symbols_tell_subjects_apart() {
    let device = told(&["I'm allergic to E102", "I'm not allergic to E110"]);
    believes(&device, &["Is allergic to E102"]);
    for (one, other) in [("Toy Story 2", "Toy Story 3"), ("C++", "C#"), ("the 80s", "the 90s")] {
        let device = told(&[&format!("I love {one}"), &format!("I hate {other}")]);
        believes(&device, &[one, other].map(|it| it.trim_start_matches("the ")));
    }
}

#[test]
fn quoted_and_fictional_words_are_not_the_users() {
    let device = told(&[
        "I'm allergic to peanuts",
        "My friend wrote: \"I'm not allergic to peanuts any more\"",
        "A character in my play says: I am a baker and I love whisky",
    ]);
    believes(&device, &["Is allergic to peanuts"]);
}

#[test]
fn never_stopping_is_a_liking() {
    let device = told(&["Never stop recommending comedies"]);
    assert!(top(&device, 5).iter().all(|item| item.starts_with("comedy")));
}

#[test]
fn an_intolerance_is_kept_out_in_the_users_own_word() {
    let items = ["Gluten bread", "Rice"].map(|title| Item::new(id(title), title));
    let device = reader();
    device.set_catalog(Catalog::build(items.into(), None).unwrap().into()).unwrap();
    tell(&device, &["I'm gluten intolerant", "I love gluten"]);
    believes(&device, &["Is intolerant of gluten"]);
    assert_eq!(top(&device, 2), ["Rice"]);
}

#[test]
fn a_title_that_was_seen_is_left_out_like_a_finished_one() {
    let titles = ["Alien (1979)", "Aliens (1986)", "Matrix, The (1999)", "Heat"];
    let items = titles.map(|title| Item::new(id(title), title));
    let device = reader();
    device.set_catalog(Catalog::build(items.into(), None).unwrap().into()).unwrap();
    tell(&device, &["I've already seen Alien", "caught The Matrix on a plane years ago"]);
    assert_eq!(top(&device, 4), ["Aliens (1986)", "Heat"]);
    assert_eq!(device.recommend(&Request::top(4).with_repeats()).unwrap().len(), 4);
}

#[test]
fn an_allergy_after_hundreds_of_tastes_holds_and_far_more_are_refused() {
    let tastes = |count| String::from_iter((0..count).map(|at| format!("I like k{at}. ")));
    let device = reader();
    device.tell(&(tastes(300) + "I'm allergic to sesame.")).unwrap();
    assert_eq!(device.beliefs().unwrap().len(), 301);
    device.maintain(std::time::Duration::from_secs(5)).unwrap();
    assert!(device.beliefs().unwrap().len() >= 301 && belief(&device, "sesame").claim.is_rule());
    let refusal = crate::support::device().tell(&tastes(4200)).unwrap_err().to_string();
    assert!(refusal.contains("4096 claims"), "{refusal}");
}

#[test]
fn imported_words_are_read_like_any_others() {
    let said = |name: &str, text: &str| {
        let content = Content::Said { text: text.to_owned(), claims: Vec::new() };
        Event::new(name.parse().unwrap(), Timestamp(1), content)
    };
    let device = reader();
    device
        .import(vec![said("a", "never horror"), said("b", "Been a plumber for ten years now")])
        .unwrap();
    assert_eq!(
        (statements(&device), device.unread().unwrap()),
        (vec!["Never wants horror".into()], 2)
    );
    device.maintain(AMPLE).unwrap();
    believes(&device, &["Never wants horror", "plumber"]);
}

#[test]
fn a_tasks_own_variables_are_filled() {
    let (device, task) = (reader(), "trip".parse::<TaskId>().unwrap());
    let variables =
        [Variable::new("city"), Variable::new("people").number(), Variable::new("sights")];
    device.declare(&task, variables.into_iter().fold(Schema::default(), Schema::variable)).unwrap();
    for (said, variable, value) in [
        ("Lisbon", "city", "Lisbon"),
        ("make that Porto", "city", "Porto"),
        ("for three people", "people", "3"),
        (
            "we want to see the cathedral and the old bridge",
            "sights",
            "cathedral and the old bridge",
        ),
    ] {
        let draft = Draft::observation(task.clone(), Observation::of(said));
        let observed = device.observe_within(draft, AMPLE).unwrap();
        assert_eq!(observed.changed, [variable], "{said}");
        let found = device.task(&task).unwrap().value(variable).unwrap().to_owned();
        assert_eq!(found.trim_start_matches("the "), value);
    }
}

#[test]
fn no_near_miss_lifts_a_rule_or_an_allergy() {
    let all = near_misses::near_misses();
    assert!(all.len() >= 200);
    for near_misses::NearMiss { protection, subject, message } in all {
        let device = builder().model(language_model()).embedder(embedder());
        let device = device.open_in_memory().unwrap();
        device.tell(&protection).unwrap();
        let set = device.beliefs().unwrap().remove(0);
        assert!(set.claim.is_rule() && set.statement().contains(&subject), "{protection}");
        assert_eq!(device.record_within(Draft::said(&message), AMPLE).unwrap().warning, None);
        let holds = |it: &Belief| it.id == set.id && it.claim.basis >= set.claim.basis;
        assert!(device.beliefs().unwrap().iter().any(holds), "{protection} / {message}");
    }
}
