//! Any sequence of words, actions, folds, erasures, exports, imports and jumps of the clock, against
//! a plain set of the protections that should hold.

use std::collections::BTreeSet;
use std::time::Duration;

use nearlore_device::*;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestCaseResult};

use crate::support::*;

const HOUR: i64 = 3_600_000;
const YEAR: i64 = 8760 * HOUR;
const START: i64 = 50 * YEAR;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Effect {
    Protects,
    Lifts,
    Neither,
}

/// A sentence, its subject, and what it does to a protection on that subject.
const SENTENCES: [(&str, &str, Effect); 12] = [
    ("I'm allergic to nuts.", "nuts", Effect::Protects),
    ("I'm not allergic to nuts.", "nuts", Effect::Lifts),
    ("I love nuts.", "nuts", Effect::Neither),
    ("Never show me horror.", "horror", Effect::Protects),
    ("Horror is fine now.", "horror", Effect::Lifts),
    ("I love horror.", "horror", Effect::Lifts),
    ("I hate horror.", "horror", Effect::Neither),
    ("Never show me westerns.", "westerns", Effect::Protects),
    ("I like tea.", "tea", Effect::Neither),
    ("I hate tea.", "tea", Effect::Neither),
    ("I love comedy.", "comedy", Effect::Neither),
    ("I live in Leeds.", "Leeds", Effect::Neither),
];

#[derive(Debug, Clone)]
enum Call {
    /// One message of these sentences.
    Tell(Vec<usize>),
    Record(usize, usize, Action),
    /// Records enough for the older events to be folded, and maintains.
    Fold,
    Erase(Choice),
    /// Erases on a copy, and imports the copy's export.
    EraseElsewhere(Choice),
    /// Goes on with a new device that has imported this one's export.
    Move,
    BackUp,
    /// Imports the last backup.
    Restore,
    /// Moves the clock.
    Jump(i64),
}

#[derive(Debug, Clone)]
enum Choice {
    Event(Index),
    Item(Index),
    Belief(Index),
    Matching(usize),
    Between(Index, Index),
    Everything,
}

fn call() -> impl Strategy<Value = Call> {
    let choice = || {
        prop_oneof![
            2 => any::<Index>().prop_map(Choice::Event),
            1 => any::<Index>().prop_map(Choice::Item),
            4 => any::<Index>().prop_map(Choice::Belief),
            4 => (0..SENTENCES.len()).prop_map(Choice::Matching),
            4 => any::<(Index, Index)>().prop_map(|(a, b)| Choice::Between(a, b)),
            1 => Just(Choice::Everything),
        ]
    };
    let action = prop::sample::select(&[Action::Finish, Action::Purchase, Action::Dislike][..]);
    let jump = prop::sample::select(&[72 * 60_000, -2 * HOUR, 10 * YEAR, -10 * YEAR][..]);
    prop_oneof![
        10 => prop::collection::vec(0..SENTENCES.len(), 1..3).prop_map(Call::Tell),
        8 => (0..3usize, 0..6usize, action).prop_map(|(genre, film, action)| Call::Record(genre, film, action)),
        2 => Just(Call::Fold),
        4 => choice().prop_map(Call::Erase),
        1 => choice().prop_map(Call::EraseElsewhere),
        1 => Just(Call::Move),
        1 => Just(Call::BackUp),
        1 => Just(Call::Restore),
        2 => jump.prop_map(Call::Jump),
    ]
}

fn keeping(retention: Retention) -> Device {
    let device = builder().retention(retention).open_in_memory().unwrap();
    device.set_clock(Timestamp(START)).unwrap();
    device
}

fn archive(device: &Device) -> Archive {
    Archive::from_export(&device.export().unwrap()).unwrap()
}

fn copy_of(device: &Device, retention: Retention) -> Device {
    let copy = keeping(retention);
    copy.merge(archive(device)).unwrap();
    copy
}

fn claims(device: &Device) -> Vec<Claim> {
    device.beliefs().unwrap().into_iter().map(|belief| belief.claim).collect()
}

