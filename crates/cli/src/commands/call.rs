//! `nearlore call`.

use anyhow::Result;
use nearlore_api::Description;

use crate::context::with_remedy;
use crate::{Context, output};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  nearlore call task '{\"task\": \"trip\"}'")]
pub struct Call {
    /// The operation's name, such as tell or recommend. The daemon's /v1/openapi.json describes them all
    #[arg(value_parser = Description::named)]
    operation: &'static Description,
    /// The request, in JSON
    #[arg(default_value = "{}")]
    request: String,
}

impl Call {
    pub fn run(self, context: &Context) -> Result<()> {
        let reply = context.client_for(self.operation)?.answer(self.operation, &self.request);
        output::print_json(&reply.map_err(with_remedy)?)
    }
}
