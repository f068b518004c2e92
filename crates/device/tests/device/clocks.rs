//! Clocks that are wrong, and events that come late.

use std::time::Duration;

use nearlore_device::*;

use crate::support::*;

const MINUTE: i64 = 60_000;
const DAY: i64 = 1440 * MINUTE;
const YEAR: i64 = 365 * DAY;
/// The true time at which each test starts.
const START: i64 = 1_700_000_000_000;
const ERRORS: [i64; 3] = [72 * MINUTE, 3 * DAY, 40 * YEAR];
/// A liking, a later word against it, and what is then believed.
const CONFLICTS: [(&str, &str, &str); 3] = [
    ("I love horror", "Never show me horror", "Never wants horror"),
    ("I love nuts", "I'm allergic to nuts", "Is allergic to nuts"),
    ("I love comedy", "I hate comedy", "Dislikes comedy"),
];

fn at(device: &Device, offset: i64) -> &Device {
    device.set_clock(Timestamp(START + offset)).unwrap();
    device
}

fn say_dated(device: &Device, text: &str, offset: i64) {
    device.record(Draft::said(text).at(Timestamp(START + offset))).unwrap();
}

fn merge(into: &Device, from: &Device) -> Merged {
    into.merge(Archive::from_export(&from.export().unwrap()).unwrap()).unwrap()
}

/// Checks the beliefs now, after maintenance, and on a device that imports this one's export.
#[track_caller]
fn believes(device: &Device, expected: &[&str]) {
    assert_eq!(statements(device), expected);
    device.maintain(AMPLE).unwrap();
    assert_eq!(statements(device), expected);
    let copy = crate::support::device();
    merge(at(&copy, 0), device);
    assert_eq!(statements(&copy), expected);
    assert_eq!(copy.events().unwrap(), device.events().unwrap());
}

fn keeping(retention: Retention) -> Device {
    builder().retention(retention).open_in_memory().unwrap()
}

fn for_days(days: u64) -> Retention {
    Retention::Within(Duration::from_secs(days * 86_400))
}

#[test]
fn the_later_word_wins_over_a_taste_dated_in_the_future() {
    let ways: [fn(&Device, &str, i64); 3] = [
        |device, text, error| say_dated(at(device, 0), text, error),
        |device, text, error| drop(at(device, error).tell(text).unwrap()),
        |device, text, error| {
            let fast = crate::support::device();
            at(&fast, error).tell(text).unwrap();
            merge(at(device, 0), &fast);
        },
    ];
    for (liking, against, believed) in CONFLICTS {
        for (way, error) in ways.iter().flat_map(|way| ERRORS.map(|error| (way, error))) {
            let device = device();
            way(&device, liking, error);
            at(&device, MINUTE).tell(against).unwrap();
            believes(&device, &[believed]);
            believes(at(&device, error + DAY), &[believed]);
            let dates: Vec<i64> =
                device.events().unwrap().iter().map(|it| it.at.0 - START).collect();
            assert_eq!(dates, [error, MINUTE]);
        }
    }
}

#[test]
fn a_correction_and_then_later_words_win_over_a_taste_dated_in_the_future() {
    for error in ERRORS {
        let device = device();
        say_dated(at(&device, 0), "I love horror", error);
        device.correct(belief(&device, "horror").id, Correction::Never).unwrap();
        believes(&device, &["Never wants horror"]);
        at(&device, MINUTE).tell("Horror is fine now").unwrap();
        believes(&device, &[]);
    }
}

#[test]
fn a_word_said_under_a_slow_clock_wins_also_after_reopening() {
    for ((liking, against, believed), error) in CONFLICTS.into_iter().zip(ERRORS) {
        let folder = tempfile::tempdir().unwrap();
        let reopened = || open(&folder, None).unwrap();
        at(&reopened(), 0).tell(liking).unwrap();
        act(at(&reopened(), 0), Action::Wish, "westerns-0");
        reopened().import(vec![finished("romance-0", 0)]).unwrap();
        act(at(&reopened(), -error), Action::Hide, "westerns-0");
        at(&reopened(), -error).tell(against).unwrap();
        believes(at(&reopened(), DAY), &[believed]);
        assert_eq!(score(&reopened(), "westerns-0"), None);
    }
}

