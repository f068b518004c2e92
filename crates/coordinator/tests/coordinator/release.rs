//! What a snapshot says, and what it keeps back.

use nearlore_coordinator::{Coordinator, Settings};
use nearlore_protocol::*;

use crate::support::*;

/// Releases each epoch's shares, every one of them from a device of its own.
fn released(settings: Settings, epochs: &[Vec<(usize, Share)>]) -> Snapshot {
    let (keys, issuer) = SecretKeys::transparent();
    let coordinator = Coordinator::in_memory(settings, keys).unwrap();
    let close = |epoch: &Vec<(usize, Share)>| {
        let shares: Vec<Share> =
            epoch.iter().flat_map(|(times, share)| vec![share.clone(); *times]).collect();
        for part in shares.chunks(Batch::MAX_ENVELOPES) {
            accept(
                &coordinator,
                &WireRequest::Batch(batch(&coordinator, &issuer, part)).to_bytes(),
            );
        }
        coordinator.close_epoch().unwrap()
    };
    epochs.iter().map(close).reduce(|_, last| last).unwrap()
}

fn reason(direction: Direction, kind: ReasonKind, topic: Option<u32>) -> Share {
    let reasoning = Reasoning { kind, topic: topic.map(Topic) };
    Share::Reason { condition: Condition(1), direction, reasoning }
}

fn tag(topic: u32) -> Share {
    reason(Direction::Continue, ReasonKind::SharedTag, Some(topic))
}

/// Enough choices to keep every cohort apart, in which 1 and 3 choose from each other, as do 2 and 4.
fn crowd() -> Vec<(usize, Share)> {
    [(1, 50), (2, 75), (3, 0), (4, 25)].map(|(cohort, item)| (1000, choice(cohort, item))).into()
}

fn cells_of(snapshot: &Snapshot, wanted: usize) -> Vec<(Vec<u32>, u32)> {
    let items = snapshot.items.as_ref().unwrap();
    let cell = |(_, node, count)| {
        let mut seeds: Vec<u32> = items.cohorts.seeds(node).iter().map(|seed| seed.0).collect();
        seeds.sort_unstable();
        (seeds, count)
    };
    items.iter().filter(|&(item, ..)| item == wanted).map(cell).collect()
}

#[test]
fn without_noise_a_few_devices_never_add_up_to_a_published_cell() {
    let step = |to| Share::Step { condition: Condition(1), destination: Destination(to) };
    let epoch = vec![
        (4, step(0)),
        (5, step(1)),
        (4, choice(1, 0)),
        (5, choice(1, 1)),
        (4, tag(0)),
        (4, tag(1)),
    ];
    let snapshot = released(settings(), &vec![epoch; 10]);
    assert_eq!(snapshot.destinations.iter().map(|(cell, _)| cell).collect::<Vec<_>>(), [1]);
    assert_eq!(snapshot.items.unwrap().iter().map(|(item, ..)| item).collect::<Vec<_>>(), [1]);
    assert_eq!(snapshot.branches, []);
}

#[test]
fn small_cells_are_pooled_with_those_of_cohorts_that_choose_alike() {
    let rare = vec![(3, choice(1, 9)), (3, choice(3, 9)), (7, choice(2, 9)), (2, choice(4, 9))];
    let snapshot = released(settings(), &[[crowd(), rare].concat()]);
    assert_eq!(cells_of(&snapshot, 9), [(vec![1, 3], 6), (vec![2], 7)]);
}

#[test]
fn a_small_cohort_is_merged_and_is_split_again_when_it_has_grown() {
    let mut few = crowd();
    few[0].0 = 40;
    let cohorts = |epochs: &[_]| released(settings(), epochs).items.unwrap().cohorts.leaves().len();
    assert_eq!(cohorts(&[few.clone()]), 3);
    assert_eq!(cohorts(&[few, crowd()]), 4);
    assert_eq!(cohorts(&[vec![(40, choice(1, 0))]]), 1);
}

#[test]
fn with_noise_an_item_is_divided_only_once_it_is_known_to_be_common() {
    let noisy = || settings().epsilon(Some(Epsilon::DEFAULT));
    let first = released(noisy(), &[crowd()]);
    assert_eq!(cells_of(&first, 50)[0].0, [1, 2, 3, 4]);
    let second = released(noisy(), &[crowd(), crowd()]);
    let (_, count) = cells_of(&second, 50).into_iter().find(|(seeds, _)| seeds == &[1]).unwrap();
    assert!((970..1030).contains(&count), "{count}");
}

#[test]
fn noise_alone_publishes_next_to_nothing() {
    let snapshot = released(settings().epsilon(Some(Epsilon::DEFAULT)), &[Vec::new()]);
    let items = snapshot.items.unwrap();
    assert!(items.counts.noise() > 3.0 && items.iter().count() <= 8);
    assert_eq!(items.cohorts.leaves(), [Node::ROOT]);
}

#[test]
fn related_reasons_are_consolidated_and_old_evidence_fades() {
    let epochs = [vec![(40, tag(0))], vec![(20, tag(0)), (10, tag(1)), (8, tag(2))]];
    let counts = |settings| -> Vec<_> {
        let reasons = released(settings, &epochs).branches.remove(0).reasons;
        reasons.iter().map(|reason| (reason.reasoning.topic.unwrap().0, reason.count)).collect()
    };
    assert_eq!(counts(settings()), [(0, 60), (2, 8)]);
    assert_eq!(counts(settings().consolidate(false)), [(0, 20), (1, 10), (2, 8)]);
}

#[test]
fn a_branch_is_told_by_what_sets_it_apart_and_not_by_its_commonest_reason() {
    let habit = |direction| reason(direction, ReasonKind::Habit, None);
    let epoch = vec![
        (300, habit(Direction::Continue)),
        (100, tag(2)),
        (300, habit(Direction::Explore)),
        (100, reason(Direction::Explore, ReasonKind::ChangeOfScene, None)),
        (50, Share::Step { condition: Condition(1), destination: Destination(7) }),
    ];
    let branches = released(settings(), &[epoch]).branches;
    assert_eq!(
        branches.iter().filter_map(|branch| branch.sentence(&vocabulary())).collect::<Vec<_>>(),
        [
            "After “area 1”, people continue with more of the same, above all when both are “tag 2”.",
            "After “area 1”, people explore something new, such as “shelf 7”, above all when it is a change of scene.",
        ]
    );
}

#[test]
fn prose_is_published_only_in_words_that_enough_devices_used() {
    let say = |text: &str| {
        let text = text.to_owned().try_into().unwrap();
        Share::Prose { condition: Condition(1), direction: Direction::Return, text }
    };
    let published = |epoch| {
        let branch = released(settings(), &[epoch]).branches.pop();
        branch.and_then(|branch| branch.prose).map(|prose| prose.to_string())
    };
    let agreeing =
        vec![(3, say("they share a dark zebra mood")), (2, say("they share a dark mood"))];
    assert_eq!(published(agreeing).unwrap(), "they share a dark mood");
    assert_eq!(
        published(vec![(4, say("they share a dark mood")), (4, say("it is a sequel"))]),
        None
    );
}
