//! What a failure leaves behind, and who can read it.

use std::fs;
use std::io::{ErrorKind, Write};

#[test]
fn a_failed_write_leaves_only_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pack");
    nearlore_files::write(&path, "old").unwrap();
    let failed = nearlore_files::write_with(&path, |file| {
        file.write_all(b"half").and(Err(ErrorKind::StorageFull.into()))
    });
    assert_eq!(failed.unwrap_err().kind(), ErrorKind::StorageFull);
    assert_eq!(nearlore_files::read_within(&path, 3).unwrap(), b"old");
    assert_eq!(nearlore_files::read_within(&path, 2).unwrap_err().kind(), ErrorKind::FileTooLarge);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_secret_is_private_even_after_a_crash_left_a_readable_draft() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("key.new"), "left over").unwrap();
    let path = folder.path().join("key");
    nearlore_files::write_private(&path, "secret").unwrap();
    assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
}
