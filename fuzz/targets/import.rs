//! Catalogues, histories, services' exports and our own, all the way into a device.

#![no_main]

use libfuzzer_sys::fuzz_target;
use nearlore_device::{Archive, Device, Timestamp};
use nearlore_fuzz::{CATALOG, exercise};
use nearlore_import::{HistoryOptions, Importer, read_catalog, read_history};

fuzz_target!(|bytes: &[u8]| {
    let _ = (read_catalog(bytes), read_history(bytes, &HistoryOptions::default()));
    let fresh = || Device::builder().catalog(CATALOG.clone()).open_in_memory().unwrap();
    if let Ok(imported) = Importer::new(Timestamp(0)).catalog(CATALOG.items()).read(bytes) {
        // One bad row is skipped by the reader, and must not have the whole file refused later.
        fresh().merge(Archive::of(imported.events).with_items(imported.items)).unwrap();
    }
    let Ok(archive) = Archive::from_export(&String::from_utf8_lossy(bytes)) else { return };
    let (device, copy) = (fresh(), fresh());
    if device.merge(archive).is_ok() {
        exercise(&device);
        let export = device.export().unwrap();
        copy.merge(Archive::from_export(&export).unwrap()).unwrap();
        assert_eq!(copy.events().unwrap(), device.events().unwrap());
    }
});
