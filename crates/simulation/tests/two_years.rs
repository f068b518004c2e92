//! Two years of one federation, whose devices last and keep the default consent.

use std::sync::Arc;

use nearlore_coordinator::{ClearRelay, Coordinator, Issuer, Role, Settings};
use nearlore_device::*;
use rayon::prelude::*;

const DEVICES: usize = 400;
/// So few devices need longer epochs than a week to stand out from the noise.
const EPOCH: i64 = 28 * 86_400_000;
const EPOCHS_A_YEAR: usize = 13;
/// How many items each edition of the catalogue has.
const EDITIONS: [usize; 3] = [48, 64, 128];

/// Even items sell in one town and odd ones in the other, which no word reveals.
fn item(number: usize) -> Item {
    Item::new(id(number), format!("Title{number}")).with_tags([format!("aisle{}", number / 2 % 4)])
}

fn id(number: usize) -> ItemId {
    format!("i{number}").parse().unwrap()
}

fn purchase(device: &Device, number: usize, at: Timestamp) {
    device.record(Draft::action(id(number), Action::Purchase).at(at)).unwrap();
}

struct World {
    coordinator: Arc<Coordinator>,
    relay: ClearRelay,
    issuer: Issuer,
    catalog: Arc<Catalog>,
}

impl World {
    fn device(&self) -> Device {
        let invitation = self.issuer.invite(Role::RelayedDevice).transparent();
        let consent = Consent::new(Sharing::Items).invitation(invitation).independent_relay();
        Device::builder().catalog(self.catalog.clone()).sharing(consent).open_in_memory().unwrap()
    }

    fn publish(&mut self, catalog: Catalog) {
        let (admin, layout) = (self.coordinator.admin(), catalog.layout());
        let settings = admin.settings().unwrap();
        admin.update(settings.with_catalogue(catalog.vocabulary().clone(), layout)).unwrap();
        self.catalog = catalog.into();
    }

    /// Of the pairs of `items` from the two towns, the share in which a newcomer who has bought a
    /// few of the first edition ranks their own town's higher. Alone, that is a half.
    fn quality(&self, items: std::ops::Range<usize>) -> f64 {
        let for_town = |town: usize| {
            let device = self.device();
            (0..8).for_each(|at| purchase(&device, 2 * at + town, now()));
            device.fetch(&mut &self.relay).unwrap();
            let request = Request::top(items.len()).among(items.clone().map(id));
            let ranked = device.recommend(&request.popularity(0.0).unwrap()).unwrap();
            let score = |item| ranked.iter().find(|it| it.item == id(item)).unwrap().score;
            let (own, other): (Vec<_>, Vec<_>) = items.clone().partition(|item| item % 2 == town);
            let wins =
                own.iter().flat_map(|&a| other.iter().filter(move |&&b| score(a) > score(b)));
            wins.count() as f64 / (own.len() * other.len()) as f64
        };
        (for_town(0) + for_town(1)) / 2.0
    }
}

