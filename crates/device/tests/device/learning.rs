use std::sync::Arc;
use std::time::Duration;

use nearlore_device::*;

use crate::support::*;

#[test]
fn two_events_form_a_belief_that_cites_them_and_more_reinforce_it() {
    let device = device();
    let mut events = binge(&device, Action::Finish, "horror", 0..1);
    assert_eq!(statements(&device), [""; 0]);
    events.extend(binge(&device, Action::Finish, "horror", 1..2));
    let first = device.beliefs().unwrap().remove(0);
    assert_eq!((first.statement().as_str(), &first.evidence), ("Likes horror", &events));

    events.extend(binge(&device, Action::Finish, "horror", 2..10));
    let later = device.beliefs().unwrap().remove(0);
    assert_eq!(
        (later.id, later.statement().as_str(), &later.evidence),
        (first.id, "Loves horror", &events)
    );
    assert_eq!(device.profile().unwrap().text, "You love horror.");
}

#[test]
fn finishing_a_film_again_is_not_more_evidence() {
    let device = device();
    for _ in 0..20 {
        binge(&device, Action::Finish, "horror", 0..1);
    }
    assert_eq!(statements(&device), [""; 0]);
}

#[test]
fn contrary_events_end_a_belief_and_then_form_its_opposite() {
    let device = device();
    binge(&device, Action::Finish, "horror", 0..2);
    binge(&device, Action::Dislike, "horror", 2..7);
    assert_eq!(statements(&device), ["Tends to avoid horror"]);
    let past = &device.past_beliefs().unwrap()[0];
    assert_eq!(
        (past.statement().as_str(), past.ended.unwrap().1),
        ("Likes horror", Ending::Contradicted)
    );
}

#[test]
fn an_unsupported_liking_fades_but_a_dislike_stays() {
    let device = device();
    binge(&device, Action::Finish, "horror", 0..2);
    binge(&device, Action::Dislike, "musicals", 0..2);
    for genre in ["comedy", "westerns", "romance", "science fiction"] {
        binge(&device, Action::Finish, genre, 0..24);
    }
    let faded =
        device.past_beliefs().unwrap().into_iter().find(|belief| belief.subject.name() == "horror");
    assert_eq!(faded.unwrap().ended.unwrap().1, Ending::Faded);
    assert!(statements(&device).contains(&"Tends to avoid musicals".to_owned()));
}

#[test]
fn beliefs_about_the_halves_of_a_concept_are_consolidated() {
    // Series of eight whose titles share only numbers, which are too short to be beliefs themselves.
    let item = |series: usize, part: usize| {
        Item::new(
            id(&format!("{series}-{part}")),
            format!("{series}, {}, {}, x{series}x{part}", 50 + series / 2, 70 + series / 2),
        )
    };
    let items = (0..32).flat_map(|series| (0..8).map(move |part| item(series, part))).collect();
    let device = Device::builder()
        .catalog(Arc::new(Catalog::build(items, None).unwrap()))
        .open_in_memory()
        .unwrap();
    for item in ["0-0", "0-1", "0-2", "1-0", "1-1", "1-2"] {
        act(&device, Action::Finish, item);
    }
    assert!(device.maintain(AMPLE).unwrap().operations.consolidated > 0);
    let beliefs = device.beliefs().unwrap();
    assert_eq!((beliefs.len(), beliefs[0].evidence.len()), (1, 6));
    assert_eq!(device.past_beliefs().unwrap()[0].ended.unwrap().1, Ending::Merged);
}

#[test]
fn beliefs_do_not_depend_on_when_events_arrive_or_maintenance_runs() {
    let events: Vec<Event> = (0..60)
        .map(|at| finished(&format!("{}-{}", GENRES[at * at % 5], at % 24), at as i64))
        .collect();
    let (at_once, piecemeal) = (device(), device());
    at_once.import(events.clone()).unwrap();
    at_once.maintain(AMPLE).unwrap();
    for chunk in [&events[20..30], &events[30..], &events[..20]] {
        piecemeal
            .import(
                chunk
                    .iter()
                    .filter(|event| at_once.events().unwrap().contains(event))
                    .cloned()
                    .collect(),
            )
            .unwrap();
        piecemeal.maintain(AMPLE).unwrap();
    }
    assert!(!at_once.beliefs().unwrap().is_empty());
    assert_eq!(at_once.beliefs().unwrap(), piecemeal.beliefs().unwrap());
    assert_eq!(
        at_once.recommend(&Request::top(50)).unwrap(),
        piecemeal.recommend(&Request::top(50)).unwrap()
    );
}

#[test]
fn a_spent_budget_leaves_events_pending_and_old_beliefs_standing() {
    let device = device();
    binge(&device, Action::Finish, "horror", 0..3);
    device.import(vec![finished("comedy-0", 0)]).unwrap();
    let maintenance = device.maintain(Duration::ZERO).unwrap();
    assert_eq!((maintenance.pending, maintenance.wording), (4, Wording::Postponed));
    assert_eq!(statements(&device), ["Likes horror"]);
    assert_eq!(device.maintain(AMPLE).unwrap().pending, 0);
}

#[test]
fn everything_learned_survives_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let device = builder().open(folder.path(), "ann").unwrap();
    binge(&device, Action::Finish, "horror", 0..2);
    binge(&device, Action::Dislike, "horror", 2..7);
    binge(&device, Action::Finish, "comedy", 0..5);
    let state = |device: &Device| {
        (
            device.beliefs().unwrap(),
            device.past_beliefs().unwrap(),
            device.recommend(&Request::top(30)).unwrap(),
        )
    };
    let before = state(&device);
    drop(device);
    let device = builder().open(folder.path(), "ann").unwrap();
    assert_eq!((state(&device), device.pending().unwrap()), (before, 0));
}
