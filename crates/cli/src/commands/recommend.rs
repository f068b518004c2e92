//! `nearlore recommend`.

use anyhow::{Result, bail};
use nearlore_device::{Error, ItemId, Recommendation, Request};
use serde_json::{Value, json};

use crate::output::{self, number};
use crate::{Context, parse};

#[derive(clap::Args)]
pub struct Recommend {
    /// How many items
    #[arg(short, default_value_t = 10)]
    n: usize,
    /// Which page of that many
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    page: u32,
    /// Rank only these items
    #[arg(long, value_delimiter = ',', value_name = "ITEM_IDS")]
    among: Option<Vec<ItemId>>,
    /// Leave these items out
    #[arg(long, value_delimiter = ',', value_name = "ITEM_IDS")]
    exclude: Vec<ItemId>,
    /// Include items that were already finished or bought
    #[arg(long)]
    repeats: bool,
    /// How much it counts that other people choose an item, from 0 to 1
    #[arg(long, default_value = "1", value_parser = parse::share)]
    popularity: f32,
    /// List every part of each score
    #[arg(long)]
    causes: bool,
}

impl Recommend {
    pub fn run(self, context: &Context) -> Result<()> {
        let offset = self.n.saturating_mul(self.page as usize - 1);
        let mut request = Request::top(self.n)
            .offset(offset)
            .excluding(self.exclude)
            .popularity(self.popularity)?;
        if let Some(candidates) = &self.among {
            request = request.among(candidates.iter().cloned());
        }
        if self.repeats {
            request = request.with_repeats();
        }
        let device = context.device()?;
        if device.catalog()?.items().is_empty() {
            context.catalog()?;
        }
        let page = match (device.recommend(&request), &self.among) {
            (Err(Error::UnknownCandidate(unknown)), Some(among)) => {
                bail!(
                    "the catalogue has no item “{}”; check the id, or leave it out",
                    among[unknown.position]
                )
            }
            (page, _) => page?,
        };
        if page.is_empty() && self.n > 0 {
            output::note(
                "Nothing is left: every other item is finished, disliked, hidden, withdrawn or excluded.",
            );
        }
        let lines = page.iter().zip(offset.saturating_add(1)..).flat_map(|(item, place)| {
            let causes = item
                .causes
                .iter()
                .filter(|_| self.causes)
                .map(|cause| format!("      {:+.2}  {}", cause.contribution, cause.text));
            [format!("{place:>2}. {} [{}]", item.title, item.item), format!("    {}", item.reason)]
                .into_iter()
                .chain(causes)
        });
        context.print(page.iter().map(recommendation_json).collect(), lines)
    }
}

pub fn recommendation_json(item: &Recommendation) -> Value {
    let causes: Vec<Value> = item
        .causes
        .iter()
        .map(|cause| json!({"contribution": number(cause.contribution), "text": cause.text}))
        .collect();
    json!({"item_id": item.item.as_str(), "title": item.title, "score": number(item.score), "reason": item.reason, "causes": causes})
}
