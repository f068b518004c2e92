//! The `nearlore` command line.

mod commands;
mod context;
mod output;
mod parse;
mod progress;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::commands::{
    catalog, coordinator, demo, events, memory, model, recommend, share, simulate,
};
use crate::context::Context;

const EXAMPLES: &str = "Examples:
  nearlore demo
  nearlore catalog import items.csv
  nearlore import history.csv
  nearlore maintain
  nearlore recommend -n 5";

/// A private memory of one person's taste: events in, beliefs and explained recommendations out.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Options for every command")]
    context: Context,
}

#[derive(Subcommand)]
enum Command {
    /// Follow one made-up person from history to recommendations and sharing
    Demo,
    /// Build and inspect the catalogue of items
    #[command(subcommand)]
    Catalog(catalog::Command),
    /// Read a history file, or an export
    Import(events::Import),
    /// Record one action on an item
    Record(events::Record),
    /// Turn new events into beliefs and a profile
    Maintain(memory::Maintain),
    /// List what is believed, and on what evidence
    Beliefs(memory::Beliefs),
    /// Print a short narrative of the strongest beliefs
    Profile,
    /// Recommend items, each with its reason
    Recommend(recommend::Recommend),
    /// Erase events, and everything learned from them
    Forget(events::Forget),
    /// Print every event as JSON Lines that `import` reads back
    Export,
    /// See and control what leaves this device
    #[command(subcommand)]
    Share(share::Command),
    /// Run the server that devices share through
    #[command(subcommand)]
    Coordinator(coordinator::Command),
    /// List, fetch, convert and measure models
    #[command(subcommand)]
    Model(model::Command),
    /// Run a device for each user in a log, and write their rankings
    Simulate(simulate::Simulate),
}

fn main() -> ExitCode {
    let Arguments { command, context } = Arguments::parse();
    let result = match command {
        Command::Demo => demo::run(&context),
        Command::Catalog(command) => catalog::run(command, &context),
        Command::Import(import) => import.run(&context),
        Command::Record(record) => record.run(&context),
        Command::Maintain(maintain) => maintain.run(&context),
        Command::Beliefs(beliefs) => beliefs.run(&context),
        Command::Profile => memory::profile(&context),
        Command::Recommend(recommend) => recommend.run(&context),
        Command::Forget(forget) => forget.run(&context),
        Command::Export => events::export(&context),
        Command::Share(command) => share::run(command, &context),
        Command::Coordinator(command) => coordinator::run(command, &context),
        Command::Model(command) => model::run(command, &context),
        Command::Simulate(simulate) => simulate.run(&context),
    };
    match result {
        Err(error) if !output::is_closed_pipe(&error) => {
            output::note(format!("error: {error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
