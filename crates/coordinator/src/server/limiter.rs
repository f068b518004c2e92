//! Limits on how often one address may ask, and on how much one device may send at once.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroU32;

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use nearlore_protocol::TokenId;
use parking_lot::Mutex;

pub(super) struct Limiter {
    requests: DefaultKeyedRateLimiter<IpAddr>,
    refusals: DefaultKeyedRateLimiter<IpAddr>,
    /// Those who have been refused as often again as they may ask. They get no more handshakes.
    flooding: Mutex<HashSet<IpAddr>>,
}

impl Limiter {
    pub fn per_minute(rate: u32) -> Self {
        let quota = Quota::per_minute(NonZeroU32::new(rate).unwrap_or(NonZeroU32::MIN));
        let (requests, refusals) = (RateLimiter::keyed(quota), RateLimiter::keyed(quota));
        Self { requests, refusals, flooding: Mutex::default() }
    }

    /// Counts a request, and says whether it is within the rate.
    pub fn admit(&self, address: IpAddr) -> bool {
        let address = subscriber(address);
        let admitted = self.requests.check_key(&address).is_ok();
        if !admitted && self.refusals.check_key(&address).is_err() {
            self.flooding.lock().insert(address);
        }
        admitted
    }

    pub fn is_flooding(&self, address: IpAddr) -> bool {
        self.flooding.lock().contains(&subscriber(address))
    }

    /// Forgets the addresses that have gone quiet, and gives flooders another chance. An address
    /// is kept only after a handshake, so calling this regularly bounds memory.
    pub fn prune(&self) {
        self.requests.retain_recent();
        self.refusals.retain_recent();
        self.flooding.lock().clear();
    }
}

/// The devices whose upload is being read. One token must not take the room of many.
#[derive(Default)]
pub(super) struct Uploading(Mutex<HashSet<TokenId>>);

pub(super) struct Turn<'a>(&'a Uploading, TokenId);

impl Uploading {
    /// `None` while this device has another turn.
    pub fn enter(&self, device: TokenId) -> Option<Turn<'_>> {
        let is_first = self.0.lock().insert(device);
        is_first.then(|| Turn(self, device))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.0.lock().remove(&self.1);
    }
}

/// One subscriber has a whole /64 of IPv6.
fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}
