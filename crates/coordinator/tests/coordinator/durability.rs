//! Faults during an upload and an epoch's close, and older files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use nearlore_coordinator::{Coordinator, Location, Relay, Service, load_issuer};
use nearlore_faults::{Faults, sweep};
use nearlore_protocol::*;

use crate::support::*;

fn faulty(folder: &Path, faults: &Faults) -> Location {
    let faults = faults.clone();
    Location::from(folder).disk(Arc::new(move |it, file| it.create_with_backend(faults.file(file))))
}

#[test]
fn no_fault_of_a_coordinator_loses_an_upload_or_releases_an_epoch_twice() {
    let template = tempfile::tempdir().unwrap();
    let (coordinator, issuer) = Coordinator::create(template.path(), settings()).unwrap();
    (0..5).for_each(|_| accept(&coordinator, &direct(&coordinator, &issuer, &[0])));
    drop(coordinator);
    let points = sweep(2, |fault, at| {
        let (folder, faults) = (backup(template.path(), true), Faults::default());
        faults.arm(fault, at);
        let opened = Coordinator::open(faulty(folder.path(), &faults));
        // The uploads that were acknowledged in each epoch, and the snapshot that was served.
        let (mut uploads, mut served) = ([5, 0], None);
        if let Ok(coordinator) = &opened {
            let mut send = || {
                let device = issuer.invite(Role::Device);
                let status = status(coordinator, &device);
                let answer =
                    answer(coordinator, &status.upload(&device, &[Entry::one(0)]).unwrap());
                let epoch = status.status.open.number as usize;
                uploads[epoch - 1] += u64::from(answer == WireResponse::Accepted);
            };
            send();
            _ = coordinator.close_epoch();
            send();
            served = Some(coordinator.snapshot()).filter(|snapshot| snapshot.epoch.number > 0);
        }
        drop(opened);
        let (struck, about) = (faults.heal(), format!("{fault:?} at {at}"));
        let coordinator =
            Coordinator::open(folder.path()).unwrap_or_else(|error| panic!("{about}: {error}"));
        let overview = coordinator.overview().unwrap();
        let open = overview.status.open.number as usize;
        assert!(overview.uploads >= uploads[open - 1], "{about}");
        let total: f32 = counts(&coordinator).iter().map(|&(_, count)| count).sum();
        assert_eq!(total, overview.uploads as f32, "{about}");
        assert!(served.is_none_or(|served| served == coordinator.snapshot()), "{about}");
        assert_eq!(open == 1, folder.path().join("epoch-1.redb").exists(), "{about}");
        let first =
            if open == 1 { coordinator.close_epoch().unwrap() } else { coordinator.snapshot() };
        assert!(u64::from(first.destinations.iter().next().unwrap().1) >= uploads[0], "{about}");
        struck
    });
    println!("{points} fault points");
    assert!(points > 100);
}

#[test]
fn no_fault_of_a_relay_makes_the_two_sums_differ() {
    let points = sweep(3, |fault, at| {
        let (folder, faults) = (tempfile::tempdir().unwrap(), Faults::default());
        let (coordinator, issuer) = start(settings());
        let (invitation, device) = (issuer.invite(Role::Relay), issuer.invite(Role::RelayedDevice));
        let open = |location| Relay::open(location, invitation.clone(), link(&coordinator));
        let relay = open(faulty(folder.path(), &faults)).unwrap();
        relay.sync().unwrap();
        accept(&relay, &relayed(&relay, &issuer, &[1]));
        faults.arm(fault, at);
        // A device that gets no acknowledgement tries once more.
        let acknowledged = [WireResponse::Accepted, WireResponse::Refused(Refusal::AlreadyCounted)];
        let is_counted =
            (0..2).any(|_| acknowledged.contains(&answer(&relay, &upload(&relay, &device, &[2]))));
        coordinator.begin_close().unwrap();
        _ = relay.sync();
        drop(relay);
        let (struck, about) = (faults.heal(), format!("{fault:?} at {at}"));
        let synced = open(folder.path().into()).and_then(|relay| relay.sync());
        synced.unwrap_or_else(|error| panic!("{about}: {error}"));
        let counts = counts(&coordinator);
        assert!(counts == [(1, 1.0), (2, 1.0)] || (!is_counted && counts == [(1, 1.0)]), "{about}");
        struck
    });
    println!("{points} fault points");
    assert!(points > 50);
}

fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/coordinator").join(name)
}

/// The folder has one closed epoch, two uploads to the next, and a relay with one upload waiting.
/// Its keys were made for this test.
#[test]
fn the_folders_of_wire_2_migrate_with_their_keys_invitations_and_evidence() {
    let [folder, of_relay] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    nearlore_faults::copy_files(&golden("golden"), folder.path());
    std::fs::rename(folder.path().join("relay.redb"), of_relay.path().join("relay.redb")).unwrap();
    let (issuer, banned) = (load_issuer(folder.path()).unwrap(), "09".repeat(16));
    for folder in [&folder, &of_relay] {
        std::fs::write(folder.path().join("revoked.txt"), format!("\n{banned}\n")).unwrap();
    }
    let snapshot = Coordinator::open(folder.path()).unwrap().snapshot();
    assert_eq!((snapshot.epoch.number, arrivals(&snapshot)), (2, vec![3]));
    let coordinator = Arc::new(Coordinator::open(folder.path()).unwrap());
    assert!(coordinator.snapshot() == snapshot && !folder.path().join("epoch-2.redb").exists());

    // A token of wire 2 has its node where the time is now.
    let old = |id, role| issuer.invite_at(TokenId([id; 16]), role, 0);
    let relay = Relay::open(of_relay.path(), old(1, Role::Relay), link(&coordinator)).unwrap();
    relay.sync().unwrap();
    let was_counted =
        |server, number| standing(server).2.contains(Epoch { number, ..snapshot.epoch });
    assert_eq!([1, 2].map(|number| was_counted(&*coordinator, number)), [true, true]);
    assert_eq!([1, 2].map(|number| was_counted(&relay, number)), [true, false]);
    let ways: [(&dyn Service, _); 2] =
        [(&*coordinator, Role::Device), (&relay, Role::RelayedDevice)];
    for (server, role) in ways {
        accept(server, &upload(server, &old(role as u8 + 2, role), &[0]));
        refuse(server, &upload(server, &old(9, role), &[0]), Refusal::NotEnrolled);
    }
    let id = coordinator.admin().parse_id(&banned).unwrap();
    assert_eq!(relay.admin().parse_id(&banned).unwrap(), id);
    std::thread::sleep(std::time::Duration::from_millis(2));
    accept(&relay, &upload(&relay, &issuer.invite_as(id, Role::RelayedDevice), &[0]));
    collect(&coordinator, &relay);
    assert_eq!(counts(&coordinator), [(0, 1.0), (0, 2.0)]);
}

/// The coordinator has published one epoch and rotated its keys. The open one has a direct upload,
/// a relayed one, and another that the relay has not confirmed. Its keys were made for this test.
#[test]
fn the_folders_of_wire_3_open_and_go_on() {
    let [folder, of_relay] =
        ["coordinator", "relay"].map(|it| backup(&golden("golden-3").join(it), true));
    let coordinator = Arc::new(Coordinator::open(folder.path()).unwrap());
    let issuer = load_issuer(folder.path()).unwrap();
    let invitation = issuer.invite_as(issuer.id_of("relay"), Role::Relay);
    let relay = Relay::open(of_relay.path(), invitation, link(&coordinator)).unwrap();
    assert_eq!(arrivals(&coordinator.snapshot()), [3]);
    accept(&relay, &relayed(&relay, &issuer, &[2]));
    collect(&coordinator, &relay);
    assert_eq!(counts(&coordinator), [(1, 1.0), (2, 3.0)]);
    assert_eq!(arrivals(&coordinator.close_epoch().unwrap()), [3]);
}
