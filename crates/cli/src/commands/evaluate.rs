//! `nearlore evaluate`.

use std::path::PathBuf;

use anyhow::Result;
use nearlore_device::{Catalog, Item, ItemId, Sharing, pack};
use nearlore_simulation::{Carrier, Evaluation, Federation, Score};
use serde_json::json;

use super::{log, simulate};
use crate::output::{self, count};
use crate::parse::{self, Privacy};
use crate::{Context, progress};

/// A relay forwards no fewer uploads than this.
const MIN_DEVICES: usize = 100;

#[derive(clap::Args)]
#[command(after_help = "Each person's last liked item is hidden, and their device then picks ten \
items from the whole catalogue. The hit rate is the share of people whose hidden item is among the \
ten. NDCG also rewards a higher place. The last column compares each person with themselves, so it \
is the one that shows whether a difference is real. Nothing in the home folder is changed.")]
pub struct Evaluate {
    /// A file with the columns user_id and item_id, and perhaps time and rating
    log: PathBuf,
    #[command(flatten)]
    conventions: log::Conventions,
    /// The most people to test
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(20..))]
    people: u32,
    /// The privacy budget of each round of sharing; lower adds more noise, and `none` adds none
    #[arg(long, default_value = "4", value_parser = parse::privacy)]
    epsilon: Privacy,
    /// How many rounds of sharing to simulate; 0 leaves sharing out
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(..=1000))]
    rounds: u32,
}

impl Evaluate {
    pub fn run(self, context: &Context) -> Result<()> {
        let log = log::read(&self.log, &self.conventions)?;
        let catalog = match pack::load(context.home.pack_path())? {
            Some(catalog) => catalog,
            None => {
                output::note(
                    "note: there is no catalogue, so items are known only by their ids; `nearlore catalog import FILE` gives them titles and tags",
                );
                let ids = log.item_ids().into_iter().map(ItemId::new);
                Catalog::build(
                    ids.map(|id| id.map(|id| Item::new(id, ""))).collect::<Result<_, _>>()?,
                    None,
                )?
            }
        };
        let histories = log.into_histories(&catalog);
        if histories.unknown > 0 {
            let rows = count(histories.unknown, "row");
            output::note(format!("note: left out {rows} whose item is not in the catalogue"));
        }
        let evaluation = Evaluation::new(catalog, &histories, self.people as usize)?;

        let mut rows = vec![("popularity", "most popular items", evaluation.popularity())];
        output::note("ranking on each device…");
        rows.push(("alone", "nearlore alone", evaluation.devices(None)?));
        match evaluation.learned(&progress::counting("learning")) {
            Ok(score) => rows.push(("learned", "with a learned pack", score)),
            Err(error) => output::note(format!("note: no pack was learned: {error}")),
        }
        let devices = evaluation.users().len();
        if self.rounds > 0 && devices < MIN_DEVICES {
            output::note(format!("note: sharing is left out, since it needs {MIN_DEVICES} people"));
        } else if self.rounds > 0 {
            let catalog = evaluation.catalog().clone();
            let federation =
                Federation::start(catalog, Sharing::Items, self.epsilon.0, Carrier::Memory)?;
            simulate::run_rounds(&federation, evaluation.users(), self.rounds)?;
            rows.push(("sharing", "with sharing", evaluation.devices(Some(&federation))?));
        }
        self.print(&evaluation, &rows, context)
    }

    fn print(
        &self,
        evaluation: &Evaluation,
        rows: &[(&str, &str, Score)],
        context: &Context,
    ) -> Result<()> {
        let (people, items) = (evaluation.people(), evaluation.catalog().items().len());
        let line = |cells: [&str; 4]| {
            format!("{:<22}{:<16}{:<16}{}", cells[0], cells[1], cells[2], cells[3])
        };
        let mut lines = vec![
            format!(
                "The last choice of {people} people was withheld. How often is it among 10 picks from {}?",
                count(items, "item")
            ),
            String::new(),
            line(["", "hit rate", "NDCG", "hit rate over popularity"]),
        ];
        lines.extend(rows.iter().enumerate().map(|(at, (_, label, score))| {
            let gain = if at == 0 { String::new() } else { format!("{:+}", score.gain) };
            let [hit_rate, ndcg] = [score.hit_rate, score.ndcg].map(|it| it.to_string());
            line([label, &hit_rate, &ndcg, &gain]).trim_end().to_owned()
        }));
        lines.extend([String::new(), "Each ± is a 95% interval.".to_owned()]);
        if rows.iter().any(|&(name, ..)| name == "sharing") {
            lines.push(format!(
                "Sharing is of items, by {} in {} at {}, with no learned pack.",
                count(evaluation.users().len(), "device"),
                count(self.rounds, "round"),
                self.epsilon.describe()
            ));
        }
        let scores: serde_json::Map<_, _> =
            rows.iter().map(|(name, _, score)| (name.to_string(), json!(score))).collect();
        context.print(json!({"people": people, "items": items, "scores": scores}), lines)
    }
}
