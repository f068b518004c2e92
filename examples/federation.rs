//! Devices that learn from each other over QUIC: `cargo run --example federation`.

use std::{error::Error, sync::Arc};

use nearlore_coordinator::{
    Coordinator, Identity, Listen, Relay, Role, SecretKeys, Server, Service, Settings,
};
use nearlore_device::{
    Action, Catalog, Consent, Device, Draft, Item, QuicTransport, Request, Sharing,
};

fn main() -> Result<(), Box<dyn Error>> {
    // The app ships one catalogue to every device, and its vocabulary to the coordinator.
    let mut items = Vec::new();
    for aisle in ["tents", "teapots", "stoves", "pianos"] {
        for number in 0..8 {
            let name = format!("{aisle}{number}");
            items.push(Item::new(name.parse()?, name).with_tags([aisle]));
        }
    }
    let catalog = Arc::new(Catalog::build(items, None)?);
    let settings = Settings::new(catalog.vocabulary().clone(), catalog.layout()).items(true);
    let (keys, back_end) = SecretKeys::generate();
    let coordinator = Arc::new(Coordinator::in_memory(settings, keys)?);

    // In earnest, another party runs the relay, and reaches the coordinator over QUIC too.
    let upstream = coordinator.clone();
    let upstream = move |request: &[u8]| Ok(upstream.handle(request));
    let relay = Arc::new(Relay::in_memory(back_end.invite(Role::Relay), upstream)?);
    relay.sync()?;
    let identity = Identity::generate(&["127.0.0.1"])?;
    let server = Server::start(relay.clone(), &identity, Listen::on("127.0.0.1:0".parse()?))?;

    let connect = || QuicTransport::new(&server.address().to_string(), identity.certificate());
    let shopper = |purchases: &[&str]| -> Result<Device, Box<dyn Error>> {
        let invitation = back_end.invite(Role::RelayedDevice);
        let consent = Consent::new(Sharing::Items).invitation(invitation).independent_relay();
        let device =
            Device::builder().catalog(catalog.clone()).sharing(consent).open_in_memory()?;
        for item in purchases {
            device.record(Draft::action(item.parse()?, Action::Purchase))?;
        }
        Ok(device)
    };

    // Nothing in the catalogue says which stove is the good one, but these simulated shoppers know.
    for _ in 0..200 {
        shopper(&["tents1", "stoves1"])?.sync(&mut connect()?)?;
    }
    // The epoch ends. Each server adds its own noise to its own sum before the two meet.
    coordinator.begin_close()?;
    relay.sync()?;
    coordinator.close_epoch()?;
    relay.sync()?;

    let device = shopper(&["tents0"])?;
    let request =
        Request::top(1).among(["teapots0".parse()?, "stoves0".parse()?, "stoves1".parse()?]);
    let best = device.recommend(&request)?.remove(0);
    println!("Alone:  {}. {}", best.title, best.reason);
    for sentence in device.describe(&device.sync(&mut connect()?)?.sent)? {
        println!("Sent:   {sentence}");
    }
    let best = device.recommend(&request)?.remove(0);
    println!("Shared: {}. {}", best.title, best.reason);
    Ok(())
}
