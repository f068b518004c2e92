//! What a snapshot says, and what it keeps back.

use nearlore_coordinator::{ClearRelay, Settings};
use nearlore_protocol::*;

use crate::support::*;

/// How many devices send each upload.
type Uploads = Vec<(usize, Vec<Share>)>;

/// The snapshot after these epochs. A share with no cell in its epoch is left out.
fn released(settings: Settings, epochs: &[Uploads]) -> Snapshot {
    let (coordinator, _) = start(settings);
    let relay = ClearRelay::new(coordinator.clone());
    epochs.iter().fold(coordinator.snapshot(), |last, epoch| close(&relay, &last, epoch))
}

fn close(relay: &ClearRelay, last: &Snapshot, epoch: &Uploads) -> Snapshot {
    let cells = last.cells();
    let uploads = epoch.iter().flat_map(|(times, shares)| std::iter::repeat_n(shares, *times));
    for (shares, device) in uploads.zip(0u128..) {
        let mut entries = Vec::from_iter(shares.iter().flat_map(|share| cells.entries(share)));
        entries.sort_unstable();
        relay.add(TokenId(device.to_le_bytes()), entries).unwrap();
    }
    relay.close_epoch().unwrap()
}

fn reason(direction: Direction, kind: ReasonKind, topic: Option<u32>) -> Vec<Share> {
    let reasoning = Reasoning { kind, topic: topic.map(Topic) };
    vec![Share::Reason { condition: Condition(1), direction, reasoning }]
}

fn tag(topic: u32) -> Vec<Share> {
    reason(Direction::Continue, ReasonKind::SharedTag, Some(topic))
}

/// A choice that leans one way on every axis.
fn choice(target: Target, positive: bool) -> Vec<Share> {
    let leaning = [if positive { 2 } else { -2 }; AXES];
    vec![Share::Choice { target, count: Entry::ONE, leaning }]
}

fn item(item: u32) -> Vec<Share> {
    choice(Target::Item(item), item.is_multiple_of(2))
}

fn rows(snapshot: &Snapshot) -> &[Row] {
    &snapshot.tastes.as_ref().unwrap().rows
}

#[test]
fn without_noise_a_few_devices_never_add_up_to_anything_published() {
    let to = |to| vec![Share::Arrival(Destination(to))];
    let epoch = vec![(4, to(0)), (5, to(1)), (4, item(0)), (5, item(1)), (4, tag(0)), (4, tag(1))];
    let snapshot = released(settings(), &vec![epoch; 10]);
    assert_eq!(snapshot.destinations.iter().map(|(cell, _)| cell).collect::<Vec<_>>(), [1]);
    let [rare, common, unseen] = [0, 1, 2].map(|item| rows(&snapshot)[item]);
    assert_eq!((rare, rare.people), (unseen, 0));
    assert!(common.people >= 45, "{common:?}");
    assert_eq!(snapshot.branches, []);
}

#[test]
fn noise_alone_teaches_nothing_and_a_quiet_year_forgets_nothing() {
    let busy = Vec::from_iter((0..12).map(|at| (300 * (1 + at as usize / 6), item(at))));
    let snapshot = released(noisy(settings()), &[vec![busy; 4], vec![Vec::new(); 52]].concat());
    let (first, rows) = (rows(&snapshot)[0], &rows(&snapshot)[..12]);
    for (at, row) in rows.iter().enumerate() {
        assert_eq!(row.vector[0].signum() == first.vector[0].signum(), at % 2 == 0, "{rows:?}");
        let share = row.people as f32 / first.people as f32 / (1 + at / 6) as f32;
        assert!((0.8..1.25).contains(&share), "{rows:?}");
    }
    assert_eq!(snapshot.generation(), 4);
}

#[test]
fn a_catalogue_too_large_for_the_vector_gives_cells_to_what_proves_common() {
    let (coordinator, _) = start(settings_of(400_000));
    let (relay, mut snapshot) = (ClearRelay::new(coordinator.clone()), coordinator.snapshot());
    let has_none = |&at: &usize| rows(&snapshot)[at].detail == Detail::None;
    let hit = (0..400_000).step_by(12).find(has_none).unwrap();
    // Devices that choose it can only name its concept, until the concept's items get their turn.
    for _ in 0..3 {
        let target = match rows(&snapshot)[hit].detail {
            Detail::None => Target::Concept(Destination(0)),
            _ => Target::Item(hit as u32),
        };
        snapshot = close(&relay, &snapshot, &vec![(200, choice(target, true))]);
        assert!(snapshot.cells().len() <= Cells::MAX);
    }
    let row = rows(&snapshot)[hit];
    assert!(row.detail == Detail::Leaning && row.people > 100, "{row:?}");
}

#[test]
fn related_reasons_are_consolidated_and_old_evidence_fades() {
    let synonyms = |settings: Settings| {
        let Snapshot { vocabulary, layout, .. } = start(settings.clone()).0.snapshot();
        settings
            .with_catalogue(vocabulary, Layout { synonyms: vec![[Topic(0), Topic(1)]], ..layout })
    };
    let epochs = [vec![(40, tag(0))], vec![(20, tag(0)), (10, tag(1)), (8, tag(2))]];
    let counts = |settings| -> Vec<_> {
        let reasons = released(synonyms(settings), &epochs).branches.remove(0).reasons;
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
        (50, vec![Share::Step { condition: Condition(1), destination: Destination(7) }]),
    ];
    let Snapshot { branches, vocabulary, .. } = released(settings(), &[epoch]);
    assert_eq!(
        branches.iter().filter_map(|branch| branch.sentence(&vocabulary)).collect::<Vec<_>>(),
        [
            "After “area 1”, people continue with more of the same, above all when both are “tag 2”.",
            "After “area 1”, people explore something new, such as “shelf 7”, above all when it is a change of scene.",
        ]
    );
}
