//! What a relay takes, holds back and passes on.

use nearlore_coordinator::{Coordinator, Error, Relay, Service};
use nearlore_protocol::*;

use crate::support::*;

/// Keeps every batch on its way to a real coordinator, and can lose the answers to them.
struct Tap<'a> {
    coordinator: &'a Coordinator,
    envelopes: Vec<Envelope>,
    loses_answers: bool,
}

impl Transport for Tap<'_> {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
        let answer = self.coordinator.handle(request);
        let Ok(WireRequest::Batch(batch)) = WireRequest::from_bytes(request) else {
            return Ok(answer);
        };
        self.envelopes.extend(batch.envelopes);
        if self.loses_answers {
            Err(TransportError::Unreachable("lost".into()))
        } else {
            Ok(answer)
        }
    }
}

fn send(relay: &Relay, status: &Status, issuer: &Issuer, item: u32) -> Sealed {
    let sealed = sealed(status, &issuer.invite(Role::RelayedDevice), &choice(1, item));
    accept(relay, &WireRequest::Sealed(sealed.clone()).to_bytes());
    sealed
}

#[test]
fn only_a_large_shuffle_is_forwarded_and_a_retry_after_a_restart_counts_once() {
    let (folder, (coordinator, issuer)) = (tempfile::tempdir().unwrap(), start(settings()));
    let open = || Relay::open(Some(folder.path()), issuer.invite(Role::Relay), 10).unwrap();
    let mut tap = Tap { coordinator: &coordinator, envelopes: Vec::new(), loses_answers: true };
    let relay = open();
    let status = relay.refresh(&mut tap).unwrap();
    let mut uploads: Vec<Sealed> =
        (0..9).map(|item| send(&relay, &status, &issuer, item)).collect();
    assert_eq!((relay.forward(&mut tap).unwrap().waiting, tap.envelopes.len()), (9, 0));

    uploads.push(send(&relay, &status, &issuer, 9));
    assert!(matches!(relay.forward(&mut tap), Err(Error::Transport(_))));
    let sender =
        |envelope| uploads.iter().position(|upload| upload.envelopes.contains(envelope)).unwrap();
    let senders: Vec<usize> = tap.envelopes.iter().map(sender).collect();
    let together = senders.windows(2).filter(|pair| pair[0] == pair[1]).count();
    // Chance puts a tenth of the 970 envelopes next to one from the same device.
    assert!(senders.len() == 970 && together < 200, "{together}");
    drop(relay);

    let relay = open();
    tap.loses_answers = false;
    relay.forward(&mut tap).unwrap();
    assert_eq!((tap.envelopes.len(), total(&coordinator)), (2 * 970, 10));
    let replayed = answer(&relay, &WireRequest::Sealed(uploads.remove(0)).to_bytes());
    assert_eq!(replayed, WireResponse::Refused(Refusal::AlreadyCounted));
}

#[test]
fn a_relay_takes_only_whole_uploads_from_its_own_devices() {
    let (coordinator, issuer) = start(settings());
    let relay = Relay::open(None, issuer.invite(Role::Relay), 10).unwrap();
    assert_eq!(
        answer(&relay, &WireRequest::Status.to_bytes()),
        WireResponse::Refused(Refusal::Unavailable)
    );
    let status = relay.refresh(&mut &coordinator).unwrap();
    let good = sealed(&status, &issuer.invite(Role::RelayedDevice), &choice(1, 1));
    let with = |change: &dyn Fn(&mut Sealed)| {
        let mut sealed = good.clone();
        change(&mut sealed);
        WireRequest::Sealed(sealed).to_bytes()
    };
    let stranger = SecretKeys::generate().1.invite(Role::RelayedDevice).token;
    for (request, refusal) in [
        (with(&|sealed| drop(sealed.envelopes.remove(4))), Refusal::Malformed),
        (with(&|sealed| sealed.envelopes[4] = sealed.envelopes[5].clone()), Refusal::Malformed),
        (with(&|sealed| sealed.envelopes.extend(good.envelopes.clone())), Refusal::TooLarge),
        (with(&|sealed| sealed.epoch.number = 2), Refusal::EpochClosed),
        (with(&|sealed| sealed.token = stranger), Refusal::NotEnrolled),
        (with(&|sealed| sealed.token = issuer.invite(Role::Device).token), Refusal::WrongWayIn),
        (fresh(&coordinator, &issuer, vec![unit(0)]), Refusal::WrongWayIn),
    ] {
        assert_eq!(answer(&relay, &request), WireResponse::Refused(refusal));
    }
    assert_eq!(relay.waiting().unwrap(), 0);
    assert!(matches!(Relay::open(None, issuer.invite(Role::Device), 10), Err(Error::NotARelay)));
    assert!(matches!(
        Relay::open(None, issuer.invite(Role::Relay), 1),
        Err(Error::SmallBatch { .. })
    ));
}

#[test]
fn uploads_too_few_to_hide_are_dropped_with_their_epoch() {
    let (coordinator, issuer) = start(settings());
    let relay = Relay::open(None, issuer.invite(Role::Relay), 10).unwrap();
    send(&relay, &relay.refresh(&mut &coordinator).unwrap(), &issuer, 1);
    let snapshot = coordinator.close_epoch().unwrap();
    assert_eq!((relay.forward(&mut &coordinator).unwrap().waiting, total(&coordinator)), (0, 0));
    assert!(relay.metrics().contains("nearlore_dropped_uploads_total 1\n"));
    assert_eq!(
        answer(&relay, &WireRequest::Snapshot.to_bytes()),
        WireResponse::Snapshot(snapshot.to_bytes().into())
    );
    assert!(matches!(relay.refresh(&mut &start(settings()).0), Err(Error::Upstream(_))));
}
