//! `nearlore context`.

use anyhow::Result;
use nearlore_api as api;

use crate::{Context, output, parse};

#[derive(clap::Args)]
pub struct Gather {
    /// The message that the assistant is about to answer, if there is one
    text: Option<String>,
    /// The longest that the context may be, in tokens [default: 800]
    #[arg(long, value_name = "N")]
    tokens: Option<u32>,
    /// The present time, such as 2026-03-01T20:15+01:00 [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse::zoned_time)]
    at: Option<api::ZonedTime>,
    /// Also use this project's memory
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
}

impl Gather {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { text, tokens, at, project } = self;
        let reply = context.call(&api::Context { text, tokens, at, project })?;
        output::warn(&reply.warnings);
        if reply.text.is_empty() && reply.warnings.is_empty() {
            output::note("Nothing is known yet, or nothing fits in so few tokens.");
        }
        context.print(&reply, reply.text.lines())
    }
}
