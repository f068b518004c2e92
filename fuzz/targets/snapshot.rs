//! Any snapshot that a coordinator might sign, all the way to a ranking and a preview.

#![no_main]

use libfuzzer_sys::fuzz_target;
use nearlore_device::{Consent, Device, Sharing};
use nearlore_fuzz::{CATALOG, exercise, watch};
use nearlore_protocol::*;

struct Server(SignedStatus, Vec<u8>);

impl Transport for Server {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
        Ok(match WireRequest::from_bytes(request) {
            Ok(WireRequest::Status) => {
                let (signed, counted) = (self.0.clone(), Counted::default());
                WireResponse::Status { signed, relayed: true, closed: false, counted }.to_bytes()
            }
            _ => WireResponse::Snapshot(self.1.clone().into()).to_bytes(),
        })
    }
}

fuzz_target!(|bytes: &[u8]| {
    let Ok(mut snapshot) = Snapshot::from_bytes(bytes) else { return };
    // Otherwise it would be of another catalogue, and go no further.
    let own = CATALOG.items().iter().map(|item| ItemKey::of(item.id.as_str()));
    snapshot.layout.keys.iter_mut().zip(own).for_each(|(key, own)| *key = own);
    let ((keys, issuer), bytes) = (SecretKeys::generate(), snapshot.to_bytes());
    let status = Status {
        vocabulary: snapshot.vocabulary.id(),
        open: snapshot.epoch,
        terms: Terms::new(None, &snapshot.cells()),
        published: Fingerprint::of(&bytes),
        commitment: [0; 32],
    };
    let consent = Consent::new(Sharing::Items)
        .invitation(issuer.invite(Role::RelayedDevice))
        .independent_relay();
    let device =
        Device::builder().catalog(CATALOG.clone()).sharing(consent).open_in_memory().unwrap();
    if device.fetch(&mut Server(keys.sign(&status), bytes)).is_ok() {
        watch(&device);
        exercise(&device);
        device.describe(&device.preview().unwrap()).unwrap();
    }
});
