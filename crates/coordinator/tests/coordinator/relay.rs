//! Each server against a dishonest or a failing other, and what devices are told of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use nearlore_coordinator::{Coordinator, Error, Relay, Service};
use nearlore_protocol::*;
use parking_lot::Mutex;

use crate::secure_sum::{as_relay, tapped};
use crate::support::*;

fn is_collect(request: &RelayRequest) -> bool {
    matches!(request, RelayRequest::Collect { .. })
}

#[test]
fn what_is_published_does_not_hang_on_the_number_of_uploads() {
    for uploads in [0, 1, 2, 9, 10, 11] {
        let (coordinator, issuer) = start(noisy(settings()));
        let (relay, open) =
            (relay_of(&coordinator, &issuer), coordinator.admin().status().unwrap());
        (0..uploads).for_each(|_| accept(&relay, &relayed(&relay, &issuer, &[3])));
        collect(&coordinator, &relay);
        let sums = coordinator.sums().unwrap();
        assert!(sums.len() == 1 && sums[0].counts.len() == open.terms.cells as usize);
        let published = coordinator.advance(Duration::MAX, Duration::MAX).unwrap().unwrap();
        assert_eq!(published.relayed_uploads, uploads);
        relay.sync().unwrap();
        assert!(standing(&relay).2.contains(open.open));
    }
}

#[test]
fn a_relay_gives_up_one_sum_with_one_noise_however_often_it_is_asked() {
    let (coordinator, issuer) = start(noisy(settings()));
    let (relay, requests) = tapped(&coordinator, issuer.invite(Role::Relay), |it| !is_collect(it));
    let late = relayed(&relay, &issuer, &[4]);
    accept(&relay, &relayed(&relay, &issuer, &[3]));
    for _ in 0..3 {
        collect(&coordinator, &relay);
        refuse(&relay, &late, Refusal::EpochClosed);
    }
    let sums: Vec<_> = requests.lock().drain(..).filter(is_collect).collect();
    assert!(sums.len() == 3 && sums.iter().all(|sum| *sum == sums[0]));
}

#[test]
fn a_relay_that_has_given_up_its_sum_is_not_opened_again() {
    let (coordinator, issuer) = start(noisy(settings()));
    // This coordinator keeps back a verdict, and after the close goes back to its first answers.
    let (is_lying, first) = (Arc::new(AtomicBool::new(false)), Mutex::new(Vec::new()));
    let (honest, lies) = (coordinator.clone(), is_lying.clone());
    let relay = Relay::in_memory(issuer.invite(Role::Relay), move |request: &[u8]| {
        let mut first = first.lock();
        let earlier = first.iter().find(|(asked, _): &&(Vec<u8>, Vec<u8>)| asked == request);
        if let Some((_, answer)) = earlier.filter(|_| lies.load(Relaxed)) {
            return Ok(answer.clone());
        }
        let answer = honest.handle(request);
        first.push((request.to_vec(), answer.clone()));
        let is_verdict = matches!(WireResponse::from_bytes(&answer), Ok(WireResponse::Verified(_)));
        Ok(if is_verdict { Vec::new() } else { answer })
    });
    let relay = relay.unwrap();
    relay.sync().unwrap();
    let second = relayed(&relay, &issuer, &[4]);
    refuse(&relay, &second, Refusal::Unavailable);
    collect(&coordinator, &relay);
    is_lying.store(true, Relaxed);
    relay.sync().unwrap();
    assert!(relay.is_open());
    refuse(&relay, &second, Refusal::EpochClosed);
    assert_eq!(relay.uploads().unwrap(), 0);
}

#[test]
fn a_relay_takes_no_upload_that_was_made_for_another_epsilon() {
    let (keys, issuer) = SecretKeys::generate();
    let coordinator = Arc::new(Coordinator::in_memory(settings(), keys.clone()).unwrap());
    let (relay, device) = (relay_of(&coordinator, &issuer), issuer.invite(Role::RelayedDevice));
    // The relay was told to add no noise, and the device was promised some.
    let told = status(&relay, &device).status;
    let promised =
        Status { terms: Terms { epsilon: Some(Epsilon::DEFAULT), ..told.terms }, ..told };
    let upload = shares(
        device.verify(&keys.sign(&promised)).unwrap().upload(&device, &[Entry::one(3)]).unwrap(),
    );
    refuse(&relay, &WireRequest::Upload(upload.clone()), Refusal::EpochClosed);
    refuse(
        &relay,
        &WireRequest::Upload(Upload { status: told.digest(), ..upload }),
        Refusal::Invalid,
    );
    assert_eq!(relay.uploads().unwrap(), 0);
}

