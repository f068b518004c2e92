//! `nearlore recommend`, `explain` and `items`.

use anyhow::Result;
use nearlore_api::{self as api, Cause};

use super::events::event_line;
use super::memory::{belief_line, operation_line};
use crate::{Context, output, parse};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  nearlore recommend -n 5
  nearlore recommend --for \"something short and funny, no horror\"
  nearlore recommend --for \"my sister\" --rerank")]
pub struct Recommend {
    /// How many items
    #[arg(short, default_value_t = 10)]
    n: u32,
    /// What is wanted this time; it is not remembered
    #[arg(long = "for", value_name = "TEXT")]
    instruction: Option<String>,
    /// Let the language model rerank the ten best, within this time
    #[arg(long, value_name = "BUDGET", num_args = 0..=1, default_missing_value = "10s")]
    rerank: Option<api::Budget>,
    /// Which page of that many
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    page: u32,
    /// Rank only these items
    #[arg(long, value_delimiter = ',', value_name = "ITEM_IDS")]
    among: Option<Vec<String>>,
    /// Leave these items out
    #[arg(long, value_delimiter = ',', value_name = "ITEM_IDS")]
    exclude: Vec<String>,
    /// Include items that were already finished or bought
    #[arg(long)]
    repeats: bool,
    /// How much it counts that other people choose an item, from 0 to 1
    #[arg(long, default_value = "1", value_parser = parse::share)]
    popularity: f32,
    /// How firmly the list is spread over all of your tastes, from 0 to 1 [default: 0.5]
    #[arg(long, value_parser = parse::share)]
    variety: Option<f32>,
    /// How much a kind of item gains from having seldom been shown, from 0 to 1 [default: 0.5]
    #[arg(long, value_parser = parse::share)]
    exploration: Option<f32>,
    /// List every part of each score
    #[arg(long)]
    causes: bool,
}

impl Recommend {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self {
            n,
            instruction,
            rerank,
            page,
            among,
            exclude,
            repeats,
            popularity,
            variety,
            exploration,
            causes,
        } = self;
        let offset = n.saturating_mul(page - 1);
        let (count, popularity) = (Some(n), Some(popularity));
        let request = api::Recommend {
            count,
            instruction,
            offset: Some(offset),
            among,
            exclude,
            repeats,
            popularity,
            variety,
            exploration,
            at: None,
            rerank,
        };
        let api::Recommended { items, warnings } = context.call(&request)?;
        output::warn(&warnings);
        if items.is_empty() && n > 0 {
            output::note(
                "Nothing is left: every other item is finished, disliked, hidden, withdrawn or ruled out.",
            );
        }
        let lines = items.iter().zip(u64::from(offset) + 1..).flat_map(|(item, place)| {
            let causes = item
                .causes
                .iter()
                .filter(|_| causes)
                .map(|cause| format!("    {}", cause_line(cause)));
            [
                format!("{place:>2}. {} [{}]", item.title, item.item_id),
                format!("    {}", item.reason),
            ]
            .into_iter()
            .chain(causes)
        });
        context.print(&items, lines)
    }
}

#[derive(clap::Args)]
pub struct Explain {
    /// A belief's id or an item's id
    id: String,
    /// For an item, the instruction that it was recommended under
    #[arg(long = "for", value_name = "TEXT")]
    instruction: Option<String>,
}

impl Explain {
    pub fn run(self, context: &Context) -> Result<()> {
        let found = context.call(&api::Explain { id: self.id, instruction: self.instruction })?;
        let mut lines = vec![found.belief.as_ref().map_or(found.summary.clone(), belief_line)];
        let mut list = |heading: String, entries: Vec<String>| {
            lines.push(heading);
            lines.extend(entries.iter().map(|entry| format!("    {entry}")));
        };
        for (heading, entries) in [
            ("Evidence:", found.evidence.iter().map(event_line).collect::<Vec<_>>()),
            ("Operations:", found.log.iter().map(operation_line).collect()),
            ("Believed earlier:", found.earlier.iter().map(belief_line).collect()),
        ] {
            if !entries.is_empty() {
                list(heading.to_owned(), entries);
            }
        }
        for ground in &found.grounds {
            list(cause_line(&ground.cause), ground.events.iter().map(event_line).collect());
        }
        context.print(&found, lines)
    }
}

pub fn items(context: &Context, matching: String) -> Result<()> {
    let items = context.call(&api::Items { matching, count: None })?.items;
    if items.is_empty() {
        output::note("No item has all of those words.");
    }
    context.print(&items, items.iter().map(|item| format!("{} [{}]", item.title, item.item_id)))
}

fn cause_line(cause: &Cause) -> String {
    format!("{:+.2}  {}", cause.contribution, cause.text)
}
