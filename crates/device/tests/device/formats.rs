//! What users have stored must keep opening. The golden files were written by the first version of
//! each format, and are never regenerated.

use nearlore_device::*;

use crate::support::*;

const EXPORT: &str = include_str!("golden/export-1.jsonl");

#[test]
fn an_export_reads_back_to_the_same_bytes_and_adds_nothing_twice() {
    let device = device();
    assert_eq!(device.restore(EXPORT).unwrap(), EXPORT.lines().count() - 1);
    assert_eq!(device.export().unwrap(), EXPORT);
    let resaved = format!("\u{feff}{}\r\n", EXPORT.replace('\n', "\r\n"));
    assert_eq!(device.restore(&resaved).unwrap(), 0);
}

#[test]
fn a_cut_off_or_newer_export_is_refused_whole() {
    let device = device();
    let cut = device.restore(&EXPORT[..EXPORT.len() - 9]).unwrap_err();
    assert!(matches!(cut, Error::BadExport { line, .. } if line == EXPORT.lines().count()));
    assert!(device.restore("{\"nearlore_export\":2}").unwrap_err().to_string().contains("newer"));
    assert_eq!(device.events().unwrap(), []);
}
