//! A whole federation from one seed: messages are lost, repeated and delayed, everything restarts,
//! clocks are wrong, and some devices have an older edition of the catalogue.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use nearlore_coordinator::{Coordinator, Role, Service, Settings};
use nearlore_device::*;
use nearlore_faults::Seeded;
use nearlore_protocol::{Report, WireRequest};

use crate::sharing::tallies;
use crate::support::*;

const DEVICES: usize = 14;
/// The devices from this one on have an older catalogue.
const OUTDATED: usize = 12;
const YEAR: i64 = 365 * 86_400_000;

struct Network<'a> {
    coordinator: &'a Coordinator,
    random: &'a mut Seeded,
    /// The uploads that are still under way, and every one that has arrived.
    delayed: &'a mut Vec<Vec<u8>>,
    arrived: &'a mut Vec<Report>,
}

impl Network<'_> {
    fn deliver(&mut self, request: &[u8]) -> Vec<u8> {
        if let Ok(WireRequest::Report(upload)) = WireRequest::from_bytes(request) {
            self.arrived.push(upload);
        }
        self.coordinator.handle(request)
    }
}

impl Transport for Network<'_> {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
        if self.random.below(6) == 0 && !self.delayed.is_empty() {
            let late = self.delayed.swap_remove(self.random.below(self.delayed.len()));
            self.deliver(&late);
        }
        match self.random.below(12) {
            0 => {}
            1 => self.delayed.push(request.to_vec()),
            2 => drop(self.deliver(request)),
            3 => return Ok([self.deliver(request), self.deliver(request)][1].clone()),
            _ => return Ok(self.deliver(request)),
        }
        Err(TransportError::Unreachable("lost".to_owned()))
    }
}

/// Each epoch's tallies.
fn simulate(seed: u64) -> Vec<Vec<(u32, f32)>> {
    let (home, mut random) = (tempfile::tempdir().unwrap(), Seeded(seed));
    let settings = Settings::new(catalog().vocabulary().clone(), catalog().layout()).epsilon(None);
    let (mut coordinator, issuer) =
        Coordinator::create(&home.path().join("coordinator"), settings).unwrap();
    let invitations: Vec<Invitation> = (0..DEVICES).map(|_| issuer.invite(Role::Device)).collect();
    let older = Arc::new(Catalog::build(films(12), None).unwrap());
    let start = |at: usize| {
        let catalog = if at < OUTDATED { catalog() } else { older.clone() };
        let consent =
            Consent::new(Sharing::Concepts).invitation(invitations[at].clone()).limit(None);
        builder().catalog(catalog).sharing(consent).open(&home, &at.to_string()).unwrap()
    };
    let (mut devices, mut delayed, mut history): (Vec<Device>, _, _) =
        ((0..DEVICES).map(start).collect(), Vec::new(), Vec::new());
    for _ in 0..4 {
        let status = coordinator.overview().unwrap().status;
        let (mut arrived, open) = (Vec::new(), status.open);
        for tick in 0..150 {
            let at = random.below(DEVICES);
            match random.below(10) {
                0..4 => {
                    // Each clock is years out, and now and then jumps back.
                    let clock = (at as i64 * 7 - 20) * YEAR + i64::from(open.number) * 1000 + tick
                        - 5000 * i64::from(random.below(9) == 0);
                    let item = id(&format!("{}-{}", GENRES[random.below(3)], random.below(12)));
                    let draft = Draft::action(item, Action::Finish).at(Timestamp(clock));
                    devices[at].record(draft).unwrap();
                }
                4 => {
                    devices[at].close();
                    devices[at] = start(at);
                }
                5 if at < 3 => {
                    drop(coordinator);
                    coordinator = Coordinator::open(&home.path().join("coordinator")).unwrap();
                }
                _ => match devices[at].sync(&mut Network {
                    coordinator: &coordinator,
                    random: &mut random,
                    delayed: &mut delayed,
                    arrived: &mut arrived,
                }) {
                    Ok(_) | Err(Error::Transport(_)) => {}
                    Err(error) => panic!("seed {seed}: {error}"),
                },
            }
        }

        // Each device whose upload arrived in its own epoch counts once, with what it sent first.
        let mut counted: BTreeMap<usize, &Report> = BTreeMap::new();
        for upload in arrived.iter().filter(|upload| upload.status == status.digest()) {
            let at = invitations.iter().position(|it| it.token == upload.token).unwrap();
            let first = counted.entry(at).or_insert(upload);
            assert_eq!(first.entries, upload.entries, "a retry sends the same");
        }
        let mut expected = BTreeMap::new();
        for cell in counted.values().flat_map(|upload| &upload.entries).map(|it| it.cell) {
            *expected.entry(cell).or_default() += 1.0;
        }
        let tallies = tallies(&coordinator);
        assert_eq!(tallies, Vec::from_iter(expected));
        assert_eq!(coordinator.overview().unwrap().uploads, counted.len() as u64);
        for (at, device) in devices.iter().enumerate() {
            let entries = device.ledger().unwrap().into_iter().filter(|entry| entry.epoch == open);
            let entries: Vec<_> = entries.map(|entry| entry.outcome).collect();
            let sound = if counted.contains_key(&at) {
                entries.len() == 1
            } else {
                entries.is_empty() || entries == [UploadOutcome::Unconfirmed]
            };
            assert!(sound, "seed {seed}, device {at}");
        }
        coordinator.close_epoch().unwrap();
        history.push(tallies);
    }
    let fingerprints = devices.iter().map(|device| {
        device.fetch(&mut &coordinator).unwrap();
        assert_ne!(device.ledger().unwrap(), []);
        assert!(device.check().unwrap().faults.is_empty());
        device.knowledge().unwrap().unwrap().fingerprint.to_string()
    });
    assert_eq!(fingerprints.collect::<BTreeSet<_>>().len(), 1);
    history
}

#[test]
fn every_device_counts_once_an_epoch_and_all_end_with_one_snapshot() {
    let runs = [1, 2, 3, 4].map(simulate);
    assert!(runs.iter().flatten().all(|tallies| !tallies.is_empty()));
    assert_ne!(runs[0], runs[1]);
    assert_eq!(runs[0], simulate(1));
}
