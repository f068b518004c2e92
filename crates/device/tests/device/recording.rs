use nearlore_device::*;

use crate::support::*;

#[test]
fn an_id_counts_once_across_threads_and_restarts() {
    let folder = tempfile::tempdir().unwrap();
    let draft = Draft::action(id("horror-1"), Action::Finish).id("once".parse().unwrap());
    let device = open(&folder, None).unwrap();
    let new: usize = std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..4).map(|_| scope.spawn(|| device.record(draft.clone()).unwrap().new)).collect();
        threads.into_iter().map(|thread| usize::from(thread.join().unwrap())).sum()
    });
    assert_eq!(new, 1);
    drop(device);

    let device = open(&folder, None).unwrap();
    assert!(!device.record(draft).unwrap().new);
    assert_eq!(device.events().unwrap().len(), 1);
}

#[test]
fn an_acknowledged_event_is_in_the_file_without_a_close() {
    let (live, killed) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let device = open(&live, None).unwrap();
    let event = act(&device, Action::Finish, "horror-1");
    // A copy of an open store is what a kill leaves behind.
    let file = store_file(live.path());
    std::fs::copy(&file, killed.path().join(file.file_name().unwrap())).unwrap();
    assert_eq!(open(&killed, None).unwrap().events().unwrap()[0].id, event);
}

#[test]
fn an_unknown_item_is_refused_without_being_quoted() {
    let device = device();
    let error = device.record(Draft::action(id("zebra-7731"), Action::Finish)).unwrap_err();
    assert!(matches!(error, Error::UnknownItem));
    assert!(!format!("{error} {error:?}").contains("zebra"));
    assert_eq!(device.events().unwrap(), []);
}

#[test]
fn an_imported_event_waits_for_its_item_to_join_the_catalogue() {
    let device = Device::builder().open_in_memory().unwrap();
    device.import(vec![finished("horror-1", 1), finished("horror-2", 2)]).unwrap();
    device.maintain(AMPLE).unwrap();
    assert_eq!(statements(&device), [""; 0]);
    device.set_catalog(catalog()).unwrap();
    device.maintain(AMPLE).unwrap();
    assert_eq!(statements(&device), ["Likes horror"]);
}

#[test]
fn an_import_with_one_bad_event_stores_none() {
    let device = device();
    let error =
        device.import(vec![finished("horror-1", 1), finished("horror-2", i64::MAX)]).unwrap_err();
    assert!(matches!(error, Error::Invalid(InvalidInput::Time)));
    assert_eq!(device.events().unwrap(), []);
}

#[test]
fn a_store_has_one_holder_until_it_is_closed() {
    let folder = tempfile::tempdir().unwrap();
    let first = open(&folder, None).unwrap();
    assert!(matches!(open(&folder, None), Err(Error::Busy)));
    first.close();
    assert!(matches!(first.events(), Err(Error::Closed)));
    assert!(open(&folder, None).is_ok());
}

#[test]
fn a_damaged_store_is_set_aside_whole() {
    let folder = tempfile::tempdir().unwrap();
    drop(open(&folder, None).unwrap());
    let garbage = b"not a database at all".repeat(500);
    std::fs::write(store_file(folder.path()), &garbage).unwrap();

    let Err(Error::Damaged { set_aside: Some(aside) }) = open(&folder, None) else {
        panic!("it opened")
    };
    assert_eq!(std::fs::read(&aside).unwrap(), garbage);
    let device = open(&folder, None).unwrap();
    device.forget(&Erasure::Everything).unwrap();
    assert!(!aside.exists(), "erasing everything must reach the damaged copy too");
}