#[test]
fn a_rule_from_a_caller_with_a_slow_clock_holds() {
    for error in ERRORS {
        let device = device();
        at(&device, 0).tell("I love horror").unwrap();
        say_dated(&device, "Never show me horror", -error);
        believes(&device, &["Never wants horror"]);
    }
}

#[test]
fn an_import_ends_a_rule_only_if_its_device_knew_the_rule() {
    for error in ERRORS {
        let (slow, other) = (device(), device());
        at(&other, 0).tell("I love horror").unwrap();
        at(&slow, MINUTE - error).tell("Never show me horror").unwrap();
        merge(at(&slow, DAY), &other);
        believes(&slow, &["Never wants horror"]);

        merge(at(&other, DAY), &slow);
        other.tell("I love horror").unwrap();
        merge(&slow, &other);
        believes(&slow, &["Loves horror"]);
    }
}

#[test]
fn an_imported_rule_wins_over_a_taste_that_is_dated_in_the_future() {
    for error in ERRORS {
        let (device, other) = (device(), device());
        at(&device, error).tell("I love horror").unwrap();
        at(&other, MINUTE).tell("Never show me horror").unwrap();
        merge(at(&device, 2 * MINUTE), &other);
        believes(&device, &["Never wants horror"]);
    }
}

#[test]
fn after_a_wrong_date_imports_still_go_by_their_dates() {
    for error in [3 * DAY, YEAR, 40 * YEAR] {
        let (device, old, new) = (device(), device(), device());
        say_dated(at(&device, 0), "I live in Hull", error);
        at(&device, MINUTE).tell("I live in Leeds").unwrap();
        at(&old, -DAY).tell("I live in Derby").unwrap();
        at(&new, DAY).tell("I live in York").unwrap();
        merge(at(&device, 2 * DAY), &old);
        believes(&device, &["Lives in Leeds"]);
        merge(&device, &new);
        believes(&device, &["Lives in York"]);
    }
}

#[test]
fn an_answer_under_a_slow_clock_is_read_with_its_question() {
    let device = device();
    let question = Draft::said("Do you like horror?").source(Source::Assistant);
    at(&device, 0).record(question).unwrap();
    at(&device, -DAY).tell("Yes, I love it").unwrap();
    assert_eq!(statements(&device), ["Loves horror"]);
}

#[test]
fn a_jump_of_the_clock_folds_nothing() {
    for jump in [31 * DAY, 10 * YEAR, 500 * YEAR] {
        let device = keeping(for_days(30));
        act_on(at(&device, 0), Action::Finish, "horror", 0..5);
        for offset in [jump, jump + 1, jump + DAY, 2 * jump, DAY, -jump, 2 * DAY] {
            act(at(&device, offset), Action::Open, "comedy-0");
            assert_eq!(device.maintain(AMPLE).unwrap().folded, 0);
        }
        assert_eq!(device.events().unwrap().len(), 12);
    }
}

#[test]
fn time_that_has_really_passed_folds_events_whatever_was_dated_wrongly() {
    for error in [0, 40 * YEAR, -40 * YEAR] {
        let device = keeping(for_days(30));
        act_on(at(&device, 0), Action::Finish, "horror", 0..3);
        act(at(&device, error), Action::Finish, "horror-3");
        act(at(&device, MINUTE), Action::Finish, "horror-4");
        let folded = |day| at(&device, day * DAY).maintain(AMPLE).unwrap().folded;
        assert_eq!((60..68).map(folded).collect::<Vec<_>>(), [0, 0, 0, 0, 0, 0, 0, 5]);
    }
}

