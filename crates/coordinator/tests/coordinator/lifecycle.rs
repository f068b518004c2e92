//! A federation outlives its first catalogue, its keys and its disks.

use std::sync::Arc;
use std::time::Duration;

use nearlore_coordinator::{Admin, Coordinator, Error, Relay, RelayAdmin, Service};
use nearlore_protocol::*;

use crate::support::*;

#[test]
fn a_new_catalogue_takes_over_from_the_next_epoch() {
    let (coordinator, issuer) = start(settings());
    let (relay, device) = (relay_of(&coordinator, &issuer), issuer.invite(Role::RelayedDevice));
    let before = status(&relay, &device).status;
    coordinator.admin().update(settings_of(24)).unwrap();
    assert_eq!(relay.sync().unwrap(), before);
    (0..5).for_each(|_| accept(&relay, &relayed(&relay, &issuer, &[3])));
    let snapshot = publish(&coordinator, &relay);
    assert_eq!((snapshot.layout.items.len(), arrivals(&snapshot)), (24, vec![3]));

    let last = status(&relay, &device).status.terms.cells - 1;
    assert!(last > before.terms.cells);
    accept(&relay, &upload(&relay, &device, &[last]));
    collect(&coordinator, &relay);
    assert_eq!(counts(&coordinator), [(last, 1.0)]);
    assert!(matches!(coordinator.admin().update(settings_of(0)), Err(Error::TooFewItems)));
}

#[test]
fn devices_follow_a_rotation_and_then_refuse_the_stolen_keys() {
    let (stolen, mut issuer) = SecretKeys::generate();
    let coordinator = Arc::new(Coordinator::in_memory(settings(), stolen.clone()).unwrap());
    let (relay, device) = (relay_of(&coordinator, &issuer), issuer.invite(Role::RelayedDevice));
    accept(&relay, &relayed(&relay, &issuer, &[1]));
    let (old, under_old_keys) = (status(&relay, &device), upload(&relay, &device, &[2]));
    let far = Status { open: Epoch { number: u32::MAX, ..old.status.open }, ..old.status };
    let forged = device.verify(&stolen.sign(&far)).unwrap();

    for _ in 0..2 {
        coordinator.admin().rotate(&mut issuer).unwrap();
    }
    refuse(&relay, &under_old_keys, Refusal::Invalid);
    relay.sync().unwrap();
    let new = status(&relay, &device);
    assert_eq!([old, forged].map(|held| new.check_follows(&held)), [Ok(()); 2]);
    assert_eq!([old, forged].map(|shown| shown.check_follows(&new)), [Err(Conflict::Stale); 2]);
    assert_eq!(issuer.invite(Role::RelayedDevice).verify(&stolen.sign(&far)), None);

    let upload = shares(new.upload(&device, &[Entry::one(3)]).unwrap());
    assert_eq!(stolen.open(&upload.helper_share, &upload.binding()), None);
    accept(&relay, &WireRequest::Upload(upload));
    collect(&coordinator, &relay);
    assert_eq!(counts(&coordinator), [(1, 1.0), (3, 1.0)]);
    let mut stranger = SecretKeys::generate().1;
    assert!(matches!(coordinator.admin().rotate(&mut stranger), Err(Error::WrongIssuer)));
}

#[test]
fn a_new_enrolment_key_ends_every_invitation_and_keeps_what_was_published() {
    let ((coordinator, stolen), folder) = (start(settings()), tempfile::tempdir().unwrap());
    let open = |issuer: &Issuer| {
        let relay = Relay::open(folder.path(), issuer.invite(Role::Relay), link(&coordinator));
        relay.and_then(|relay| relay.sync().map(|_| relay)).unwrap()
    };
    let relay = open(&stolen);
    (0..5).for_each(|_| accept(&relay, &relayed(&relay, &stolen, &[3])));
    let snapshot = publish(&coordinator, &relay);
    accept(&relay, &relayed(&relay, &stolen, &[7]));
    let dropped = relay.sync().unwrap().open;
    let forged = direct(&*coordinator, &stolen, &[7]);

    let (keys, issuer) = SecretKeys::generate();
    coordinator.admin().replace_keys(&keys).unwrap();
    refuse(&*coordinator, &forged, Refusal::NotEnrolled);
    assert!(matches!(relay.sync(), Err(Error::Upstream(_))));
    drop(relay);
    let relay = open(&issuer);
    assert!(standing(&relay).2.contains(snapshot.epoch) && !standing(&relay).2.contains(dropped));
    accept(&relay, &relayed(&relay, &issuer, &[4]));
    collect(&coordinator, &relay);
    assert_eq!((counts(&coordinator), coordinator.snapshot()), (vec![(4, 1.0)], snapshot));
}

