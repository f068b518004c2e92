//! HTTP, MCP and the inspector page over a nearlore home folder.
//!
//! A store admits one process, so a [`Client`] runs the operations of [`nearlore_api`] in its own
//! process while no daemon is up, and through the daemon while one is.

mod changes;
mod client;
mod config;
mod consent;
mod daemon;
mod encryption;
mod home;
mod http;
mod key;
pub mod link;
mod mcp;
mod metrics;
mod models;
mod names;
mod server;
mod service;
mod stdio;
mod token;
mod upkeep;

pub use client::Client;
pub use config::Config;
pub use encryption::{Encryption, Phase};
pub use home::Home;
pub use mcp::serve_stdio;
pub use server::Server;
pub use service::Service;
pub use token::Tokens;