#[test]
fn an_id_that_was_folded_counts_once_and_erases_nothing_elsewhere() {
    for draft in [
        Draft::action(id("horror-0"), Action::Finish),
        Draft::action(id("comedy-0"), Action::Impression),
        Draft::said("I love westerns"),
    ] {
        let (folder, draft) = (tempfile::tempdir().unwrap(), draft.id("first".parse().unwrap()));
        let open = || open_with(builder().retention(Retention::Newest(1)), &folder, None).unwrap();
        let (device, whole, fresh) = (open(), device(), device());
        device.record(draft.clone()).unwrap();
        (0..40).for_each(|_| drop(act(&device, Action::Open, "romance-0")));
        merge(&whole, &device);
        assert_eq!(device.maintain(AMPLE).unwrap().folded, 40);
        device.forget(&Erasure::Item(id("romance-0"))).unwrap();
        drop(device);

        let device = open();
        assert!(!device.record(draft.clone()).unwrap().new);
        assert_eq!(merge(&device, &whole).added, 0);
        assert_eq!(merge(&whole, &device).erased, 1, "only the event that was erased");
        merge(&fresh, &device);
        assert!(!fresh.record(draft.clone()).unwrap().new);
        device.forget(&Erasure::Everything).unwrap();
        assert!(device.record(draft).unwrap().new);
    }
}

#[test]
fn an_item_stays_finished_after_folding_until_it_is_wished_for_or_erased() {
    let (device, copy) = (keeping(Retention::Newest(0)), device());
    act_on(&device, Action::Finish, "horror", 0..20);
    act_on(&device, Action::Purchase, "comedy", 0..20);
    act(&device, Action::Wish, "horror-1");
    assert_eq!(device.maintain(AMPLE).unwrap().folded, 41);
    merge(&copy, &device);
    for device in [device, copy] {
        let open = || {
            ["horror-0", "horror-1", "comedy-0", "comedy-1"].map(|it| score(&device, it).is_some())
        };
        assert_eq!(open(), [false, true, false, false]);
        act(&device, Action::Wish, "horror-0");
        device.forget(&Erasure::Item(id("comedy-0"))).unwrap();
        assert_eq!(open(), [true, true, true, false]);
        device.forget(&Erasure::Matching("comedy".into())).unwrap();
        assert_eq!(open(), [true; 4]);
    }
}

#[test]
fn folding_keeps_a_protection_that_was_stated_under_a_wrong_clock() {
    for ((liking, against, believed), error) in CONFLICTS.into_iter().zip(ERRORS) {
        let device = keeping(Retention::Newest(1));
        at(&device, error).tell(liking).unwrap();
        at(&device, 0).tell(against).unwrap();
        for _ in 0..2 {
            (0..40).for_each(|_| drop(act(&device, Action::Impression, "romance-0")));
            assert!(device.maintain(AMPLE).unwrap().folded >= 40);
            believes(&device, &[believed]);
        }
    }
}

#[test]
fn a_summary_of_older_words_does_not_end_an_imported_rule() {
    let (device, other) = (keeping(Retention::Newest(0)), device());
    at(&device, 0).tell("I love horror").unwrap();
    at(&other, DAY).tell("Never show me horror").unwrap();
    (0..40).for_each(|_| drop(act(at(&device, 2 * DAY), Action::Impression, "romance-0")));
    assert_eq!(device.maintain(AMPLE).unwrap().folded, 41);
    merge(&device, &other);
    believes(&device, &["Never wants horror"]);
}

#[test]
fn a_late_event_has_at_once_the_effect_that_it_has_after_reopening() {
    let folder = tempfile::tempdir().unwrap();
    let mut device = open(&folder, None).unwrap();
    let films = GENRES.iter().flat_map(|name| genre(name, 0..4));
    watch(&device, films);
    for (text, at) in [("I love horror", 5), ("I hate tea", 9), ("I live in Hull", 15)] {
        device.record(Draft::said(text).at(Timestamp(at))).unwrap();
    }
    device.maintain(AMPLE).unwrap();
    let actions = [Action::Impression, Action::Dislike, Action::Wish, Action::Finish, Action::Hide];
    let on = |item| actions.map(|action| Draft::action(id(item), action));
    let words = ["I hate horror", "I love tea", "I live in York", "I like jazz"].map(Draft::said);
    let drafts = on("horror-9").into_iter().chain(on("comedy-1")).chain(words);
    let seen = |device: &Device| {
        let recalled = device.recall("Title0x9", 1000).unwrap().memories.into_iter();
        let mut recalled: Vec<String> = recalled.map(|memory| memory.text).collect();
        recalled.sort();
        (ranked(device, 40), device.beliefs().unwrap(), recalled)
    };
    for (draft, number) in drafts.zip(1..) {
        seen(&device);
        device.record(draft.at(Timestamp(number * 7 % 20))).unwrap();
        let before = seen(&device);
        device.close();
        device = open(&folder, None).unwrap();
        assert_eq!(before, seen(&device), "{number}");
    }
    let told = |device: &Device| {
        let beliefs =
            device.beliefs().unwrap().into_iter().filter(|it| it.claim.basis == Basis::Stated);
        beliefs
            .map(|it| it.claim.subject.name().to_owned())
            .collect::<std::collections::BTreeSet<_>>()
    };
    let before = told(&device);
    device.maintain(AMPLE).unwrap();
    assert_eq!(before, told(&device));
}

