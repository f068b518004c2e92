use nearlore_device::*;

use crate::support::*;

#[test]
fn erasing_one_user_touches_no_other_and_no_name_escapes_the_folder() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("users");
    let open = |name| builder().open(&folder, name).unwrap();
    let ann = open("ann");
    for number in 0..148 {
        act(&ann, Action::Finish, &format!("horror-{}", number % 24));
    }
    let others = ["anna", "Ann", "../ann", "ann/", "a\0n"];
    for name in others {
        act(&open(name), Action::Finish, "comedy-0");
    }

    assert_eq!(ann.forget(&Erasure::Everything).unwrap(), 148);
    drop(ann);
    assert_eq!(open("ann").events().unwrap().len(), 0);
    assert_eq!(others.map(|name| open(name).events().unwrap().len()), [1; 5]);
    assert_eq!(root.path().read_dir().unwrap().count(), 1);
}

#[test]
fn both_unicode_forms_of_a_name_are_one_user() {
    let folder = tempfile::tempdir().unwrap();
    act(&builder().open(folder.path(), "zo\u{eb}").unwrap(), Action::Finish, "comedy-0");
    assert_eq!(builder().open(folder.path(), "zoe\u{308}").unwrap().events().unwrap().len(), 1);
}

#[test]
fn what_is_erased_leaves_no_trace_and_no_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let comedies: Vec<Event> = (0..4).map(|at| finished(&format!("comedy-{at}"), 2 * at)).collect();
    let horrors = (0..4).map(|at| finished(&format!("horror-{at}"), 2 * at + 1));
    let (erased, never) = (builder().open(folder.path(), "ann").unwrap(), device());
    erased.import(comedies.iter().cloned().chain(horrors).collect()).unwrap();
    never.import(comedies).unwrap();
    for device in [&erased, &never] {
        device.maintain(AMPLE).unwrap();
    }
    assert!(any_file_holds(folder.path(), "horror"));

    assert_eq!(erased.forget(&Erasure::Matching("HORROR".to_owned())).unwrap(), 4);
    assert!(!any_file_holds(folder.path(), "horror"));
    let state = |device: &Device| {
        let ranking = device.recommend(&Request::top(100)).unwrap();
        (
            device.beliefs().unwrap(),
            device.past_beliefs().unwrap(),
            device.profile().unwrap(),
            device.events().unwrap(),
            device.preview().unwrap(),
            ranking,
        )
    };
    assert_eq!(state(&erased), state(&never));
    act(&erased, Action::Finish, "comedy-9");
    drop(erased);
    assert_eq!(builder().open(folder.path(), "ann").unwrap().events().unwrap().len(), 5);
}

#[test]
fn forgetting_a_text_takes_whole_words_in_any_case_number_or_accent() {
    let device = device();
    tell(
        &device,
        &[
            "planning cannelloni in Cannes",
            "two kiwis",
            "ANN's keys",
            "Zoë Müller rang",
            "科幻小说",
        ],
    );
    for text in ["Ann", "Zoe Muller", "科幻", "Kiwi"] {
        assert_eq!(device.forget(&Erasure::Matching(text.into())).unwrap(), 1, "{text}");
    }
    assert_eq!(device.events().unwrap()[0].words(), Some("planning cannelloni in Cannes"));
}

#[test]
fn blank_text_matches_nothing_rather_than_everything() {
    let device = device();
    act(&device, Action::Finish, "comedy-0");
    assert!(matches!(device.forget(&Erasure::Matching(" ".to_owned())), Err(Error::Invalid(_))));
    assert_eq!(device.events().unwrap().len(), 1);
}