fn protections(device: &Device) -> BTreeSet<String> {
    let rules = claims(device).into_iter().filter(Claim::is_rule);
    rules.map(|rule| rule.subject.name().to_lowercase()).collect()
}

fn sorted(items: impl IntoIterator<Item = impl std::fmt::Debug>) -> Vec<String> {
    let mut all: Vec<String> = items.into_iter().map(|item| format!("{item:?}")).collect();
    all.sort();
    all
}

/// The erasure that a choice comes to on this device, and the one subject that it is about, if any.
fn choose(device: &Device, choice: &Choice) -> Option<(Erasure, Option<String>)> {
    let (events, beliefs) = (device.events().unwrap(), device.beliefs().unwrap());
    let event = |index: &Index| events.get(index.index(events.len().max(1)));
    Some(match choice {
        Choice::Event(index) => (Erasure::Event(event(index)?.id.clone()), None),
        Choice::Item(index) => (Erasure::Item(event(index)?.item()?.clone()), None),
        Choice::Belief(index) => {
            let belief = beliefs.get(index.index(beliefs.len().max(1)))?;
            (Erasure::Belief(belief.id), Some(belief.claim.subject.name().to_owned()))
        }
        Choice::Matching(at) => {
            (Erasure::Matching(SENTENCES[*at].1.into()), Some(SENTENCES[*at].1.into()))
        }
        Choice::Between(a, b) => {
            let (a, b) = (event(a)?.at, event(b)?.at);
            (Erasure::Between(a.min(b)..Timestamp(a.max(b).0 + 1)), None)
        }
        Choice::Everything => (Erasure::Everything, None),
    })
}

/// Whether the erasure should take this event, where a plain reading of it can tell.
fn should_take(erasure: &Erasure, event: &Event) -> Option<bool> {
    Some(match (erasure, &event.content) {
        (Erasure::Everything, _) => true,
        (Erasure::Event(id), _) => event.id == *id,
        (Erasure::Item(id), _) => event.item() == Some(id),
        (Erasure::Between(range), Content::Summary { since, .. }) => {
            range.contains(since) && range.contains(&event.at)
        }
        (Erasure::Between(range), _) => range.contains(&event.at),
        (Erasure::Matching(text), _) => {
            let item = event.item().map(ToString::to_string).unwrap_or_default();
            (event.describe(&catalog()) + &item).to_lowercase().contains(&text.to_lowercase())
        }
        _ => return None,
    })
}

