//! Messages, invitations and vocabularies, and both servers when they are sent anything.

#![no_main]

use std::sync::Arc;

use libfuzzer_sys::fuzz_target;
use nearlore_coordinator::{Coordinator, Relay, Service, Settings};
use nearlore_fuzz::CATALOG;
use nearlore_protocol::*;

fuzz_target!(|bytes: &[u8]| {
    let _ = (Vocabulary::from_bytes(bytes), WireRequest::sender(bytes));
    let _ = (Issuer::from_bytes(bytes), SecretKeys::from_bytes(bytes));
    let _ = (hex::encode(bytes).parse::<Invitation>(), hex::encode(bytes).parse::<TokenId>());
    if let Ok(response) = WireResponse::from_bytes(bytes) {
        assert!(WireResponse::from_bytes(&response.to_bytes()).is_ok());
    }
    let Ok(mut request) = WireRequest::from_bytes(bytes) else { return };
    assert!(WireRequest::from_bytes(&request.to_bytes()).is_ok());

    let (keys, issuer) = SecretKeys::generate();
    let public = *keys.public();
    let settings = Settings::new(CATALOG.vocabulary().clone(), CATALOG.layout());
    let coordinator = Coordinator::in_memory(settings.epsilon(None).items(true), keys).unwrap();
    let (coordinator, invitation) = (Arc::new(coordinator), issuer.invite(Role::Relay));
    let helper = coordinator.clone();
    let relay = Relay::in_memory(invitation.clone(), move |it: &[u8]| Ok(helper.handle(it)));
    let relay = relay.unwrap();
    let digest = relay.sync().unwrap().digest();

    // No fuzzer guesses a signature or a seal, so the request is given them.
    let enrol = |upload: &mut Upload| {
        (upload.token, upload.status) = (issuer.invite(Role::RelayedDevice).token, digest);
        upload.helper_share = public.seal(&upload.helper_share, &upload.binding()).unwrap().into();
    };
    match &mut request {
        WireRequest::Report(report) => {
            (report.token, report.status) = (issuer.invite(Role::Device).token, digest);
        }
        WireRequest::Upload(upload) => enrol(upload),
        WireRequest::Relay { token, status, request } => {
            (*token, *status) = (invitation.token, digest);
            if let RelayRequest::Verify(upload) = request {
                enrol(upload);
            }
        }
        _ => {}
    }
    for server in [&relay as &dyn Service, &*coordinator] {
        WireResponse::from_bytes(&server.handle(&request.to_bytes())).unwrap();
    }
    coordinator.begin_close().unwrap();
    relay.sync().unwrap();
    assert!(coordinator.close_epoch().unwrap().is_sound());
});
