//! What users have stored must keep opening. The golden files were written by the first version of
//! each format, and are never regenerated.

use nearlore_device::*;

use crate::support::*;

const EXPORT: &str = include_str!("golden/export-1.jsonl");

fn restore(device: &Device, export: &str) -> Result<usize> {
    Ok(device.merge(Archive::from_export(export)?)?.added)
}

#[test]
fn an_export_reads_back_to_the_same_bytes_and_adds_nothing_twice() {
    let device = device();
    assert_eq!(restore(&device, EXPORT).unwrap(), EXPORT.matches(r#""source":"#).count());
    assert_eq!(device.export().unwrap(), EXPORT);
    let resaved = format!("\u{feff}{}\r\n", EXPORT.replace('\n', "\r\n"));
    assert_eq!(restore(&device, &resaved).unwrap(), 0);
}

#[test]
fn a_cut_off_or_newer_export_is_refused_whole() {
    let device = device();
    let cut = restore(&device, &EXPORT[..EXPORT.len() - 9]).unwrap_err();
    assert!(matches!(cut, Error::BadExport { line, .. } if line == EXPORT.lines().count()));
    assert!(restore(&device, "{\"nearlore_export\":2}").unwrap_err().to_string().contains("newer"));
    assert_eq!(device.events().unwrap(), []);
}
