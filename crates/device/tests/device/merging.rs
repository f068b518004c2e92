//! Exports that move between devices, and items that only one device knows.

use nearlore_device::*;

use crate::support::*;

fn archive(device: &Device) -> Archive {
    Archive::from_export(&device.export().unwrap()).unwrap()
}

#[test]
fn an_export_gives_another_device_the_same_memory() {
    let (old, new) = (listener(), device());
    binge(&old, Action::Finish, "horror", 0..4);
    tell(&old, &["I'm allergic to nuts", "My sister adores jazz", "I live in Leeds", "I like tea"]);
    old.correct(belief(&old, "horror").id, Correction::Strength(0.9)).unwrap();
    old.maintain(AMPLE).unwrap();
    new.merge(archive(&old)).unwrap();
    new.maintain(AMPLE).unwrap();
    assert_eq!(new.beliefs().unwrap(), old.beliefs().unwrap());
    assert_eq!(new.export().unwrap(), old.export().unwrap());
}

#[test]
fn merging_carries_erasures_and_brings_nothing_erased_back() {
    let folder = tempfile::tempdir().unwrap();
    let (phone, laptop) = (device(), open(&folder, None).unwrap());
    tell(&phone, &["I love zebra-7731", "I like tea"]);
    laptop.merge(archive(&phone)).unwrap();
    tell(&laptop, &["I hate musicals"]);
    phone.forget(&Erasure::Matching("zebra".into())).unwrap();

    let (stale, merged) = (archive(&laptop), phone.merge(archive(&laptop)).unwrap());
    assert_eq!((merged.added, merged.known, merged.refused), (1, 1, 1));
    assert_eq!(laptop.merge(archive(&phone)).unwrap().erased, 1);
    assert!(!any_file_holds(folder.path(), "zebra"));
    assert_eq!(phone.export().unwrap(), laptop.export().unwrap());
    assert_eq!(phone.merge(stale.reviving()).unwrap().added, 1);
}

#[test]
fn a_backup_can_be_restored_after_a_fresh_start() {
    let device = device();
    tell(&device, &["I like tea"]);
    let (export, backup) = (device.export().unwrap(), archive(&device));
    device.forget(&Erasure::Everything).unwrap();
    device.merge(backup).unwrap();
    assert_eq!(device.export().unwrap(), export);
}

fn own_items() -> Archive {
    let item = |name: &str| Item::new(id(name), format!("Zebra {name}")).with_tags(["horror"]);
    let wish = Content::Action { item: id("own-2"), action: Action::Wish, rating: None };
    let events =
        vec![finished("own-1", 1), Event::new("wish".parse().unwrap(), Timestamp(2), wish)];
    Archive::of(events).with_items(["own-1", "own-2", "unnamed"].map(item).to_vec())
}

#[test]
fn a_users_own_items_are_ranked_exported_never_shared_and_erased_with_their_events() {
    let folder = tempfile::tempdir().unwrap();
    let open = |user| builder().open(folder.path(), user).unwrap();
    assert_eq!(open("ann").merge(own_items()).unwrap().items, 2);
    let (ann, copy) = (open("ann"), device());
    copy.merge(archive(&ann)).unwrap();
    assert_eq!([top(&ann, 1), top(&copy, 1)], [["own-2"]; 2]);
    assert_eq!(ann.preview().unwrap(), []);
    assert!(open("bob").catalog().unwrap().item(&id("own-1")).is_none());
    assert_eq!(ann.forget(&Erasure::Matching("zebra".into())).unwrap(), 2);
    assert!(!any_file_holds(folder.path(), "Zebra"));
}

#[test]
fn with_no_catalogue_the_users_items_make_one_and_maintenance_embeds_it() {
    let device = Device::builder().embedder(embedder()).open_in_memory().unwrap();
    device.merge(own_items()).unwrap();
    assert_eq!(top(&device, 5), ["own-2"]);
    assert_eq!(device.catalog().unwrap().embedder(), None);
    assert_eq!(device.maintain(AMPLE).unwrap().pending, 0);
    assert_eq!(device.catalog().unwrap().embedder(), Some(embedder().id()));
    assert_eq!(device.pending().unwrap(), 0);
}
