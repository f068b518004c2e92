//! Syncing over QUIC on loopback, through a forwarder that loses packets.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use nearlore_coordinator::{Coordinator, Identity, Listen, Role, Server};
use nearlore_device::*;

use crate::sharing::{consent, coordinator};
use crate::support::*;

/// Runs `test` with a way to the coordinator on which `loses` decides each packet's fate, given
/// whether it is bound for the device. Returns how many were lost.
fn through(
    coordinator: &Arc<Coordinator>,
    mut loses: impl FnMut(bool) -> bool + Send,
    test: impl FnOnce(QuicTransport),
) -> usize {
    /// Stops the forwarder even if the test panics.
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Relaxed);
        }
    }
    let loopback: SocketAddr = "127.0.0.1:0".parse().unwrap();
    let identity = Identity::generate(&["127.0.0.1"]).unwrap();
    let server = Server::start(coordinator.clone(), &identity, Listen::on(loopback)).unwrap();
    let (socket, upstream) = (UdpSocket::bind(loopback).unwrap(), server.address());
    socket.set_read_timeout(Some(Duration::from_millis(20))).unwrap();
    let (stopped, lost) = (AtomicBool::new(false), AtomicUsize::new(0));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let (mut packet, mut device) = (vec![0; 1 << 16], upstream);
            while !stopped.load(Relaxed) {
                let Ok((length, from)) = socket.recv_from(&mut packet) else { continue };
                device = if from == upstream { device } else { from };
                if loses(from == upstream) {
                    lost.fetch_add(1, Relaxed);
                } else {
                    let _ = socket.send_to(
                        &packet[..length],
                        if from == upstream { device } else { upstream },
                    );
                }
            }
        });
        let _stop = Stop(&stopped);
        test(
            QuicTransport::new(&socket.local_addr().unwrap().to_string(), identity.certificate())
                .unwrap(),
        );
    });
    lost.into_inner()
}

fn sharer() -> Device {
    let device =
        builder().sharing(consent(Sharing::Concepts, Role::Device)).open_in_memory().unwrap();
    act(&device, Action::Finish, "horror-0");
    device
}

#[test]
fn a_sync_gets_through_the_loss_of_one_packet_in_ten() {
    let coordinator = Arc::new(coordinator(None));
    coordinator.close_epoch().unwrap();
    // Each device loses other packets, so that between them every one of a sync is lost once.
    let lost = (0..10).map(|mut packets| {
        let loses = move |_| {
            packets += 1;
            packets % 10 == 0
        };
        through(&coordinator, loses, |link| {
            let synced = sharer().sync(&mut link.patience(Duration::from_secs(60))).unwrap();
            assert!(synced.received.is_some() && synced.sent.len() == 1);
        })
    });
    assert!(lost.sum::<usize>() >= 10);
    assert_eq!(coordinator.overview().uploads, 10);
}

#[test]
fn with_udp_or_only_the_acknowledgement_dropped_the_wait_ends_and_the_retry_counts_once() {
    let (coordinator, device) = (Arc::new(coordinator(None)), sharer());
    let fails = |link: QuicTransport| {
        let result = device.sync(&mut link.patience(Duration::from_secs(3)));
        assert!(
            matches!(result, Err(Error::Transport(TransportError::Unreachable(_)))),
            "{result:?}"
        );
    };
    through(&coordinator, |_| true, fails);
    assert_eq!(device.ledger().unwrap(), []);

    through(&coordinator, |to_device| to_device && coordinator.overview().uploads > 0, fails);
    let (tallies, outbox) = (coordinator.tallies(), device.preview().unwrap());
    assert!(!tallies.is_empty() && !device.ledger().unwrap()[0].acknowledged);

    act(&device, Action::Finish, "comedy-0");
    through(
        &coordinator,
        |_| false,
        |mut link| assert_eq!(device.sync(&mut link).unwrap().sent, outbox),
    );
    assert!(coordinator.tallies() == tallies && device.ledger().unwrap()[0].acknowledged);
}
