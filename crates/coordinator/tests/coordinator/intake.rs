//! What a coordinator counts from devices with no relay, what it refuses, and what survives.

use nearlore_coordinator::{Admin, Coordinator, Error, Service, load_issuer};
use nearlore_protocol::*;

use crate::support::*;

#[test]
fn a_device_counts_once_however_it_repeats_itself() {
    let (coordinator, issuer) = start(settings());
    let invitation = issuer.invite(Role::Device);
    accept(&*coordinator, &upload(&*coordinator, &invitation, &[3, 20]));
    let reissued = issuer.invite_as(invitation.token.id, Role::Device);
    for (invitation, cells) in [(&invitation, [3, 20]), (&invitation, [4, 5]), (&reissued, [6, 7])]
    {
        refuse(&*coordinator, &upload(&*coordinator, invitation, &cells), Refusal::AlreadyCounted);
    }
    assert_eq!(counts(&coordinator), [(3, 1.0), (20, 1.0)]);
}

#[test]
fn a_bad_request_is_refused_by_name_and_changes_no_sum() {
    let (coordinator, issuer) = start(settings());
    let late = direct(&*coordinator, &issuer, &[0]);
    coordinator.close_epoch().unwrap();
    let (stranger, open) = (SecretKeys::generate().1, coordinator.overview().unwrap().status);
    let report = |invitation: Invitation, cells: Vec<u32>| {
        WireRequest::Report(Report {
            token: invitation.token,
            status: open.digest(),
            entries: ones(&cells),
        })
    };
    let own = |cells| report(issuer.invite(Role::Device), cells);
    let as_relay = |invitation: Invitation| WireRequest::Relay {
        token: invitation.token,
        status: open.digest(),
        request: RelayRequest::Confirm(Vec::new()),
    };
    for (request, refusal) in [
        (late, Refusal::EpochClosed),
        (own((0..33).collect()), Refusal::Malformed),
        (own(vec![1, 1]), Refusal::Malformed),
        (own(vec![open.terms.local_cells]), Refusal::Malformed),
        (own(vec![u32::MAX]), Refusal::Malformed),
        (own(vec![0; WireRequest::MAX_BYTES]), Refusal::TooLarge),
        (report(stranger.invite(Role::Device), vec![0]), Refusal::NotEnrolled),
        (report(issuer.invite(Role::RelayedDevice), vec![0]), Refusal::WrongWayIn),
        (relayed(&*coordinator, &issuer, &[0]), Refusal::WrongWayIn),
        (as_relay(stranger.invite(Role::Relay)), Refusal::NotEnrolled),
        (as_relay(issuer.invite(Role::RelayedDevice)), Refusal::WrongWayIn),
    ] {
        refuse(&*coordinator, &request, refusal);
    }
    let junk = coordinator.handle(b"GET / HTTP/1.1");
    assert_eq!(junk, WireResponse::Refused(Refusal::Malformed).to_bytes());
    assert_eq!(counts(&coordinator), []);
    assert!(coordinator.metrics().contains("nearlore_requests_total{outcome=\"Malformed\"} 5\n"));
}

#[test]
fn with_noise_only_randomised_reports_are_taken_and_their_sum_has_no_bias() {
    let (coordinator, issuer) = start(noisy(settings()));
    let (token, open) = (issuer.invite(Role::Device).token, coordinator.overview().unwrap().status);
    for cells in [vec![3], (0..100).collect()] {
        let readable =
            WireRequest::Report(Report { token, status: open.digest(), entries: ones(&cells) });
        refuse(&*coordinator, &readable, Refusal::Malformed);
    }
    for device in 0..900 {
        accept(&*coordinator, &direct(&*coordinator, &issuer, [&[3][..], &[3], &[]][device % 3]));
    }
    let sum = coordinator.sums().unwrap().remove(0);
    assert_eq!(sum.counts.len(), open.terms.local_cells as usize);
    // The true cell's estimate has a deviation of about 26.
    assert!((440.0..760.0).contains(&sum.counts[3]), "{}", sum.counts[3]);
    assert!(sum.counts[4..].iter().all(|count| count.abs() < 7.0 * sum.variance.sqrt()));
    assert!(arrivals(&coordinator.close_epoch().unwrap()).contains(&3));
}

