//! The checksum that ends each event and record, so that one can be trusted wherever it is found.
//!
//! It is the XXH3-128 of the key, exclusive-or that of the rest of the value, cut to the low 64
//! bits and written little-endian. An event's key is its place, as eight little-endian bytes. The
//! layout's version has no checksum.

use super::pages::checksum;

/// `value` as it is stored under `key`.
pub(super) fn append(key: &[u8], mut value: Vec<u8>) -> Vec<u8> {
    value.extend(of(key, &value));
    value
}

/// The value, if `stored` ends with the right checksum.
pub(super) fn verify<'a>(key: &[u8], stored: &'a [u8]) -> Option<&'a [u8]> {
    let (value, sum) = stored.split_last_chunk()?;
    (*sum == of(key, value)).then_some(value)
}

/// The value, from a page that has been verified. Before layout 4, values had no checksum.
pub(super) fn strip<'a>(key: &[u8], stored: &'a [u8]) -> &'a [u8] {
    verify(key, stored).unwrap_or(stored)
}

fn of(key: &[u8], value: &[u8]) -> [u8; 8] {
    ((checksum(key) ^ checksum(value)) as u64).to_le_bytes()
}
