use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use nearlore_coordinator::{Coordinator, Identity, Server};
use nearlore_device::{
    Catalog, Device, Epsilon, Event, ItemId, QuicTransport, Request, Sharing, Synced,
};
use rayon::prelude::*;

use crate::{Dataset, Result, User};

/// How many items a case without candidates gets.
const TOP: usize = 10;

/// How devices reach the coordinator.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Carrier {
    /// The same bytes, with no socket and no encryption.
    Memory,
    /// QUIC on loopback, with a new, verified connection for each sync.
    Quic,
}

/// A coordinator, and the way to it.
pub struct Federation {
    catalog: Arc<Catalog>,
    coordinator: Arc<Coordinator>,
    quic: Option<(Server, Identity)>,
}

impl Federation {
    /// Starts a coordinator for the catalogue's vocabulary.
    pub fn start(
        catalog: Arc<Catalog>,
        epsilon: Option<Epsilon>,
        carrier: Carrier,
    ) -> Result<Self> {
        let coordinator = Arc::new(Coordinator::in_memory(catalog.vocabulary().clone(), epsilon)?);
        let mut quic = None;
        if carrier == Carrier::Quic {
            let identity = Identity::generate(&[Ipv4Addr::LOCALHOST.to_string()])?;
            quic = Some((
                Server::start(coordinator.clone(), &identity, (Ipv4Addr::LOCALHOST, 0).into())?,
                identity,
            ));
        }
        Ok(Self { catalog, coordinator, quic })
    }

    /// The coordinator, for closing an epoch.
    pub fn coordinator(&self) -> &Coordinator {
        &self.coordinator
    }

    /// Syncs one device with the coordinator.
    pub fn sync(&self, device: &Device) -> Result<Synced> {
        Ok(match &self.quic {
            Some((server, identity)) => {
                let transport =
                    QuicTransport::new(&server.address().to_string(), identity.certificate());
                device.sync(&mut transport.map_err(nearlore_device::Error::from)?)?
            }
            None => device.sync(&mut self.coordinator.as_ref())?,
        })
    }

    /// Has each user's device sync in the open epoch, calling `done` after each.
    ///
    /// A device is built from its history and dropped after its sync, so memory does not grow
    /// with the population.
    pub fn contribute(&self, users: &[User], done: impl Fn() + Sync) -> Result<()> {
        users.par_iter().try_for_each(|user| {
            self.sync(&device(&self.catalog, &user.events, Sharing::Concepts)?).map(|_| done())
        })
    }
}

/// A ranking for each of the dataset's cases, in order, each from its user's device.
///
/// With a `federation`, each device syncs first. `popularity` is that of [`Request::popularity`].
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
        let device = device(
            catalog,
            events,
            if federation.is_some() { Sharing::Concepts } else { Sharing::Off },
        )?;
        federation.map(|federation| federation.sync(&device)).transpose()?;
        let rankings = cases.into_iter().map(|index| {
            let request = match &dataset.cases[index].candidates {
                Some(candidates) => {
                    Request::top(candidates.len()).among(candidates.iter().cloned())
                }
                None => Request::top(TOP),
            };
            let ranked = device.recommend(
                &request.popularity(popularity).map_err(nearlore_device::Error::from)?,
            )?;
            Ok((index, ranked.into_iter().map(|recommendation| recommendation.item).collect()))
        });
        rankings.collect::<Result<Vec<_>>>()
    };
    let rankings: Vec<_> = by_user.into_par_iter().map(rank).collect::<Result<_>>()?;
    Ok(rankings.into_iter().flatten().collect::<BTreeMap<_, _>>().into_values().collect())
}

/// A maintained device that has lived through `events`.
fn device(catalog: &Arc<Catalog>, events: &[Event], sharing: Sharing) -> Result<Device> {
    let device = Device::builder().catalog(catalog.clone()).sharing(sharing).open_in_memory()?;
    device.import(events.to_vec())?;
    device.maintain(Duration::MAX)?;
    Ok(device)
}
