use nearlore_device::*;

use crate::support::*;

#[test]
fn erasing_one_user_touches_no_other_and_no_name_escapes_the_folder() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("users");
    let open = |name| builder().open(&folder, name).unwrap();
    let ann = open("ann");
    for number in 0..148 {
        act(&ann, Action::Finish, &format!("horror-{}", number % 24));
    }
    let others = ["anna", "Ann", "../ann", "ann/", "a\0n"];
    for name in others {
        act(&open(name), Action::Finish, "comedy-0");
    }

    assert_eq!(ann.forget(&Erasure::Everything).unwrap(), 148);
    drop(ann);
    assert_eq!(open("ann").events().unwrap().len(), 0);
    assert_eq!(others.map(|name| open(name).events().unwrap().len()), [1; 5]);
    assert_eq!(root.path().read_dir().unwrap().count(), 1);
}

#[test]
fn both_unicode_forms_of_a_name_are_one_user() {
    let folder = tempfile::tempdir().unwrap();
    act(&builder().open(folder.path(), "zo\u{eb}").unwrap(), Action::Finish, "comedy-0");
    assert_eq!(builder().open(folder.path(), "zoe\u{308}").unwrap().events().unwrap().len(), 1);
}

#[test]
fn what_is_erased_leaves_no_trace_and_no_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let comedies: Vec<Event> = (0..4).map(|at| finished(&format!("comedy-{at}"), 2 * at)).collect();
    let horrors = (0..4).map(|at| finished(&format!("horror-{at}"), 2 * at + 1));
    let (erased, never) = (builder().open(folder.path(), "ann").unwrap(), device());
    erased.import(comedies.iter().cloned().chain(horrors).collect()).unwrap();
    never.import(comedies).unwrap();
    for device in [&erased, &never] {
        device.maintain(AMPLE).unwrap();
    }
    assert!(any_file_holds(folder.path(), "horror"));

    assert_eq!(erased.forget(&Erasure::Matching("HORROR".to_owned())).unwrap(), 4);
    assert!(!any_file_holds(folder.path(), "horror"));
    let state = |device: &Device| {
        let ranking = device.recommend(&Request::top(100)).unwrap();
        (
            device.beliefs().unwrap(),
            device.past_beliefs().unwrap(),
            device.profile().unwrap(),
            device.export().unwrap(),
            device.preview().unwrap(),
            ranking,
        )
    };
    assert_eq!(state(&erased), state(&never));
    act(&erased, Action::Finish, "comedy-9");
    drop(erased);
    assert_eq!(builder().open(folder.path(), "ann").unwrap().events().unwrap().len(), 5);
}

#[test]
fn blank_text_matches_nothing_rather_than_everything() {
    let device = device();
    act(&device, Action::Finish, "comedy-0");
    assert!(matches!(device.forget(&Erasure::Matching(" ".to_owned())), Err(Error::Invalid(_))));
    assert_eq!(device.events().unwrap().len(), 1);
}
