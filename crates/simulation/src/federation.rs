use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use nearlore_coordinator::{
    ClearRelay, Coordinator, Identity, Listen, Relay, Server, Service, Settings,
};
use nearlore_device::{
    Catalog, Consent, Device, Epsilon, Event, ItemId, QuicTransport, Request, Sharing, Synced,
    Transport, TransportError,
};
use nearlore_protocol::{Issuer, Role, SecretKeys, Snapshot};
use parking_lot::Mutex;
use rayon::prelude::*;

use crate::{Dataset, Result, User};

/// How many items a case without candidates gets.
pub(crate) const TOP: usize = 10;

/// How devices reach the servers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Carrier {
    /// With no socket, and no secret shares: the uploads are summed in the clear, and then get both
    /// servers' noise. The sums are the same.
    Memory,
    /// QUIC on loopback, with a new, verified connection for each sync, and real secret shares.
    Quic,
}

/// A coordinator, usually with a relay, and the ways to them.
pub struct Federation {
    catalog: Arc<Catalog>,
    sharing: Sharing,
    issuer: Issuer,
    coordinator: Arc<Coordinator>,
    front: Front,
    /// While one device holds the latest snapshot, the others need not read it anew.
    reader: Mutex<Option<Device>>,
}

/// The server that devices talk to.
enum Front {
    Coordinator(Option<Socket>),
    Clear(ClearRelay),
    Relay { relay: Arc<Relay>, socket: Socket },
}

/// A server on loopback.
struct Socket(Server, Identity);

impl Federation {
    /// Starts a coordinator and a relay for devices that share this much.
    pub fn start(
        catalog: Arc<Catalog>,
        sharing: Sharing,
        epsilon: Option<Epsilon>,
        carrier: Carrier,
    ) -> Result<Self> {
        Self::new(catalog, sharing, epsilon, |coordinator, issuer| {
            if carrier == Carrier::Memory {
                return Ok(Front::Clear(ClearRelay::new(coordinator)));
            }
            let upstream = Socket::start(coordinator)?;
            let exchange = move |request: &[u8]| upstream.connect()?.exchange(request);
            let relay = Arc::new(Relay::in_memory(issuer.invite(Role::Relay), exchange)?);
            relay.sync()?;
            Ok(Front::Relay { socket: Socket::start(relay.clone())?, relay })
        })
    }

    /// Starts a coordinator alone. Its devices share concepts, and randomise them.
    pub fn without_relay(
        catalog: Arc<Catalog>,
        epsilon: Option<Epsilon>,
        carrier: Carrier,
    ) -> Result<Self> {
        Self::new(catalog, Sharing::Concepts, epsilon, |coordinator, _| {
            let socket = (carrier == Carrier::Quic).then(|| Socket::start(coordinator));
            Ok(Front::Coordinator(socket.transpose()?))
        })
    }

    fn new(
        catalog: Arc<Catalog>,
        sharing: Sharing,
        epsilon: Option<Epsilon>,
        front: impl FnOnce(Arc<Coordinator>, &Issuer) -> Result<Front>,
    ) -> Result<Self> {
        let settings = Settings::new(catalog.vocabulary().clone(), catalog.layout());
        let settings = settings.epsilon(epsilon).items(sharing == Sharing::Items);
        let (keys, issuer) = SecretKeys::generate();
        let coordinator = Arc::new(Coordinator::in_memory(settings, keys)?);
        let front = front(coordinator.clone(), &issuer)?;
        let reader = Mutex::default();
        let federation = Self { catalog, sharing, issuer, coordinator, front, reader };
        federation.hold_snapshot().map(|()| federation)
    }

    /// The coordinator.
    pub fn coordinator(&self) -> &Coordinator {
        &self.coordinator
    }

    /// A new device's consent, with its own invitation and the default allowance.
    pub fn invite(&self) -> Consent {
        let invitation = match self.front {
            Front::Coordinator(_) => self.issuer.invite(Role::Device),
            Front::Clear(_) => self.issuer.invite(Role::RelayedDevice).transparent(),
            Front::Relay { .. } => self.issuer.invite(Role::RelayedDevice),
        };
        Consent::new(self.sharing).invitation(invitation).independent_relay()
    }

    /// The same with no bound on its privacy loss, so that any epsilon can be tried.
    pub fn enrol(&self) -> Consent {
        self.invite().limit(None)
    }

    /// Syncs a device that was opened with a consent from this federation.
    pub fn sync(&self, device: &Device) -> Result<Synced> {
        Ok(device.sync(self.connect()?.as_mut())?)
    }

