use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_secs(60);
/// A window ends early once it has seen this many addresses, which bounds memory.
const MAX_ADDRESSES: usize = 1 << 20;

/// Counts each address's requests in the current minute. Addresses are kept no longer than that.
pub(super) struct Limiter {
    rate: Option<u32>,
    window: Mutex<(Instant, HashMap<IpAddr, u32>)>,
}

impl Limiter {
    pub fn new(rate: Option<u32>) -> Self {
        Self { rate, window: Mutex::new((Instant::now(), HashMap::new())) }
    }

    /// Counts a request, and says whether it is within the rate.
    pub fn admit(&self, address: IpAddr) -> bool {
        self.rate.is_none_or(|rate| {
            let mut window = self.window();
            let count = window.1.entry(subscriber(address)).or_default();
            *count = count.saturating_add(1);
            *count <= rate
        })
    }

    /// Whether the address has gone on so far past its refusals that it gets no more handshakes.
    pub fn is_flooding(&self, address: IpAddr) -> bool {
        let count = || self.window().1.get(&subscriber(address)).copied().unwrap_or(0);
        self.rate.is_some_and(|rate| count() > rate.saturating_mul(2))
    }

    fn window(&self) -> MutexGuard<'_, (Instant, HashMap<IpAddr, u32>)> {
        let mut window = self.window.lock().unwrap_or_else(PoisonError::into_inner);
        if window.0.elapsed() >= WINDOW || window.1.len() >= MAX_ADDRESSES {
            *window = (Instant::now(), HashMap::new());
        }
        window
    }
}

/// One subscriber has a whole /64 of IPv6.
fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}