#[test]
fn a_relay_follows_no_second_status_of_an_epoch_and_no_other_verification_key() {
    let (keys, issuer) = SecretKeys::generate();
    let coordinator = Coordinator::in_memory(noisy(settings()), keys.clone()).unwrap();
    let told = coordinator.admin().status().unwrap();
    let weaker = keys.sign(&Status { terms: Terms { epsilon: None, ..told.terms }, ..told });
    let lie = Arc::new(Mutex::new(""));
    let current = lie.clone();
    let relay = Relay::in_memory(issuer.invite(Role::Relay), move |request: &[u8]| {
        let mut answer = WireResponse::from_bytes(&coordinator.handle(request)).unwrap();
        match (&mut answer, *current.lock()) {
            (WireResponse::Status { signed, .. }, "epsilon") => *signed = weaker.clone(),
            (WireResponse::Joined { phase, .. }, "key") => *phase = Phase::Open([7; 32]),
            _ => {}
        }
        Ok(answer.to_bytes())
    });
    let relay = relay.unwrap();
    refuse(&relay, &WireRequest::Status, Refusal::Unavailable);
    relay.sync().unwrap();
    *lie.lock() = "epsilon";
    assert!(matches!(relay.sync(), Err(Error::Conflict(Conflict::Equivocation))));
    *lie.lock() = "key";
    assert!(matches!(relay.sync(), Err(Error::Upstream(why)) if why.contains("verification key")));
    assert_eq!(status(&relay, &issuer.invite(Role::RelayedDevice)).status, told);
}

#[test]
fn new_keys_neither_reopen_an_epoch_at_a_relay_nor_change_its_epsilon() {
    let (keys, mut issuer) = SecretKeys::generate();
    let coordinator = Arc::new(Coordinator::in_memory(noisy(settings()), keys.clone()).unwrap());
    let (shown, honest) = (Arc::new(Mutex::new(None::<SignedStatus>)), coordinator.clone());
    let lie = shown.clone();
    let relay = Relay::in_memory(issuer.invite(Role::Relay), move |request: &[u8]| {
        let mut answer = WireResponse::from_bytes(&honest.handle(request)).unwrap();
        if let (WireResponse::Status { signed, .. }, Some(lie)) = (&mut answer, lie.lock().clone())
        {
            *signed = lie;
        }
        Ok(answer.to_bytes())
    });
    let relay = relay.unwrap();
    let past = relay.sync().unwrap();
    publish(&coordinator, &relay);
    let (open, newer) = (relay.sync().unwrap(), issuer.rotate(&keys).unwrap());
    let renamed = Epoch { coordinator: *b"renaming", ..open.open };
    let weaker = Status { open: renamed, terms: Terms { epsilon: None, ..open.terms }, ..open };
    for (status, conflict) in [(past, Conflict::Stale), (weaker, Conflict::Equivocation)] {
        *shown.lock() = Some(newer.sign(&status));
        assert!(matches!(relay.sync(), Err(Error::Conflict(found)) if found == conflict));
    }
}

#[test]
fn a_relay_cannot_count_a_device_twice_or_get_a_second_sum() {
    let (coordinator, issuer) = start(noisy(settings()));
    let (invitation, device) = (issuer.invite(Role::Relay), issuer.invite(Role::RelayedDevice));
    let (relay, requests) = tapped(&coordinator, invitation.clone(), |request| {
        !matches!(request, RelayRequest::Verify(_))
    });
    // It tells the device to try again, three times, and keeps each try.
    (0..3).for_each(|_| refuse(&relay, &upload(&relay, &device, &[3]), Refusal::Unavailable));
    let send = |request| answer(&*coordinator, &as_relay(&coordinator, &invitation, request));
    let mut ids = Vec::new();
    for request in requests.lock().drain(..) {
        let RelayRequest::Verify(upload) = request else { continue };
        ids.push(upload.id());
        let moved = Upload { token: issuer.invite(Role::RelayedDevice).token, ..upload.clone() };
        assert_eq!(send(RelayRequest::Verify(moved)), WireResponse::Refused(Refusal::Invalid));
        assert!(matches!(send(RelayRequest::Verify(upload)), WireResponse::Verified(_)));
    }
    for ids in [ids.repeat(2), ids[1..].to_vec()] {
        assert_eq!(send(RelayRequest::Confirm(ids)), WireResponse::Accepted);
    }
    assert_eq!(coordinator.overview().unwrap().relayed_uploads, 1);

    // Its own sum has no upload, so the two do not meet, now or on a second try.
    coordinator.begin_close().unwrap();
    assert!(matches!(relay.sync(), Err(Error::Refused(Refusal::Mismatch))));
    send(requests.lock().pop().unwrap());
    assert!(coordinator.sums().unwrap().is_empty());
}

#[test]
fn a_coordinator_adds_nothing_to_a_sum_that_it_has_released() {
    let (coordinator, issuer) = start(noisy(settings()));
    let invitation = issuer.invite(Role::Relay);
    let (relay, requests) = tapped(&coordinator, invitation.clone(), |_| true);
    accept(&relay, &relayed(&relay, &issuer, &[3]));
    collect(&coordinator, &relay);
    let released = counts(&coordinator);
    for request in requests.lock().iter().rev() {
        answer(&*coordinator, &as_relay(&coordinator, &invitation, request.clone()));
    }
    assert_eq!(counts(&coordinator), released);
}

