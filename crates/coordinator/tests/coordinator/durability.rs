//! Faults during an upload and an epoch's close, any order of uploads, and older files.

use std::path::Path;
use std::sync::Arc;

use nearlore_coordinator::{Coordinator, Relay, Service, load_issuer};
use nearlore_faults::{Faults, Seeded, copy_files, sweep};
use nearlore_protocol::*;

use crate::support::*;

#[test]
fn no_fault_loses_an_upload_or_releases_an_epoch_twice() {
    let template = tempfile::tempdir().unwrap();
    let (coordinator, issuer) =
        Coordinator::create(template.path(), settings().epsilon(Some(Epsilon::DEFAULT))).unwrap();
    (0..5).for_each(|_| accept(&coordinator, &fresh(&coordinator, &issuer, vec![unit(0)])));
    drop(coordinator);
    let points = sweep(1, |fault, at| {
        let (folder, faults) = (tempfile::tempdir().unwrap(), Faults::default());
        copy_files(template.path(), folder.path());
        let disk = faults.clone();
        faults.arm(fault, at);
        let opened = Coordinator::open_on(
            folder.path(),
            0,
            Some(Arc::new(move |builder, file| builder.create_with_backend(disk.file(file)))),
        );
        // The uploads that were acknowledged in each epoch, and the snapshot that was served.
        let (mut uploads, mut served, mut is_still_open) = ([5, 0], None, false);
        if let Ok(coordinator) = &opened {
            let mut upload = || {
                let accepted = answer(coordinator, &fresh(coordinator, &issuer, vec![unit(0)]))
                    == WireResponse::Accepted;
                uploads[coordinator.overview().status.open.number as usize - 1] +=
                    u64::from(accepted);
                accepted
            };
            upload();
            served = coordinator.close_epoch().ok();
            assert_eq!(served, coordinator.snapshot());
            is_still_open = upload() && served.is_none();
        }
        drop(opened);
        let (struck, about) = (faults.heal(), format!("{fault:?} at {at}"));
        let coordinator =
            Coordinator::open(folder.path()).unwrap_or_else(|error| panic!("{about}: {error}"));
        let overview = coordinator.overview();
        assert!(overview.uploads >= uploads[overview.status.open.number as usize - 1], "{about}");
        assert_eq!(u64::from(total(&coordinator)), 3 * overview.uploads, "{about}");
        assert!(
            !is_still_open || overview.status.open.number == 1,
            "{about}: an upload went to a released epoch"
        );
        assert!(served.is_none() || served == coordinator.snapshot(), "{about}");
        assert_eq!(
            coordinator.snapshot().is_some(),
            !folder.path().join("epoch-1.redb").exists(),
            "{about}"
        );
        coordinator.close_epoch().unwrap_or_else(|error| panic!("{about}: {error}"));
        struck
    });
    println!("{points} fault points");
    assert!(points > 100);
}

#[test]
fn neither_the_order_nor_the_repetition_of_uploads_changes_a_tally() {
    for seed in 0..40 {
        let mut random = Seeded(seed);
        let shares = |random: &mut Seeded| {
            (0..1 + random.below(8)).map(|_| random.below(12) as u32).collect::<Vec<_>>()
        };
        let devices: Vec<Vec<u32>> = (0..20).map(|_| shares(&mut random)).collect();
        let [tidy, jumbled] = [false, true].map(|jumble| {
            let (coordinator, issuer) = start(settings());
            let mut requests: Vec<Vec<u8>> = devices
                .iter()
                .map(|own| fresh(&coordinator, &issuer, own.iter().copied().map(unit).collect()))
                .collect();
            let sealed = devices
                .iter()
                .take(3)
                .map(|own| WireRequest::Batch(batch(&coordinator, &issuer, &[choice(1, own[0])])));
            requests.extend(sealed.map(|request| request.to_bytes()));
            for _ in (0..60).filter(|_| jumble) {
                let (from, to) = (random.below(requests.len()), random.below(requests.len()));
                requests.insert(to, requests[from].clone());
            }
            requests.iter().for_each(|request| drop(coordinator.handle(request)));
            coordinator.tallies()
        });
        assert_eq!(tidy, jumbled);
        for destination in 0..12 {
            let cell = nearlore_coordinator::Cell::Concept(Table::Destinations, destination);
            assert_eq!(
                tidy.get(&cell).copied().unwrap_or(0) as usize,
                devices.iter().filter(|own| own.contains(&destination)).count()
            );
        }
    }
}

/// The folder has one closed epoch, two uploads to the next, and a relay with one upload waiting.
/// Its keys were made for this test.
#[test]
fn the_golden_folder_opens_and_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    copy_files(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/coordinator/golden"),
        folder.path(),
    );
    let (coordinator, issuer) =
        (Coordinator::open(folder.path()).unwrap(), load_issuer(folder.path()).unwrap());
    assert_eq!(coordinator.snapshot().unwrap().destinations.iter().collect::<Vec<_>>(), [(3, 6)]);
    accept(&coordinator, &fresh(&coordinator, &issuer, vec![unit(0)]));
    assert_eq!((coordinator.overview().uploads, total(&coordinator)), (3, 9));
    assert_eq!(
        Relay::open(Some(folder.path()), issuer.invite(Role::Relay), 10)
            .unwrap()
            .waiting()
            .unwrap(),
        1
    );
}
