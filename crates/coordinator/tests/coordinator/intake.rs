//! What is counted, what is refused, and what survives.

use std::path::Path;

use nearlore_coordinator::{Cell, Coordinator, Error, Service, load_issuer, revoke};
use nearlore_protocol::*;

use crate::support::*;

#[test]
fn a_device_adds_at_most_one_to_a_cell_however_it_repeats_itself() {
    let (coordinator, issuer) = start(settings());
    let token = issuer.invite(Role::Device).token;
    accept(&coordinator, &upload(&coordinator, token, vec![unit(3); 8]));
    let reissued = issuer.invite_as(token.id, Role::Device, 0).token;
    for (token, shares) in
        [(token, vec![unit(3); 8]), (token, vec![unit(4)]), (reissued, vec![unit(5)])]
    {
        let again = answer(&coordinator, &upload(&coordinator, token, shares));
        assert_eq!(again, WireResponse::Refused(Refusal::AlreadyCounted));
    }
    assert_eq!(coordinator.tallies().into_values().collect::<Vec<_>>(), [1, 1, 1]);
}

#[test]
fn a_bad_request_is_refused_by_name_and_changes_no_tally() {
    let (coordinator, issuer) = start(settings());
    let late = fresh(&coordinator, &issuer, vec![unit(0)]);
    coordinator.close_epoch().unwrap();
    let (stranger, status) = (SecretKeys::generate().1, coordinator.overview().status);
    let by = |invitation: Invitation| upload(&coordinator, invitation.token, vec![unit(0)]);
    let (token, epoch, shares) = (issuer.invite(Role::Device).token, status.open, vec![unit(0)]);
    let foreign = Upload { token, vocabulary: VocabularyId([1; 16]), epoch, shares };
    let unrelayed = sealed(&status, &issuer.invite(Role::RelayedDevice), &choice(1, 1));
    let forged = Batch {
        token: stranger.invite(Role::Relay).token,
        ..batch(&coordinator, &issuer, &[choice(1, 1)])
    };
    let cases = [
        (late, Refusal::EpochClosed),
        (fresh(&coordinator, &issuer, (0..9).map(unit).collect()), Refusal::Malformed),
        (fresh(&coordinator, &issuer, vec![unit(0), unit(12)]), Refusal::Malformed),
        (fresh(&coordinator, &issuer, vec![choice(1, 1)]), Refusal::Malformed),
        (fresh(&coordinator, &issuer, vec![unit(0); 2000]), Refusal::TooLarge),
        (b"GET / HTTP/1.1".to_vec(), Refusal::Malformed),
        (b"NLrq\x01\x00".to_vec(), Refusal::Version),
        (WireRequest::Upload(foreign).to_bytes(), Refusal::Vocabulary),
        (by(stranger.invite(Role::Device)), Refusal::NotEnrolled),
        (by(issuer.invite(Role::RelayedDevice)), Refusal::WrongWayIn),
        (by(issuer.invite_as(TokenId([0; 16]), Role::Device, 1)), Refusal::WrongWayIn),
        (WireRequest::Sealed(unrelayed).to_bytes(), Refusal::WrongWayIn),
        (WireRequest::Batch(forged).to_bytes(), Refusal::NotEnrolled),
    ];
    for (request, refusal) in cases {
        assert_eq!(answer(&coordinator, &request), WireResponse::Refused(refusal));
    }
    assert_eq!(total(&coordinator), 0);
    assert!(coordinator.metrics().contains("nearlore_requests_total{outcome=\"Malformed\"} 4\n"));
}

#[test]
fn an_envelope_counts_once_and_only_in_its_own_slot() {
    let (coordinator, issuer) = start(settings());
    let mut batch = batch(&coordinator, &issuer, &[choice(1, 7), choice(1, 100)]);
    let (keys, own) = (issuer.invite(Role::Device).keys, batch.envelopes[0].clone());
    // A device that puts one item in every slot, and a relay that repeats an envelope.
    let others = coordinator.overview().status.terms.slots().filter(|&slot| slot != own.slot);
    batch
        .envelopes
        .extend(others.map(|slot| keys.seal(batch.epoch, slot, Some(&choice(1, 7))).unwrap()));
    batch.envelopes.push(own);
    for _ in 0..2 {
        accept(&coordinator, &WireRequest::Batch(batch.clone()).to_bytes());
    }
    assert_eq!(coordinator.tallies(), [(Cell::Choice(7, Condition(1)), 1)].into());
}

