//! What reasons in the model's words add to coded ones.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use nearlore_coordinator::{Coordinator, Role, Settings};
use nearlore_device::{Consent, Device, Sharing};
use nearlore_model::Models;
use nearlore_protocol::{SecretKeys, Share};

use crate::data;

const DEVICES: usize = 500;

/// Real devices write prose and upload it, with no noise so that coded reasons have their best chance.
pub fn run(folder: &Path, model: &str) -> Result<()> {
    let (dataset, catalog) = data::load(folder)?;
    let model = Models::new(Models::default_folder()).language_model(model)?;
    let (keys, issuer) = SecretKeys::generate();
    let settings = Settings::new(catalog.vocabulary().clone(), catalog.layout());
    let coordinator = Coordinator::in_memory(settings.epsilon(None).prose(true), keys)?;
    let (started, mut clauses, mut devices) = (Instant::now(), Vec::new(), 0);
    for user in dataset.users.iter().filter(|user| user.events.len() > 1).take(DEVICES) {
        let consent = Consent::new(Sharing::Concepts).invitation(issuer.invite(Role::Device));
        let builder = Device::builder().catalog(catalog.clone()).model(model.clone());
        let device = builder.sharing(consent.limit(None).prose()).open_in_memory()?;
        device.import(user.events.clone())?;
        if let Some(Share::Prose { text, .. }) = device.reflect(Duration::from_secs(60))? {
            clauses.push(text);
        }
        device.sync(&mut &coordinator)?;
        devices += 1;
    }
    let (each, distinct) =
        (started.elapsed() / devices.max(1), clauses.iter().collect::<HashSet<_>>().len());
    println!(
        "{devices} devices, {each:.2?} each: {} clauses passed the filter, {distinct} distinct",
        clauses.len()
    );

    let branches = coordinator.close_epoch()?.branches;
    let coded = branches.iter().filter(|branch| !branch.reasons.is_empty()).count();
    let worded: Vec<_> = branches.iter().filter(|branch| branch.prose.is_some()).collect();
    let only = worded.iter().filter(|branch| branch.reasons.is_empty()).count();
    println!(
        "{coded} branches have coded reasons, {} have prose, and {only} have only prose",
        worded.len()
    );
    worded
        .iter()
        .filter_map(|branch| branch.sentence(catalog.vocabulary()))
        .for_each(|line| println!("{line}"));
    Ok(())
}
