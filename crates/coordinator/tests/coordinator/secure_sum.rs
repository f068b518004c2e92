//! What the two servers' sum comes to, whatever devices or one of the servers do.

use std::collections::BTreeMap;
use std::sync::Arc;

use nearlore_coordinator::{ClearRelay, Coordinator, Relay, Service, Settings};
use nearlore_faults::Seeded;
use nearlore_protocol::*;
use nearlore_quic::QuicTransport;
use parking_lot::Mutex;
use prio::codec::Encode;
use prio::field::Field64;
use prio::vdaf::Client;

use crate::network::{ask, connect, serve};
use crate::support::*;

/// Devices reach the relay, and the relay the coordinator, by QUIC. Gives the number of cells.
fn sums_agree(settings: Settings, devices: u64) -> u32 {
    let (coordinator, issuer) = start(settings);
    let (back, identity) = serve(coordinator.clone());
    let address = back.address().to_string();
    let upstream = move |request: &[u8]| {
        QuicTransport::new(&address, identity.certificate())?.exchange(request)
    };
    let relay = Arc::new(Relay::in_memory(issuer.invite(Role::Relay), upstream).unwrap());
    let (front, Terms { cells: length, count_cells, .. }) =
        (serve(relay.clone()), relay.sync().unwrap().terms);
    let (clear, plain) =
        (ClearRelay::new(coordinator.clone()), Mutex::new(vec![0.0; length as usize]));
    let device = |number: u64| {
        let mut random = Seeded(number);
        // From no entries to as many as fit, and the last cell among them.
        let mut values = BTreeMap::from_iter((number % 5 == 1).then_some((length - 1, -7)));
        for _ in 0..number % 12 {
            let (cell, value) =
                (random.below(length as usize - 1) as u32, random.below(15) as i8 - 7);
            if Entry::squares(values.values().copied().chain([value])) <= Entry::BOUND {
                values.insert(cell, if cell < count_cells { value.abs() } else { value });
            }
        }
        let entries = Vec::from_iter(values.into_iter().map(|(cell, value)| Entry { cell, value }));
        let invitation = issuer.invite(Role::RelayedDevice);
        let mut link = connect(&front);
        let WireResponse::Status { signed, relayed: true, closed: false, .. } =
            ask(&mut link, &WireRequest::Status.to_bytes())
        else {
            panic!("the relay is not open");
        };
        let status = invitation.verify(&signed).unwrap();
        let request = status.upload(&invitation, &entries).unwrap().to_bytes();
        assert!(request.len() <= 2_000_000);
        assert_eq!(ask(&mut link, &request), WireResponse::Accepted);
        let readable = status.upload(&invitation.transparent(), &entries).unwrap().to_bytes();
        assert_eq!((&clear).exchange(&readable).unwrap(), WireResponse::Accepted.to_bytes());
        entries.iter().for_each(|it| plain.lock()[it.cell as usize] += f32::from(it.value) / 2.0);
    };
    std::thread::scope(|scope| {
        for first in 0..4 {
            scope.spawn(move || (first..devices).step_by(4).for_each(device));
        }
        relay.sync().unwrap();
    });
    collect(&coordinator, &relay);
    assert_eq!(coordinator.overview().unwrap().relayed_uploads, devices);
    let (real, plain) = (coordinator.sums().unwrap().remove(0), plain.into_inner());
    assert!(
        real.counts == plain && clear.sum().counts == plain && plain[length as usize - 1] < 0.0
    );
    length
}

#[test]
fn two_thousand_devices_over_quic_give_the_clear_sum() {
    sums_agree(settings(), 2000);
}

#[test]
fn the_largest_vector_gives_the_clear_sum_too() {
    let cells = sums_agree(settings_of(60_000), 6) as usize;
    assert!(cells > Cells::MAX - 100, "{cells}");
}

/// An upload of any entries, with the best proof that there is for them.
fn unchecked(
    status: &VerifiedStatus,
    honest: Upload,
    entries: impl IntoIterator<Item = Entry>,
) -> Upload {
    let (vdaf, entries) = (vdaf::new(&status.status.terms).unwrap(), Vec::from_iter(entries));
    let (public, shares) = vdaf.shard(&honest.status, &entries, &honest.nonce).unwrap();
    let [leader, helper] = [0, 1].map(|server| shares[server].get_encoded().unwrap());
    assert_eq!(leader.len(), honest.leader_share.len());
    let public_share = public.get_encoded().unwrap().into();
    let upload = Upload { public_share, leader_share: leader.into(), ..honest };
    Upload {
        helper_share: status.keys().seal(&helper, &upload.binding()).unwrap().into(),
        ..upload
    }
}