#[test]
fn an_answer_that_is_lost_at_any_step_changes_no_sum() {
    let (coordinator, issuer) = start(settings());
    let (folder, invitation) = (tempfile::tempdir().unwrap(), issuer.invite(Role::Relay));
    // Each request is carried out, but the first of its kind since a restart gets no answer.
    let open = || {
        let (coordinator, kinds) = (coordinator.clone(), Mutex::new(Vec::new()));
        let relay = Relay::open(folder.path(), invitation.clone(), move |bytes: &[u8]| {
            let answer = coordinator.handle(bytes);
            if let Ok(WireRequest::Relay { request, .. }) = WireRequest::from_bytes(bytes)
                && !kinds.lock().contains(&std::mem::discriminant(&request))
            {
                kinds.lock().push(std::mem::discriminant(&request));
                return Err(TransportError::Unreachable("lost".into()));
            }
            Ok(answer)
        });
        let relay = relay.unwrap();
        assert!(relay.sync().is_err());
        _ = relay.sync();
        relay
    };
    let devices = [(); 3].map(|()| issuer.invite(Role::RelayedDevice));
    for device in &devices {
        let relay = open();
        refuse(&relay, &upload(&relay, device, &[1]), Refusal::Unavailable);
        accept(&relay, &upload(&relay, device, &[2]));
    }
    let relay = open();
    refuse(&relay, &upload(&relay, &devices[0], &[5]), Refusal::AlreadyCounted);
    refuse(&relay, &relayed(&relay, &issuer, &[6]), Refusal::Unavailable);
    coordinator.begin_close().unwrap();
    assert!(relay.sync().is_err() && relay.sync().is_ok());
    assert_eq!(counts(&coordinator), [(2, 3.0)]);
}

#[test]
fn an_epoch_waits_for_its_relays_and_devices_learn_if_theirs_was_left_out() {
    let (coordinator, issuer) = start(settings());
    let [prompt, late] = [(); 2].map(|()| relay_of(&coordinator, &issuer));
    let open = coordinator.admin().status().unwrap().open;
    for _ in 0..5 {
        accept(&*coordinator, &direct(&*coordinator, &issuer, &[1]));
        accept(&prompt, &relayed(&prompt, &issuer, &[2]));
        accept(&late, &relayed(&late, &issuer, &[3]));
    }
    assert_eq!(coordinator.advance(Duration::MAX, Duration::ZERO).unwrap(), None);
    collect(&coordinator, &prompt);
    assert!(standing(&*coordinator).1 && standing(&prompt).1);
    refuse(&late, &relayed(&late, &issuer, &[3]), Refusal::EpochClosed);
    assert_eq!(coordinator.advance(Duration::MAX, Duration::MAX).unwrap(), None);
    let published = coordinator.advance(Duration::MAX, Duration::ZERO).unwrap().unwrap();
    assert_eq!((published.awaited_relays, arrivals(&coordinator.snapshot())), (1, vec![1, 2]));

    assert!(prompt.sync().is_ok() && late.sync().is_ok() && late.is_open());
    let servers: [&dyn Service; 3] = [&*coordinator, &prompt, &late];
    assert_eq!(servers.map(|server| standing(server).2.contains(open)), [true, true, false]);
}

#[test]
fn a_device_counts_by_one_way_in_and_is_not_told_that_another_counted() {
    let (coordinator, issuer) = start(settings());
    let [first, second] = [(); 2].map(|()| relay_of(&coordinator, &issuer));
    let device = issuer.invite(Role::RelayedDevice);
    accept(&first, &upload(&first, &device, &[1]));
    refuse(&second, &upload(&second, &device, &[2]), Refusal::WrongWayIn);
    let unrelayed = issuer.invite_as(device.token.id, Role::Device);
    refuse(&*coordinator, &upload(&*coordinator, &unrelayed, &[3]), Refusal::WrongWayIn);
    [first, second].iter().for_each(|relay| collect(&coordinator, relay));
    assert_eq!(counts(&coordinator), [(1, 1.0)]);
}

#[test]
fn either_server_can_revoke_a_relayed_device_and_a_revoked_relay_is_not_waited_for() {
    let (coordinator, issuer) = start(settings());
    let invitation = issuer.invite(Role::Relay);
    let (relay, _) = tapped(&coordinator, invitation.clone(), |_| true);
    let [ann, bob] = [(); 2].map(|()| issuer.invite(Role::RelayedDevice));
    coordinator.admin().revoke(ann.token.id).and(relay.admin().revoke(bob.token.id)).unwrap();
    coordinator.reload().and(relay.reload()).unwrap();
    for device in [ann, bob] {
        refuse(&relay, &upload(&relay, &device, &[1]), Refusal::NotEnrolled);
        let again = issuer.invite_as(device.token.id, Role::RelayedDevice);
        accept(&relay, &upload(&relay, &again, &[1]));
    }
    coordinator.admin().revoke(invitation.token.id).and_then(|()| coordinator.reload()).unwrap();
    refuse(&relay, &relayed(&relay, &issuer, &[1]), Refusal::Unavailable);
    coordinator.begin_close().unwrap();
    assert!(coordinator.advance(Duration::MAX, Duration::MAX).unwrap().is_some());
    let as_device = Relay::in_memory(issuer.invite(Role::Device), link(&coordinator));
    assert!(matches!(as_device, Err(Error::NotARelay)));
}
