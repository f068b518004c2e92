//! A reading app's memory of one user: `cargo run --example embed`.

use std::{error::Error, sync::Arc, time::Duration};

use nearlore_device::{Action, Catalog, Device, Draft, Item, Request};

fn main() -> Result<(), Box<dyn Error>> {
    let shelves = [
        ("science fiction", ["Dune", "Solaris", "Foundation"]),
        ("romance", ["Emma", "Persuasion", "Jane Eyre"]),
        ("horror", ["Dracula", "Carrie", "Frankenstein"]),
    ];
    let mut items = Vec::new();
    for (tag, title) in shelves.iter().flat_map(|(tag, titles)| titles.map(|title| (*tag, title))) {
        items.push(Item::new(title.parse()?, title).with_tags([tag]));
    }
    let (catalog, folder) = (Arc::new(Catalog::build(items, None)?), tempfile::tempdir()?);
    let device = Device::builder().catalog(catalog).open(folder.path(), "ann")?;

    device.record(Draft::action("Dune".parse()?, Action::Finish))?;
    device.record(Draft::action("Solaris".parse()?, Action::Purchase))?;
    device.record(Draft::action("Carrie".parse()?, Action::Dislike))?;
    device.maintain(Duration::from_secs(5))?;

    println!("{}", device.profile()?.text);
    for book in device.recommend(&Request::top(2))? {
        println!("{}: {}", book.title, book.reason);
    }
    Ok(())
}