#[test]
fn forged_oversized_and_replayed_shares_change_no_sum() {
    let (coordinator, issuer) = start(settings());
    let relay = relay_of(&coordinator, &issuer);
    let earlier = shares(relayed(&relay, &issuer, &[1]));
    accept(&relay, &WireRequest::Upload(earlier.clone()));
    publish(&coordinator, &relay);

    let [victim, forger] = [(); 2].map(|()| issuer.invite(Role::RelayedDevice));
    let (counted, status) = (shares(upload(&relay, &victim, &[2, 5])), status(&relay, &victim));
    accept(&relay, &WireRequest::Upload(counted.clone()));
    let good = shares(upload(&relay, &forger, &[1]));
    let with = |change: &dyn Fn(&mut Upload)| {
        let mut upload = good.clone();
        change(&mut upload);
        upload
    };
    let add = |cell: usize, amount: Field64| {
        with(&|upload| {
            let word = &mut upload.leader_share[8 * cell..][..8];
            let element = Field64::from(u64::from_le_bytes(word.try_into().unwrap())) + amount;
            word.copy_from_slice(&u64::from(element).to_le_bytes());
        })
    };
    let (one, stranger) = (Field64::from(1), SecretKeys::generate().1);
    let invalid = [
        unchecked(&status, good.clone(), (0..33).map(Entry::one)),
        unchecked(&status, good.clone(), (0..129).map(|cell| Entry { cell, value: 1 })),
        unchecked(&status, good.clone(), [Entry { cell: 0, value: 8 }]),
        unchecked(&status, good.clone(), [Entry { cell: 0, value: -1 }]),
        add(1, one),
        add(0, Field64::from(1000)),
        add(7, -one),
        with(&|upload| upload.leader_share[..8].fill(0xff)),
        with(&|upload| upload.leader_share.extend([0; 8])),
        with(&|upload| upload.leader_share.truncate(100)),
        with(&|upload| upload.leader_share.clear()),
        with(&|upload| upload.helper_share[40] ^= 1),
        with(&|upload| upload.helper_share.clear()),
        with(&|upload| upload.helper_share = counted.helper_share.clone()),
        with(&|upload| upload.public_share[0] ^= 1),
        with(&|upload| upload.nonce[0] ^= 1),
        Upload { token: forger.token, ..counted.clone() },
        Upload { status: good.status, ..earlier.clone() },
    ];
    let others = [
        (with(&|upload| upload.leader_share.resize(WireRequest::MAX_BYTES, 0)), Refusal::TooLarge),
        (with(&|it| it.token = stranger.invite(Role::RelayedDevice).token), Refusal::NotEnrolled),
        (with(&|upload| upload.token = issuer.invite(Role::Device).token), Refusal::WrongWayIn),
        (earlier, Refusal::EpochClosed),
        (counted.clone(), Refusal::AlreadyCounted),
        (shares(upload(&relay, &victim, &[9])), Refusal::AlreadyCounted),
    ];
    for (upload, refusal) in invalid.map(|it| (it, Refusal::Invalid)).into_iter().chain(others) {
        refuse(&relay, &WireRequest::Upload(upload), refusal);
    }
    let readable = upload(&relay, &forger.transparent(), &[1]);
    refuse(&relay, &readable, Refusal::WrongWayIn);
    refuse(&*coordinator, &readable, Refusal::WrongWayIn);
    // The same way of building an upload passes with 32 ones, so it was the bound that refused.
    accept(&relay, &WireRequest::Upload(unchecked(&status, good.clone(), (0..32).map(Entry::one))));
    collect(&coordinator, &relay);
    let expected = (0..32).map(|cell| (cell, if [2, 5].contains(&cell) { 2.0 } else { 1.0 }));
    assert_eq!(counts(&coordinator), Vec::from_iter(expected));
}

