//! HTTP, MCP and the inspector page over a nearlore home folder.
//!
//! A store admits one process, so the command line, HTTP and MCP share one set of requests, the
//! [`api`]. A [`Client`] runs them in its own process while no daemon is up, and through the
//! daemon while one is.

pub mod api;
mod attempts;
mod client;
mod config;
mod consent;
mod error;
mod home;
mod http;
mod link;
mod mcp;
mod models;
mod server;
mod service;
mod token;
mod upkeep;

pub use client::Client;
pub use config::{Config, parse_duration};
pub use error::{Code, Error, Result};
pub use home::Home;
pub use mcp::serve_stdio;
pub use server::Server;
pub use service::Service;
pub use token::Tokens;
