//! The `nearlore` command line.

mod commands;
mod context;
mod hub;
mod output;
mod paging;
mod parse;
mod progress;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::commands::serving::Located;
use crate::commands::{
    call, catalog, chat, connect, coordinator, demo, doctor, encryption, erasure, events, files,
    hook, memory, model, recall, recommend, relay, serve, share, simulate,
};
use crate::context::{Context, Options};

const EXAMPLES: &str = "Examples:
  nearlore demo
  nearlore tell \"I love westerns, but never show me horror\"
  nearlore connect claude-desktop
  nearlore catalog import items.csv
  nearlore recommend -n 5
  nearlore inspect

An event is a message, or an action on an item. A belief is what nearlore concludes from events.
`nearlore COMMAND --help` says more about a command.";

/// A memory of you that stays on your device, for assistants and for recommendations.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Options for every command")]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Show what nearlore does, with a made-up person and a catalogue of films
    Demo,
    /// Build or describe the catalogue of items that can be recommended
    #[command(subcommand)]
    Catalog(catalog::Command),
    /// Search the catalogue, for example to find an item's id
    Items(recommend::Items),
    /// Import a history, chats, notes, or another device's export
    Import(files::Import),
    /// Record what you did with an item, such as finishing or disliking it
    Record(events::Record),
    /// Remember a message, and form beliefs from what it says
    Tell(events::Tell),
    /// Read new messages, update the beliefs and rewrite the profile
    Maintain(memory::Maintain),
    /// Count the events and beliefs, and the work that is waiting for `maintain`
    Status,
    /// List what nearlore believes about you
    Beliefs(memory::Beliefs),
    /// Sum up the strongest beliefs in a few sentences
    Profile {
        /// Also use this project's beliefs
        #[arg(long, value_name = "NAME")]
        project: Option<String>,
    },
    /// Recommend items, each with its reason
    Recommend(recommend::Recommend),
    /// Find something by answering a few questions
    Chat(chat::Chat),
    /// Find the beliefs and events that answer a question
    Recall(recall::Recall),
    /// Print what an assistant should know before it answers
    Context(commands::context::Gather),
    /// Show the events behind a belief, or behind an item's score
    Explain(recommend::Explain),
    /// List the newest events
    Events(events::Events),
    /// List the changes that were made to beliefs, and their causes
    Log,
    /// Change or end a belief that is wrong
    Correct(memory::Correct),
    /// Keep a belief as it is, until you correct it or rule its subject out
    Pin {
        /// The belief's id, from `nearlore beliefs`
        belief: String,
    },
    /// Let a pinned belief change again
    Unpin {
        /// The belief's id, from `nearlore beliefs`
        belief: String,
    },
    /// Stop recording and importing, until `resume`
    Pause,
    /// Start recording again after `pause`
    Resume,
    /// Erase events, and everything learned from them
    Forget(erasure::Forget),
    /// Print the whole memory as JSON Lines, which `import` can read back
    Export,
    /// Run any operation of the HTTP API, with its request and reply in JSON
    Call(call::Call),
    /// Run the daemon, which serves HTTP, MCP and the inspector page
    Serve(serve::Serve),
    /// Serve this memory to an assistant, over MCP on standard input and output
    Mcp,
    /// Add this memory to Claude Desktop, Claude Code, Cursor or VS Code
    Connect(connect::Connect),
    /// Answer a hook that `connect` added, with the host's JSON on standard input
    #[command(hide = true)]
    Hook(hook::Hook),
    /// Encrypt or decrypt the users' memories on the disk
    #[command(subcommand)]
    Encryption(encryption::Command),
    /// Print a link to a page where you can see and change this memory
    Inspect,
    /// Print the token that a program needs to call the daemon for this user
    Token(serve::Token),
    /// Check the catalogue, every user's memory and the models for damage
    Doctor(doctor::Doctor),
    /// Print a script that gives your shell tab completion
    #[command(
        after_help = "Example:\n  nearlore completions bash > ~/.local/share/bash-completion/completions/nearlore"
    )]
    Completions { shell: clap_complete::Shell },
    /// See and control what leaves this device
    #[command(subcommand)]
    Share(share::Command),
    /// Run the server that adds up what devices share
    Coordinator(Located<coordinator::Command>),
    /// Run the second server, which keeps a coordinator from reading any one upload
    Relay(Located<relay::Command>),
    /// List, download, convert and measure models
    #[command(subcommand)]
    Model(model::Command),
    /// Simulate a device for each user in a log, and write their rankings
    Simulate(simulate::Simulate),
    /// Measure how well nearlore predicts people's next choices in your own log
    Evaluate(commands::evaluate::Evaluate),
}

fn main() -> ExitCode {
    let Arguments { command, options } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        // A bad value is one line, like every other failure.
        Err(error) if error.kind() == clap::error::ErrorKind::ValueValidation => {
            output::note(error.to_string().lines().next().unwrap_or_default());
            return ExitCode::FAILURE;
        }
        Err(error) => error.exit(),
    };
    // A dependency's log may quote a request, and so the user's text.
    let only_ours = Targets::new().with_target("nearlore", tracing::Level::INFO);
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_target(false)
        .finish()
        .with(only_ours)
        .init();
    match Context::new(options).and_then(|context| run(command, context)) {
        Err(error) if !output::is_closed_pipe(&error) => {
            output::note(format!("error: {error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(command: Command, context: Context) -> anyhow::Result<()> {
    match command {
        Command::Demo => demo::run(&context),
        Command::Catalog(command) => catalog::run(command, &context),
        Command::Items(items) => items.run(&context),
        Command::Import(import) => import.run(&context).map_err(files::with_way_out),
        Command::Record(record) => record.run(&context),
        Command::Tell(tell) => tell.run(&context),
        Command::Maintain(maintain) => maintain.run(&context),
        Command::Status => memory::status(&context),
        Command::Beliefs(beliefs) => beliefs.run(&context),
        Command::Profile { project } => memory::profile(&context, project),
        Command::Recommend(recommend) => recommend.run(&context),
        Command::Chat(chat) => chat.run(&context),
        Command::Recall(recall) => recall.run(&context),
        Command::Context(gather) => gather.run(&context),
        Command::Explain(explain) => explain.run(&context),
        Command::Events(events) => events.run(&context),
        Command::Log => memory::log(&context),
        Command::Correct(correct) => correct.run(&context),
        Command::Pin { belief } => memory::pin(&context, belief, true),
        Command::Unpin { belief } => memory::pin(&context, belief, false),
        Command::Pause => events::pause(&context, true),
        Command::Resume => events::pause(&context, false),
        Command::Forget(forget) => forget.run(&context),
        Command::Export => files::export(&context),
        Command::Call(call) => call.run(&context),
        Command::Serve(serve) => serve.run(context),
        Command::Mcp => serve::mcp(&context),
        Command::Connect(connect) => connect.run(&context),
        Command::Hook(hook) => hook.run(context),
        Command::Encryption(command) => encryption::run(command, &context),
        Command::Inspect => serve::inspect(&context),
        Command::Token(token) => token.run(&context),
        Command::Doctor(doctor) => doctor.run(&context),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "nearlore", &mut script);
            Ok(std::io::Write::write_all(&mut std::io::stdout(), &script)?)
        }
        Command::Share(command) => share::run(command, &context),
        Command::Relay(command) => relay::run(command, &context),
        Command::Coordinator(command) => coordinator::run(command, &context),
        Command::Model(command) => model::run(command, &context),
        Command::Evaluate(evaluate) => evaluate.run(&context),
        Command::Simulate(simulate) => simulate.run(&context),
    }
}
