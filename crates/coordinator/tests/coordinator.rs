//! The coordinator as devices and operators meet it.

use std::net::UdpSocket;
use std::sync::Arc;
use std::time::Duration;

use nearlore_coordinator::{Coordinator, Error, Identity, Server};
use nearlore_protocol::*;
use nearlore_quic::QuicTransport;

fn vocabulary() -> Vocabulary {
    let names = |count| (0..count).map(|number| format!("name {number}")).collect();
    Vocabulary::new([0; 16], names(2), names(12), names(0)).unwrap()
}

fn unit(destination: u32) -> Unit {
    Unit {
        condition: Condition(1),
        transition: Transition {
            direction: Direction::Explore,
            destination: Destination(destination),
        },
        reasoning: Reasoning { kind: ReasonKind::Habit, topic: None },
    }
}

fn upload(coordinator: &Coordinator, ticket: u8, units: Vec<Unit>) -> Vec<u8> {
    let epoch = coordinator.overview().unwrap().status.open;
    Request::Upload(Upload {
        vocabulary: vocabulary().id(),
        epoch,
        ticket: Ticket([ticket; 16]),
        units,
    })
    .to_bytes()
}

fn answer(coordinator: &Coordinator, request: &[u8]) -> Response {
    Response::from_bytes(&coordinator.handle(request)).unwrap()
}

#[test]
fn a_device_adds_at_most_one_to_a_cell_however_it_repeats_itself() {
    let coordinator = Coordinator::in_memory(vocabulary(), None).unwrap();
    for _ in 0..2 {
        assert_eq!(
            answer(&coordinator, &upload(&coordinator, 1, vec![unit(3); 8])),
            Response::Accepted
        );
    }
    assert_eq!(coordinator.tallies().unwrap().0.map(|table| table.iter().sum::<u32>()), [1, 1, 1]);
}

#[test]
fn a_bad_request_is_refused_by_name_and_changes_no_tally() {
    let coordinator = Coordinator::in_memory(vocabulary(), None).unwrap();
    let late = upload(&coordinator, 1, vec![unit(0)]);
    coordinator.close_epoch().unwrap();
    let empty = coordinator.tallies().unwrap();
    let cases = [
        (late, Refusal::EpochClosed),
        (upload(&coordinator, 2, (0..9).map(unit).collect()), Refusal::Malformed),
        (upload(&coordinator, 3, vec![unit(0), unit(12)]), Refusal::Malformed),
        (b"GET / HTTP/1.1".to_vec(), Refusal::Malformed),
        (b"NLrq\x02".to_vec(), Refusal::Version),
        (Request::Status(VocabularyId([1; 16])).to_bytes(), Refusal::Vocabulary),
    ];
    for (request, refusal) in cases {
        assert_eq!(answer(&coordinator, &request), Response::Refused(refusal));
    }
    assert_eq!(coordinator.tallies().unwrap(), empty);
}

#[test]
fn tallies_and_the_one_noisy_release_survive_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let coordinator =
        Coordinator::create(folder.path(), vocabulary(), Some(Epsilon::DEFAULT)).unwrap();
    (0..100)
        .for_each(|ticket| drop(coordinator.handle(&upload(&coordinator, ticket, vec![unit(3)]))));
    assert!(matches!(Coordinator::open(folder.path()), Err(Error::Busy)));
    drop(coordinator);

    let snapshot = Coordinator::open(folder.path()).unwrap().close_epoch().unwrap();
    let (_, count) =
        snapshot.counts(Table::Destinations).iter().find(|&(cell, _)| cell == 3).unwrap();
    assert!((50..150).contains(&count), "{count}");
    let coordinator = Coordinator::open(folder.path()).unwrap();
    assert_eq!(
        answer(&coordinator, &Request::Snapshot(vocabulary().id()).to_bytes()),
        Response::Snapshot(snapshot)
    );
    assert!(coordinator.tallies().unwrap().0.iter().flatten().all(|&count| count == 0));
}

#[test]
fn quic_answers_only_under_the_right_certificate_and_name() {
    let coordinator = Arc::new(Coordinator::in_memory(vocabulary(), None).unwrap());
    let identity = Identity::generate(&["localhost"]).unwrap();
    let server =
        Server::start(coordinator.clone(), &identity, "127.0.0.1:0".parse().unwrap()).unwrap();
    let request = Request::Status(vocabulary().id()).to_bytes();
    let ask = |host, identity: &Identity| {
        QuicTransport::new(&format!("{host}:{}", server.address().port()), identity.certificate())
            .unwrap()
            .exchange(&request)
    };

    assert_eq!(ask("localhost", &identity), Ok(coordinator.handle(&request)));
    assert!(matches!(
        ask("localhost", &Identity::generate(&["localhost"]).unwrap()),
        Err(TransportError::Untrusted(_))
    ));
    assert!(matches!(ask("127.0.0.1", &identity), Err(TransportError::Untrusted(_))));
}

#[test]
fn a_silent_coordinator_ends_the_wait() {
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let identity = Identity::generate(&["127.0.0.1"]).unwrap();
    let transport =
        QuicTransport::new(&silent.local_addr().unwrap().to_string(), identity.certificate())
            .unwrap();
    let error = transport.patience(Duration::from_millis(200)).exchange(b"hello").unwrap_err();
    assert_eq!(error, TransportError::Unreachable("it did not answer".to_owned()));
}
