//! `nearlore demo`: the whole of nearlore on a small catalogue of films, in a temporary folder.

mod population;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use nearlore_api::{self as api, Recommendation};
use nearlore_device::{Builder, Catalog, Device, Epsilon, Session, Sharing, pack};
use nearlore_simulation::{Carrier, Federation};
use serde_json::{Map, Value, json};

use super::memory::belief_line;
use super::{catalog, share};
use crate::output::{self, count};
use crate::{Context, progress};

const FILMS: &[u8] = include_bytes!("../../../demo/films.csv");
/// What the demo's person says of themselves, and later how they have changed their mind.
const INTRODUCTION: [&str; 2] = [
    "I'm a paramedic in Cardiff, and there's nothing I like more than westerns after a long shift. \
     My daughter Mali is mad about animation.",
    "Please keep horror off my list for good, it gives me nightmares. Oh, and it's film \
     club on Thursday.",
];
const CHANGE_OF_MIND: &str = "After a whole winter of them I'm sick to death of westerns. These \
    days I can't get enough of musicals. We've moved to Swansea, by the way.";
const BUDGET: Duration = Duration::from_secs(120);
const POPULATION: usize = 2000;
const SHOWN: usize = 6;

pub fn run(context: &Context) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut story = Story { json: context.json.then(Map::new), chapters: 0 };

    let catalog = Arc::new(films(&folder.path().join("films.pack"), context)?);
    let builder = context.with_model(Device::builder().catalog(catalog.clone()))?;
    let builder = context.embedder()?.into_iter().fold(builder, Builder::embedder);
    story.tell(
        "catalog",
        "Well-known films",
        json!({"items": catalog.items().len()}),
        [catalog::summary(&catalog)],
    )?;

    let session = Session::new(builder.open(folder.path(), "demo")?, "demo");
    let device = session.device();
    device.import(population::person())?;
    let events = session.events(api::Events::default())?.events;
    let history: Vec<String> =
        events.iter().rev().map(|event| format!("{:.10}  {}", event.at, event.text)).collect();
    story.tell(
        "history",
        "One made-up person's history, which stays on the device",
        json!(history),
        &history,
    )?;

    story.words("said", "What they say, and what is read from it", &session, &INTRODUCTION)?;
    let maintenance = device.maintain(BUDGET)?;
    let beliefs = session.beliefs(api::Beliefs::default())?.beliefs;
    story.tell(
        "beliefs",
        "What the device believes",
        json!(beliefs),
        beliefs.iter().map(belief_line),
    )?;
    let profile = device.profile()?;
    let credit = profile.model.as_ref().map_or(maintenance.wording.to_string(), |model| {
        format!("worded by {model}, and checked against the beliefs")
    });
    story.tell(
        "profile",
        "The profile",
        json!({"text": profile.text, "model": profile.model}),
        [&profile.text, &format!("({credit})")],
    )?;

    let everything = api::Recommend { count: Some(u32::MAX), ..Default::default() };
    let rank_all = || session.recommend(everything.clone()).map(|reply| reply.items);
    let first = rank_all()?;
    story.ranking("first", "Recommendations from this history and these words", &first, None)?;

    story.words("change", "A change of mind", &session, &[CHANGE_OF_MIND])?;
    let before = rank_all()?;
    story.ranking("before", "Recommendations that follow it", &before, Some(&first))?;

    let federation = Federation::start(
        catalog.clone(),
        Sharing::Concepts,
        Some(Epsilon::DEFAULT),
        Carrier::Quic,
    )?;
    device.set_sharing(federation.enrol());
    federation.sync(device)?;
    let sent = session.sharing(api::ReadSharing {})?.sent;
    let lines = share::sentences(&sent).chain([
        "(They went as two random-looking shares, one for each server. No item is named.)"
            .to_owned(),
    ]);
    story.tell("sent", "Exactly what left the device, over QUIC", json!(sent), lines)?;

    let bar = progress::bar("syncing simulated devices", POPULATION);
    federation.contribute(&population::simulated(&catalog, POPULATION), || bar.inc(1))?;
    drop(bar);
    let bytes = federation.close_epoch()?.to_bytes().len();
    let lines = [
        format!(
            "{} sent their own units. Their histories are generated, not real.",
            count(POPULATION, "simulated device")
        ),
        format!(
            "Each server added noise (epsilon {}), and the coordinator published a snapshot of {bytes} bytes.",
            Epsilon::DEFAULT
        ),
    ];
    story.tell(
        "population",
        "A simulated population",
        json!({"simulated": true, "devices": POPULATION, "snapshot_bytes": bytes}),
        lines,
    )?;

    federation.sync(device)?;
    story.ranking("after", "Recommendations after the sync", &rank_all()?, Some(&before))?;
    story.json.map_or(Ok(()), |json| output::print_json(&Value::Object(json).to_string()))
}

