//! The bytes of each message are a promise: these tests pin them.

use nearlore_protocol::codec::hex;
use nearlore_protocol::*;
use proptest::prelude::*;

const EPOCH: Epoch = Epoch { coordinator: *b"coordina", number: 300 };

fn vocabulary() -> Vocabulary {
    let names = |names: &[&str]| names.iter().map(ToString::to_string).collect();
    Vocabulary::new(
        [7; 16],
        names(&["nothing yet", "crime"]),
        names(&["heists", "noir", "spies"]),
        names(&["crime"]),
    )
    .unwrap()
}

fn unit() -> Unit {
    Unit {
        condition: Condition(1),
        transition: Transition { direction: Direction::Continue, destination: Destination(2) },
        reasoning: Reasoning { kind: ReasonKind::SharedTag, topic: Some(Topic(0)) },
    }
}

fn snapshot() -> Snapshot {
    let counts = |all: &[u32]| Counts::new(all.iter().copied(), 1.5, 5);
    let tables = [counts(&[9, 0, 700]), counts(&[0, 4, 0, 0, 5, 0]), counts(&[])];
    Snapshot { vocabulary: vocabulary().id(), epoch: EPOCH, tables }
}

fn requests() -> [Request; 3] {
    let id = vocabulary().id();
    let upload =
        Upload { vocabulary: id, epoch: EPOCH, ticket: Ticket([9; 16]), units: vec![unit()] };
    [Request::Status(id), Request::Snapshot(id), Request::Upload(upload)]
}

fn responses() -> [Response; 4] {
    let status = Status { open: EPOCH, epsilon: Some(Epsilon::DEFAULT), published: None };
    [
        Response::Refused(Refusal::EpochClosed),
        Response::Status(status),
        Response::Snapshot(snapshot()),
        Response::Accepted,
    ]
}

#[test]
fn every_format_matches_its_golden_file() {
    let mut encoded = vec![vocabulary().to_bytes(), snapshot().to_bytes()];
    encoded.extend(requests().iter().map(Request::to_bytes));
    encoded.extend(responses().iter().map(Response::to_bytes));
    let lines: Vec<String> = encoded.iter().map(|bytes| hex(bytes)).collect();
    assert_eq!(lines, include_str!("golden/wire-1.hex").lines().collect::<Vec<_>>());
}

#[test]
fn every_format_reads_back() {
    assert_eq!(Vocabulary::from_bytes(&vocabulary().to_bytes()), Ok(vocabulary()));
    assert_eq!(Snapshot::from_bytes(&snapshot().to_bytes()), Ok(snapshot()));
    for request in requests() {
        assert_eq!(Request::from_bytes(&request.to_bytes()), Ok(request));
    }
    for response in responses() {
        assert_eq!(Response::from_bytes(&response.to_bytes()), Ok(response));
    }
}

#[test]
fn a_unit_reads_as_a_sentence_only_in_its_vocabulary() {
    let sentence = vocabulary().sentence(&unit());
    assert_eq!(
        sentence.unwrap(),
        "After “crime”, continued with “spies”, because both are “crime”."
    );
    assert_eq!(vocabulary().sentence(&Unit { condition: Condition(2), ..unit() }), None);
}

#[test]
fn a_snapshot_withholds_small_cells_and_must_fit_its_vocabulary() {
    let mut snapshot = snapshot();
    assert_eq!(snapshot.counts(Table::Transitions).iter().collect::<Vec<_>>(), [(4, 5)]);
    assert!(snapshot.fits(&vocabulary()));
    snapshot.tables[0] = Counts::new([0, 0, 0, 9], 1.5, 5);
    assert!(!snapshot.fits(&vocabulary()));
}

proptest! {
    #[test]
    fn whatever_a_changed_response_decodes_to_is_safe_to_index(at in 5usize..70, byte: u8) {
        let mut bytes = Response::Snapshot(snapshot()).to_bytes();
        let at = at % bytes.len();
        bytes[at] = byte;
        let vocabulary = vocabulary();
        if let Ok(Response::Snapshot(snapshot)) = Response::from_bytes(&bytes) && snapshot.fits(&vocabulary) {
            for table in Table::ALL {
                prop_assert!(snapshot.counts(table).iter().all(|(cell, _)| cell < vocabulary.cells(table)));
            }
        }
    }
}
