//! Stored events and records, a saved conversation, and a tracker.

#![no_main]

use libfuzzer_sys::fuzz_target;
use nearlore_device::task::Tracker;
use nearlore_device::{Conversation, read_stored};

fuzz_target!(|bytes: &[u8]| {
    let readings = read_stored(bytes)
        + usize::from(Conversation::restore(bytes).is_ok())
        + usize::from(Tracker::from_bytes(bytes).is_ok());
    assert!(readings <= 1, "no two formats have one tag");
});