fn films(path: &std::path::Path, context: &Context) -> Result<Catalog> {
    let items = nearlore_import::read_catalog(FILMS)?.rows;
    let (embedder, progress) = (context.embedder()?, progress::for_embedding());
    let mut options = pack::Options::default();
    options.embedder = embedder.as_deref();
    options.progress = Some(&progress);
    Ok(pack::import(path, items, options)?.catalog)
}

/// Prints each chapter as it happens, or collects them all for `--json`.
struct Story {
    json: Option<Map<String, Value>>,
    chapters: usize,
}

impl Story {
    fn tell(
        &mut self,
        key: &str,
        title: &str,
        json: Value,
        lines: impl IntoIterator<Item = impl std::fmt::Display>,
    ) -> Result<()> {
        if let Some(all) = &mut self.json {
            all.insert(key.to_owned(), json);
            return Ok(());
        }
        self.chapters += 1;
        let body = lines.into_iter().map(|line| format!("   {line}"));
        output::print_lines(
            [format!("{}. {title}", self.chapters)].into_iter().chain(body).chain([String::new()]),
        )
    }

    /// Tells the device each paragraph, and shows the beliefs that began and ended with it.
    fn words(&mut self, key: &str, title: &str, session: &Session, texts: &[&str]) -> Result<()> {
        let (mut json, mut lines) = (Vec::new(), Vec::new());
        let beliefs = || session.beliefs(api::Beliefs::default()).map(|reply| reply.beliefs);
        for &text in texts {
            let old = beliefs()?;
            let budget = Some(api::Budget(BUDGET));
            let told =
                session.tell(api::Tell { text: text.into(), budget, ..Default::default() })?;
            output::warn(&told.warnings);
            let new = beliefs()?;
            let [ended, formed] = [(&old, &new), (&new, &old)].map(|(these, others)| {
                let only = these.iter().filter(|it| others.iter().all(|other| other.id != it.id));
                only.map(|belief| &belief.statement).collect::<Vec<_>>()
            });
            lines.push(format!("“{text}”"));
            lines.extend(ended.iter().map(|statement| format!("  - {statement}")));
            lines.extend(formed.iter().map(|statement| format!("  + {statement}")));
            json.push(json!({"text": text, "ended": ended, "formed": formed}));
        }
        self.tell(key, title, json.into(), lines)
    }

    fn ranking(
        &mut self,
        key: &str,
        title: &str,
        ranking: &[Recommendation],
        earlier: Option<&[Recommendation]>,
    ) -> Result<()> {
        let was =
            |item: &Recommendation| earlier?.iter().position(|other| other.item_id == item.item_id);
        let rise = |&(index, item): &(usize, &Recommendation)| was(item)?.checked_sub(index);
        let riser = ranking
            .iter()
            .enumerate()
            .take(5 * SHOWN)
            .skip(SHOWN)
            .filter(|entry| rise(entry).is_some())
            .max_by_key(rise);
        let top = ranking.iter().take(SHOWN);
        let lines = top.clone().enumerate().chain(riser).flat_map(|(index, item)| {
            let moved = was(item).filter(|&was| was != index).map(|was| {
                format!("  [{} from {}]", if was > index { "up" } else { "down" }, was + 1)
            });
            [
                format!("{:>2}. {}{}", index + 1, item.title, moved.unwrap_or_default()),
                format!("    {}", item.reason),
            ]
        });
        self.tell(key, title, json!(top.collect::<Vec<_>>()), lines)
    }
}
