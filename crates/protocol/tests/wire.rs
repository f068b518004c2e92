//! The bytes of each message are a promise: these tests pin them.

use nearlore_protocol::*;
use proptest::prelude::*;

const EPOCH: Epoch = Epoch { coordinator: *b"coordina", number: 300 };
const TERMS: Terms =
    Terms { epsilon: Some(Epsilon::DEFAULT), cells: 500, local_cells: 200, count_cells: 300 };

fn vocabulary() -> Vocabulary {
    let names = |names: &[&str]| names.iter().map(ToString::to_string).collect();
    let (conditions, destinations) = (["nothing yet", "crime"], ["heists", "noir", "spies"]);
    Vocabulary::new([7; 16], names(&conditions), names(&destinations), names(&["crime"])).unwrap()
}

fn keys() -> (SecretKeys, Issuer) {
    SecretKeys::derive([1; 32], [2; 32])
}

fn invitation(role: Role) -> Invitation {
    keys().1.invite_at(TokenId([9; 16]), role, 1_800_000_000_000)
}

fn unit() -> Unit {
    Unit {
        condition: Condition(1),
        transition: Transition { direction: Direction::Continue, destination: Destination(2) },
        reasoning: Reasoning { kind: ReasonKind::SharedTag, topic: Some(Topic(0)) },
    }
}

fn snapshot() -> Snapshot {
    let counts = |all: &[u32]| Counts::new(all.iter().copied().enumerate(), 1.5, 5);
    let branch = Branch {
        condition: Condition(1),
        direction: Direction::Continue,
        destinations: vec![Destination(1)],
        reasons: vec![Reason { reasoning: unit().reasoning, count: 70, distinctive: true }],
    };
    Snapshot {
        epoch: EPOCH,
        destinations: counts(&[9, 0, 700]),
        transitions: counts(&[0, 4, 0, 0, 5, 0]),
        branches: vec![branch],
        ..Snapshot::blank(vocabulary(), Layout::default())
    }
}

fn status() -> Status {
    let (published, commitment) = (Fingerprint::of(b"a snapshot"), vdaf::commitment(&[3; 32]));
    Status { vocabulary: vocabulary().id(), open: EPOCH, terms: TERMS, published, commitment }
}

fn requests() -> Vec<WireRequest> {
    let (token, status) = (invitation(Role::Device).token, status().digest());
    let [public_share, helper_share, leader_share] = [1, 2, 3].map(|byte| vec![byte; 4].into());
    let upload = Upload { token, status, nonce: [4; 16], public_share, helper_share, leader_share };
    let of_relay = [
        RelayRequest::Join { sum: [5; 16], latest: keys().0.sign(&self::status()) },
        RelayRequest::Verify(upload.clone()),
        RelayRequest::Confirm(vec![upload.id()]),
        RelayRequest::Collect { uploads: 300, checksum: [6; 32], noisy_sum: vec![7; 8].into() },
    ];
    let report =
        WireRequest::Report(Report { token, status, entries: [1, 300].map(Entry::one).into() });
    let of_device =
        [WireRequest::Status, WireRequest::Snapshot, report, WireRequest::Upload(upload)];
    let of_relay = of_relay.map(|request| WireRequest::Relay { token, status, request });
    [of_device, of_relay].concat()
}

fn responses() -> [WireResponse; 6] {
    let (signed, counted) = (keys().0.sign(&status()), Counted::before(EPOCH));
    [
        WireResponse::Refused(Refusal::EpochClosed),
        WireResponse::Status { signed, relayed: true, closed: false, counted: counted.clone() },
        WireResponse::Snapshot(b"a snapshot".to_vec().into()),
        WireResponse::Accepted,
        WireResponse::Joined { phase: Phase::Open([3; 32]), counted },
        WireResponse::Verified(vec![8; 32].into()),
    ]
}

#[test]
fn every_format_matches_its_golden_file() {
    let mut encoded = vec![vocabulary().to_bytes()];
    encoded.extend(requests().iter().map(WireRequest::to_bytes));
    encoded.extend(responses().iter().map(WireResponse::to_bytes));
    encoded.extend([keys().0.to_bytes(), keys().1.to_bytes()]);
    let invitation = invitation(Role::Device);
    let texts = [invitation.to_string(), invitation.token.id.to_string()];
    let text: String = encoded.iter().map(hex::encode).chain(texts).map(|it| it + "\n").collect();
    assert!(text.lines().eq(include_str!("golden/wire-3.hex").lines()), "they are now:\n{text}");
}

#[test]
fn keys_and_invitations_of_wire_2_still_work_and_its_messages_are_told_to_upgrade() {
    let lines: Vec<&str> = include_str!("golden/wire-2.hex").lines().collect();
    let bytes = |line: usize| hex::decode(lines[line]).unwrap();
    assert_eq!(Vocabulary::from_bytes(&bytes(0)), Ok(vocabulary()));
    for request in (2..7).map(bytes) {
        assert_eq!(WireRequest::from_bytes(&request), Err(Refusal::Version));
    }
    for response in (7..11).map(bytes) {
        let error = WireResponse::from_bytes(&response).unwrap_err().to_string();
        assert!(error.contains("upgrade the older side"), "{error}");
    }
    let secret = SecretKeys::from_bytes(&bytes(11)).unwrap();
    let (mut issuer, old) = (Issuer::from_bytes(&bytes(12)).unwrap(), lines[14].parse().unwrap());
    assert_eq!(issuer.invite_at(TokenId([9; 16]), Role::Device, 0), old);
    assert_eq!(old.to_string().parse().as_ref(), Ok(&old));
    let rotated = SecretKeys::from_bytes(&issuer.rotate(&secret).unwrap().to_bytes()).unwrap();
    for keys in [secret, rotated] {
        assert_eq!(old.verify(&keys.sign(&status())).unwrap().keys(), keys.public());
    }
    assert_eq!(issuer.id_of("ann").0, codec::digest([&bytes(12)[..], b"ann"]));
}