#[test]
fn tallies_and_the_one_noisy_release_survive_a_restart_and_the_tallies_then_go() {
    let folder = tempfile::tempdir().unwrap();
    let (coordinator, issuer) =
        Coordinator::create(folder.path(), settings().epsilon(Some(Epsilon::DEFAULT))).unwrap();
    let uploads: Vec<_> = (0..200).map(|_| fresh(&coordinator, &issuer, vec![unit(3)])).collect();
    std::thread::scope(|scope| {
        for part in uploads.chunks(25) {
            scope.spawn(|| part.iter().for_each(|upload| accept(&coordinator, upload)));
        }
    });
    assert!(matches!(Coordinator::open(folder.path()), Err(Error::Busy)));
    drop(coordinator);

    let coordinator = Coordinator::open(folder.path()).unwrap();
    assert_eq!(answer(&coordinator, &uploads[0]), WireResponse::Refused(Refusal::AlreadyCounted));
    assert_eq!((total(&coordinator), coordinator.overview().uploads), (600, 200));
    let snapshot = coordinator.close_epoch().unwrap();
    let (_, count) = snapshot.destinations.iter().find(|&(cell, _)| cell == 3).unwrap();
    assert!((150..250).contains(&count), "{count}");
    assert!(!folder.path().join("epoch-1.redb").exists());
    drop(coordinator);

    let coordinator = Coordinator::open(folder.path()).unwrap();
    let published = answer(&coordinator, &WireRequest::Snapshot.to_bytes());
    assert_eq!(published, WireResponse::Snapshot(snapshot.to_bytes().into()));
    assert_eq!(total(&coordinator), 0);
}

#[test]
fn a_revoked_token_is_refused_from_the_next_reload() {
    let folder = tempfile::tempdir().unwrap();
    let (coordinator, _) = Coordinator::create(folder.path(), settings()).unwrap();
    let token = load_issuer(folder.path()).unwrap().invite(Role::Device).token;
    revoke(folder.path(), token.id).unwrap();
    coordinator.reload().unwrap();
    std::fs::write(folder.path().join("revoked.txt"), "\nnonsense").unwrap();
    assert!(matches!(coordinator.reload(), Err(Error::BadRevocation { line: 2, .. })));
    let refused = answer(&coordinator, &upload(&coordinator, token, vec![unit(0)]));
    assert_eq!((refused, total(&coordinator)), (WireResponse::Refused(Refusal::NotEnrolled), 0));
}

#[test]
fn ingest_nodes_merge_into_what_one_would_have_counted() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [first, second]: [&Path; 2] = folders.each_ref().map(|folder| folder.path());
    let (_, issuer) = Coordinator::create(first, settings()).unwrap();
    for file in first.read_dir().unwrap().flatten() {
        std::fs::copy(file.path(), second.join(file.file_name())).unwrap();
    }
    let nodes = [Coordinator::open(first).unwrap(), Coordinator::open_as(second, 1).unwrap()];
    for device in 0..6 {
        let token = issuer.invite_as(TokenId([device; 16]), Role::Device, device % 2).token;
        let node = &nodes[usize::from(device % 2)];
        accept(node, &upload(node, token, vec![unit(3)]));
    }
    assert!(matches!(nodes[1].close_epoch(), Err(Error::IngestNode)));
    let export = nodes[1].export();
    nodes[0].merge(&export).unwrap();
    assert!(matches!(nodes[0].merge(&export), Err(Error::Merge(_))));
    assert_eq!(nodes[0].close_epoch().unwrap().destinations.iter().collect::<Vec<_>>(), [(3, 6)]);
    assert!(matches!(nodes[0].merge(&export), Err(Error::Merge(_))));
}