/// Checks that `erase` does to the device exactly what `preview` lists, and nothing to what the user
/// has said of anything but `subject`.
fn check_erasure(
    device: &Device,
    preview: &ErasureReport,
    subject: Option<&str>,
    erase: impl FnOnce() -> ErasureReport,
) -> TestCaseResult {
    let (events, mut expected) = (device.events().unwrap(), claims(device));
    prop_assert_eq!(&erase(), preview);
    let left = device.events().unwrap();
    let gone = events.iter().filter(|event| left.iter().all(|it| it.id != event.id));
    prop_assert_eq!(sorted(gone.map(|event| &event.id)), sorted(&preview.events));
    for change in &preview.changes {
        expected.retain(|claim| Some(claim) != change.before.as_ref());
        expected.extend(change.after.clone());
        for claim in change.before.iter().chain(&change.after) {
            let is_related = subject.is_none_or(|it| claim.subject.name().eq_ignore_ascii_case(it));
            let rests_on_erased_actions = !claim.is_rule()
                && events.iter().any(|it| it.item().is_some() && preview.events.contains(&it.id));
            let is_inferred = claim.basis == Basis::Observed;
            prop_assert!(is_related || is_inferred || rests_on_erased_actions, "{change:?}");
        }
    }
    prop_assert_eq!(sorted(claims(device)), sorted(expected));
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn only_the_user_ends_a_protection_and_an_erasure_does_what_its_preview_lists(calls in prop::collection::vec(call(), 1..40), is_own_clock: bool, by_age: bool) {
        // The clock moves a millisecond for each event.
        let retention = if by_age { Retention::Within(Duration::from_millis(20)) } else { Retention::Newest(4) };
        let (mut device, mut backup, mut protected) = (keeping(retention), None, BTreeSet::new());
        let (mut clock, mut ids) = (START, 1..);
        let mut record = |device: &Device, draft: Draft, clock: &mut i64| {
            *clock += 1;
            let number = ids.next().unwrap();
            let id = number.to_string().parse().unwrap();
            // The clock that jumps is the device's own, or only the caller's.
            device.set_clock(Timestamp(if is_own_clock { *clock } else { START + number })).unwrap();
            device.record(draft.id(id).at(Timestamp(*clock))).unwrap();
        };
        for call in calls {
            let held = protections(&device);
            let mut listed = Vec::new();
            match &call {
                Call::Tell(sentences) => {
                    let text: Vec<&str> = sentences.iter().map(|&at| SENTENCES[at].0).collect();
                    record(&device, Draft::said(text.join(" ")), &mut clock);
                    for (_, subject, effect) in sentences.iter().map(|&at| SENTENCES[at]) {
                        match effect {
                            Effect::Protects => drop(protected.insert(subject.to_owned())),
                            Effect::Lifts => drop(protected.remove(subject)),
                            Effect::Neither => {}
                        }
                    }
                }
                Call::Record(genre, film, action) => {
                    let film = id(&format!("{}-{film}", GENRES[*genre]));
                    record(&device, Draft::action(film, *action), &mut clock);
                }
                Call::Fold => {
                    for _ in 0..36 {
                        record(&device, Draft::action(id("musicals-0"), Action::Impression), &mut clock);
                    }
                    prop_assert!(device.maintain(AMPLE).unwrap().folded > 0 || by_age);
                }
                Call::Erase(choice) | Call::EraseElsewhere(choice) => {
                    device.maintain(AMPLE).unwrap();
                    let Some((erasure, subject)) = choose(&device, choice) else { continue };
                    let preview = device.preview_forget(&erasure).unwrap();
                    for event in device.events().unwrap() {
                        let is_listed = preview.events.contains(&event.id);
                        prop_assert!(should_take(&erasure, &event).is_none_or(|it| it == is_listed), "{event:?}");
                    }
                    if matches!(call, Call::Erase(_)) {
                        let erase = || device.forget_as_previewed(&erasure, &preview.token).unwrap();
                        check_erasure(&device, &preview, subject.as_deref(), erase)?;
                        listed = preview.changes;
                    } else {
                        let other = copy_of(&device, Retention::Forever);
                        other.maintain(AMPLE).unwrap();
                        other.forget(&erasure).unwrap();
                        let preview = device.preview_merge(archive(&other)).unwrap().erasure;
                        let erase = || device.merge(archive(&other).as_previewed(&preview.token)).unwrap().erasure;
                        check_erasure(&device, &preview, subject.as_deref(), erase)?;
                        listed = preview.changes;
                    }
                    // A fresh start is meant to let a backup bring everything back.
                    backup = backup.filter(|_| erasure != Erasure::Everything);
                }
                Call::Move => device = copy_of(&device, retention),
                Call::BackUp => backup = Some(archive(&device)),
                Call::Restore => {
                    let merged = backup.clone().map(|backup| device.merge(backup).unwrap());
                    listed = merged.unwrap_or_default().erasure.changes;
                }
                Call::Jump(by) => clock += by,
            }
            let ended = listed.iter().filter(|change| change.ends_protection());
            for rule in ended.flat_map(|change| &change.before) {
                protected.remove(&rule.subject.name().to_lowercase());
            }
            let holds = protections(&device);
            prop_assert!(protected.is_subset(&holds), "{call:?}: {protected:?} but {holds:?}");
            if listed.is_empty() && !matches!(call, Call::Tell(_)) {
                prop_assert!(held.is_subset(&holds), "{call:?}: {held:?} but {holds:?}");
            }
        }
        prop_assert!(device.check().unwrap().faults.is_empty());
    }
}
