//! The user's controls: explain, correct, pin and pause.

use nearlore_device::*;

use crate::support::*;

fn ids(events: &[Event]) -> Vec<EventId> {
    events.iter().map(|event| event.id.clone()).collect()
}

#[test]
fn a_belief_and_a_recommendation_are_explained_down_to_their_events() {
    let device = device();
    let watched = binge(&device, Action::Finish, "horror", 0..3);
    let horror = belief(&device, "horror").id;
    let explained = device.explain_belief(horror).unwrap();
    assert_eq!((ids(&explained.evidence), explained.log.len()), (watched.clone(), 2));

    let explained = device.explain_item(&id("horror-5"), &Request::top(1)).unwrap();
    let total: f32 = explained.grounds.iter().map(|ground| ground.cause.contribution).sum();
    assert!((total - explained.recommendation.unwrap().score).abs() < 1e-3);
    let by_belief = explained.grounds.iter().find(|ground| ground.cause.belief == Some(horror));
    assert_eq!(ids(&by_belief.unwrap().events), watched);
}

#[test]
fn what_keeps_an_item_out_is_explained_too() {
    let device = device();
    let (hidden, ruled) =
        (act(&device, Action::Hide, "comedy-0"), device.tell("never horror").unwrap().id);
    for (item, why, event) in
        [("comedy-0", "you hid it", hidden), ("horror-0", "you never want horror", ruled)]
    {
        let explained = device.explain_item(&id(item), &Request::top(1)).unwrap();
        let ground = &explained.grounds[0];
        assert_eq!(explained.recommendation, None);
        assert_eq!((&*ground.cause.text, ids(&ground.events)), (why, vec![event]));
    }
}

#[test]
fn a_correction_survives_contrary_actions_and_a_rebuild() {
    for (strength, statement) in [(-1.0, "Dislikes horror"), (0.0, "Does not mind horror")] {
        let device = device();
        binge(&device, Action::Finish, "horror", 0..4);
        let wrong = belief(&device, "horror").id;
        let corrected = device.correct(wrong, Correction::Strength(strength)).unwrap();
        binge(&device, Action::Finish, "horror", 4..20);
        force_rebuild(&device);
        device.maintain(AMPLE).unwrap();
        assert_eq!(belief(&device, "horror"), corrected);
        assert_eq!(statements(&device), [statement]);
        assert!(matches!(device.correct(wrong, Correction::Pin), Err(Error::UnknownBelief)));
    }
}

#[test]
fn a_pinned_belief_neither_weakens_nor_yields_until_it_is_unpinned() {
    let device = device();
    binge(&device, Action::Finish, "horror", 0..3);
    let pinned = device.correct(belief(&device, "horror").id, Correction::Pin).unwrap();
    binge(&device, Action::Dislike, "horror", 3..9);
    tell(&device, &["I hate horror"]);
    assert_eq!(belief(&device, "horror"), pinned);
    device.correct(pinned.id, Correction::Unpin).unwrap();
    tell(&device, &["I hate horror"]);
    assert_eq!(statements(&device), ["Dislikes horror"]);
}

#[test]
fn a_correction_must_fit_its_belief() {
    let device = device();
    tell(&device, &["I live in Leeds", "I like jazz"]);
    let (home, jazz) = (belief(&device, "Leeds").id, belief(&device, "jazz").id);
    for (belief, correction) in [
        (home, Correction::Never),
        (jazz, Correction::Value("York".into())),
        (jazz, Correction::Strength(f32::NAN)),
        (jazz, Correction::Strength(1.5)),
    ] {
        assert!(matches!(device.correct(belief, correction), Err(Error::Invalid(_))));
    }
    let moved = device.correct(home, Correction::Value("York".into())).unwrap();
    assert_eq!(moved.statement(), "Lives in York");
}

#[test]
fn a_correction_cannot_make_a_mere_taste_of_a_protection() {
    for (words, subject, refused) in [
        ("I'm allergic to nuts", "nuts", &[-1.0, -0.8, 0.5][..]),
        ("My son is allergic to eggs", "eggs", &[-0.1, 1.0]),
        ("I'm lactose intolerant", "lactose", &[-0.8, 1.0]),
        ("Never show me horror", "horror", &[-1.0, -0.8]),
    ] {
        let device = device();
        tell(&device, &[words]);
        let held = belief(&device, subject);
        for &strength in refused {
            let error = device.correct(held.id, Correction::Strength(strength)).unwrap_err();
            assert!(matches!(error, Error::Invalid(InvalidInput::Protection)), "{words}");
        }
        assert_eq!(belief(&device, subject), held);
        assert!(!device.correct(held.id, Correction::Strength(0.0)).unwrap().claim.is_rule());
    }
}

#[test]
fn a_pause_lasts_through_a_restart_and_records_nothing() {
    let folder = tempfile::tempdir().unwrap();
    open(&folder, None).unwrap().set_paused(true).unwrap();
    let device = open(&folder, None).unwrap();
    assert!(matches!(device.tell("I love horror"), Err(Error::Paused)));
    device.forget(&Erasure::Everything).unwrap();
    assert_eq!((device.is_paused().unwrap(), top(&device, 1).len()), (true, 1));
    device.set_paused(false).unwrap();
    assert!(device.tell("I love horror").unwrap().new);
}