/// A device with 3,000 events, and the same events.
fn long_history(builder: Builder, folder: &tempfile::TempDir) -> (Device, Vec<Event>) {
    let event = |number: usize| {
        let mut event =
            finished(&format!("{}-{}", GENRES[number / 500], number % 24), number as i64);
        event.id = number.to_string().parse().unwrap();
        event
    };
    let (device, events) =
        (open_with(builder, folder, None).unwrap(), Vec::from_iter((0..3000).map(event)));
    device.import(events.clone()).unwrap();
    device.maintain(AMPLE).unwrap();
    (device, events)
}

/// Maintains until it is interrupted at its report number `last`, and gives the last count reported.
fn maintain_until(device: &Device, last: usize) -> usize {
    let reports = std::cell::Cell::new(0);
    let report = |_, _| {
        if reports.replace(reports.get() + 1) == last {
            device.interrupt();
        }
    };
    device.maintain_with_progress(AMPLE, &report).unwrap().pending
}

#[test]
fn a_slightly_late_event_is_taken_in_without_replaying_the_history() {
    for (late, reports) in [(3, 3), (60, 3), (700, 20)] {
        let folder = tempfile::tempdir().unwrap();
        let ((device, mut events), whole) = (long_history(builder(), &folder), device());
        events.push(finished("horror-3", 3000 - late));
        device.import(events.clone()).unwrap();
        assert_eq!(maintain_until(&device, reports), 0);
        whole.import(events).unwrap();
        whole.maintain(AMPLE).unwrap();
        assert_eq!(device.beliefs().unwrap(), whole.beliefs().unwrap());
        assert_eq!(ranked(&device, 5), ranked(&whole, 5));
    }
}

#[test]
fn a_replay_goes_on_across_restarts_while_the_old_beliefs_serve() {
    let folder = tempfile::tempdir().unwrap();
    let (device, _) = long_history(builder(), &folder);
    let before = device.beliefs().unwrap();
    force_rebuild(&device);
    drop(device);
    for left in [2361, 1721, 1081] {
        let device = open(&folder, None).unwrap();
        assert_eq!(maintain_until(&device, 10), left);
        assert_eq!(device.beliefs().unwrap(), before);
    }
}

#[test]
fn a_long_history_is_folded_in_batches() {
    let folder = tempfile::tempdir().unwrap();
    let (device, _) = long_history(builder().retention(Retention::Newest(3000)), &folder);
    let mut folds = Vec::new();
    for _ in 0..6 {
        (0..60).for_each(|_| drop(act(&device, Action::Open, "horror-0")));
        folds.push(device.maintain(AMPLE).unwrap().folded);
    }
    assert_eq!(folds, [0, 0, 0, 0, 300, 0]);
    assert!(device.check().unwrap().faults.is_empty());
}

#[test]
fn an_export_with_orders_and_folded_events_reads_back_to_the_same_bytes() {
    let (export, device) = (include_str!("golden/export-3.jsonl"), device());
    device.merge(Archive::from_export(export).unwrap()).unwrap();
    assert_eq!(device.export().unwrap(), export);
    assert_eq!(statements(&device), ["Never wants horror"]);
    assert_eq!(score(&device, "comedy-0"), None);
}
