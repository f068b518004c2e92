//! When a device uploads, what that costs, and what it knows of the outcome.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use nearlore_coordinator::{Relay, Role, SecretKeys, Service};
use nearlore_device::*;

use crate::sharing::*;
use crate::support::*;

const WEEK: i64 = 7 * 86_400_000;

fn by_default(sharing: Sharing) -> Consent {
    Consent::new(sharing).invitation(keys().1.invite(Role::RelayedDevice)).independent_relay()
}

/// Syncs in each week of `span`, after `live`. Gives the weeks with an upload.
fn weeks(
    device: &Device,
    servers: &Servers,
    span: std::ops::Range<i64>,
    mut live: impl FnMut(i64),
) -> Vec<i64> {
    let start = now().0 / WEEK * WEEK + WEEK;
    let uploads = span.filter(|&week| {
        device.set_clock(Timestamp(start + week * WEEK)).unwrap();
        live(week);
        let synced = servers.sync(device);
        assert_eq!(synced.sent.is_empty(), synced.withheld.is_some());
        servers.close_epoch();
        !synced.sent.is_empty()
    });
    uploads.collect()
}

fn outcomes(device: &Device) -> Vec<UploadOutcome> {
    device.ledger().unwrap().iter().map(|entry| entry.outcome).collect()
}

/// Finishes another film each week.
fn keen(device: &Device) -> impl FnMut(i64) {
    |week| {
        let items = device.catalog().unwrap();
        act(device, Action::Finish, items.items()[week as usize % items.items().len()].id.as_str());
    }
}

#[test]
fn a_device_with_nothing_new_spends_nothing_and_still_contributes_in_its_second_year() {
    let (device, servers) = (watcher(by_default(Sharing::Concepts), &["horror-0"]), servers());
    let live = |week| match week {
        5 => drop(device.tell("I love jazz").unwrap()),
        6 => drop(act(&device, Action::Impression, "comedy-1")),
        7 => drop(act(&device, Action::Dislike, "comedy-2")),
        8 => drop(device.forget(&Erasure::Matching("jazz".into())).unwrap()),
        54 => drop(act(&device, Action::Finish, "comedy-0")),
        _ => {}
    };
    assert_eq!(weeks(&device, &servers, 0..56, live), [0, 54]);
    let outlook = device.outlook().unwrap();
    assert_eq!((outlook.shares, outlook.withheld), (vec![], Some(SkipReason::NothingNew)));
}

#[test]
fn an_active_device_spreads_its_allowance_over_every_year() {
    let (device, servers) = (watcher(by_default(Sharing::Concepts), &[]), servers());
    let uploads = weeks(&device, &servers, 0..110, keen(&device));
    assert_eq!(uploads[..4], [0, 1, 2, 3]);
    assert!(uploads.windows(2).all(|pair| pair[1] - pair[0] <= 13), "{uploads:?}");
    assert!(uploads.windows(11).all(|run| run[10] - run[0] >= 52), "{uploads:?}");
    assert!(uploads.len() >= 17 && uploads[uploads.len() - 1] > 100, "{uploads:?}");
}

#[test]
fn epochs_that_pass_quickly_do_not_renew_the_allowance() {
    let (device, servers) = (watcher(by_default(Sharing::Concepts), &[]), servers());
    for film in genre("horror", 0..8) {
        act(&device, Action::Finish, &film);
        servers.sync(&device);
        servers.close_epoch();
    }
    let outlook = device.outlook().unwrap();
    assert_eq!((outlook.withheld, outlook.uploads_left), (Some(SkipReason::Allowance), Some(6)));
    device.set_clock(outlook.next_upload.unwrap()).unwrap();
    assert_eq!(servers.sync(&device).sent, outlook.shares);
}

#[test]
fn uploads_under_a_clock_that_was_years_ahead_do_not_silence_a_device() {
    let (device, servers) = (watcher(by_default(Sharing::Concepts), &[]), servers());
    assert_eq!(weeks(&device, &servers, 5000..5004, keen(&device)).len(), 4);
    assert_eq!(weeks(&device, &servers, 0..8, keen(&device)), [2]);
}

#[test]
fn an_explicit_limit_is_for_life_and_survives_erasure() {
    let consent = by_default(Sharing::Concepts).limit(Some(16.0));
    let (device, servers) = (watcher(consent, &[]), servers());
    let mut live = keen(&device);
    let forgetful = |week| {
        device.forget(&Erasure::Everything).unwrap();
        live(week);
    };
    assert_eq!(weeks(&device, &servers, 0..12, forgetful), Vec::from_iter(0..10));
    assert_eq!(weeks(&device, &servers, 500..501, keen(&device)), [0; 0]);
    let synced = servers.sync(&device);
    assert_eq!((synced.withheld, synced.received.is_some()), (Some(SkipReason::Limit), true));
}

