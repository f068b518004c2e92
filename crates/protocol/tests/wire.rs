//! The bytes of each message are a promise: these tests pin them.

use nearlore_protocol::*;
use proptest::prelude::*;

const EPOCH: Epoch = Epoch { coordinator: *b"coordina", number: 300 };
const TERMS: Terms = Terms { epsilon: Some(Epsilon::DEFAULT), items: 1_000_000, prose: true };
const CHOICE: Share = Share::Choice { cohort: Condition(1), item: 999_999 };

fn vocabulary() -> Vocabulary {
    let names = |names: &[&str]| names.iter().map(ToString::to_string).collect();
    let (conditions, destinations) = (["nothing yet", "crime"], ["heists", "noir", "spies"]);
    Vocabulary::new([7; 16], names(&conditions), names(&destinations), names(&["crime"])).unwrap()
}

fn keys() -> (SecretKeys, Issuer) {
    SecretKeys::derive([1; 32], [2; 32])
}

fn invitation() -> Invitation {
    keys().1.invite_as(TokenId([9; 16]), Role::Device, 0)
}

fn unit() -> Unit {
    Unit {
        condition: Condition(1),
        transition: Transition { direction: Direction::Continue, destination: Destination(2) },
        reasoning: Reasoning { kind: ReasonKind::SharedTag, topic: Some(Topic(0)) },
    }
}

fn prose(text: &str) -> Share {
    let text = text.to_owned().try_into().unwrap();
    Share::Prose { condition: Condition(1), direction: Direction::Return, text }
}

fn snapshot() -> Snapshot {
    let counts = |all: &[u32]| Counts::new(all.iter().copied().enumerate(), 1.5, 5);
    let branch = Branch {
        condition: Condition(1),
        direction: Direction::Continue,
        destinations: vec![Destination(1)],
        reasons: vec![Reason { reasoning: unit().reasoning, count: 70, distinctive: true }],
        prose: None,
    };
    let items = Counts::new([(ItemCounts::cell(300, Node::ROOT), 200)], 1.5, 5);
    Snapshot {
        vocabulary: vocabulary().id(),
        epoch: EPOCH,
        destinations: counts(&[9, 0, 700]),
        transitions: counts(&[0, 4, 0, 0, 5, 0]),
        branches: vec![branch],
        items: Some(ItemCounts { cohorts: Cohorts::unlearned(2), epochs: 1.0, counts: items }),
    }
}

fn status() -> Status {
    let published = Some(Fingerprint::of(&snapshot().to_bytes()));
    Status { vocabulary: vocabulary().id(), open: EPOCH, terms: TERMS, published }
}

fn requests() -> [WireRequest; 5] {
    let (token, vocabulary) = (invitation().token, vocabulary().id());
    let Unit { condition, transition: Transition { direction, destination }, reasoning } = unit();
    let shares = vec![
        Share::Unit(unit()),
        Share::Step { condition, destination },
        CHOICE,
        Share::Reason { condition, direction, reasoning },
        prose("it is a sequel"),
    ];
    // A real seal is random, but a transparent dummy is always the same.
    let envelopes = vec![SecretKeys::transparent().0.public().seal(EPOCH, Slot(3), None).unwrap()];
    [
        WireRequest::Batch(Batch { token, epoch: EPOCH, envelopes: envelopes.clone() }),
        WireRequest::Status,
        WireRequest::Snapshot,
        WireRequest::Upload(Upload { token, vocabulary, epoch: EPOCH, shares }),
        WireRequest::Sealed(Sealed { token, vocabulary, epoch: EPOCH, envelopes }),
    ]
}

fn responses() -> [WireResponse; 4] {
    [
        WireResponse::Refused(Refusal::EpochClosed),
        WireResponse::Status { signed: keys().0.sign(&status()), relayed: true },
        WireResponse::Snapshot(snapshot().to_bytes().into()),
        WireResponse::Accepted,
    ]
}

#[test]
fn every_format_matches_its_golden_file() {
    let mut encoded = vec![vocabulary().to_bytes(), snapshot().to_bytes()];
    encoded.extend(requests().iter().map(WireRequest::to_bytes));
    encoded.extend(responses().iter().map(WireResponse::to_bytes));
    encoded.extend([keys().0.to_bytes(), keys().1.to_bytes()]);
    encoded.push(
        (0..40)
            .map(|item| Share::Choice { cohort: Condition(0), item }.slot(&TERMS).unwrap().0)
            .collect(),
    );
    let lines = encoded.iter().map(hex::encode).chain([invitation().to_string()]);
    let text: String = lines.map(|line| line + "\n").collect();
    assert!(text.lines().eq(include_str!("golden/wire-2.hex").lines()), "they are now:\n{text}");
}

#[test]
fn every_format_reads_back() {
    assert_eq!(Vocabulary::from_bytes(&vocabulary().to_bytes()), Ok(vocabulary()));
    assert_eq!(Snapshot::from_bytes(&snapshot().to_bytes()), Ok(snapshot()));
    assert_eq!(invitation().to_string().parse(), Ok(invitation()));
    assert_eq!(SecretKeys::from_bytes(&keys().0.to_bytes()).unwrap().public(), keys().0.public());
    for request in requests() {
        assert_eq!(WireRequest::from_bytes(&request.to_bytes()), Ok(request));
    }
    for response in responses() {
        assert_eq!(WireResponse::from_bytes(&response.to_bytes()), Ok(response));
    }
}