#[test]
fn a_restored_coordinator_publishes_no_epoch_twice() {
    // A backup as the manual makes it; a whole copy and `restore`; a whole copy and nothing else.
    for (with_sums, is_told) in [(false, false), (true, true), (true, false)] {
        let [folder, of_relay] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let (coordinator, issuer) = Coordinator::create(folder.path(), settings()).unwrap();
        let (invitation, device) = (issuer.invite(Role::Relay), issuer.invite(Role::RelayedDevice));
        let join = |coordinator: Coordinator| {
            let coordinator = Arc::new(coordinator);
            let relay =
                Relay::open(of_relay.path(), invitation.clone(), link(&coordinator)).unwrap();
            relay.sync().map(|_| (coordinator, relay)).unwrap()
        };
        let (coordinator, relay) = join(coordinator);
        (0..9).for_each(|_| accept(&relay, &relayed(&relay, &issuer, &[3])));
        let kept = publish(&coordinator, &relay);
        let copy = backup(folder.path(), with_sums);
        let forgotten = [(); 3].map(|()| publish(&coordinator, &relay).epoch);
        accept(&relay, &upload(&relay, &device, &[5]));
        let held = status(&relay, &device);
        drop((coordinator, relay));

        if is_told {
            Admin::open(copy.path()).unwrap().restore().unwrap();
        }
        let coordinator = Coordinator::open(copy.path()).unwrap();
        let needs_relay = status(&coordinator, &device).check_follows(&held).is_err();
        assert_eq!(needs_relay, with_sums && !is_told);
        let (coordinator, relay) = join(coordinator);
        let new = status(&relay, &device);
        assert!(
            new.check_follows(&held).is_ok() && new.status.open.number > held.status.open.number
        );
        let was_counted = |epoch| standing(&relay).2.contains(epoch);
        assert!(was_counted(kept.epoch) && !was_counted(held.status.open));
        assert!(!forgotten.into_iter().any(was_counted) && coordinator.snapshot() == kept);

        accept(&relay, &upload(&relay, &device, &[5]));
        (0..4).for_each(|_| accept(&relay, &relayed(&relay, &issuer, &[5])));
        let next = publish(&coordinator, &relay);
        assert_eq!((next.epoch, arrivals(&next)), (new.status.open, vec![3, 5]));
    }
}

#[test]
fn a_restored_relay_gives_up_no_second_sum_and_says_what_was_lost() {
    for with_sums in [false, true] {
        let ((coordinator, issuer), folder) = (start(settings()), tempfile::tempdir().unwrap());
        let invitation = issuer.invite(Role::Relay);
        let open = |folder| Relay::open(folder, invitation.clone(), link(&coordinator)).unwrap();
        let relay = open(folder.path());
        let lost = relay.sync().unwrap().open;
        let (copy, late) = (backup(folder.path(), with_sums), relayed(&relay, &issuer, &[2]));
        accept(&relay, &relayed(&relay, &issuer, &[1]));
        drop(relay);

        if with_sums {
            RelayAdmin::open(copy.path()).unwrap().restore().unwrap();
        }
        let relay = open(copy.path());
        assert!(matches!(relay.sync(), Err(Error::SumLost)) && standing(&relay).1);
        refuse(&relay, &late, Refusal::EpochClosed);
        coordinator.begin_close().unwrap();
        assert!(relay.sync().is_err() && coordinator.sums().unwrap().is_empty());
        let published = coordinator.advance(Duration::MAX, Duration::MAX).unwrap();
        assert_eq!(published.expect("it waits for a sum that is lost").awaited_relays, 1);
        relay.sync().unwrap();
        assert!(!standing(&relay).2.contains(lost));
        accept(&relay, &relayed(&relay, &issuer, &[3]));
        assert!(relay.metrics().contains("nearlore_epoch_uploads 1\n"));
    }
}

