//! Any snapshot that a coordinator might sign, all the way to a ranking.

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
                WireResponse::Status { signed: self.0.clone(), relayed: true }.to_bytes()
            }
            _ => WireResponse::Snapshot(self.1.clone().into()).to_bytes(),
        })
    }
}

fuzz_target!(|bytes: &[u8]| {
    let Ok(mut snapshot) = Snapshot::from_bytes(bytes) else { return };
    snapshot.vocabulary = CATALOG.vocabulary().id();
    let ((keys, issuer), bytes) = (SecretKeys::transparent(), snapshot.to_bytes());
    let terms = Terms { epsilon: None, items: CATALOG.items().len() as u32, prose: true };
    let status = Status {
        vocabulary: snapshot.vocabulary,
        open: snapshot.epoch,
        terms,
        published: Some(Fingerprint::of(&bytes)),
    };
    let consent = Consent::new(Sharing::Items)
        .invitation(issuer.invite(Role::RelayedDevice))
        .independent_relay();
    let device =
        Device::builder().catalog(CATALOG.clone()).sharing(consent).open_in_memory().unwrap();
    if device.fetch(&mut Server(keys.sign(&status), bytes)).is_ok() {
        watch(&device);
        exercise(&device);
    }
});
