//! Any pack with the right digest, all the way to a ranking.

#![no_main]

use libfuzzer_sys::fuzz_target;
use nearlore_device::{Catalog, Device};
use nearlore_fuzz::{exercise, watch};
use nearlore_protocol::codec;

fuzz_target!(|bytes: &[u8]| {
    let body = &bytes[..bytes.len().saturating_sub(16)];
    let Ok(catalog) = Catalog::from_bytes(&[body, &codec::digest::<16>([body])].concat()) else {
        return;
    };
    catalog.layout();
    let device = Device::builder().catalog(catalog.into()).open_in_memory().unwrap();
    watch(&device);
    device.tell("I love horror and I never want westerns").unwrap();
    exercise(&device);
});
