//! The restaurants and the stays.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use csv::StringRecord;
use serde::Deserialize;

use super::trip::match_key;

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

/// A row of either table.
#[derive(Deserialize)]
struct Row {
    #[serde(rename = "Name", alias = "NAME")]
    name: String,
    #[serde(alias = "City")]
    city: String,
    #[serde(alias = "Average Cost")]
    price: f64,
    #[serde(rename = "Aggregate Rating", alias = "review rate number")]
    rating: f64,
    #[serde(rename = "Cuisines", alias = "house_rules")]
    traits: String,
    #[serde(rename = "room type")]
    room: Option<String>,
    #[serde(rename = "maximum occupancy")]
    guests: Option<f64>,
}

pub struct Tables {
    restaurants: Vec<Venue>,
    stays: Vec<Venue>,
    pub cuisines: BTreeSet<String>,
}

impl Tables {
    pub fn read(folder: &Path) -> Result<Self> {
        let read = |name| {
            let path = folder.join(name);
            venues(&path).with_context(|| format!("cannot read {}", path.display()))
        };
        let (restaurants, stays) = (read("restaurants.csv")?, read("accommodations.csv")?);
        let cuisines = restaurants.iter().flat_map(|venue| venue.traits.iter().cloned()).collect();
        Ok(Self { restaurants, stays, cuisines })
    }

    /// The venues for a slot in a city, which may have its state in brackets.
    pub fn offers(&self, slot: &str, city: &str) -> impl Iterator<Item = &Venue> + use<'_> {
        let city = match_key(city.split('(').next().unwrap_or(city));
        let table = if slot == "accommodation" { &self.stays } else { &self.restaurants };
        table.iter().filter(move |venue| venue.city == city)
    }

    /// The venue that a plan calls "Name, City".
    pub fn find(&self, slot: &str, value: &str) -> Option<&Venue> {
        let (name, city) = value.rsplit_once(',')?;
        self.offers(slot, city).find(|venue| match_key(&venue.name) == match_key(name))
    }
}

/// Rows with an empty field are skipped, as the benchmark's own tools do.
fn venues(path: &Path) -> Result<Vec<Venue>> {
    let mut reader = csv::Reader::from_path(path)?;
    let header = reader.headers()?.clone();
    let records: Vec<StringRecord> = reader.records().collect::<Result<_, _>>()?;
    let full = records.iter().filter(|record| record.iter().all(|field| !field.is_empty()));
    let venue = |Row { name, city, price, rating, traits, room, guests }| {
        let traits = traits.split([',', '&']).map(match_key).collect();
        let room = room.map(|room| match_key(&room)).zip(guests);
        Venue { name: name.replace('\n', " "), city: match_key(&city), price, rating, traits, room }
    };
    Ok(full.filter_map(|record| record.deserialize(Some(&header)).ok()).map(venue).collect())
}