#[test]
fn erased_words_are_gone_from_every_view_and_every_byte() {
    let folder = tempfile::tempdir().unwrap();
    let device = builder().embedder(embedder()).model(language_model());
    let device = device.open(folder.path(), "ann").unwrap();
    tell(&device, &["I love zebra-7731", "I hate zebra-7731", "I like tea", "zebra-7731"]);
    device.correct(belief(&device, "zebra-7731").id, Correction::Pin).unwrap();
    device.record(Draft::said("Noted: Zebra-7731.").source(Source::Assistant)).unwrap();
    assert!(
        device.profile().unwrap().text.contains("zebra") && any_file_holds(folder.path(), "zebra")
    );
    device.recall("zebra-7731", 500).unwrap();

    assert_eq!(device.forget(&Erasure::Matching("zebra-7731".into())).unwrap(), 5);
    force_rebuild(&device);
    device.maintain(AMPLE).unwrap();
    let views = format!(
        "{:?}",
        (
            device.profile(),
            device.past_beliefs(),
            device.export(),
            device.preview(),
            device.recall("zebra", 500)
        )
    );
    assert!(!views.contains("ebra") && !any_file_holds(folder.path(), "ebra"), "{views}");
    assert_eq!(statements(&device), ["Likes tea"]);
}

#[test]
fn a_forgotten_belief_does_not_form_again_and_spares_what_was_said_with_it() {
    let device = device();
    binge(&device, Action::Finish, "horror", 0..6);
    tell(&device, &["I love horror and I like tea", "I hate horror now"]);
    assert_eq!(device.forget(&Erasure::Belief(belief(&device, "horror").id)).unwrap(), 2);
    assert_eq!(device.forget(&Erasure::Belief(belief(&device, "horror").id)).unwrap(), 6);
    force_rebuild(&device);
    device.maintain(AMPLE).unwrap();
    assert_eq!(statements(&device), ["Likes tea"]);
    assert!(!device.export().unwrap().contains("horror"));
}

#[test]
fn forgetting_a_text_spares_what_else_was_stated_with_it() {
    let device = device();
    tell(&device, &["I like tea. I'm allergic to nuts. I like jazz."]);
    device.forget(&Erasure::Matching("tea".into())).unwrap();
    assert_eq!(statements(&device), ["Is allergic to nuts", "Likes jazz"]);
}

#[test]
fn a_time_range_takes_its_start_and_leaves_its_end_and_a_retry_stays_out() {
    let device = device();
    let events: Vec<Event> = (0..5).map(|at| finished(&format!("horror-{at}"), at)).collect();
    device.import(events.clone()).unwrap();
    assert_eq!(device.forget(&Erasure::Between(Timestamp(1)..Timestamp(3))).unwrap(), 2);
    assert_eq!(device.import(events).unwrap(), 0);
    let times: Vec<i64> = device.events().unwrap().iter().map(|event| event.at.0).collect();
    assert_eq!(times, [0, 3, 4]);
    assert!(device.forget(&Erasure::Between(Timestamp(3)..Timestamp(1))).is_err());
}

#[test]
fn forgetting_a_text_leaves_longer_words_that_hold_it() {
    for (text, goes, stays) in [
        ("art", "ARTS and crafts", "a party in Stuttgart"),
        ("Jose", "José's birthday", "Joseph rang"),
        ("crème brûlée", "two CREME BRULEES", "crème fraîche"),
        ("C++", "learning c++ now", "learning C# now"),
        ("Иван", "позвонил ИВАН", "Иванова звонила"),
        ("12", "flat 12, upstairs", "back in 2012"),
        ("berries", "one berry", "a strawberry"),
    ] {
        let device = device();
        tell(&device, &[goes, stays]);
        assert_eq!(device.forget(&Erasure::Matching(text.into())).unwrap(), 1, "{text}");
        assert_eq!(device.events().unwrap()[0].words(), Some(stays));
    }
}