    /// Has each user's device report in the open epoch, calling `done` after each.
    ///
    /// A device is built from its history and dropped after its sync, so memory does not grow
    /// with the population. What it shares does not depend on maintenance, so there is none.
    ///
    /// So each reports as if it had news. A lasting device with the default consent does the same
    /// in a federation's first four epochs of items, while the taste axes still move.
    pub fn contribute(&self, users: &[User], done: impl Fn() + Sync) -> Result<()> {
        users.par_iter().try_for_each(|user| {
            self.sync(&device(&self.catalog, &user.events, self.enrol())?).map(|_| done())
        })
    }

    /// Ends the open epoch, and makes its snapshot available to devices.
    pub fn close_epoch(&self) -> Result<Snapshot> {
        let snapshot = match &self.front {
            Front::Coordinator(_) => self.coordinator.close_epoch()?,
            Front::Clear(relay) => relay.close_epoch()?,
            Front::Relay { relay, .. } => {
                self.coordinator.begin_close()?;
                relay.sync()?;
                let snapshot = self.coordinator.close_epoch()?;
                relay.sync()?;
                snapshot
            }
        };
        self.hold_snapshot().map(|()| snapshot)
    }

    fn hold_snapshot(&self) -> Result<()> {
        let reader = device(&self.catalog, &[], self.enrol())?;
        reader.fetch(self.connect()?.as_mut())?;
        reader.recommend(&Request::top(0))?;
        *self.reader.lock() = Some(reader);
        Ok(())
    }

    fn connect(&self) -> Result<Box<dyn Transport + '_>> {
        Ok(match &self.front {
            Front::Coordinator(None) => Box::new(&*self.coordinator),
            Front::Clear(relay) => Box::new(relay),
            Front::Coordinator(Some(socket)) | Front::Relay { socket, .. } => {
                Box::new(socket.connect().map_err(nearlore_device::Error::from)?)
            }
        })
    }
}

impl Socket {
    fn start<S: Service + 'static>(service: Arc<S>) -> Result<Self> {
        let identity = Identity::generate(&[Ipv4Addr::LOCALHOST.to_string()])?;
        // Every simulated device has the same address.
        let listen = Listen::on((Ipv4Addr::LOCALHOST, 0).into()).rate(None);
        Ok(Self(Server::start(service, &identity, listen)?, identity))
    }

    fn connect(&self) -> Result<QuicTransport, TransportError> {
        QuicTransport::new(&self.0.address().to_string(), self.1.certificate())
    }
}

/// A ranking for each of the dataset's cases, in order, each from its user's maintained device.
///
/// With a `federation`, each device then fetches the latest snapshot. `popularity` is that of
/// [`Request::popularity`].
pub fn rank_cases(
    catalog: &Arc<Catalog>,
    dataset: &Dataset,
    federation: Option<&Federation>,
    popularity: f32,
) -> Result<Vec<Vec<ItemId>>> {
    let mut by_user: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    dataset
        .cases
        .iter()
        .enumerate()
        .for_each(|(index, case)| by_user.entry(&case.user).or_default().push(index));
    let rank = |(name, cases): (&str, Vec<usize>)| {
        let events = dataset
            .users
            .binary_search_by(|user| user.name.as_str().cmp(name))
            .map_or(&[][..], |at| &dataset.users[at].events);
        let device =
            device(catalog, events, federation.map(Federation::enrol).unwrap_or_default())?;
        device.maintain(Duration::MAX)?;
        if let Some(federation) = federation {
            device.fetch(federation.connect()?.as_mut())?;
        }
        let rankings = cases.into_iter().map(|index| {
            let request = dataset.cases[index].request().popularity(popularity);
            let ranked = device.recommend(&request.map_err(nearlore_device::Error::from)?)?;
            Ok((index, ranked.into_iter().map(|recommendation| recommendation.item).collect()))
        });
        rankings.collect::<Result<Vec<_>>>()
    };
    let rankings: Vec<_> = by_user.into_par_iter().map(rank).collect::<Result<_>>()?;
    Ok(rankings.into_iter().flatten().collect::<BTreeMap<_, _>>().into_values().collect())
}

impl crate::Case {
    /// What the device is asked.
    pub fn request(&self) -> Request {
        match &self.candidates {
            Some(candidates) => Request::top(candidates.len()).among(candidates.iter().cloned()),
            None => Request::top(TOP),
        }
    }
}

/// A device that has lived through `events`.
fn device(catalog: &Arc<Catalog>, events: &[Event], consent: Consent) -> Result<Device> {
    let device = Device::builder().catalog(catalog.clone()).sharing(consent).open_in_memory()?;
    device.import(events.to_vec())?;
    Ok(device)
}
