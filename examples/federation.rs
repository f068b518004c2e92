//! Devices that learn from each other over QUIC: `cargo run --example federation`.

use std::{error::Error, sync::Arc};

use nearlore_coordinator::{Coordinator, Epsilon, Identity, Server};
use nearlore_device::{Action, Catalog, Device, Draft, Item, QuicTransport, Request, Sharing};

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
    let coordinator =
        Arc::new(Coordinator::in_memory(catalog.vocabulary().clone(), Some(Epsilon::DEFAULT))?);
    let identity = Identity::generate(&["127.0.0.1"])?;
    let server = Server::start(coordinator.clone(), &identity, "127.0.0.1:0".parse()?)?;

    let connect = || QuicTransport::new(&server.address().to_string(), identity.certificate());
    let shopper = |purchases: &[&str]| -> Result<Device, Box<dyn Error>> {
        let device = Device::builder()
            .catalog(catalog.clone())
            .sharing(Sharing::Concepts)
            .open_in_memory()?;
        for item in purchases {
            device.record(Draft::action(item.parse()?, Action::Purchase))?;
        }
        Ok(device)
    };

    // Nothing in the catalogue links tents to stoves, but these simulated shoppers do.
    for _ in 0..200 {
        shopper(&["tents1", "stoves1"])?.sync(&mut connect()?)?;
    }
    coordinator.close_epoch()?;

    let device = shopper(&["tents0"])?;
    let request =
        Request::top(1).among(["teapots0".parse()?, "stoves0".parse()?, "pianos0".parse()?]);
    let best = device.recommend(&request)?.remove(0);
    println!("Alone:  {}. {}", best.title, best.reason);
    for unit in device.sync(&mut connect()?)?.sent {
        println!("Sent:   {}", catalog.vocabulary().sentence(&unit).unwrap_or_default());
    }
    let best = device.recommend(&request)?.remove(0);
    println!("Shared: {}. {}", best.title, best.reason);
    Ok(())
}