#[test]
fn devices_contribute_and_quality_holds_through_new_items_a_vocabulary_a_rotation_and_a_restore() {
    let home = tempfile::tempdir().unwrap();
    let [folder, backup] = ["coordinator", "backup"].map(|name| home.path().join(name));
    let catalog = Arc::new(Catalog::build((0..EDITIONS[0]).map(item).collect(), None).unwrap());
    let first_vocabulary = catalog.vocabulary().id();
    let settings = Settings::new(catalog.vocabulary().clone(), catalog.layout()).items(true);
    let (coordinator, issuer) = Coordinator::create(&folder, settings).unwrap();
    let coordinator = Arc::new(coordinator);
    let mut world =
        World { relay: ClearRelay::new(coordinator.clone()), coordinator, issuer, catalog };
    let devices = Vec::from_iter((0..DEVICES).map(|_| world.device()));

    let (start, mut published, mut uploads, mut lost) = (now().0, Vec::new(), Vec::new(), 0);
    let mut qualities = Vec::new();
    for epoch in 0..2 * EPOCHS_A_YEAR {
        match epoch {
            6 => {
                let new = (EDITIONS[0]..EDITIONS[1]).map(item).collect();
                world.publish(world.catalog.updated(new, &[]).unwrap());
            }
            9 => world.coordinator.admin().rotate(&mut world.issuer).unwrap(),
            // In another order, so that no item keeps its position.
            14 => world
                .publish(Catalog::build((0..EDITIONS[2]).rev().map(item).collect(), None).unwrap()),
            18 => nearlore_faults::back_up(&folder, &backup),
            20 => {
                world.coordinator = Coordinator::open(&backup).unwrap().into();
                world.relay = ClearRelay::new(world.coordinator.clone());
            }
            _ => {}
        }
        let today = Timestamp(start + epoch as i64 * EPOCH);
        let live = |(number, device): (usize, &Device)| {
            device.set_clock(today).unwrap();
            // An app's update takes up to four epochs to reach everyone.
            if (number / 2 + epoch) % 4 == 0
                && !Arc::ptr_eq(&device.catalog().unwrap(), &world.catalog)
            {
                device.set_catalog(world.catalog.clone()).unwrap();
            }
            let pairs = device.catalog().unwrap().items().len() / 2;
            // They join over the first months, with a history, and then buy twice an epoch.
            let joined = if number % 8 < 6 { 0 } else { number / 8 % 6 };
            for purchase_number in 0..[2, 12][usize::from(epoch == joined)] {
                let draw = nearlore_protocol::codec::digest::<1>([format!(
                    "{number} {epoch} {purchase_number}"
                )]);
                purchase(device, 2 * (usize::from(draw[0]) % pairs) + number % 2, today);
            }
            if epoch < joined {
                return (0, 0);
            }
            let synced = device.sync(&mut &world.relay).unwrap();
            (usize::from(!synced.sent.is_empty()), synced.not_counted.len())
        };
        let sums = devices
            .par_iter()
            .enumerate()
            .map(live)
            .reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
        uploads.push(sums.0);
        lost += sums.1;
        published.push(world.relay.close_epoch().unwrap().epoch.number);
        qualities.push(world.quality(16..EDITIONS[0]));
    }

    let of_new_items = [1, 2].map(|at| world.quality(EDITIONS[at - 1]..EDITIONS[at]));
    println!("uploads {uploads:?}\nquality {qualities:.2?}\nof new items {of_new_items:.2?}");
    assert!(uploads.iter().all(|&count| count > DEVICES / 5));
    assert!(qualities[3..].iter().all(|&quality| quality > 0.85));
    assert!(of_new_items.iter().all(|&quality| quality > 0.75));
    assert_ne!(world.coordinator.snapshot().vocabulary.id(), first_vocabulary);
    assert!(published.is_sorted_by(|a, b| a < b), "an epoch was published twice: {published:?}");
    assert_eq!(lost, uploads[18] + uploads[19], "the restore undid two epochs");
    for device in &devices {
        let ledger = device.ledger().unwrap();
        for entry in &ledger {
            let is_undone = published[18..20].contains(&entry.epoch.number);
            assert_eq!(entry.outcome == UploadOutcome::NotCounted, is_undone, "{ledger:?}");
        }
        let within = |from: i64, epochs: usize| {
            ledger.iter().filter(move |it| (from..from + epochs as i64 * EPOCH).contains(&it.at.0))
        };
        for from in (0..2 * EPOCHS_A_YEAR as i64).map(|epoch| start + epoch * EPOCH) {
            let year = Loss::total(within(from, EPOCHS_A_YEAR).map(|entry| entry.loss));
            assert!(year <= Consent::DEFAULT_ALLOWANCE, "{year}");
        }
        // In each half of the second year. A few epochs may pass with no purchase that is new.
        for half in [13, 19] {
            assert_ne!(within(start + half * EPOCH, 7).count(), 0, "{ledger:?}");
        }
    }
}