#[test]
fn a_randomised_upload_costs_its_whole_epsilon() {
    let consent = concepts().limit(Some(16.0));
    let (device, coordinator) = (watcher(consent, &[]), coordinator(Some(Epsilon::DEFAULT)));
    for film in genre("horror", 0..6) {
        act(&device, Action::Finish, &film);
        device.sync(&mut &coordinator).unwrap();
        coordinator.close_epoch().unwrap();
    }
    let losses = Vec::from_iter(device.ledger().unwrap().iter().map(|entry| entry.loss));
    assert_eq!(losses, [Loss::Pure(Epsilon::DEFAULT); 4]);
    let status = Session::new(device, "ann").sharing(api::ReadSharing {}).unwrap();
    assert_eq!((status.total_epsilon, status.budget.uploads_left), (Some(16.0), Some(0)));
}

#[test]
fn a_relay_that_says_that_nothing_counted_gets_three_repeats() {
    let consent = by_default(Sharing::Concepts).limit(None);
    let (device, servers) = (watcher(consent, &["horror-0"]), servers());
    let mut reports = Vec::new();
    for _ in 0..7 {
        let synced = servers.sync(&device);
        reports.push((!synced.sent.is_empty(), synced.not_counted.len()));
        // What became of an upload is learned under a new invitation too.
        device.set_sharing(by_default(Sharing::Concepts).limit(None));
        // The coordinator publishes without the relay's sum.
        servers.coordinator.close_epoch().unwrap();
        servers.relay.sync().unwrap();
    }
    let expected = [(true, 0), (true, 1), (true, 1), (true, 1), (false, 1), (false, 0), (false, 0)];
    assert_eq!(reports, expected);
}

#[test]
fn an_upload_that_the_relay_lost_is_reported_as_not_counted_and_goes_again() {
    let (device, mut servers) = (watcher(by_default(Sharing::Concepts), &["horror-0"]), servers());
    let invitation = keys().1.invite(Role::Relay);
    let coordinator = servers.coordinator.clone();
    let start = || Relay::in_memory(invitation.clone(), upstream(&coordinator)).unwrap();
    servers.relay = start();
    servers.relay.sync().unwrap();
    let first = servers.sync(&device);
    assert_eq!(outcomes(&device), [UploadOutcome::Received]);
    // The relay starts again with an empty disk.
    servers.relay = start();
    assert!(matches!(servers.relay.sync(), Err(nearlore_coordinator::Error::SumLost)));
    coordinator.close_epoch().unwrap();
    servers.relay.sync().unwrap();

    let second = servers.sync(&device);
    assert_eq!((second.not_counted, second.sent), (vec![first.epoch], first.sent));
    servers.close_epoch();
    assert_eq!(servers.sync(&device).withheld, Some(SkipReason::NothingNew));
    assert_eq!(outcomes(&device), [UploadOutcome::NotCounted, UploadOutcome::Counted]);
}

#[test]
fn an_upload_that_counted_does_not_go_again_when_its_relay_is_invited_anew() {
    let consent = |issuer: &nearlore_coordinator::Issuer| {
        concepts().invitation(issuer.invite(Role::RelayedDevice))
    };
    // The device may or may not have heard, before, that its upload counted.
    for (has_heard, is_rotated) in [(true, true), (true, false), (false, true), (false, false)] {
        let (device, mut servers) = (watcher(consent(&keys().1), &["horror-0"]), servers());
        servers.sync(&device);
        servers.close_epoch();
        if has_heard {
            servers.sync(&device);
        }
        let (keys, issuer) = if is_rotated { SecretKeys::generate() } else { keys() };
        servers.coordinator.admin().replace_keys(&keys).unwrap();
        let upstream = upstream(&servers.coordinator);
        servers.relay = Relay::in_memory(issuer.invite(Role::Relay), upstream).unwrap();
        servers.relay.sync().unwrap();
        device.set_sharing(consent(&issuer));
        let synced = servers.sync(&device);
        assert_eq!((synced.not_counted, synced.withheld), (vec![], Some(SkipReason::NothingNew)));
        assert_eq!(outcomes(&device), [UploadOutcome::Counted]);
    }
}

#[test]
fn a_relay_that_cannot_reach_its_coordinator_serves_downloads_and_costs_nothing() {
    let (device, mut servers) = (watcher(items(), &["horror-0"]), servers());
    servers.close_epoch();
    let (is_down, coordinator) = (Arc::new(AtomicBool::new(false)), servers.coordinator.clone());
    let outage = is_down.clone();
    let upstream = move |request: &[u8]| match outage.load(Relaxed) {
        true => Err(TransportError::Unreachable("it is down".to_owned())),
        false => Ok(coordinator.handle(request)),
    };
    servers.relay = Relay::in_memory(keys().1.invite(Role::Relay), upstream).unwrap();
    servers.relay.sync().unwrap();
    is_down.store(true, Relaxed);
    servers.relay.sync().unwrap_err();
    let synced = servers.sync(&device);
    assert!(synced.received.is_some() && synced.withheld.is_some() && outcomes(&device).is_empty());
    is_down.store(false, Relaxed);
    servers.relay.sync().unwrap();
    assert_ne!(servers.sync(&device).sent, []);
}

