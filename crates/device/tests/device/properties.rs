//! Any sequence of calls, against a plain list of the events that should be there.

use std::collections::{BTreeMap, HashSet};

use nearlore_device::task::{Observation, Reading, Schema, Variable};
use nearlore_device::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

const ACTIONS: [Action; 8] = [
    Action::Impression,
    Action::Skip,
    Action::Open,
    Action::Wish,
    Action::Finish,
    Action::Purchase,
    Action::Dislike,
    Action::Hide,
];
const WORDS: [&str; 8] = [
    "I love horror",
    "I hate horror now",
    "I'm allergic to nuts",
    "My sister adores comedy",
    "I live in Leeds",
    "I live in 東京 now",
    "Never show me westerns",
    "ok thanks",
];

#[derive(Debug, Clone)]
enum Call {
    /// An event's id, its time and what it says.
    Record(u8, i64, Box<Draft>),
    Erase(u8),
    Maintain,
    Reopen,
}

fn call() -> impl Strategy<Value = Call> {
    let item =
        || (0..3usize, 0..6).prop_map(|(genre, number)| id(&format!("{}-{number}", GENRES[genre])));
    let draft = prop_oneof![
        5 => (item(), 0..ACTIONS.len()).prop_map(|(item, at)| Draft::action(item, ACTIONS[at])),
        3 => (item(), 0.0f32..=1.0).prop_map(|(item, share)| Draft::rating(item, Rating::out_of(share, 1.0).unwrap())),
        2 => (0..WORDS.len(), any::<bool>()).prop_map(|(at, own)| Draft::said(WORDS[at]).source(if own { Source::User } else { Source::Assistant })),
        2 => ("[ab]", "[xyz]").prop_map(|(name, value)| Draft::observation(task(), Observation::default().with(Reading::new(name, value)))),
    ];
    prop_oneof![
        12 => (0..60u8, 0..40i64, draft).prop_map(|(id, at, draft)| Call::Record(id, at, draft.into())),
        2 => (0..60u8).prop_map(Call::Erase),
        2 => Just(Call::Maintain),
        1 => Just(Call::Reopen),
    ]
}

fn task() -> TaskId {
    "task".parse().unwrap()
}

fn declare(device: &Device) {
    let schema = Schema::default().variable(Variable::new("a")).variable(Variable::new("b"));
    let content = Content::Task { task: task(), entry: task::Entry::Declared(schema).into() };
    device.record(Draft::of(content).id("schema".parse().unwrap()).at(Timestamp(-1))).unwrap();
}

/// What must not depend on when maintenance ran, or on what was erased.
fn learned(device: &Device) -> impl PartialEq + std::fmt::Debug + use<> {
    device.maintain(AMPLE).unwrap();
    let ranking = device.recommend(&Request::top(10).at(Timestamp(100))).unwrap();
    let beliefs = (device.beliefs().unwrap(), device.past_beliefs().unwrap());
    (device.events().unwrap(), beliefs, ranking, device.task(&task()).unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_device_agrees_with_a_list_of_its_living_events(calls in prop::collection::vec(call(), 1..60), byte in prop::option::of(Just(1))) {
        let folder = tempfile::tempdir().unwrap();
        let (mut device, mut living, mut known) = (open(&folder, byte).unwrap(), Vec::new(), HashSet::new());
        declare(&device);
        for call in calls {
            match call {
                Call::Record(id, at, draft) => {
                    let draft = draft.id(id.to_string().parse().unwrap()).at(Timestamp(at));
                    prop_assert_eq!(device.record(draft.clone()).unwrap().new, !known.contains(&id));
                    living.extend(known.insert(id).then_some((id, draft)));
                }
                Call::Erase(id) => {
                    let erased = device.forget(&Erasure::Event(id.to_string().parse().unwrap())).unwrap();
                    prop_assert_eq!(erased, living.extract_if(.., |(own, _)| *own == id).count());
                }
                Call::Maintain => drop(device.maintain(AMPLE).unwrap()),
                Call::Reopen => {
                    device.close();
                    device = open(&folder, byte).unwrap();
                }
            }
            for belief in device.beliefs().unwrap() {
                prop_assert!(belief.claim.strength.abs() <= 1.0 && (1..=Belief::MAX_EVIDENCE).contains(&belief.evidence.len()));
                prop_assert!(belief.evidence.iter().all(|event| living.iter().any(|(id, _)| id.to_string() == event.as_str())));
            }
            device.task(&task()).unwrap();
        }
        prop_assert!(device.check().unwrap().faults.is_empty());

        let never_erased = crate::support::device();
        declare(&never_erased);
        living.into_iter().for_each(|(_, draft)| drop(never_erased.record(draft).unwrap()));
        prop_assert_eq!(learned(&device), learned(&never_erased));

        let copy = crate::support::device();
        copy.merge(Archive::from_export(&device.export().unwrap()).unwrap()).unwrap();
        prop_assert_eq!(copy.export().unwrap(), device.export().unwrap());
        prop_assert_eq!(learned(&copy), learned(&device));

        // A variable has the value that was read last.
        let mut last = BTreeMap::new();
        for event in device.events().unwrap() {
            if let Some((_, task::Entry::Observed(seen))) = event.task() {
                last.insert(seen.readings[0].variable.clone(), seen.readings[0].value.clone());
            }
        }
        let state = device.task(&task()).unwrap();
        prop_assert_eq!(["a", "b"].map(|name| state.value(name)), ["a", "b"].map(|name| last.get(name).map(String::as_str)));
    }
}
