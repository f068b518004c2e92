//! How many rows of IMDb's and Letterboxd's exports are linked to MovieLens, and how many wrongly.
//!
//! A tenth of ml-latest-small's 9,742 films are kept out of the catalogue. Each film is then
//! written as those services would: with its article in front, other punctuation, accents and
//! numerals, and for 8% a year that is off by one. 35 model-written titles follow no rule.
//!
//! | rows | catalogue | linked, of the 8,768 that it has | wrong, of all links | linked, of the 974 that it lacks |
//! | --- | --- | --- | --- | --- |
//! | IMDb | with IMDb ids | 100% | 0% | 0 |
//! | IMDb | titles only | 99.77% | 0.03% | 3 |
//! | Letterboxd | with IMDb ids | 99.76% | 0.05% | 3 |
//!
//! The figures are the same in either order of import. A wrong link is to a namesake of the same or
//! the next year.

pub mod genres;
mod spelling;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use nearlore_core::catalog::{Embeddings, Value};
use nearlore_device::{Archive, Catalog, Device, Erasure, Item, ItemId, Timestamp};
use nearlore_import::Importer;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use self::spelling::Service;

/// One film in this many is kept out of the catalogue, and must stay unlinked.
const ABSENT: usize = 10;
/// The rows of one history.
const HISTORY: usize = 1000;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of ml-latest-small
    dir: PathBuf,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Print each row that is linked wrongly, or not at all
    #[arg(long)]
    list: bool,
    /// Instead, measure time and size with the catalogue padded to this many films
    #[arg(long, value_name = "FILMS")]
    cost: Option<usize>,
}

struct Film {
    item: Item,
    imdb: String,
}