#[test]
fn every_format_reads_back() {
    assert_eq!(Vocabulary::from_bytes(&vocabulary().to_bytes()), Ok(vocabulary()));
    assert_eq!(Snapshot::from_bytes(&snapshot().to_bytes()), Ok(snapshot()));
    assert_eq!(invitation(Role::Relay).to_string().parse(), Ok(invitation(Role::Relay)));
    assert_eq!(SecretKeys::from_bytes(&keys().0.to_bytes()).unwrap().public(), keys().0.public());
    for (at, request) in requests().into_iter().enumerate() {
        let sender = (at >= 2).then(|| invitation(Role::Device).token);
        assert_eq!(WireRequest::sender(&request.to_bytes()), sender);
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
fn a_snapshot_withholds_small_cells() {
    assert_eq!(snapshot().transitions.iter().collect::<Vec<_>>(), [(4, 5)]);
}

fn upload(
    terms: Terms,
    invitation: &Invitation,
    cells: &[u32],
) -> Result<WireRequest, InvalidUpload> {
    let signed = keys().0.sign(&Status { terms, ..status() });
    let entries = Vec::from_iter(cells.iter().copied().map(Entry::one));
    invitation.verify(&signed).unwrap().upload(invitation, &entries)
}

#[test]
fn an_upload_has_one_size_whatever_it_holds_and_the_largest_is_under_two_megabytes() {
    let (terms, device) =
        (Terms { cells: Cells::MAX as u32, ..TERMS }, invitation(Role::RelayedDevice));
    let size = |cells: &[u32]| upload(terms, &device, cells).unwrap().to_bytes().len();
    let (empty, full) = (size(&[]), size(&Vec::from_iter(terms.cells - 32..terms.cells)));
    assert!(empty == full && full < 2_000_000, "{empty} {full}");
}

#[test]
fn no_upload_is_made_outside_the_terms() {
    let (relayed, direct) = (invitation(Role::RelayedDevice), invitation(Role::Device));
    for cells in [&[500][..], &[2, 1], &[1, 1], &Vec::from_iter(0..33)] {
        assert_eq!(upload(TERMS, &relayed, cells), Err(InvalidUpload));
    }
    for cells in [&[200][..], &[1, 2]] {
        assert_eq!(upload(TERMS, &direct, cells), Err(InvalidUpload));
    }
    for (cell, value, is_admitted) in [
        (299, 7, true),
        (299, 8, false),
        (299, -1, false),
        (300, -7, true),
        (300, -8, false),
        (300, i8::MIN, false),
    ] {
        assert_eq!(TERMS.admits(&[Entry { cell, value }], true), is_admitted, "{cell} {value}");
    }
    assert!(!Terms { epsilon: None, ..TERMS }.admits(&[Entry { cell: 1, value: 7 }], false));
    for (cells, count_cells, local_cells) in
        [(0, 0, 0), (5, 5, 6), (5, 6, 1), (Cells::MAX as u32 + 1, 1, 1)]
    {
        let status =
            Status { terms: Terms { cells, count_cells, local_cells, ..TERMS }, ..status() };
        assert_eq!(direct.verify(&keys().0.sign(&status)), None);
    }
}

#[test]
fn cells_are_readable_only_with_neither_a_relay_nor_noise() {
    let is_readable = |epsilon, invitation: &Invitation| {
        let request = upload(Terms { epsilon, ..TERMS }, invitation, &[7]).unwrap();
        matches!(request, WireRequest::Report(report) if report.entries == [Entry::one(7)])
    };
    let (relayed, direct) = (invitation(Role::RelayedDevice), invitation(Role::Device));
    assert!(is_readable(None, &direct) && !is_readable(TERMS.epsilon, &direct));
    assert!(!is_readable(None, &relayed) && !is_readable(TERMS.epsilon, &relayed));
    // Nothing that is read can turn the splitting off.
    let transparent = relayed.transparent();
    assert!(is_readable(None, &transparent));
    assert!(!is_readable(None, &transparent.to_string().parse().unwrap()));
}

#[test]
fn a_signature_holds_only_for_what_was_signed() {
    let (keys, (stranger, mut endorser)) = (keys().0, SecretKeys::generate());
    let device = invitation(Role::Device);
    assert_eq!(device.verify(&keys.sign(&status())).unwrap().status, status());
    assert_eq!(device.verify(&stranger.sign(&status())), None);
    assert_eq!(device.verify(&endorser.rotate(&stranger).unwrap().sign(&status())), None);
    let token = device.token;
    assert!(token.is_genuine(keys.public()) && !token.is_genuine(stranger.public()));
    let changes: [fn(&mut Token); 2] = [|it| it.role = Role::Relay, |it| it.issued += 1];
    for change in changes {
        let mut changed = token;
        change(&mut changed);
        assert!(!changed.is_genuine(keys.public()));
    }
}

proptest! {
    #[test]
    fn whatever_a_changed_snapshot_decodes_to_can_be_read(at in 5usize..200, byte: u8) {
        let mut bytes = snapshot().to_bytes();
        let at = at % bytes.len();
        bytes[at] = byte;
        if let Ok(snapshot) = Snapshot::from_bytes(&bytes) {
            prop_assert!(snapshot.transitions.iter().map(|(cell, _)| cell).is_sorted());
            prop_assert!(snapshot.branches.iter().all(|it| it.sentence(&snapshot.vocabulary).is_some()));
        }
    }
}
