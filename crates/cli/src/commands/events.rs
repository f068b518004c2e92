//! `nearlore record`, `tell`, `events`, `pause` and `resume`.

use anyhow::Result;
use nearlore_api::{self as api, Event, Recorded};
use nearlore_import::Rating;

use crate::paging::print_page;
use crate::{Context, output, parse};

#[derive(clap::Args)]
pub struct Record {
    /// The item's id in the catalogue
    item_id: String,
    /// What you did: impression, skip, open, wish, finish, purchase, like, dislike or hide
    #[arg(long, default_value = "finish", value_parser = parse::action)]
    action: api::Action,
    /// Your rating, such as 4/5 or 8/10. A bare number is out of 5, or out of 10 if it is over 5
    #[arg(long, value_parser = parse::rating)]
    rating: Option<Rating>,
    #[command(flatten)]
    stamp: Stamp,
}

#[derive(clap::Args)]
pub struct Tell {
    /// What was said, such as "I love westerns, but never show me horror"
    text: String,
    /// How long to wait for the language model to read it. If that is not enough, `maintain` finishes
    #[arg(long, default_value = "60s")]
    budget: api::Budget,
    /// Remember it for this project only
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    #[command(flatten)]
    stamp: Stamp,
}

#[derive(clap::Args)]
struct Stamp {
    /// Who said or did it: user, assistant or tool. Only the user's events form beliefs [default: user]
    #[arg(long)]
    source: Option<api::Source>,
    /// An id for the event, so that sending it again changes nothing [default: random]
    #[arg(long)]
    id: Option<String>,
    /// When it happened, such as 2026-03-01T20:15+01:00 [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse::zoned_time)]
    at: Option<api::ZonedTime>,
}

impl Record {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { item_id, action, rating, stamp: Stamp { source, id, at } } = self;
        let rated = rating.map(|rating| format!(", {} out of {}", rating.value, rating.scale));
        let (rating, rating_scale) = rating.map(|rating| (rating.value, rating.scale)).unzip();
        let at = at.map(|time| time.at);
        let request =
            api::Record { item_id, action: Some(action), rating, rating_scale, id, at, source };
        let recorded = context.call(&request)?;
        let title = recorded.title.as_deref().unwrap_or_default();
        acknowledge(context, &recorded, &format!("{action} “{title}”{}", rated.unwrap_or_default()))
    }
}

impl Tell {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { text, budget, project, stamp: Stamp { source, id, at } } = self;
        let budget = Some(budget);
        let recorded = context.call(&api::Tell {
            text,
            source,
            id,
            at,
            budget,
            project,
            ..Default::default()
        })?;
        let learned = match recorded.claims.join("; ") {
            claims if claims.is_empty() => "it formed no belief, but it can be recalled".to_owned(),
            claims => claims,
        };
        acknowledge(context, &recorded, &learned)
    }
}

fn acknowledge(context: &Context, recorded: &Recorded, what: &str) -> Result<()> {
    output::warn(&recorded.warnings);
    let line = match recorded.new {
        true => format!("Recorded {}: {what}.", recorded.id),
        false => format!("Event {} was already recorded or erased; nothing changed.", recorded.id),
    };
    context.print(recorded, [line])
}

#[derive(clap::Args)]
pub struct Events {
    /// How many events to list
    #[arg(short, default_value_t = 20)]
    n: u32,
    /// Continue from this cursor. With no value, print the first page and the cursor for the next
    #[arg(long, num_args = 0..=1)]
    cursor: Option<Option<String>>,
}

impl Events {
    pub fn run(self, context: &Context) -> Result<()> {
        let (is_paging, cursor) = (self.cursor.is_some(), self.cursor.flatten());
        let page =
            context.call(&api::Events { count: Some(self.n), cursor, ..Default::default() })?;
        let lines = page.events.iter().map(event_line);
        print_page(context, is_paging, (&page, &page.cursor), &page.events, lines)
    }
}

pub fn event_line(event: &Event) -> String {
    let project = event.project.as_ref().map(|it| format!("(in {it}) ")).unwrap_or_default();
    format!("{:.10}  {project}{}  [{}]", event.at, event.text, event.id)
}

pub fn pause(context: &Context, paused: bool) -> Result<()> {
    let line =
        if paused { "Paused: nothing is recorded until `nearlore resume`." } else { "Recording." };
    context.print(context.call(&api::Pause { paused })?, [line])
}
