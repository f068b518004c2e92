//! Benchmarks and training for nearlore.

mod chats;
mod context;
mod converse;
mod daemon;
mod data;
mod dialogue;
mod engine;
mod footprint;
mod linking;
mod load;
mod memory;
mod plot;
mod ranking;
mod recall;
mod requests;
mod science;
mod secrets;
mod servers;
mod sharing;
mod speed;
mod stated;
mod stats;
mod tastes;
mod train;
mod travel;

use clap::Parser;

/// Measures nearlore, and trains the weights that it ships.
#[derive(Parser)]
enum Command {
    /// How fast maintenance reads real messages, against an earlier release and llama.cpp's server
    Backlog(stated::backlog::Args),
    /// The time and memory that importing a large chat export takes
    Chats(chats::Args),
    /// How long context and recall take in a daemon with a long history
    Context(context::Args),
    /// Conversations with simulated users
    Converse(converse::Args),
    /// A large import, many clients at once, and an idle daemon
    Daemon(daemon::Args),
    /// How truly task state follows a dialogue, on Schema-Guided Dialogue
    Dialogue(dialogue::Args),
    /// The size of the library, opening after a kill, memory with a model, and what encryption costs
    Footprint(footprint::Args),
    /// How many rows of generated IMDb and Letterboxd files join MovieLens, and what that costs
    Linking(linking::Args),
    /// What late events, maintenance and erasure cost on a long history
    Load(load::Args),
    /// An agent with and without experience, in ScienceWorld
    Science(science::Args),
    /// Group travel across sessions, with our memory and with others
    Travel(travel::Args),
    /// The model planner against the rules and a fixed interval
    Planners(memory::planners::Args),
    /// Whether profiles that the model words are true to the beliefs
    Profiles(memory::profiles::Args),
    /// The tiered memory against simpler ones, event by event
    Replay(memory::replay::Args),
    /// What the language model's reranking adds, and what it costs
    Rerank(memory::rerank::Args),
    /// The language model against llama.cpp, and the embedder against stock candle
    Engine(engine::Args),
    /// Ranking quality with sharing off and on, and their paired difference
    Ranking(ranking::Args),
    /// What a binary recalls of two diaries, LoCoMo, BEAM and PrefEval, and of things never said
    Recall(recall::Args),
    /// What filters, similar items and first lists cost, against an earlier release
    Requests(requests::Args),
    /// How many ordinary messages the blanking of secrets changes
    Secrets(secrets::Args),
    /// What an upload costs its device and the two servers
    Servers(servers::Args),
    /// What sharing items learns, gives away and costs
    Sharing(sharing::Args),
    /// Writes a ranking folder of towns whose customers never mix
    Towns(sharing::towns::Args),
    /// The time and memory that a device takes, at the usual size and at ten times that
    Speed(speed::Args),
    /// What the reader and the grammar make of people's words, and how fast
    Stated(stated::Args),
    /// What a pack that has learned a log is worth, and what learning costs
    #[command(subcommand)]
    Tastes(tastes::Command),
    /// Which genres and decades the profiles of MovieLens's people name
    Genres(linking::genres::Args),
    /// Fit the prior for conversations, on simulated users
    TrainConversation(converse::train::Args),
    /// Fit the ranker's prior on the last step of each history
    TrainRanker(train::Args),
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Backlog(args) => stated::backlog::run(args),
        Command::Chats(args) => chats::run(args),
        Command::Context(args) => context::run(args),
        Command::Converse(args) => converse::run(args),
        Command::TrainConversation(args) => converse::train::run(args),
        Command::Daemon(args) => daemon::run(args),
        Command::Dialogue(args) => dialogue::run(args),
        Command::Footprint(args) => footprint::run(args),
        Command::Linking(args) => linking::run(args),
        Command::Load(args) => load::run(args),
        Command::Science(args) => science::run(args),
        Command::Travel(args) => travel::run(args),
        Command::Planners(args) => memory::planners::run(args),
        Command::Profiles(args) => memory::profiles::run(args),
        Command::Replay(args) => memory::replay::run(args),
        Command::Rerank(args) => memory::rerank::run(args),
        Command::Engine(args) => engine::run(args),
        Command::Ranking(args) => ranking::run(args),
        Command::Recall(args) => recall::run(args),
        Command::Requests(args) => requests::run(args),
        Command::Secrets(args) => secrets::run(args),
        Command::Servers(args) => servers::run(args),
        Command::Sharing(args) => sharing::run(args),
        Command::Towns(args) => sharing::towns::run(args),
        Command::Speed(args) => speed::run(args),
        Command::Stated(args) => stated::run(args),
        Command::Tastes(command) => tastes::run(command),
        Command::Genres(args) => linking::genres::run(args),
        Command::TrainRanker(args) => train::run(args),
    }
}