#[test]
fn sums_and_the_one_release_survive_a_restart_and_the_sums_then_go() {
    let folder = tempfile::tempdir().unwrap();
    let (coordinator, issuer) = Coordinator::create(folder.path(), settings()).unwrap();
    let uploads: Vec<_> = (0..200).map(|_| direct(&coordinator, &issuer, &[3])).collect();
    std::thread::scope(|scope| {
        for part in uploads.chunks(25) {
            scope.spawn(|| part.iter().for_each(|upload| accept(&coordinator, upload)));
        }
    });
    assert!(matches!(Coordinator::open(folder.path()), Err(Error::Busy)));
    assert!(matches!(Coordinator::create(folder.path(), settings()), Err(Error::Exists(_))));
    drop(coordinator);

    let coordinator = Coordinator::open(folder.path()).unwrap();
    refuse(&coordinator, &uploads[0], Refusal::AlreadyCounted);
    assert_eq!(counts(&coordinator), [(3, 200.0)]);
    assert_eq!(coordinator.overview().unwrap().uploads, 200);
    let snapshot = coordinator.close_epoch().unwrap();
    assert_eq!(snapshot.destinations.iter().collect::<Vec<_>>(), [(3, 200)]);
    assert!(!folder.path().join("epoch-1.redb").exists());
    drop(coordinator);

    let coordinator = Coordinator::open(folder.path()).unwrap();
    let published = answer(&coordinator, &WireRequest::Snapshot);
    assert_eq!(published, WireResponse::Snapshot(snapshot.to_bytes().into()));
    assert_eq!(counts(&coordinator), []);
}

#[test]
fn a_revoked_name_can_be_invited_again_and_still_counts_once() {
    let folder = tempfile::tempdir().unwrap();
    let (coordinator, _) = Coordinator::create(folder.path(), settings()).unwrap();
    let (issuer, admin) =
        (load_issuer(folder.path()).unwrap(), Admin::open(folder.path()).unwrap());
    let invite = || issuer.invite_as(issuer.id_of("ann"), Role::Device);
    let send = |invitation| answer(&coordinator, &upload(&coordinator, invitation, &[0]));
    let revoke = || admin.revoke(issuer.id_of("ann")).and_then(|()| coordinator.reload()).unwrap();
    let (first, copy) = (invite(), invite());
    revoke();
    let second = invite();
    assert_eq!(
        [&first, &copy].map(send),
        [const { WireResponse::Refused(Refusal::NotEnrolled) }; 2]
    );
    assert_eq!(send(&second), WireResponse::Accepted);
    revoke();
    let third = invite();
    assert_eq!(send(&second), WireResponse::Refused(Refusal::NotEnrolled));
    assert_eq!(send(&third), WireResponse::Refused(Refusal::AlreadyCounted));

    std::fs::write(folder.path().join("revoked.txt"), "\nnonsense").unwrap();
    assert!(matches!(coordinator.reload(), Err(Error::BadRevocation { line: 2 })));
    assert_eq!(send(&first), WireResponse::Refused(Refusal::NotEnrolled));
}

#[test]
fn a_mistyped_id_is_an_error() {
    let (coordinator, _) = start(settings());
    let (admin, id) = (coordinator.admin(), TokenId(*b"sixteen bytes!!!"));
    let text = id.to_string();
    assert_eq!(admin.parse_id(&format!(" {}\n", text.to_uppercase())).unwrap(), id);
    let changed = (0..text.len()).map(|at| {
        let other = if &text[at..=at] == "0" { "1" } else { "0" };
        [&text[..at], other, &text[at + 1..]].concat()
    });
    let cut = [&text[1..], &text[..35], &text[..32], "", "ann", "é"].map(str::to_owned);
    for typed in changed.chain(cut).chain([format!("{text}0")]) {
        assert!(matches!(admin.parse_id(&typed), Err(Error::MistypedId)), "{typed}");
    }
}
