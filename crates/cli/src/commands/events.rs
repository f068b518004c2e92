//! `nearlore record`, `tell`, `events`, `forget`, `pause` and `resume`.

use anyhow::Result;
use nearlore_api::{self as api, Event, Recorded};
use nearlore_import::Rating;

use crate::output::{self, count};
use crate::{Context, parse};

#[derive(clap::Args)]
pub struct Record {
    /// The item's id in the catalogue
    item_id: String,
    /// impression, skip, open, wish, finish, purchase, dislike or hide
    #[arg(long, default_value = "finish", value_parser = parse::action)]
    action: api::Action,
    /// Such as 4/5 or 8/10. A bare number is out of 5, or out of 10 if it is over 5
    #[arg(long, value_parser = parse::rating)]
    rating: Option<Rating>,
    #[command(flatten)]
    stamp: Stamp,
}

#[derive(clap::Args)]
pub struct Tell {
    /// What was said, such as "I love westerns, but never show me horror"
    text: String,
    /// The longest to wait for the language model to read it; `maintain` reads what is left
    #[arg(long, default_value = "60s")]
    budget: api::Budget,
    #[command(flatten)]
    stamp: Stamp,
}

#[derive(clap::Args)]
struct Stamp {
    /// Who it was: user, assistant or tool. Only the user's events form beliefs [default: user]
    #[arg(long)]
    source: Option<api::Source>,
    /// The event's id; one that is sent again counts once [default: random]
    #[arg(long)]
    id: Option<String>,
    /// When it happened, such as 2026-03-01T20:15+01:00 [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse::time)]
    at: Option<api::Time>,
}

impl Record {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { item_id, action, rating, stamp: Stamp { source, id, at } } = self;
        let rated = rating.map(|rating| format!(", {} out of {}", rating.value, rating.scale));
        let (rating, rating_scale) = rating.map(|rating| (rating.value, rating.scale)).unzip();
        let request =
            api::Record { item_id, action: Some(action), rating, rating_scale, id, at, source };
        let recorded = context.call(&request)?;
        let title = recorded.title.as_deref().unwrap_or_default();
        acknowledge(context, &recorded, &format!("{action} “{title}”{}", rated.unwrap_or_default()))
    }
}

impl Tell {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { text, budget, stamp: Stamp { source, id, at } } = self;
        let recorded = context.call(&api::Tell { text, source, id, at, budget: Some(budget) })?;
        let learned = match recorded.claims.join("; ") {
            claims if claims.is_empty() => "no belief in it, but it can be recalled".to_owned(),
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
    /// How many, newest first
    #[arg(short, default_value_t = 20)]
    n: u32,
}

impl Events {
    pub fn run(self, context: &Context) -> Result<()> {
        let events = context.call(&api::Events { count: Some(self.n), offset: None })?.events;
        context.print(&events, events.iter().map(event_line))
    }
}

pub fn event_line(event: &Event) -> String {
    format!("{:.10}  {}  [{}]", event.at, event.text, event.id)
}

#[derive(clap::Args)]
#[group(required = true)]
pub struct Forget {
    /// The events with this text in their words, or in their item's title or tags
    #[arg(long, value_name = "TEXT")]
    matching: Option<String>,
    /// The events that this belief rests on. To keep them, use `correct --strength 0`
    #[arg(long, value_name = "ID")]
    belief: Option<String>,
    /// The events about this item
    #[arg(long, value_name = "ITEM_ID")]
    item: Option<String>,
    /// One event
    #[arg(long, value_name = "ID")]
    event: Option<String>,
    /// The events from this time on
    #[arg(long, value_name = "TIME", value_parser = parse::time)]
    since: Option<api::Time>,
    /// The events before this time
    #[arg(long, value_name = "TIME", value_parser = parse::time)]
    until: Option<api::Time>,
    /// The events of this task
    #[arg(long, value_name = "NAME")]
    task: Option<String>,
    /// Everything that is known of this user
    #[arg(long)]
    all: bool,
}

impl Forget {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { matching, belief, item: item_id, event, since, until, task, all } = self;
        let forgotten = context.call(&api::Forget {
            matching,
            belief,
            item_id,
            event,
            since,
            until,
            task,
            all,
        })?;
        output::warn(&forgotten.warnings);
        context.print(&forgotten, [format!("Erased {}.", count(forgotten.erased, "event"))])
    }
}

pub fn pause(context: &Context, paused: bool) -> Result<()> {
    let line =
        if paused { "Paused: nothing is recorded until `nearlore resume`." } else { "Recording." };
    context.print(context.call(&api::Pause { paused })?, [line])
}
