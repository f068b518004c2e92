//! `nearlore recommend`, `explain` and `items`.

use anyhow::Result;
use nearlore_api::{self as api, Cause};

use super::events::event_line;
use super::memory::{belief_line, operation_line};
use crate::paging::print_page;
use crate::{Context, output, parse};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  nearlore recommend -n 5
  nearlore recommend --for \"something short and funny, no horror\"
  nearlore recommend --for \"a 90s thriller\"
  nearlore recommend --where \"price<10\" --where in_stock=true
  nearlore recommend --similar-to ITEM_ID
  nearlore recommend --for \"my sister\" --rerank")]
pub struct Recommend {
    /// How many items to recommend
    #[arg(short, default_value_t = 10)]
    n: u32,
    #[command(flatten)]
    wanted: Wanted,
    /// Let the language model rerank the ten best, within this time
    #[arg(long, value_name = "BUDGET", num_args = 0..=1, default_missing_value = "10s")]
    rerank: Option<api::Budget>,
    /// Which page of results to show, with -n items on each
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    page: u32,
    /// Continue from this cursor. With no value, print the first page and the cursor for the next
    #[arg(long, num_args = 0..=1, conflicts_with = "page")]
    cursor: Option<Option<String>>,
    /// Rank only these items
    #[arg(long, value_delimiter = ',', value_name = "ITEM_IDS")]
    among: Option<Vec<String>>,
    /// Leave these items out
    #[arg(long, value_delimiter = ',', value_name = "ITEM_IDS")]
    exclude: Vec<String>,
    /// Include items that were already finished or bought
    #[arg(long)]
    repeats: bool,
    /// How much to favour popular items, from 0 to 1
    #[arg(long, default_value = "1", value_parser = parse::share)]
    popularity: f32,
    /// How strongly to spread the list over all of your tastes, from 0 to 1 [default: 0.5]
    #[arg(long, value_parser = parse::share)]
    variety: Option<f32>,
    /// How much to favour kinds of item that have seldom been shown, from 0 to 1 [default: 0.5]
    #[arg(long, value_parser = parse::share)]
    exploration: Option<f32>,
    /// Also follow this project's tastes and rules
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// List every part of each score
    #[arg(long)]
    causes: bool,
}

#[derive(clap::Args)]
struct Wanted {
    /// What you want this time, such as "a 90s thriller". It is not remembered
    #[arg(long = "for", value_name = "TEXT")]
    instruction: Option<String>,
    /// Keep to items that meet this condition, such as "price<10", "year>=1990 and year<2000" or tag=Comedy
    #[arg(long = "where", value_name = "FILTER")]
    filters: Vec<String>,
    /// Look for items like this one
    #[arg(long, value_name = "ITEM_ID")]
    similar_to: Option<String>,
}

impl Recommend {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self {
            n,
            wanted: Wanted { instruction, filters, similar_to },
            rerank,
            page,
            cursor,
            among,
            exclude,
            repeats,
            popularity,
            variety,
            exploration,
            project,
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
            project,
            rerank,
            filters,
            similar_to,
            cursor: cursor.clone().flatten(),
        };
        let reply = context.call(&request)?;
        let items = &reply.items;
        output::warn(&reply.warnings);
        let unknown = reply.unknown_items.iter();
        output::note_some(unknown.map(|id| format!("“{id}”, which the catalogue lacks")));
        if !reply.understood.is_empty() {
            let parts = Vec::from_iter(reply.understood.iter().map(|part| part.text.as_str()));
            output::note(format!("Understood: {}.", parts.join("; ")));
        }
        if !reply.not_understood.is_empty() {
            let words = reply.not_understood.join("”, “");
            output::note(format!("Not understood, and so ignored: “{words}”."));
        }
        let is_filtered = !request.filters.is_empty()
            || reply.understood.iter().any(|part| part.kind == api::RequirementKind::Filter);
        if items.is_empty() && n > 0 && (is_filtered || reply.warnings.is_empty()) {
            output::note(match is_filtered {
                true => "Nothing is left that meets the conditions.",
                false => {
                    "Nothing is left: every other item is finished, disliked, hidden, withdrawn or ruled out."
                }
            });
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
        print_page(context, cursor.is_some(), (&reply, &reply.cursor), items, lines)
    }
}

#[derive(clap::Args)]
pub struct Explain {
    /// A belief's id or an item's id
    id: String,
    #[command(flatten)]
    wanted: Wanted,
}

impl Explain {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { id, wanted: Wanted { instruction, filters, similar_to } } = self;
        let found = context.call(&api::Explain { id, instruction, filters, similar_to })?;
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

#[derive(clap::Args)]
pub struct Items {
    /// Words to look for in titles and tags
    text: String,
    /// How many items to list
    #[arg(short, default_value_t = 20)]
    n: u32,
    /// Keep to items that meet this condition, such as "price<10"
    #[arg(long = "where", value_name = "FILTER")]
    filters: Vec<String>,
    /// Continue from this cursor. With no value, print the first page and the cursor for the next
    #[arg(long, num_args = 0..=1)]
    cursor: Option<Option<String>>,
}

impl Items {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { text: matching, n, filters, cursor } = self;
        let is_paging = cursor.is_some();
        let request = api::Items { matching, count: Some(n), filters, cursor: cursor.flatten() };
        let reply = context.call(&request)?;
        if reply.total == 0 {
            output::note("No item has all of those words.");
        }
        let lines = reply.items.iter().map(|item| format!("{} [{}]", item.title, item.item_id));
        print_page(context, is_paging, (&reply, &reply.cursor), &reply.items, lines)?;
        if let Some(cursor) = reply.cursor.filter(|_| !is_paging) {
            output::note(format!("{} were found. The next page: --cursor {cursor}", reply.total));
        }
        Ok(())
    }
}

fn cause_line(cause: &Cause) -> String {
    format!("{:+.2}  {}", cause.contribution, cause.text)
}