#[test]
fn a_refused_upload_is_not_counted_and_a_closing_epoch_costs_nothing() {
    let (invitation, servers) = (keys().1.invite(Role::RelayedDevice), servers());
    servers.relay.admin().revoke(invitation.token.id).unwrap();
    servers.relay.reload().unwrap();
    let revoked = watcher(concepts().invitation(invitation), &["horror-0"]);
    for _ in 0..2 {
        let refused = revoked.sync(&mut &servers.relay);
        assert!(matches!(refused, Err(Error::Refused(Refusal::NotEnrolled))));
        let ledger = revoked.ledger().unwrap();
        assert!(matches!(ledger[..], [LedgerEntry { outcome: UploadOutcome::NotCounted, .. }]));
    }
    revoked.set_sharing(by_default(Sharing::Concepts));
    assert_ne!(servers.sync(&revoked).sent, [], "a new invitation works in the same epoch");

    servers.coordinator.begin_close().unwrap();
    servers.relay.sync().unwrap();
    let late = watcher(items(), &["horror-0"]);
    assert_eq!(servers.sync(&late).withheld, Some(SkipReason::Closing));
    assert_eq!(late.ledger().unwrap(), []);
}

#[test]
fn the_ledger_moves_with_the_memory() {
    let consent = by_default(Sharing::Concepts).limit(Some(8.0));
    let (old, servers) = (watcher(consent.clone(), &[]), servers());
    assert_eq!(weeks(&old, &servers, 0..2, keen(&old)).len(), 2);
    let (export, new) = (old.export().unwrap(), watcher(consent, &[]));
    let archive = || Archive::from_export(&export).unwrap();
    new.preview_merge(archive()).unwrap();
    assert_eq!(new.ledger().unwrap(), []);
    for device in [&new, &new, &old] {
        device.merge(archive()).unwrap();
        assert_eq!(device.export().unwrap(), export);
    }
    assert_eq!(servers.sync(&new).withheld, Some(SkipReason::NothingNew));
    assert_eq!(weeks(&new, &servers, 2..5, keen(&new)), [2], "a fourth would pass the limit");

    // Each store spent on its own, so together they hold both.
    assert_eq!(weeks(&old, &servers, 6..7, keen(&old)), [6]);
    old.merge(Archive::from_export(&new.export().unwrap()).unwrap()).unwrap();
    assert_eq!(old.ledger().unwrap().len(), 4);
}

#[test]
fn no_mark_of_a_reported_item_outlasts_its_erasure() {
    let (device, servers) = (watcher(items(), &["horror-0", "comedy-0"]), servers());
    servers.sync(&device);
    let (before, mark) = (device.export().unwrap(), nearlore_protocol::ItemKey::of("comedy-0").0);
    assert!(before.contains(&hex::encode(mark)));
    device.forget(&Erasure::Item(id("comedy-0"))).unwrap();
    device.merge(Archive::from_export(&before).unwrap()).unwrap();
    let after = device.export().unwrap();
    assert!(!after.contains(&hex::encode(mark)) && after.contains(r#""type":"reported""#));
}

#[test]
fn an_item_that_the_federation_lacks_is_news_once_it_has_it() {
    let newer = Arc::new(Catalog::build(films(48), None).unwrap());
    let (device, servers) = (watcher_of(&newer, items(), &["horror-40"]), servers());
    assert_eq!(servers.sync(&device).withheld, Some(SkipReason::NothingNew));
    let admin = servers.coordinator.admin();
    let settings = admin.settings().unwrap();
    admin.update(settings.with_catalogue(newer.vocabulary().clone(), newer.layout())).unwrap();
    servers.close_epoch();
    assert_ne!(servers.sync(&device).sent, []);

    let behind = watcher(items(), &["horror-0"]);
    assert_ne!(servers.sync(&behind).sent, [], "a device with the older pack goes on too");
}

#[test]
fn a_store_from_an_earlier_release_keeps_its_lifetime_limit_until_its_user_is_asked() {
    let stores: [(&[u8], i64); 2] = [
        (include_bytes!("golden/store-5-sharing.redb"), 8),
        (include_bytes!("golden/store-4.redb"), 10),
    ];
    for (store, left) in stores {
        let (folder, servers, consent) =
            (folder_with(store), servers(), by_default(Sharing::Concepts));
        let device = open_with(builder().sharing(consent.clone()), &folder, None).unwrap();
        assert!(device.outlook().unwrap().is_earlier_default);
        device.forget(&Erasure::Everything).unwrap();
        assert_eq!(weeks(&device, &servers, 0..12, keen(&device)), Vec::from_iter(0..left));

        let moved = watcher(consent.clone(), &[]);
        moved.merge(Archive::from_export(&device.export().unwrap()).unwrap()).unwrap();
        for device in [device, moved] {
            assert_eq!(weeks(&device, &servers, 100..101, keen(&device)), [0; 0]);
            device.set_sharing(consent.clone().allowance(16.0));
            assert_eq!(weeks(&device, &servers, 101..102, keen(&device)), [101]);
        }
    }
}
