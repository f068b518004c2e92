//! Four conditions of three destinations and 25 items each, and short ways to report on them.

use nearlore_coordinator::{Coordinator, Service, Settings};
use nearlore_protocol::*;

pub fn vocabulary() -> Vocabulary {
    let names = |kind, count| (0..count).map(|number| format!("{kind} {number}")).collect();
    Vocabulary::new([0; 16], names("area", 5), names("shelf", 12), names("tag", 4)).unwrap()
}

/// With no noise, and taking items and prose.
pub fn settings() -> Settings {
    let within = |count: u32| (0..count).map(|at| Condition(1 + at * 4 / count)).collect();
    let synonyms = vec![[Topic(0), Topic(1)]];
    let layout = Layout { destinations: within(12), items: within(100), synonyms };
    Settings::new(vocabulary(), layout).epsilon(None).items(true).prose(true)
}

pub fn start(settings: Settings) -> (Coordinator, Issuer) {
    let (keys, issuer) = SecretKeys::generate();
    (Coordinator::in_memory(settings, keys).unwrap(), issuer)
}

pub fn unit(destination: u32) -> Share {
    reasoned(Direction::Explore, destination, Reasoning { kind: ReasonKind::Habit, topic: None })
}

pub fn reasoned(direction: Direction, destination: u32, reasoning: Reasoning) -> Share {
    let transition = Transition { direction, destination: Destination(destination) };
    Share::Unit(Unit { condition: Condition(1), transition, reasoning })
}

pub fn choice(cohort: u32, item: u32) -> Share {
    Share::Choice { cohort: Condition(cohort), item }
}

pub fn upload(coordinator: &Coordinator, token: Token, shares: Vec<Share>) -> Vec<u8> {
    let (vocabulary, epoch) = (vocabulary().id(), coordinator.overview().status.open);
    WireRequest::Upload(Upload { token, vocabulary, epoch, shares }).to_bytes()
}

/// A new device's upload.
pub fn fresh(coordinator: &Coordinator, issuer: &Issuer, shares: Vec<Share>) -> Vec<u8> {
    upload(coordinator, issuer.invite(Role::Device).token, shares)
}

pub fn sealed(status: &Status, invitation: &Invitation, share: &Share) -> Sealed {
    let seal = |slot| {
        let share = Some(share).filter(|share| share.slot(&status.terms) == Some(slot));
        invitation.keys.seal(status.open, slot, share).unwrap()
    };
    let envelopes = status.terms.slots().map(seal).collect();
    Sealed { token: invitation.token, vocabulary: status.vocabulary, epoch: status.open, envelopes }
}

/// A batch from a relay, without the dummies.
pub fn batch(coordinator: &Coordinator, issuer: &Issuer, shares: &[Share]) -> Batch {
    let (Status { open: epoch, terms, .. }, relay) =
        (coordinator.overview().status, issuer.invite(Role::Relay));
    let seal =
        |share: &Share| relay.keys.seal(epoch, share.slot(&terms).unwrap(), Some(share)).unwrap();
    Batch { token: relay.token, epoch, envelopes: shares.iter().map(seal).collect() }
}

pub fn answer(service: &dyn Service, request: &[u8]) -> WireResponse {
    WireResponse::from_bytes(&service.handle(request)).unwrap()
}

pub fn accept(service: &dyn Service, request: &[u8]) {
    assert_eq!(answer(service, request), WireResponse::Accepted);
}

pub fn total(coordinator: &Coordinator) -> u32 {
    coordinator.tallies().values().sum()
}
