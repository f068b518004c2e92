//! An erasure, or an import that erases, can be previewed, and then does exactly that.

use nearlore_device::*;

use crate::support::*;

fn archive(device: &Device) -> Archive {
    Archive::from_export(&device.export().unwrap()).unwrap()
}

/// Someone who has watched `films` horror films and three comedies.
fn viewer(films_seen: usize) -> Device {
    let device = device_over(films(films_seen));
    watch(&device, genre("horror", 0..films_seen).chain(genre("comedy", 0..3)));
    device.maintain(AMPLE).unwrap();
    device
}

#[test]
fn a_beliefs_preview_counts_more_than_the_evidence_that_it_shows() {
    for films in [33, 100, 307] {
        let device = viewer(films);
        let (horror, export) = (belief(&device, "horror"), device.export().unwrap());
        assert_eq!(horror.evidence.len(), Belief::MAX_EVIDENCE);
        let erasure = Erasure::Belief(horror.id);
        let preview = device.preview_forget(&erasure).unwrap();
        assert_eq!((preview.events.len(), preview.samples.len()), (films, 10));
        assert!(preview.changes.iter().any(|it| it.before == Some(horror.claim.clone())));
        assert_eq!(device.export().unwrap(), export);

        assert_eq!(device.forget_as_previewed(&erasure, &preview.token).unwrap(), preview);
        assert_eq!(statements(&device), ["Likes comedy"]);
        assert_eq!(device.events().unwrap().len(), 3);
    }
}

#[test]
fn a_preview_lists_the_protections_that_would_end() {
    let device = device();
    tell(&device, &["I like tea", "I'm allergic to nuts"]);
    act(&device, Action::Hide, "comedy-0");
    act(&device, Action::Dislike, "horror-0");
    let preview = device.preview_forget(&Erasure::Everything).unwrap();
    let ends: Vec<bool> = preview.changes.iter().map(BeliefChange::ends_protection).collect();
    assert_eq!(
        (ends, preview.unblocked),
        (vec![true, false], vec![id("horror-0"), id("comedy-0")])
    );
}

#[test]
fn an_erasure_is_refused_once_its_preview_is_untrue() {
    let changes: [fn(&Device); 3] = [
        |device| drop(act(device, Action::Finish, "horror-9")),
        |device| tell(device, &["Never show me horror"]),
        |device| drop(device.forget(&Erasure::Item(id("horror-0")))),
    ];
    for change in changes {
        let (device, erasure) = (device(), Erasure::Matching("horror".into()));
        act_on(&device, Action::Finish, "horror", 0..4);
        let token = device.preview_forget(&erasure).unwrap().token;
        device.maintain(AMPLE).unwrap();
        tell(&device, &["I like tea"]);
        assert_eq!(device.preview_forget(&erasure).unwrap().token, token);

        change(&device);
        let events = device.events().unwrap();
        assert!(matches!(device.forget_as_previewed(&erasure, &token), Err(Error::StalePreview)));
        assert_eq!(device.events().unwrap(), events);
    }
}

#[test]
fn an_import_shows_what_it_would_erase() {
    for (erasure, count) in [
        (Erasure::Everything, 304),
        (Erasure::Matching("horror".into()), 301),
        (Erasure::Item(id("comedy-0")), 1),
    ] {
        let (here, there) = (viewer(301), viewer(301));
        there.forget(&erasure).unwrap();
        there.tell("I like tea").unwrap();
        let preview = here.preview_merge(archive(&there)).unwrap();
        assert_eq!((preview.added, preview.erased, here.events().unwrap().len()), (1, count, 304));

        let stale = here.merge(archive(&there).as_previewed("another"));
        assert!(matches!(stale, Err(Error::StalePreview)));
        let merged = here.merge(archive(&there).as_previewed(&preview.erasure.token)).unwrap();
        assert_eq!((merged, here.events().unwrap().len()), (preview, 305 - count));
    }
}

#[test]
fn a_paused_memory_refuses_every_import() {
    let (device, other) = (device(), device());
    tell(&device, &["I like tea"]);
    other.merge(archive(&device)).unwrap();
    other.forget(&Erasure::Everything).unwrap();
    device.set_paused(true).unwrap();
    let export = device.export().unwrap();
    assert!(matches!(device.import(vec![finished("horror-0", 0)]), Err(Error::Paused)));
    assert!(matches!(device.merge(archive(&other)), Err(Error::Paused)));
    assert!(matches!(device.preview_merge(archive(&other)), Err(Error::Paused)));
    assert_eq!(device.export().unwrap(), export);
}

#[test]
fn a_preview_lists_the_folded_items_that_would_no_longer_count_as_finished() {
    for erasure in [Erasure::Item(id("westerns-0")), Erasure::Matching("westerns".into())] {
        let device = builder().retention(Retention::Newest(0)).open_in_memory().unwrap();
        watch(
            &device,
            genre("westerns", 0..1).chain(genre("horror", 0..20)).chain(genre("comedy", 0..20)),
        );
        assert!(device.maintain(AMPLE).unwrap().folded > 0);
        assert_eq!(device.preview_forget(&erasure).unwrap().unblocked, [id("westerns-0")]);
        assert_eq!(score(&device, "westerns-0"), None);
        device.forget(&erasure).unwrap();
        assert!(score(&device, "westerns-0").is_some());
    }
}

#[test]
fn forgetting_a_past_belief_leaves_those_before_and_after_it() {
    let homes = ["I live in Hull", "I live in Leeds", "I live in York", "I live in Leeds"];
    let tastes = ["I love jazz", "I hate jazz", "I love jazz"];
    let pork = ["I never eat pork", "I'm allergic to pork", "I'm not allergic to pork"];
    let cases: [(&[&str], &str, &[usize]); 6] = [
        (&homes[..3], "Lives in Leeds", &[1]),
        (&homes, "Lives in Hull", &[0]),
        (&homes, "Lives in Leeds", &[1]),
        (&tastes[..2], "Loves jazz", &[0]),
        (&tastes, "Loves jazz", &[0]),
        (&pork, "Is allergic to pork", &[1, 2]),
    ];
    for (said, past, erased) in cases {
        let device = device();
        let say = |(at, text): (i64, &&str)| {
            device.record(Draft::said(*text).at(Timestamp(at))).unwrap().id
        };
        let ids = Vec::from_iter((1..).zip(said).map(say));
        let held = statements(&device);
        let past = device.past_beliefs().unwrap().into_iter().find(|it| it.statement() == past);
        let erasure = Erasure::Belief(past.unwrap().id);
        let preview = device.preview_forget(&erasure).unwrap();
        assert_eq!(preview.events, Vec::from_iter(erased.iter().map(|&at| ids[at].clone())));
        device.forget(&erasure).unwrap();
        assert_eq!(statements(&device), held, "{said:?}");
    }
}