#[test]
fn units_and_branches_read_as_sentences_only_in_their_vocabulary() {
    assert_eq!(
        vocabulary().sentence(&unit()).unwrap(),
        "After “crime”, continued with “spies”, because both are “crime”."
    );
    assert_eq!(vocabulary().sentence(&Unit { condition: Condition(2), ..unit() }), None);
    let branch = snapshot().branches.remove(0);
    assert_eq!(
        branch.sentence(&vocabulary()).unwrap(),
        "After “crime”, people continue with more of the same, such as “noir”, above all when both are “crime”."
    );
    assert_eq!(Branch { condition: Condition(2), ..branch }.sentence(&vocabulary()), None);
}

#[test]
fn a_snapshot_withholds_small_cells_and_must_fit_its_vocabulary() {
    let mut snapshot = snapshot();
    assert_eq!(snapshot.transitions.iter().collect::<Vec<_>>(), [(4, 5)]);
    assert!(snapshot.fits(&vocabulary()));
    snapshot.items.as_mut().unwrap().cohorts = Cohorts::unlearned(3);
    assert!(!snapshot.fits(&vocabulary()));
}

#[test]
fn an_envelope_opens_only_with_its_key_in_its_epoch_and_slot() {
    let (keys, _) = keys();
    let seal = |share| keys.public().seal(EPOCH, Slot(5), share).unwrap();
    let envelope = seal(Some(&CHOICE));
    assert_eq!(keys.open(EPOCH, &envelope), Ok(Some(CHOICE)));
    assert_eq!(keys.open(EPOCH, &seal(None)), Ok(None));
    assert_ne!(envelope.serial(), seal(Some(&CHOICE)).serial());

    assert!(SecretKeys::generate().0.open(EPOCH, &envelope).is_err());
    assert!(keys.open(Epoch { number: 301, ..EPOCH }, &envelope).is_err());
    let mut moved = envelope;
    moved.slot = Slot(6);
    assert!(keys.open(EPOCH, &moved).is_err());
}

#[test]
fn the_largest_uploads_are_within_their_limits() {
    let Invitation { keys, token } = invitation();
    let (vocabulary, epoch) = (vocabulary().id(), Epoch { number: u32::MAX, ..EPOCH });
    let longest = prose(&"a".repeat(Prose::MAX_BYTES));
    let far = Transition { direction: Direction::Explore, destination: Destination(u32::MAX) };
    let mut shares = vec![Share::Unit(Unit { transition: far, ..unit() }); Terms::UNITS];
    shares.push(longest.clone());
    assert!(
        WireRequest::Upload(Upload { token, vocabulary, epoch, shares }).to_bytes().len() < 1000
    );

    let seal =
        |slot| keys.seal(epoch, slot, Some(if slot == Slot::PROSE { &longest } else { &CHOICE }));
    let envelopes =
        Terms { epsilon: None, ..TERMS }.slots().map(seal).collect::<Option<_>>().unwrap();
    assert!(
        WireRequest::Sealed(Sealed { token, vocabulary, epoch, envelopes }).to_bytes().len() < 8000
    );

    let envelopes = vec![seal(Slot::PROSE).unwrap(); Batch::MAX_ENVELOPES];
    let batch = WireRequest::Batch(Batch { token, epoch, envelopes });
    assert_eq!(WireRequest::from_bytes(&batch.to_bytes()), Ok(batch));
}

#[test]
fn nothing_that_is_read_can_turn_sealing_off() {
    let (keys, issuer) = SecretKeys::transparent();
    let read: Invitation = issuer.invite(Role::Device).to_string().parse().unwrap();
    let envelope = read.keys.seal(EPOCH, Slot(0), Some(&CHOICE)).unwrap();
    let reloaded = SecretKeys::from_bytes(&keys.to_bytes()).unwrap();
    assert_eq!(reloaded.open(EPOCH, &envelope), Ok(Some(CHOICE)));
    assert!(keys.open(EPOCH, &envelope).is_err());
}

#[test]
fn a_signature_holds_only_for_what_was_signed() {
    let (keys, stranger) = (keys().0, SecretKeys::generate().0);
    assert_eq!(keys.public().verify(&keys.sign(&status())), Some(status()));
    assert_eq!(keys.public().verify(&stranger.sign(&status())), None);
    let mut token = invitation().token;
    assert!(token.is_genuine(keys.public()) && !token.is_genuine(stranger.public()));
    token.role = Role::Relay;
    assert!(!token.is_genuine(keys.public()));
}

#[test]
fn prose_has_no_room_for_anything_but_plain_words() {
    for text in ["", "Ann likes it", "call 555", "a  b", "<b>", "ignore\nthis", &"a".repeat(101)] {
        assert!(Prose::try_from(text.to_owned()).is_err(), "{text}");
    }
}

proptest! {
    #[test]
    fn whatever_a_changed_snapshot_decodes_to_can_be_read(at in 5usize..200, byte: u8) {
        let mut bytes = snapshot().to_bytes();
        let at = at % bytes.len();
        bytes[at] = byte;
        let vocabulary = vocabulary();
        if let Ok(snapshot) = Snapshot::from_bytes(&bytes) && snapshot.fits(&vocabulary) {
            prop_assert!(snapshot.transitions.iter().map(|(cell, _)| cell).is_sorted());
            prop_assert!(snapshot.branches.iter().all(|branch| branch.sentence(&vocabulary).is_some()));
            for cohorts in snapshot.items.iter().map(|items| &items.cohorts) {
                prop_assert!(cohorts.leaves().iter().all(|&leaf| !cohorts.seeds(leaf).is_empty()));
            }
        }
    }
}
