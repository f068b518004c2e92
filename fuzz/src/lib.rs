//! What the targets share: a small catalogue, and a workout for a device.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use nearlore_device::*;

pub const AMPLE: Duration = Duration::from_secs(60);

pub static CATALOG: LazyLock<Arc<Catalog>> = LazyLock::new(|| {
    let genre = |number: usize| ["horror", "comedy", "westerns", "romance"][number % 4];
    let item = |number| {
        Item::new(
            format!("{}-{}", genre(number), number / 4).parse().unwrap(),
            format!("Film{number}"),
        )
        .with_tags([genre(number)])
    };
    Arc::new(Catalog::build((0..40).map(item).collect(), None).unwrap())
});

/// Has the user finish a few of the catalogue's items.
pub fn watch(device: &Device) {
    for (at, item) in device.catalog().unwrap().items().iter().step_by(4).take(4).enumerate() {
        let id = format!("watched-{at}").parse().unwrap();
        device
            .record(Draft::action(item.id.clone(), Action::Finish).id(id).at(Timestamp(at as i64)))
            .unwrap();
    }
}

/// Whatever a device has accepted, none of this may fail or give a score that is not a number.
pub fn exercise(device: &Device) {
    device.maintain(AMPLE).unwrap();
    assert!(device.recommend(&Request::top(5)).unwrap().iter().all(|item| item.score.is_finite()));
    assert!(device.beliefs().unwrap().iter().all(|belief| belief.claim.strength.abs() <= 1.0));
    device.describe(&device.preview().unwrap()).unwrap();
    device.profile().unwrap();
    device.knowledge().unwrap();
    for task in device.tasks().unwrap() {
        device.task(&task).unwrap();
        device.task_units(&task).unwrap();
    }
}