pub fn run(args: Args) -> Result<()> {
    let mut random = StdRng::seed_from_u64(args.seed);
    let mut films = read_films(&args.dir)?;
    films.shuffle(&mut random);
    let listed = &films[films.len() / ABSENT..];
    if let Some(size) = args.cost {
        return cost(&films, listed, size, &mut random);
    }
    println!("| rows | catalogue | first | linked | wrong | of absent films |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for (service, has_ids) in
        [(Service::Imdb, true), (Service::Imdb, false), (Service::Letterboxd, true)]
    {
        let items = listed.iter().map(|film| film.item(has_ids)).collect();
        let catalog = Arc::new(Catalog::build(items, None)?);
        let file = service.file(&films, &mut random);
        for first in ["catalogue", "history"] {
            let rows = link(&file, &catalog, first == "catalogue")?;
            let (mut right, mut wrong, mut invented) = (0, 0, 0);
            for (row, title, found) in rows {
                let film = &films[row];
                let truth = catalog.item(&film.item.id);
                let found = catalog.item(&found);
                match (found, truth) {
                    (None, None) => continue,
                    _ if found == truth => right += 1,
                    (None, _) => {}
                    _ => (wrong, invented) = (wrong + 1, invented + usize::from(truth.is_none())),
                }
                if args.list && found != truth && first == "history" {
                    let found = found.map_or("nothing", Item::label);
                    eprintln!("{title} is {}, and was linked to {found}", film.item.title);
                }
            }
            let percent = |count: usize, of: usize| 100.0 * count as f64 / of as f64;
            println!(
                "| {service:?} | {} | {first} | {:.2}% | {:.2}% | {invented} of {} |",
                if has_ids { "with ids" } else { "titles only" },
                percent(right, listed.len()),
                percent(wrong, right + wrong),
                films.len() - listed.len(),
            );
        }
    }
    Ok(())
}

/// For each row of `file` that the importer keeps: its number, its title, and the id under which a device lists it.
fn link(
    file: &str,
    catalog: &Arc<Catalog>,
    is_first: bool,
) -> Result<Vec<(usize, String, ItemId)>> {
    let at_first = if is_first { catalog.clone() } else { Catalog::empty().into() };
    let device = Device::builder().catalog(at_first).open_in_memory()?;
    let read = Importer::new(Timestamp(0)).read(file.as_bytes())?;
    let titles: HashMap<_, _> = read.items.iter().map(|it| (&it.id, &it.title)).collect();
    device.merge(Archive::of(read.events.clone()).with_items(read.items.clone()))?;
    if !is_first {
        device.set_catalog(catalog.clone())?;
    }
    let own = device.catalog()?;
    let rows = read.events.iter().filter_map(|event| {
        let (days, id) = ((event.at.0 - read.events[0].at.0) as f64 / 86_400_000.0, event.item()?);
        Some((days.round() as usize, titles[id].clone(), own.listed_id(id).clone()))
    });
    Ok(rows.collect())
}

/// What a history costs beside a large catalogue with embeddings.
fn cost(films: &[Film], listed: &[Film], size: usize, random: &mut StdRng) -> Result<()> {
    let mut items: Vec<Item> = listed.iter().map(|film| film.item(true)).collect();
    let words: Vec<&str> = films.iter().flat_map(|it| it.item.bare_title().split(' ')).collect();
    for number in items.len()..size {
        let title = [(); 3].map(|()| words[random.random_range(0..words.len())]).join(" ");
        let title = format!("{title} ({})", random.random_range(1920..2024));
        let item = Item::new(format!("x{number}").parse()?, title);
        let item = item.with_tags(&films[number % films.len()].item.tags);
        items.push(Film { item, imdb: format!("tt9{number:07}") }.item(true));
    }
    let vector = |_| (0..384).map(|_| random.random_range(-0.1..0.1)).collect();
    let vectors: Vec<Vec<f32>> = items.iter().map(vector).collect();
    let catalog =
        Catalog::build(items, Some(Embeddings { embedder: "random", vectors: &vectors }))?;
    let (pack, catalog, folder) = (catalog.to_bytes(), Arc::new(catalog), tempfile::tempdir()?);

    let absent = films.len() - listed.len();
    let file = Service::Letterboxd.file(&films[absent - HISTORY / ABSENT..][..HISTORY], random);
    let read = Importer::new(Timestamp(0)).read(file.as_bytes())?;
    let erased = Erasure::Event(read.events[0].id.clone());
    let open = || Device::builder().catalog(catalog.clone()).open(folder.path(), "ann");
    let device = open()?;
    timed("reading the pack", || Catalog::from_bytes(&pack))?;
    timed("import", || device.merge(Archive::of(read.events).with_items(read.items)))?;
    drop(device);
    let device = timed("opening", open)?;
    timed("erasing one event", || device.forget(&erased))?;
    drop(device);
    let sizes = folder.path().read_dir()?.map(|entry| Ok(entry?.metadata()?.len()));
    let store = sizes.sum::<Result<u64>>()?;
    println!("store: {:.1} MB; pack: {:.1} MB", store as f64 / 1e6, pack.len() as f64 / 1e6);
    Ok(())
}

fn timed<T>(what: &str, work: impl FnOnce() -> T) -> T {
    let (start, result) = (Instant::now(), work());
    println!("{what}: {:.2} s", start.elapsed().as_secs_f64());
    result
}

impl Film {
    fn item(&self, with_id: bool) -> Item {
        let mut item = self.item.clone();
        item.attributes.extend(with_id.then(|| ("imdb".into(), Value::Text(self.imdb.clone()))));
        item
    }
}

fn read_films(dir: &Path) -> Result<Vec<Film>> {
    let rows = |name: &str| -> Result<Vec<(String, String, String)>> {
        let mut reader = csv::Reader::from_path(dir.join(name)).with_context(|| name.to_owned())?;
        Ok(reader.deserialize().collect::<Result<_, _>>()?)
    };
    let links: HashMap<_, _> = rows("links.csv")?.into_iter().map(|it| (it.0, it.1)).collect();
    let film = |(id, title, genres): (String, String, String)| {
        let item = Item::new(id.parse()?, title.trim()).with_tags(genres.split('|'));
        Ok(Film { item, imdb: format!("tt{}", links.get(&id).context("a film has no link")?) })
    };
    rows("movies.csv")?.into_iter().map(film).collect()
}
