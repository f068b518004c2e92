//! `nearlore recall`.

use anyhow::Result;
use nearlore_api as api;

use crate::{Context, output, parse};

#[derive(clap::Args)]
pub struct Recall {
    /// A question, or a few words
    text: String,
    /// The longest that the results may be together, in tokens
    #[arg(long, default_value_t = 500)]
    tokens: u32,
    /// The present time, such as 2026-03-01T20:15+01:00 [default: now, in the system's zone]
    #[arg(long, value_name = "TIME", value_parser = parse::zoned_time)]
    at: Option<api::ZonedTime>,
    /// Also search this project's memory
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Search every project's memory
    #[arg(long, conflicts_with = "project")]
    all_projects: bool,
}

impl Recall {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { text, tokens, at, project, all_projects } = self;
        let recalled = context.call(&api::Recall {
            question: text,
            tokens: Some(tokens),
            at,
            project,
            all_projects,
        })?;
        output::warn(&recalled.warnings);
        if recalled.memories.is_empty() {
            output::note("Nothing relevant is remembered.");
        }
        context.print(&recalled.memories, recalled.memories.iter().map(|memory| &memory.text))
    }
}