#[test]
fn a_second_relay_with_the_same_invitation_does_not_cost_the_first_its_sum() {
    let (coordinator, issuer) = start(settings());
    let invitation = issuer.invite(Role::Relay);
    let [first, second] =
        [(); 2].map(|()| Relay::in_memory(invitation.clone(), link(&coordinator)).unwrap());
    for _ in 0..2 {
        first.sync().unwrap();
        assert!(matches!(second.sync(), Err(Error::SumLost)));
        accept(&first, &relayed(&first, &issuer, &[1]));
    }
    coordinator.begin_close().unwrap();
    assert_eq!(coordinator.advance(Duration::MAX, Duration::MAX).unwrap(), None);
    first.sync().unwrap();
    assert_eq!(counts(&coordinator), [(1, 2.0)]);
}

#[test]
fn a_relay_goes_on_with_its_sum_under_each_new_invitation() {
    let ((coordinator, issuer), folder) = (start(settings()), tempfile::tempdir().unwrap());
    let (mut last, device) = (None, issuer.invite(Role::RelayedDevice));
    let mut reinvite = || {
        let invitation = issuer.invite(Role::Relay);
        if let Some(old) = last.replace(invitation.token.id) {
            coordinator.admin().revoke(old).and_then(|()| coordinator.reload()).unwrap();
        }
        let relay = Relay::open(folder.path(), invitation, link(&coordinator)).unwrap();
        relay.sync().map(|_| relay).unwrap()
    };
    let earlier = publish(&coordinator, &reinvite()).epoch;
    // Each time, the last upload has not been confirmed.
    let relay = reinvite();
    accept(&relay, &upload(&relay, &device, &[1]));
    drop(relay);
    let relay = reinvite();
    refuse(&relay, &upload(&relay, &device, &[1]), Refusal::AlreadyCounted);
    accept(&relay, &relayed(&relay, &issuer, &[2]));
    coordinator.begin_close().unwrap();
    assert_eq!(coordinator.advance(Duration::MAX, Duration::MAX).unwrap(), None);
    drop(relay);
    let relay = reinvite();
    assert_eq!(counts(&coordinator), [(1, 1.0), (2, 1.0)]);
    let published = coordinator.advance(Duration::MAX, Duration::MAX).unwrap().unwrap();
    assert_eq!((published.relayed_uploads, published.awaited_relays), (2, 0));

    // A sum that is left out is not reported as published, then or under a later invitation.
    let left_out = relay.sync().unwrap().open;
    accept(&relay, &relayed(&relay, &issuer, &[3]));
    relay.sync().unwrap();
    coordinator.begin_close().unwrap();
    let forced = coordinator.advance(Duration::MAX, Duration::ZERO).unwrap().unwrap();
    assert_eq!((forced.relayed_uploads, forced.awaited_relays), (0, 1));
    drop(relay);
    let (counted, epochs) = (standing(&reinvite()).2, [earlier, published.status.open, left_out]);
    assert_eq!(epochs.map(|epoch| counted.contains(epoch)), [true, true, false]);
}

#[test]
fn a_running_server_is_not_restored() {
    let [folder, of_relay] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (coordinator, issuer) = Coordinator::create(folder.path(), settings()).unwrap();
    let (coordinator, invitation) = (Arc::new(coordinator), issuer.invite(Role::Relay));
    let relay = Relay::open(of_relay.path(), invitation, link(&coordinator)).unwrap();
    relay.sync().unwrap();
    accept(&relay, &relayed(&relay, &issuer, &[1]));
    let restore = || {
        let relay = RelayAdmin::open(of_relay.path()).unwrap().restore();
        [relay, Admin::open(folder.path()).unwrap().restore()]
    };
    assert!(matches!(restore(), [Err(Error::Running), Err(Error::Running)]));
    accept(&relay, &relayed(&relay, &issuer, &[1]));
    collect(&coordinator, &relay);
    assert_eq!(counts(&coordinator), [(1, 2.0)]);
    drop((relay, coordinator));
    assert!(matches!(restore(), [Ok(()), Ok(())]));
}
