//! Syncing over QUIC on loopback, through a forwarder that loses packets.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use nearlore_coordinator::{Coordinator, Identity, Listen, Server};
use nearlore_device::*;

use crate::sharing::{concepts, coordinator, tallies, watcher};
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
                    let to = if from == upstream { device } else { upstream };
                    let _ = socket.send_to(&packet[..length], to);
                }
            }
        });
        let _stop = Stop(&stopped);
        let address = socket.local_addr().unwrap().to_string();
        test(QuicTransport::new(&address, identity.certificate()).unwrap());
    });
    lost.into_inner()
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
            let synced = watcher(concepts(), &["horror-0"])
                .sync(&mut link.idle_timeout(Duration::from_secs(60)))
                .unwrap();
            assert!(synced.received.is_some() && !synced.sent.is_empty());
        })
    });
    assert!(lost.sum::<usize>() >= 10);
    assert_eq!(coordinator.overview().unwrap().uploads, 10);
}

#[test]
fn with_udp_or_only_the_acknowledgement_dropped_the_wait_ends_and_the_retry_counts_once() {
    let (coordinator, device) = (Arc::new(coordinator(None)), watcher(concepts(), &["horror-0"]));
    let fails = |link: QuicTransport| {
        let error = device.sync(&mut link.idle_timeout(Duration::from_secs(3))).unwrap_err();
        assert!(matches!(error, Error::Transport(TransportError::Unreachable(_))), "{error:?}");
    };
    through(&coordinator, |_| true, fails);
    assert_eq!(device.ledger().unwrap(), []);

    through(
        &coordinator,
        |to_device| to_device && coordinator.overview().unwrap().uploads > 0,
        fails,
    );
    let outcome = || device.ledger().unwrap()[0].outcome;
    let (before, outbox) = (tallies(&coordinator), device.preview().unwrap());
    assert!(!before.is_empty() && outcome() == UploadOutcome::Unconfirmed);

    act(&device, Action::Finish, "comedy-0");
    let retry = |mut link| assert_eq!(device.sync(&mut link).unwrap().sent, outbox);
    through(&coordinator, |_| false, retry);
    assert!(tallies(&coordinator) == before && outcome() == UploadOutcome::Received);
}
