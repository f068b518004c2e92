//! The restaurants and the stays.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result};

use super::trip::fold;

#[derive(Debug, Clone)]
pub struct Venue {
    pub name: String,
    city: String,
    pub price: f64,
    pub rating: f64,
    /// Cuisines or house rules, in lower case.
    pub traits: BTreeSet<String>,
    /// For a stay, its room type in lower case and how many it sleeps.
    pub room: Option<(String, f64)>,
}

pub struct Tables {
    restaurants: Vec<Venue>,
    stays: Vec<Venue>,
    pub cuisines: BTreeSet<String>,
}

impl Tables {
    pub fn read(folder: &Path) -> Result<Self> {
        let traits = |text: &str, between| text.split(between).map(fold).collect();
        let restaurants = rows(&folder.join("restaurants.csv"), |row| {
            Some(Venue {
                name: row.get("Name")?.clone(),
                city: fold(row.get("City")?),
                price: row.get("Average Cost")?.parse().ok()?,
                rating: row.get("Aggregate Rating")?.parse().ok()?,
                traits: traits(row.get("Cuisines")?, ','),
                room: None,
            })
        })?;
        let stays = rows(&folder.join("accommodations.csv"), |row| {
            Some(Venue {
                name: row.get("NAME")?.clone(),
                city: fold(row.get("city")?),
                price: row.get("price")?.parse().ok()?,
                rating: row.get("review rate number")?.parse().ok()?,
                traits: traits(row.get("house_rules")?, '&'),
                room: Some((
                    fold(row.get("room type")?),
                    row.get("maximum occupancy")?.parse().ok()?,
                )),
            })
        })?;
        let cuisines = restaurants.iter().flat_map(|venue| venue.traits.iter().cloned()).collect();
        Ok(Self { restaurants, stays, cuisines })
    }

    /// The venues for a slot in a city, which may have its state in brackets.
    pub fn offers(&self, slot: &str, city: &str) -> impl Iterator<Item = &Venue> + use<'_> {
        let city = fold(city.split('(').next().unwrap_or(city));
        let table = if slot == "accommodation" { &self.stays } else { &self.restaurants };
        table.iter().filter(move |venue| venue.city == city)
    }

    /// The venue that a plan calls "Name, City".
    pub fn find(&self, slot: &str, value: &str) -> Option<&Venue> {
        let (name, city) = value.rsplit_once(',')?;
        self.offers(slot, city).find(|venue| fold(&venue.name) == fold(name))
    }
}

/// Rows with an empty field are skipped, as the benchmark's own tools do.
fn rows(
    path: &Path,
    read: impl Fn(&HashMap<String, String>) -> Option<Venue>,
) -> Result<Vec<Venue>> {
    let about = || format!("cannot read {}", path.display());
    let rows: Vec<HashMap<String, String>> = csv::Reader::from_path(path)
        .with_context(about)?
        .deserialize()
        .collect::<Result<_, _>>()
        .with_context(about)?;
    Ok(rows
        .iter()
        .filter(|row| row.values().all(|field| !field.is_empty()))
        .filter_map(read)
        .collect())
}