#[test]
fn an_erasure_changes_no_belief_about_something_else() {
    for said in [
        ["Never show me horror", "Horror is fine now. I like tea."],
        ["I'm allergic to nuts", "I'm not allergic to nuts. I like tea."],
        ["I hate westerns", "I like tea, and I love westerns now"],
        ["I live in Leeds", "I live in York. I like tea."],
        ["I like jazz", "I like tea. Never show me horror films. My sister adores musicals."],
        ["Never show me horror", "Horror is fine now. I like tea. I hate horror."],
    ] {
        for by_belief in [true, false] {
            let device = device();
            tell(&device, &said);
            let tea = belief(&device, "tea").id;
            let held = || device.beliefs().unwrap().into_iter().map(|it| (it.id, it.claim));
            let others: Vec<_> = held().filter(|(id, _)| *id != tea).collect();
            let erasure =
                if by_belief { Erasure::Belief(tea) } else { Erasure::Matching("tea".into()) };
            assert_eq!(device.preview_forget(&erasure).unwrap().changes.len(), 1, "{said:?}");
            device.forget(&erasure).unwrap();
            assert_eq!(held().collect::<Vec<_>>(), others, "{said:?}");
            assert!(!device.export().unwrap().contains("tea"));
        }
    }
}

#[test]
fn forgetting_an_old_liking_spares_the_allergy_that_replaced_it() {
    let device = device();
    tell(&device, &["I love kiwis"]);
    let liking = belief(&device, "kiwis").id;
    tell(&device, &["I'm allergic to kiwis"]);
    assert_eq!(device.forget(&Erasure::Belief(liking)).unwrap(), 1);
    assert_eq!(statements(&device), ["Is allergic to kiwis"]);
}

#[test]
fn forgetting_what_was_only_said_leaves_the_history_unless_that_says_the_same() {
    for (words, erased) in [("Never show me horror", 1), ("I hate horror", 1), ("I love horror", 7)]
    {
        let device = device();
        tell(&device, &[words]);
        let pinned = device.correct(belief(&device, "horror").id, Correction::Pin).unwrap();
        binge(&device, Action::Finish, "horror", 0..6);
        assert_eq!(device.forget(&Erasure::Belief(pinned.id)).unwrap(), erased + 1, "{words}");
    }
}

#[test]
fn a_range_spares_what_was_folded_from_outside_it() {
    let said = [(10, "I'm allergic to nuts"), (20, "I love jazz"), (30, "Never show me horror")];
    for (range, left) in [
        (100..150, &["Is allergic to nuts", "Loves jazz", "Never wants horror"][..]),
        (35..1000, &["Is allergic to nuts", "Loves jazz", "Never wants horror"]),
        (15..25, &["Is allergic to nuts", "Never wants horror"]),
        (0..25, &["Never wants horror"]),
    ] {
        let device = builder().retention(Retention::Newest(1)).open_in_memory().unwrap();
        for (at, words) in said {
            device.record(Draft::said(words).at(Timestamp(at))).unwrap();
        }
        for at in 100..140 {
            let shown = Draft::action(id("comedy-0"), Action::Impression);
            device.record(shown.at(Timestamp(at))).unwrap();
        }
        assert!(device.maintain(AMPLE).unwrap().folded > 0);
        device.forget(&Erasure::Between(Timestamp(range.start)..Timestamp(range.end))).unwrap();
        let mut held = statements(&device);
        held.sort();
        assert_eq!(held, left, "{range:?}");
    }
}

#[test]
fn a_range_names_the_summary_that_it_covers_only_in_part() {
    let device = builder().retention(Retention::Newest(0)).open_in_memory().unwrap();
    for at in 0..40 {
        device.record(Draft::said("I'm allergic to nuts").at(Timestamp(at))).unwrap();
    }
    assert!(device.maintain(AMPLE).unwrap().folded > 0);
    for range in [0..10, 10..20, 30..50] {
        let erasure = Erasure::Between(Timestamp(range.start)..Timestamp(range.end));
        let preview = device.preview_forget(&erasure).unwrap();
        assert_eq!(preview.events, []);
        assert_eq!(preview.kept[0].statement(), "Is allergic to nuts");
    }
}
