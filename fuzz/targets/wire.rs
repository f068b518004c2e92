//! Messages, invitations and vocabularies, and a coordinator that is sent any upload.

#![no_main]

use libfuzzer_sys::fuzz_target;
use nearlore_coordinator::{Coordinator, Service, Settings};
use nearlore_fuzz::CATALOG;
use nearlore_protocol::*;

fuzz_target!(|bytes: &[u8]| {
    let _ =
        (Vocabulary::from_bytes(bytes), Issuer::from_bytes(bytes), WireRequest::batch_token(bytes));
    let _ = hex::encode(bytes).parse::<Invitation>();
    if let Ok(response) = WireResponse::from_bytes(bytes) {
        assert!(WireResponse::from_bytes(&response.to_bytes()).is_ok());
    }
    let Ok(mut request) = WireRequest::from_bytes(bytes) else { return };
    assert!(WireRequest::from_bytes(&request.to_bytes()).is_ok());

    // No fuzzer guesses a signature, so the request is given one.
    let (keys, issuer) = SecretKeys::transparent();
    let settings = Settings::new(CATALOG.vocabulary().clone(), CATALOG.layout())
        .epsilon(None)
        .items(true)
        .prose(true);
    let coordinator = Coordinator::in_memory(settings, keys).unwrap();
    let status = coordinator.overview().status;
    match &mut request {
        WireRequest::Upload(upload) => {
            (upload.token, upload.vocabulary, upload.epoch) =
                (issuer.invite(Role::Device).token, status.vocabulary, status.open)
        }
        WireRequest::Batch(batch) => {
            (batch.token, batch.epoch) = (issuer.invite(Role::Relay).token, status.open)
        }
        _ => {}
    }
    WireResponse::from_bytes(&coordinator.handle(&request.to_bytes())).unwrap();
    assert!(coordinator.close_epoch().unwrap().fits(CATALOG.vocabulary()));
});
