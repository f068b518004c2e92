//! A small catalogue, and short ways to upload to its federation. The first twelve cells count
//! arrivals at its destinations.

use std::path::Path;
use std::sync::Arc;

use nearlore_coordinator::{Coordinator, Relay, Service, Settings};
use nearlore_protocol::*;

/// With no noise, and a few hundred cells.
pub fn settings() -> Settings {
    settings_of(12)
}

pub fn settings_of(items: u32) -> Settings {
    let names = |kind, count| (0..count).map(|number| format!("{kind} {number}")).collect();
    let vocabulary =
        Vocabulary::new([0; 16], names("area", 5), names("shelf", 12), names("tag", 4));
    let layout = Layout {
        destinations: (0..12).map(|at| Condition(1 + at / 3)).collect(),
        items: (0..items).map(|at| Destination(at % 12)).collect(),
        keys: (0..items).map(|at| ItemKey::of(&at.to_string())).collect(),
        ..Layout::default()
    };
    Settings::new(vocabulary.unwrap(), layout).epsilon(None).items(true)
}

pub fn noisy(settings: Settings) -> Settings {
    settings.epsilon(Some(Epsilon::DEFAULT))
}

pub fn start(settings: Settings) -> (Arc<Coordinator>, Issuer) {
    let (keys, issuer) = SecretKeys::generate();
    (Coordinator::in_memory(settings, keys).unwrap().into(), issuer)
}

/// A new relay that has joined the open epoch.
pub fn relay_of(coordinator: &Arc<Coordinator>, issuer: &Issuer) -> Relay {
    let relay = Relay::in_memory(issuer.invite(Role::Relay), link(coordinator)).unwrap();
    relay.sync().unwrap();
    relay
}

pub fn link(coordinator: &Arc<Coordinator>) -> impl nearlore_coordinator::Upstream + use<> {
    let coordinator = coordinator.clone();
    move |request: &[u8]| Ok(coordinator.handle(request))
}

/// Whether the server is closed, and the epochs that it says were counted.
pub fn standing(service: &dyn Service) -> (SignedStatus, bool, Counted) {
    match answer(service, &WireRequest::Status) {
        WireResponse::Status { signed, closed, counted, .. } => (signed, closed, counted),
        other => panic!("{other:?}"),
    }
}

pub fn status(service: &dyn Service, invitation: &Invitation) -> VerifiedStatus {
    invitation.verify(&standing(service).0).unwrap()
}

pub fn upload(service: &dyn Service, invitation: &Invitation, cells: &[u32]) -> WireRequest {
    status(service, invitation).upload(invitation, &ones(cells)).unwrap()
}

pub fn ones(cells: &[u32]) -> Vec<Entry> {
    cells.iter().copied().map(Entry::one).collect()
}

/// A new device's upload to a coordinator.
pub fn direct(service: &dyn Service, issuer: &Issuer, cells: &[u32]) -> WireRequest {
    upload(service, &issuer.invite(Role::Device), cells)
}

/// A new device's upload to a relay.
pub fn relayed(service: &dyn Service, issuer: &Issuer, cells: &[u32]) -> WireRequest {
    upload(service, &issuer.invite(Role::RelayedDevice), cells)
}

pub fn shares(request: WireRequest) -> Upload {
    let WireRequest::Upload(upload) = request else { panic!("it is not split") };
    upload
}

pub fn answer(service: &dyn Service, request: &WireRequest) -> WireResponse {
    WireResponse::from_bytes(&service.handle(&request.to_bytes())).unwrap()
}

#[track_caller]
pub fn accept(service: &dyn Service, request: &WireRequest) {
    assert_eq!(answer(service, request), WireResponse::Accepted);
}

#[track_caller]
pub fn refuse(service: &dyn Service, request: &WireRequest, refusal: Refusal) {
    assert_eq!(answer(service, request), WireResponse::Refused(refusal));
}

/// Begins the close, and has the relay give up its sum.
pub fn collect(coordinator: &Coordinator, relay: &Relay) {
    coordinator.begin_close().unwrap();
    relay.sync().unwrap();
}

/// Ends the epoch in the usual way.
pub fn publish(coordinator: &Coordinator, relay: &Relay) -> Snapshot {
    collect(coordinator, relay);
    let snapshot = coordinator.close_epoch().unwrap();
    relay.sync().unwrap();
    snapshot
}

/// The cells that are not zero, in each sum that the open epoch would publish from.
pub fn counts(coordinator: &Coordinator) -> Vec<(u32, f32)> {
    let sums = coordinator.sums().unwrap().into_iter();
    sums.flat_map(|sum| (0..).zip(sum.counts)).filter(|&(_, count)| count != 0.0).collect()
}

pub fn arrivals(snapshot: &Snapshot) -> Vec<usize> {
    snapshot.destinations.iter().map(|(cell, _)| cell).collect()
}

/// A copy of a server's folder, with or without the open epoch's sums.
pub fn backup(folder: &Path, with_sums: bool) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    for file in folder.read_dir().unwrap().map(Result::unwrap) {
        if with_sums || !file.file_name().to_str().unwrap().starts_with("epoch-") {
            std::fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
        }
    }
    copy
}