/// A relay, and every request that it makes. The coordinator sees only those that `passes`.
pub fn tapped(
    coordinator: &Arc<Coordinator>,
    invitation: Invitation,
    passes: fn(&RelayRequest) -> bool,
) -> (Relay, Arc<Mutex<Vec<RelayRequest>>>) {
    let (coordinator, requests) = (coordinator.clone(), Arc::new(Mutex::new(Vec::new())));
    let seen = requests.clone();
    let relay = Relay::in_memory(invitation, move |bytes: &[u8]| {
        if let Ok(WireRequest::Relay { request, .. }) = WireRequest::from_bytes(bytes) {
            seen.lock().push(request.clone());
            if !passes(&request) {
                return Ok(WireResponse::Accepted.to_bytes());
            }
        }
        Ok(coordinator.handle(bytes))
    });
    let relay = relay.unwrap();
    relay.sync().unwrap();
    (relay, requests)
}

pub fn as_relay(
    coordinator: &Coordinator,
    relay: &Invitation,
    request: RelayRequest,
) -> WireRequest {
    let status = coordinator.overview().unwrap().status.digest();
    WireRequest::Relay { token: relay.token, status, request }
}

fn signed_counts(sum: &[u8]) -> Vec<f32> {
    let count = |&word| vdaf::value(u64::from_le_bytes(word).into()) as f32 / f32::from(Entry::ONE);
    sum.as_chunks().0.iter().map(count).collect()
}

/// The square of an upload's greatest length, in devices.
const SENSITIVITY: f64 = Entry::BOUND as f64 / (Entry::ONE * Entry::ONE) as f64;

/// Checks `noise` against what `servers` times the whole noise must be.
#[track_caller]
fn audit(noise: &[f32], epsilon: Epsilon, servers: f64) {
    let (count, values) = (noise.len() as f64, || noise.iter().map(|&it| f64::from(it)));
    let needed = servers * SENSITIVITY / (2.0 * epsilon.rho());
    let moment = |power| values().map(|it| it.powi(power)).sum::<f64>() / count;
    let neighbours = values().zip(values().skip(1)).map(|(a, b)| a * b).sum::<f64>() / count;
    // Each bound is six standard errors.
    let error = 6.0 / count.sqrt();
    assert!(count > 10_000.0 && moment(1).abs() < error * needed.sqrt(), "{}", moment(1));
    assert!((moment(2) / needed - 1.0).abs() < error * 2f64.sqrt(), "{} {needed}", moment(2));
    assert!((moment(4) / moment(2).powi(2) - 3.0).abs() < error * 24f64.sqrt(), "{}", moment(4));
    assert!((neighbours / needed).abs() < error, "{neighbours}");
}

#[test]
fn each_server_adds_the_whole_noise_by_itself() {
    for epsilon in [1.0, 4.0].map(|it| Epsilon::try_from(it).unwrap()) {
        let (coordinator, issuer) = start(settings_of(1500).epsilon(Some(epsilon)));
        let invitation = issuer.invite(Role::Relay);
        let (relay, requests) = tapped(&coordinator, invitation.clone(), |request| {
            !matches!(request, RelayRequest::Collect { .. })
        });
        collect(&coordinator, &relay);
        // With no uploads, all that the relay gives up is its noise.
        let Some(RelayRequest::Collect { uploads, checksum, mut noisy_sum }) =
            requests.lock().pop()
        else {
            panic!("the relay gave up no sum");
        };
        let of_relay = signed_counts(&noisy_sum);
        audit(&of_relay, epsilon, 1.0);

        // A relay that adds none leaves the coordinator's.
        noisy_sum.fill(0);
        let silent = RelayRequest::Collect { uploads, checksum, noisy_sum };
        accept(&*coordinator, &as_relay(&coordinator, &invitation, silent));
        let own = coordinator.sums().unwrap().remove(0).counts;
        audit(&own, epsilon, 1.0);
        audit(&Vec::from_iter(own.iter().zip(of_relay).map(|(a, b)| a - b)), epsilon, 2.0);
    }
}

#[test]
fn the_real_sum_and_the_clear_one_have_both_noises_and_say_so() {
    let (coordinator, issuer) = start(noisy(settings_of(1500)));
    let relay = relay_of(&coordinator, &issuer);
    accept(&relay, &relayed(&relay, &issuer, &[3]));
    collect(&coordinator, &relay);
    for sum in [coordinator.sums().unwrap().remove(0), ClearRelay::new(coordinator).sum()] {
        audit(&sum.counts, Epsilon::DEFAULT, 2.0);
        let spent = SENSITIVITY / f64::from(sum.variance) / Epsilon::DEFAULT.rho();
        assert!((0.99..=1.0).contains(&spent), "{spent}");
    }
}
